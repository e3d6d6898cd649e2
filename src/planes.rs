//! DNA as three bit planes: the two bits of each base's code, and a bit for "not a base".
//!
//! One word of each plane covers a run of letters, so comparing 32 letters takes a few logic
//! operations, and the device gets three bits a letter. The kernels read this same layout.

use crate::simd::{self, BlockSource, load_u64};

/// Non-letters before the text, so that a seed may look behind itself without a bounds check.
pub(crate) const MARGIN: usize = 256;
/// Non-letters after it, which also covers a whole step of the widest loop.
const TAIL: usize = 1024;

/// The 64-bit words in each plane of a text this long.
pub(crate) fn plane_words(letters: usize) -> usize {
    (MARGIN + letters + TAIL) / 64
}

/// A packed text.
#[derive(Clone, Copy)]
pub(crate) struct Planes<'w> {
    /// Low bits, high bits, non-bases.
    pub planes: [&'w [u8]; 3],
}

impl<'w> Planes<'w> {
    /// Packs `text` into the first `3 * plane_words` of `words`.
    /// Lower-case letters are bases only if `ignore_case`.
    pub fn pack(text: &[u8], ignore_case: bool, words: &mut [u64]) {
        let len = plane_words(text.len());
        let (low, rest) = words[..3 * len].split_at_mut(len);
        let (high, other) = rest.split_at_mut(len);
        let (first, last) = (MARGIN / 64, (MARGIN + text.len()) / 64);
        let inside = [(low, 0), (high, 0), (other, !0)].map(|(plane, filler)| {
            plane[..first].fill(filler);
            plane[last..].fill(filler);
            &mut plane[first..]
        });
        simd::pack_bases(text, if ignore_case { 0xDF } else { 0xFF }, inside);
    }

    /// A view of what [`Planes::pack`] wrote.
    pub fn new(words: &'w [u64], letters: usize) -> Self {
        let len = plane_words(letters);
        Self { planes: [0, 1, 2].map(|plane| bytemuck::cast_slice(&words[plane * len..][..len])) }
    }

    /// At least 57 letters of one plane, from `shift` letters after `position`.
    #[inline(always)]
    pub fn bits(&self, plane: usize, position: usize, shift: isize) -> u64 {
        let bit = (MARGIN + position).wrapping_add_signed(shift);
        load_u64(self.planes[plane], bit / 8) >> (bit % 8)
    }

    /// A bit for each of at least 57 letters that is a base in `set`, which has a bit for each code.
    #[inline(always)]
    pub fn in_set(&self, set: u8, position: usize, shift: isize) -> u64 {
        let accepted = std::array::from_fn(|code| 0u64.wrapping_sub(u64::from(set >> code & 1)));
        select(accepted, self.bits(0, position, shift), self.bits(1, position, shift))
            & !self.bits(2, position, shift)
    }

    #[inline(always)]
    pub fn blocks(&self) -> BlockSource<'w> {
        BlockSource { halves: [self.planes[0], self.planes[1]], letter_bits: 1, first_bit: MARGIN }
    }
}

/// For each letter, the bit of `by_code[code]`, where `low` and `high` spell the code.
#[inline(always)]
pub(crate) fn select(by_code: [u64; 4], low: u64, high: u64) -> u64 {
    let either = |bit: u64, clear: u64, set: u64| clear ^ (bit & (clear ^ set));
    either(high, either(low, by_code[0], by_code[1]), either(low, by_code[2], by_code[3]))
}
