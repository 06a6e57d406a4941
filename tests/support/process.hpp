#pragma once

#include "support/files.hpp"

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace isobin::test {

struct ProcessOptions {
    std::map<std::string, std::optional<std::string>> environment; ///< Changes; no value unsets a variable.
    std::filesystem::path directory;                               ///< Where it runs, if not here.
    std::filesystem::path output; ///< Takes standard output, which is then not captured.
};

struct ProcessResult {
    int status = 0; ///< The exit code, or 128 plus the signal that ended it.
    std::string out;
    std::string err;
    std::uint64_t peak_resident_bytes = 0;
};

/// A program started without a shell, with no input. One that nobody waited for is killed.
class Process {
public:
    /// The first word is a path, or is looked up in PATH.
    explicit Process(std::vector<std::string> words, const ProcessOptions& options = {});
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process();

    void send_signal(int signal) const;
    [[nodiscard]] std::string err_so_far() const;
    /// Call once.
    ProcessResult wait();

private:
    ScratchDirectory captured_;
    pid_t id_ = 0;
};

ProcessResult run_process(std::vector<std::string> words, const ProcessOptions& options = {});

} // namespace isobin::test
