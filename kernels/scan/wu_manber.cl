// Parallel Wu-Manber. src/wu_manber/group.rs describes the tables.
//
// Tunables, from the host:
//   TILES_PER_ITEM   first-level probes that a work-item has in flight
//   MAX_GROUP_SIZE   the largest work-group
//   DIRECT_STARTS    start positions for each work-item that compares needles directly
//
// A work-group first probes all its tiles and lists the few that pass in local memory. Then its
// work-items share that list, so that they follow candidates side by side and not one in a warp.

// src/engine/opencl/resident.rs writes this.
typedef struct {
    uint window, block, stride;
    uint block_hash[4], word_shift, bit_shifts[2];
    uint shift_multiplier, shift_shift;
    uint whole_blocks, whole_hash[4], last_hash[4], bucket_shift;
    uint gate_letters;
    int gate[2 * 128];  // offset from the window, base set
} Group;

static inline uint hash_block(__constant const uint *hash, uint2 block)
{
    const uint high = block.y & hash[1];
    return (block.x & hash[0]) * hash[2] + (high ^ high >> 16) * hash[3];
}

static inline uint last_block_hash(const Search *s, __constant const Group *g, int window)
{
    return hash_block(g->block_hash, block_at(s, window + g->window - g->block));
}

static inline uint bucket_of(const Search *s, __constant const Group *g, int window)
{
    uint hash = 0;
    for (uint block = 0; block < g->whole_blocks; block++, window += 8)
        hash = rotate(hash + hash_block(g->whole_hash, block_at(s, window)), 16u) * 0x2C1B3C6Du;
    return (hash + hash_block(g->last_hash, block_at(s, window))) >> g->bucket_shift;
}

static inline bool has_prefix(const Search *s, uint2 prefix, int window)
{
#if PACKED
    const uint2 text = block_at(s, window + ((int)prefix.y >> 24));
    const uint differing = (text.x ^ prefix.x) | (text.y ^ prefix.x >> 16);
    return popcount(differing & prefix.y & 0xFFFF) <= (prefix.y >> 16 & 0xFF);
#else
    return ((block_at(s, window).x ^ prefix.x) & prefix.y) == 0;
#endif
}

// A bit for each of this work-item's tiles whose block may be in SHIFT.
// `filter` is no TABLE here, because Oclgrind cannot run an inlined function that has a restrict parameter.
static inline uint pass_filter(const Search *s, __constant const Group *g, __global const uint *filter, int first,
                               int end)
{
    uint passed = 0;
#pragma unroll
    for (uint tile = 0; tile < TILES_PER_ITEM; tile++) {
        const int window = first + tile * g->stride;
        const uint hash = last_block_hash(s, g, min(window, end - 1));
        const uint word = filter[hash >> g->word_shift];
        const uint bits = word >> (hash >> g->bit_shifts[0] & 31) & word >> (hash >> g->bit_shifts[1] & 31);
        passed |= (bits & (uint)(window < end)) << tile;
    }
    return passed;
}

// The same for a group that sits beside a PAM, whose tiles are single positions.
static inline uint pass_gate(const Search *s, __constant const Group *g, int first, int end)
{
    uint passed = (1u << min(end - first, TILES_PER_ITEM)) - 1;
#if PACKED
    for (uint letter = 0; letter < g->gate_letters; letter++) {
        const uint4 by_code = (uint4)0 - ((uint4)g->gate[2 * letter + 1] >> (uint4)(0, 1, 2, 3) & 1);
        passed &= accepted_at(s, by_code, first + g->gate[2 * letter]);
    }
#endif
    return passed;
}

__kernel void wu_manber(SEARCH_PARAMETERS, __constant const Group *g, TABLE(uint) filter, TABLE(uchar) shifts,
                        TABLE(uint) buckets, TABLE(uint2) prefixes, TABLE(uint2) targets, int first_window,
                        int end_window)
{
    const Search search = SEARCH_FROM_PARAMETERS;
    __local ushort survivors[MAX_GROUP_SIZE * TILES_PER_ITEM];
    __local uint survivor_count;
    const uint item = get_local_id(0), items = get_local_size(0);
    const int group_start = first_window + (uint)get_group_id(0) * items * TILES_PER_ITEM * g->stride;

    if (item == 0)
        survivor_count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    const int first = group_start + item * TILES_PER_ITEM * g->stride;
    uint passed = 0;
    if (first < end_window)
        passed = g->gate_letters ? pass_gate(&search, g, first, end_window)
                                 : pass_filter(&search, g, filter, first, end_window);
    if (passed) {
        uint slot = atomic_add(&survivor_count, popcount(passed));
        for (; passed; passed &= passed - 1)
            survivors[slot++] = item * TILES_PER_ITEM + popcount(~passed & (passed - 1));
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint survivor = item; survivor < survivor_count; survivor += items) {
        int window = group_start + survivors[survivor] * g->stride;
        const int tile_end = min(window + (int)g->stride, end_window);
        while (window < tile_end) {
            const uint shift =
                g->stride == 1 ? 0 : shifts[last_block_hash(&search, g, window) * g->shift_multiplier >> g->shift_shift];
            if (shift == 0) {
                const uint bucket = bucket_of(&search, g, window);
                for (uint entry = buckets[bucket], end = buckets[bucket + 1]; entry < end; entry++)
                    if (has_prefix(&search, prefixes[entry], window))
                        try_at(&search, targets[entry].x, window - (int)targets[entry].y);
            }
            window += max(shift, 1u);
        }
    }
}

// For the needles that tables would not help. The second dimension shares out the needles.
__kernel void direct(SEARCH_PARAMETERS, TABLE(uint) needles, uint needle_count)
{
    const Search search = SEARCH_FROM_PARAMETERS;
    const int first = first_start + (int)get_global_id(0) * DIRECT_STARTS;
    const int end = min(first + DIRECT_STARTS, end_start);
    for (uint index = get_global_id(1); index < needle_count && first < end; index += get_global_size(1)) {
        const uint needle = needles[index];
#if EDIT_WORDS
        try_with_edits(&search, needle, first, end);
#else
        uint passed = ~0u >> (32 - (end - first));
#if PACKED
        // Without errors, one letter at a time rules out all 32 starts together.
        const uint4 span = spans[needle], word = needle_word(&search, span, 0);
        for (uint letter = 0; errors == 0 && passed && letter < min(span.y, 32u); letter++)
            passed &= accepted_at(&search, (uint4)0 - (word >> letter & 1), first + letter);
#endif
        for (; passed; passed &= passed - 1)
            try_at(&search, needle, first + popcount(~passed & (passed - 1)));
#endif
    }
}
