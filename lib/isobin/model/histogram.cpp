#include "isobin/model/histogram.hpp"

namespace isobin {

std::size_t HistogramLayout::invalid_slot() const {
    std::size_t slots = 1;
    for (const HistogramAxis& axis : axes) {
        slots *= axis.bins.slot_count();
    }
    return slots;
}

Tallies& Tallies::operator+=(const Tallies& other) {
    invalid += other.invalid;
    ghost += other.ghost;
    bad_geometry += other.bad_geometry;
    lower_dimension += other.lower_dimension;
    twisted += other.twisted;
    return *this;
}

HistogramSums::HistogramSums(const HistogramLayout& layout)
    : bins(layout.slot_count()),
      cumulative(layout.axes.size() == 1 ? layout.axes[0].bins.edges().size() : 0) {}

HistogramSums& HistogramSums::operator+=(const HistogramSums& other) {
    bins += other.bins;
    cumulative += other.cumulative;
    tallies += other.tallies;
    element_count += other.element_count;
    return *this;
}

} // namespace isobin
