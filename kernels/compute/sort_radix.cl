// One pass of a stable radix sort, on the 8 bits from `shift` up: count each tile's digits, turn the
// counts into offsets, then order each tile in local memory so that it is written in runs.
//
// GROUP    work-items in a work-group; a power of two from 16 up
// ITEMS    keys for each work-item; GROUP * ITEMS is below 65,536
// INDICES  whether each key's first place travels with it

#define TILE (GROUP * ITEMS)
#define DIGITS 256
#define RAKE 16
#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
// Work-items that each walk a run of their own would otherwise meet in one bank.
#define SPREAD(i) ((i) + (i) / 32)
#define SCAN_WORDS (SPREAD(GROUP) + GROUP / RAKE)
// PoCL 3.1 crashes on local arrays that are passed to a function, unless that is inlined.
#define INLINED static inline __attribute__((always_inline))

static uint digit_of(KEY key, ulong flip, uint shift) {
    return (uint)(rank_of(key, (KEY)flip) >> shift) % DIGITS;
}

// The sum of `value` over the work-items before this one (x) and over all of them (y).
// A barrier must come between two calls.
INLINED uint2 scan_group(uint value, local uint *words) {
    local uint *const run_totals = words + SPREAD(GROUP);
    const uint item = get_local_id(0);
    words[SPREAD(item)] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < GROUP / RAKE) {
        local uint *const run = words + SPREAD(item * RAKE);
        uint sum = 0;
#pragma unroll
        for (uint i = 0; i < RAKE; i++) {
            const uint next = run[i];
            run[i] = sum;
            sum += next;
        }
        run_totals[item] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    uint2 sums = (uint2)(words[SPREAD(item)], 0);
#pragma unroll
    for (uint run = 0; run < GROUP / RAKE; run++) {
        const uint total = run_totals[run];
        sums += (uint2)(run < item / RAKE ? total : 0, total);
    }
    return sums;
}

// Fills counts[digit][tile].
GROUP_KERNEL radix_count(global const KEY *restrict keys, global uint *restrict counts, uint length,
                         ulong flip, uint shift) {
    local uint seen[DIGITS];
    const uint item = get_local_id(0), tile = get_group_id(0), first = tile * TILE + item;
    KEY mine[ITEMS];
#pragma unroll
    for (uint i = 0; i < ITEMS; i++) mine[i] = keys[min(first + i * GROUP, length - 1)];
    for (uint digit = item; digit < DIGITS; digit += GROUP) seen[digit] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint i = 0; i < ITEMS; i++)
        if (first + i * GROUP < length) atomic_inc(&seen[digit_of(mine[i], flip, shift)]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint digit = item; digit < DIGITS; digit += GROUP)
        counts[digit * get_num_groups(0) + tile] = seen[digit];
}

