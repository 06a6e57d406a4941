// The only part that uses toml++.
#pragma once

#include "isobin/job/setting.hpp"

namespace isobin::job {

/// The keys of each table come sorted. Throws JobError.
[[nodiscard]] Setting parse_toml(std::string_view text, const std::shared_ptr<const Origin>& origin);

/// `text` as a TOML string on one line.
[[nodiscard]] std::string toml_string(const std::string& text);

} // namespace isobin::job
