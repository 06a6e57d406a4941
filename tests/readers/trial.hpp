#pragma once

#include "isobin/job/job.hpp"

namespace isobin::test {

enum class Outcome {
    read,
    refused,       ///< At least one request ended in an Error, and none in anything worse.
    huge,          ///< Read, as more than 2^32 elements.
    crash_in_hdf5, ///< The innermost code that is not the system's was libhdf5's.

    crash,
    hang,
    unclear_error ///< An exception that main would report as an internal error.
};

[[nodiscard]] std::string name_of(Outcome outcome);

/// In a child process with a time limit, describes the file and reads every block of every field at its first
/// and last step. What goes wrong is written to `log`. The calling process must have a single thread.
[[nodiscard]] Outcome try_to_read(const InputOptions& input, const std::filesystem::path& log);

} // namespace isobin::test
