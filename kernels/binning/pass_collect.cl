// Collects the values of the valid, kept particles in the slots that `wanted` marks, in no order.
// Launch any number of groups of GROUP_SIZE. *cursor counts them; none is written past `capacity`.

struct Pass {
    Axis slots;
    global const uchar* wanted;
    global uint* cursor;
    global real* values;
    uint capacity;
};

INLINE void visit(Pass* pass, const Sample* sample) {
    if (is_valid(sample) && sample->is_kept && pass->wanted[slot_on(&pass->slots, sample, 0)] != 0) {
        const uint position = atomic_inc(pass->cursor);
        if (position < pass->capacity) {
            pass->values[position] = sample->axes[0];
        }
    }
}

INLINE void note(Pass* pass, int tally_kind) {}

PASS_KERNEL collect(WALK_PARAMETERS, global const uchar* restrict slots, global const uchar* restrict wanted,
                    global uint* cursor, global real* values, uint capacity) {
    local uint guide[GUIDE_SIZE];
    Pass pass = {open_axis(slots, 0, guide), wanted, cursor, values, capacity};
    barrier(CLK_LOCAL_MEM_FENCE);
    const Walk walk = WALK_ARGUMENTS;
    walk_tiles(&pass, walk);
}
