//! Comparing a candidate needle with the text. `kernels/scan/verify.cl` is the device's twin.

use std::ops::Range;

use super::myers;
use crate::alphabet::Alphabet;
use crate::engine::Request;
use crate::hit::Hit;
use crate::pattern::Needles;
use crate::planes::{Planes, select};
use crate::simd::{BlockSource, load_u64};
use crate::wu_manber::{Database, NeedleSpan, NeedleTable, Prefix};

/// Text in one of the two layouts.
pub(super) trait Text: Copy {
    fn blocks(&self) -> BlockSource<'_>;

    /// Whether the text agrees with a PREFIX entry for the window at `window`.
    fn has_prefix(&self, prefix: Prefix, window: usize) -> bool;

    /// The needle's mismatches at `start`, where it fits. It may stop counting past `most`.
    fn mismatches(&self, table: &NeedleTable, span: &NeedleSpan, start: usize, most: u32) -> u32;

    /// Whether one letter of the needle matches at `position`.
    fn accepts(&self, table: &NeedleTable, span: &NeedleSpan, letter: usize, position: usize) -> bool;

    /// The text as bit planes, if it is.
    fn planes(&self) -> Option<&Planes<'_>>;
}

impl Text for Planes<'_> {
    #[inline(always)]
    fn blocks(&self) -> BlockSource<'_> {
        Planes::blocks(self)
    }

    #[inline(always)]
    fn has_prefix(&self, Prefix { letters, rule }: Prefix, window: usize) -> bool {
        let shift = (rule as i32 >> 24) as isize;
        let differing = (self.bits(0, window, shift) as u32 ^ letters)
            | (self.bits(1, window, shift) as u32 ^ letters >> 16);
        (differing & rule & 0xFFFF).count_ones() <= rule >> 16 & 0xFF
    }

    #[inline(always)]
    fn mismatches(&self, table: &NeedleTable, span: &NeedleSpan, start: usize, most: u32) -> u32 {
        let mut count = 0;
        for (word, position) in table.packed(span).iter().zip((start..).step_by(32)) {
            let matching = select(
                [word[0].into(), word[1].into(), word[2].into(), word[3].into()],
                self.bits(0, position, 0),
                self.bits(1, position, 0),
            ) & !self.bits(2, position, 0);
            // Every letter accepts some base, so the words' union marks the needle's length.
            count += ((word[0] | word[1] | word[2] | word[3]) & !matching as u32).count_ones();
            if count > most {
                break;
            }
        }
        count
    }

    #[inline(always)]
    fn accepts(&self, table: &NeedleTable, span: &NeedleSpan, letter: usize, position: usize) -> bool {
        self.in_set(table.base_set(span, letter), position, 0) & 1 != 0
    }

    #[inline(always)]
    fn planes(&self) -> Option<&Planes<'_>> {
        Some(self)
    }
}

#[derive(Clone, Copy)]
pub(super) struct ByteText<'a> {
    pub bytes: &'a [u8],
    pub needles: &'a Needles,
}

impl Text for ByteText<'_> {
    #[inline(always)]
    fn blocks(&self) -> BlockSource<'_> {
        BlockSource::of_bytes(self.bytes)
    }

    #[inline(always)]
    fn has_prefix(&self, Prefix { letters, rule }: Prefix, window: usize) -> bool {
        (load_u64(self.bytes, window) as u32 ^ letters) & rule == 0
    }

    #[inline(always)]
    fn mismatches(&self, table: &NeedleTable, span: &NeedleSpan, start: usize, most: u32) -> u32 {
        let (letters, text) = (table.bytes(span), &self.bytes[start..][..span.len as usize]);
        // Outside DNA, where N does not match N, equal bytes always match.
        if letters.len() > 8 && self.needles.query.alphabet != Alphabet::Dna && letters == text {
            return 0;
        }
        let mut count = 0;
        for (&letter, &byte) in letters.iter().zip(text) {
            count += u32::from(!self.needles.letters.accepts(letter, byte));
            if count > most {
                break;
            }
        }
        count
    }

    #[inline(always)]
    fn accepts(&self, table: &NeedleTable, span: &NeedleSpan, letter: usize, position: usize) -> bool {
        self.needles.letters.accepts(table.bytes(span)[letter], self.bytes[position])
    }

    #[inline(always)]
    fn planes(&self) -> Option<&Planes<'_>> {
        None
    }
}

/// Turns candidates into hits.
pub(super) struct Verifier<'a, T> {
    pub text: T,
    pub database: &'a Database,
    pub request: &'a Request<'a>,
    pub errors: u32,
    pub hits: &'a mut Vec<Hit>,
}

impl<T: Text> Verifier<'_, T> {
    /// Whether there are more hits than were allowed, so that the search may as well stop.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.hits.len() > self.request.limit
    }

    /// Tries a needle where a seed puts its start. With edits that is only roughly where it starts.
    #[inline(always)]
    pub fn try_at(&mut self, needle: u32, start: isize) {
        if !self.request.starts.contains(&start) || self.is_full() {
            return;
        }
        if self.database.edits.is_some() {
            return self.try_with_edits(needle, start..start + 1);
        }
        let (table, start) = (&self.database.needles, start as usize);
        let span = &table.spans[needle as usize];
        let end = start + span.len as usize;
        if end > self.request.chunk.text.len() {
            return;
        }
        let distance = self.text.mismatches(table, span, start, self.errors);
        let strict_letters_match = || {
            self.matches_exactly(span, 0..span.free_start, start as isize)
                && self.matches_exactly(span, span.free_end..span.len, start as isize)
        };
        if distance == 0 || distance <= self.errors && strict_letters_match() {
            self.hits.push(Hit { start: start as u32, needle, end: end as u32, distance });
        }
    }

    /// Reports the ends at which the needle may have few enough edits, if it starts roughly in `starts`.
    pub fn try_with_edits(&mut self, needle: u32, starts: Range<isize>) {
        let Some(edits) = &self.database.edits else { return };
        let span = &self.database.needles.spans[needle as usize];
        let (slack, text) = (self.errors as isize, &self.request.chunk.text[..]);
        let near = starts.start - slack..starts.end + slack;
        let anchored = |letters: Range<u32>| {
            near.clone().any(|start| self.matches_exactly(span, letters.clone(), start))
        };
        if !anchored(0..span.free_start) || !anchored(span.free_end..span.len) {
            return;
        }
        let (free_end, trailing) = (span.free_end as isize, (span.len - span.free_end) as usize);
        let free_ends = (near.start + free_end).max(0) as usize
            ..((near.end + free_end).max(0) as usize).min((text.len() + 1).saturating_sub(trailing));
        let free_len = (span.free_end - span.free_start) as usize;
        myers::search(edits, needle, free_len, text, free_ends, self.errors, |end, distance| {
            if !self.is_full() && self.matches_exactly(span, span.free_end..span.len, end as isize - free_end)
            {
                self.hits.push(Hit { start: 0, needle, end: (end + trailing) as u32, distance });
            }
        });
    }

    /// Whether these letters of a needle that starts at `start` lie in the text and all match.
    #[inline(always)]
    fn matches_exactly(&self, span: &NeedleSpan, mut letters: Range<u32>, start: isize) -> bool {
        letters.all(|letter| {
            let position = (start + letter as isize) as usize;
            position < self.request.chunk.text.len()
                && self.text.accepts(&self.database.needles, span, letter as usize, position)
        })
    }
}
