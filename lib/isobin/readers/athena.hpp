#pragma once

#include "isobin/readers/format.hpp"

namespace isobin::readers {

/// Athena++ outputs: one grid of cell values for each mesh block, without its ghost layers.
[[nodiscard]] ReaderPtr open_athena(const hdf5::Group& root);

} // namespace isobin::readers
