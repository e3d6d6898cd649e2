//! DNA as three bit planes: the two bits of each base's code, and a bit for "not a base".
//!
//! One word of each plane covers a run of letters, so comparing 32 letters takes a few logic
//! operations, and the device gets three bits a letter. The kernels read this same layout.

mod packed_text;

use std::ops::Range;

pub(crate) use packed_text::PackedText;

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
        pack_part(text, 0..text.len(), ignore_case, words, plane_words(text.len()));
    }

    /// A view of planes that start `stride` words apart.
    pub fn new(words: &'w [u64], stride: usize, letters: usize) -> Self {
        Self {
            planes: [0, 1, 2]
                .map(|plane| bytemuck::cast_slice(&words[plane * stride..][..plane_words(letters)])),
        }
    }

    /// Lays the planes end to end, as [`Planes::pack`] does.
    pub fn copy_to(&self, bytes: &mut [u8]) {
        for (plane, target) in self.planes.iter().zip(bytes.chunks_mut(self.planes[0].len())) {
            target.copy_from_slice(plane);
        }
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
        select(every_bit_by_code(set), self.bits(0, position, shift), self.bits(1, position, shift))
            & !self.bits(2, position, shift)
    }

    #[inline(always)]
    pub fn blocks(&self) -> BlockSource<'w> {
        BlockSource { halves: [self.planes[0], self.planes[1]], letter_bits: 1, first_bit: MARGIN }
    }
}

/// Packs some of a text's letters, starting at a multiple of 64, and the margins that they touch.
fn pack_part(text: &[u8], letters: Range<usize>, ignore_case: bool, words: &mut [u64], stride: usize) {
    let (low, rest) = words.split_at_mut(stride);
    let (high, other) = rest.split_at_mut(stride);
    let (blocks, tail) = text[letters.clone()].as_chunks::<64>();
    let mut pack = |first_word: usize, blocks: &[[u8; 64]]| {
        let (low, high, other) = (&mut low[first_word..], &mut high[first_word..], &mut other[first_word..]);
        simd::pack_bases(blocks, ignore_case, move |block, bits| {
            (low[block], high[block], other[block]) = (bits.low, bits.high, bits.other)
        });
    };
    let first_word = (MARGIN + letters.start) / 64;
    pack(first_word, blocks);
    if letters.start == 0 {
        pack(0, &[[0; 64]; MARGIN / 64]);
    }
    if letters.end == text.len() {
        let mut margin = [[0; 64]; TAIL / 64];
        margin[0][..tail.len()].copy_from_slice(tail);
        pack(first_word + blocks.len(), &margin);
    }
}

/// For [`select`]: all ones for each code in a base set.
#[inline(always)]
pub(crate) fn every_bit_by_code(set: u8) -> [u64; 4] {
    let all = |code: u8| 0u64.wrapping_sub(u64::from(set >> code & 1));
    [all(0), all(1), all(2), all(3)]
}

/// For each letter, the bit of `by_code[code]`, where `low` and `high` spell the code.
#[inline(always)]
pub(crate) fn select(by_code: [u64; 4], low: u64, high: u64) -> u64 {
    let either = |bit: u64, clear: u64, set: u64| clear ^ (bit & (clear ^ set));
    either(high, either(low, by_code[0], by_code[1]), either(low, by_code[2], by_code[3]))
}
