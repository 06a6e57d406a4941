#pragma once

#include "isobin/model/block.hpp"
#include "reference/region.hpp"

namespace isobin::reference {

using Vector = Eigen::Matrix<Real, 3, 1>;

/// Any block of Cartesian cells, spelled out as points and the cells between them. Both are numbered as the
/// block's fields number them.
struct Mesh {
    explicit Mesh(const Block& block);

    [[nodiscard]] bool has_finite_corners(std::size_t cell) const;
    /// Of the trilinear cell, by Gauss quadrature of its Jacobian. A quadrilateral must be flat.
    [[nodiscard]] Real whole_volume(std::size_t cell) const;

    struct Values {
        Centering centering;
        std::vector<double> numbers;
    };

    std::vector<Vector> points;
    std::vector<IndexedCell> cells;
    std::map<std::string, Values> fields; ///< Scalars only.
    std::vector<bool> is_ghost;
};

/// One tetrahedron or triangle of a cell.
class Piece {
public:
    /// The pieces of the documented tables, with or without volume.
    [[nodiscard]] static std::vector<Piece> of_cell(const Mesh& mesh, std::size_t cell);

    [[nodiscard]] int dimension() const noexcept { return dimension_; }
    [[nodiscard]] Real volume() const noexcept { return volume_; }

    /// A field, or the coordinate x, y or z. A triangle repeats its last corner.
    [[nodiscard]] Corners operator[](const std::string& name) const;
    /// Lies in the plane of a triangle. Zero on a piece without volume.
    [[nodiscard]] Vector gradient(const Corners& values) const;

private:
    Piece(const Mesh& mesh, std::size_t cell, const std::string& corners);

    const Mesh* mesh_;
    std::size_t cell_;
    int dimension_;
    std::array<std::uint64_t, 4> points_{};
    Eigen::Matrix<Real, 3, 3> edges_; ///< Rows from the first corner; a triangle's third is its unit normal.
    Real volume_ = 0;
};

/// The cells of a grid with these numbers of points, slowest axis first; quadrilaterals if that has one.
[[nodiscard]] std::vector<IndexedCell> grid_cells(const Extent& points);

} // namespace isobin::reference
