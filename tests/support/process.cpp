#include "support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>
#include <utility>

namespace isobin::test {
namespace {

std::vector<std::string> environment_with(const ProcessOptions& options) {
    std::vector<std::string> entries;
    for (char** inherited = environ; *inherited != nullptr; ++inherited) {
        const std::string entry = *inherited;
        if (!options.environment.contains(entry.substr(0, entry.find('=')))) {
            entries.push_back(entry);
        }
    }
    for (const auto& [name, value] : options.environment) {
        if (value) {
            entries.push_back(name + "=" + *value);
        }
    }
    return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (std::string& word : words) {
        pointers.push_back(word.data());
    }
    pointers.push_back(nullptr);
    return pointers;
}

} // namespace

Process::Process(std::vector<std::string> words, const ProcessOptions& options) {
    const std::filesystem::path out = options.output.empty() ? captured_ / "out" : options.output;
    const std::filesystem::path err = captured_ / "err";
    std::vector<std::string> environment = environment_with(options);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY | O_CREAT, 0600);
    if (!options.directory.empty()) {
        posix_spawn_file_actions_addchdir_np(&actions, options.directory.c_str());
    }
    const int error = posix_spawnp(&id_, words.front().c_str(), &actions, nullptr, pointers_to(words).data(),
                                   pointers_to(environment).data());
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        throw std::system_error(error, std::generic_category(), words.front());
    }
}

Process::~Process() {
    if (id_ != 0) {
        kill(id_, SIGKILL);
        waitpid(id_, nullptr, 0);
    }
}

void Process::send_signal(int signal) const {
    if (id_ != 0) {
        kill(id_, signal);
    }
}

std::string Process::err_so_far() const {
    return read_text(captured_ / "err");
}

ProcessResult Process::wait() {
    int status = 0;
    rusage usage{};
    if (wait4(std::exchange(id_, 0), &status, 0, &usage) < 0) {
        throw std::system_error(errno, std::generic_category(), "wait4");
    }
    return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
            .out = read_text(captured_ / "out"),
            .err = err_so_far(),
            .peak_resident_bytes = static_cast<std::uint64_t>(usage.ru_maxrss) * 1024};
}

ProcessResult run_process(std::vector<std::string> words, const ProcessOptions& options) {
    return Process(std::move(words), options).wait();
}

} // namespace isobin::test
