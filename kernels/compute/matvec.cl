// Matrix-vector products. A row's terms are cut into segments of SEGMENT terms. A work-group sums one
// segment for a block of rows into partial[segment][row], and add_segments adds those in order.
// So the result does not depend on how many rows or segments one launch covers.
//
// T, T4    the element type and its vector
// GROUP    work-items in a work-group
// SEGMENT  terms in a segment
// ROWS     rows for each work-item
// ALIGNED  the stored rows of a are multiples of 4 long, so they load as vectors
// DENSE, BANDED or TOEPLITZ picks the kernel

#define PRODUCT(name)                                                                            \
    kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))                                    \
    void name(global const T *restrict a, global const T *restrict x, global T *restrict partial, \
              ulong rows, ulong terms, ulong x_length, ulong first_segment, uint row_blocks, uint lanes)

// Declares this work-group's block of rows, its terms from begin to end, and where its sums go.
#define LOCATE_WORK                                                                              \
    const uint item = get_local_id(0), segment = (uint)get_group_id(0) / row_blocks;             \
    const ulong block = (uint)get_group_id(0) % row_blocks;                                      \
    const ulong begin = (first_segment + segment) * SEGMENT, end = min(begin + SEGMENT, terms);  \
    global T *const out = partial + segment * rows

kernel void add_segments(global const T *restrict partial, global T *restrict y, ulong rows, uint segments,
                         uint resume) {
    const size_t row = get_global_id(0);
    if (row >= rows) return;
    T sum = resume ? y[row] : 0;
#pragma unroll 16
    for (uint segment = 0; segment < segments; segment++) sum += partial[segment * rows + row];
    y[row] = sum;
}

#ifdef DENSE
#if ALIGNED
#define LOADED T4
#define TOTAL(v) ((v.x + v.y) + (v.z + v.w))
#else
#define LOADED T
#define TOTAL(v) v
#endif
#define WIDTH (sizeof(LOADED) / sizeof(T))

// y[i] = sum of a[i][j] x[j]. `lanes` work-items, a power of two, share ROWS rows.
PRODUCT(dense) {
    local T shares[ROWS][GROUP];
    LOCATE_WORK;
    const uint lane = item & (lanes - 1), count = (end - begin) / WIDTH;
    const ulong top = (block * (GROUP / lanes) + item / lanes) * ROWS;
    global const LOADED *factors = (global const LOADED *)(x + begin), *line[ROWS];
    LOADED sums[ROWS];
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        line[i] = (global const LOADED *)(a + min(top + i, rows - 1) * terms + begin);
        sums[i] = 0;
    }
#pragma unroll 4
    for (uint j = lane; j < count; j += lanes) {
        const LOADED factor = factors[j];
#pragma unroll
        for (int i = 0; i < ROWS; i++) sums[i] = fma(line[i][j], factor, sums[i]);
    }
#pragma unroll
    for (int i = 0; i < ROWS; i++) shares[i][item] = TOTAL(sums[i]);
    for (uint reach = GROUP / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < reach && reach < lanes)
            for (int i = 0; i < ROWS; i++) shares[i][item] += shares[i][item + reach];
    }
    for (int i = 0; i < ROWS; i++)
        if (lane == 0 && top + i < rows) out[top + i] = shares[i][item];
}
#endif

#ifdef BANDED
#define UNROLL 8  // diagonals whose loads are in flight together

// y[i] = sum of a[j][i] x[i + j], with ROWS = 4. Entries of a past the end of x are never read.
PRODUCT(banded) {
    LOCATE_WORK;
    const ulong top = (block * GROUP + item) * ROWS;
    if (top >= rows) return;
    T4 sum = 0;
    ulong j = begin;
    if (top + ROWS <= rows) {
        for (; j + UNROLL <= end && top + j + UNROLL + ROWS <= x_length; j += UNROLL) {
            T window[UNROLL + ROWS];
            T4 entries[UNROLL];
#pragma unroll
            for (int i = 0; i < UNROLL; i++) {
                global const T *at = a + (j + i) * rows + top;
                entries[i] = ALIGNED ? *(global const T4 *)at : vload4(0, at);
            }
#pragma unroll
            for (int i = 0; i < UNROLL + ROWS; i += 4)
                vstore4(*(global const T4 *)(x + top + j + i), 0, window + i);
#pragma unroll
            for (int i = 0; i < UNROLL; i++) sum = fma(entries[i], vload4(0, window + i), sum);
        }
    }
    T sums[ROWS] = {sum.x, sum.y, sum.z, sum.w};
    for (; j < end && top + j < x_length; j++)
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            if (top + i < rows && top + i + j < x_length)
                sums[i] = fma(a[j * rows + top + i], x[top + i + j], sums[i]);
#pragma unroll
    for (int i = 0; i < ROWS; i++)
        if (top + i < rows) out[top + i] = sums[i];
}
#endif

#ifdef TOEPLITZ
#define STAGED 256  // taps in local memory at a time
#define RUN 16      // taps in registers at a time

// y[i] = sum of a[j] x[i + j]. ROWS is an odd multiple of 4, which spreads the reads over the banks.
PRODUCT(toeplitz) {
    local T4 taps4[STAGED / 4], window4[(GROUP * ROWS + STAGED) / 4];
    local T *const taps = (local T *)taps4, *const window = (local T *)window4;
    LOCATE_WORK;
    const ulong group_top = block * GROUP * ROWS, top = group_top + item * ROWS;
    const ulong last = min(end, sub_sat(x_length, group_top));
    T sums[ROWS];
#pragma unroll
    for (int i = 0; i < ROWS; i++) sums[i] = 0;

    for (ulong first = begin; first < last; first += STAGED) {
        const uint count = min(end - first, (ulong)STAGED);
        for (uint i = item; i < count; i += GROUP) taps[i] = a[first + i];
        for (uint i = item; i < GROUP * ROWS + STAGED; i += GROUP)
            window[i] = group_top + first + i < x_length ? x[group_top + first + i] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);

        // Terms past the end of x are left out, not multiplied by zero: a tap may be infinite.
        const uint inside = min(sub_sat(x_length, top + first), (ulong)(STAGED + ROWS));
        uint j = 0;
        for (; j + RUN <= count && j + RUN + ROWS <= inside; j += RUN) {
            T near[ROWS + RUN], run[RUN];
#pragma unroll
            for (int i = 0; i < (ROWS + RUN) / 4; i++) vstore4(window4[(item * ROWS + j) / 4 + i], i, near);
#pragma unroll
            for (int i = 0; i < RUN / 4; i++) vstore4(taps4[j / 4 + i], i, run);
#pragma unroll
            for (int tap = 0; tap < RUN; tap++)
#pragma unroll
                for (int i = 0; i < ROWS; i++) sums[i] = fma(run[tap], near[i + tap], sums[i]);
        }
        for (; j < min(count, inside); j++)
#pragma unroll
            for (int i = 0; i < ROWS; i++)
                if (i + j < inside) sums[i] = fma(taps[j], window[item * ROWS + i + j], sums[i]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#pragma unroll
    for (int i = 0; i < ROWS; i++)
        if (top + i < rows) out[top + i] = sums[i];
}
#endif
