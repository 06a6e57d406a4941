#include "isobin/model/text.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <sstream>

namespace isobin {
namespace {

/// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(const std::string& a, const std::string& b) {
    std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
    for (std::size_t i = 0; i <= a.size(); ++i) {
        for (std::size_t j = 0; j <= b.size(); ++j) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                                   cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
            }
        }
    }
    return cost[a.size()][b.size()];
}

} // namespace

std::optional<std::string> nearest_name(std::string_view name, const std::vector<std::string>& candidates) {
    constexpr std::size_t compared = 100;
    const std::string wanted = lower_case(name.substr(0, compared));
    std::optional<std::string> nearest;
    std::size_t best = (wanted.size() + 1) / 3 + 1;
    for (const std::string& candidate : candidates) {
        const std::size_t distance = edit_distance(wanted, lower_case(candidate.substr(0, compared)));
        if (distance < best) {
            best = distance;
            nearest = candidate;
        }
    }
    return nearest;
}

std::string list_names(const std::vector<std::string>& names) {
    constexpr std::size_t shown = 60;
    std::string list = names.empty() ? "none" : names[0];
    for (std::size_t i = 1; i < std::min(names.size(), shown); ++i) {
        list += ", " + names[i];
    }
    return names.size() > shown ? fmt::format("{} and {} more", list, names.size() - shown) : list;
}

std::string count_of(std::uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string format_bytes(std::uint64_t bytes) {
    constexpr std::array<const char*, 7> units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    auto amount = static_cast<double>(bytes);
    std::size_t unit = 0;
    for (; amount >= 1024; ++unit) {
        amount /= 1024;
    }
    return fmt::format("{:.{}g} {}", amount, amount < 999 ? 3 : 4, units.at(unit));
}

std::string lower_case(std::string_view text) {
    std::string lower(text);
    std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
    return lower;
}

std::string escape_controls(std::string_view text) {
    std::string escaped;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const bool is_c1 =
            text[i] == '\xc2' && i + 1 < text.size() && (text[i + 1] & 0xe0) == 0x80; // In UTF-8.
        const auto byte = static_cast<unsigned char>(text[is_c1 ? ++i : i]);
        if (is_c1 || byte == 0x7f || (byte < ' ' && byte != '\n' && byte != '\t')) {
            escaped += fmt::format("\\x{:02x}", byte);
        } else {
            escaped += text[i];
        }
    }
    return escaped;
}

std::string toml_string(const std::string& text) {
    std::ostringstream out;
    out << toml::toml_formatter(toml::value<std::string>(text), toml::format_flags::allow_unicode_strings);
    return out.str();
}

} // namespace isobin
