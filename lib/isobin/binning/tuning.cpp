#include "isobin/binning/tuning.hpp"

#include "isobin/binning/axis_table.hpp"
#include "isobin/binning/recipe.hpp"
#include "isobin/device/device_info.hpp"

#include <algorithm>

namespace isobin::binning {

LaunchShape launch_shape(const DeviceInfo& device, const Recipe& recipe, const Tuning& tuning) {
    LaunchShape shape;
    std::uint64_t local_bytes = 256 << 10;
    if (tuning.gpu_style.value_or(!device.is_cpu)) {
        // Particles are bound by memory and want many loads in flight. Cells are bound by arithmetic, need
        // many registers, and rely on the cache that local memory takes its room from.
        const std::size_t group_size = recipe.on_particles ? 512 : recipe.clips() ? 128 : 256;
        const std::size_t words = recipe.used_inputs().size() * (recipe.is_double ? 2 : 1);
        shape.group_size = std::min(tuning.group_size.value_or(group_size), device.max_group_size);
        shape.batch = recipe.on_particles ? tuning.batch.value_or(words <= 2 ? 8 : words <= 6 ? 4 : 1) : 1;
        shape.tile_size = shape.group_size * (recipe.on_particles ? 2 * shape.batch : 4);
        shape.group_count = device.compute_units * (recipe.on_particles ? 4 : 16);
        shape.copy_count = 32;
        local_bytes = 48 << 10;
    } else {
        shape.tile_size = recipe.splits() ? 512 : 16384;
        shape.group_count = device.compute_units * 4;
        shape.copy_count = device.compute_units;
    }
    shape.is_nvidia = device.platform.starts_with("NVIDIA");
    if (shape.is_nvidia) {
        // A group has at most 2^16 registers.
        shape.register_limit = std::min(tuning.register_limit.value_or(recipe.on_particles ? 64 : 128),
                                        65536 / shape.group_size);
    }
    shape.group_count = tuning.group_count.value_or(shape.group_count);

    // What the kernel declares for itself: a guide for each axis, a base for each series, and the tallies.
    const std::uint64_t declared =
        (recipe.formula.axes.size() * guide_size + recipe.series_count() + 128) * 4;
    const std::uint64_t offered = std::min(local_bytes, device.local_bytes);
    shape.local_bytes = std::min(tuning.local_bytes.value_or(offered), offered - std::min(offered, declared));
    return shape;
}

} // namespace isobin::binning
