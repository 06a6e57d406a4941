// Reduce, scan and sort beside other libraries. Times are the host's, from the call until the device
// is idle, because that is the only clock that all the libraries share.
#include "commands.hpp"
#include "measure.hpp"
#include "peers.hpp"

#include "isobin/error.hpp"
#include "isobin/primitives.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <span>

namespace isobin::bench {
namespace {

using Numbers = std::span<const std::uint32_t>;

class OpenClContender : public Contender {
public:
    OpenClContender(cl::CommandQueue queue, cl::Buffer input, cl::Buffer output, OpenClLibrary library)
        : queue_(std::move(queue)), input_(std::move(input)), output_(std::move(output)),
          library_(std::move(library)) {}

    void reset(std::size_t length) override {
        queue_.enqueueCopyBuffer(input_, output_, 0, 0, length * sizeof(cl_uint));
        queue_.finish();
    }

    void run(Work work, std::size_t length) override {
        library_(work, input_(), output_(), length);
        queue_.finish();
    }

    void download(std::uint32_t* output, std::size_t length) override {
        queue_.enqueueReadBuffer(output_, CL_TRUE, 0, length * sizeof(cl_uint), output);
    }

private:
    cl::CommandQueue queue_;
    cl::Buffer input_;
    cl::Buffer output_;
    OpenClLibrary library_;
};

OpenClLibrary our_library(cl_command_queue queue) {
    using namespace primitives;
    return [engine = std::make_shared<Engine>(queue)](Work work, cl_mem input, cl_mem output,
                                                      std::size_t length) {
        if (work == Work::reduce) {
            engine->reduce(Reduction::sum, {Type::uint32, length}, {input}, {output});
        } else if (work == Work::scan) {
            engine->scan(Scan::exclusive, {Type::uint32, length}, {input}, {output});
        } else {
            engine->sort(length, {Type::uint32, output});
        }
    };
}

struct Entry {
    std::string name;
    std::unique_ptr<Contender> contender;
    bool sorts = true;
};

std::vector<Entry> enter_libraries(const Device& device, Numbers numbers) {
    const cl::CommandQueue queue(device.context(), device.handle());
    const cl::Buffer input(device.context(), CL_MEM_READ_WRITE, numbers.size_bytes());
    const cl::Buffer output(device.context(), CL_MEM_READ_WRITE, numbers.size_bytes());
    queue.enqueueWriteBuffer(input, CL_TRUE, 0, numbers.size_bytes(), numbers.data());
    const auto on_queue = [&](OpenClLibrary library) {
        return std::make_unique<OpenClContender>(queue, input, output, std::move(library));
    };
    std::vector<Entry> entries;
    entries.push_back({"isobin", on_queue(our_library(queue()))});
#ifdef ISOBIN_WITH_BOOST_COMPUTE
    entries.push_back({"Boost.Compute", on_queue(boost_compute(queue()))});
#endif
#ifdef ISOBIN_WITH_VIENNACL
    entries.push_back(
        {"ViennaCL", on_queue(vienna_cl(device.context()(), device.handle()(), queue())), false});
#endif
#ifdef ISOBIN_WITH_CUB
    if (auto cub = cub_on(device.info().name, numbers.data(), numbers.size())) {
        entries.push_back({"CUB", std::move(cub)});
    }
#endif
    return entries;
}

/// Scrambles 64 bits by alternating multiplications and shifts.
std::uint64_t scramble(std::uint64_t bits) {
    for (int round = 0; round < 2; ++round) {
        bits *= 0x9E3779B97F4A7C15;
        bits ^= bits >> 29;
    }
    return bits;
}

/// The same for any order of the numbers. It spares the host a sort that would take half a minute.
std::uint64_t fingerprint(Numbers numbers) {
    return std::transform_reduce(numbers.begin(), numbers.end(), std::uint64_t{0}, std::plus(), scramble);
}

bool is_right(Work work, Numbers input, Numbers output) {
    if (work == Work::reduce) {
        return output.front() == std::reduce(input.begin(), input.end());
    }
    if (work == Work::scan) {
        std::uint32_t sum = 0;
        return std::ranges::equal(input, output, [&](std::uint32_t next, std::uint32_t before) {
            return before == std::exchange(sum, sum + next);
        });
    }
    return std::ranges::is_sorted(output) && fingerprint(input) == fingerprint(output);
}

class Contest {
public:
    Contest(const Device& device, unsigned max_power)
        : input_(std::size_t{1} << max_power), output_(input_.size()) {
        std::ranges::generate(input_, [seed = std::uint64_t{0}]() mutable { return scramble(++seed) >> 32; });
        entries_ = enter_libraries(device, input_);
    }

    void print(Work work, const std::string& title, const std::vector<unsigned>& powers) {
        std::vector<std::string> headings{title + ", ms"};
        std::vector<Contender*> contenders;
        for (const Entry& entry : entries_) {
            if (work != Work::sort || entry.sorts) {
                headings.push_back(entry.name);
                contenders.push_back(entry.contender.get());
            }
        }
        const Table table(headings);
        for (const unsigned power : powers) {
            std::vector<std::string> cells{fmt::format("2^{}", power)};
            for (Contender* contender : contenders) {
                cells.push_back(measure(*contender, work, std::size_t{1} << power));
            }
            table.add(cells);
        }
    }

    [[nodiscard]] bool all_right() const noexcept { return all_right_; }

private:
    std::string measure(Contender& contender, Work work, std::size_t length) {
        contender.reset(length);
        const double seconds = median_seconds([&] {
            if (work == Work::sort) {
                contender.reset(length);
            }
            return wall_seconds([&] { contender.run(work, length); });
        });
        contender.download(output_.data(), work == Work::reduce ? 1 : length);
        const bool right = is_right(work, Numbers(input_).first(length), Numbers(output_).first(length));
        all_right_ = all_right_ && right;
        return right ? fmt::format("{:.3f}", 1e3 * seconds) : "WRONG";
    }

    std::vector<std::uint32_t> input_;
    std::vector<std::uint32_t> output_;
    std::vector<Entry> entries_;
    bool all_right_ = true;
};

void run(const Device& device, std::vector<unsigned> powers) {
    if (powers.empty()) {
        for (unsigned power = 10; power <= (device.info().is_gpu ? 28 : 24); power += 2) {
            powers.push_back(power);
        }
    }
    const unsigned max_power = std::ranges::max(powers);
    const cl::CommandQueue profiled(device.context(), device.handle(), CL_QUEUE_PROFILING_ENABLE);
    fmt::print("A copy of 2^{} uint32 reads and writes {:.0f} GB/s.\n", max_power,
               1e-9 * copy_bytes_per_second(profiled, sizeof(cl_uint) << max_power));
    Contest contest(device, max_power);
    contest.print(Work::reduce, "reduce", powers);
    contest.print(Work::scan, "scan", powers);
    contest.print(Work::sort, "sort", powers);
    if (!contest.all_right()) {
        throw Error(ExitCode::failed, "the results marked WRONG differ from the host's");
    }
}

} // namespace

void add_primitives(CLI::App& app, const OpenDevice& open_device) {
    CLI::App* command = app.add_subcommand("primitives", "Reduce, scan and sort of random uint32");
    const auto powers = std::make_shared<std::vector<unsigned>>();
    command
        ->add_option("--powers", *powers, "Lengths, as powers of two (default: 10 12 ... 28, or 24 on a CPU)")
        ->check(CLI::Range(1, 30));
    command->callback([=] { run(open_device(), *powers); });
}

} // namespace isobin::bench
