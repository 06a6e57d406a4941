#include "commands.hpp"
#include "progress.hpp"
#include "run_summary.hpp"

#include "isobin/hdf5/file.hpp"
#include "isobin/job/job_file.hpp"
#include "isobin/model/text.hpp"

#include <algorithm>

namespace isobin::app {
namespace {

struct RunArguments {
    Overrides overrides;
    pipeline::RunSettings settings;
    bool check = false;
};

/// A job is named like one; or it is the only file, nothing else names a field, and it is not data.
bool starts_with_job(const Overrides& overrides) {
    const Words& files = overrides.files;
    if (files.empty() || lower_case(files.front()).ends_with(".toml")) {
        return !files.empty();
    }
    const auto sets_field = [](const std::string& setting) {
        return setting.find("field=") != std::string::npos;
    };
    return files.size() == 1 && !overrides.field && std::ranges::none_of(overrides.settings, sets_field) &&
           !(std::filesystem::is_regular_file(files.front()) && hdf5::is_hdf5(files.front()));
}

Job job_of(Overrides overrides) {
    Words& files = overrides.files;
    std::filesystem::path job_file;
    if (starts_with_job(overrides)) {
        job_file = files.front();
        files.erase(files.begin());
    }
    return load_job(job_file, overrides);
}

ExitCode run(const RunArguments& arguments) {
    const Job job = job_of(arguments.overrides);
    if (arguments.check) {
        const pipeline::FilePlan planned = pipeline::plan_job(job);
        check_outputs(job, planned, arguments.settings.force);
        print_plan(job, planned);
        return ExitCode::done;
    }
    pipeline::Communicator alone;
    Progress progress;
    const pipeline::RunReport report = run_job(job, arguments.settings, alone, progress);
    progress.clear();
    print_summary(job, report);
    return ExitCode::done;
}

} // namespace

Command run_command(const std::string& command_line) {
    Command command("run", "Bin a simulation's data, from a job file or from options alone",
                    "isobin run job.toml\n"
                    "isobin run snapshot.h5 --field T --weight mass=rho --range 300 2500 -o result.h5");
    auto& arguments = command.make_options<RunArguments>();
    arguments.settings.command = command_line;
    Overrides& job = arguments.overrides;
    command.positional("FILE", job.files,
                       "A job (JOB.toml), the pieces of one data set, or a job and then its input");
    command.option("-o,--output", "FILE", job.output, "The result; result.h5 by default");
    command.option("--field", "H", job.field, "The field or expression to bin");
    command.option("--kappa", "F,G", job.kappa, "Also integrate |grad F x grad G|");
    command.option("--weight", "NAME=W", job.weights, "Also integrate or sum W; may be repeated");
    command.option("--bins", "N", job.bins, "The number of bins; 110 by default");
    command.option("--range", "LO HI", job.range, "The range of the bins; that of the data by default");
    command.option("--scale", "SCALE", job.scale, "linear, log or quantile");
    command.option("--where", "TEST", job.where, "Keep only what passes this test");
    command.option("--step", "N", job.step, "The step of a file that has several; the last by default");
    command.option("--series", "PATTERN", job.series, "Instead of FILE: a step for each match");
    command.option("--device", "DEVICE", job.device,
                   "auto, gpu, cpu, all, or an index from `isobin devices`");
    command.option("--memory", "SIZE", job.memory, "The most memory to use; 2GiB by default");
    command.option("--precision", "PRECISION", job.precision, "auto, single or double");
    command.option("--set", "KEY=VALUE", job.settings, "Set any other key of the job; may be repeated");
    command.flag("--check", arguments.check,
                 "Check the job against its files and print the plan, without a device");
    command.flag("--force", arguments.settings.force, "Replace an output file that isobin did not write");
    command.on_run([&arguments] { return run(arguments); });
    return command;
}

} // namespace isobin::app