// Each work-group replaces one row of `table` by the sums before each entry, and notes the row's total.
GROUP_KERNEL radix_scan(global uint *restrict table, global uint *restrict totals, uint width) {
    local uint words[SCAN_WORDS];
    global uint *const row = table + get_group_id(0) * width;
    uint carried = 0;
    for (uint start = 0; start < width; start += 4 * GROUP) {
        const uint first = start + 4 * get_local_id(0);
        uint counts[4], sum = 0;
#pragma unroll
        for (uint i = 0; i < 4; i++) sum += counts[i] = first + i < width ? row[first + i] : 0;
        const uint2 sums = scan_group(sum, words);
        sum = carried + sums.x;
#pragma unroll
        for (uint i = 0; i < 4; i++) {
            if (first + i < width) row[first + i] = sum;
            sum += counts[i];
        }
        carried += sums.y;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (get_local_id(0) == 0) totals[get_group_id(0)] = carried;
}

// Reorders `slots` stably by the 4 bits from `shift` up. Each work-item counts its own run of slots in
// a column of 16-bit counters, two to a word: values 0-7 in the low halves and 8-15 in the high ones.
INLINED void order_by_nibble(local uint *slots, local uint *counters, local uint *words, uint shift) {
    const uint item = get_local_id(0);
    local uint *const run = counters + SPREAD(item * 8);
    uint mine[ITEMS], earlier[ITEMS], sum = 0;
#pragma unroll
    for (uint row = 0; row < 8; row++) counters[SPREAD(row * GROUP + item)] = 0;
#pragma unroll
    for (uint i = 0; i < ITEMS; i++) {
        mine[i] = slots[SPREAD(item * ITEMS + i)];
        const uint nibble = mine[i] >> shift;
        local uint *const counter = counters + SPREAD(nibble % 8 * GROUP + item);
        earlier[i] = *counter;
        *counter = earlier[i] + (nibble & 8 ? 0x10000 : 1);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint i = 0; i < 8; i++) sum += run[i];
    const uint2 sums = scan_group(sum, words);
    // The high halves start where all the low halves end.
    sum = sums.x + (sums.y << 16);
#pragma unroll
    for (uint i = 0; i < 8; i++) {
        const uint next = run[i];
        run[i] = sum;
        sum += next;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint i = 0; i < ITEMS; i++) {
        const uint nibble = mine[i] >> shift;
        const uint both = counters[SPREAD(nibble % 8 * GROUP + item)] + earlier[i];
        const uint place = nibble & 8 ? both >> 16 : both & 0xFFFF;
        slots[SPREAD(place)] = mine[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// The first pass makes up the indices, and the last one writes them 64 bits wide.
GROUP_KERNEL radix_scatter(global const KEY *restrict keys, global KEY *restrict keys_out,
                           global const uint *restrict tile_offsets,
                           global const uint *restrict digit_offsets,
                           uint length, ulong flip, uint shift
#if INDICES
                           , global const uint *restrict indices, global uint *restrict indices_out
#endif
) {
    // A slot is a digit above a place in the tile. Once they are ordered, keys and indices use the room.
    local union { uint slots[SPREAD(TILE)]; KEY keys[TILE]; } room;
    local uint counters[SPREAD(8 * GROUP)], words[SCAN_WORDS], offsets[DIGITS];
    const uint item = get_local_id(0), tile = get_group_id(0), first = tile * TILE;
    const uint count = min(length - first, (uint)TILE);

    KEY mine[ITEMS];
#pragma unroll
    for (uint i = 0; i < ITEMS; i++) mine[i] = keys[first + min(i * GROUP + item, count - 1)];
    for (uint digit = item; digit < DIGITS; digit += GROUP)
        offsets[digit] = digit_offsets[digit] + tile_offsets[digit * get_num_groups(0) + tile];
#pragma unroll
    for (uint i = 0; i < ITEMS; i++) {
        const uint place = i * GROUP + item;
        const uint digit = place < count ? digit_of(mine[i], flip, shift) : DIGITS - 1;
        room.slots[SPREAD(place)] = digit << 16 | place;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    order_by_nibble(room.slots, counters, words, 16);
    order_by_nibble(room.slots, counters, words, 20);

    // The first slot of each digit shifts its offset, so that offset + place is where a key goes.
    uint slots[ITEMS];
#pragma unroll
    for (uint i = 0; i < ITEMS; i++) {
        const uint place = i * GROUP + item;
        slots[i] = room.slots[SPREAD(place)];
        if (place > 0 && room.slots[SPREAD(place - 1)] >> 16 != slots[i] >> 16)
            offsets[slots[i] >> 16] -= place;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint i = 0; i < ITEMS; i++) room.keys[i * GROUP + item] = mine[i];
    barrier(CLK_LOCAL_MEM_FENCE);
#if INDICES
    uint origins[ITEMS];
#pragma unroll
    for (uint i = 0; i < ITEMS; i++) {
        const uint place = first + min(i * GROUP + item, count - 1);
        origins[i] = shift == 0 ? place : indices[place];
    }
#endif
#pragma unroll
    for (uint i = 0; i < ITEMS; i++) {
        const uint place = i * GROUP + item;
        if (place < count) keys_out[offsets[slots[i] >> 16] + place] = room.keys[slots[i] & 0xFFFF];
    }
#if INDICES
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint i = 0; i < ITEMS; i++) room.slots[i * GROUP + item] = origins[i];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint i = 0; i < ITEMS; i++) {
        const uint place = i * GROUP + item, target = offsets[slots[i] >> 16] + place;
        const uint origin = room.slots[slots[i] & 0xFFFF];
        if (place < count && shift == 8 * sizeof(KEY) - 8) ((global long *)indices_out)[target] = origin;
        if (place < count && shift != 8 * sizeof(KEY) - 8) indices_out[target] = origin;
    }
#endif
}
