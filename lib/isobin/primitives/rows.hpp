// Reduce and scan of checked operands, between Launcher::begin and Launcher::end.
#pragma once

#include "isobin/primitives/operands.hpp"

namespace isobin::primitives::detail {

[[nodiscard]] constexpr unsigned result_count(Reduction reduction) noexcept {
    return reduction == Reduction::min_max ? 2 : 1;
}

void enqueue_reduce(Launcher& launcher, Reduction reduction, const Shape& shape, const Operand& input,
                    const Operand& output);

void enqueue_scan(Launcher& launcher, Scan kind, const Shape& shape, const Operand& input,
                  const Operand& output);

} // namespace isobin::primitives::detail
