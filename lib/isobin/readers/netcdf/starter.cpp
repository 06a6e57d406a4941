#include "isobin/readers/netcdf/starter.hpp"

#include "isobin/model/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace isobin::readers::netcdf {
namespace {

struct Metrics {
    const char* variables;
    const char*
        coordinate; ///< What the field's `coordinates` must name, where staggered grids share dimensions.
    const char* expression;
    const char* remark;
};

/// The first that fits is taken.
constexpr std::array<Metrics, 10> known_metrics{{
    {"e1t e2t e3t", "", "e1t * e2t * e3t", "at T points"},
    {"e1t e2t e3t_0", "", "e1t * e2t * e3t_0", "at T points, at rest"},
    {"e1t e2t", "", "e1t * e2t", "areas at T points"},
    {"e3t", "", "e3t",
     "thickness only, and land counts: add with = \"mesh_mask.nc\", write \"e1t * e2t * e3t\", and give the "
     "histogram where = \"tmask == 1\""},
    {"pm pn", "", "1 / (pm * pn)", "areas"},
    {"TAREA dz", "TLONG", "TAREA * dz", "in cm3"},
    {"TAREA", "TLONG", "TAREA", "areas in cm2"},
    {"areaCell layerThickness", "", "areaCell * layerThickness", "volumes"},
    {"areaCell timeMonthly_avg_layerThickness", "", "areaCell * timeMonthly_avg_layerThickness", "volumes"},
    {"MAPFAC_M", "", "attr('DX') * attr('DY') / MAPFAC_M^2", "areas"},
}};

/// The dimensions of the variable that the metrics lack. Empty if they are not those of its grid.
std::optional<std::vector<std::string>> dimensions_left(const Catalogue& catalogue, const Variable& variable,
                                                        const std::string& time, const Metrics& metrics) {
    std::vector<std::string> left = variable.dimensions();
    std::erase(left, time);
    for (const std::string& name : words_of(metrics.variables)) {
        const Variable* factor = catalogue.find(variable.group(), name);
        if (factor == nullptr) {
            return std::nullopt;
        }
        for (const std::string& path : factor->dimensions()) {
            if (path != time && !variable.lies_along(path)) {
                return std::nullopt;
            }
            std::erase(left, path);
        }
    }
    return variable.text("coordinates").find(metrics.coordinate) != std::string::npos ? std::optional(left)
                                                                                      : std::nullopt;
}

} // namespace

std::string cell_volume_line(const Catalogue& catalogue, const Variable& variable, const std::string& time) {
    const auto* const found = std::ranges::find_if(known_metrics, [&](const Metrics& metrics) {
        const auto left = dimensions_left(catalogue, variable, time, metrics);
        return left && left->empty();
    });
    return found == known_metrics.end()
               ? ""
               : fmt::format("cell_volume = {}  # {}", toml_string(found->expression), found->remark);
}

std::string metrics_advice(const Subject& subject) {
    for (const Metrics& metrics : known_metrics) {
        if (const auto left = dimensions_left(subject.catalogue, subject.variable,
                                              subject.reading.time_dimension, metrics)) {
            std::vector<Dimension> lacking = subject.varying();
            std::erase_if(lacking,
                          [&](const Dimension& along) { return std::ranges::count(*left, along.path) == 0; });
            return fmt::format(". The model's metrics give `cell_volume = {}` ({}){}",
                               toml_string(metrics.expression), metrics.remark,
                               lacking.empty() ? "" : "; with that, " + ways_to_keep_or_choose(lacking));
        }
    }
    return "";
}

void put_results_first(const Catalogue& catalogue, const std::string& time,
                       std::vector<const Variable*>& variables) {
    std::set<std::string> of_grid;
    for (const Variable& variable : catalogue.variables()) {
        for (const char* attribute : {"coordinates", "cell_measures", "formula_terms"}) {
            std::ranges::copy(words_of(variable.text(attribute)), std::inserter(of_grid, of_grid.end()));
        }
    }
    for (const Metrics& metrics : known_metrics) {
        std::ranges::copy(words_of(metrics.variables), std::inserter(of_grid, of_grid.end()));
    }
    std::map<const Variable*, std::pair<bool, bool>> ranks;
    for (const Variable* variable : variables) {
        const bool is_off_faces =
            variable->text("location") == "edge" || variable->text("location") == "node";
        const bool varies = !is_off_faces && variable->lies_along(time) && variable->shape().size() > 1;
        ranks[variable] = {of_grid.contains(variable->name()) || geographic_kind(*variable) ||
                               holds_dates(*variable) || !variable->text("cf_role").empty(),
                           !varies};
    }
    std::ranges::stable_sort(variables, {}, [&](const Variable* variable) { return ranks.at(variable); });
}

} // namespace isobin::readers::netcdf
