#pragma once

#include <stdexcept>
#include <string>

namespace isobin {

/// The kind of a failure, by the status with which the program exits on it.
enum class ExitCode { done = 0, failed = 1, job = 2, input = 3, device = 4, output = 5, stopped = 75 };

/// A failure that the user can act on. Its message names the file, the object and the remedy.
class Error : public std::runtime_error {
public:
    Error(ExitCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
    [[nodiscard]] ExitCode code() const noexcept { return code_; }

private:
    ExitCode code_;
};

template <ExitCode Code>
struct ErrorOf : Error {
    explicit ErrorOf(const std::string& message) : Error(Code, message) {}
};

using JobError = ErrorOf<ExitCode::job>;       ///< A bad command or job.
using InputError = ErrorOf<ExitCode::input>;   ///< An input that cannot be read rightly; a missing field.
using DeviceError = ErrorOf<ExitCode::device>; ///< No such device, or it failed.
using OutputError = ErrorOf<ExitCode::output>; ///< An output that cannot be written.

} // namespace isobin
