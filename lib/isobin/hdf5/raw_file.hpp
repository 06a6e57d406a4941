#pragma once

#include "isobin/hdf5/file.hpp"
#include "isobin/hdf5/reopened.hpp"
#include "isobin/hdf5/selection.hpp"

namespace isobin::hdf5 {

/// The file in which an object lies, which an external link makes another than Object::file().
[[nodiscard]] std::filesystem::path holding_file(const Object& object);

/// How values lie in a file, when they need no conversion but perhaps that of their byte order.
struct RawType {
    std::size_t bytes = 1;
    bool is_swapped = false;
};

/// Reads the bytes of a dataset's file with pread: no HDF5 call, no lock, and no mapping, which would count
/// as resident memory. Throws InputError, also if the file has been cut short or replaced.
class RawFile {
public:
    /// The most memory that one call of gather() takes.
    static constexpr std::size_t window_bytes = std::size_t{256} << 10;

    explicit RawFile(const Dataset& dataset);

    [[nodiscard]] std::uint64_t size() const noexcept { return size_; }
    [[nodiscard]] const std::string& where() const noexcept { return where_; }

    void read(std::uint64_t offset, std::span<std::byte> out) const;
    /// Copies a selection out of the dense values that start at `offset`, into the host's byte order.
    void gather(std::uint64_t offset, const CopyPlan& plan, RawType type, std::byte* out) const;

    [[noreturn]] void fail_as_truncated() const;

private:
    class Descriptor;
    class Gather;

    [[nodiscard]] std::shared_ptr<const Descriptor> open() const;
    void read(const Descriptor& descriptor, std::uint64_t offset, std::span<std::byte> out) const;
    [[noreturn]] void fail_with_errno() const;

    std::filesystem::path path_;
    std::string where_;
    std::uint64_t size_ = 0;
    std::uint64_t inode_ = 0;
    std::pair<std::int64_t, std::int64_t> modified_;
    Reopened<Descriptor> descriptor_;
};

} // namespace isobin::hdf5
