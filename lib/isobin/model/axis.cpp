#include "isobin/model/axis.hpp"

#include "isobin/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

namespace isobin {
namespace {

constexpr double largest = std::numeric_limits<double>::max();

/// A positive number of about 100 bits, (high + low) 2^exponent, made with IEEE operations alone. Log
/// edges come from this instead of pow(), whose last bit differs between maths libraries.
struct Wide {
    double high = 1;
    double low = 0;
    long exponent = 0;
};

Wide normalised(double high, double low, long exponent) {
    const double sum = high + low;
    int shift = 0;
    const double mantissa = std::frexp(sum, &shift);
    return {mantissa, std::ldexp(low - (sum - high), -shift), exponent + shift};
}

Wide operator*(const Wide& a, const Wide& b) {
    const double high = a.high * b.high;
    return normalised(high, std::fma(a.high, b.high, -high) + (a.high * b.low + a.low * b.high),
                      a.exponent + b.exponent);
}

Wide operator/(const Wide& a, const Wide& b) {
    const double high = a.high / b.high;
    return normalised(high, (std::fma(-high, b.high, a.high) + (a.low - high * b.low)) / b.high,
                      a.exponent - b.exponent);
}

Wide square_root(const Wide& a) {
    const long odd = a.exponent & 1;
    const double scale = odd != 0 ? 2 : 1;
    const double high = std::sqrt(a.high * scale);
    return normalised(high, (std::fma(-high, high, a.high * scale) + a.low * scale) / (2 * high),
                      (a.exponent - odd) / 2);
}

/// a^(1/n): the product of the repeated square roots that the binary digits of 1/n select.
Wide root(Wide a, std::size_t n) {
    if (n == 1) {
        return a;
    }
    Wide result;
    std::size_t remainder = 1;
    for (int digit = 0; digit < 120; ++digit) {
        a = square_root(a);
        remainder *= 2;
        if (remainder >= n) {
            remainder -= n;
            result = result * a;
        }
    }
    return result;
}

std::vector<double> spaced_edges(double lower, double upper, std::size_t bins, Scale scale) {
    std::vector<double> edges(bins + 1, upper);
    if (scale == Scale::log) {
        Wide edge = normalised(lower, 0, 0);
        const Wide ratio = root(normalised(upper, 0, 0) / edge, bins);
        for (std::size_t k = 0; k < bins; ++k, edge = edge * ratio) {
            edges[k] = std::ldexp(edge.high, static_cast<int>(edge.exponent));
        }
        return edges;
    }
    const double unit = std::isfinite(upper - lower) ? 1 : 2;
    const double width = (upper / unit - lower / unit) / static_cast<double>(bins);
    for (std::size_t k = 0; k < bins; ++k) {
        edges[k] = (lower / unit + static_cast<double>(k) * width) * unit;
    }
    return edges;
}

bool increases(const std::vector<double>& edges) {
    return std::ranges::adjacent_find(edges, std::greater_equal{}) == edges.end();
}

void check_bin_count(double bins) {
    if (!(bins >= 1 && bins <= max_axis_bins)) {
        throw JobError(
            fmt::format("an axis takes 1 to {} bins, and this one would have {}", max_axis_bins, bins));
    }
}

} // namespace

Axis::Axis(std::vector<double> edges) : edges_(std::move(edges)) {
    if (edges_.size() < 2) {
        throw JobError("an axis needs at least two edges");
    }
    check_bin_count(static_cast<double>(bin_count()));
    for (std::size_t k = 0; k < edges_.size(); ++k) {
        edges_[k] += 0.0; // -0 becomes 0
        if (!std::isfinite(edges_[k])) {
            throw JobError(fmt::format("edges[{}] is {}; edges must be finite", k, edges_[k]));
        }
        if (k > 0 && edges_[k] <= edges_[k - 1]) {
            throw JobError(fmt::format("edges[{}] = {} is not above edges[{}] = {}; edges must increase", k,
                                       edges_[k], k - 1, edges_[k - 1]));
        }
    }
}

Axis Axis::spanning(double lower, double upper, std::size_t bins, Scale scale) {
    check_bin_count(static_cast<double>(bins));
    if (!std::isfinite(lower) || !std::isfinite(upper) || lower >= upper) {
        throw JobError(fmt::format(
            "the range {} to {} is not usable; give two finite numbers, the lower first", lower, upper));
    }
    if (scale == Scale::log && lower <= 0) {
        throw JobError(fmt::format("a log axis cannot start at {}; give a range above 0", lower));
    }
    std::vector<double> edges = spaced_edges(lower, upper, bins, scale);
    if (!increases(edges)) {
        throw JobError(
            fmt::format("the range {} to {} is too narrow for {} distinct bins; widen it or use fewer", lower,
                        upper, bins));
    }
    return Axis(std::move(edges));
}

Axis Axis::covering(double lower, double upper, std::size_t bins, Scale scale) {
    check_bin_count(static_cast<double>(bins));
    const bool is_log = scale == Scale::log;
    const double lowest = is_log ? std::numeric_limits<double>::denorm_min() : -largest;
    if (lower == upper) {
        lower = std::max(is_log ? lower / 2 : lower - 0.5, lowest);
        upper = std::min(is_log ? upper * 2 : upper + 0.5, largest);
    }
    const double magnitude = std::max(std::abs(lower), std::abs(upper));
    double margin = (magnitude - std::nextafter(magnitude, 0)) * static_cast<double>(bins);
    while (true) {
        std::vector<double> edges = spaced_edges(lower, upper, bins, scale);
        if (increases(edges)) {
            return Axis(std::move(edges));
        }
        if (lower == lowest && is_log && upper > std::numeric_limits<double>::min()) {
            // Subnormal numbers are too sparse for these ratios, however wide the range.
            edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
            return Axis(std::move(edges));
        }
        lower = std::max(lower - margin, lowest);
        upper = std::min(upper + margin, largest);
        margin *= 2;
    }
}

Axis Axis::of_width(double start, double width, double upper) {
    if (!std::isfinite(width) || width <= 0) {
        throw JobError(fmt::format("the width {} is not usable; give a finite number above 0", width));
    }
    const double estimate = std::max(std::ceil((upper - start) / width), 1.0);
    check_bin_count(estimate);
    const auto edge = [&](std::size_t k) { return start + static_cast<double>(k) * width; };
    std::vector<double> edges{start, edge(1)};
    while (edges.back() < upper && edges.back() > edges[edges.size() - 2]) {
        edges.push_back(edge(edges.size()));
    }
    return Axis(std::move(edges));
}

std::optional<std::size_t> Axis::slot_of(double value) const noexcept {
    if (std::isnan(value)) {
        return std::nullopt;
    }
    if (value == edges_.back()) {
        return bin_count();
    }
    return static_cast<std::size_t>(std::ranges::upper_bound(edges_, value) - edges_.begin());
}

} // namespace isobin
