//! Match masks for Myers' bit-parallel edit distance.

use rayon::prelude::*;

use super::keys::Layout;
use crate::alphabet::BASES;
use crate::error::{Error, Result};
use crate::pattern::Needles;
use crate::table::Table;

/// The most 64-letter words that an engine verifies. Of a longer needle it takes the last ones,
/// which is a sound filter; the alignment that follows covers the whole needle.
pub(crate) const EDIT_WORDS: usize = 8;

pub(crate) struct EditTable {
    /// Text bytes that no needle tells apart share a symbol. For packed DNA the symbols are the base
    /// codes, and 4 for anything else.
    pub symbol_of: [u8; 256],
    pub symbols: usize,
    /// The words in each mask: enough for the longest needle.
    pub words: usize,
    /// By needle, then symbol, then word: a bit for each free letter that accepts the symbol.
    pub masks: Table<u64>,
}

impl EditTable {
    pub(super) fn build(needles: &Needles, layout: Layout) -> Result<Self> {
        let used = needles.letters_in_use();
        let telling: Vec<u8> = match layout {
            Layout::Packed => BASES.to_vec(),
            Layout::Bytes { .. } => (0..=255).filter(|&letter| used[usize::from(letter)]).collect(),
        };
        let alike = |a: u8, b: u8| {
            telling
                .iter()
                .all(|&letter| needles.letters.accepts(letter, a) == needles.letters.accepts(letter, b))
        };
        // One text byte for each symbol.
        let mut examples = if layout == Layout::Packed { BASES.to_vec() } else { Vec::new() };
        let symbol_of = std::array::from_fn(|byte| {
            let known = examples.iter().position(|&example| alike(example, byte as u8));
            known.unwrap_or_else(|| {
                examples.push(byte as u8);
                examples.len() - 1
            }) as u8
        });

        let words = needles.longest.div_ceil(64).clamp(1, EDIT_WORDS);
        let per_needle = examples.len() * words;
        if needles.len() * per_needle > u32::MAX as usize {
            return Err(Error::pattern(
                "the patterns take more than 32 GiB with edits; search fewer at a time",
            ));
        }
        let mut masks = Table::<u64>::zeroed(needles.len() * per_needle)?;
        masks.par_chunks_mut(per_needle).enumerate().for_each_init(Vec::new, |scratch, (needle, masks)| {
            let free = &needles.spell(needle as u32, scratch)[needles.shape(needle as u32).free];
            let verified = &free[free.len().saturating_sub(64 * EDIT_WORDS)..];
            for (mask, &example) in masks.chunks_mut(words).zip(&examples) {
                for (position, &letter) in verified.iter().enumerate() {
                    mask[position / 64] |=
                        u64::from(needles.letters.accepts(letter, example)) << (position % 64);
                }
            }
        });
        Ok(Self { symbol_of, symbols: examples.len(), words, masks })
    }

    #[inline(always)]
    pub fn of_needle(&self, needle: u32) -> &[u64] {
        let per_needle = self.symbols * self.words;
        &self.masks[needle as usize * per_needle..][..per_needle]
    }
}
