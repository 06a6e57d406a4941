#include "primitives/rig.hpp"
#include "support/catch.hpp"
#include "support/device.hpp"

#include <algorithm>
#include <numeric>

using namespace isobin::primitives;
using namespace isobin::test;

namespace {

using Words = std::vector<std::uint32_t>;

/// Repeats a pattern by writes from the host, so as not to rely on a driver's fills past 4 GiB.
/// Null, with a warning, if the device cannot hold the buffer.
template <class Pattern>
cl::Buffer huge_buffer(std::uint64_t bytes, const Pattern& pattern) {
    if (bytes > test_device().info().max_buffer_bytes) {
        WARN("skipped: the device cannot hold a buffer of " << bytes << " bytes");
        return {};
    }
    cl::Buffer buffer(test_device().context(), CL_MEM_READ_WRITE, bytes);
    constexpr std::uint64_t piece = 1U << 28;
    const std::vector<Pattern> repeated(piece / sizeof pattern, pattern);
    for (std::uint64_t done = 0; done < bytes; done += piece) {
        test_queue().enqueueWriteBuffer(buffer, CL_TRUE, done, std::min(piece, bytes - done),
                                        repeated.data());
    }
    return buffer;
}

template <class T>
T element(const cl::Buffer& buffer, std::uint64_t index) {
    T value{};
    test_queue().enqueueReadBuffer(buffer, CL_TRUE, index * sizeof value, sizeof value, &value);
    return value;
}

} // namespace

TEST_CASE("mistakes are refused before anything is enqueued", "[engine]") {
    Engine engine(test_queue()(),
                  {.build = [](auto&&...) -> cl_program { throw std::runtime_error("built"); }});
    const cl::Buffer first = upload(Words(10));
    const cl::Buffer second = upload(Words(10));
    cl_mem a = first();
    cl_mem b = second();
    const auto scan = [&](const Shape& shape, const View& input, const View& output) {
        engine.scan(Scan::inclusive, shape, input, output);
    };
    constexpr Type word = Type::uint32;

    SECTION("ranges outside their buffers") {
        CHECK_THROWS_WITH(scan({word, 10}, {a, 1}, {b}),
                          "the buffer of the input holds 10 elements of type uint, but the range needs 11");
        CHECK_THROWS_AS(scan({word, 6}, {a}, {b, 0, 2}), std::out_of_range);
        CHECK_THROWS_AS(scan({word, 5, 2}, {a, 0, 1, 6}, {b}), std::out_of_range);
        CHECK_THROWS_AS(engine.reduce(Reduction::min_max, {word, 10}, {a}, {b, 9}), std::out_of_range);
        CHECK_THROWS_AS(engine.sort(6, {Type::int64, a}), std::out_of_range);
        CHECK_THROWS_AS(engine.sort_pairs(10, {word, a}, {word, b, 1}), std::out_of_range);
    }
    SECTION("ranges that wrap around 2^64") {
        constexpr std::uint64_t half = std::uint64_t{1} << 63;
        CHECK_THROWS_WITH(scan({word, 3}, {a, 0, half}, {b}), has_text("2^64 or more"));
        CHECK_THROWS_AS(scan({word, 2}, {a, ~std::uint64_t{0}}, {b}), std::out_of_range);
        CHECK_THROWS_AS(scan({word, 2, half}, {a}, {b}), std::out_of_range);
    }
    SECTION("overlaps") {
        CHECK_THROWS_WITH(scan({word, 5}, {a}, {a, 4}), has_text("input and output overlap"));
        CHECK_THROWS_WITH(scan({word, 5, 2}, {a}, {b, 0, 1, 4}), has_text("rows of the output overlap"));
        CHECK_THROWS_WITH(engine.reduce(Reduction::sum, {word, 5}, {a}, {a, 2}), has_text("overlap"));
        CHECK_THROWS_WITH(engine.sort_pairs(4, {word, a}, {Type::uint8, a, 15}),
                          has_text("keys and values overlap"));
    }
    SECTION("other arguments") {
        CHECK_THROWS_WITH(scan({Type::int16, 5}, {a}, {b}), has_text("32 and 64 bits"));
        CHECK_THROWS_WITH(scan({word, 5}, {a, 0, 0}, {b}), has_text("stride of the input is 0"));
        CHECK_THROWS_WITH(scan({word, 5}, {a}, {nullptr}), has_text("output is null"));
        CHECK_THROWS_WITH(engine.sort(5, {word, a}, {.end_bit = 33}), has_text("bits [0, 33)"));
        CHECK_THROWS_WITH(engine.sort(5, {word, a}, {false, 9, 8}), has_text("bits [9, 8)"));
        const cl::Buffer foreign(cl::Context(test_device().handle()), CL_MEM_READ_WRITE, 40);
        CHECK_THROWS_WITH(scan({word, 5}, {foreign()}, {b}), has_text("different contexts"));
        const cl::Buffer constant(test_device().context(), CL_MEM_READ_ONLY, 40);
        CHECK_THROWS_WITH(engine.sort(5, {word, constant()}), has_text("keys is read-only"));
        CHECK_THROWS_AS(Engine(nullptr), std::invalid_argument);
        CHECK_THROWS_WITH(Engine(test_queue()(), {}, Tuning{.group_size = 48}), has_text("48"));
    }
}

