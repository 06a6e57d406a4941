#pragma once

#include <algorithm>
#include <limits>

namespace isobin::binning {

/// The least and the greatest of some finite values.
struct ValueRange {
    double low = std::numeric_limits<double>::infinity();
    double high = -std::numeric_limits<double>::infinity();

    [[nodiscard]] bool empty() const noexcept { return low > high; }

    void widen(const ValueRange& other) noexcept {
        low = std::min(low, other.low) + 0.0; // -0 becomes 0
        high = std::max(high, other.high) + 0.0;
    }
};

} // namespace isobin::binning
