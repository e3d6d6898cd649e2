// Around the radix sort, for a scan's hits: start, needle, end and distance, after a header.

kernel void take_keys(global const uint4 *restrict hits, global uint4 *restrict copy, global ulong *restrict keys,
                      uint count) {
    const uint place = get_global_id(0);
    if (place < count) {
        const uint4 hit = hits[1 + place];
        copy[place] = hit;
        keys[place] = upsample(hit.x, hit.y);
    }
}

kernel void put_in_order(global uint4 *restrict hits, global const uint4 *restrict copy,
                         global const long *restrict order, uint count) {
    const uint place = get_global_id(0);
    if (place < count)
        hits[1 + place] = copy[order[place]];
}
