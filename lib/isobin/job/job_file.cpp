#include "isobin/job/job_file.hpp"

#include "isobin/job/keys.hpp"
#include "isobin/job/overrides.hpp"
#include "isobin/job/tables.hpp"
#include "isobin/job/toml.hpp"
#include "isobin/model/error.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <fstream>

namespace isobin {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_job_bytes = std::size_t{1} << 20;

fs::path folder_of(const fs::path& source) {
    return source.empty() ? fs::current_path() : fs::absolute(source).parent_path();
}

} // namespace

Job load_job(const fs::path& path, const Overrides& overrides) {
    if (path.empty()) {
        return parse_job("", path, overrides);
    }
    std::ifstream file(path, std::ios::binary);
    std::string text(max_job_bytes + 1, '\0');
    file.read(text.data(), std::ssize(text));
    if (!file && !file.eof()) {
        throw JobError(fmt::format("{}: cannot read the job file: {}", path.string(), std::strerror(errno)));
    }
    text.resize(static_cast<std::size_t>(file.gcount()));
    return parse_job(text, path, overrides);
}

Job parse_job(std::string_view toml, const fs::path& source, const Overrides& overrides) {
    const auto origin = std::make_shared<const job::Origin>(job::Origin{source.string(), folder_of(source)});
    const job::Setting nothing{.origin = origin};
    if (toml.starts_with("\x89HDF")) {
        nothing.refuse("this is an HDF5 file, not a job; to bin it, name a field with --field");
    }
    if (toml.size() > max_job_bytes) {
        nothing.refuse(
            "a job file may have at most 1 MiB; use patterns for many files, and edges_from for many edges");
    }
    job::Setting root = job::parse_toml(toml, origin);
    job::check_keys(root, job::Table::top);
    job::apply_overrides(root, overrides);
    const auto table = [&](std::string_view key) -> const job::Setting& {
        const job::Setting* found = root.find(key);
        return found != nullptr ? *found : nothing;
    };

    // What is missing is reported last, since the cause may be a key in the wrong table.
    Job job{.source = source};
    job.input = job::read_input(table("input"));
    job.fields = job::read_fields(table("fields"));
    job.output = job::read_output(table("output"), origin);
    job.run = job::read_run(table("run"));
    job.histograms = job::read_histograms(table("histogram"));
    if (job.input.files.empty() && job.input.series.empty()) {
        table("input").refuse(
            "no input; give 'files' or 'series' in [input], or name files on the command line");
    }
    return job;
}

} // namespace isobin
