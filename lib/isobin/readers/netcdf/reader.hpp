#pragma once

#include "isobin/readers/format.hpp"

namespace isobin::readers {

/// NetCDF-4 files, read by the CF conventions.
[[nodiscard]] ReaderPtr open_netcdf(const hdf5::Group& root);

} // namespace isobin::readers
