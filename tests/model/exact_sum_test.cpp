#include "isobin/model/exact_sum.hpp"
#include "support/catch.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <random>

using namespace isobin;

namespace {

constexpr double largest = std::numeric_limits<double>::max();
constexpr double infinity = std::numeric_limits<double>::infinity();

/// The sum by each way that there is of taking it, which must all agree.
double sum_of(const std::vector<double>& values) {
    ExactSum sum;
    ExactTable in_one_slot(1);
    ExactTable spread(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
        sum += values[i];
        in_one_slot.add(3, 0, values[i]);
        spread.add(0, i, values[i]);
    }
    CHECK(in_one_slot.rounded(3)[0] == sum.rounded());
    CHECK(in_one_slot.at(3, 0).rounded() == sum.rounded());
    CHECK(spread.sum(0, 0, values.size()).rounded() == sum.rounded());
    CHECK(spread.rounded(0) == values);
    return sum.rounded();
}

} // namespace

TEST_CASE("sums equal those of Python's math.fsum", "[exact]") {
    CHECK(sum_of(std::vector(10, 0.1)) == 1);
    CHECK(sum_of({1e16, 1, 1e-16}) == 0x1.1c37937e08001p+53);
    CHECK(sum_of({0.1, 0.2, -0.3}) == 0x1p-55);
    CHECK(sum_of({1e308, 5e-324, -1e308}) == 5e-324);
    std::vector<double> harmonic;
    for (int n = 1; n <= 1000; ++n) {
        harmonic.push_back(1.0 / n);
    }
    CHECK(sum_of(harmonic) == 0x1.df11f45f4e61ap+2);
}

TEST_CASE("a tie goes to even, unless anything at all lies beyond it", "[exact]") {
    const double sign = GENERATE(1.0, -1.0);
    CHECK(sum_of({sign, sign * 0x1p-53}) == sign);
    CHECK(sum_of({sign, sign * 0x1p-53, sign * 5e-324}) == sign * (1 + 0x1p-52));
    CHECK(sum_of({sign, sign * 0x1p-52, sign * 0x1p-53}) == sign * (1 + 0x1p-51));
    CHECK(sum_of({sign, sign * 0x1p-52, sign * 0x1p-53, -sign * 5e-324}) == sign * (1 + 0x1p-52));
    CHECK(sum_of({sign * largest, sign * 0x1p969}) == sign * largest);
    CHECK(sum_of({sign * largest, sign * 0x1p970}) == sign * infinity);
    CHECK(sum_of({sign * largest, sign * largest, -sign * largest}) == sign * largest);
    CHECK_FALSE(std::signbit(sum_of({sign, -sign})));
}

TEST_CASE("words below the least subnormal number round like any others", "[exact]") {
    constexpr int half_of_least = ExactSum::unit_bias - 1075;
    const auto quarters = [](std::int64_t count) {
        ExactSum sum;
        sum.add_word(half_of_least / 32, count * (std::int64_t{1} << (half_of_least % 32 - 1)));
        return sum.rounded();
    };
    CHECK(quarters(2) == 0);
    CHECK(quarters(3) == 5e-324);
    CHECK(quarters(-6) == -1e-323);
    CHECK_FALSE(std::signbit(quarters(-1)));
}

TEST_CASE("the sum of two numbers is the processor's own", "[exact]") {
    std::mt19937_64 random(1);
    for (int trial = 0; trial < 2000; ++trial) {
        const std::uint64_t bits = random();
        const auto a = std::bit_cast<double>(bits);
        const auto b = std::bit_cast<double>(bits ^ (random() & 0x83ff'ffff'ffff'ffff)); // Within 64 binades.
        if (std::isfinite(a) && std::isfinite(b)) {
            REQUIRE(sum_of({a, b}) == a + b);
        }
    }
}

TEST_CASE("planes of large signed words add up like 128-bit integers", "[exact]") {
    constexpr std::size_t slots = 50;
    const int digit = GENERATE(5, 35, 60);
    std::mt19937_64 random(digit);
    std::vector<__int128_t> expected(slots);
    ExactTable table(slots);
    for (int round = 0; round < 40; ++round) {
        ExactTable part(slots);
        std::vector<std::int64_t> words(slots);
        for (std::size_t slot = 0; slot < slots; ++slot) {
            words[slot] = static_cast<std::int64_t>(random()) >> (2 + slot);
            expected[slot] += static_cast<__int128_t>(words[slot]) << (round % 2 * 32);
        }
        part.add_plane({1, digit + round % 2}, words);
        table += part;
    }
    const auto rounded = [&](__int128_t sum) {
        return std::ldexp(static_cast<double>(sum), 32 * digit - ExactSum::unit_bias);
    };
    const std::vector<double> values = table.rounded(1);
    __int128_t total = 0;
    for (std::size_t slot = 0; slot < slots; ++slot) {
        CHECK(values[slot] == rounded(expected[slot]));
        total += expected[slot];
    }
    CHECK(table.sum(1, 0, slots).rounded() == rounded(total));
    CHECK(table.sum(1, 7, 2).rounded() == rounded(expected[7] + expected[8]));
    CHECK(table.rounded(0) == std::vector<double>(slots));
}

TEST_CASE("counts stay whole past 2^53", "[exact]") {
    constexpr std::int64_t many = (std::int64_t{1} << 61) + 1;
    ExactTable table(3);
    table.add_plane({0, ExactSum::unit_bias / 32}, std::vector<std::int64_t>{many, 0, 5});
    table.add(0, 0, 1);
    table.add(0, 2, 0x1p32);
    CHECK(table.whole(0) == std::vector<std::int64_t>{many + 1, 0, (std::int64_t{1} << 32) + 5});
    CHECK(table.sum(0, 0, 2).whole() == std::uint64_t{many + 1});
}
