#include "isobin/expression/functions.hpp"

#include "isobin/error.hpp"
#include "isobin/expression/derivatives.hpp"
#include "isobin/expression/parser.hpp"
#include "isobin/model/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace isobin::expression {
namespace {

/// One use of a function.
struct Call {
    Graph& graph;
    const std::string& name;
    std::span<const Value> arguments;
    const Snapshot& snapshot;

    void expect_arguments(std::size_t count) const {
        if (arguments.size() != count) {
            throw JobError(
                fmt::format("{} takes {}, not {}", name, count_of(count, "argument"), arguments.size()));
        }
    }

    [[nodiscard]] Value padded(std::size_t argument) const {
        Value vector = arguments[argument];
        if (snapshot.blocks.at(0).is_two_dimensional() && vector.size() == 2) {
            vector.push_back(graph.constant(0));
        }
        return vector;
    }

    [[nodiscard]] Value spatial(std::size_t argument) const {
        Value vector = padded(argument);
        if (vector.size() != 3) {
            throw JobError(fmt::format("{} needs a vector of 3 components, not {}; [u, v, w] makes one", name,
                                       vector.size()));
        }
        return vector;
    }

    [[noreturn]] void refuse_sizes(std::size_t one, std::size_t other) const {
        throw JobError(fmt::format("'{}' cannot combine values of {} and {} components", name, one, other));
    }
};

/// Whole exponents and square roots become products and sqrt, which are much cheaper than pow and can be
/// folded.
NodeId raise_to(Graph& graph, NodeId base, NodeId exponent) {
    const double value = graph[exponent].value;
    const double magnitude = std::abs(value);
    const bool is_whole = magnitude == std::floor(magnitude) && magnitude < 0x1p63;
    if (graph[exponent].op != Op::constant || !(is_whole || magnitude == 0.5)) {
        return graph.apply(Op::pow, base, exponent);
    }
    if (magnitude == 0) {
        return graph.constant(1);
    }
    NodeId result = is_whole ? base : graph.apply(Op::sqrt, base);
    const auto whole = static_cast<std::uint64_t>(magnitude);
    for (int bit = std::ilogb(magnitude) - 1; bit >= 0; --bit) {
        result = graph.apply(Op::multiply, result, result);
        if ((whole >> bit & 1U) != 0) {
            result = graph.apply(Op::multiply, result, base);
        }
    }
    return value < 0 ? graph.apply(Op::divide, graph.constant(1), result) : result;
}

using Scalars = std::array<NodeId, 3>;

/// Applies `build` to the Scalars of each component. A scalar argument is broadcast to all of them.
template <typename Build>
Value for_each_component(const Call& call, std::span<const Value> arguments, const Build& build) {
    std::size_t size = 1;
    for (const Value& argument : arguments) {
        if (size > 1 && argument.size() > 1 && argument.size() != size) {
            call.refuse_sizes(size, argument.size());
        }
        size = std::max(size, argument.size());
    }
    Value result;
    for (std::size_t k = 0; k < size; ++k) {
        Scalars ids{};
        std::ranges::transform(arguments, ids.begin(),
                               [&](const Value& v) { return v[v.size() > 1 ? k : 0]; });
        result.push_back(build(ids));
    }
    return result;
}

Value by_component(const Call& call, Op op, std::span<const Value> arguments) {
    return for_each_component(call, arguments, [&](const Scalars& ids) {
        return op == Op::pow ? raise_to(call.graph, ids[0], ids[1])
                             : call.graph.apply(op, ids[0], ids[1], ids[2]);
    });
}

template <Op Operation>
Value simple(const Call& call) {
    call.expect_arguments(static_cast<std::size_t>(argument_count(Operation)));
    return by_component(call, Operation, call.arguments);
}

template <Op Operation>
Value reversed(const Call& call) {
    return by_component(call, Operation, std::array{call.arguments[1], call.arguments[0]});
}

template <Op Operation>
Value extreme(const Call& call) {
    if (call.arguments.size() < 2) {
        throw JobError(fmt::format("{} takes 2 or more arguments", call.name));
    }
    Value result = call.arguments[0];
    for (const Value& argument : call.arguments.subspan(1)) {
        result = by_component(call, Operation, std::array{result, argument});
    }
    return result;
}

Value wrap(const Call& call) {
    call.expect_arguments(2);
    Graph& graph = call.graph;
    return for_each_component(call, call.arguments, [&](const Scalars& ids) {
        const NodeId periods = graph.apply(Op::round, graph.apply(Op::divide, ids[0], ids[1]));
        return graph.apply(Op::subtract, ids[0], graph.apply(Op::multiply, ids[1], periods));
    });
}

/// Zero and NaN keep their values.
Value signum(const Call& call) {
    call.expect_arguments(1);
    Graph& graph = call.graph;
    const NodeId zero = graph.constant(0);
    const NodeId one = graph.constant(1);
    const NodeId minus_one = graph.constant(-1);
    return for_each_component(call, call.arguments, [&](const Scalars& ids) {
        const NodeId size = graph.apply(Op::abs, ids[0]);
        const NodeId rest = graph.apply(Op::choose, graph.apply(Op::less, ids[0], zero), minus_one, size);
        return graph.apply(Op::choose, graph.apply(Op::less, zero, ids[0]), one, rest);
    });
}

Value look_up(const Call& call, const LookupTable& table) {
    call.expect_arguments(table.axes.size());
    return for_each_component(call, call.arguments, [&](const Scalars& ids) {
        return call.graph.interpolate(table, ids[0], ids[1]);
    });
}

NodeId inner_product(Graph& graph, const Value& a, const Value& b) {
    NodeId sum = graph.apply(Op::multiply, a[0], b[0]);
    for (std::size_t k = 1; k < a.size(); ++k) {
        sum = graph.apply(Op::add, sum, graph.apply(Op::multiply, a[k], b[k]));
    }
    return sum;
}

Value magnitude(const Call& call) {
    call.expect_arguments(1);
    const Value& v = call.arguments[0];
    return {v.size() == 1 ? call.graph.apply(Op::abs, v[0])
                          : call.graph.apply(Op::sqrt, inner_product(call.graph, v, v))};
}

Value dot(const Call& call) {
    call.expect_arguments(2);
    const Value a = call.padded(0);
    const Value b = call.padded(1);
    if (a.size() != b.size()) {
        call.refuse_sizes(call.arguments[0].size(), call.arguments[1].size());
    }
    return {inner_product(call.graph, a, b)};
}

/// The pattern of a cross product: term(j, k) - term(k, j) for each axis and the two that follow it.
template <typename Product>
Value antisymmetric(Graph& graph, const Product& term) {
    Value result;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const NodeId forward = term((axis + 1) % 3, (axis + 2) % 3);
        const NodeId backward = term((axis + 2) % 3, (axis + 1) % 3);
        result.push_back(graph.apply(Op::subtract, forward, backward));
    }
    return result;
}

