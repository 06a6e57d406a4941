#pragma once

#include "isobin/readers/openpmd/record.hpp"

namespace isobin::readers::openpmd {

/// The particles of one species. Values are in SI units and those of one real particle.
class Species {
public:
    explicit Species(const hdf5::Group& group);

    /// What can be binned. `position` includes positionOffset, which is therefore not among them.
    [[nodiscard]] const std::vector<Record>& records() const noexcept { return records_; }
    [[nodiscard]] std::uint64_t count() const;
    [[nodiscard]] bool is_weighted() const { return find_record(records_, "weighting") != nullptr; }

    /// A coordinate that a 2D or 1D run lacks is 0.
    [[nodiscard]] Particles particles() const;
    [[nodiscard]] Field field(const Record& record) const;

private:
    [[nodiscard]] ArrayPtr values(const Record& record, const Component& component) const;
    [[nodiscard]] ArrayPtr list(const Component& component) const;

    std::vector<Record> records_;
    std::vector<Record> offsets_;
};

} // namespace isobin::readers::openpmd
