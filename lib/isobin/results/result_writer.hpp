#pragma once

#include "isobin/model/histogram.hpp"

#include <filesystem>
#include <memory>
#include <optional>

namespace isobin::results {

struct StepLabel {
    std::int64_t step = 0;
    std::optional<double> time;
};

struct InputRecord {
    std::filesystem::path path; ///< Absolute.
    std::uint64_t bytes = 0;
    std::int64_t modified_ns = 0; ///< Since 1970.
};

/// Where a result came from. None of it enters the digest.
struct Provenance {
    std::string job; ///< TOML with every default resolved.
    std::string command;
    std::string device;
    std::string reading; ///< How the input was read.
    std::vector<InputRecord> inputs;
    std::vector<std::pair<std::string, double>> seconds; ///< By phase.
};

/// Writes a result under a temporary name, and puts it in place whole. Throws OutputError.
class ResultWriter {
public:
    /// Fails at once if `path` cannot be written, is one of `inputs`, or holds something other than an
    /// isobin result and `force` is not set.
    ResultWriter(const std::filesystem::path& path, const std::vector<std::filesystem::path>& inputs,
                 bool force);
    ResultWriter(const ResultWriter&) = delete;
    ResultWriter& operator=(const ResultWriter&) = delete;
    /// Leaves nothing behind unless commit() succeeded.
    ~ResultWriter();

    /// Call once. With a `step_count`, every array gains a leading step axis.
    void define(std::vector<HistogramLayout> layouts, std::optional<std::size_t> step_count,
                const std::string& time_units);
    /// Rounds and writes the next step: one entry of `sums` for each layout.
    void write_step(const StepLabel& label, const std::vector<HistogramSums>& sums);
    /// Returns the digest.
    std::string commit(const Provenance& provenance);

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace isobin::results
