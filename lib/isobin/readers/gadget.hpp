#pragma once

#include "isobin/readers/format.hpp"

namespace isobin::readers {

/// Snapshots in the layout of Gadget, SWIFT, AREPO and GIZMO: one block of particles for each piece.
[[nodiscard]] ReaderPtr open_gadget(const hdf5::Group& root);

} // namespace isobin::readers
