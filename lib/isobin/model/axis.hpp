#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace isobin {

enum class Scale { linear, log, quantile };

[[nodiscard]] constexpr const char* name_of(Scale scale) {
    return scale == Scale::linear ? "linear" : scale == Scale::log ? "log" : "quantile";
}

inline constexpr std::size_t default_bin_count = 110;
inline constexpr std::size_t max_axis_bins = std::size_t{1} << 20;
inline constexpr std::size_t max_histogram_bins = std::size_t{1} << 22;

/// Bins of the form [edge[k], edge[k + 1]); the last also holds its upper edge. Slot 0 is underflow,
/// slot k + 1 is bin k, and slot bin_count() + 1 is overflow.
class Axis {
public:
    /// Throws JobError, naming the edge, unless there are 1 to max_axis_bins bins between finite,
    /// increasing edges. So do the other ways of making an axis.
    explicit Axis(std::vector<double> edges);

    /// Equal bins (Scale::linear), or bins of equal ratio (Scale::log) whose edges have the same bits on
    /// every machine.
    [[nodiscard]] static Axis spanning(double lower, double upper, std::size_t bins, Scale scale);
    /// As spanning(), for a range found in data: one too narrow for distinct edges is widened.
    [[nodiscard]] static Axis covering(double lower, double upper, std::size_t bins, Scale scale);
    /// As many bins of `width` from `start` as it takes to hold `upper`, and at least one.
    [[nodiscard]] static Axis of_width(double start, double width, double upper);

    [[nodiscard]] const std::vector<double>& edges() const noexcept { return edges_; }
    [[nodiscard]] std::size_t bin_count() const noexcept { return edges_.size() - 1; }
    [[nodiscard]] std::size_t slot_count() const noexcept { return edges_.size() + 1; }
    /// Empty for NaN.
    [[nodiscard]] std::optional<std::size_t> slot_of(double value) const noexcept;

    bool operator==(const Axis&) const = default;

private:
    std::vector<double> edges_;
};

} // namespace isobin
