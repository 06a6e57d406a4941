#include "isobin/pipeline/run.hpp"

#include "isobin/device/device.hpp"
#include "isobin/job/job_file.hpp"
#include "isobin/pipeline/session.hpp"
#include "isobin/results/plot.hpp"
#include "isobin/results/result_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <utility>

namespace isobin::pipeline {
namespace {

/// Shares the time of a run among named phases.
class PhaseClock {
public:
    /// The time since the last call belongs to `phase`. Returns all that does.
    double end(const std::string& phase) {
        const auto now = std::chrono::steady_clock::now();
        auto known = std::ranges::find(seconds, phase, &std::pair<std::string, double>::first);
        double& total = known != seconds.end() ? known->second : seconds.emplace_back(phase, 0).second;
        return total += std::chrono::duration<double>(now - std::exchange(last_, now)).count();
    }

    std::vector<std::pair<std::string, double>> seconds;

private:
    std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

std::string describe(const std::vector<Device>& devices) {
    std::string text;
    for (const Device& device : devices) {
        const DeviceInfo& info = device.info();
        text += fmt::format("{}{} ({}, device {}{})", text.empty() ? "" : "; ", info.name,
                            info.is_gpu   ? "GPU"
                            : info.is_cpu ? "CPU"
                                          : "accelerator",
                            info.index, info.uuid.empty() ? "" : ", UUID " + info.uuid);
    }
    return text;
}

void warn_of_losses(const HistogramLayout& layout, const Tallies& tallies, Observer& observer) {
    const auto say = [&](std::uint64_t count, const char* what) {
        return fmt::format("histogram '{}': {} {}{} {}", layout.name, count,
                           layout.counts ? "particle" : "cell", count == 1 ? "" : "s", what);
    };
    if (tallies.invalid > 0) {
        observer.on_warning(
            say(tallies.invalid, layout.counts
                                     ? "with a NaN value or a weight that is not finite went to `invalid`"
                                     : "with a missing or non-finite value went to `invalid`"));
    }
    if (tallies.bad_geometry > 0) {
        observer.on_warning(
            say(tallies.bad_geometry,
                "without finite coordinates or a valid volume went to `excluded/bad_geometry`"));
    }
    if (tallies.lower_dimension > 0) {
        observer.on_notice(say(tallies.lower_dimension,
                               "of a lower dimension than the mesh went to `excluded/lower_dimension`"));
    }
    if (!layout.same_bits) {
        observer.on_notice(
            fmt::format("histogram '{}' uses functions that devices may round differently, so its digest "
                        "holds for this kind of device only",
                        layout.name));
    }
}

} // namespace

void check_outputs(const Job& job, const FilePlan& planned, bool force) {
    const results::ResultWriter trial(job.output.file, planned.protected_files, force);
    if (!job.output.plot.empty()) {
        std::vector<std::filesystem::path> kept = planned.protected_files;
        kept.push_back(job.output.file);
        results::check_plot_path(job.output.plot, kept, force);
    }
}

RunReport run_job(const Job& job, const RunSettings& settings, Communicator& ranks, Observer& observer) {
    PhaseClock clock;
    const FilePlan planned = plan_job(job);
    check_outputs(job, planned, settings.force);
    clock.end("plan");

    const DeviceChoice choice = choose_devices(job.run.device, ranks.local_rank());
    for (const auto& notices : {planned.plan.notices, choice.notices}) {
        std::ranges::for_each(notices, [&](const std::string& notice) { observer.on_notice(notice); });
    }
    clock.end("device");

    Session session(planned.plan, choice.devices, ranks, observer, settings.tuning);
    const std::vector<HistogramLayout>& layouts = session.layouts();
    clock.end("axes");

    RunReport report{.on_particles = std::ranges::all_of(layouts, &HistogramLayout::counts)};
    for (const PlannedMesh& mesh : planned.plan.meshes) {
        report.element_count += std::reduce(mesh.element_counts.begin(), mesh.element_counts.end());
    }
    results::ResultWriter writer(job.output.file, planned.protected_files, settings.force);
    writer.define(layouts, job.input.has_step_axis() ? std::optional(planned.steps.size()) : std::nullopt,
                  planned.plan.time_units);
    clock.end("write");

    observer.on_pass("bin", report.element_count);
    std::vector<Tallies> tallies(layouts.size());
    std::vector<HistogramSums> row = session.empty_sums();
    for (std::size_t step = 0; step < planned.steps.size(); ++step) {
        const std::vector<HistogramSums> sums = session.bin_step(step);
        for (std::size_t i = 0; i < sums.size(); ++i) {
            check_corner_order(sums[i], planned.plan.files.front().string());
            tallies[i] += sums[i].tallies;
            row[i] += sums[i];
        }
        report.binning_seconds = clock.end("bin");
        if (job.input.has_step_axis() || step + 1 == planned.steps.size()) {
            writer.write_step(planned.steps[step], std::exchange(row, session.empty_sums()));
            clock.end("write");
        }
    }
    for (std::size_t i = 0; i < layouts.size(); ++i) {
        warn_of_losses(layouts[i], tallies[i], observer);
    }

    report.provenance = {to_toml(job),      settings.command, describe(choice.devices),
                         planned.reading(), planned.inputs,   clock.seconds};
    report.digest = writer.commit(report.provenance);
    if (!job.output.plot.empty()) {
        results::write_plot({job.output.file}, job.output.plot, settings.force);
    }
    return report;
}

} // namespace isobin::pipeline
