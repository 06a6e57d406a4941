#pragma once

#include <Eigen/Core>

#include <vector>

namespace isobin::reference {

/// Wider than anything that the kernels compute in, so that the reference's own rounding does not count.
using Real = long double;

/// A linear function by its values at the corners of a simplex, or a point by its barycentric coordinates.
/// A triangle leaves the last entry out.
using Corners = Eigen::Matrix<Real, 4, 1>;

/// A convex part of a triangle or a tetrahedron, held as its oriented faces in barycentric coordinates.
/// It knows no formula for a share: it is clipped face by face and integrated by the divergence theorem.
class Region {
public:
    /// The whole simplex of 2 or 3 dimensions.
    explicit Region(int dimension);

    /// The part where `function` is negative, or also zero.
    [[nodiscard]] Region below(const Corners& function, bool or_zero = false) const;

    /// The integrals of the barycentric coordinates, as shares of the simplex. Their sum is the region's
    /// share, and their dot product with a linear function is that function's integral.
    [[nodiscard]] Corners moments() const;

private:
    using Polygon = std::vector<Corners>;

    int dimension_;
    std::vector<Polygon> faces_;
};

} // namespace isobin::reference
