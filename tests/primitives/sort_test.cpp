#include "primitives/rig.hpp"
#include "support/catch.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

using namespace isobin::primitives;
using namespace isobin::test;

namespace {

struct NoValues {};

template <class Key>
bool precedes(Key a, Key b, const Order& order) {
    if constexpr (std::is_floating_point_v<Key>) {
        if (std::isnan(a) || std::isnan(b)) {
            return !std::isnan(a);
        }
        return a == b ? std::signbit(a) && !std::signbit(b) : a < b;
    } else if (order.end_bit) {
        const auto bits = [&](Key key) {
            const auto rank = static_cast<std::uint64_t>(key) - std::numeric_limits<Key>::min();
            return rank << (64 - *order.end_bit) >> (64 - *order.end_bit + order.first_bit);
        };
        return bits(a) < bits(b);
    } else {
        return a < b;
    }
}

/// The elements from `start` on, in the given order.
template <class T>
std::vector<T> permuted(const std::vector<T>& elements, std::size_t start,
                        const std::vector<std::size_t>& order) {
    std::vector<T> result = elements;
    for (std::size_t i = 0; i < order.size(); ++i) {
        result[start + i] = elements[start + order[i]];
    }
    return result;
}

/// Sorts all but `margin` keys at each end, which must stay as they are.
template <class Value, class Key>
void check_sort(Rig& rig, const std::vector<Key>& keys, const Order& order = {}, std::size_t margin = 0) {
    const std::size_t length = keys.size() - 2 * margin;
    CAPTURE(rig.name, length, margin, order.descending, order.first_bit, order.end_bit.value_or(0));
    std::vector<std::size_t> expected(length);
    std::iota(expected.begin(), expected.end(), 0);
    std::ranges::stable_sort(expected, [&](std::size_t a, std::size_t b) {
        return precedes(keys[margin + (order.descending ? b : a)], keys[margin + (order.descending ? a : b)],
                        order);
    });
    const cl::Buffer key_buffer = upload(keys);
    const Column key_column{type_of<Key>(), key_buffer(), margin};
    if constexpr (std::is_same_v<Value, NoValues>) {
        rig.engine.sort(length, key_column, order);
    } else {
        const auto values = random_bits<Value>(length + 3 * margin);
        const cl::Buffer value_buffer = upload(values);
        rig.engine.sort_pairs(length, key_column, {type_of<Value>(), value_buffer(), 2 * margin}, order);
        CHECK(first_difference(download<Value>(value_buffer), permuted(values, 2 * margin, expected)) ==
              "none");
    }
    CHECK(first_difference(download<Key>(key_buffer), permuted(keys, margin, expected)) == "none");
}

template <class Key, class Value>
std::size_t tile_of(const Tuning& tuning) {
    return tuning.group_size * tuning.keys_per_item / (std::max(sizeof(Key), sizeof(Value)) == 8 ? 2 : 1);
}

/// Half of the keys repeat an earlier one, so that an unstable sort shows in the values.
template <class Key>
std::vector<Key> keys_with_ties(std::size_t length) {
    auto keys = random_bits<Key>(length);
    for (std::size_t i = 1; i < length; i += 2) {
        keys[i] = keys[i / 3];
    }
    return keys;
}

template <class Key, class Value>
void check_across_tiles() {
    for (Rig& rig : rigs_for(type_of<Key>())) {
        for (const std::size_t length : lengths_around(tile_of<Key, Value>(rig.tuning), rig.tuning)) {
            const auto keys = keys_with_ties<Key>(length);
            check_sort<Value>(rig, keys, {.descending = true});
            if (!is_simulated()) {
                check_sort<Value>(rig, keys);
            }
        }
    }
}

} // namespace

TEMPLATE_TEST_CASE("keys sort as std::stable_sort does across tile boundaries", "[sort]", std::int8_t,
                   std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t, std::int64_t,
                   std::uint64_t, float, double) {
    check_across_tiles<TestType, NoValues>();
}

TEST_CASE("values of every width follow their keys, and ties keep their order", "[sort]") {
    check_across_tiles<std::int8_t, double>();
    check_across_tiles<std::int32_t, std::uint32_t>();
    check_across_tiles<std::uint16_t, std::int16_t>();
    check_across_tiles<std::int64_t, std::uint8_t>();
}

TEMPLATE_TEST_CASE("-0 precedes +0, and NaNs of either sign are one value after infinity", "[sort]", float,
                   double) {
    using Limits = std::numeric_limits<TestType>;
    const TestType nan = Limits::quiet_NaN();
    const TestType inf = Limits::infinity();
    const TestType tiny = Limits::denorm_min();
    const TestType zero = 0;
    for (Rig& rig : rigs_for(type_of<TestType>())) {
        const cl::Buffer keys = upload<TestType>({nan, zero, inf, -nan, tiny, -zero, -inf, -tiny, 1});
        rig.engine.sort(9, {type_of<TestType>(), keys()});
        CHECK(first_difference(download<TestType>(keys),
                               {-inf, -tiny, -zero, zero, tiny, 1, inf, nan, -nan}) == "none");
        rig.engine.sort(9, {type_of<TestType>(), keys()}, {.descending = true});
        CHECK(first_difference(download<TestType>(keys),
                               {nan, -nan, inf, 1, tiny, zero, -zero, -tiny, -inf}) == "none");
    }
}

TEST_CASE("a range of bits, of part of a buffer, sorts in an odd or even number of passes", "[sort]") {
    for (Rig& rig : rigs()) {
        const std::size_t length = 2 * tile_of<std::int64_t, std::uint8_t>(rig.tuning) + 9;
        for (const Order& order : {Order{false, 0, 1}, Order{true, 3, 14}, Order{false, 45, 64}}) {
            check_sort<std::uint8_t>(rig, random_bits<std::int64_t>(length), order, 3);
        }
        check_sort<NoValues>(rig, random_bits<std::uint64_t>(length), {false, 29, 36}, 1);
    }
}

TEST_CASE("an empty range of bits leaves the keys as they are", "[sort]") {
    const std::vector<std::uint8_t> keys{3, 1, 2};
    const cl::Buffer buffer = upload(keys);
    rigs().front().engine.sort(3, {Type::uint8, buffer()}, {.first_bit = 8});
    CHECK(download<std::uint8_t>(buffer) == keys);
}

TEST_CASE("equal keys keep their order, even those that look like padding", "[sort]") {
    for (Rig& rig : rigs()) {
        const std::size_t length = tile_of<std::int64_t, std::uint8_t>(rig.tuning) + 7;
        for (const std::int64_t key : {0, 255}) {
            check_sort<std::uint8_t>(rig, std::vector(length, key), {.end_bit = 8});
        }
    }
}

TEST_CASE("a million pairs sort", "[sort][large]") {
    check_sort<std::uint32_t>(rigs().front(), keys_with_ties<std::int32_t>(1'000'003));
}

// For Oclgrind: a GPU has this as its default rig, and PoCL builds it slowly.
TEST_CASE("the full-size tiles of a GPU sort", "[sort][.simulated]") {
    Rig rig{"gpu", {}, Engine(test_queue()(), shared_programs(), Tuning{})};
    check_sort<NoValues>(rig, random_bits<std::uint8_t>(tile_of<std::uint8_t, NoValues>(rig.tuning) + 1));
}
