#pragma once

#include "isobin/readers/format.hpp"

namespace isobin::readers {

/// openPMD series: the meshes or one species of an iteration, in SI units.
[[nodiscard]] ReaderPtr open_openpmd(const hdf5::Group& root);

} // namespace isobin::readers
