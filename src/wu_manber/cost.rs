//! The cost model: rough CPU cycles for each text letter. It only has to rank the alternatives.

use super::keys::{Layout, Speller};
use crate::alphabet::Alphabet;
use crate::simd::NibbleFilter;

/// The most entries that allowing errors inside seeds may put in the tables.
pub(super) const MAX_VARIANT_KEYS: f64 = 64e6;
/// The most blocks in one SHIFT table, which bounds it at a gigabyte.
const MAX_BLOCKS: f64 = 256e6;
/// The most keys for which the nibble filter's eight buckets can still be selective.
const MAX_NIBBLE_KEYS: f64 = 128.0;

/// Cycles to insert a block into the filter and SHIFT, and a key into HASH and PREFIX.
const INSERT_BLOCK: f64 = 50.0;
const INSERT_KEY: f64 = 120.0;

/// How a group finds its candidates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    /// Probe one block in every `stride` positions.
    Blocks {
        block: usize,
        stride: usize,
    },
    Nibbles,
    Literal,
}

pub(super) struct Model {
    layout: Layout,
    /// The information in a text letter: two letters agree once in 2^this.
    pub letter_bits: f64,
    text_letters: f64,
    errors: f64,
    indels: f64,
    nibble_keys: f64,
}

impl Model {
    pub fn new(speller: &Speller, text_letters: u64) -> Self {
        let query = &speller.needles.query;
        // Real sequences are biased and repeat themselves, so they get less than log2 of their alphabet.
        let letter_bits = match query.alphabet {
            Alphabet::Dna => 1.85,
            Alphabet::Protein => 3.9,
            Alphabet::Bytes => byte_information(speller),
        };
        let (errors, indels) = (query.errors() as f64, query.indels() as f64);
        // The short needles of a large set are common words, and a few in a bucket already pass much of a text.
        let nibble_keys = if speller.needles.len() > 1000 { 24.0 } else { MAX_NIBBLE_KEYS };
        let text_letters = text_letters.max(1) as f64;
        Self { layout: speller.layout, letter_bits, text_letters, errors, indels, nibble_keys }
    }

    /// The chance that the text spells a given key of this length.
    pub fn chance(&self, letters: usize) -> f64 {
        (-self.letter_bits * letters as f64).exp2()
    }

    /// The share that each text letter bears of building this many keys.
    pub fn building(&self, keys: f64) -> f64 {
        keys * INSERT_KEY / self.text_letters
    }

    /// Following up one key that the text spells.
    pub fn candidate(&self, needle_len: usize) -> f64 {
        match self.layout {
            _ if self.indels > 0.0 => {
                40.0 + (needle_len.min(512) as f64 + 3.0 * self.indels) * edit_column(needle_len)
            }
            Layout::Packed if self.errors > 0.0 => 8.0,
            Layout::Packed | Layout::Bytes { .. } => 30.0,
        }
    }

    /// Looking a window up in HASH and PREFIX.
    pub fn lookup(&self, keys: f64) -> f64 {
        10.0 + 2.0 * miss(keys * 12.0)
    }

    /// Comparing one needle at every position.
    pub fn direct(&self, needle_len: usize) -> f64 {
        match self.layout {
            _ if self.indels > 0.0 => edit_column(needle_len),
            // The sweep stops once every position has failed: after about 7 letters, and 2.5 an error.
            Layout::Packed if self.errors < 16.0 => {
                let letters = (7.0 + 2.5 * self.errors).min(needle_len as f64);
                letters * (0.009 + 0.004 * (self.errors + 1.0).log2().ceil())
            }
            Layout::Packed | Layout::Bytes { .. } => 8.0 + 2.0 * self.errors,
        }
    }

