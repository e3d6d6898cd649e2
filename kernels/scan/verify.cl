// Comparing a candidate needle with the text, and reporting hits. src/engine/cpu/verify.rs is the twin.

// The count is never reset: the host knows where it stood. Once the buffer overflows, the host
// discards the launch and reruns it in halves, so all that matters then is to finish soon.
static inline void report(const Search *s, uint start, uint needle, uint end, uint distance)
{
    __global uint *header = (__global uint *)s->hits;
    const uint slot = atomic_inc(header) - s->counted_before;
    if (slot < s->capacity)
        s->hits[1 + slot] = (uint4)(start, needle, end, distance);
    else
        atomic_or(header + 1, 1u);
}

#if PACKED

static inline uint4 needle_word(const Search *s, uint4 span, uint letter)
{
    return ((TABLE(uint4))s->needle_words)[span.x / 4 + letter / 32];
}

static inline bool accepts(const Search *s, uint4 span, uint letter, int position)
{
    return accepted_at(s, needle_word(s, span, letter) >> letter % 32, position) & 1;
}

// It may stop counting past the errors allowed.
static inline uint mismatches(const Search *s, uint4 span, int start)
{
    uint count = 0;
    for (uint letter = 0; letter < span.y && count <= s->errors; letter += 32) {
        const uint4 word = needle_word(s, span, letter);
        count += popcount((word.x | word.y | word.z | word.w) & ~accepted_at(s, word, start + letter));
    }
    return count;
}

#else

static inline bool accepts(const Search *s, uint4 span, uint letter, int position)
{
    const uint byte = byte_at(s->text, position);
    return s->letter_sets[byte_at(s->needle_words + span.x, letter) * 8 + byte / 32] >> byte % 32 & 1;
}

static inline uint mismatches(const Search *s, uint4 span, int start)
{
    uint count = 0;
    for (uint letter = 0; letter < span.y && count <= s->errors; letter++)
        count += !accepts(s, span, letter, start + letter);
    return count;
}

#endif

// Whether letters `first` up to `end` of a needle that starts at `start` lie in the text and all match.
static inline bool matches_exactly(const Search *s, uint4 span, uint first, uint end, int start)
{
    for (uint letter = first; letter < end; letter++) {
        const int position = start + (int)letter;
        if ((uint)position >= s->letters || !accepts(s, span, letter, position))
            return false;
    }
    return true;
}

#if EDIT_WORDS

static inline bool anchored(const Search *s, uint4 span, uint first, uint end, int first_start, int end_start)
{
    for (int start = first_start; start < end_start; start++)
        if (matches_exactly(s, span, first, end, start))
            return true;
    return false;
}

// Myers' bit-parallel edit distance. Reports the ends at which the needle may have few enough edits,
// if it starts roughly between `first_start` and `end_start`. The host aligns them.
static inline void try_with_edits(const Search *s, uint needle, int first_start, int end_start)
{
    const uint4 span = s->spans[needle];
    first_start -= (int)s->errors;
    end_start += (int)s->errors;
    if (!anchored(s, span, 0, span.z, first_start, end_start) ||
        !anchored(s, span, span.w, span.y, first_start, end_start))
        return;

    const int trailing = span.y - span.w, len = min(span.w - span.z, 64u * EDIT_WORDS);
    const int first_end = first_start + (int)span.w;
    const int last_end = min(end_start + (int)span.w - 1, (int)s->letters - trailing);
    const int words = (len + 63) / 64;
    TABLE(ulong) masks = s->edit_masks + (size_t)needle * s->symbols * EDIT_WORDS;

    // Where the column of distances rises, and where it falls, from one needle letter to the next.
    ulong rises[EDIT_WORDS], falls[EDIT_WORDS];
    for (int word = 0; word < EDIT_WORDS; word++) {
        rises[word] = ~0UL;
        falls[word] = 0;
    }
    uint distance = len;
    const int first = max(first_end - len - (int)s->errors, 0);
#if PACKED
    uint low = 0, high = 0, other = 0;
#endif
    for (int end = first; end <= last_end; end++) {
        if (distance <= s->errors && end >= first_end && matches_exactly(s, span, span.w, span.y, end - (int)span.w))
            report(s, 0, needle, end + trailing, distance);
#if PACKED
        const int bit = (end - first) & 31;
        if (bit == 0) {
            low = plane_at(s, 0, end);
            high = plane_at(s, 1, end);
            other = plane_at(s, 2, end);
        }
        const uint symbol = other >> bit & 1 ? 4 : (low >> bit & 1) | (high >> bit & 1) << 1;
#else
        const uint symbol = s->symbol_of[byte_at(s->text, end)];
#endif
        uint carry_up = 0, carry_down = 0;
        for (int word = 0; word < EDIT_WORDS; word++) {
            if (word >= words)
                break;
            const ulong rise = rises[word], fall = falls[word], mask = masks[symbol * EDIT_WORDS + word];
            const ulong vertical = mask | fall, equal = mask | carry_down;
            const ulong horizontal = (((equal & rise) + rise) ^ rise) | equal;
            const ulong up = fall | ~(horizontal | rise), down = rise & horizontal;
            const ulong shifted_up = up << 1 | carry_up, shifted_down = down << 1 | carry_down;
            rises[word] = shifted_down | ~(vertical | shifted_up);
            falls[word] = shifted_up & vertical;
            const int top = word + 1 == words ? (len - 1) & 63 : 63;
            carry_up = (uint)(up >> top) & 1;
            carry_down = (uint)(down >> top) & 1;
        }
        distance += carry_up - carry_down;
    }
}

#endif

// Tries a needle where a seed puts its start. With edits that is only roughly where it starts.
static inline void try_at(const Search *s, uint needle, int start)
{
    if (start < s->first_start || start >= s->end_start)
        return;
#if EDIT_WORDS
    try_with_edits(s, needle, start, start + 1);
#else
    const uint4 span = s->spans[needle];
    if (start + span.y > s->letters)
        return;
    const uint distance = mismatches(s, span, start);
    if (distance == 0 || (distance <= s->errors && matches_exactly(s, span, 0, span.z, start) &&
                          matches_exactly(s, span, span.w, span.y, start)))
        report(s, start, needle, start + span.y, distance);
#endif
}
