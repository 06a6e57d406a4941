#include "isobin/pipeline/streaming/left_out.hpp"

#include "isobin/model/moments.hpp"
#include "isobin/model/text.hpp"

#include <fmt/core.h>

namespace isobin::pipeline {

void report_left_out(const HistogramLayout& layout, const Tallies& tallies, std::size_t device_count,
                     Observer& observer) {
    const auto say = [&](std::uint64_t count, const char* what) {
        return fmt::format("histogram '{}': {} {}", layout.name,
                           count_of(count, layout.counts ? "particle" : "cell"), what);
    };
    if (tallies.invalid > 0 && layout.at_corners) {
        observer.on_warning(fmt::format("histogram '{}': the shares of {} corners of cells, with a missing "
                                        "or non-finite value, went to `invalid`",
                                        layout.name, tallies.invalid));
    } else if (tallies.invalid > 0) {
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
    if (tallies.twisted > 0) {
        observer.on_notice(say(tallies.twisted,
                               "with pieces of both signs (twisted or concave): cell values are still "
                               "exact there, but interpolated point values only approximate"));
    }
    if (!layout.same_bits) {
        observer.on_notice(fmt::format(
            "histogram '{}' was made with arithmetic that devices may round differently, so its digest holds "
            "{}",
            layout.name,
            device_count > 1 ? "only if the several devices that made it are of one kind, and for that kind"
                             : "for this kind of device only"));
    }
}

void PowerWatch::check(const std::vector<HistogramLayout>& layouts, const std::vector<HistogramSums>& sums,
                       Observer& observer) {
    for (std::size_t i = 0; i < layouts.size(); ++i) {
        const HistogramLayout& layout = layouts[i];
        bool is_lost = false;
        for (std::size_t mean = 0; mean < layout.means.size(); ++mean) {
            is_lost = is_lost || (layout.means[mean].spread.has_std &&
                                  sums[i].bins.has_planes(layout.first_power_sum(mean)));
        }
        const auto count = static_cast<int>(layout.shown_series_count());
        for (int k = 0; layout.summary.has_moments && k < count * (top_moment + 1); ++k) {
            is_lost = is_lost || sums[i].summary.has_planes(
                                     summary_power_sums(k / count, k % count, count).lost_series());
        }
        if (is_lost && warned_large_.insert(i).second) {
            observer.on_warning(
                fmt::format("histogram '{}': a value is infinite, or a power of it times its weight is "
                            "beyond 1e290, so the moments that it enters are NaN; leave it out with where = "
                            "\"isfinite(...)\", or use a larger unit",
                            layout.name));
        }
        if (!warned_small_.contains(i) && has_underflowed_moment(layout, sums[i])) {
            warned_small_.insert(i);
            observer.on_warning(
                fmt::format("histogram '{}': a sum of weights times the powers of a value is below 1e-240, "
                            "so the moments that it enters are NaN; use a smaller unit",
                            layout.name));
        }
    }
}

} // namespace isobin::pipeline
