// c = a b, for row-major a (m x k) and b (k x n). Both kernels add the products in the same order.
//
// T, T4           the element type and its vector
// SIDE            a work-group is SIDE x SIDE work-items
// ITEM_M, ITEM_N  the block of c that a work-item keeps in registers; multiples of 4
// DEPTH           how much of k a tile spans
// ALIGNED         k and n are multiples of 4, so rows load as vectors

#define GROUP (SIDE * SIDE)
#define TILE_M (SIDE * ITEM_M)
#define TILE_N (SIDE * ITEM_N)
// The vectors of each tile that one work-item fetches.
#define A_LOADS (TILE_M * DEPTH / 4 / GROUP)
#define B_LOADS (TILE_N * DEPTH / 4 / GROUP)

kernel void matmul_naive(global const T *a, global const T *b, global T *c, uint m, uint k, uint n) {
    const size_t cell = get_global_id(0), row = cell / n, column = cell % n;
    if (row >= m) return;
    T sum = 0;
    for (size_t i = 0; i < k; i++) sum = fma(a[row * k + i], b[i * n + column], sum);
    c[cell] = sum;
}

// Four neighbours in a row, with zeros outside the matrix.
static T4 load4(global const T *restrict matrix, uint row, uint column, uint rows, uint columns) {
    if (row >= rows || column >= columns) return (T4)(0);
    global const T *at = matrix + (size_t)row * columns + column;
#if ALIGNED
    return *(global const T4 *)at;
#else
    const uint left = columns - column;
    return (T4)(at[0], left > 1 ? at[1] : 0, left > 2 ? at[2] : 0, left > 3 ? at[3] : 0);
#endif
}

static void store4(global T *matrix, uint row, uint column, uint rows, uint columns, T4 value) {
    if (row >= rows || column >= columns) return;
    global T *at = matrix + (size_t)row * columns + column;
#if ALIGNED
    *(global T4 *)at = value;
#else
    const uint left = columns - column;
    at[0] = value.x;
    if (left > 1) at[1] = value.y;
    if (left > 2) at[2] = value.z;
    if (left > 3) at[3] = value.w;
#endif
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void matmul_tiled(global const T *restrict a, global const T *restrict b, global T *restrict c,
                  uint m, uint k, uint n) {
    // Two of each tile: one is filled while the other is read, which needs one barrier a step.
    // The tile of a is transposed. Padding spreads its writes over the banks, where there is room.
    local T4 a_tile[2][DEPTH][TILE_M / 4 + (sizeof(T) == 4)];
    local T4 b_tile[2][DEPTH][TILE_N / 4];

    const uint item = get_local_id(0);
    const uint x = item % SIDE, y = item / SIDE;
    const uint tiles_across = (n + TILE_N - 1) / TILE_N;
    const uint top = (uint)get_group_id(0) / tiles_across * TILE_M;
    const uint left = (uint)get_group_id(0) % tiles_across * TILE_N;

    T4 sums[ITEM_M][ITEM_N / 4], a_next[A_LOADS], b_next[B_LOADS];
#pragma unroll
    for (int i = 0; i < ITEM_M; i++)
#pragma unroll
        for (int j = 0; j < ITEM_N / 4; j++) sums[i][j] = 0;

    // Step s fetches tile s while it multiplies tile s - 1, which hides the wait for global memory.
    const uint steps = (k + DEPTH - 1) / DEPTH;
    for (uint step = 0; step <= steps; step++) {
        const uint filling = step & 1, full = filling ^ 1;
#pragma unroll
        for (int i = 0; i < A_LOADS; i++) {
            const uint slot = item + i * GROUP;
            a_next[i] = load4(a, top + slot / (DEPTH / 4), step * DEPTH + slot % (DEPTH / 4) * 4, m, k);
        }
#pragma unroll
        for (int i = 0; i < B_LOADS; i++) {
            const uint slot = item + i * GROUP;
            b_next[i] = load4(b, step * DEPTH + slot / (TILE_N / 4), left + slot % (TILE_N / 4) * 4, k, n);
        }
        if (step > 0) {
#pragma unroll
            for (int depth = 0; depth < DEPTH; depth++) {
#pragma unroll
                for (int i = 0; i < ITEM_M / 4; i++) {
                    const T4 down = a_tile[full][depth][i * SIDE + y];
#pragma unroll
                    for (int j = 0; j < ITEM_N / 4; j++) {
                        const T4 across = b_tile[full][depth][j * SIDE + x];
                        sums[4 * i][j] = fma((T4)(down.x), across, sums[4 * i][j]);
                        sums[4 * i + 1][j] = fma((T4)(down.y), across, sums[4 * i + 1][j]);
                        sums[4 * i + 2][j] = fma((T4)(down.z), across, sums[4 * i + 2][j]);
                        sums[4 * i + 3][j] = fma((T4)(down.w), across, sums[4 * i + 3][j]);
                    }
                }
            }
        }
#pragma unroll
        for (int i = 0; i < A_LOADS; i++) {
            const uint slot = item + i * GROUP, row = slot / (DEPTH / 4), depth = slot % (DEPTH / 4) * 4;
            ((local T *)a_tile[filling][depth])[row] = a_next[i].x;
            ((local T *)a_tile[filling][depth + 1])[row] = a_next[i].y;
            ((local T *)a_tile[filling][depth + 2])[row] = a_next[i].z;
            ((local T *)a_tile[filling][depth + 3])[row] = a_next[i].w;
        }
#pragma unroll
        for (int i = 0; i < B_LOADS; i++) {
            const uint slot = item + i * GROUP;
            b_tile[filling][slot / (TILE_N / 4)][slot % (TILE_N / 4)] = b_next[i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

#pragma unroll
    for (int i = 0; i < ITEM_M; i++)
#pragma unroll
        for (int j = 0; j < ITEM_N / 4; j++)
            store4(c, top + (i / 4 * SIDE + y) * 4 + i % 4, left + (j * SIDE + x) * 4, m, n, sums[i][j]);
}
