#include "expression/snapshots.hpp"
#include "isobin/error.hpp"
#include "isobin/expression/translator.hpp"
#include "support/catch.hpp"

#include <fmt/core.h>

#include <cmath>
#include <random>

using namespace isobin;
using namespace isobin::expression;

namespace {

const std::map<std::string, double> variables{{"a", 1.75}, {"b", -0.3}, {"c", 3}};

double value_of(const std::string& text) {
    static const Snapshot snapshot = test::cell_snapshot();
    const std::map<std::string, std::string> definitions;
    Formula formula;
    const NodeId id = Translator(formula, snapshot, definitions, "").scalar({"field", text});
    return test::evaluate(formula.graph, id,
                          [](const Input& input, auto) { return variables.at(input.name); });
}

std::string repeated(const std::string& text, std::size_t count) {
    std::string all;
    for (std::size_t i = 0; i < count; ++i) {
        all += text;
    }
    return all;
}

/// Random trees, each as its value and as text with the fewest brackets that the manual's table allows.
class TreeMaker {
public:
    struct Tree {
        std::string text;
        double value;
        int level; ///< 1 for ||, up to 9 for what needs no brackets anywhere.
    };

    explicit TreeMaker(unsigned seed) : random_(seed) {}

    Tree tree(int depth) {
        const std::size_t kind = depth == 0 ? 0 : pick(10);
        if (kind == 0) {
            return leaf();
        }
        const Tree first = tree(depth - 1);
        return kind < 7    ? infix(first, tree(depth - 1))
               : kind == 7 ? prefix(first)
               : kind == 8 ? power(first)
                           : call(first, depth - 1);
    }

private:
    std::size_t pick(std::size_t count) { return random_() % count; }

    std::string operand(const Tree& tree, int least_level) {
        const std::string space = std::array{"", "", " ", "\t", "\r\n", "\u00a0"}.at(pick(6));
        return tree.level < least_level || pick(20) == 0 ? "(" + tree.text + space + ")" : space + tree.text;
    }

    Tree leaf() {
        if (pick(3) == 0) {
            const double number = static_cast<double>(pick(40)) / 8;
            return {pick(2) == 0 ? fmt::format("{}", number) : fmt::format("{:E}", number), number, 9};
        }
        const auto& [name, value] = *std::next(variables.begin(), static_cast<int>(pick(3)));
        return {pick(4) == 0 ? "`" + name + "`" : name, value, 9};
    }

    Tree infix(const Tree& left, const Tree& right) {
        const double a = left.value;
        const double b = right.value;
        const auto truth = [](bool holds) { return holds ? 1.0 : 0.0; };
        // clang-format off
        const std::array<Tree, 14> choices{{
            {"+", a + b, 5}, {"-", a - b, 5}, {"*", a * b, 6}, {"/", a / b, 6},
            {"<", truth(a < b), 4}, {"<=", truth(a <= b), 4}, {">", truth(a > b), 4}, {">=", truth(a >= b), 4},
            {"==", truth(a == b), 4}, {"!=", truth(a != b), 4},
            {"&&", truth(a != 0 && b != 0), 2}, {" and ", truth(a != 0 && b != 0), 2},
            {"||", truth(a != 0 || b != 0), 1}, {" or ", truth(a != 0 || b != 0), 1}}};
        // clang-format on
        Tree result = choices.at(pick(pick(3) == 0 ? choices.size() : 4));
        const std::string left_text = operand(left, result.level == 4 ? 5 : result.level);
        result.text = left_text + result.text + operand(right, result.level + 1);
        return result;
    }

    Tree prefix(const Tree& inner) {
        const double negation = inner.value == 0 ? 1 : 0;
        const std::array<Tree, 4> choices{
            {{"-", -inner.value, 7}, {"+", inner.value, 7}, {"!", negation, 7}, {" not ", negation, 3}}};
        Tree result = choices.at(pick(choices.size()));
        result.text += operand(inner, result.level);
        return result;
    }

    Tree power(const Tree& base) {
        const double a = base.value;
        const std::array<Tree, 6> choices{{{"^2", a * a, 8},
                                           {"**3", a * a * a, 8},
                                           {"^-2", 1 / (a * a), 8},
                                           {"^.5", std::sqrt(a), 8},
                                           {"^a", std::pow(a, 1.75), 8},
                                           {"^c^2", std::pow(a, 9.0), 8}}};
        Tree result = choices.at(pick(choices.size()));
        result.text = operand(base, 9) + result.text;
        return result;
    }

    Tree call(const Tree& first, int depth) {
        const Tree second = tree(depth);
        const double a = first.value;
        const double b = second.value;
        const std::array<Tree, 6> choices{{{"abs({0})", std::abs(a), 9},
                                           {"Floor ({0})", std::floor(a), 9},
                                           {"max({0},{1})", std::max(a, b), 9},
                                           {"if({0}, {1}, c)", a != 0 ? b : 3, 9},
                                           {"[{0}, {1}][1]", b, 9},
                                           {"dot([{0}, 2], [c, {1}])", a * 3 + 2 * b, 9}}};
        Tree result = choices.at(pick(choices.size()));
        result.text = fmt::format(fmt::runtime(result.text), first.text, second.text);
        return result;
    }

    std::mt19937 random_;
};

} // namespace

