#include "run_summary.hpp"
#include "console.hpp"

#include "isobin/model/text.hpp"
#include "isobin/pipeline/streaming/memory_budget.hpp"
#include "isobin/results/files/result_file.hpp"

#include <fmt/core.h>

#include <numeric>
#include <sstream>

namespace isobin::app {
namespace {

void print_entry(std::string heading, const std::string& text) {
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line); heading.clear()) {
        print("{:<10} {}\n", heading, line);
    }
}

void print_inputs(const std::vector<InputRecord>& inputs, const std::string& reading) {
    std::uint64_t bytes = 0;
    for (const InputRecord& input : inputs) {
        bytes += input.bytes;
    }
    const std::string more = inputs.size() > 1 ? fmt::format(" and {} more", inputs.size() - 1) : "";
    print_entry("input", fmt::format("{}{} ({})", inputs.front().path.string(), more, format_bytes(bytes)));
    print_entry("read as", reading);
}

void print_memory(const Job& job, std::size_t local_rank_count) {
    print_entry("memory",
                "at most " + pipeline::memory_budget(job.run.memory_bytes, local_rank_count).text());
}

std::string count_bins(std::uint64_t count, Scale scale) {
    return count_of(count, scale == Scale::linear ? "bin" : fmt::format("{} bin", name_of(scale)));
}

std::string describe(const std::string& label, const Axis& bins, Scale scale) {
    return fmt::format("{} in {} from {:.9g} to {:.9g}", label, count_bins(bins.bin_count(), scale),
                       bins.edges().front(), bins.edges().back());
}

std::string describe(const pipeline::PlannedAxis& axis) {
    const AxisOptions& options = axis.options;
    if (axis.bins) {
        return describe(options.field, *axis.bins, options.scale);
    }
    return options.width ? fmt::format("{} in bins of width {:.9g} over an automatic range", options.field,
                                       *options.width)
                         : fmt::format("{} in {} over an automatic range", options.field,
                                       count_bins(options.bins, options.scale));
}

std::string describe(const std::vector<Category>& categories) {
    std::string lines;
    for (const Category& category : categories) {
        const std::vector<double>& values = category.values;
        lines += values.empty()
                     ? fmt::format("\nby each value of {}", category.label)
                     : fmt::format("\nby {} of {}, from {} to {}", count_of(values.size(), "value"),
                                   category.label, values.front(), values.back());
    }
    return lines;
}

std::string describe(const pipeline::PlannedHistogram& histogram) {
    std::string text =
        fmt::format("{}, in {} precision", histogram.layout.name, name_of(histogram.layout.precision));
    for (const pipeline::PlannedAxis& axis : histogram.axes) {
        text += "\n" + describe(axis);
    }
    text += describe(histogram.layout.categories);
    std::vector<std::string> names;
    for (const Series& series : histogram.layout.series) {
        if (!series.hidden) {
            names.push_back(series.name);
        }
    }
    for (const Mean& mean : histogram.layout.means) {
        names.push_back("mean/" + mean.name);
    }
    return text + "\nseries: " + list_names(names);
}

std::string describe(const results::StoredHistogram& histogram) {
    std::string text = fmt::format("{}, in {} precision", histogram.name, name_of(histogram.precision));
    for (const HistogramAxis& axis : histogram.axes) {
        text += "\n" + describe(axis.label, axis.bins, axis.scale);
    }
    text += describe(histogram.categories);
    const auto total = [&](const std::string& path) {
        return std::reduce(histogram.totals.at(path).begin(), histogram.totals.at(path).end());
    };
    const bool has_steps = histogram.totals.at("excluded/where").size() > 1;
    const char* together = histogram.categories.empty() ? (has_steps ? " (all steps together)" : "")
                           : has_steps                  ? " (all steps and categories together)"
                                                        : " (all categories together)";
    for (const Series& series : histogram.series) {
        const bool is_first = &series == &histogram.series.front();
        const int digits = is_first && histogram.counts                ? 16
                           : histogram.precision == Precision::float32 ? 7
                                                                       : 10;
        const auto add = [&](const std::string& path, const char* where) {
            text += total(path) != 0 ? fmt::format(", {:.{}g} {}", total(path), digits, where) : "";
        };
        text += fmt::format("\n{}: {:.{}g}{} in the bins", is_first ? series.label : series.name,
                            total("in_range/" + series.name), digits,
                            series.units.empty() || series.units == "1" ? "" : " " + series.units);
        add("underflow/" + series.name, "below");
        add("overflow/" + series.name, "above");
        if (is_first) {
            add("invalid/" + series.name, "invalid");
            add("excluded/where", "excluded");
        }
        text += together;
    }
    return text;
}

void print_contents(const results::ResultFile& file) {
    const Provenance& provenance = file.outline().provenance;
    print_inputs(provenance.inputs, provenance.reading);
    print_entry("device", provenance.device);
    for (const results::StoredHistogram& histogram : file.histograms()) {
        print_entry("histogram", describe(histogram));
    }
}

} // namespace

void print_plan(const Job& job, const pipeline::FilePlan& planned, std::size_t local_rank_count) {
    print_inputs(planned.inputs, planned.reading());
    for (const pipeline::PlannedHistogram& histogram : planned.plan.histograms) {
        print_entry("histogram", describe(histogram));
    }
    for (const std::string& notice : planned.plan.notices) {
        print_entry("note", notice);
    }
    print_entry("device", job.run.device);
    print_memory(job, local_rank_count);
    print_entry("result", job.output.file.string());
    print_entry("figure", job.output.plot.string());
    print("The job is valid. Nothing was computed or written.\n");
}

void print_summary(const Job& job, const pipeline::RunReport& report, std::size_t local_rank_count) {
    print_contents(results::ResultFile(job.output.file));
    print_entry("ranks", report.ranks.size() > 1 ? std::to_string(report.ranks.size()) : "");
    print_memory(job, local_rank_count);
    double seconds = 0;
    for (const auto& phase : report.provenance.seconds) {
        seconds += phase.second;
    }
    const char* elements = report.on_particles ? "particles"
                           : report.has_pieces ? "pieces of cells"
                                               : "cells";
    print_entry("rate",
                fmt::format("{} {} binned in {:.3f} s ({:.3g} a second); {:.3f} s in all",
                            report.element_count, elements, report.binning_seconds,
                            static_cast<double>(report.element_count) / report.binning_seconds, seconds));
    print_entry("result", job.output.file.string());
    print_entry("figure", job.output.plot.string());
    print_entry("digest", report.digest);
}

void print_merged(const std::filesystem::path& output, std::size_t shard_count) {
    const results::ResultFile result(output);
    print_contents(result);
    print_entry("shards", std::to_string(shard_count));
    print_entry("result", std::filesystem::absolute(output).string());
    print_entry("digest", result.outline().digest);
}

} // namespace isobin::app
