// What the tests of the primitives share: engines of each launch shape, buffers and random data.
#pragma once

#include "isobin/primitives.hpp"
#include "isobin/primitives/tuning.hpp"

#include <CL/opencl.hpp>

#include <bit>
#include <cstring>
#include <random>
#include <vector>

namespace isobin::test {

struct Rig {
    std::string name;
    primitives::Tuning tuning;
    primitives::Engine engine;
};

/// The device's default tuning, then the CPU's and the GPU's kernels with so few and small work-groups
/// that short inputs cross every kind of boundary. All use test_queue().
std::vector<Rig>& rigs();

/// The rigs for one type. PoCL takes seconds to build each of the GPU's programs, so there the last
/// rig is kept for int64 and float; Oclgrind and GPUs use it for all.
std::span<Rig> rigs_for(primitives::Type type);

/// Builds through the test device, so that engines share their programs.
primitives::Options shared_programs();

const cl::CommandQueue& test_queue();

/// Whether the device is Oclgrind, which is thousands of times slower than a CPU.
bool is_simulated();

/// Lengths on both sides of the boundaries of tiles and segments; on Oclgrind, only a few short ones.
std::vector<std::size_t> lengths_around(std::size_t tile, const primitives::Tuning& tuning);

cl::Buffer upload_bytes(const void* data, std::size_t bytes);

/// A null buffer if there are no values.
template <class T>
cl::Buffer upload(const std::vector<T>& values) {
    return upload_bytes(values.data(), values.size() * sizeof(T));
}

template <class T>
std::vector<T> download(const cl::Buffer& buffer) {
    std::vector<T> values(buffer() == nullptr ? 0 : buffer.getInfo<CL_MEM_SIZE>() / sizeof(T));
    if (!values.empty()) {
        test_queue().enqueueReadBuffer(buffer, CL_TRUE, 0, values.size() * sizeof(T), values.data());
    }
    return values;
}

template <class T>
constexpr primitives::Type type_of() {
    if constexpr (std::is_floating_point_v<T>) {
        return sizeof(T) == 4 ? primitives::Type::float32 : primitives::Type::float64;
    } else {
        return static_cast<primitives::Type>(2 * std::countr_zero(sizeof(T)) + std::is_unsigned_v<T>);
    }
}

/// Every bit pattern is as likely as any other, so floats include NaNs and denormals.
template <class T>
std::vector<T> random_bits(std::size_t length) {
    std::mt19937_64 generator(length);
    std::vector<T> values(length);
    for (T& value : values) {
        const std::uint64_t bits = generator();
        std::memcpy(&value, &bits, sizeof value);
    }
    return values;
}

/// The first position at which the bits differ, or "none": shorter to read than two long lists.
template <class T>
std::string first_difference(const std::vector<T>& found, const std::vector<T>& expected) {
    for (std::size_t i = 0; i < std::min(found.size(), expected.size()); ++i) {
        // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): -0 and each NaN must keep their bits.
        if (std::memcmp(&found[i], &expected[i], sizeof(T)) != 0) {
            return "at " + std::to_string(i) + ": " + std::to_string(found[i]) + " for " +
                   std::to_string(expected[i]);
        }
    }
    return found.size() == expected.size() ? "none" : "the lengths";
}

} // namespace isobin::test
