#include "isobin/primitives.hpp"

#include "isobin/primitives/rows.hpp"
#include "isobin/primitives/sort.hpp"

namespace isobin::primitives {

using namespace detail;

namespace {

void require_arithmetic(const Launcher& launcher, Type type) {
    if (info(type).bytes < 4) {
        throw std::invalid_argument(std::string("reduce and scan take types of 32 and 64 bits, not ") +
                                    info(type).name);
    }
    if (type == Type::float64 &&
        query<cl_device_fp_config>(clGetDeviceInfo, launcher.device(), CL_DEVICE_DOUBLE_FP_CONFIG) == 0) {
        throw Error(CL_INVALID_OPERATION,
                    "the device has no double precision; use float32 or another device");
    }
}

Order with_end_bit(Order order, Type key) {
    const unsigned width = 8 * info(key).bytes;
    order.end_bit = order.end_bit.value_or(width);
    if (order.first_bit > *order.end_bit || *order.end_bit > width) {
        throw std::invalid_argument("cannot sort by bits [" + std::to_string(order.first_bit) + ", " +
                                    std::to_string(*order.end_bit) + "): the keys have bits [0, " +
                                    std::to_string(width) + ")");
    }
    return order;
}

Event sort_columns(Launcher& launcher, std::uint64_t length, const Column& keys,
                   const std::optional<Column>& values, const Order& order, WaitList after) {
    const auto check_column = [&](const std::string& role, const Column& column) {
        return checked(launcher, role, {column.type, length}, {column.buffer, column.start}, Access::write);
    };
    const Operand key_range = check_column("keys", keys);
    if (values) {
        require_apart("keys and values", key_range, keys.type, check_column("values", *values), values->type);
    }
    const Order complete = with_end_bit(order, keys.type);
    launcher.begin(after);
    enqueue_sort(launcher, length, keys, values, complete);
    return launcher.end();
}

} // namespace

void Event::wait() const {
    cl_event event = get();
    check(clWaitForEvents(1, &event), "clWaitForEvents");
}

struct Engine::State : Launcher {
    using Launcher::Launcher;
};

Engine::Engine(cl_command_queue queue, Options options)
    : state_(std::make_unique<State>(queue, std::move(options), std::nullopt)) {}
Engine::Engine(cl_command_queue queue, Options options, const Tuning& tuning)
    : state_(std::make_unique<State>(queue, std::move(options), tuning)) {}
Engine::Engine(Engine&&) noexcept = default;
Engine& Engine::operator=(Engine&&) noexcept = default;
Engine::~Engine() = default;

Event Engine::reduce(Reduction reduction, const Shape& shape, const View& input, const View& output,
                     WaitList after) {
    require_arithmetic(*state_, shape.type);
    const Operand from = checked(*state_, "input", shape, input, Access::read);
    const Operand to =
        checked(*state_, "output", {shape.type, result_count(reduction), shape.rows}, output, Access::write);
    require_apart("input and output", from, shape.type, to, shape.type);
    state_->begin(after);
    enqueue_reduce(*state_, reduction, shape, from, to);
    return state_->end();
}

Event Engine::scan(Scan kind, const Shape& shape, const View& input, const View& output, WaitList after) {
    require_arithmetic(*state_, shape.type);
    const Operand from = checked(*state_, "input", shape, input, Access::read);
    const Operand to = checked(*state_, "output", shape, output, Access::write);
    const bool same_places = input.start == output.start && input.stride == output.stride &&
                             (shape.rows == 1 || from.layout.pitch == to.layout.pitch);
    if (!same_places) {
        require_apart("input and output", from, shape.type, to, shape.type);
    }
    state_->begin(after);
    enqueue_scan(*state_, kind, shape, from, to);
    return state_->end();
}

Event Engine::sort(std::uint64_t length, const Column& keys, const Order& order, WaitList after) {
    return sort_columns(*state_, length, keys, std::nullopt, order, after);
}

Event Engine::sort_pairs(std::uint64_t length, const Column& keys, const Column& values, const Order& order,
                         WaitList after) {
    return sort_columns(*state_, length, keys, values, order, after);
}

} // namespace isobin::primitives