Value cross(const Call& call) {
    call.expect_arguments(2);
    const Value a = call.spatial(0);
    const Value b = call.spatial(1);
    return antisymmetric(
        call.graph, [&](std::size_t j, std::size_t k) { return call.graph.apply(Op::multiply, a[j], b[k]); });
}

NodeId slope(const Call& call, NodeId of, std::size_t axis) {
    return call.graph[of].op == Op::constant ? call.graph.constant(0)
                                             : differentiate(call.graph, call.snapshot, of, axis, call.name);
}

Value gradient(const Call& call) {
    call.expect_arguments(1);
    const Value& v = call.arguments[0];
    if (v.size() != 1) {
        throw JobError("grad takes a scalar; choose a component, as in grad(V[0])");
    }
    return {slope(call, v[0], 0), slope(call, v[0], 1), slope(call, v[0], 2)};
}

Value divergence(const Call& call) {
    call.expect_arguments(1);
    const Value v = call.spatial(0);
    NodeId sum = slope(call, v[0], 0);
    for (std::size_t axis = 1; axis < 3; ++axis) {
        sum = call.graph.apply(Op::add, sum, slope(call, v[axis], axis));
    }
    return {sum};
}

Value curl(const Call& call) {
    call.expect_arguments(1);
    const Value v = call.spatial(0);
    return antisymmetric(call.graph, [&](std::size_t j, std::size_t k) { return slope(call, v[k], j); });
}