TEST_CASE("calls without elements need no buffers, and their events complete", "[engine]") {
    Engine& engine = rigs().front().engine;
    for (const Event& event : {engine.scan(Scan::exclusive, {Type::uint32, 0}, {nullptr}, {nullptr}),
                               engine.reduce(Reduction::sum, {Type::uint32, 5, 0}, {nullptr}, {nullptr}),
                               engine.sort(0, {Type::uint32, nullptr})}) {
        event.wait();
        CHECK(cl::Event(event.get(), true).getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() == CL_COMPLETE);
    }
}

TEST_CASE("input and output may be interleaved in one buffer", "[engine]") {
    const cl::Buffer buffer = upload(Words{1, 0, 2, 0, 3, 0});
    rigs().front().engine.scan(Scan::inclusive, {Type::uint32, 3}, {buffer(), 0, 2}, {buffer(), 1, 2});
    CHECK(download<std::uint32_t>(buffer) == Words{1, 1, 2, 3, 3, 6});
}

TEST_CASE("each program is built once", "[engine]") {
    int builds = 0;
    Engine engine(test_queue()(), {.build = [&](const std::string& source, const std::string& options) {
                      ++builds;
                      return shared_programs().build(source, options);
                  }});
    const cl::Buffer buffer = upload(Words{1, 2, 3, 0});
    engine.scan(Scan::inclusive, {Type::uint32, 2}, {buffer()}, {buffer()});
    engine.scan(Scan::inclusive, {Type::int32, 3}, {buffer()}, {buffer()});
    engine.reduce(Reduction::sum, {Type::uint32, 3}, {buffer()}, {buffer(), 3});
    CHECK(download<std::uint32_t>(buffer) == Words{1, 4, 7, 12});
    CHECK(builds == 1);
}

TEST_CASE("calls do not block, keep their order on any queue, and outlive the engine", "[engine][large]") {
    const auto& device = test_device();
    const auto properties = device.handle().getInfo<CL_DEVICE_QUEUE_PROPERTIES>();
    const cl::CommandQueue queue(device.context(), device.handle(),
                                 properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    Words words = random_bits<std::uint32_t>(200'003);
    const cl::Buffer buffer = upload(words);
    cl::UserEvent gate(device.context());
    const Event done = [&] {
        Engine engine(queue(), shared_programs());
        engine.scan(Scan::inclusive, {Type::uint32, words.size()}, {buffer()}, {buffer()}, {&gate(), 1});
        engine.sort(words.size() / 2, {Type::uint32, buffer()});
        return engine.sort(words.size(), {Type::uint32, buffer()});
    }();
    queue.flush();
    CHECK(cl::Event(done.get(), true).getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_RUNNING);
    gate.setStatus(CL_COMPLETE);
    done.wait();
    std::inclusive_scan(words.begin(), words.end(), words.begin());
    std::ranges::sort(words);
    CHECK(first_difference(download<std::uint32_t>(buffer), words) == "none");
}

TEST_CASE("reduce and scan reach past element 2^32", "[.huge]") {
    constexpr std::uint64_t wrap = std::uint64_t{1} << 32;
    constexpr Shape shape{Type::uint32, wrap + 12'345};
    const cl::Buffer buffer = huge_buffer(shape.length * sizeof(cl_uint), cl_uint{3});
    if (buffer() == nullptr) {
        return;
    }
    constexpr std::uint64_t marked = wrap + 100;
    constexpr cl_uint mark = 1003;
    test_queue().enqueueWriteBuffer(buffer, CL_TRUE, marked * sizeof mark, sizeof mark, &mark);
    const auto sum_before = [](std::uint64_t i) {
        return static_cast<cl_uint>(3 * i + (i > marked ? 1000 : 0));
    };

    Engine& engine = rigs().front().engine;
    const cl::Buffer results = upload(Words(3));
    engine.reduce(Reduction::sum, shape, {buffer()}, {results()});
    engine.reduce(Reduction::min_max, shape, {buffer()}, {results(), 1});
    CHECK(download<std::uint32_t>(results) == Words{sum_before(shape.length), 3, mark});
    engine.scan(Scan::exclusive, shape, {buffer()}, {buffer()});
    for (const std::uint64_t i :
         {std::uint64_t{0}, wrap / 2 + 1, wrap - 1, wrap, marked, marked + 1, shape.length - 1}) {
        CHECK(element<cl_uint>(buffer, i) == sum_before(i));
    }
}

TEST_CASE("more than 2^32 keys sort", "[.huge]") {
    constexpr std::uint64_t repeats = (std::uint64_t{1} << 30) + 1001;
    const cl::Buffer buffer = huge_buffer(4 * repeats, cl_uchar4{{200, 7, 255, 0}});
    if (buffer() == nullptr) {
        return;
    }
    rigs().front().engine.sort(4 * repeats, {Type::uint8, buffer()});
    std::vector<std::uint8_t> run(repeats);
    std::uint64_t start = 0;
    for (const std::uint8_t key : {0, 7, 200, 255}) {
        test_queue().enqueueReadBuffer(buffer, CL_TRUE, start, repeats, run.data());
        CHECK(static_cast<std::uint64_t>(std::ranges::count(run, key)) == repeats);
        start += repeats;
    }
}
