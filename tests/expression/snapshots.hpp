// Small snapshots to resolve names against, and a plain evaluator of graphs.
#pragma once

#include "isobin/expression/graph.hpp"
#include "isobin/model/snapshot.hpp"

#include <functional>

namespace isobin::test {

/// Point values T (labelled, in K), p, a, b, c, V (3 components), U (2) and some with unusual names; cell
/// values rho (in kg m-3), m and C (3). Lengths are in m. There is a time and the attribute Header/h.
[[nodiscard]] Snapshot cell_snapshot(bool flat = false);
/// The same names, all as cell values, on a spherical grid.
[[nodiscard]] Snapshot curved_snapshot();
/// The same names on particles that have `dimensions` coordinates, and no time.
[[nodiscard]] Snapshot particle_snapshot(std::size_t dimensions = 3);

/// The value of an input at a position.
using Sampler = std::function<double(const expression::Input&, const std::array<double, 3>&)>;

/// The node's value at the origin. Derivatives are differences over a unit step, so exact for linear fields.
[[nodiscard]] double evaluate(const expression::Graph& graph, expression::NodeId id, const Sampler& sample);

} // namespace isobin::test
