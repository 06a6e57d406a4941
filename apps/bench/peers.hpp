// The libraries that isobin-bench compares. Each peer is defined only if CMake found it.
#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace isobin::bench {

/// On uint32: the sum, the exclusive scan, and the ascending sort.
enum class Work { reduce, scan, sort };

/// A library with an input and an output array on the device. Every call waits for the device.
class Contender {
public:
    virtual ~Contender() = default;
    /// Copies the input to the output, which erases earlier results and readies a sort in place.
    virtual void reset(std::size_t length) = 0;
    virtual void run(Work work, std::size_t length) = 0;
    virtual void download(std::uint32_t* output, std::size_t length) = 0;
};

/// Enqueues the work. A sort works in place on `output`.
using OpenClLibrary = std::function<void(Work work, cl_mem input, cl_mem output, std::size_t length)>;

[[nodiscard]] OpenClLibrary boost_compute(cl_command_queue queue);

/// Cannot sort.
[[nodiscard]] OpenClLibrary vienna_cl(cl_context context, cl_device_id device, cl_command_queue queue);

/// Null if CUDA has no device of this name.
[[nodiscard]] std::unique_ptr<Contender> cub_on(const std::string& device_name, const std::uint32_t* input,
                                                std::size_t length);

/// Counts the values in equal bins from 0 to 1, and returns the seconds that took. Empty if CUDA has no
/// device of this name.
[[nodiscard]] std::function<double()> cub_histogram(const std::string& device_name, const float* values,
                                                    std::size_t length, std::size_t bin_count);

} // namespace isobin::bench
