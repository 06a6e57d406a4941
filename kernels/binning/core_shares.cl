// Bins split cells on one axis, when nothing cuts them and every integrand is constant on each piece.
//
// The share of a tetrahedron below t is a cubic spline in t, with the sorted corner values as knots. Its
// coefficients are found once for a cell, so an edge costs no division and no branch.

// Within two units in the last place, for TINY <= x <= 2^(VALUE_EXPONENT + 3). Newton's method from a guess
// made of the bits is as reproducible as a division, and cheaper.
INLINE lanes reciprocal(lanes x) {
#if DOUBLE && PIECE_COUNT > 1
    lanes r = as_double8(0x7fde623822fc16e6L - as_long8(x));
#elif DOUBLE
    lanes r = as_double(0x7fde623822fc16e6L - as_long(x));
#elif PIECE_COUNT > 1
    lanes r = as_float8(0x7ef311c7 - as_int8(x));
#else
    lanes r = as_float(0x7ef311c7 - as_int(x));
#endif
#pragma unroll
    for (int step = 0; step < 1 + DOUBLE; ++step) {
        const lanes error = fma(-x, r, (lanes)(1));
        r = fma(r, fma(error, error, error), r);
    }
    return fma(r, fma(-x, r, (lanes)(1)), r);
}

typedef struct {
    lanes knots[3];          // The three lowest corner values.
    lanes inverse_widths[3]; // Of the spans that start at them.
    lanes first;             // The share that lies in the first span,
    lanes middle[3];         // the coefficients of u, u^2 and u^3 in the second,
    lanes last;              // and the share in the third.
} Spline;

INLINE void order(lanes* a, lanes* b) {
    const lanes low = lesser_lanes(*a, *b);
    *b = greater_lanes(*a, *b);
    *a = low;
}

// Every span is TINY wider than it should be. Ties then need no case of their own, and a constant piece
// becomes a step.
INLINE Spline spline_of(Corners corners) {
    lanes a = corners.at[0], b = corners.at[1], c = corners.at[2], d = corners.at[3];
    order(&a, &d);
    order(&b, &c);
    order(&a, &b);
    order(&c, &d);
    order(&b, &c);
    const lanes ab = (b - a) + TINY, bc = (c - b) + TINY, cd = (d - c) + TINY;
    const lanes per_ac = reciprocal(ab + bc), per_bd = reciprocal(bc + cd), per_ad = reciprocal(ab + bc + cd);
    const lanes ab_of_ac = ab * per_ac, bc_of_ac = bc * per_ac, bc_of_ad = bc * per_ad;

    Spline spline;
    spline.knots[0] = a;
    spline.knots[1] = b;
    spline.knots[2] = c;
    spline.inverse_widths[0] = reciprocal(ab);
    spline.inverse_widths[1] = reciprocal(bc);
    spline.inverse_widths[2] = reciprocal(cd);
    spline.first = ab_of_ac * (ab * per_ad);
    spline.middle[0] = ab_of_ac * (3 * bc_of_ad);
    spline.middle[1] = bc_of_ac * (3 * bc_of_ad);
    spline.middle[2] = -bc_of_ad * fma(bc, per_bd, bc_of_ac);
    // Summed as share_below() sums, so that a piece wholly below an edge has a share of exactly 1.
    spline.last = 1 - ((spline.middle[2] + spline.middle[1] + spline.middle[0]) + spline.first);
    return spline;
}

// How far through a span the edge is, from 0 to 1.
INLINE lanes progress(const Spline* spline, int span, Edge edge) {
    const lanes u = ((edge.high - spline->knots[span]) + edge.low) * spline->inverse_widths[span];
    return lesser_lanes(greater_lanes(u, (lanes)(0)), (lanes)(1));
}

INLINE lanes share_below(const Spline* spline, Edge edge) {
    const lanes u = progress(spline, 0, edge), v = progress(spline, 1, edge), w = progress(spline, 2, edge);
    const lanes middle = fma(fma(spline->middle[2], v, spline->middle[1]), v, spline->middle[0]);
    const lanes lower = fma(middle, v, (spline->first * u) * (u * u));
    return fma(spline->last, w * fma(w, w - 3, (lanes)(3)), lower);
}

INLINE bool is_partly_kept(const Sample* sample) {
    return weighted_sum(sample->shape.volumes, sample->keep) > 0;
}

INLINE void bin_sample(Accumulator* sums, const Axis* axes, const Sample* sample) {
    if (!set_aside(sums, sample)) {
        return;
    }
    lanes pieces[SERIES_COUNT];
    Place places[SERIES_COUNT];
    bool rises[SERIES_COUNT];
    units totals[SERIES_COUNT];
    units given[SERIES_COUNT];
    EACH_SERIES(int series = 0; series < SERIES_COUNT; ++series) {
        const Amounts amounts = amounts_of(sample, series);
        pieces[series] = amounts.corners.at[0];
        places[series] = place_of(sums, series, amounts.exponent, amounts.is_used);
        rises[series] = amounts.is_positive;
        totals[series] = (units)sum_of(pieces[series]);
        given[series] = 0;
    }

    const Value* value = &sample->axes[0];
    const uint first = slot_of(axes, value->low);
    const uint last = slot_of(axes, value->high);
    if (first < last) {
        const real scale = power_of_two(-scale_exponent(value->magnitude, VALUE_EXPONENT));
        const Spline spline = spline_of(scaled_corners(value->corners, scale));
#pragma unroll 1
        for (uint slot = first; slot < last; ++slot) {
            const lanes shares = share_below(&spline, edge_at(axes, slot, scale));
            EACH_SERIES(int series = 0; series < SERIES_COUNT; ++series) {
                units below = (units)weighted_sum(pieces[series], shares);
                below = rises[series] ? min(max(below, given[series]), totals[series]) : below;
                deposit(sums, series, places[series], slot, below - given[series]);
                given[series] = below;
            }
        }
    }
    EACH_SERIES(int series = 0; series < SERIES_COUNT; ++series) {
        deposit(sums, series, places[series], last, totals[series] - given[series]);
    }
}
