#pragma once

#include "isobin/expression/graph.hpp"

#include <optional>

namespace isobin::expression {

/// A comparison of point values, which cuts pieces: it keeps where `below` < `above`.
struct Cut {
    NodeId below = 0;
    NodeId above = 0;
    bool or_equal = false;
};

inline constexpr std::size_t max_cuts = 4;

/// Everything that one histogram evaluates. Nodes that nothing here leads to may remain in the graph.
struct Formula {
    Graph graph;
    std::vector<NodeId> axes;                   ///< One or two.
    std::optional<std::array<NodeId, 2>> kappa; ///< Both vary. Series 1, if present.
    std::vector<NodeId> weights;                ///< The series after volume or count, and kappa.
    std::optional<NodeId> keep;                 ///< The part of `where` that does not vary.
    std::vector<Cut> cuts;                      ///< The rest of `where`.
    std::optional<NodeId> cell_volume;          ///< Replaces the geometry's volume; nothing then varies.
};

} // namespace isobin::expression
