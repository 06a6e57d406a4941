#include "isobin/hdf5/raw_file.hpp"

#include "isobin/error.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace isobin::hdf5 {
namespace {

/// About what the page cache copies in the time of one system call: shorter gaps are read and thrown away,
/// and shorter runs are read together.
constexpr std::uint64_t call_cost_bytes = 4096;

/// How many values of the source the loops pass over.
std::uint64_t span_of(std::span<const Loop> loops) {
    std::uint64_t span = 1;
    for (const Loop& loop : loops) {
        span += (loop.count - 1) * loop.from_step;
    }
    return span;
}

std::pair<std::int64_t, std::int64_t> modification_time(const struct stat& status) {
    return {status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

} // namespace

class RawFile::Descriptor {
public:
    explicit Descriptor(const std::filesystem::path& path)
        : number_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {}
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor() {
        if (number_ >= 0) {
            close(number_);
        }
    }
    [[nodiscard]] int get() const noexcept { return number_; }

private:
    int number_;
};

/// Long runs go straight to their place. Anything finer passes through a window.
class RawFile::Gather {
public:
    Gather(const RawFile& file, RawType type)
        : file_(file), descriptor_(file.descriptor_.get()), type_(type) {}

    void run(std::uint64_t offset, std::span<const Loop> loops, std::byte* out) {
        if (loops.empty() || is_one_run(loops)) {
            read_values(offset, span_of(loops), out);
            return;
        }
        const Loop& outer = loops.front();
        const std::span<const Loop> inner = loops.subspan(1);
        const std::uint64_t step_bytes = outer.from_step * type_.bytes;
        const std::uint64_t inner_bytes = span_of(inner) * type_.bytes;
        const bool uses_window = step_bytes - inner_bytes <= call_cost_bytes &&
                                 inner_bytes <= (is_one_run(inner) ? call_cost_bytes : window_bytes);
        const std::uint64_t batch = uses_window ? (window_bytes - inner_bytes) / step_bytes + 1 : 1;
        for (std::uint64_t i = 0; i < outer.count; i += batch) {
            std::byte* target = out + i * outer.to_step * type_.bytes;
            if (uses_window) {
                run_in_window(offset + i * step_bytes, loops, std::min(batch, outer.count - i), target);
            } else {
                run(offset + i * step_bytes, inner, target);
            }
        }
    }

private:
    void run_in_window(std::uint64_t offset, std::span<const Loop> loops, std::uint64_t count,
                       std::byte* out) {
        std::vector<Loop> batch(loops.begin(), loops.end());
        batch.front().count = count;
        if (!window_) {
            window_ = std::make_unique_for_overwrite<std::byte[]>(window_bytes);
        }
        read_values(offset, span_of(batch), window_.get());
        copy_values(batch, type_.bytes, window_.get(), out);
    }

    void read_values(std::uint64_t offset, std::uint64_t count, std::byte* out) const {
        const std::span<std::byte> bytes(out, count * type_.bytes);
        file_.read(*descriptor_, offset, bytes);
        if (type_.is_swapped) {
            swap_bytes(bytes, type_.bytes);
        }
    }

    const RawFile& file_;
    std::shared_ptr<const Descriptor> descriptor_;
    RawType type_;
    std::unique_ptr<std::byte[]> window_;
};

std::filesystem::path holding_file(const Object& object) {
    const Lock lock;
    std::string name(check_read(H5Fget_name(object.id(), nullptr, 0), object.where(), "name its file"), '\0');
    H5Fget_name(object.id(), name.data(), name.size() + 1);
    return std::filesystem::absolute(name);
}

RawFile::RawFile(const Dataset& dataset)
    : path_(holding_file(dataset)), where_(dataset.where()), descriptor_([this] { return open(); }) {
    struct stat status {};
    if (stat(path_.c_str(), &status) != 0) {
        fail_with_errno();
    }
    size_ = status.st_size;
    inode_ = status.st_ino;
    modified_ = modification_time(status);
}

std::shared_ptr<const RawFile::Descriptor> RawFile::open() const {
    auto descriptor = std::make_shared<const Descriptor>(path_);
    struct stat status {};
    if (descriptor->get() < 0 || fstat(descriptor->get(), &status) != 0) {
        fail_with_errno();
    }
    // A file that only grows keeps its offsets, and some network file systems do not keep inode numbers.
    if (status.st_ino != inode_ && modification_time(status) != modified_) {
        throw InputError(where_ + ": the file was replaced during the run; run again once it is finished");
    }
    return descriptor;
}

void RawFile::read(std::uint64_t offset, std::span<std::byte> out) const {
    read(*descriptor_.get(), offset, out);
}

void RawFile::read(const Descriptor& descriptor, std::uint64_t offset, std::span<std::byte> out) const {
    while (!out.empty()) {
        const ssize_t count = pread(descriptor.get(), out.data(), out.size(), static_cast<off_t>(offset));
        if (count > 0) {
            offset += count;
            out = out.subspan(count);
        } else if (count == 0) {
            fail_as_truncated();
        } else if (errno != EINTR) {
            fail_with_errno();
        }
    }
}

void RawFile::gather(std::uint64_t offset, const CopyPlan& plan, RawType type, std::byte* out) const {
    Gather(*this, type).run(offset + plan.first * type.bytes, plan.loops, out);
}

void RawFile::fail_as_truncated() const {
    throw InputError(where_ +
                     " reaches past the end of the file, which is truncated or damaged; copy it again, "
                     "or let its writer finish");
}

void RawFile::fail_with_errno() const {
    throw InputError(
        fmt::format("{}: cannot read the file ({})", where_, std::generic_category().message(errno)));
}

} // namespace isobin::hdf5
