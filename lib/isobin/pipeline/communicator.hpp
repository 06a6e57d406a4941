#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <span>
#include <type_traits>
#include <vector>

namespace isobin::pipeline {

using Bytes = std::vector<std::byte>;

/// The processes that share a run. This class is a process on its own; isobin-mpi derives from it.
class Communicator {
public:
    Communicator() = default;
    Communicator(const Communicator&) = delete;
    Communicator& operator=(const Communicator&) = delete;
    virtual ~Communicator() = default;

    [[nodiscard]] virtual std::size_t rank() const { return 0; }
    [[nodiscard]] virtual std::size_t size() const { return 1; }
    /// The rank among the processes on this node.
    [[nodiscard]] virtual std::size_t local_rank() const { return 0; }
    /// What all ranks pass, one after another. Every rank must call it.
    [[nodiscard]] virtual Bytes join(std::span<const std::byte> mine) { return {mine.begin(), mine.end()}; }
    /// The sums, entry by entry, of what all ranks pass. Every rank must call it.
    [[nodiscard]] virtual std::vector<std::uint64_t> sum(std::vector<std::uint64_t> mine) { return mine; }

    template <typename T>
    [[nodiscard]] std::vector<T> join_values(const std::vector<T>& mine) {
        static_assert(std::is_trivially_copyable_v<T>);
        const Bytes bytes = join(std::as_bytes(std::span(mine)));
        std::vector<T> values(bytes.size() / sizeof(T));
        std::copy(bytes.begin(), bytes.end(), reinterpret_cast<std::byte*>(values.data()));
        return values;
    }
};

} // namespace isobin::pipeline
