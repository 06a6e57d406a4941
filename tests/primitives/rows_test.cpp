#include "primitives/rig.hpp"
#include "support/catch.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

using namespace isobin::primitives;
using namespace isobin::test;

#define NUMBER_TYPES std::int32_t, std::uint32_t, std::int64_t, std::uint64_t, float, double

namespace {

/// A view without its buffer. Its buffers end with their last element, so that Oclgrind sees overruns.
struct Placing {
    std::size_t start = 0;
    std::size_t stride = 1;
    std::size_t pitch = 0;

    [[nodiscard]] std::size_t at(std::size_t length, std::size_t row, std::size_t i) const {
        return start + row * (pitch != 0 ? pitch : length * stride) + i * stride;
    }
    [[nodiscard]] std::size_t size(std::size_t length, std::size_t rows) const {
        return at(length, rows - 1, length - 1) + 1;
    }
    [[nodiscard]] View in(const cl::Buffer& buffer) const { return {buffer(), start, stride, pitch}; }
};

struct Batch {
    std::size_t length;
    std::size_t rows = 1;
    Placing from = {};
    Placing to = {};
};

template <class T>
std::size_t tile_of(const Tuning& tuning) {
    return tuning.vectors_per_item * (tuning.group_size == 1 ? 8 : tuning.group_size * 16 / sizeof(T));
}

/// Integers whose sums wrap, or small whole floats, whose sums are exact in any order.
template <class T>
std::vector<T> random_numbers(std::size_t length) {
    if constexpr (std::is_floating_point_v<T>) {
        const auto whole = random_bits<std::int8_t>(length);
        return {whole.begin(), whole.end()};
    } else {
        return random_bits<T>(length);
    }
}

template <class T>
T add(T a, T b) {
    if constexpr (std::is_floating_point_v<T>) {
        return a + b;
    } else {
        return static_cast<T>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
    }
}

template <class T>
std::vector<T> serial(Reduction reduction, const std::vector<T>& row) {
    const auto [low, high] = std::ranges::minmax(row);
    switch (reduction) {
    case Reduction::sum:
        return {std::accumulate(row.begin(), row.end(), T{0}, add<T>)};
    case Reduction::min:
        return {low};
    case Reduction::max:
        return {high};
    default:
        return {low, high};
    }
}

template <class T>
std::vector<T> serial(Scan kind, std::vector<T> row) {
    std::inclusive_scan(row.begin(), row.end(), row.begin(), add<T>);
    if (kind == Scan::exclusive) {
        row.insert(row.begin(), T{0});
        row.pop_back();
    }
    return row;
}

/// Compares the whole output buffer, so a write between its elements fails too.
template <class T, class Operation>
void check_batch(Rig& rig, Operation operation, const Batch& batch, bool in_place = false) {
    CAPTURE(rig.name, operation, batch.length, batch.rows, batch.from.stride, batch.to.stride, in_place);
    const auto input = random_numbers<T>(batch.from.size(batch.length, batch.rows));
    const Placing& to = in_place ? batch.from : batch.to;
    const std::size_t results = serial(operation, std::vector<T>(batch.length)).size();
    std::vector<T> expected = in_place ? input : std::vector<T>(to.size(results, batch.rows), 77);
    const cl::Buffer source = upload(input);
    const cl::Buffer target = in_place ? source : upload(expected);
    for (std::size_t r = 0; r < batch.rows; ++r) {
        std::vector<T> row(batch.length);
        for (std::size_t i = 0; i < batch.length; ++i) {
            row[i] = input[batch.from.at(batch.length, r, i)];
        }
        row = serial(operation, row);
        for (std::size_t i = 0; i < results; ++i) {
            expected[to.at(results, r, i)] = row[i];
        }
    }
    const Shape shape{type_of<T>(), batch.length, batch.rows};
    if constexpr (std::is_same_v<Operation, Scan>) {
        rig.engine.scan(operation, shape, batch.from.in(source), to.in(target));
    } else {
        rig.engine.reduce(operation, shape, batch.from.in(source), to.in(target));
    }
    CHECK(first_difference(download<T>(target), expected) == "none");
}

template <class T>
void check_every_mode(Rig& rig, const Batch& batch) {
    for (const auto reduction : {Reduction::sum, Reduction::min, Reduction::max, Reduction::min_max}) {
        check_batch<T>(rig, reduction, batch);
    }
    for (const auto kind : {Scan::inclusive, Scan::exclusive}) {
        check_batch<T>(rig, kind, batch);
        check_batch<T>(rig, kind, batch, true);
    }
}

template <class T>
std::vector<T> reduced(Rig& rig, Reduction reduction, const std::vector<T>& row) {
    const cl::Buffer output = upload(std::vector<T>(reduction == Reduction::min_max ? 2 : 1, 77));
    rig.engine.reduce(reduction, {type_of<T>(), row.size()}, {upload(row)()}, {output()});
    return download<T>(output);
}

template <class T>
std::vector<T> scanned(Rig& rig, Scan kind, const std::vector<T>& row) {
    const cl::Buffer buffer = upload(row);
    rig.engine.scan(kind, {type_of<T>(), row.size()}, {buffer()}, {buffer()});
    return download<T>(buffer);
}

} // namespace

