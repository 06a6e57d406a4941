#include "measure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

namespace isobin::bench {

double event_seconds(const cl::Event& first, const cl::Event& last) {
    last.wait();
    const cl_ulong start = first.getProfilingInfo<CL_PROFILING_COMMAND_START>();
    return 1e-9 * static_cast<double>(last.getProfilingInfo<CL_PROFILING_COMMAND_END>() - start);
}

double wall_seconds(const std::function<void()>& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median_seconds(const std::function<double()>& timed_run) {
    timed_run();
    std::vector<double> times;
    double total = 0;
    while (times.size() < 3 || (times.size() < 51 && total < 0.3)) {
        total += times.emplace_back(timed_run());
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
}

double copy_bytes_per_second(const cl::CommandQueue& queue, std::size_t bytes) {
    const auto context = queue.getInfo<CL_QUEUE_CONTEXT>();
    const cl::Buffer from(context, CL_MEM_READ_WRITE, bytes);
    const cl::Buffer to(context, CL_MEM_READ_WRITE, bytes);
    queue.enqueueFillBuffer(from, cl_uchar{1}, 0, bytes);
    const double seconds = median_seconds([&] {
        cl::Event copied;
        queue.enqueueCopyBuffer(from, to, 0, 0, bytes, nullptr, &copied);
        return event_seconds(copied, copied);
    });
    return 2 * static_cast<double>(bytes) / seconds;
}

Table::Table(const std::vector<std::string>& headings) {
    std::vector<std::string> rules;
    for (const std::string& heading : headings) {
        widths_.push_back(std::max<std::size_t>(heading.size(), 9));
        rules.push_back(std::string(widths_.back() - 1, '-') + ":");
    }
    fmt::print("\n");
    add(headings);
    add(rules);
}

void Table::add(const std::vector<std::string>& cells) const {
    for (std::size_t column = 0; column < cells.size(); ++column) {
        fmt::print("| {:>{}} ", cells[column], widths_.at(column));
    }
    fmt::print("|\n");
    std::fflush(stdout);
}

} // namespace isobin::bench
