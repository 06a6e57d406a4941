// Bins split cells by clipping each piece: by the cuts of `where`, then into the bins of the first of two
// axes. What remains is shared among the bins of the last axis by its moments, which integrate any linear
// weight exactly.
// Defines: IS_LINEAR(series), which tells whether a series' integrand varies within a piece.

#define LAST_AXIS (AXIS_COUNT - 1)
#define PENDING_COUNT 4
#define NO_SLOT UINT_MAX

// One piece's part of an axis. Its values are scaled and then taken relative to the first, as are the edges.
typedef struct {
    real scale;
    real reference;
    uint first_slot;
    uint last_slot;
} Reach;

// A cell on its way into the sums.
typedef struct {
    Accumulator* sums; // Null if only `is_kept` is wanted.
    const Axis* axes;
    Reach reaches[AXIS_COUNT];
    real4 piece[SERIES_COUNT]; // The Amounts of the piece in hand.
    Place places[SERIES_COUNT];
    real remainders[SERIES_COUNT]; // Fractions of a unit, passed on so that many small parts lose nothing.
    real cut_away;                 // As a share of the piece in hand.
    bool is_kept;
} Work;

// A cell's parts meet in a few neighbouring slots, so they are added up before they are deposited.
typedef struct {
    uint slots[PENDING_COUNT];
    units amounts[PENDING_COUNT][SERIES_COUNT];
} Pending;

INLINE real lane_of(const lanes* v, int piece) {
    return ((const real*)v)[piece];
}

INLINE real4 piece_corners(const Corners* v, int piece) {
    return (real4)(lane_of(&v->at[0], piece), lane_of(&v->at[1], piece), lane_of(&v->at[2], piece),
                   lane_of(&v->at[3], piece));
}

INLINE void flush(Work* work, Pending* pending, uint entry) {
    if (pending->slots[entry] != NO_SLOT) {
        deposit(work->sums, work->places, pending->slots[entry], pending->amounts[entry]);
    }
}

INLINE void give(Work* work, Pending* pending, uint row, uint column, Moments moments) {
    const uint slot = row * (work->axes[LAST_AXIS].header.bin_count + 2) + column;
    const uint entry = (2 * row + (AXIS_COUNT == 2 ? column & 1 : column)) % PENDING_COUNT;
    if (pending->slots[entry] != slot) {
        flush(work, pending, entry);
        pending->slots[entry] = slot;
        EACH_SERIES(int series = 0; series < SERIES_COUNT; ++series) {
            pending->amounts[entry][series] = 0;
        }
    }
    EACH_SERIES(int series = 0; series < SERIES_COUNT; ++series) {
        const real4 terms =
            work->piece[series] * (IS_LINEAR(series) ? moments.weights : (real4)(moments.size));
        const real part = IS_LINEAR(series) ? (terms.x + terms.y) + (terms.z + terms.w) : terms.x;
        const real amount = part + work->remainders[series];
        const units whole = (units)amount;
        work->remainders[series] = amount - (real)whole;
        pending->amounts[entry][series] += whole;
    }
}

// The upper edge of a slot.
INLINE real level_of(const Work* work, int axis, uint slot) {
    const Edge edge = edge_at(&work->axes[axis], slot, work->reaches[axis].scale);
    return (edge.high - work->reaches[axis].reference) + edge.low;
}