TEMPLATE_TEST_CASE("reduce and scan equal the standard library's across tile boundaries", "[rows]",
                   NUMBER_TYPES) {
    for (Rig& rig : rigs_for(type_of<TestType>())) {
        for (const std::size_t length : lengths_around(tile_of<TestType>(rig.tuning), rig.tuning)) {
            check_every_mode<TestType>(rig, {length});
        }
    }
}

TEMPLATE_TEST_CASE("rows may have any start, stride and pitch", "[rows]", std::int64_t, float) {
    for (Rig& rig : rigs_for(type_of<TestType>())) {
        const std::size_t length =
            2 * std::max<std::size_t>(tile_of<TestType>(rig.tuning), rig.tuning.min_segment) + 3;
        const std::size_t many = is_simulated() ? 5 : 2000;
        for (const Batch& batch : {Batch{length, 1, {1}, {3}}, Batch{length, 1, {2, 3}, {1, 2}},
                                   Batch{length, 3, {4, 1, length + 5}, {0, 2}}, Batch{32, many},
                                   Batch{7, many, {0, many, 1}, {1, many, 1}}}) {
            check_every_mode<TestType>(rig, batch);
        }
    }
}

TEST_CASE("input rows may overlap, as sliding windows do", "[rows]") {
    for (Rig& rig : rigs()) {
        check_batch<std::int64_t>(rig, Reduction::min_max, {9, 4, {0, 1, 2}});
    }
}

TEST_CASE("a row may have more segments than a tile has elements", "[rows][large]") {
    Rig& rig = rigs().front();
    check_every_mode<std::uint64_t>(
        rig, {std::size_t{rig.tuning.min_segment} * std::min(rig.tuning.scan_groups, 2100U) + 1});
}

TEMPLATE_TEST_CASE("an empty row reduces to the neutral value", "[rows]", NUMBER_TYPES) {
    using Limits = std::numeric_limits<TestType>;
    for (Rig& rig : rigs_for(type_of<TestType>())) {
        CHECK(reduced<TestType>(rig, Reduction::sum, {}).front() == 0);
        const auto extremes = reduced<TestType>(rig, Reduction::min_max, {});
        if constexpr (std::is_floating_point_v<TestType>) {
            CHECK((std::isnan(extremes[0]) && std::isnan(extremes[1])));
        } else {
            CHECK(extremes == std::vector{Limits::max(), Limits::min()});
        }
    }
}

TEMPLATE_TEST_CASE("minima and maxima skip NaN, and padding", "[rows]", float, double) {
    using Limits = std::numeric_limits<TestType>;
    for (Rig& rig : rigs_for(type_of<TestType>())) {
        CAPTURE(rig.name);
        std::vector<TestType> row(2 * tile_of<TestType>(rig.tuning) + 5, Limits::quiet_NaN());
        row.back() = Limits::signaling_NaN();
        CHECK(std::isnan(reduced(rig, Reduction::max, row).front()));
        row[3] = Limits::infinity();
        row[row.size() - 2] = 2;
        CHECK(reduced(rig, Reduction::min_max, row) == std::vector<TestType>{2, Limits::infinity()});
        CHECK(reduced<TestType>(rig, Reduction::min_max, {-3, -1, -2}) == std::vector<TestType>{-3, -1});
    }
}

TEST_CASE("an infinity leaves the sums before it alone", "[rows]") {
    for (Rig& rig : rigs()) {
        std::vector<float> row(2 * tile_of<float>(rig.tuning) + 5, 1);
        row[row.size() / 2 + 3] = std::numeric_limits<float>::infinity();
        CHECK(first_difference(scanned(rig, Scan::exclusive, row), serial(Scan::exclusive, row)) == "none");
    }
}

TEST_CASE("sums that round are accurate, and the same on each run and at any alignment", "[rows][large]") {
    const auto bits = random_bits<std::uint32_t>(300'007);
    const std::vector<float> row(bits.begin(), bits.end());
    const double exact = std::accumulate(row.begin(), row.end(), 0.0);
    for (Rig& rig : rigs()) {
        CAPTURE(rig.name);
        const auto sum = reduced(rig, Reduction::sum, row);
        const auto sums = scanned(rig, Scan::inclusive, row);
        // Each addition that a term passes through costs at most half an epsilon: one for each tile
        // of a segment and of the segments' sums, and under 128 within those tiles.
        const std::size_t additions = row.size() / tile_of<float>(rig.tuning) + 128;
        const double tolerance = static_cast<double>(additions) * std::numeric_limits<float>::epsilon() / 2;
        CHECK_THAT(sum.front(), WithinRel(exact, tolerance));
        CHECK_THAT(sums.back(), WithinRel(exact, tolerance));
        for (std::size_t start = 0; start < 4; ++start) {
            std::vector<float> shifted = row;
            shifted.insert(shifted.begin(), start, 0);
            const cl::Buffer input = upload(shifted);
            const cl::Buffer output = upload(row);
            const Shape shape{Type::float32, row.size()};
            rig.engine.reduce(Reduction::sum, shape, {input(), start}, {output()});
            CHECK(download<float>(output).front() == sum.front());
            rig.engine.scan(Scan::inclusive, shape, {input(), start}, {output()});
            CHECK(first_difference(download<float>(output), sums) == "none");
        }
    }
}
