// Bins split cells on one axis, when nothing cuts them and every integrand is constant on each piece.

INLINE bool is_partly_kept(const Sample* sample) {
    return weighted_sum(sample->shape.volumes, sample->keep) > 0;
}

INLINE void bin_sample(Accumulator* sums, const Axis* axes, const Sample* sample) {
    if (!set_aside(sums, sample)) {
        return;
    }
    Amounts amounts[SERIES_COUNT];
    Place places[SERIES_COUNT];
    find_amounts(sums, sample, amounts, places);
    units totals[SERIES_COUNT];
    units given[SERIES_COUNT];
    units parts[SERIES_COUNT];
    EACH_SERIES(int series = 0; series < SERIES_COUNT; ++series) {
        totals[series] = (units)sum_of(amounts[series].corners.at[0]);
        given[series] = 0;
    }

    const Value* value = &sample->axes[0];
    const uint first = slot_of(axes, value->low);
    const uint last = slot_of(axes, value->high);
    if (first < last) {
        StoredEdge next = stored_edge(axes, first);
        const real scale = power_of_two(-scale_exponent(value->magnitude, VALUE_EXPONENT));
        const Spline spline = spline_of(scaled_corners(value->corners, scale));
#pragma unroll 1
        for (uint slot = first; slot < last; ++slot) {
            const Edge edge = scaled_edge(axes, next, scale);
            next = stored_edge(axes, slot + 1);
            const lanes shares = share_below(&spline, (lanes)(edge.high), edge.low);
            EACH_SERIES(int series = 0; series < SERIES_COUNT; ++series) {
                units below = (units)weighted_sum(amounts[series].corners.at[0], shares);
                below = amounts[series].is_positive ? min(max(below, given[series]), totals[series]) : below;
                parts[series] = below - given[series];
                given[series] = below;
            }
            deposit(sums, places, slot, parts);
        }
    }
    EACH_SERIES(int series = 0; series < SERIES_COUNT; ++series) {
        parts[series] = totals[series] - given[series];
    }
    deposit(sums, places, last, parts);
}
