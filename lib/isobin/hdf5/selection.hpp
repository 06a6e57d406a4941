#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace isobin::hdf5 {

/// The indices start + i * stride, for i below count, of one axis of a dataset, whose values are to lie
/// `step` values apart in memory.
struct SelectedAxis {
    std::uint64_t start = 0;
    std::uint64_t count = 1;
    std::uint64_t stride = 1;
    std::uint64_t step = 0;
};

/// One entry for each axis of a dataset. No count is 0.
using Selection = std::vector<SelectedAxis>;

/// The part of a selection that lies in one tile of a dataset.
struct TilePart {
    std::vector<std::uint64_t> corner; ///< Where the tile starts in the dataset.
    Selection selection;               ///< In the dataset's indices.
    std::uint64_t place = 0;           ///< How many values into the whole selection's memory it starts.
};

/// Visits, in C order, each tile of the given shape that holds any selected value.
void for_each_tile(const Selection& selection, const std::vector<std::uint64_t>& tile,
                   const std::function<void(const TilePart&)>& visit);

/// One loop of a copy. Steps count values.
struct Loop {
    std::uint64_t count = 1;
    std::uint64_t from_step = 1;
    std::uint64_t to_step = 1;
};

/// The copy of a selection out of dense C-ordered values, in as few loops as possible, outermost first.
struct CopyPlan {
    CopyPlan(const Selection& selection, const std::vector<std::uint64_t>& source_shape);

    std::uint64_t first = 0; ///< The index in the source of the first value.
    std::vector<Loop> loops; ///< At least one.
};

/// Whether the loops copy one unbroken run of values.
[[nodiscard]] bool is_one_run(std::span<const Loop> loops);

/// Runs the loops on values of 1, 2, 4 or 8 bytes.
void copy_values(std::span<const Loop> loops, std::size_t value_bytes, const std::byte* from, std::byte* to);

/// Reverses the bytes of each value.
void swap_bytes(std::span<std::byte> values, std::size_t value_bytes);

} // namespace isobin::hdf5
