#pragma once

#include <CL/cl.h>

namespace isobin::primitives {

/// Launch shapes. They change the speed and the rounding of floating-point sums, and nothing else.
/// The defaults suit a GPU.
struct Tuning {
    /// 1, which gives each work-item a contiguous range as CPUs prefer, or a power of two from 32.
    unsigned group_size = 256;
    unsigned vectors_per_item = 4; ///< What a work-item of reduce or scan loads at once.
    unsigned keys_per_item = 24;   ///< Likewise for the sort; halved for 64-bit keys or values.
    unsigned min_segment = 4096;   ///< Work is not split into parts of fewer elements than this.
    unsigned reduce_groups = 4096; ///< The most work-groups in one launch.
    unsigned scan_groups = 32768;
    unsigned sort_groups = 1024;
    bool nvidia_warps = false; ///< Synchronise 32 work-items at a time, with inline PTX.
};

[[nodiscard]] Tuning default_tuning(cl_device_id device);

} // namespace isobin::primitives
