// Reading the text, and what every scan kernel is given.
//
// The host defines PACKED (DNA in three bit planes, else a byte a letter), MARGIN (the letters before
// a plane's text) and EDIT_WORDS (the 64-letter words that edit distance takes; 0 without edits).

#define TABLE(type) __global const type *restrict

typedef struct {
    TABLE(uint) text;
    uint plane_words;
    uint letters;
    int first_start;
    int end_start;

    uint errors;
    TABLE(uint4) spans;       // for each needle: first word, length, start and end of its free letters
    TABLE(uint) needle_words;
    TABLE(uint) letter_sets;  // for each pattern byte, 256 bits: the text bytes that it matches
    TABLE(uchar) symbol_of;
    TABLE(ulong) edit_masks;
    uint symbols;

    __global uint4 *hits;     // slot 0 is a count and an overflow flag
    uint counted_before;
    uint capacity;
} Search;

#define SEARCH_PARAMETERS                                                                              \
    TABLE(uint) text, uint plane_words, uint letters, int first_start, int end_start, uint errors,     \
    TABLE(uint4) spans, TABLE(uint) needle_words, TABLE(uint) letter_sets, TABLE(uchar) symbol_of,     \
    TABLE(ulong) edit_masks, uint symbols, __global uint4 *hits, uint counted_before, uint capacity

#define SEARCH_FROM_PARAMETERS                                                                         \
    { text, plane_words, letters, first_start, end_start, errors, spans, needle_words, letter_sets,    \
      symbol_of, edit_masks, symbols, hits, counted_before, capacity }

// Thirty-two bits from two aligned word loads.
static inline uint funnel(__global const uint *words, uint shift)
{
    return (uint)(upsample(words[1], words[0]) >> shift);
}

#if PACKED

// Thirty-two letters of one plane: 0 and 1 are the code's bits, 2 is "not a base".
static inline uint plane_at(const Search *s, uint plane, int position)
{
    const uint bit = (uint)(MARGIN + position);
    return funnel(s->text + plane * s->plane_words + bit / 32, bit % 32);
}

static inline uint2 block_at(const Search *s, int position)
{
    return (uint2)(plane_at(s, 0, position), plane_at(s, 1, position));
}

// For each of 32 letters, its bit in the word of `by_code` that its code picks.
static inline uint accepted(uint4 by_code, uint2 code)
{
    return bitselect(bitselect(by_code.x, by_code.y, code.x), bitselect(by_code.z, by_code.w, code.x), code.y);
}

// The same for the text at `position`, where a letter that is no base is never accepted.
static inline uint accepted_at(const Search *s, uint4 by_code, int position)
{
    return accepted(by_code, block_at(s, position)) & ~plane_at(s, 2, position);
}

#else

static inline uint2 block_at(const Search *s, int position)
{
    TABLE(uint) words = s->text + (uint)position / 4;
    const uint shift = (uint)position % 4 * 8;
    return (uint2)(funnel(words, shift), funnel(words + 1, shift));
}

static inline uint byte_at(__global const uint *words, uint position)
{
    return words[position / 4] >> position % 4 * 8 & 0xFF;
}

#endif
