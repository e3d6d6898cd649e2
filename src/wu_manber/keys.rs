//! Keys: the concrete texts that a window of a needle can match, in the layout of the searched text.

use std::ops::Range;

use crate::alphabet::Alphabet;
use crate::pattern::Needles;
use crate::simd::BlockSource;

/// The longest window, in letters.
pub(super) const MAX_WINDOW: usize = 32;

/// Puts two bits in the two halves of a word, so that two planes can be built at once.
pub(super) const SPREAD: [u64; 4] = [0, 1, 1 << 32, 1 << 32 | 1];

/// The form in which the engines read text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    /// DNA in [`crate::planes::Planes`].
    Packed,
    /// A byte a letter. Tables are keyed by the byte ANDed with `fold`.
    Bytes { fold: u8 },
}

impl Layout {
    fn of(needles: &Needles) -> Self {
        let query = &needles.query;
        // Planes can treat lower case as no base, but cannot match it apart from upper case.
        let lower_case_matters =
            || !query.ignore_case && needles.letters_in_use()[usize::from(b'a')..].contains(&true);
        match query.alphabet {
            Alphabet::Dna if !lower_case_matters() => Self::Packed,
            _ => Self::Bytes { fold: if query.ignore_case { 0xDF } else { 0xFF } },
        }
    }

    /// The longest block that can be probed at this stride: eight bytes, or a word of each plane, of
    /// which a longer stride leaves only 25 bits.
    pub(super) fn max_block(self, stride: usize) -> usize {
        match (self, stride) {
            (Self::Packed, 1) => 32,
            (Self::Packed, _) => 25,
            (Self::Bytes { .. }, _) => 8,
        }
    }
}

/// One key, laid out so that the functions which hash text hash it too.
#[derive(Clone, Copy, Default)]
pub(super) struct Key([u64; MAX_WINDOW / 8 + 2]);

impl Key {
    #[inline]
    fn set(&mut self, layout: Layout, position: usize, symbol: u8) {
        let mut replace = |word: usize, shift: usize, mask: u8, value: u8| {
            self.0[word] = self.0[word] & !(u64::from(mask) << shift) | u64::from(value & mask) << shift;
        };
        if layout == Layout::Packed {
            replace(0, position, 1, symbol);
            replace(2, position, 1, symbol >> 1);
        } else {
            replace(position / 8, position % 8 * 8, 0xFF, symbol);
        }
    }

    #[inline]
    pub fn blocks(&self, layout: Layout) -> BlockSource<'_> {
        let bytes: &[u8] = bytemuck::cast_slice(&self.0);
        match layout {
            Layout::Packed => BlockSource { halves: [bytes, &bytes[16..]], letter_bits: 1, first_bit: 0 },
            Layout::Bytes { .. } => BlockSource::of_bytes(bytes),
        }
    }
}

/// Turns needle letters into key symbols: two-bit codes, or folded bytes.
pub(super) struct Speller<'n> {
    pub needles: &'n Needles,
    pub layout: Layout,
    /// For each pattern letter, the symbols that it matches.
    choices: Vec<Vec<u8>>,
    /// The first of each letter's choices, and their number.
    first_choice: [u8; 256],
    choice_count: [u16; 256],
}

impl<'n> Speller<'n> {
    pub fn new(needles: &'n Needles) -> Self {
        let layout = Layout::of(needles);
        let symbol = |byte: u8| match layout {
            Layout::Packed => byte >> 1 & 3,
            Layout::Bytes { fold } => byte & fold,
        };
        let choices: Vec<_> = (0..=255).map(|letter| needles.letters.choices(letter, symbol)).collect();
        let first_choice = std::array::from_fn(|letter| choices[letter].first().copied().unwrap_or(0));
        let choice_count = std::array::from_fn(|letter| choices[letter].len() as u16);
        Self { needles, layout, choices, first_choice, choice_count }
    }

    /// About how many symbols the text is made of.
    pub fn symbols(&self) -> usize {
        match self.needles.query.alphabet {
            Alphabet::Dna if self.layout == Layout::Packed => 4,
            Alphabet::Dna => 10,
            Alphabet::Protein => 20,
            Alphabet::Bytes => 64,
        }
    }

    /// How many symbols a letter matches.
    #[inline]
    pub fn choice_count(&self, letter: u8) -> usize {
        usize::from(self.choice_count[usize::from(letter)])
    }

    #[inline]
    pub fn first_choice(&self, letter: u8) -> u8 {
        self.first_choice[usize::from(letter)]
    }

    /// Whether each letter matches one symbol.
    #[inline]
    pub fn is_plain(&self, letters: &[u8]) -> bool {
        letters.iter().fold(0, |counts, &letter| counts | self.choice_count(letter)) <= 1
    }

    /// The key made of each letter's first choice.
    #[inline]
    pub fn first_key(&self, window: &[u8]) -> Key {
        let mut key = Key::default();
        let symbols = window.iter().map(|&letter| self.first_choice(letter));
        if self.layout == Layout::Packed {
            let planes = symbols.rev().fold(0, |planes, code| planes * 2 + SPREAD[usize::from(code & 3)]);
            [key.0[0], key.0[2]] = [planes & 0xFFFF_FFFF, planes >> 32];
        } else {
            bytemuck::cast_slice_mut(&mut key.0)
                .iter_mut()
                .zip(symbols)
                .for_each(|(byte, symbol)| *byte = symbol);
        }
        key
    }

    /// Calls `emit` with each key that is at most `errors` mismatches from `window`, and its number
    /// of mismatches. Those fall only in `free`, and only packed keys can have any.
    #[inline]
    pub fn each_key(&self, window: &[u8], errors: u8, free: Range<usize>, emit: &mut impl FnMut(&Key, u8)) {
        let plain = self.is_plain(window);
        Variants { speller: self, window, errors, free, plain }.visit(&self.first_key(window), 0, 0, emit);
    }
}

struct Variants<'a> {
    speller: &'a Speller<'a>,
    window: &'a [u8],
    errors: u8,
    free: Range<usize>,
    plain: bool,
}

impl Variants<'_> {
    /// Emits `key` and every variant that differs from it only at `from` or later.
    fn visit(&self, key: &Key, from: usize, spent: u8, emit: &mut impl FnMut(&Key, u8)) {
        emit(key, spent);
        if self.plain && spent == self.errors {
            return;
        }
        for (position, &letter) in self.window.iter().enumerate().skip(from) {
            let choices = &self.speller.choices[usize::from(letter)];
            let mut visit = |symbol: u8, spent: u8| {
                let mut variant = *key;
                variant.set(self.speller.layout, position, symbol);
                self.visit(&variant, position + 1, spent, emit);
            };
            choices[1..].iter().for_each(|&symbol| visit(symbol, spent));
            if spent < self.errors && self.free.contains(&position) {
                (0..4).filter(|code| !choices.contains(code)).for_each(|code| visit(code, spent + 1));
            }
        }
    }
}
