// Takes its input as a job file, as a --set flag and as an expression. Anything but a refusal is a finding.
#include "expression/snapshots.hpp"
#include "isobin/error.hpp"
#include "isobin/job/compile.hpp"
#include "isobin/job/job_file.hpp"

#include <cstdlib>

using namespace isobin;

namespace {

void require(bool holds) {
    if (!holds) {
        std::abort();
    }
}

/// Empty if the action refuses.
template <typename Action>
auto attempt(const Action& action) -> std::optional<decltype(action())> {
    try {
        return action();
    } catch (const Error&) {
        return std::nullopt;
    }
}

void check(const CompiledHistogram& compiled) {
    const expression::Formula& formula = compiled.formula;
    for (expression::NodeId id = 0; id < formula.graph.nodes().size(); ++id) {
        const expression::Node& node = formula.graph[id];
        for (int k = 0; k < expression::argument_count(node.op); ++k) {
            require(node.arguments.at(k) < id);
        }
        const expression::Node& first = formula.graph[node.arguments[0]];
        require(node.op != expression::Op::derivative || (first.varies && !first.has_derivative));
        require(!formula.cell_volume || !node.varies);
    }
    require(!formula.keep || !formula.graph[*formula.keep].varies);
    require(formula.cuts.size() <= expression::max_cuts);
    require(compiled.series.size() == formula.weights.size() + (formula.kappa ? 2 : 1));
}

void compile(const Job& job, std::size_t choice) {
    static const std::array snapshots{test::cell_snapshot(), test::cell_snapshot(true),
                                      test::curved_snapshot(), test::particle_snapshot()};
    for (const HistogramOptions& histogram : job.histograms) {
        (void)mentions_of(job, histogram);
        const Snapshot& snapshot = snapshots.at(choice % snapshots.size());
        if (const auto compiled = attempt([&] { return compile_histogram(job, histogram, snapshot); })) {
            check(*compiled);
        }
    }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::string text(data, data + size);
    const char* source = "/no such folder/job.toml";
    if (const auto job = attempt([&] { return parse_job(text, source); })) {
        require(to_toml(parse_job(to_toml(*job), source)) == to_toml(*job));
        compile(*job, size);
    }
    const Overrides flags{.files = {"data.h5"}, .field = "T", .settings = {text}};
    if (const auto job = attempt([&] { return parse_job("", source, flags); })) {
        compile(*job, size);
    }
    compile({.fields = {{"speed", "mag(V)"}, {"f", text}},
             .histograms = {{.axes = {{.field = text}}, .means = {{"mean", "f"}}, .where = "f"}}},
            size);
    return 0;
}