INLINE void share_out(Work* work, Pending* pending, uint row, Simplex simplex) {
    const Simplex s = sorted(simplex, LAST_AXIS, 1);
    const uint last = work->reaches[LAST_AXIS].last_slot;
    uint slot = work->reaches[LAST_AXIS].first_slot;
    // A part may begin many bins above its piece.
    for (uint high = last; AXIS_COUNT + CUT_COUNT > 1 && slot + 2 < high;) {
        const uint middle = (slot + high) / 2;
        const bool is_above = s.a.values[LAST_AXIS] >= level_of(work, LAST_AXIS, middle);
        slot = is_above ? middle + 1 : slot;
        high = is_above ? high : middle;
    }
    const Moments total = moments_of(s);
    Moments given = {0, (real4)(0)};
    while (slot < last && level_of(work, LAST_AXIS, slot) <= s.a.values[LAST_AXIS]) {
        ++slot;
    }
#pragma unroll 1
    for (bool is_done = false; !is_done; ++slot) {
        const real level = slot < last ? level_of(work, LAST_AXIS, slot) : (real)INFINITY;
        is_done = level >= s.d.values[LAST_AXIS];
        Moments below = total;
        if (!is_done) {
            below = moments_below(s, LAST_AXIS, level);
            below.size = lesser(greater(below.size, given.size), total.size);
            below.weights = LESSER(GREATER(below.weights, given.weights), total.weights);
        }
        const Moments between = {below.size - given.size, below.weights - given.weights};
        give(work, pending, row, slot, between);
        given = below;
    }
}

INLINE void with_0_cuts(Work* work, Pending* pending, Simplex simplex) {
    work->is_kept |= simplex.size > 0;
    if (!work->sums) {
        return;
    }
#if AXIS_COUNT == 1
    share_out(work, pending, 0, simplex);
#else
    const Reach reach = work->reaches[0];
    const Simplex s = sorted(simplex, 0, 1);
    real lower = -(real)INFINITY;
#pragma unroll 1
    for (uint row = reach.first_slot; row <= reach.last_slot; ++row) {
        const real upper = row < reach.last_slot ? level_of(work, 0, row) : (real)INFINITY;
        // The last row is all that is not below its lower edge, even if rounding made the part constant
        // there.
        const real bottom = lower > s.a.values[0] ? lower : -(real)INFINITY;
        Strip below = clipped(s, 0, 1, upper);
        EACH_PART(below) {
            Strip slab = clipped(sorted(below.next, 0, -1), 0, -1, bottom);
            EACH_PART(slab) {
                share_out(work, pending, row, slab.next);
            }
        }
        if (upper >= s.d.values[0] && upper > s.a.values[0]) {
            break;
        }
        lower = upper;
    }
#endif
}

// OpenCL C has no recursion, so each cut has a function of its own.
#define DEFINE_CUT(name, cut, then)                                                                          \
    INLINE void name(Work* work, Pending* pending, Simplex simplex) {                                        \
        Strip strip = clipped(sorted(simplex, AXIS_COUNT + cut, 1), AXIS_COUNT + cut, 1, 0);                 \
        work->cut_away += greater(simplex.size - size_of(&strip), 0);                                        \
        EACH_PART(strip) {                                                                                   \
            then(work, pending, strip.next);                                                                 \
        }                                                                                                    \
    }
#if CUT_COUNT >= 1
DEFINE_CUT(with_1_cuts, 0, with_0_cuts)
#endif
#if CUT_COUNT >= 2
DEFINE_CUT(with_2_cuts, 1, with_1_cuts)
#endif
#if CUT_COUNT >= 3
DEFINE_CUT(with_3_cuts, 2, with_2_cuts)
#endif
#if CUT_COUNT >= 4
DEFINE_CUT(with_4_cuts, 3, with_3_cuts)
#endif
#define NAMED_BY(count) with_##count##_cuts
#define WITH_CUTS(count) NAMED_BY(count)

INLINE void carry(Simplex* s, int index, real4 values) {
    s->a.values[index] = values.x;
    s->b.values[index] = values.y;
    s->c.values[index] = values.z;
    s->d.values[index] = values.w;
}

INLINE real4 near_value_exponent(real4 values, real* scale) {
    const real4 sizes = fabs(values);
    *scale = power_of_two(
        -scale_exponent(greater(greater(sizes.x, sizes.y), greater(sizes.z, sizes.w)), VALUE_EXPONENT));
    return values * *scale;
}

// A whole piece, carrying its cuts; its axes are zero.
INLINE Simplex simplex_of(const Corners* cuts, int piece) {
    Simplex s;
    s.size = 1;
    EACH_CARRIED(i) {
        const int corner = i - BARYCENTRIC;
        real scale;
        carry(&s, i,
              i >= AXIS_COUNT && i < BARYCENTRIC
                  ? near_value_exponent(piece_corners(&cuts[i - AXIS_COUNT], piece), &scale)
                  : (real4)(corner == 0, corner == 1, corner == 2, corner == 3));
    }
    return s;
}

