#pragma once

#include "isobin/readers/format.hpp"

namespace isobin::readers {

/// Null unless the file is XML whose root is Xdmf.
[[nodiscard]] ReaderPtr open_xdmf(const std::filesystem::path& file);

} // namespace isobin::readers
