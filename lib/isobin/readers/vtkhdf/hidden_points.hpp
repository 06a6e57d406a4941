#pragma once

#include "isobin/model/block.hpp"

namespace isobin::readers::vtkhdf {

/// Makes the ghost mask of a grid also leave out the cells that have a hidden corner, as VTK does.
/// `point_ghosts` is the vtkGhostType of the points. Both masks have one byte for each entry.
void hide_cells_at_hidden_points(Block& grid, ArrayPtr point_ghosts);

} // namespace isobin::readers::vtkhdf
