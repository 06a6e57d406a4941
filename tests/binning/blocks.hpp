// Seeded blocks of every kind, in memory. They have the same bits on every machine.
#pragma once

#include "isobin/model/block.hpp"

#include <functional>
#include <ostream>
#include <random>

namespace isobin::test {

/// The standard distributions differ between libraries; this does not.
class Random {
public:
    explicit Random(std::uint64_t seed) : engine_(seed) {}

    std::uint64_t bits() { return engine_(); }
    int below(int limit) { return static_cast<int>(bits() % limit); }
    /// In [-1, 1).
    double unit() { return static_cast<double>(bits() >> 11) * 0x1p-52 - 1; }

private:
    std::mt19937_64 engine_;
};

enum class Kind {
    separate,
    lexicographic, ///< Separate cells in that corner order, with four components for each vertex.
    uniform,
    rectilinear,
    curvilinear,
    solids, ///< Hexahedra, wedges, pyramids, tetrahedra and a few cells of lower dimension.
    tetrahedra,
    uniform_2d,
    curvilinear_2d,
    surfaces ///< Triangles and quadrilaterals that are not flat.
};

std::ostream& operator<<(std::ostream& stream, Kind kind);

/// A cube, or a square, of `side` cells along each axis. Uniform grids ignore `jitter`, and they and
/// rectilinear ones `collapsed`.
struct Lattice {
    Kind kind = Kind::uniform;
    ScalarType type = ScalarType::float32;
    std::uint64_t side = 4;
    double jitter = 0.2;  ///< How far points stray, in cells.
    double collapsed = 0; ///< The share of the points that lie on their neighbour.
    double length = 1;    ///< Of the whole; negative mirrors it.
    double origin = 0;
    std::uint64_t seed = 1;
};

[[nodiscard]] Block make_block(const Lattice& lattice);

/// An unstructured mesh of one cell with these corners, given as x, y and z in turn.
[[nodiscard]] Block single_cell(CellShape shape, const std::vector<long double>& corners, ScalarType type);

/// The numbers are rounded to `type`.
[[nodiscard]] ArrayPtr array_of(const std::vector<long double>& numbers, ScalarType type, const Extent& shape,
                                std::size_t components = 1);

/// Particles with the value h and the weight w.
[[nodiscard]] Block particles_of(const std::vector<long double>& values,
                                 const std::vector<long double>& weights, ScalarType type);

using Profile = std::function<double(double x, double y, double z)>;

void set_point_field(Block& block, const std::string& name, ScalarType type, const Profile& profile);
void set_cell_field(Block& block, const std::string& name, ScalarType type,
                    const std::function<double()>& next);

/// Values between -1 and 1.
enum class Values {
    noise,
    tied,       ///< Multiples of 1/2, and mostly 0, so that there are plateaus and values on edges.
    nearly_tied ///< Those, moved by a few units in the last place.
};

std::ostream& operator<<(std::ostream& stream, Values values);

/// A lattice with the random point fields h, f, g and w and cell fields m and n.
[[nodiscard]] Block random_block(const Lattice& lattice, Values values = Values::noise);

} // namespace isobin::test
