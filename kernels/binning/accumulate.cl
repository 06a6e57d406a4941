// Exact sums. A bin is one long integer that spans the exponent range, and each contribution is added at
// its place in it, so the order of additions cannot matter.
//
// In global memory, the words that hold one 32-bit digit of one series form a plane: a 64-bit word for each
// slot and each copy. Planes come from a pool when a digit is first used. With WINDOWED, a work-group keeps
// a few neighbouring digits of each series in local memory, around those of its first contribution, and
// adds them to its copy at the end.
//
// Defines: SERIES_COUNT; COUNTS (1 if series 0 is a count); WINDOWED; WINDOW_DIGITS; DIGIT_COUNT; UNIT_BIAS.

#define DIGIT_SPAN (DOUBLE ? 3 : 2) // Digits that one contribution touches.
#define TOP_EXPONENT 990            // Larger sums round to infinity anyway.
#define COUNT_DIGIT (UNIT_BIAS / 32)
#define NO_BASE (-1000)
#define WINDOW_ROWS (SERIES_COUNT * WINDOW_DIGITS - (COUNTS ? WINDOW_DIGITS - 1 : 0))

#if SERIES_COUNT <= 8
#define EACH_SERIES _Pragma("unroll") for
#else
#define EACH_SERIES for
#endif

// A lone work-item has wide words, which never carry. Shared words have 32 bits, because GPUs add those
// natively; they start in the middle of their range, so that sums near zero do not carry either.
#if SOLO
typedef long window_word;
#define WINDOW_ZERO 0
#else
typedef uint window_word;
#define WINDOW_ZERO 0x80000000u
#endif

enum { TALLY_INVALID, TALLY_GHOST, TALLY_BAD_GEOMETRY, TALLY_LOWER_DIMENSION, TALLY_TWISTED, TALLY_COUNT };

typedef struct {
    global long* words;      // Of this work-group's copy.
    global int* owners;      // The key of each plane, or -1. The entry after the last is set if none is free.
    global const int* known; // The plane of each key, as far as earlier launches found it, or -1.
    global int* found;       // What `known` will be for the next launch.
    uint plane_count;
    uint slot_count;
    uint copy_count;
} Planes;

typedef struct {
    Planes planes;
    local window_word* window; // Of this work-item's replica.
    local int* bases;          // The lowest digit of each series' window.
    local uint* tallies;
    uint replica_count;
    uint row_words;
    int base[SERIES_COUNT]; // `bases`, as far as this work-item has needed them.
} Accumulator;

static __attribute__((noinline)) int claim_plane(global int* owners, global int* found, uint plane_count,
                                                 int key) {
    for (uint plane = 0; plane < plane_count; ++plane) {
        const int owner = atomic_cmpxchg(&owners[plane], -1, key);
        if (owner == -1 || owner == key) {
            atomic_xchg(&found[key], (int)plane);
            return (int)plane;
        }
    }
    atomic_xchg(&owners[plane_count], key);
    return 0;
}

INLINE void add_global(const Planes* planes, int series, int digit, uint slot, long word) {
    if (word != 0) {
        const int key = series * DIGIT_COUNT + digit;
        int plane = planes->known[key];
        if (plane < 0) {
            plane = claim_plane(planes->owners, planes->found, planes->plane_count, key);
        }
        atom_add(&planes->words[((size_t)plane * planes->slot_count + slot) * planes->copy_count], word);
    }
}

INLINE uint first_row(int series) {
    return series * WINDOW_DIGITS - (COUNTS && series > 0 ? WINDOW_DIGITS - 1 : 0);
}

INLINE void tally(Accumulator* sums, int kind) {
#if SOLO
    ++sums->tallies[kind];
#else
    atomic_inc(&sums->tallies[kind]);
#endif
}

INLINE void add_count(Accumulator* sums, uint slot) {
#if !WINDOWED
    add_global(&sums->planes, 0, COUNT_DIGIT, slot, 1);
#elif SOLO
    ++sums->window[slot];
#else
    atomic_inc(&sums->window[slot * sums->replica_count]);
#endif
}

// Where multiples of one power of two go.
typedef struct {
    int digit; // Negative if they are too small for any float64.
    uint shift;
    uint level; // Of `digit` in the window; too large if they do not fit it.
} Place;

INLINE bool fits_window(uint level) {
    return WINDOWED && level <= WINDOW_DIGITS - DIGIT_SPAN;
}

// `is_used` is false if only zero will be added, which must not decide where the window lies.
INLINE Place place_of(Accumulator* sums, int series, int exponent, bool is_used) {
    const int position = (COUNTS ? exponent : min(exponent, TOP_EXPONENT)) + UNIT_BIAS;
    Place place;
    place.digit = position >> 5;
    place.shift = position & 31;
    place.level = place.digit - sums->base[series];
    if (WINDOWED && !fits_window(place.level) && is_used && sums->base[series] == NO_BASE) {
        const int wanted = max(place.digit - (WINDOW_DIGITS - DIGIT_SPAN) / 2, 0);
        const int earlier = atomic_cmpxchg(&sums->bases[series], NO_BASE, wanted);
        sums->base[series] = earlier == NO_BASE ? wanted : earlier;
        place.level = place.digit - sums->base[series];
    }
    return place;
}

