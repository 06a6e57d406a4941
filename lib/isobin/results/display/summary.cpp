#include "isobin/results/display/summary.hpp"

#include "isobin/model/text.hpp"
#include "isobin/results/display/plot.hpp"
#include "isobin/results/display/quoting.hpp"
#include "isobin/results/display/slice.hpp"
#include "isobin/results/display/statistics.hpp"
#include "isobin/results/display/terminal.hpp"
#include "isobin/results/values/views.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace isobin::results {
namespace {

/// Counts in full.
std::string amount(double value) {
    return value == std::trunc(value) && std::abs(value) < 0x1p53 ? fmt::format("{:.0f}", value)
                                                                  : fmt::format("{:.7g}", value);
}

/// Of some categories together.
std::string amount(const StoredHistogram& histogram, const std::string& total, std::size_t row,
                   const std::vector<std::size_t>& categories) {
    const std::span totals = histogram.totals_in(total, row);
    return amount(std::accumulate(categories.begin(), categories.end(), 0.0,
                                  [&](double sum, std::size_t category) { return sum + totals[category]; }));
}

/// Enough to tell the bins of an axis apart.
int digits_on(const HistogramAxis& axis) {
    const double magnitude =
        std::max(std::abs(axis.bins.edges().front()), std::abs(axis.bins.edges().back()));
    const double spread = (axis.bins.edges().back() - axis.bins.edges().front()) / magnitude;
    return static_cast<int>(std::clamp(5 - std::log10(spread), 5.0, 17.0));
}

std::string place_on(const HistogramAxis& axis, std::optional<double> value) {
    if (!value) {
        return "-";
    }
    if (std::isinf(*value)) {
        return fmt::format("{}{:.{}g}", *value < 0 ? "<" : ">",
                           *value < 0 ? axis.bins.edges().front() : axis.bins.edges().back(),
                           digits_on(axis));
    }
    return fmt::format("{:.{}g}", *value, digits_on(axis));
}

/// The most steps or categories in a table.
constexpr std::size_t most_listed = 12;

/// Evenly, with the first and the last.
std::vector<std::size_t> sampled(const std::vector<std::size_t>& all) {
    std::vector<std::size_t> some(std::min(all.size(), most_listed));
    for (std::size_t index = 0; index < some.size(); ++index) {
        some[index] = all[index * (all.size() - 1) / std::max<std::size_t>(some.size() - 1, 1)];
    }
    return some;
}

constexpr std::array estimated_percents{5.0, 25.0, 50.0, 75.0, 95.0};

std::string percentile_heading(double percent) {
    return percent == 50 ? "median" : fmt::format("{}%", percent);
}

/// The statistics of one series in one step and some categories, by the headings of their columns.
class SeriesStatistics {
public:
    SeriesStatistics(const ResultFile& file, const StoredHistogram& histogram, const std::string& series,
                     std::size_t row, const std::vector<std::size_t>& categories)
        : histogram_(histogram) {
        const std::vector<double> slots =
            as_doubles(file.read(histogram, *histogram.find("uhi", series), row));
        const std::size_t width = slots.size() / histogram.slots().size(Per::category);
        for (const std::size_t category : categories) {
            for (std::size_t axis = 0; axis < histogram.axes.size(); ++axis) {
                const Distribution spread(histogram, std::span(slots).subspan(category * width, width), axis);
                Estimates& own = estimates_[{category, axis}];
                own["mean"] = spread.mean();
                for (const double percent : estimated_percents) {
                    own[percentile_heading(percent)] = spread.quantile(percent / 100);
                }
            }
        }
        for (const NamedArray& array : histogram.arrays) {
            if (array.is_summary() && array.series == series) {
                add_stored(array, as_doubles(file.read(histogram, array, row)));
            }
        }
    }

    /// Those of the true values, which are of the first axis.
    [[nodiscard]] const std::vector<std::string>& headings() const noexcept { return headings_; }
    [[nodiscard]] bool knows(const std::string& heading) const { return stored_.contains(heading); }

    [[nodiscard]] std::string true_value(const std::string& heading, std::size_t category) const {
        const double value = stored_.at(heading)[category];
        const bool is_place = heading != "std" && heading != "skewness" && heading != "kurtosis";
        const int digits = is_place ? std::max(digits_on(histogram_.axes[0]), 7) : 7;
        return std::isnan(value) ? "-" : fmt::format("{:.{}g}", value, digits);
    }

