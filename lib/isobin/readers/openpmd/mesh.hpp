#pragma once

#include "isobin/readers/openpmd/record.hpp"

namespace isobin::readers::openpmd {

/// Whether the components of a record lie at different places.
[[nodiscard]] bool is_staggered(const Record& record);

/// Where the samples of a mesh record lie, in metres. Samples in the middle of their cells are cell values;
/// any others are the points of a grid.
class Mesh {
public:
    /// Throws InputError unless the record is Cartesian in 2D or 3D, with its components at the same places.
    explicit Mesh(const Record& record);

    [[nodiscard]] const BoxGrid& grid() const noexcept { return grid_; }
    [[nodiscard]] Centering centering() const noexcept { return centering_; }
    /// Equal for two meshes exactly if their samples are at the same places.
    [[nodiscard]] const std::string& key() const noexcept { return key_; }
    [[nodiscard]] const std::string& description() const noexcept { return description_; }

    /// The values of a record that lies on this mesh.
    [[nodiscard]] Field field(const Record& record) const;

private:
    BoxGrid grid_;
    Centering centering_ = Centering::point;
    std::vector<bool> kept_; ///< For each stored axis, whether it has more than one sample.
    std::string key_;
    std::string description_;
};

} // namespace isobin::readers::openpmd
