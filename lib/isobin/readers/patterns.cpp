#include "isobin/readers/patterns.hpp"

#include "isobin/error.hpp"

#include <fmt/core.h>
#include <glob.h>

#include <algorithm>
#include <memory>

namespace isobin::readers {
namespace {

constexpr std::string_view digits = "0123456789";

/// Removes the digits at the start of `text`, and returns them without leading zeros.
std::string_view take_number(std::string_view& text) {
    const std::string_view number = text.substr(0, text.find_first_not_of(digits));
    text.remove_prefix(number.size());
    return number.substr(std::min(number.find_first_not_of('0'), number.size()));
}

bool starts_with_digit(std::string_view text) {
    return digits.find(text.front()) != std::string_view::npos;
}

std::string without_escapes(const std::string& pattern) {
    std::string path;
    for (std::size_t i = 0; i < pattern.size(); ++i) {
        i += pattern[i] == '\\' && i + 1 < pattern.size() ? 1 : 0;
        path += pattern[i];
    }
    return path;
}

} // namespace

bool natural_less(std::string_view a, std::string_view b) {
    const bool breaks_tie = a < b;
    while (!a.empty() && !b.empty()) {
        if (starts_with_digit(a) && starts_with_digit(b)) {
            const std::string_view m = take_number(a);
            const std::string_view n = take_number(b);
            if (m != n) {
                return std::pair(m.size(), m) < std::pair(n.size(), n);
            }
        } else if (a.front() != b.front()) {
            return a < b;
        } else {
            a.remove_prefix(1);
            b.remove_prefix(1);
        }
    }
    return a.empty() && b.empty() ? breaks_tie : a.empty();
}

std::vector<std::filesystem::path> expand_pattern(const std::string& pattern) {
    const std::string literal = without_escapes(pattern);
    for (const std::string& path : {pattern, literal}) {
        // A path that cannot be examined counts as there, so that opening it says what is wrong.
        std::error_code error;
        if (std::filesystem::exists(path, error) || error == std::errc::permission_denied) {
            return {path};
        }
    }
    glob_t found{};
    const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, globfree);
    if (glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found) != 0) {
        const bool has_wildcards = pattern.find_first_of("*?[") != std::string::npos;
        throw InputError(fmt::format("{}: {}; check the path", literal,
                                     has_wildcards ? "no file matches this pattern" : "no such file"));
    }
    std::vector<std::string> matches(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    std::ranges::sort(matches, natural_less);
    return {matches.begin(), matches.end()};
}

} // namespace isobin::readers
