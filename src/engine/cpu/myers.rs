//! Myers' bit-parallel edit distance (J. ACM 46, 1999), in blocks of 64 letters.

use std::ops::Range;

use crate::wu_manber::{EDIT_WORDS, EditTable};

/// Calls `found` with each of `ends` at which a needle's free letters end with at most `most` edits.
#[inline(always)]
pub(super) fn search(
    table: &EditTable,
    needle: u32,
    free_len: usize,
    text: &[u8],
    ends: Range<usize>,
    most: u32,
    found: impl FnMut(usize, u32),
) {
    let len = free_len.min(64 * EDIT_WORDS);
    // A constant word count keeps the usual case in registers.
    match len {
        1..=64 => columns::<1>(table, needle, len, text, ends, most, found),
        _ => columns::<EDIT_WORDS>(table, needle, len, text, ends, most, found),
    }
}

#[inline(always)]
fn columns<const WORDS: usize>(
    table: &EditTable,
    needle: u32,
    len: usize,
    text: &[u8],
    ends: Range<usize>,
    most: u32,
    mut found: impl FnMut(usize, u32),
) {
    let masks = table.of_needle(needle);
    let words = if WORDS == 1 { 1 } else { len.div_ceil(64) };
    // Where the column of distances rises, and where it falls, from one needle letter to the next.
    let (mut rises, mut falls) = ([!0u64; WORDS], [0u64; WORDS]);
    let mut distance = len as u32;
    let first = ends.start.saturating_sub(len + most as usize);
    for end in first..ends.end {
        if distance <= most && end >= ends.start {
            found(end, distance);
        }
        let Some(&byte) = text.get(end) else { break };
        let masks = &masks[usize::from(table.symbol_of[usize::from(byte)]) * table.words..];
        let (mut carry_up, mut carry_down) = (0, 0);
        for word in 0..words {
            let (rise, fall, equal) = (rises[word], falls[word], masks[word]);
            let vertical = equal | fall;
            let equal = equal | carry_down;
            let horizontal = ((equal & rise).wrapping_add(rise) ^ rise) | equal;
            let (up, down) = (fall | !(horizontal | rise), rise & horizontal);
            let (shifted_up, shifted_down) = (up << 1 | carry_up, down << 1 | carry_down);
            (rises[word], falls[word]) = (shifted_down | !(vertical | shifted_up), shifted_up & vertical);
            let top = if word + 1 == words { (len - 1) % 64 } else { 63 };
            (carry_up, carry_down) = (up >> top & 1, down >> top & 1);
        }
        distance = distance + carry_up as u32 - carry_down as u32;
    }
}
