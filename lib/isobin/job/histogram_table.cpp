#include "isobin/error.hpp"
#include "isobin/job/keys.hpp"
#include "isobin/job/tables.hpp"
#include "isobin/model/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace isobin::job {
namespace {

/// What a result holds beside the weights. Only cells have "volume", so that is checked with the input.
const std::vector<std::string> reserved_names{"x",       "y",        "x_edges",    "y_edges",   "step",
                                              "time",    "count",    "kappa",      "underflow", "overflow",
                                              "invalid", "excluded", "cumulative", "per_width", "per_dex",
                                              "pdf",     "mean",     "uhi",        "in_range"};

void check_link_name(const Setting& place, const std::string& name, std::string_view what) {
    constexpr std::size_t longest = 255; // netCDF's limit
    const bool has_bad_byte = std::ranges::any_of(name, [](unsigned char c) { return c == '/' || c < ' '; });
    if (name.empty() || name == "." || name == ".." || name.size() > longest || has_bad_byte) {
        place.refuse(
            fmt::format("'{}' cannot name a {} in an HDF5 file; use 1 to {} bytes without '/' or control "
                        "characters, and not only dots",
                        name.substr(0, name.find('\0')), what, longest));
    }
}

/// The number of bins of the axis that `make` gives, or its complaint at the place of `setting`.
template <typename Maker>
std::size_t checked_bins(const Setting& setting, const Maker& make) {
    try {
        return make().bin_count();
    } catch (const JobError& error) {
        setting.refuse(error.what());
    }
}

std::vector<double> read_edges(const Setting& setting) {
    std::vector<double> edges;
    for (const Setting& item : setting.as_list(0, SIZE_MAX, "a list of increasing numbers")) {
        // Axis names an edge that is not finite.
        edges.push_back(item.type == Setting::Type::number ? item.number : item.as_number());
    }
    return edges;
}

void read_bins(const Setting& table, AxisOptions& axis) {
    if (const Setting* bins = table.find("bins")) {
        if (bins->as_integer() < 1 || bins->as_integer() > static_cast<std::int64_t>(max_axis_bins)) {
            bins->refuse_value(fmt::format("a whole number from 1 to {}", max_axis_bins));
        }
        axis.bins = static_cast<std::size_t>(bins->as_integer());
    }
    if (const Setting* range = table.find("range")) {
        const auto& ends = range->as_list(2, 2, "a list of two numbers, [lower, upper]");
        axis.range = {ends[0].as_number(), ends[1].as_number()};
    }
    if (const Setting* width = table.find("width")) {
        axis.width = width->as_number();
    }
    if (const Setting* start = table.find("start")) {
        if (!axis.width) {
            start->refuse("'start' needs a 'width'; for a number of equal bins give a 'range'");
        }
        axis.start = start->as_number();
    }
    if (const Setting* edges = table.find("edges")) {
        axis.edges = read_edges(*edges);
    }
    if (const Setting* path = table.find("edges_from")) {
        axis.edges_from = path->as_path();
    }
}

/// Makes the edges as far as the job fixes them. Returns the least number of bins that the axis will have.
std::size_t check_bins(const Setting& table, const AxisOptions& axis) {
    if (const Setting* edges = table.find("edges")) {
        if (axis.scale == Scale::log && !axis.edges.empty() && axis.edges[0] <= 0) {
            edges->refuse(fmt::format("a log axis cannot start at {}; give edges above 0", axis.edges[0]));
        }
        return checked_bins(*edges, [&] { return Axis(axis.edges); });
    }
    const double start = axis.start.value_or(0);
    const std::array<double, 2> range = axis.range.value_or(std::array{start, start});
    if (axis.range) {
        checked_bins(*table.find("range"), [&] {
            return Axis::spanning(range[0], range[1], axis.width ? 1 : axis.bins, axis.scale);
        });
    }
    if (const auto width = axis.width) {
        return checked_bins(*table.find("width"), [&] { return Axis::of_width(range[0], *width, range[1]); });
    }
    return axis.edges_from.empty() ? axis.bins : 1;
}

AxisOptions read_axis(const Setting& table) {
    const Setting* field = table.find("field");
    if (field == nullptr) {
        table.refuse(table.key == "y" ? "the y axis needs a 'field'"
                                      : "nothing to bin; give 'field' in [[histogram]], or --field");
    }
    AxisOptions axis{.field = field->as_expression()};
    if (const Setting* label = table.find("label")) {
        axis.label = label->any_text();
    }
    if (const Setting* units = table.find("units")) {
        axis.units = units->any_text();
    }
    if (const Setting* scale = table.find("scale")) {
        axis.scale = static_cast<Scale>(scale->as_choice(scale_words));
    }
    read_bins(table, axis);
    return axis;
}

std::vector<AxisOptions> read_axes(const Setting& table) {
    std::vector<AxisOptions> axes{read_axis(table)};
    const std::size_t x_bins = check_bins(table, axes[0]);
    if (const Setting* y = table.find("y")) {
        check_keys(*y, Table::axis);
        const std::size_t y_bins = check_bins(*y, axes.emplace_back(read_axis(*y)));
        if (x_bins * y_bins > max_histogram_bins) {
            y->refuse(fmt::format("{} x {} bins are more than the {} that a histogram may have; use fewer",
                                  x_bins, y_bins, max_histogram_bins));
        }
    }
    return axes;
}

std::vector<WeightOptions> read_weights(const Setting& table) {
    std::vector<WeightOptions> weights;
    for (const Setting& weight : table.as_table("a table such as { mass = \"rho\" }")) {
        check_link_name(weight, weight.key, "weight");
        if (std::ranges::count(reserved_names, weight.key) > 0) {
            weight.refuse(fmt::format(
                "a weight cannot be named '{}', since results use that name; choose another", weight.key));
        }
        weights.push_back({weight.key, weight.as_expression()});
    }
    std::ranges::sort(weights, {}, &WeightOptions::name);
    return weights;
}

std::string read_weight_name(const Setting& setting, const std::vector<WeightOptions>& weights) {
    std::vector<std::string> names(weights.size());
    std::ranges::transform(weights, names.begin(), &WeightOptions::name);
    if (std::ranges::count(names, setting.as_text()) == 0) {
        setting.refuse(fmt::format("'{}' is not among this histogram's weights ({}); add it to 'weights', or "
                                   "leave 'weight' out for a mean by volume or count",
                                   setting.text, list_names(names)));
    }
    return setting.text;
}

MeanOptions read_mean(const Setting& setting, const HistogramOptions& histogram) {
    check_link_name(setting, setting.key, "mean");
    if (setting.key == "kappa" && histogram.kappa) {
        setting.refuse("a histogram with kappa already has a mean named 'kappa'; choose another name");
    }
    if (setting.type != Setting::Type::table) {
        return {setting.key, setting.as_expression()};
    }
    check_keys(setting, Table::mean);
    const Setting* of = setting.find("of");
    if (of == nullptr) {
        setting.refuse(fmt::format("the mean '{}' needs 'of', the value to average", setting.key));
    }
    const Setting* weight = setting.find("weight");
    return {setting.key, of->as_expression(),
            weight != nullptr ? read_weight_name(*weight, histogram.weights) : ""};
}

HistogramOptions read_histogram(const Setting& table) {
    HistogramOptions histogram{.axes = read_axes(table)};
    if (const Setting* name = table.find("name")) {
        histogram.name = name->as_text();
        check_link_name(*name, histogram.name, "histogram");
    }
    if (const Setting* group = table.find("group")) {
        histogram.group = group->as_text();
    }
    if (const Setting* kappa = table.find("kappa")) {
        const auto& fields =
            kappa->as_list(2, 2, kappa->origin->is_flag ? "two fields, F,G" : R"(two fields, ["F", "G"])");
        histogram.kappa = {fields[0].as_expression(), fields[1].as_expression()};
    }
    if (const Setting* weights = table.find("weights")) {
        histogram.weights = read_weights(*weights);
    }
    if (const Setting* means = table.find("means")) {
        for (const Setting& mean : means->as_table("a table such as { speed = \"mag(V)\" }")) {
            histogram.means.push_back(read_mean(mean, histogram));
        }
        std::ranges::sort(histogram.means, {}, &MeanOptions::name);
    }
    if (const Setting* where = table.find("where")) {
        histogram.where = where->any_text();
    }
    return histogram;
}

std::size_t series_count(const Setting& table) {
    std::size_t count = table.find("kappa") != nullptr ? 2 : 1;
    for (const char* key : {"weights", "means"}) {
        const Setting* named = table.find(key);
        count += named != nullptr ? named->children.size() : 0;
    }
    return count;
}

} // namespace

std::vector<HistogramOptions> read_histograms(const Setting& list) {
    std::size_t series = 0;
    for (const Setting& table : list.children) {
        check_keys(table, Table::histogram);
        series += series_count(table);
        if (series > max_job_series) {
            table.refuse(
                fmt::format("a job may have at most {} series (each volume or count, kappa, weight and "
                            "mean is one); split it into several jobs",
                            max_job_series));
        }
    }
    std::vector<HistogramOptions> histograms;
    for (const Setting& table : list.children) {
        const Setting* name = table.find("name");
        if (name == nullptr && list.children.size() > 1) {
            table.refuse("this histogram needs a 'name', since the job has several");
        }
        HistogramOptions histogram = read_histogram(table);
        if (name != nullptr && std::ranges::count(histograms, histogram.name, &HistogramOptions::name) > 0) {
            name->refuse(fmt::format("two histograms are named '{}'; rename one", histogram.name));
        }
        histograms.push_back(std::move(histogram));
    }
    return histograms;
}

} // namespace isobin::job
