// Clears the first word_count words of the accumulators. Any 1-D launch shape is valid.
kernel void initialise(global long* words, ulong word_count) {
    const ulong span = get_local_size(0) * 16;
    for (ulong start = get_group_id(0) * span; start < word_count; start += get_num_groups(0) * span) {
        const ulong stop = min(start + span, word_count);
        for (ulong i = start + get_local_id(0); i < stop; i += get_local_size(0)) {
            words[i] = 0;
        }
    }
}
