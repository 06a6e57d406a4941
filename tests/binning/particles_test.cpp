// Particles, bit for bit against an independent exact sum.
#include "binning/harness.hpp"
#include "support/catch.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <limits>

using namespace isobin;
using namespace isobin::test;

namespace {

using Numbers = std::vector<long double>;

constexpr const char* weighted = "field = 'h'\nweights.w = 'w'\n";
constexpr long double not_a_number = std::numeric_limits<long double>::quiet_NaN();
constexpr long double infinity = std::numeric_limits<long double>::infinity();

Binned checked(const std::string& bins, const Numbers& values, const Numbers& weights, ScalarType type) {
    Binned found = bin(weighted + bins, {particles_of(values, weights, type)});
    check_particles(found, values, weights);
    return found;
}

/// Any bit pattern of the type: subnormal, huge, infinite or NaN.
Numbers any_numbers(std::size_t count, ScalarType type, std::uint64_t seed) {
    Random random(seed);
    Numbers numbers(count);
    for (long double& number : numbers) {
        number = visit_scalar(type, [bits = random.bits()](auto value) -> long double {
            std::memcpy(&value, &bits, sizeof value);
            return value;
        });
    }
    return numbers;
}

/// Multiples of 2^-23 in [-1, 1), which a float holds.
Numbers unit_numbers(std::size_t count, std::uint64_t seed) {
    Random random(seed);
    Numbers numbers(count);
    std::ranges::generate(numbers, [&] { return std::floor(random.unit() * 0x1p23) * 0x1p-23; });
    return numbers;
}

/// Each edge as the type rounds it, and that number's two neighbours.
template <class T>
Numbers around(const Doubles& edges) {
    Numbers numbers;
    for (const double edge : edges) {
        const T near = static_cast<T>(edge), far = std::numeric_limits<T>::infinity();
        numbers.insert(numbers.end(), {std::nextafter(near, -far), near, std::nextafter(near, far)});
    }
    return numbers;
}

/// Bytes that count 0, 1, 1, 1 over and over, and take no memory.
class Pattern : public Array {
public:
    explicit Pattern(std::uint64_t count) : Array(ScalarType::uint8, {count, 1, 1}, 1) {}

    void read(const Box& part, const Box& whole, std::byte* out) const override {
        for (std::uint64_t i = part.start[0]; i < part.start[0] + part.count[0]; ++i) {
            out[i - whole.start[0]] = std::byte{i % 4 != 0};
        }
    }
};

Binned bin_pattern(std::uint64_t count, std::size_t bins) {
    Block block{.geometry = Particles{count}};
    block.fields["h"].arrays = block.fields["w"].arrays = {std::make_shared<Pattern>(count)};
    return bin(weighted + even_bins(0, 1, bins), {block});
}

} // namespace

TEST_CASE("small sets of particles with known answers") {
    CHECK(checked(even_bins(0, 2, 2), {0, 1, 2}, {1, 1, 1}, f64).bins() == Doubles{1, 2});
    CHECK(checked(even_bins(0, 2, 2), {0.5, 1.5}, {1e20, 1}, f64).bins(1) == Doubles{1e20, 1});
    CHECK(checked(even_bins(0, 2, 1), {1, 1, 1}, {1e30, 1, -1e30}, f64).bins(1) == Doubles{1});
    CHECK(checked(even_bins(0, 2, 1), {1, 1, 1}, {1e30F, 1, -1e30F}, f32).bins(1) == Doubles{1});
    CHECK(checked(even_bins(0, 2, 2), {-0.0, infinity, -infinity}, {1, 2, 3}, f32).slots(1) ==
          Doubles{3, 1, 0, 2, 0, 0});
    CHECK(checked(even_bins(0, 2, 2), {}, {}, f32).bins() == Doubles{0, 0});

    const Binned spoiled = checked(even_bins(0, 3, 3), {0.5, 1.5, 2.5}, {1, not_a_number, 1}, f32);
    CHECK(spoiled.bins(1) == Doubles{1, 0, 1});
    CHECK(spoiled.invalid() == 1);
}

TEST_CASE("a sum is infinite only if it overflows itself") {
    constexpr double largest = std::numeric_limits<double>::max();
    const Binned found = checked(even_bins(0, 3, 3), {0, 0, 0, 1, 1, 2, 2},
                                 {largest, largest, -largest, largest, largest, -largest, -largest}, f64);
    CHECK(found.bins(1) == Doubles{largest, HUGE_VAL, -HUGE_VAL});
    CHECK(found.sums.cumulative.at(1, 3).rounded() == largest);
}

TEST_CASE("an automatic range spans the finite values of valid particles") {
    const Binned found = checked("", {1, 2, not_a_number, infinity, 7}, {1, 1, 1, 1, not_a_number}, f32);
    CHECK(found.layout.axes[0].bins == Axis::spanning(1, 2, 110, Scale::linear));
    CHECK(found.invalid() == 2);

    const Binned positive = checked("scale = 'log'", {-1, 0, 0.25, 8}, {1, 1, 1, 1}, f32);
    CHECK(positive.layout.axes[0].bins == Axis::spanning(0.25, 8, 110, Scale::log));
    CHECK(positive.slots()[0] == 2);
}

TEST_CASE("float32 masses times a huge unit stay finite") {
    const Binned found = bin("field = 'h'\nweights.mass = 'w * 1.989e43'\n" + even_bins(0, 2, 2),
                             {particles_of({0, 1}, {0.5, 4096}, f32)});
    CHECK(found.bins(1) == Doubles{0.5 * 1.989e43, 4096 * 1.989e43});
    CHECK(found.invalid() == 0);
}

