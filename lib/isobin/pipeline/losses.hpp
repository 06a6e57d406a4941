#pragma once

#include "isobin/model/histogram.hpp"
#include "isobin/pipeline/observer.hpp"

namespace isobin::pipeline {

/// Tells `observer` of the elements that a histogram could not bin, and if its bits depend on the device.
/// `device_count` different ones made its sums.
void warn_of_losses(const HistogramLayout& layout, const Tallies& tallies, std::size_t device_count,
                    Observer& observer);

} // namespace isobin::pipeline