    [[nodiscard]] std::optional<double> estimate(const std::string& heading, std::size_t category,
                                                 std::size_t axis) const {
        return estimates_.at({category, axis}).at(heading);
    }

private:
    using Estimates = std::map<std::string, std::optional<double>>;

    void add_stored(const NamedArray& array, const std::vector<double>& values) {
        const std::size_t width = array.width();
        for (std::size_t k = 0; k < width; ++k) {
            headings_.push_back(array.percentiles.empty() ? array.name
                                                          : percentile_heading(array.percentiles[k]));
            std::vector<double>& column = stored_[headings_.back()];
            for (std::size_t index = k; index < values.size(); index += width) {
                column.push_back(values[index]);
            }
        }
    }

    const StoredHistogram& histogram_;
    std::map<std::pair<std::size_t, std::size_t>, Estimates> estimates_; ///< By category and axis.
    std::vector<std::string> headings_;
    std::map<std::string, std::vector<double>> stored_; ///< For each category.
};

std::string describe_origin(const ResultFile& file) {
    const Result& result = file.outline();
    const std::vector<InputRecord>& inputs = result.provenance.inputs;
    TextTable rows;
    if (!inputs.empty()) {
        rows.push_back(
            {"input", inputs[0].path.string() +
                          (inputs.size() > 1 ? fmt::format(" and {} more", inputs.size() - 1) : "")});
    }
    rows.push_back({"read as", result.provenance.reading});
    rows.push_back({"device", result.provenance.device});
    rows.push_back({"digest", result.digest});
    return printable(fmt::format("{}, from isobin {}", file.path().string(), result.version)) + "\n" +
           format_table(rows, 2);
}

std::string describe_bins(const StoredHistogram& histogram) {
    std::string text = histogram.name + ":";
    for (const HistogramAxis& axis : histogram.axes) {
        text += fmt::format("{} {} of {} from {} to {}", &axis == &histogram.axes[0] ? "" : ", by",
                            count_of(axis.bins.bin_count(), fmt::format("{} bin", name_of(axis.scale))),
                            with_units(axis.label, axis.units), place_on(axis, axis.bins.edges().front()),
                            place_on(axis, axis.bins.edges().back()));
    }
    text = printable(text) + "\n";
    for (const Category& category : histogram.categories) {
        const std::string title = with_units(category.label, category.units);
        text += printable(fmt::format("  for each {}{}: {}", category.name,
                                      title == category.name ? "" : " (" + title + ")",
                                      list_numbers(category.values))) +
                "\n";
    }
    for (const Mean& mean : histogram.means) {
        std::string views;
        for (const auto& [word, is_there] : spread_words) {
            append_item(views, mean.spread.*is_there ? word : "");
        }
        append_item(views, mean.spread.percentiles.empty()
                               ? ""
                               : "percentiles " + list_numbers(mean.spread.percentiles));
        text += views.empty() ? "" : printable(fmt::format("  the mean {} has {}", mean.name, views)) + "\n";
    }
    return fmt::format("{}  {} precision{}\n", text, name_of(histogram.precision),
                       histogram.same_bits ? "" : "; another device may give other last bits");
}

/// The first series through time, in the chosen categories together. Only a single one has statistics.
std::string describe_steps(const ResultFile& file, const StoredHistogram& histogram, const Slice& slice) {
    const Result& result = file.outline();
    const std::string& series = histogram.series[0].name;
    const HistogramAxis& axis = histogram.axes[0];
    const std::vector<std::size_t> categories = slice.categories();
    const std::vector<std::size_t> shown = sampled(chosen_rows(file, {}));
    TextTable rows{{"step", with_units("time", result.time_units), series + " in bins", "underflow",
                    "overflow", slice.has_all_categories() ? "invalid" : "invalid of all categories"}};
    for (const std::size_t row : shown) {
        const StepLabel& label = result.steps[row];
        rows.push_back({std::to_string(label.step), label.time ? amount(*label.time) : "-",
                        amount(histogram, "in_range/" + series, row, categories),
                        amount(histogram, "underflow/" + series, row, categories),
                        amount(histogram, "overflow/" + series, row, categories),
                        amount(histogram.totals.at("invalid/" + series)[row])});
        if (categories.size() == 1) {
            const SeriesStatistics statistics(file, histogram, series, row, categories);
            for (const char* heading : {"mean", "median"}) {
                const bool known = statistics.knows(heading);
                rows.back().push_back(known ? statistics.true_value(heading, categories[0])
                                            : place_on(axis, statistics.estimate(heading, categories[0], 0)));
                rows[0].resize(std::max(rows[0].size(), rows.back().size()),
                               std::string(known ? "" : "estimated ") + heading);
            }
        }
    }
    const std::string whose = categories.size() > 1 ? fmt::format("{} categories together", categories.size())
                                                    : printable(describe_category(histogram, categories[0]));
    return (whose.empty() ? "\n" : "\n  For " + whose + ":\n") + format_table(rows, 0) +
           (shown.size() < result.steps.size()
                ? fmt::format("  ({} of {} steps; --step shows any)\n", shown.size(), result.steps.size())
                : "");
}

/// The first cell of a row.
std::string row_name(const StoredHistogram& histogram, std::size_t category, const std::string& name) {
    return histogram.categories.empty() ? name : describe_category(histogram, category) + ": " + name;
}

/// For each listed category, and then for the whole step, which alone has what was invalid or excluded.
std::string describe_totals(const StoredHistogram& histogram, std::size_t row,
                            const std::vector<std::size_t>& listed) {
    TextTable rows{{"", "in bins", "underflow", "overflow", "invalid", "excluded"}};
    const auto add_rows = [&](const std::string& whose, const std::vector<std::size_t>& categories) {
        for (const Series& series : histogram.series) {
            const bool is_measure = &series == histogram.series.data();
            rows.push_back({whose + with_units(is_measure ? series.label : series.name, series.units),
                            amount(histogram, "in_range/" + series.name, row, categories),
                            amount(histogram, "underflow/" + series.name, row, categories),
                            amount(histogram, "overflow/" + series.name, row, categories)});
        }
    };
    for (std::size_t index = 0; !histogram.categories.empty() && index < listed.size(); ++index) {
        add_rows(row_name(histogram, listed[index], ""), {listed[index]});
    }
    const std::string& measure = histogram.series[0].name;
    const std::string whole = histogram.categories.empty() ? "" : "all categories: ";
    const std::vector<std::size_t> all = Slice(histogram).categories();
    add_rows(whole, all);
    std::vector<std::string>& of_measure = rows[rows.size() - histogram.series.size()];
    of_measure.insert(of_measure.end(), {amount(histogram.totals.at("invalid/" + measure)[row]),
                                         amount(histogram.totals.at("excluded/where")[row])});
    std::string text = format_table(rows);
    if (const std::string outside = describe_outside(histogram, measure, {row}, all); !outside.empty()) {
        text += fmt::format("  {}{} not in the bins: {}\n", whole, measure, outside);
    }
    for (const auto& [cells, what] :
         {std::pair{histogram.totals.at("excluded/ghost")[row], "as ghosts"},
          {histogram.totals.at("excluded/bad_geometry")[row], "for non-finite coordinates"},
          {histogram.totals.at("excluded/lower_dimension")[row], "for their lower dimension"}}) {
        text += cells > 0 ? fmt::format("  cells left out {}: {}\n", what, amount(cells)) : "";
    }
    return text;
}

/// `statistics` are those of each series, here and below.
std::string describe_true_values(const StoredHistogram& histogram,
                                 const std::vector<SeriesStatistics>& statistics,
                                 const std::vector<std::size_t>& listed) {
    TextTable rows{{"from the data"}};
    std::ranges::copy(statistics[0].headings(), std::back_inserter(rows[0]));
    for (const std::size_t category : listed) {
        for (std::size_t series = 0; series < statistics.size(); ++series) {
            rows.push_back({row_name(histogram, category,
                                     histogram.axes[0].label + " by " + histogram.series[series].name)});
            for (const std::string& heading : statistics[series].headings()) {
                rows.back().push_back(statistics[series].true_value(heading, category));
            }
        }
    }
    return statistics[0].headings().empty() ? "" : "\n" + format_table(rows);
}

/// A cell is blank where the true value is known, and a row with no estimate on the axis is left out.
std::string describe_estimates(const StoredHistogram& histogram,
                               const std::vector<SeriesStatistics>& statistics,
                               const std::vector<std::size_t>& listed) {
    TextTable rows{{"estimated from the bins", "mean"}};
    std::ranges::transform(estimated_percents, std::back_inserter(rows[0]), percentile_heading);
    bool lacks_some = false;
    const auto add_row = [&](std::size_t category, std::size_t index, std::size_t series) {
        const HistogramAxis& axis = histogram.axes[index];
        std::vector<std::string> cells{
            row_name(histogram, category, axis.label + " by " + histogram.series[series].name)};
        bool has_some = false;
        for (const std::string& heading : std::span(rows[0]).subspan(1)) {
            if (index == 0 && statistics[series].knows(heading)) {
                cells.emplace_back();
                continue;
            }
            const std::optional<double> estimate = statistics[series].estimate(heading, category, index);
            cells.push_back(place_on(axis, estimate));
            has_some = has_some || (estimate && std::isfinite(*estimate));
            lacks_some = lacks_some || !estimate;
        }
        if (has_some) {
            rows.push_back(std::move(cells));
        }
    };
    for (const std::size_t category : listed) {
        for (std::size_t axis = 0; axis < histogram.axes.size(); ++axis) {
            for (std::size_t series = 0; series < statistics.size(); ++series) {
                add_row(category, axis, series);
            }
        }
    }
    const std::string text = (rows.size() > 1 ? format_table(rows) : "") +
                             (lacks_some ? "  (nothing is estimated from too few bins, negative ones, or one "
                                           "with over a quarter of the total)\n"
                                         : "");
    return text.empty() ? "" : "\n" + text;
}

std::string describe_row_of(const ResultFile& file, const StoredHistogram& histogram, const Slice& slice,
                            std::size_t row) {
    const std::vector<std::size_t> categories = slice.categories();
    const std::vector<std::size_t> listed = sampled(categories);
    std::vector<SeriesStatistics> statistics;
    statistics.reserve(histogram.series.size());
    for (const Series& series : histogram.series) {
        statistics.emplace_back(file, histogram, series.name, row, listed);
    }
    const std::string step = printable(describe_row(file.outline(), row));
    return (step.empty() ? "\n" : "\n  At " + step + ":\n") + describe_totals(histogram, row, listed) +
           (listed.size() < categories.size()
                ? fmt::format("  ({} of {} categories; --at shows any)\n", listed.size(), categories.size())
                : "") +
           describe_true_values(histogram, statistics, listed) +
           describe_estimates(histogram, statistics, listed);
}

/// One for each series that is named, since text cannot overlay them.
std::string draw_plots(const std::vector<ResultFile>& files, const std::string& histogram,
                       const Selection& selection) {
    std::string text;
    if (selection.view == "summary") {
        (void)chosen_arrays(files[0], files[0].histogram(histogram), selection); // Refuses what is not there.
        return text;
    }
    PlotOptions options{.selection = selection, .in_text = true};
    for (std::size_t index = 0; index < std::max<std::size_t>(selection.series.size(), 1); ++index) {
        if (!selection.series.empty()) {
            options.selection.series = {selection.series[index]};
        }
        text += "\n" + draw_in_text(make_panel(files, histogram, options));
    }
    return text;
}

} // namespace

std::string summarise(const std::filesystem::path& result, const Selection& selection) {
    const std::vector<ResultFile> files{ResultFile(result)};
    const ResultFile& file = files[0];
    std::string text = describe_origin(file);
    for (const StoredHistogram* histogram : chosen_histograms(file, selection)) {
        const Slice slice(file, *histogram, selection);
        text += "\n" + describe_bins(*histogram);
        text += slice.cuts_axes() ? "  --at cuts an axis only in the plot; the tables are of all bins\n" : "";
        if (selection.steps.empty()) {
            text += file.row_count() > 1 ? describe_steps(file, *histogram, slice) : "";
            text += describe_row_of(file, *histogram, slice, file.row_count() - 1);
            text += draw_plots(files, histogram->name, selection);
        }
        for (const std::int64_t step : selection.steps) {
            text += describe_row_of(file, *histogram, slice, file.row_of_step(step));
            text += draw_plots(files, histogram->name,
                               {"", selection.series, selection.view, {step}, selection.at});
        }
    }
    return text;
}

} // namespace isobin::results
