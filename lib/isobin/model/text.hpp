#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace isobin {

/// The candidate that `name` is most likely a slip for, if any is close. Case counts for nothing.
[[nodiscard]] std::optional<std::string> nearest_name(std::string_view name,
                                                      const std::vector<std::string>& candidates);

/// "a, b, c", cut short after many names; "none" for no names.
[[nodiscard]] std::string list_names(const std::vector<std::string>& names);

/// "1 bin", "2 bins".
[[nodiscard]] std::string count_of(std::uint64_t count, std::string_view noun);

/// "512 B", "1.5 GiB".
[[nodiscard]] std::string format_bytes(std::uint64_t bytes);

[[nodiscard]] std::string lower_case(std::string_view text);

/// With each control character but tabs and line ends as an escape such as \x1b, so that a terminal shows it.
[[nodiscard]] std::string escape_controls(std::string_view text);

/// `text` as a TOML string on one line.
[[nodiscard]] std::string toml_string(const std::string& text);

} // namespace isobin