#if WINDOWED && !SOLO
// Adds a signed number to a shared word, and returns the carry: -1, 0 or 1.
INLINE int add_signed(local uint* word, int amount) {
    const uint before = atomic_add(word, (uint)amount);
    return (amount >> 31) + (before + (uint)amount < before);
}

INLINE uint add_unsigned(local uint* word, uint amount) {
    const uint before = atomic_add(word, amount);
    return before + amount < before;
}
#endif

// Adds `amount` times the place's power of two. |amount| < 2^(UNIT_BITS - 1) - 2.
INLINE void deposit(Accumulator* sums, int series, Place place, uint slot, units amount) {
    const ulong shifted = (ulong)(long)amount << place.shift;
    const uint low = (uint)shifted;
#if DOUBLE
    const uint middle = (uint)(shifted >> 32);
    const int high = (int)(amount >> 33) >> (31 - place.shift);
#else
    const int high = (int)(shifted >> 32);
#endif
#if WINDOWED
    if (fits_window(place.level)) {
        const uint stride = sums->row_words;
        local window_word* word = sums->window + (first_row(series) + place.level) * stride +
                                  slot * (SOLO ? 1 : sums->replica_count);
#if SOLO
        word[0] += low;
#if DOUBLE
        word[stride] += middle;
#endif
        word[(DIGIT_SPAN - 1) * stride] += high;
#else
        uint carried = add_unsigned(word, low);
#if DOUBLE
        carried = (middle + carried < carried) + add_unsigned(word + stride, middle + carried);
#endif
        int carry = add_signed(word + (DIGIT_SPAN - 1) * stride, high + (int)carried);
        for (uint above = DIGIT_SPAN; carry != 0; ++above) {
            if (place.level + above == WINDOW_DIGITS) {
                add_global(&sums->planes, series, place.digit + above, slot, carry);
                break;
            }
            carry = add_signed(word + above * stride, carry);
        }
#endif
        return;
    }
#endif
    if (amount != 0 && place.digit >= 0) {
        add_global(&sums->planes, series, place.digit, slot, low);
#if DOUBLE
        add_global(&sums->planes, series, place.digit + 1, slot, middle);
#endif
        add_global(&sums->planes, series, place.digit + DIGIT_SPAN - 1, slot, high);
    }
}

// Adds value * 2^exponent, for a finite value.
INLINE void add_real(Accumulator* sums, int series, uint slot, real value, int exponent) {
    const units bits = as_units(value);
    const units hidden_bit = (units)1 << FRACTION_BITS;
    const int stored = exponent_of(value);
    const units mantissa = (bits & (hidden_bit - 1)) | (stored > -MAX_EXPONENT ? hidden_bit : 0);
    const Place place =
        place_of(sums, series, max(stored, 1 - MAX_EXPONENT) - FRACTION_BITS + exponent, mantissa != 0);
    deposit(sums, series, place, slot, bits < 0 ? -mantissa : mantissa);
}

// Every work-item calls this, and then waits at a barrier.
INLINE void open_accumulator(Accumulator* sums, local window_word* window, uint replica_count,
                             local int* bases, local uint* tallies) {
    const uint item = get_local_id(0);
    sums->replica_count = replica_count;
    sums->row_words = sums->planes.slot_count * replica_count;
    sums->window = window + (item & (replica_count - 1));
    sums->bases = bases;
    sums->tallies = tallies;
    EACH_SERIES(int series = 0; series < SERIES_COUNT; ++series) {
        sums->base[series] = NO_BASE;
    }
    for (uint i = item; WINDOWED && i < WINDOW_ROWS * sums->row_words; i += get_local_size(0)) {
        window[i] = WINDOW_ZERO;
    }
    for (uint i = item; i < SERIES_COUNT; i += get_local_size(0)) {
        bases[i] = COUNTS && i == 0 ? COUNT_DIGIT : NO_BASE;
    }
    for (uint i = item; i < TALLY_COUNT; i += get_local_size(0)) {
        tallies[i] = 0;
    }
}

// Every work-item calls this, after a barrier.
INLINE void close_accumulator(Accumulator* sums, local const window_word* window, global ulong* tallies) {
    const uint item = get_local_id(0);
    const uint slot_count = sums->planes.slot_count;
    for (uint i = item; WINDOWED && i < WINDOW_ROWS * slot_count; i += get_local_size(0)) {
        const uint row = i / slot_count;
        const int series = (row + (COUNTS ? WINDOW_DIGITS - 1 : 0)) / WINDOW_DIGITS;
        long word = 0;
        for (uint replica = 0; replica < sums->replica_count; ++replica) {
            // Each work-item starts at another replica, and so in another bank.
            const uint turned = (replica + item) & (sums->replica_count - 1);
            word += (long)window[i * sums->replica_count + turned] - WINDOW_ZERO;
        }
        add_global(&sums->planes, series, sums->bases[series] + row - first_row(series), i % slot_count,
                   word);
    }
    for (uint i = item; i < TALLY_COUNT; i += get_local_size(0)) {
        if (sums->tallies[i] != 0) {
            atom_add(&tallies[i], (ulong)sums->tallies[i]);
        }
    }
}
