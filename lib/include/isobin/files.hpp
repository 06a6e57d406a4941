// Runs job files, and reads result files. Link isobin::files.
#pragma once

#include "isobin/error.hpp"
#include "isobin/result.hpp"

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace isobin::files {

/// Later versions may add members to the end, so initialise it by name.
struct Options {
    /// Each is KEY=VALUE, and overrides the job as --set does: "run.device=gpu", "output.file=a.h5".
    std::vector<std::string> settings = {};
    bool force = false; ///< Replace an output file that isobin did not write.
    /// Takes notices and warnings, which otherwise go to standard error.
    std::function<void(const std::string&)> on_message = nullptr;
    /// Asked often, from any thread. Once it is true it must stay so: the run then saves a checkpoint, from
    /// which the same call resumes, and throws an Error with ExitCode::stopped.
    std::function<bool()> should_stop = nullptr;
};

/// Does what `isobin run JOB` does, and returns the path of the result. Throws Error.
std::filesystem::path run_job(const std::filesystem::path& job, const Options& options = {});

/// Reads all of a result into memory. Throws InputError if the file is missing, damaged, not an isobin
/// result, or in a newer format than this version knows.
[[nodiscard]] Result read_result(const std::filesystem::path& path);

} // namespace isobin::files
