// Moves tiles of a row between global memory and the work-items of a group.
// Needs LANES (2, 4 or 8) and VECTORS. A work-item holds VECTORS vectors of LANES elements, and
// neighbouring work-items hold neighbouring vectors. Strides and alignment change only how those are
// loaded, never which elements are added together.

#define JOIN_TOKENS(a, b) a##b
#define JOIN(a, b) JOIN_TOKENS(a, b)
#define TILE (GROUP_SIZE * VECTORS * LANES)

typedef JOIN(T, LANES) Vector;

typedef union {
    Vector vector;
    T lane[LANES];
} Lanes;

typedef struct {
    ulong start;
    ulong stride;
    ulong pitch;
} Layout;

INLINE ulong place(Layout layout, ulong row, ulong element) {
    return layout.start + row * layout.pitch + element * layout.stride;
}

// The position in the tile of the work-item's k-th vector.
INLINE uint vector_index(uint k) {
    return k * GROUP_SIZE + get_local_id(0);
}

// NVIDIA's compiler turns vloadn into scalar loads, so aligned tiles go through a vector pointer.
INLINE bool is_aligned_tile(global const T* first, ulong stride, ulong remaining) {
    return stride == 1 && remaining >= TILE && (size_t)first % sizeof(Vector) == 0;
}

// Elements from number `remaining` on are not read, and become `padding`.
INLINE void load_tile(Vector* tile, global const T* first, ulong stride, ulong remaining, T padding) {
    if (is_aligned_tile(first, stride, remaining)) {
        UNROLLED for (uint k = 0; k < VECTORS; ++k) {
            tile[k] = ((global const Vector*)first)[vector_index(k)];
        }
        return;
    }
    UNROLLED for (uint k = 0; k < VECTORS; ++k) {
        Lanes lanes;
        UNROLLED for (uint lane = 0; lane < LANES; ++lane) {
            const uint i = vector_index(k) * LANES + lane;
            lanes.lane[lane] = i < remaining ? first[i * stride] : padding;
        }
        tile[k] = lanes.vector;
    }
}

INLINE void store_tile(const Vector* tile, global T* first, ulong stride, ulong remaining) {
    if (is_aligned_tile(first, stride, remaining)) {
        UNROLLED for (uint k = 0; k < VECTORS; ++k) {
            ((global Vector*)first)[vector_index(k)] = tile[k];
        }
        return;
    }
    UNROLLED for (uint k = 0; k < VECTORS; ++k) {
        const Lanes lanes = {tile[k]};
        UNROLLED for (uint lane = 0; lane < LANES; ++lane) {
            const uint i = vector_index(k) * LANES + lane;
            if (i < remaining) {
                first[i * stride] = lanes.lane[lane];
            }
        }
    }
}
