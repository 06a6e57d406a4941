// The histogram of cells, one piece and one bin at a time.
#pragma once

#include "isobin/model/histogram.hpp"
#include "reference/mesh.hpp"

#include <functional>

namespace isobin::reference {

/// Something linear on each piece.
using Quantity = std::function<Corners(const Piece&)>;

/// A field, or the coordinate x, y or z.
[[nodiscard]] Quantity field(const std::string& name);
/// |grad f|
[[nodiscard]] Quantity steepness(const std::string& f);
/// |grad f x grad g|
[[nodiscard]] Quantity kappa(const std::string& f, const std::string& g);

/// Keeps where `excess` is negative, or also zero.
struct Cut {
    Quantity excess;
    bool or_zero = false;
};

struct Question {
    std::vector<Quantity> axes;
    std::vector<Quantity> weights; ///< The series after volume.
    std::vector<Cut> cuts;
    bool splits_cells = true; ///< Otherwise all is constant on a cell, which counts with its whole volume.
};

/// One series, in the slots of a HistogramLayout.
struct SeriesAnswer {
    std::vector<Real> sums;
    /// The absolute total of the cells whose values reach each slot, of which the promised error is a share.
    std::vector<Real> reach;
    Real absolute_total = 0;
};

struct Answer {
    std::vector<SeriesAnswer> series;
    Tallies tallies; ///< All but `twisted`.
};

/// Takes the edges from `layout`.
[[nodiscard]] Answer answer(const Question& question, const HistogramLayout& layout,
                            const std::vector<Block>& blocks);

} // namespace isobin::reference
