#pragma once

#include "isobin/binning/tuning.hpp"
#include "isobin/device/device.hpp"

#include <filesystem>

namespace isobin::bench {

struct KernelOptions {
    std::vector<std::string> only; ///< Names of rows; empty for all.
    std::filesystem::path scratch = std::filesystem::temp_directory_path();
    bool small = false; ///< Tiny inputs, to try the benchmark itself.
    std::vector<binning::Tuning> tunings{{}};
};

/// Prints a table of the binning kernels' times beside the device's copy bandwidth. Throws if a result
/// is wrong.
void time_kernels(const Device& device, const KernelOptions& options);

} // namespace isobin::bench
