// The frame round a generated `element` function. A work-item computes four elements.
//
// GROUP           work-items in a work-group
// INDEX           an unsigned type that can count the elements
// RESULT4         the vector of the result's type
// OPERANDS(DO)    DO(number, type, access) for each operand; access is WHOLE, SINGLE or STRIDED
// RANK            axes in `layout`, which holds their lengths and then each operand's strides; 0 without it
// FALLIBLE        whether `faults` is there to take the first place of each kind of fault

#if RANK
static INDEX strided(INDEX place, global const ulong *layout, int operand) {
    global const ulong *const strides = layout + (operand + 1) * RANK;
    INDEX offset = 0;
#pragma unroll
    for (int axis = RANK - 1; axis > 0; axis--) {
        offset += place % (INDEX)layout[axis] * (INDEX)strides[axis];
        place /= (INDEX)layout[axis];
    }
    return offset + place * (INDEX)strides[0];
}
#endif

// Lanes past the end repeat the last element. The result's buffer has room for them.
#define PLACE(lane) min(first + lane, length - 1)
#define GATHER(type, AT, n) (type##4)(AT(n, 0), AT(n, 1), AT(n, 2), AT(n, 3))
#define AT_PLACE(n, lane) in##n[PLACE(lane)]
#define AT_STRIDES(n, lane) in##n[strided(PLACE(lane), layout, n)]
#define WHOLE(n, type) \
    first + 3 < length ? ((global const type##4 *)in##n)[first / 4] : GATHER(type, AT_PLACE, n)
#define SINGLE(n, type) (type##4)(in##n[0])
#define STRIDED(n, type) GATHER(type, AT_STRIDES, n)

#define PARAMETER(n, type, access) , global const type *restrict in##n
#define LOAD(n, type, access) const type##4 loaded##n = access(n, type);
#define LANE0(n, type, access) , loaded##n.s0
#define LANE1(n, type, access) , loaded##n.s1
#define LANE2(n, type, access) , loaded##n.s2
#define LANE3(n, type, access) , loaded##n.s3

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void elementwise(global RESULT4 *restrict out, ulong elements OPERANDS(PARAMETER)
#if RANK
                 , global const ulong *restrict layout
#endif
#if FALLIBLE
                 , global uint *faults
#endif
) {
    const INDEX length = elements, first = (INDEX)get_global_id(0) * 4;
    if (first >= length) return;
    OPERANDS(LOAD)
    uint fault[4] = {0, 0, 0, 0};
    out[first / 4] = (RESULT4)(element(fault OPERANDS(LANE0)), element(fault + 1 OPERANDS(LANE1)),
                               element(fault + 2 OPERANDS(LANE2)), element(fault + 3 OPERANDS(LANE3)));
#if FALLIBLE
    for (int lane = 0; lane < 4; lane++)
        if (fault[lane]) atomic_min(&faults[fault[lane] - 1], (uint)min(PLACE(lane), (INDEX)UINT_MAX - 1));
#endif
}