    /// The cheapest way to find the candidates for this many keys of one length, and its cost.
    pub fn best_method(&self, window: usize, keys: f64) -> (Method, f64) {
        if keys == 1.0 && self.layout == (Layout::Bytes { fold: 0xFF }) && window > 2 {
            return (Method::Literal, 0.1);
        }
        let blocks = (1..=window)
            .take_while(|&stride| stride == 1 || keys * stride as f64 <= MAX_BLOCKS)
            .map(|stride| {
                let block = (window - stride + 1).min(self.layout.max_block(stride));
                (Method::Blocks { block, stride }, self.blocks(block, stride, keys))
            });
        let small = self.layout != Layout::Packed && keys <= self.nibble_keys && NibbleFilter::is_fast();
        let nibbles = small.then(|| (Method::Nibbles, self.nibbles(window, keys)));
        blocks.chain(nibbles).min_by(|a, b| a.1.total_cmp(&b.1)).expect("a window has a letter")
    }

    fn blocks(&self, block: usize, stride: usize, keys: f64) -> f64 {
        let blocks = keys * stride as f64;
        let filter_bits = filter_bits(blocks as usize);
        let present = 1.0 - (-blocks * self.chance(block)).exp();
        let collides = match self.layout == Layout::Packed && 2 * block <= filter_bits as usize {
            true => 0.0,
            false => 1.5 * (1.0 - (-2.0 * blocks / f64::from(filter_bits).exp2()).exp()).powi(2),
        };
        let probe = 2.0 + miss(f64::from(filter_bits).exp2() / 8.0) / 2.0;
        // The more blocks are present, the shorter the shifts and the more steps a tile takes.
        let steps = if stride == 1 { 0.0 } else { 1.5 + present * stride as f64 / 3.0 };
        let walk =
            steps * (9.0 + miss(blocks * 4.0)) + self.lookup(keys) * (2.0 / stride as f64 + present).min(1.0);
        (probe + (present + collides).min(1.0) * walk) / stride as f64
            + blocks * INSERT_BLOCK / self.text_letters
    }

    fn nibbles(&self, window: usize, keys: f64) -> f64 {
        // A bucket allows every pairing of its keys' nibbles, which is more than the keys themselves.
        let allowed = ((keys / 8.0).max(1.0).powf(1.5) * self.chance(1) / 2.0).min(1.0);
        let passes = keys.min(8.0) * allowed.powi(window.min(NibbleFilter::BYTES) as i32);
        0.3 + passes.min(1.0) * (15.0 + self.lookup(keys))
    }
}

/// One column of bit-parallel edit distance.
fn edit_column(needle_len: usize) -> f64 {
    7.0 * needle_len.min(512).div_ceil(64) as f64
}

/// The extra cycles of a prefetched random access to a table of this size.
fn miss(bytes: f64) -> f64 {
    match bytes as u64 >> 10 {
        0..=32 => 0.0,
        33..=512 => 1.5,
        513..=2048 => 4.0,
        2049..=16384 => 10.0,
        _ => 24.0,
    }
}

/// log2 of the filter's bits: 16 for each block, and more while it stays in the first-level cache.
pub(super) fn filter_bits(blocks: usize) -> u32 {
    let bits = (blocks * 12).max((blocks * 256).min(1 << 18));
    bits.next_power_of_two().ilog2().clamp(10, 32)
}

/// Guesses the information in a text byte from the patterns, which tend to resemble their text.
fn byte_information(speller: &Speller) -> f64 {
    let patterns = &speller.needles.patterns;
    let sample = (0..patterns.len())
        .step_by(patterns.len() / 1000 + 1)
        .flat_map(|pattern| patterns.letters(pattern).iter().take(32));
    let mut counts = [0.0; 256];
    sample.for_each(|&letter| counts[usize::from(speller.first_choice(letter))] += 1.0);
    let total: f64 = counts.iter().sum();
    // A few pairs that agree as prose does steady the estimate for small sets.
    let agreeing = counts.iter().map(|count| count * (count - 1.0)).sum::<f64>() + 8.0;
    let bits = ((total * (total - 1.0) + 128.0) / agreeing).log2();
    // In prose a letter largely follows from the ones before it. In binary data it does not.
    (if bits < 6.0 { bits * 0.7 } else { bits }).max(1.0)
}
