//! The first-level filter for a handful of byte patterns, in the manner of Hyperscan's Teddy.
//!
//! Keys are dealt into eight buckets, a bit each. For each of a key's first bytes, two 16-entry
//! tables say which buckets allow that low and that high nibble. A byte shuffle looks up 32 text
//! positions at once, and a position passes if some bucket allows all of its bytes.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;
use std::ops::Range;

#[cfg(target_arch = "x86_64")]
use super::{Level, level};

#[derive(Clone, Debug)]
pub(crate) struct NibbleFilter {
    tables: [[[u8; 16]; 2]; Self::BYTES],
}

impl NibbleFilter {
    /// How many leading bytes of a key it looks at.
    pub const BYTES: usize = 4;

    /// Whether it has the instructions that make it worth choosing.
    pub fn is_fast() -> bool {
        super::level() > super::Level::Portable
    }

    /// `keys` holds each key's first `len` bytes, ANDed with `fold`.
    pub fn new(mut keys: Vec<[u8; Self::BYTES]>, len: usize, fold: u8) -> Self {
        // Neighbours in sorted order share nibbles, so a bucket of them allows fewer strangers.
        keys.sort_unstable();
        keys.dedup();
        let mut tables = [[[0; 16]; 2]; Self::BYTES];
        tables.iter_mut().skip(len).for_each(|table| *table = [[0xFF; 16]; 2]);
        for (number, key) in keys.iter().enumerate() {
            let bucket = 1 << (number * 8 / keys.len());
            for (table, &byte) in tables.iter_mut().zip(key).take(len) {
                for byte in [byte, byte | !fold] {
                    table[0][usize::from(byte & 15)] |= bucket;
                    table[1][usize::from(byte >> 4)] |= bucket;
                }
            }
        }
        Self { tables }
    }

    /// Appends the positions at which a key may start.
    #[inline(always)]
    pub fn run(&self, text: &[u8], mut positions: Range<usize>, passed: &mut Vec<u32>) {
        #[cfg(target_arch = "x86_64")]
        if level() >= Level::Avx2 {
            // SAFETY: the level says that the features are there.
            positions.start = unsafe { self.avx2(text, positions.clone(), passed) };
        }
        for position in positions {
            let allowed = self.tables.iter().zip(&text[position..]).fold(0xFF, |buckets, (table, &byte)| {
                buckets & table[0][usize::from(byte & 15)] & table[1][usize::from(byte >> 4)]
            });
            if allowed != 0 {
                passed.push(position as u32);
            }
        }
    }

    /// Returns the first position that it left.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,bmi1,bmi2")]
    fn avx2(&self, text: &[u8], positions: Range<usize>, passed: &mut Vec<u32>) -> usize {
        let tables =
            self.tables.map(|pair| pair.map(|table| _mm256_broadcastsi128_si256(bytemuck::cast(table))));
        let nibble = _mm256_set1_epi8(15);
        let mut position = positions.start;
        while position + 32 <= positions.end && position + 32 + Self::BYTES <= text.len() {
            let mut allowed = _mm256_set1_epi8(-1);
            for (offset, [low, high]) in tables.iter().enumerate() {
                // SAFETY: the loop's condition leaves 32 bytes at every offset.
                let bytes = unsafe { _mm256_loadu_si256(text.as_ptr().add(position + offset).cast()) };
                let low = _mm256_shuffle_epi8(*low, _mm256_and_si256(bytes, nibble));
                let high = _mm256_shuffle_epi8(*high, _mm256_and_si256(_mm256_srli_epi16(bytes, 4), nibble));
                allowed = _mm256_and_si256(allowed, _mm256_and_si256(low, high));
            }
            let mut lanes = !_mm256_movemask_epi8(_mm256_cmpeq_epi8(allowed, _mm256_setzero_si256())) as u32;
            while lanes != 0 {
                passed.push(position as u32 + lanes.trailing_zeros());
                lanes &= lanes - 1;
            }
            position += 32;
        }
        position
    }
}
