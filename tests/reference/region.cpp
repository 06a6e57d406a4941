#include "reference/region.hpp"

#include <Eigen/LU>

#include <optional>

namespace isobin::reference {

Region::Region(int dimension) : dimension_(dimension) {
    const Corners a = Corners::Unit(0), b = Corners::Unit(1), c = Corners::Unit(2), d = Corners::Unit(3);
    faces_ = {{a, b, c}};
    if (dimension == 3) {
        faces_.insert(faces_.end(), {{b, a, d}, {c, b, d}, {a, c, d}});
    }
}

// Each face is clipped as by Sutherland and Hodgman. The hole that this leaves is closed by a fan of
// triangles over the new edges, which keeps the surface closed however the rounding falls.
Region Region::below(const Corners& function, bool or_zero) const {
    const auto is_inside = [&](Real value) { return value < 0 || (or_zero && value == 0); };
    Region part = *this;
    part.faces_.clear();
    std::optional<Corners> hub;
    for (const Polygon& face : faces_) {
        Polygon kept;
        std::vector<std::size_t> exits; // Where in `kept` each new edge starts.
        for (std::size_t i = 0; i < face.size(); ++i) {
            const Corners& from = face[i];
            const Corners& to = face[(i + 1) % face.size()];
            const Real start = function.dot(from), end = function.dot(to);
            if (is_inside(start)) {
                kept.push_back(from);
            }
            if (is_inside(start) != is_inside(end)) {
                kept.emplace_back((end * from - start * to) / (end - start));
                hub = hub.value_or(kept.back());
                if (dimension_ == 3 && is_inside(start)) {
                    exits.push_back(kept.size() - 1);
                }
            }
        }
        for (const std::size_t exit : exits) {
            part.faces_.push_back({*hub, kept[(exit + 1) % kept.size()], kept[exit]});
        }
        if (!kept.empty()) {
            part.faces_.push_back(std::move(kept));
        }
    }
    return part;
}

// The signed sum of the cones from one corner of the simplex over the triangles of every face.
Corners Region::moments() const {
    const Corners apex = Corners::Unit(3);
    Corners sum = Corners::Zero();
    for (const Polygon& face : faces_) {
        for (std::size_t i = 2; i < face.size(); ++i) {
            Eigen::Matrix<Real, 3, 3> base;
            base << face[0].head<3>(), face[i - 1].head<3>(), face[i].head<3>();
            const Corners corner_sum = face[0] + face[i - 1] + face[i];
            const Corners centre =
                dimension_ == 3 ? Corners((corner_sum + apex) / 4) : Corners(corner_sum / 3);
            sum += base.determinant() * centre;
        }
    }
    return sum;
}

} // namespace isobin::reference
