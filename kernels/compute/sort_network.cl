// Sorting networks on (rank, index) pairs. No two pairs are equal, which makes every network stable.
// Each comparator puts the lesser pair first, so places past the end count as infinite and any length works.
//
// GROUP   work-items in a work-group
// WINDOW  pairs in local memory; a power of two

#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void

// The steps. `run` is the length of the two sorted runs being merged.
#define ACROSS 0  // i with i + stride
#define MIRROR 1  // a run with its neighbour backwards; stride = run
#define BETWEEN 2 // as ACROSS, but starting a stride later, and never from one merge into the next

// The two places that comparator `number` of a step joins, counted from `origin`; equal if it is idle.
static uint2 comparator(uint number, uint step, uint stride, uint run, uint origin) {
    const uint low = 2 * number - (number & (stride - 1));
    if (step == ACROSS) return (uint2)(low, low + stride);
    if (step == MIRROR) return (uint2)(low, low ^ (2 * stride - 1));
    const bool leaves_merge = ((origin + low + stride) ^ (origin + low + 2 * stride)) / 2 >= run;
    return (uint2)(low + stride, leaves_merge ? low + stride : low + 2 * stride);
}

#define EXCHANGE(ranks, indices, pair)                                            \
    do {                                                                          \
        const KEY low_rank = ranks[pair.x], high_rank = ranks[pair.y];            \
        if (low_rank >= high_rank) {                                              \
            const uint low_index = indices[pair.x], high_index = indices[pair.y]; \
            if (low_rank > high_rank || low_index > high_index) {                 \
                ranks[pair.x] = high_rank, ranks[pair.y] = low_rank;              \
                indices[pair.x] = high_index, indices[pair.y] = low_index;        \
            }                                                                     \
        }                                                                         \
    } while (0)

kernel void network_begin(global const KEY *keys, global KEY *ranks, global uint *indices, uint length,
                          ulong flip) {
    const uint place = get_global_id(0);
    if (place >= length) return;
    ranks[place] = rank_of(keys[place], (KEY)flip);
    indices[place] = place;
}

kernel void network_end(global const KEY *keys, global const uint *indices, global KEY *sorted,
                        global long *order, uint length) {
    const uint place = get_global_id(0);
    if (place >= length) return;
    sorted[place] = keys[indices[place]];
    order[place] = indices[place];
}

// One step whose stride is too long for local memory.
kernel void network_step(global KEY *ranks, global uint *indices, uint length, uint step, uint stride,
                         uint run) {
    const uint2 pair = comparator(get_global_id(0), step, stride, run, 0);
    if (pair.x < pair.y && pair.y < length) EXCHANGE(ranks, indices, pair);
}

// Several steps in local memory. `steps` lists them as (step, stride, run). Where comparators cross the
// edge of a window, windows overlap by `halo` each side, and only the middle, which is right, is written.
GROUP_KERNEL network_window(global const KEY *ranks, global const uint *indices, global KEY *ranks_out,
                            global uint *indices_out, uint length, global const uint4 *steps, uint first_step,
                            uint step_count, uint halo) {
    local KEY near_ranks[WINDOW];
    local uint near_indices[WINDOW];
    // The first window starts before the array, where places wrap round to more than `length`.
    const uint item = get_local_id(0), origin = get_group_id(0) * (WINDOW - 2 * halo) - halo;
    for (uint i = item; i < WINDOW; i += GROUP) {
        if (origin + i >= length) continue;
        near_ranks[i] = ranks[origin + i];
        near_indices[i] = indices[origin + i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint done = 0; done < step_count; done++) {
        const uint4 step = steps[first_step + done];
        for (uint number = item; number < WINDOW / 2; number += GROUP) {
            const uint2 pair = comparator(number, step.x, step.y, step.z, origin);
            if (pair.x < pair.y && pair.y < WINDOW && origin + pair.x < length && origin + pair.y < length)
                EXCHANGE(near_ranks, near_indices, pair);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (uint i = halo + item; i < WINDOW - halo; i += GROUP) {
        if (origin + i >= length) continue;
        ranks_out[origin + i] = near_ranks[i];
        indices_out[origin + i] = near_indices[i];
    }
}
