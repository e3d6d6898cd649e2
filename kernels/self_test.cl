// Exercises what the real kernels lean on: 64-bit arithmetic, popcount, local memory, a barrier and
// atomics. The host knows the answers. `results[0]` starts at zero; the other slots hold the inputs.

__kernel void self_test(__global uint *results)
{
    __local uint group_total;
    if (get_local_id(0) == 0)
        group_total = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    const size_t slot = get_global_id(0) + 1;
    const ulong product = (ulong)results[slot] * 0x9E3779B97F4A7C15UL;
    results[slot] = (uint)(product >> 29);
    atomic_add(&group_total, (uint)popcount(product));

    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        atomic_add(results, group_total);
}
