//! Comparing single DNA needles with 512 positions at once, a bit for each.

use super::verify::{Text, Verifier};
use crate::planes::{MARGIN, Planes, every_bit_by_code, select};

const LANES: usize = 8;
/// How far into a needle the sweep reads, and how many of its letters. Verification does the rest.
const REACH: usize = 448;
const MOST_LETTERS: usize = 96;
/// The most mismatches that the bit-sliced counters hold.
pub(super) const MOST_ERRORS: u32 = 15;

#[derive(Default)]
pub(super) struct Sweep {
    /// For each base set, a bit for each text letter that is outside it. Filled when first needed.
    misses: [Vec<u64>; 16],
    /// The needle's informative letters: the offset and the base set.
    letters: Vec<(usize, usize)>,
}

impl Sweep {
    #[inline(always)]
    pub fn search<T: Text>(&mut self, planes: &Planes, verifier: &mut Verifier<T>) {
        let starts = &verifier.request.starts;
        let first_word = starts.start as usize / 64;
        let steps = (starts.end as usize - first_word * 64).div_ceil(64 * LANES);
        let words = planes.planes.map(|plane| {
            &bytemuck::cast_slice::<u8, u64>(plane)[MARGIN / 64 + first_word..][..steps * LANES + REACH / 64]
        });
        self.misses.iter_mut().for_each(Vec::clear);

        let table = &verifier.database.needles;
        for &needle in &verifier.database.direct {
            let span = &table.spans[needle as usize];
            let letters = (0..REACH.min(span.len as usize))
                .map(|offset| (offset, usize::from(table.base_set(span, offset))));
            self.letters.clear();
            self.letters.extend(letters.filter(|&(_, set)| set != 15).take(MOST_LETTERS));
            for &(_, set) in &self.letters {
                if self.misses[set].is_empty() {
                    let accepted = every_bit_by_code(set as u8);
                    let text = words[0].iter().zip(words[1]).zip(words[2]);
                    self.misses[set]
                        .extend(text.map(|((&low, &high), &other)| !select(accepted, low, high) | other));
                }
            }
            match verifier.errors {
                0 => self.count::<T, 0>(needle, first_word, steps, verifier),
                1 => self.count::<T, 1>(needle, first_word, steps, verifier),
                2..=3 => self.count::<T, 2>(needle, first_word, steps, verifier),
                4..=7 => self.count::<T, 3>(needle, first_word, steps, verifier),
                _ => self.count::<T, 4>(needle, first_word, steps, verifier),
            }
            if verifier.is_full() {
                return;
            }
        }
    }

    /// Each position has a `BITS`-bit counter, preset so that one mismatch too many overflows it.
    #[inline(always)]
    fn count<T: Text, const BITS: usize>(
        &self,
        needle: u32,
        first_word: usize,
        steps: usize,
        verifier: &mut Verifier<T>,
    ) {
        let preset = (1u64 << BITS) - 1 - u64::from(verifier.errors);
        let all_likely_failed = 7 + 5 * verifier.errors as usize / 2;
        for step in 0..steps {
            let mut counters: [[u64; LANES]; BITS] =
                std::array::from_fn(|bit| [0u64.wrapping_sub(preset >> bit & 1); LANES]);
            let mut failed = [0u64; LANES];
            for (done, &(offset, set)) in self.letters.iter().enumerate() {
                if done >= all_likely_failed && failed.iter().fold(!0, |all, lane| all & lane) == !0 {
                    break;
                }
                let words: &[u64; LANES + 1] =
                    self.misses[set][step * LANES + offset / 64..].first_chunk().expect("within reach");
                let shift = offset % 64;
                let mut carry: [u64; LANES] =
                    std::array::from_fn(|lane| words[lane] >> shift | (words[lane + 1] << 1) << (63 - shift));
                for counter in &mut counters {
                    for lane in 0..LANES {
                        (counter[lane], carry[lane]) =
                            (counter[lane] ^ carry[lane], counter[lane] & carry[lane]);
                    }
                }
                (0..LANES).for_each(|lane| failed[lane] |= carry[lane]);
            }
            if failed.iter().fold(!0, |all, lane| all & lane) == !0 {
                continue;
            }
            for (lane, failed) in failed.into_iter().enumerate() {
                let mut passed = !failed;
                while passed != 0 {
                    let start = (first_word + step * LANES + lane) * 64 + passed.trailing_zeros() as usize;
                    verifier.try_at(needle, start as isize);
                    passed &= passed - 1;
                }
            }
        }
    }
}
