#include "reference/particles.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace isobin::reference {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64);

constexpr int lowest_exponent = -1074;
constexpr int bit_count = 1074 + 1024 + 64;

/// The binary digits of sign * sum from the lowest up; none if that is negative.
std::vector<int> digits_of_sum(const std::vector<long double>& terms, int sign) {
    std::vector<int> digits(bit_count, 0);
    for (const long double term : terms) {
        int exponent = 0;
        const auto mantissa =
            static_cast<std::uint64_t>(std::ldexp(std::frexp(std::abs(term), &exponent), 64));
        for (int bit = 0; bit < 64; ++bit) {
            if ((mantissa >> bit & 1) != 0) {
                digits.at(exponent - 64 + bit - lowest_exponent) += term < 0 ? -sign : sign;
            }
        }
    }
    int carry = 0;
    for (int& digit : digits) {
        carry += digit;
        digit = carry & 1;
        carry >>= 1;
    }
    return carry < 0 ? std::vector<int>{} : digits;
}

double rounded(const std::vector<int>& digits) {
    const auto length = static_cast<int>(digits.rend() - std::find(digits.rbegin(), digits.rend(), 1));
    const int dropped = std::max(length - 53, 0);
    double mantissa = 0;
    for (int bit = length - 1; bit >= dropped; --bit) {
        mantissa = 2 * mantissa + digits[bit];
    }
    if (dropped > 0 && digits[dropped - 1] == 1) {
        const bool is_tie = std::count(digits.begin(), digits.begin() + dropped, 1) == 1;
        mantissa += is_tie ? digits[dropped] : 1;
    }
    return std::ldexp(mantissa, dropped + lowest_exponent);
}

} // namespace

std::size_t slot_of(const std::vector<double>& edges, long double value) {
    return value == edges.back() ? edges.size() - 1
                                 : std::upper_bound(edges.begin(), edges.end(), value) - edges.begin();
}

double exact_sum(const std::vector<long double>& terms) {
    if (terms.empty()) {
        return 0;
    }
    const std::vector<int> digits = digits_of_sum(terms, 1);
    return digits.empty() ? -rounded(digits_of_sum(terms, -1)) : rounded(digits);
}

} // namespace isobin::reference
