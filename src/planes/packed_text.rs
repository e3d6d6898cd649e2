//! DNA that is packed as it is parsed.
//!
//! Writing every letter out and reading it back to pack it costs as much as the search. So letters
//! pass through a small buffer that stays in the first-level cache, and only the planes are kept,
//! with a fourth for case. The few letters that planes cannot spell, such as N, are kept as text.

use std::ops::Range;

use super::{MARGIN, Planes, plane_words};
use crate::alphabet::BASES;
use crate::simd::{self, Stripped};

/// Input bytes stripped at a time.
const STEP: usize = 8192;

/// Stands beside a text buffer, which holds only the letters outside `packed` and the odd blocks.
#[derive(Debug, Default)]
pub(crate) struct PackedText {
    ignore_case: bool,
    /// Three planes of `stride` words.
    words: Vec<u64>,
    stride: usize,
    /// For each block of 64 letters, which are in lower case; None if it is in the text buffer.
    lower_case: Vec<Option<u64>>,
    /// The letters that have been packed. Both ends are multiples of 64.
    packed: Range<usize>,
    /// The letters after those, and how many there are.
    pending: Vec<u8>,
    pending_len: usize,
}

impl PackedText {
    /// Starts at letter `first`, a multiple of 64, of a text that will have at most `capacity`.
    pub fn start(&mut self, first: usize, capacity: usize, ignore_case: bool) {
        self.stride = plane_words(capacity);
        if self.words.len() < 3 * self.stride {
            self.words = vec![0; 3 * self.stride];
        }
        self.lower_case.resize(self.lower_case.len().max(capacity / 64), None);
        self.pending.resize(2 * STEP, 0);
        (self.ignore_case, self.packed, self.pending_len) = (ignore_case, first..first, 0);
    }

    /// [`simd::strip_line_ends`] onto the end of the letters. `text` is the whole text buffer.
    pub fn append(&mut self, input: &[u8], text: &mut [u8]) -> Stripped {
        let mut total = Stripped::default();
        for step in input.chunks(STEP) {
            let stripped = simd::strip_line_ends(step, &mut self.pending[self.pending_len..]);
            total = Stripped {
                read: total.read + stripped.read,
                written: total.written + stripped.written,
                lines: total.lines + stripped.lines,
            };
            self.pending_len += stripped.written;
            if self.pending_len >= STEP / 2 {
                self.pack_pending(text);
            }
            if stripped.read < step.len() {
                break;
            }
        }
        total
    }

    fn pack_pending(&mut self, text: &mut [u8]) {
        let blocks = self.pending[..self.pending_len].as_chunks::<64>().0;
        let (first, count) = (self.packed.end / 64, blocks.len());
        let (low, rest) = self.words[MARGIN / 64 + first..].split_at_mut(self.stride);
        let (high, other) = rest.split_at_mut(self.stride);
        let (low, high, other) = (&mut low[..count], &mut high[..count], &mut other[..count]);
        let (lower_case, spelled) =
            (&mut self.lower_case[first..][..count], text[self.packed.end..].as_chunks_mut().0);
        simd::pack_bases(blocks, self.ignore_case, move |block, bits| {
            (low[block], high[block], other[block]) = (bits.low, bits.high, bits.other);
            lower_case[block] = (bits.other | bits.uracil == 0).then_some(bits.lower_case);
            if lower_case[block].is_none() {
                spelled[block] = blocks[block];
            }
        });
        self.pending.copy_within(64 * count..self.pending_len, 0);
        self.pending_len -= 64 * count;
        self.packed.end += 64 * count;
    }

    /// Moves the letters that are still pending to the text buffer. Nothing is appended after this.
    pub fn stop(&mut self, text: &mut [u8]) {
        self.pack_pending(text);
        text[self.packed.end..].copy_from_slice(&self.pending[..self.pending_len]);
    }

    /// Packs the letters before and after `packed`, which completes the planes.
    pub fn complete(&mut self, text: &[u8]) {
        for letters in [0..self.packed.start, self.packed.end..text.len()] {
            super::pack_part(text, letters, self.ignore_case, &mut self.words, self.stride);
        }
    }

    pub fn planes(&self, letters: usize) -> Planes<'_> {
        Planes::new(&self.words, self.stride, letters)
    }

    /// Fills in the letters of `out`, which stands for the text from `start`, that the buffer lacks.
    pub fn spell(&self, start: usize, out: &mut [u8]) {
        let planes = (&self.words[MARGIN / 64..], &self.words[self.stride + MARGIN / 64..]);
        for position in start.max(self.packed.start)..self.packed.end.min(start + out.len()) {
            if let Some(lower_case) = self.lower_case[position / 64] {
                let bit = |word: u64| (word >> (position % 64) & 1) as u8;
                let code = bit(planes.0[position / 64]) | bit(planes.1[position / 64]) << 1;
                out[position - start] = BASES[usize::from(code)] | bit(lower_case) << 5;
            }
        }
    }
}
