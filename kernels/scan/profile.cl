// The first needle's matching letters at every start.
//
// A count is one byte, because for short needles writing the counts is all the work. So one launch
// covers up to 224 letters, from `first_letter`, which is a multiple of 32; the host adds launches up.
// Each work-item does 16 starts.

__kernel void profile(TABLE(uint) text, uint plane_words, TABLE(uint) needle_words, TABLE(uint) letter_sets,
                      uint first_letter, uint end_letter, uint first_start, uint starts,
                      __global uint4 *restrict counts)
{
    const uint item = get_global_id(0);
    if (16 * item >= starts)
        return;
    const uint start = first_start + 16 * item;
    // Four counts in each word.
    uint sums[4] = { 0, 0, 0, 0 };

#if PACKED
    for (uint letter = first_letter; letter < end_letter; letter += 32) {
        const uint4 by_code = ((TABLE(uint4))needle_words)[letter / 32];
        const uint bit = MARGIN + start + letter;
        // Sixty-four letters of each plane, which cover all 16 starts.
        ulong planes[3];
#pragma unroll
        for (uint plane = 0; plane < 3; plane++) {
            TABLE(uint) words = text + plane * plane_words + bit / 32;
            planes[plane] = upsample(funnel(words + 1, bit % 32), funnel(words, bit % 32));
        }
#pragma unroll
        for (uint lane = 0; lane < 16; lane++) {
            const uint2 code = (uint2)((uint)(planes[0] >> lane), (uint)(planes[1] >> lane));
            sums[lane / 4] += popcount(accepted(by_code, code) & ~(uint)(planes[2] >> lane)) << lane % 4 * 8;
        }
    }
#else
    for (uint letter = first_letter; letter < end_letter; letter++) {
        TABLE(uint) set = letter_sets + 8 * byte_at(needle_words, letter);
#pragma unroll
        for (uint lane = 0; lane < 16; lane++) {
            const uint byte = byte_at(text, start + letter + lane);
            sums[lane / 4] += (set[byte / 32] >> byte % 32 & 1) << lane % 4 * 8;
        }
    }
#endif
    counts[item] = (uint4)(sums[0], sums[1], sums[2], sums[3]);
}
