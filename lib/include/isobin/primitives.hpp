// Reduce, scan and radix sort on the caller's OpenCL 1.2 queue and buffers.
#pragma once

#include "isobin/error.hpp"

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300 // What cl.h would choose, after printing a message.
#endif
#include <CL/cl.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>

namespace isobin::primitives {

/// Reduce and scan take the types of 32 and 64 bits; the sort takes them all.
enum class Type { int8, uint8, int16, uint16, int32, uint32, int64, uint64, float32, float64 };

enum class Reduction { sum, min, max, min_max };
enum class Scan { inclusive, exclusive };

/// `rows` independent rows of `length` elements each.
struct Shape {
    Type type;
    std::uint64_t length;
    std::uint64_t rows = 1;
};

/// Element i of row r is buffer[start + r * pitch + i * stride]; all three count elements.
struct View {
    cl_mem buffer;
    std::uint64_t start = 0;
    std::uint64_t stride = 1;
    std::uint64_t pitch = 0; ///< 0 stands for the row's length times `stride`.
};

/// Consecutive keys or values, from element `start` of the buffer.
struct Column {
    Type type;
    cl_mem buffer;
    std::uint64_t start = 0;
};

/// Ascending floating-point order is -inf, ..., -0, +0, ..., +inf, then every NaN as one value.
struct Order {
    bool descending = false;
    /// Only bits [first_bit, end_bit) are compared, of the unsigned integer that sorts as the key does.
    unsigned first_bit = 0;
    std::optional<unsigned> end_bit = std::nullopt; ///< By default, the key's width.
};

/// A failed OpenCL call or build, or a device that lacks the type.
class Error : public DeviceError {
public:
    Error(cl_int status, const std::string& message) : DeviceError(message), status_(status) {}
    [[nodiscard]] cl_int status() const noexcept { return status_; }

private:
    cl_int status_;
};

/// Owns the event that completes when a call's results are ready. It may be dropped at any time.
class Event {
public:
    explicit Event(cl_event owned) noexcept : handle_(owned, clReleaseEvent) {}
    [[nodiscard]] cl_event get() const noexcept { return handle_.get(); }
    void wait() const;

private:
    std::unique_ptr<std::remove_pointer_t<cl_event>, decltype(&clReleaseEvent)> handle_;
};

using WaitList = std::span<const cl_event>;

struct Options {
    /// Replaces clBuildProgram, for callers with a cache. Returns a program built for the queue's
    /// device, and with it one reference, which the engine releases. Its exceptions pass through.
    std::function<cl_program(const std::string& source, const std::string& options)> build = nullptr;
};

struct Tuning; // Not installed, because its members follow the kernels.

/// Enqueues primitives on one queue, without waiting for it. Keeps its programs and scratch memory
/// from call to call, so calls run one after another even on an out-of-order queue. One thread at a
/// time may use an engine; it may be destroyed while its work is still running. One that was
/// moved from may only be assigned to or destroyed.
///
/// Every call checks its arguments before it enqueues anything, and throws std::out_of_range for a
/// range outside its buffer, std::invalid_argument for other mistakes, and Error if OpenCL fails.
/// A buffer that is to supply or receive no element may be null.
class Engine {
public:
    explicit Engine(cl_command_queue queue, Options options = {});
    Engine(cl_command_queue queue, Options options, const Tuning& tuning); ///< For isobin's own tests.
    Engine(Engine&&) noexcept;
    Engine& operator=(Engine&&) noexcept;
    ~Engine();

    /// Writes one element for each row, or for min_max two: the minimum, then the maximum.
    /// Integer sums wrap. Minima and maxima skip NaN, and are NaN if no number is left; those of an
    /// empty integer row are the type's largest and smallest value.
    Event reduce(Reduction reduction, const Shape& shape, const View& input, const View& output,
                 WaitList after = {});

    /// Running sums of each row. The output is the same view as the input, or shares no element with it.
    Event scan(Scan kind, const Shape& shape, const View& input, const View& output, WaitList after = {});

    /// Stable and in place, with scratch memory as large as the columns.
    Event sort(std::uint64_t length, const Column& keys, const Order& order = {}, WaitList after = {});
    Event sort_pairs(std::uint64_t length, const Column& keys, const Column& values, const Order& order = {},
                     WaitList after = {});

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace isobin::primitives
