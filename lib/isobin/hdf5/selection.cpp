#include "isobin/hdf5/selection.hpp"

#include <algorithm>
#include <cstring>

namespace isobin::hdf5 {
namespace {

template <std::size_t Bytes>
void copy_sized(std::span<const Loop> loops, const std::byte* from, std::byte* to) {
    const Loop loop = loops.front();
    if (is_one_run(loops)) {
        std::memcpy(to, from, loop.count * Bytes);
    } else if (loops.size() == 1) {
        for (std::uint64_t i = 0; i < loop.count; ++i) {
            std::memcpy(to + i * loop.to_step * Bytes, from + i * loop.from_step * Bytes, Bytes);
        }
    } else {
        for (std::uint64_t i = 0; i < loop.count; ++i) {
            copy_sized<Bytes>(loops.subspan(1), from + i * loop.from_step * Bytes,
                              to + i * loop.to_step * Bytes);
        }
    }
}

template <typename Word, typename Swap>
void swap_words(std::span<std::byte> values, Swap swap) {
    for (std::size_t at = 0; at < values.size(); at += sizeof(Word)) {
        Word word = 0;
        std::memcpy(&word, values.data() + at, sizeof(Word));
        word = swap(word);
        std::memcpy(values.data() + at, &word, sizeof(Word));
    }
}

void visit_tiles(const Selection& selection, const std::vector<std::uint64_t>& tile, std::size_t d,
                 TilePart& part, const std::function<void(const TilePart&)>& visit) {
    if (d == selection.size()) {
        visit(part);
        return;
    }
    const SelectedAxis& axis = selection[d];
    const std::uint64_t place = part.place;
    for (std::uint64_t i = 0; i < axis.count; i += part.selection[d].count) {
        const std::uint64_t index = axis.start + i * axis.stride;
        part.corner[d] = index - index % tile[d];
        part.selection[d].start = index;
        part.selection[d].count = std::min(axis.count - i, (tile[d] - index % tile[d] - 1) / axis.stride + 1);
        part.place = place + i * axis.step;
        visit_tiles(selection, tile, d + 1, part, visit);
    }
}

} // namespace

void for_each_tile(const Selection& selection, const std::vector<std::uint64_t>& tile,
                   const std::function<void(const TilePart&)>& visit) {
    TilePart part{tile, selection};
    visit_tiles(selection, tile, 0, part, visit);
}

CopyPlan::CopyPlan(const Selection& selection, const std::vector<std::uint64_t>& source_shape) {
    std::uint64_t pitch = 1;
    for (std::size_t d = selection.size(); d-- > 0; pitch *= source_shape[d]) {
        const SelectedAxis& axis = selection[d];
        first += axis.start * pitch;
        if (axis.count == 1) {
            continue;
        }
        const Loop loop{axis.count, axis.stride * pitch, axis.step};
        if (!loops.empty() && loop.from_step == loops.back().count * loops.back().from_step &&
            loop.to_step == loops.back().count * loops.back().to_step) {
            loops.back().count *= loop.count;
        } else {
            loops.push_back(loop);
        }
    }
    if (loops.empty()) {
        loops.emplace_back();
    }
    std::ranges::reverse(loops);
}

bool is_one_run(std::span<const Loop> loops) {
    return loops.size() == 1 && loops[0].from_step == 1 && loops[0].to_step == 1;
}

void copy_values(std::span<const Loop> loops, std::size_t value_bytes, const std::byte* from, std::byte* to) {
    switch (value_bytes) {
    case 1:
        return copy_sized<1>(loops, from, to);
    case 2:
        return copy_sized<2>(loops, from, to);
    case 4:
        return copy_sized<4>(loops, from, to);
    default:
        return copy_sized<8>(loops, from, to);
    }
}

void swap_bytes(std::span<std::byte> values, std::size_t value_bytes) {
    if (value_bytes == 2) {
        swap_words<std::uint16_t>(values, [](std::uint16_t word) { return __builtin_bswap16(word); });
    } else if (value_bytes == 4) {
        swap_words<std::uint32_t>(values, [](std::uint32_t word) { return __builtin_bswap32(word); });
    } else if (value_bytes == 8) {
        swap_words<std::uint64_t>(values, [](std::uint64_t word) { return __builtin_bswap64(word); });
    }
}

} // namespace isobin::hdf5
