#pragma once

#include "isobin/readers/format.hpp"

namespace isobin::readers {

/// Null unless the file has the group /VTKHDF.
[[nodiscard]] ReaderPtr open_vtkhdf(const hdf5::Group& root);

} // namespace isobin::readers
