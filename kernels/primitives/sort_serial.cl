// A radix sort pass in which one work-item walks through each segment, for CPUs.

#if GROUP_SIZE == 1

GROUP_KERNEL void count_digits(COUNT_PARAMETERS) {
    const Segment segment = segment_at(split, get_group_id(0));
    keys += key_start + segment.first;
    uint tally[DIGITS];
    for (uint d = 0; d < DIGITS; ++d) {
        tally[d] = 0;
    }
    for (ulong i = 0; i < segment.length; ++i) {
        ++tally[digit_of(keys[i], digit)];
    }
    for (uint d = 0; d < DIGITS; ++d) {
        counts[table_slot(d)] = tally[d];
    }
}

GROUP_KERNEL void scatter(SCATTER_PARAMETERS) {
    const Segment segment = segment_at(split, get_group_id(0));
    ulong next[DIGITS];
    for (uint d = 0; d < DIGITS; ++d) {
        next[d] = places[table_slot(d)];
    }
    for (ulong i = segment.first; i < segment.first + segment.length; ++i) {
        const KEY key = keys[key_start + i];
        const ulong place = next[digit_of(key, digit)]++;
        sorted_keys[sorted_key_start + place] = key;
        if (HAS_VALUES) {
            sorted_values[sorted_value_start + place] = values[value_start + i];
        }
    }
}

#endif