// The parts of a sample that are looked up by piece. Copying them lets the rest stay in registers.
typedef struct {
    lanes volumes;
    Corners cuts[CUT_COUNT + 1];
} Pieces;

INLINE void copy_pieces(const Sample* sample, Pieces* pieces) {
    pieces->volumes = sample->shape.volumes * sample->keep;
#pragma unroll
    for (int cut = 0; cut < CUT_COUNT; ++cut) {
        pieces->cuts[cut] = sample->cuts[cut].corners;
    }
}

INLINE bool is_partly_kept(const Sample* sample) {
    Pieces pieces;
    copy_pieces(sample, &pieces);
    Work work;
    work.sums = 0;
    work.cut_away = 0;
    work.is_kept = false;
    for (int piece = 0; piece < PIECE_COUNT && !work.is_kept; ++piece) {
        if (lane_of(&pieces.volumes, piece) > 0) {
            WITH_CUTS(CUT_COUNT)(&work, 0, simplex_of(pieces.cuts, piece));
        }
    }
    return work.is_kept;
}

INLINE void bin_sample(Accumulator* sums, const Axis* axes, const Sample* sample) {
    if (!set_aside(sums, sample)) {
        return;
    }
    Work work;
    Amounts amounts[SERIES_COUNT];
    find_amounts(sums, sample, amounts, work.places);
#if SMALL_JOINT
    if (bin_small_joint(sums, axes, sample, amounts, work.places)) {
        return;
    }
#endif
    work.sums = sums;
    work.axes = axes;
    work.is_kept = false;
    Pending pending;
    vstore4((uint4)(NO_SLOT), 0, pending.slots);
    Pieces pieces;
    copy_pieces(sample, &pieces);
    Corners values[AXIS_COUNT];
#pragma unroll
    for (int axis = 0; axis < AXIS_COUNT; ++axis) {
        values[axis] = sample->axes[axis].corners;
    }
    Corners integrals[SERIES_COUNT];
    EACH_SERIES(int series = 0; series < SERIES_COUNT; ++series) {
        integrals[series] = amounts[series].corners;
        work.remainders[series] = 0;
    }

    real excluded = 0;
#pragma unroll 1
    for (int piece = 0; piece < PIECE_COUNT; ++piece) {
        const real volume = lane_of(&pieces.volumes, piece);
        if (volume == 0) {
            continue;
        }
        Simplex simplex = simplex_of(pieces.cuts, piece);
#pragma unroll
        for (int axis = 0; axis < AXIS_COUNT; ++axis) {
            const real4 v = piece_corners(&values[axis], piece);
            Reach* reach = &work.reaches[axis];
            reach->first_slot = slot_of(&axes[axis], lesser(lesser(v.x, v.y), lesser(v.z, v.w)));
            reach->last_slot = slot_of(&axes[axis], greater(greater(v.x, v.y), greater(v.z, v.w)));
            const real4 near = near_value_exponent(v, &reach->scale);
            reach->reference = near.x;
            carry(&simplex, axis, near - near.x);
        }
        EACH_SERIES(int series = 0; series < SERIES_COUNT; ++series) {
            work.piece[series] = IS_LINEAR(series) ? piece_corners(&integrals[series], piece)
                                                   : (real4)(lane_of(&integrals[series].at[0], piece));
        }
        work.cut_away = 0;
        WITH_CUTS(CUT_COUNT)(&work, &pending, simplex);
        excluded = fma(volume, work.cut_away, excluded);
    }
#pragma unroll 1
    for (uint entry = 0; entry < PENDING_COUNT; ++entry) {
        flush(&work, &pending, entry);
    }
    if (excluded > 0) {
        add_real(sums, 0, sums->planes.slot_count - 1, excluded, sample->shape.volume_exponent);
    }
}
