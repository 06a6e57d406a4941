// What a histogram of particles needs: a slot for each value, and a sum without rounding.
#pragma once

#include <cstddef>
#include <vector>

namespace isobin::reference {

/// 0 is underflow, and the last bin holds its upper edge. A long double holds any stored value exactly.
[[nodiscard]] std::size_t slot_of(const std::vector<double>& edges, long double value);

/// The sum of finite doubles or 64-bit integers, added bit by bit and rounded once, to nearest with ties to
/// even; an infinity if that overflows.
[[nodiscard]] double exact_sum(const std::vector<long double>& terms);

} // namespace isobin::reference
