// Timing and tables for all subcommands.
#pragma once

#include <CL/opencl.hpp>

#include <functional>
#include <string>
#include <vector>

namespace isobin::bench {

/// The time from the start of `first` to the end of `last`, for which it waits.
/// Their queue needs CL_QUEUE_PROFILING_ENABLE.
[[nodiscard]] double event_seconds(const cl::Event& first, const cl::Event& last);

[[nodiscard]] double wall_seconds(const std::function<void()>& work);

/// The median of the times that `timed_run` returns. One run warms up; 3 to 51 more take about 0.3 s.
[[nodiscard]] double median_seconds(const std::function<double()>& timed_run);

/// The bytes read and written each second by a copy within the device: the ceiling of any kernel that
/// streams memory. The queue needs CL_QUEUE_PROFILING_ENABLE.
[[nodiscard]] double copy_bytes_per_second(const cl::CommandQueue& queue, std::size_t bytes);

/// Prints a Markdown table, each row as soon as it is added.
class Table {
public:
    explicit Table(const std::vector<std::string>& headings);
    void add(const std::vector<std::string>& cells) const;

private:
    std::vector<std::size_t> widths_;
};

} // namespace isobin::bench
