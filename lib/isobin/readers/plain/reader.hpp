#pragma once

#include "isobin/readers/format.hpp"

namespace isobin::readers {

/// Reads any HDF5 file by the shapes of its datasets and by `options`.
[[nodiscard]] ReaderPtr open_plain(const hdf5::Group& root, const PlainOptions& options);

} // namespace isobin::readers
