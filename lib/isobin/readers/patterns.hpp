#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace isobin::readers {

/// The order in which people number things: runs of digits compare as numbers, so "plt9" precedes "plt10".
[[nodiscard]] bool natural_less(std::string_view a, std::string_view b);

/// The file of exactly that name if there is one, and otherwise the matches of a shell pattern, in natural
/// order. A backslash takes the next character literally. Throws InputError if there are none.
[[nodiscard]] std::vector<std::filesystem::path> expand_pattern(const std::string& pattern);

} // namespace isobin::readers