struct Function {
    std::string_view name;
    Value (*build)(const Call&);
};

// clang-format off
constexpr auto functions = std::to_array<Function>({
    {"+", simple<Op::add>}, {"-", simple<Op::subtract>}, {"*", simple<Op::multiply>}, {"/", simple<Op::divide>},
    {"^", simple<Op::pow>}, {"unary -", simple<Op::negate>},
    {"<", simple<Op::less>}, {"<=", simple<Op::less_equal>}, {"==", simple<Op::equal>},
    {">", reversed<Op::less>}, {">=", reversed<Op::less_equal>}, {"!=", simple<Op::not_equal>},
    {"&&", simple<Op::logical_and>}, {"||", simple<Op::logical_or>}, {"!", simple<Op::logical_not>},
    {"if", simple<Op::choose>}, {"abs", simple<Op::abs>}, {"min", extreme<Op::min>}, {"max", extreme<Op::max>},
    {"floor", simple<Op::floor>}, {"ceil", simple<Op::ceil>}, {"round", simple<Op::round>},
    {"sqrt", simple<Op::sqrt>}, {"cbrt", simple<Op::cbrt>}, {"pow", simple<Op::pow>}, {"exp", simple<Op::exp>},
    {"log", simple<Op::log>}, {"log2", simple<Op::log2>}, {"log10", simple<Op::log10>},
    {"sin", simple<Op::sin>}, {"cos", simple<Op::cos>}, {"tan", simple<Op::tan>},
    {"asin", simple<Op::asin>}, {"acos", simple<Op::acos>}, {"atan", simple<Op::atan>},
    {"atan2", simple<Op::atan2>}, {"sinh", simple<Op::sinh>}, {"cosh", simple<Op::cosh>},
    {"tanh", simple<Op::tanh>}, {"asinh", simple<Op::asinh>}, {"erf", simple<Op::erf>},
    {"mod", simple<Op::mod>}, {"wrap", wrap}, {"sign", signum}, {"isfinite", simple<Op::is_finite>},
    {"mag", magnitude}, {"dot", dot}, {"cross", cross}, {"grad", gradient}, {"div", divergence}, {"curl", curl}});
// clang-format on

[[noreturn]] void refuse_unknown(const std::string& name, const LookupTables& tables) {
    std::vector<std::string> names;
    for (const auto& entry : tables) {
        names.push_back(entry.first);
    }
    for (const Function& function : functions) {
        if (is_plain_name(function.name)) {
            names.emplace_back(function.name);
        }
    }
    names.emplace_back("attr");
    const auto nearest = nearest_name(name, names);
    throw JobError(fmt::format("unknown function '{}'; {}", name,
                               nearest ? fmt::format("did you mean '{}'?", *nearest)
                                       : "the functions are " + list_names(names)));
}

} // namespace

Value call_function(Graph& graph, const std::string& name, std::span<const Value> arguments,
                    const Snapshot& snapshot, const LookupTables& tables) {
    if (const auto table = tables.find(name); table != tables.end()) {
        return look_up({graph, name, arguments, snapshot}, table->second);
    }
    const std::string lower = lower_case(name);
    const auto function = std::ranges::find(functions, lower, &Function::name);
    if (function == functions.end()) {
        refuse_unknown(name, tables);
    }
    return function->build({graph, lower, arguments, snapshot});
}

} // namespace isobin::expression
