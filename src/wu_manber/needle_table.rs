//! The needles in the form that verification reads.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::keys::{Layout, SPREAD};
use crate::alphabet::base_set;
use crate::error::{Error, Result};
use crate::pattern::Needles;
use crate::table::Table;

/// Where a needle is in the table. The kernel reads this same layout.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct NeedleSpan {
    /// Its first word.
    pub at: u32,
    pub len: u32,
    /// The letters that may take errors.
    pub free_start: u32,
    pub free_end: u32,
}

pub(crate) struct NeedleTable {
    pub spans: Table<NeedleSpan>,
    /// Packed: for every 32 letters, a word for each base code, with a bit for each letter that
    /// accepts it. Bytes: the letters, padded to a word.
    pub letters: Table<u32>,
}

impl NeedleTable {
    pub(super) fn build(needles: &Needles, layout: Layout) -> Result<Self> {
        let mut spans = Table::<NeedleSpan>::zeroed(needles.len())?;
        let mut words = 0u32;
        for (needle, span) in (0..).zip(spans.iter_mut()) {
            let shape = needles.shape(needle);
            let len = shape.len as u32;
            *span = NeedleSpan {
                at: words,
                len,
                free_start: shape.free.start as u32,
                free_end: shape.free.end as u32,
            };
            words = words
                .checked_add(if layout == Layout::Packed { 4 * len.div_ceil(32) } else { len.div_ceil(4) })
                .ok_or_else(|| {
                    Error::pattern("the patterns take more than 16 GiB; search fewer at a time")
                })?;
        }
        let mut letters = Table::zeroed(words as usize)?;
        let shared = letters.shared::<AtomicU32>();
        spans.par_iter().enumerate().with_min_len(512).for_each_init(Vec::new, |scratch, (needle, span)| {
            let spelled = needles.spell(needle as u32, scratch);
            let slots = shared[span.at as usize..].iter();
            match layout {
                Layout::Packed => spelled
                    .chunks(32)
                    .flat_map(accepted_codes)
                    .zip(slots)
                    .for_each(|(word, slot)| slot.store(word, Relaxed)),
                Layout::Bytes { .. } => spelled
                    .chunks(4)
                    .map(padded)
                    .zip(slots)
                    .for_each(|(word, slot)| slot.store(word, Relaxed)),
            }
        });
        Ok(Self { spans, letters })
    }

    /// A packed needle's words, four for every 32 letters.
    #[inline(always)]
    pub fn packed(&self, span: &NeedleSpan) -> &[[u32; 4]] {
        &self.letters[span.at as usize..].as_chunks().0[..span.len.div_ceil(32) as usize]
    }

    /// The base codes that one letter of a packed needle accepts, a bit each.
    #[inline(always)]
    pub fn base_set(&self, span: &NeedleSpan, letter: usize) -> u8 {
        self.packed(span)[letter / 32]
            .iter()
            .rev()
            .fold(0, |set, word| set * 2 + (word >> (letter % 32) & 1) as u8)
    }

    /// A byte needle's letters.
    #[inline(always)]
    pub fn bytes(&self, span: &NeedleSpan) -> &[u8] {
        &bytemuck::cast_slice(&self.letters[span.at as usize..])[..span.len as usize]
    }
}

fn accepted_codes(letters: &[u8]) -> [u32; 4] {
    let (first, second) = letters.iter().rev().fold((0, 0), |(first, second), &letter| {
        let set = usize::from(base_set(letter));
        (first * 2 + SPREAD[set & 3], second * 2 + SPREAD[set >> 2 & 3])
    });
    [first as u32, (first >> 32) as u32, second as u32, (second >> 32) as u32]
}

fn padded(letters: &[u8]) -> u32 {
    letters.iter().rev().fold(0, |word, &letter| word << 8 | u32::from(letter))
}
