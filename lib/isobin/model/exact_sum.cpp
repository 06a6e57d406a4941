#include "isobin/model/exact_sum.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace isobin {
namespace {

constexpr std::int64_t digit_base = std::int64_t{1} << 32;
constexpr int top_digit = ExactSum::digit_count - 1;

/// Calls `add(digit, word)` for the words that make up a finite value.
template <typename Add>
void split(double value, Add add) {
    int exponent = 0;
    const auto mantissa = static_cast<std::int64_t>(std::ldexp(std::frexp(value, &exponent), 53));
    const int position = exponent - 53 + ExactSum::unit_bias;
    const std::int64_t factor = std::int64_t{1} << (position % 32);
    const std::int64_t low = mantissa % digit_base * factor;
    add(position / 32, low % digit_base);
    add(position / 32 + 1, low / digit_base + mantissa / digit_base * factor);
}

/// Brings the words from `first` to before `last` into [0, 2^32), and leaves the rest and the sign in `last`.
void carry(std::array<std::int64_t, ExactSum::digit_count>& words, int first, int last) {
    for (int digit = first; digit < last; ++digit) {
        words[digit + 1] += words[digit] >> 32;
        words[digit] &= digit_base - 1;
    }
}

} // namespace

ExactSum& ExactSum::operator+=(double value) {
    split(value, [&](int digit, std::int64_t word) { add_word(digit, word); });
    return *this;
}

ExactSum& ExactSum::operator+=(const ExactSum& other) {
    for (int digit = 0; digit < digit_count; ++digit) {
        add_word(digit, other.words_[digit]);
    }
    return *this;
}

void ExactSum::add_word(int digit, std::int64_t word) {
    for (; word != 0; ++digit) {
        words_[digit] += word;
        word = digit < top_digit ? words_[digit] / digit_base : 0;
        words_[digit] -= word * digit_base;
    }
}

double ExactSum::rounded() const {
    // add_word() keeps every word below 2^32 in magnitude, so the highest has the sign of the sum.
    int last = top_digit;
    while (last >= 0 && words_[last] == 0) {
        --last;
    }
    if (last < 0) {
        return 0;
    }
    int first = 0;
    while (words_[first] == 0) {
        ++first;
    }
    const int sign = words_[last] < 0 ? -1 : 1;
    std::array<std::int64_t, digit_count> words{};
    for (int digit = first; digit <= last; ++digit) {
        words[digit] = sign * words_[digit];
    }
    carry(words, first, last);
    while (words[last] == 0) {
        --last;
    }

    constexpr int lowest_bit = unit_bias - 1074;
    const int length = 32 * last + static_cast<int>(std::bit_width(static_cast<std::uint64_t>(words[last])));
    const int half_bit = std::max(length - 53, lowest_bit) - 1;
    std::uint64_t kept = 0; // The mantissa, and the bit that is worth half of its last place.
    bool rest = false;
    for (int digit = first; digit <= last; ++digit) {
        const auto word = static_cast<std::uint64_t>(words[digit]);
        const int shift = 32 * digit - half_bit;
        if (shift >= 0) {
            kept |= word << shift;
        } else if (shift > -64) {
            kept |= word >> -shift;
            rest = rest || (word << (64 + shift)) != 0;
        } else {
            rest = rest || word != 0;
        }
    }
    const bool up = (kept & 1) != 0 && (rest || (kept & 2) != 0);
    return sign * std::ldexp(static_cast<double>((kept >> 1) + (up ? 1 : 0)), half_bit + 1 - unit_bias) + 0.0;
}

std::uint64_t ExactSum::whole() const {
    constexpr int ones = unit_bias / 32;
    auto words = words_;
    carry(words, 0, ones + 2);
    return static_cast<std::uint64_t>(words[ones]) | static_cast<std::uint64_t>(words[ones + 1]) << 32;
}

void ExactTable::add_plane(Key key, std::span<const std::int64_t> words) {
    if (std::ranges::all_of(words, [](std::int64_t word) { return word == 0; })) {
        return;
    }
    std::vector<std::int64_t>& plane = planes_.try_emplace(key, slot_count_).first->second;
    for (std::size_t slot = 0; slot < slot_count_; ++slot) {
        plane[slot] += words[slot];
        // Carrying only large words keeps the number of planes down.
        if (std::abs(plane[slot]) >= std::int64_t{1} << 60 && key.digit < top_digit) {
            add_word({key.series, key.digit + 1}, slot, plane[slot] / digit_base);
            plane[slot] %= digit_base;
        }
    }
}

void ExactTable::add(int series, std::size_t slot, double value) {
    split(value, [&](int digit, std::int64_t word) { add_word({series, digit}, slot, word); });
}

void ExactTable::add_word(Key key, std::size_t slot, std::int64_t word) {
    for (; word != 0; ++key.digit) {
        std::int64_t& sum = planes_.try_emplace(key, slot_count_).first->second.at(slot);
        sum += word;
        word = key.digit < top_digit ? sum / digit_base : 0;
        sum -= word * digit_base;
    }
}

ExactTable& ExactTable::operator+=(const ExactTable& other) {
    for (const auto& [key, words] : other.planes_) {
        add_plane(key, words);
    }
    return *this;
}

ExactSum ExactTable::at(int series, std::size_t slot) const {
    ExactSum sum;
    for (auto plane = planes_.lower_bound({series, 0});
         plane != planes_.end() && plane->first.series == series; ++plane) {
        sum.add_word(plane->first.digit, plane->second[slot]);
    }
    return sum;
}

} // namespace isobin