TEST_CASE("random trees keep their value, bit for bit, through text, parser and graph", "[parser]") {
    int finite = 0;
    for (unsigned seed = 0; seed < 5000; ++seed) {
        const auto tree = TreeMaker(seed).tree(1 + static_cast<int>(seed % 6));
        CAPTURE(seed, tree.text, tree.value);
        const double value = value_of(tree.text);
        REQUIRE((value == tree.value || (std::isnan(value) && std::isnan(tree.value))));
        finite += std::isfinite(value) ? 1 : 0;
    }
    CHECK(finite > 4000);
}

TEST_CASE("damaged text is either an expression or refused with a caret", "[parser]") {
    const std::string alphabet = "()[]`'\",.+-*/^<>=!&|e1a \xc3";
    std::mt19937 random(1);
    int refused = 0;
    for (unsigned seed = 0; seed < 3000; ++seed) {
        std::string text = TreeMaker(seed).tree(3).text;
        text[random() % text.size()] = alphabet[random() % alphabet.size()];
        CAPTURE(text);
        try {
            (void)value_of(text);
        } catch (const Error& error) {
            REQUIRE(std::string_view(error.what()).ends_with('^'));
            ++refused;
        }
    }
    CHECK(refused > 1500);
}

TEST_CASE("operators group as in mathematics", "[parser]") {
    CHECK(value_of("-c^2") == -9);
    CHECK(value_of("2^3^2") == 512);
    CHECK(value_of("2**-1*c") == 1.5);
    CHECK(value_of("12/c/2") == 2);
    CHECK(value_of("1 || 0 && 0") == 1);
    CHECK(value_of("not 1 < 2") == 0);
    CHECK(value_of("!1 < 2") == 1);
    CHECK(value_of("1.e1 + .5 + 5.") == 15.5);
}

TEST_CASE("each function is the one of its name", "[parser]") {
    const double b = -0.3;
    // clang-format off
    const std::map<std::string, double> expected{
        {"sin(b)", std::sin(b)}, {"cos(b)", std::cos(b)}, {"tan(b)", std::tan(b)}, {"asin(b)", std::asin(b)},
        {"acos(b)", std::acos(b)}, {"atan(b)", std::atan(b)}, {"atan2(b, c)", std::atan2(b, 3)},
        {"sinh(b)", std::sinh(b)}, {"cosh(b)", std::cosh(b)}, {"tanh(b)", std::tanh(b)}, {"exp(b)", std::exp(b)},
        {"log(c)", std::log(3)}, {"log2(c)", std::log2(3)}, {"log10(c)", std::log10(3)}, {"cbrt(b)", std::cbrt(b)},
        {"SQRT(c)", std::sqrt(3)}, {"pow(c, b)", std::pow(3, b)}, {"ceil(a)", 2}, {"round(c - 0.5)", 3},
        {"min(c, a, b)", b}, {"mag(b)", -b}, {"pi", std::acos(-1)}};
    // clang-format on
    for (const auto& [text, value] : expected) {
        CAPTURE(text);
        // The compiler may fold a call more exactly than the maths library computes it.
        CHECK_THAT(value_of(text), WithinRel(value, 1e-15));
    }
}

TEST_CASE("a syntax error gives its column, a caret and the remedy", "[parser]") {
    CHECK_THROWS_WITH(value_of("a + * b"), "field, column 5: expected a number, a name or '('\n"
                                           "  a + * b\n"
                                           "      ^");
    CHECK_THROWS_WITH(value_of("ρ +\n(a"), "field, column 7: expected ')'\n"
                                           "  ρ + (a\n"
                                           "        ^");
    const std::map<std::string, std::string> remedies{
        {"a = 1", "column 3: '=' is not an operator; write '=='"},
        {"(a > 1) & (b < 2)", "write '&&'"},
        {"0 < a < 1", "column 7: comparisons cannot be chained"},
        {"2 * /gas/Density", "`backticks`"},
        {"2 * heat release", "`backticks`"},
        {"2 * `a", "closing `"},
        {"a +", "column 4"},
        {"1e999 * a", "range of float64"},
        {"V[-1]", "counted from 0"},
        {"attr(Header/h)", "in quotes"}};
    for (const auto& [text, remedy] : remedies) {
        CHECK_THROWS_AS(value_of(text), JobError);
        CHECK_THROWS_WITH(value_of(text), has_text(remedy));
    }
}

TEST_CASE("nesting stops at 64 levels, and chains only at the limits of size", "[parser]") {
    CHECK(value_of(repeated("(", 64) + "c" + repeated(")", 64)) == 3);
    for (const std::string opener : {"(", "[", "abs(", "-", "!", "not ", "c^"}) {
        CHECK_THROWS_WITH(value_of(repeated(opener, 65) + "c"), has_text("more than 64 levels"));
        CHECK_THROWS_WITH(value_of(repeated(opener, 15000) + "c"), has_text("more than 64 levels"));
    }
    CHECK(value_of("c" + repeated("+c", 16000)) == 48003);
    CHECK(value_of("c" + repeated("[0]", 20000)) == 3);
    CHECK_THROWS_WITH(value_of("c" + repeated("+c", 17000)), has_text("at most 16384 operations"));
    CHECK_THROWS_WITH(value_of("c" + repeated("+c", 40000)), has_text("at most 65536 bytes"));
}

TEST_CASE("the message about a long expression shows only the part at fault", "[parser]") {
    const std::string line = "..." + repeated("c+", 30) + "*" + repeated("c+", 29) + "c...";
    CHECK_THROWS_WITH(value_of(repeated("c+", 500) + "*" + repeated("c+", 500)),
                      has_text("column 1001") &&
                          has_text("\n  " + line + "\n  " + std::string(63, ' ') + "^"));
}