TEST_CASE("values on the edges and next to them are judged exactly") {
    const std::string bins = GENERATE(
        even_bins(0.1, 0.7, 110), even_bins(-1e30, 3e30, 97), even_bins(101325, 101326, 110),
        even_bins(1, 1 + 1e-9, 110), even_bins(-1e-42, 1e-42, 16), even_bins(-1e300, 1e300, 10),
        "scale = 'log'\n" + even_bins(1e-44, 1e38, 820), "scale = 'log'\n" + even_bins(1e-300, 1e300, 600),
        "edges = [-1e9, 0, 1e-320, 1e-30, 0.1, 0.10000000001, 1e39]");
    CAPTURE(bins);
    const Doubles edges = checked(bins, {0}, {0}, f64).layout.axes[0].bins.edges();
    const Numbers lower_edges(edges.begin(), edges.end() - 1);
    CHECK(checked(bins, lower_edges, lower_edges, f64).bins() == Doubles(lower_edges.size(), 1));
    checked(bins, around<double>(edges), unit_numbers(3 * edges.size(), 1), f64);
    checked(bins, around<float>(edges), unit_numbers(3 * edges.size(), 2), f32);
}

TEST_CASE("weights of any sign and magnitude are summed without rounding", "[digest]") {
    const ScalarType type = GENERATE(f32, f64);
    for (const std::size_t count : {1, 63, 4097, 50000}) {
        CAPTURE(name_of(type), count);
        Numbers values = unit_numbers(count, count), weights = any_numbers(count, type, count + 1);
        const Binned found = checked(even_bins(-0.9, 0.9, 110), values, weights, type);
        fmt::print("digest {} {} {} particles\n", found.digest(), count, name_of(type));

        // Cancelling all but the smallest leaves what a floating-point sum would have lost.
        for (std::size_t i = 0; i < count; ++i) {
            values.push_back(values[i]);
            weights.push_back(std::abs(weights[i]) > 1e-30 ? -weights[i] : 0);
        }
        checked(even_bins(-0.9, 0.9, 110), values, weights, type);
    }
}

TEST_CASE("64-bit integers are neither judged nor summed as doubles") {
    const ScalarType type = GENERATE(ScalarType::int64, ScalarType::uint64);
    const double top = type == ScalarType::int64 ? 0x1p63 : 0x1p64;
    Numbers values{top - 1.0L, 0, 0x1p53L + 1};
    for (int edge = 1; edge < 8; ++edge) {
        for (const int step : {-1025, -1, 0, 1, 1025}) {
            values.push_back(edge * (top / 8) + static_cast<long double>(step));
            values.push_back(type == ScalarType::int64 ? -values.back() : 1);
        }
    }
    CAPTURE(name_of(type));
    checked(even_bins(-top * 0.75, top * 0.75, 12), values, any_numbers(values.size(), type, 3), type);
    checked(even_bins(-top, top, 16), any_numbers(5000, type, 4), any_numbers(5000, type, 5), type);
    CHECK(checked(even_bins(0, 1, 1), {0, 0, 0}, {0x1p53L + 1, 0x1p53L + 1, 0x1p53L + 1}, type).bins(1) ==
          Doubles{3 * 0x1p53 + 4});
}

TEST_CASE("32-bit integers are not narrowed to floats") {
    const Numbers values{0x1p24, 0x1p24 + 1, 0x1p24 + 2, 0x1p24 + 3, -0x1p31};
    CHECK(checked(even_bins(0x1p24, 0x1p24 + 4, 4), values, values, ScalarType::int32).bins() ==
          Doubles{1, 1, 1, 1});
}

TEST_CASE("very many bins, and all particles in one of them") {
    const std::string bins = GENERATE(even_bins(-1, 1, 1 << 20), "y.field = 'w'\n" + even_bins(-1, 1, 2048) +
                                                                     even_bins(-1, 0.9, 2048, "y."));
    constexpr std::size_t count = 30000;
    Numbers values = unit_numbers(count, 6), weights = unit_numbers(count, 7);
    values.resize(2 * count, 0.25);
    weights.resize(2 * count, 0.3F);
    checked(bins, values, weights, f32);
}

TEST_CASE("where keeps or drops particles by any logic") {
    const Binned found = bin(std::string(weighted) + "where = 'w < 0 || !(h < 2)'\n" + even_bins(0, 4, 4),
                             {particles_of({0, 1, 2, 3, not_a_number}, {-5, 6, 7, 8, 9}, f32)});
    CHECK(found.bins(1) == Doubles{-5, 0, 7, 8});
    CHECK(found.excluded() == 1);
    CHECK(found.invalid() == 1);
}

TEST_CASE("more equal particles than a float can count") {
    const Numbers::size_type count = (1 << 24) + 1;
    CHECK(bin_pattern(count, 1).bins() == Doubles{count});
    CHECK(bin_pattern(count, 2).bins(1) == Doubles{0, 3 << 22});
}

TEST_CASE("more than 2^32 particles in one bin", "[.huge]") {
    constexpr std::uint64_t quarter = (std::uint64_t{3} << 29) + 1;
    const Binned found = bin_pattern(4 * quarter, 2);
    CHECK(found.sums.bins.at(0, 1).whole() == quarter);
    CHECK(found.sums.bins.at(0, 2).whole() == 3 * quarter);
    CHECK(found.sums.bins.at(1, 2).whole() == 3 * quarter);
}
