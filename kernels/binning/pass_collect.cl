// Collects the values on one axis of the valid, kept particles that lie in chosen slots, in no order.
// Launch any number of groups of GROUP_SIZE. cursors[slot] is where the slot's next value goes, and `wanted`
// says which slots have room. Nothing is written past `capacity`.

struct Pass {
    Axis slots;
    uint axis;
    global const uchar* wanted;
    global uint* cursors;
    global real* values;
    uint capacity;
};

INLINE void visit(Pass* pass, const Sample* sample) {
    const real value = pass->axis == 0 ? sample->axes[0] : sample->axes[AXIS_COUNT - 1];
    const uint slot = slot_of(&pass->slots, value);
    if (is_valid(sample) && sample->is_kept && pass->wanted[slot] != 0) {
        const uint position = atomic_inc(&pass->cursors[slot]);
        if (position < pass->capacity) {
            pass->values[position] = value;
        }
    }
}

INLINE void note(Pass* pass, int tally_kind) {}

PASS_KERNEL collect(WALK_PARAMETERS, global const uchar* restrict slots, uint axis, global const uchar* wanted,
                    global uint* cursors, global real* values, uint capacity) {
    local uint guide[GUIDE_SIZE];
    Pass pass = {open_axis(slots, 0, guide), axis, wanted, cursors, values, capacity};
    barrier(CLK_LOCAL_MEM_FENCE);
    const Walk walk = WALK_ARGUMENTS;
    walk_tiles(&pass, walk);
}
