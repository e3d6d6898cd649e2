//! An alphabet's matching rule as a bit table.

use std::sync::OnceLock;

use crate::alphabet::Alphabet;

/// For each pattern letter, the set of text bytes that it matches.
pub(crate) struct Letters {
    /// The kernels read this same layout.
    pub sets: [[u32; 8]; 256],
}

impl Letters {
    pub fn of(alphabet: Alphabet, ignore_case: bool) -> &'static Self {
        static TABLES: [[OnceLock<Letters>; 2]; 3] = [const { [const { OnceLock::new() }; 2] }; 3];
        TABLES[alphabet as usize][usize::from(ignore_case)].get_or_init(|| {
            let mut sets = [[0; 8]; 256];
            for pattern in (0..=255).filter(|&letter| alphabet.allows(letter)) {
                for text in (0..=255).filter(|&text| alphabet.accepts(pattern, text, ignore_case)) {
                    sets[usize::from(pattern)][usize::from(text / 32)] |= 1 << (text % 32);
                }
            }
            Self { sets }
        })
    }

    #[inline(always)]
    pub fn accepts(&self, pattern: u8, text: u8) -> bool {
        self.sets[usize::from(pattern)][usize::from(text / 32)] >> (text % 32) & 1 != 0
    }

    /// The distinct values of `canonical` over the text bytes that a pattern letter matches.
    pub fn choices(&self, pattern: u8, canonical: impl Fn(u8) -> u8) -> Vec<u8> {
        let mut choices = Vec::new();
        for (word, mut bits) in (0..).zip(self.sets[usize::from(pattern)]) {
            while bits != 0 {
                choices.push(canonical(word * 32 + bits.trailing_zeros() as u8));
                bits &= bits - 1;
            }
        }
        choices.sort_unstable();
        choices.dedup();
        choices
    }
}
