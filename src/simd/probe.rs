//! The first-level filter: one Bloom-filter probe for each tile of window positions.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

#[cfg(target_arch = "x86_64")]
use super::{Level, level};
use super::{load_u64, prefetch};

/// A larger filter is too far from the core to be read without prefetching.
#[cfg(target_arch = "x86_64")]
const NEAR_BYTES: usize = 1 << 20;

/// Hashes a block, which is two 32-bit halves: the two planes of DNA, or eight bytes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct BlockHash {
    /// Clear the letters past the block's length, and the case bit where case is ignored.
    pub masks: [u32; 2],
    pub multipliers: [u32; 2],
}

impl BlockHash {
    /// The top bits of the result are the good ones.
    #[inline(always)]
    pub fn of(&self, [low, high]: [u32; 2]) -> u32 {
        let (low, high) = (low & self.masks[0], high & self.masks[1]);
        // Without the fold, changing the top bit of both halves would cancel out: one substitution.
        low.wrapping_mul(self.multipliers[0])
            .wrapping_add((high ^ high >> 16).wrapping_mul(self.multipliers[1]))
    }
}

/// Where blocks are read from: each half's bytes, and how many bits of them a letter takes.
#[derive(Clone, Copy)]
pub(crate) struct BlockSource<'t> {
    pub halves: [&'t [u8]; 2],
    pub letter_bits: usize,
    /// The bit at which letter 0 lies.
    pub first_bit: usize,
}

impl<'t> BlockSource<'t> {
    #[inline(always)]
    pub fn of_bytes(bytes: &'t [u8]) -> Self {
        Self { halves: [bytes, bytes.get(4..).unwrap_or_default()], letter_bits: 8, first_bit: 0 }
    }

    #[inline(always)]
    pub fn at(&self, position: usize) -> [u32; 2] {
        let bit = self.first_bit + position * self.letter_bits;
        [
            (load_u64(self.halves[0], bit / 8) >> (bit % 8)) as u32,
            (load_u64(self.halves[1], bit / 8) >> (bit % 8)) as u32,
        ]
    }
}

/// How a block's hash picks a word of the filter and two bits in it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Probe {
    pub hash: BlockHash,
    /// At least 1.
    pub word_shift: u32,
    pub bit_shifts: [u32; 2],
}

impl Probe {
    /// The word's index and the bits that must be set in it.
    #[inline(always)]
    pub fn locate(&self, hash: u32) -> (usize, u32) {
        let bit = |shift: u32| 1u32.wrapping_shl(hash >> shift);
        ((hash >> self.word_shift) as usize, bit(self.bit_shifts[0]) | bit(self.bit_shifts[1]))
    }

    /// Probes the blocks at `first`, `first + stride` and so on, one for each slot of `passed`.
    /// Writes the ordinals of those that the filter may hold there, and returns their number.
    #[inline(always)]
    pub fn run(
        &self,
        filter: &[u32],
        source: BlockSource,
        first: usize,
        stride: usize,
        passed: &mut [u32],
    ) -> usize {
        assert!(u32::MAX as usize >> self.word_shift < filter.len());
        let (mut probed, mut count) = (0, 0);
        // SAFETY: the level says that the features are there, and every index is in the filter.
        #[cfg(target_arch = "x86_64")]
        if level() == Level::Avx512 && stride * source.letter_bits <= 32 && size_of_val(filter) <= NEAR_BYTES
        {
            (probed, count) = unsafe { self.avx512(filter, source, first, stride, passed) };
        } else if level() >= Level::Avx2 {
            (probed, count) = unsafe { self.avx2(filter, source, first, stride, passed) };
        }
        for (ordinal, slot) in passed.iter_mut().enumerate().skip(probed) {
            *slot = self.hash.of(source.at(first + ordinal * stride));
            prefetch(filter, (*slot >> self.word_shift) as usize);
        }
        for ordinal in probed..passed.len() {
            let (word, bits) = self.locate(passed[ordinal]);
            passed[count] = ordinal as u32;
            count += usize::from(filter[word] & bits == bits);
        }
        count
    }

    /// Sixteen blocks a step, which lie at most 32 bits apart and so within one load. Returns how many
    /// blocks it probed and how many passed.
    ///
    /// # Safety
    /// `filter` must hold every index that `word_shift` leaves.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx512f,avx512bw,avx512vbmi,avx512vbmi2,popcnt")]
    unsafe fn avx512(
        &self,
        filter: &[u32],
        source: BlockSource,
        first: usize,
        stride: usize,
        passed: &mut [u32],
    ) -> (usize, usize) {
        let (step, first_bit) = (stride * source.letter_bits, source.first_bit + first * source.letter_bits);
        // At a step of 32 bits the last lane's fifth byte is past the load, and must not count.
        assert!(step < 32 || source.letter_bits == 8 || self.hash.masks[0] < 1 << 25);
        let splat = |value: u32| _mm512_set1_epi32(value as i32);
        let lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
        let bits =
            _mm512_add_epi32(_mm512_mullo_epi32(lanes, splat(step as u32)), splat(first_bit as u32 % 8));
        let bytes = _mm512_mullo_epi32(_mm512_srli_epi32(bits, 3), splat(0x0101_0101));
        let picks = [0x0302_0100, 0x0706_0504].map(|four| _mm512_add_epi32(bytes, splat(four)));
        let (shifts, BlockHash { masks, multipliers }) = (_mm512_and_si512(bits, splat(7)), self.hash);

        let readable = source.halves[0].len().min(source.halves[1].len()).saturating_sub(first_bit / 8);
        let steps = readable.checked_sub(64).map_or(0, |slack| slack / (2 * step) + 1).min(passed.len() / 16);
        let (mut ordinals, mut count) = (lanes, 0);
        for at in (0..steps).map(|number| first_bit / 8 + number * 2 * step) {
            // SAFETY: `steps` keeps 64 bytes from `at` inside both halves, and 16 slots from `count` inside
            // `passed`. The caller vouches for the filter.
            unsafe {
                let half = |which: usize| {
                    let loaded = _mm512_loadu_si512(source.halves[which].as_ptr().add(at).cast());
                    let (low, high) = (
                        _mm512_permutexvar_epi8(picks[0], loaded),
                        _mm512_permutexvar_epi8(picks[1], loaded),
                    );
                    _mm512_and_si512(_mm512_shrdv_epi32(low, high, shifts), splat(masks[which]))
                };
                let (low, high) = (half(0), half(1));
                let high = _mm512_xor_si512(high, _mm512_srli_epi32(high, 16));
                let hashes = _mm512_add_epi32(
                    _mm512_mullo_epi32(low, splat(multipliers[0])),
                    _mm512_mullo_epi32(high, splat(multipliers[1])),
                );
                let words = _mm512_i32gather_epi32(
                    _mm512_srlv_epi32(hashes, splat(self.word_shift)),
                    filter.as_ptr().cast(),
                    4,
                );
                let bit = |shift| _mm512_rorv_epi32(words, _mm512_srlv_epi32(hashes, splat(shift)));
                let both = _mm512_and_si512(bit(self.bit_shifts[0]), bit(self.bit_shifts[1]));
                let present = _mm512_test_epi32_mask(both, splat(1));
                _mm512_storeu_si512(
                    passed.as_mut_ptr().add(count).cast(),
                    _mm512_maskz_compress_epi32(present, ordinals),
                );
                count += present.count_ones() as usize;
            }
            ordinals = _mm512_add_epi32(ordinals, splat(16));
        }
        (steps * 16, count)
    }

    /// Hashes into `passed`, then compacts the ordinals that pass in place. Returns how many blocks
    /// it probed and how many passed.
    ///
    /// # Safety
    /// `filter` must hold every index that `word_shift` leaves.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    unsafe fn avx2(
        &self,
        filter: &[u32],
        source: BlockSource,
        first: usize,
        stride: usize,
        passed: &mut [u32],
    ) -> (usize, usize) {
        /// For each set of lanes, their numbers packed to the front.
        static PACKED_LANES: [[u8; 8]; 256] = {
            let mut table = [[0; 8]; 256];
            let mut entry = 0;
            while entry < 256 * 8 {
                let (set, lane) = (entry / 8, entry % 8);
                if set >> lane & 1 == 1 {
                    table[set][(set & ((1 << lane) - 1)).count_ones() as usize] = lane as u8;
                }
                entry += 1;
            }
            table
        };
        let probed = self.hash_avx2(source, first, stride, passed);
        let splat = |value: u32| _mm256_set1_epi32(value as i32);
        let far = size_of_val(filter) > NEAR_BYTES;
        // Processors from before that level gather more slowly than they load.
        let gathers_quickly = level() == Level::Avx512;
        let mut count = 0;
        for ordinal in (0..probed).step_by(8) {
            if far && let Some(ahead) = passed.get(ordinal + 32..ordinal + 40) {
                ahead.iter().for_each(|hash| prefetch(filter, (hash >> self.word_shift) as usize));
            }
            // SAFETY: `count <= ordinal` and `ordinal + 8 <= passed.len()`; the caller vouches for the filter.
            unsafe {
                let hashes = _mm256_loadu_si256(passed.as_ptr().add(ordinal).cast());
                let words = if gathers_quickly {
                    _mm256_i32gather_epi32(
                        filter.as_ptr().cast(),
                        _mm256_srlv_epi32(hashes, splat(self.word_shift)),
                        4,
                    )
                } else {
                    // Volatile, or the compiler takes the lanes out of `hashes` one by one, which is slower.
                    let word = |lane| {
                        *filter.get_unchecked(
                            (passed.as_ptr().add(ordinal + lane).read_volatile() >> self.word_shift) as usize,
                        ) as i32
                    };
                    _mm256_setr_epi32(word(0), word(1), word(2), word(3), word(4), word(5), word(6), word(7))
                };
                let bit = |shift| {
                    _mm256_srlv_epi32(
                        words,
                        _mm256_and_si256(_mm256_srlv_epi32(hashes, splat(shift)), splat(31)),
                    )
                };
                let both = _mm256_and_si256(bit(self.bit_shifts[0]), bit(self.bit_shifts[1]));
                let lanes = _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_slli_epi32(both, 31))) as u8;
                let numbers =
                    _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(i64::from_le_bytes(PACKED_LANES[lanes as usize])));
                _mm256_storeu_si256(
                    passed.as_mut_ptr().add(count).cast(),
                    _mm256_add_epi32(numbers, splat(ordinal as u32)),
                );
                count += lanes.count_ones() as usize;
            }
        }
        (probed, count)
    }

    /// Hashes eight blocks a step for as long as the loads stay inside the source, and returns how many.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    fn hash_avx2(&self, source: BlockSource, first: usize, stride: usize, hashes: &mut [u32]) -> usize {
        // Eight strides are a whole number of bytes, so each lane's place in the loads never changes.
        let step = stride * source.letter_bits;
        let first_bit = source.first_bit + first * source.letter_bits;
        let lane_bit = |lane: usize| first_bit % 8 + lane * step;
        let reach = lane_bit(7) / 8 + 16;
        let readable = source.halves[0].len().min(source.halves[1].len()).saturating_sub(first_bit / 8);
        let steps = readable.checked_sub(reach).map_or(0, |slack| slack / step + 1).min(hashes.len() / 8);
        let splat = |value: u32| _mm256_set1_epi32(value as i32);
        let slots = hashes.as_chunks_mut::<8>().0[..steps].iter_mut().zip((first_bit / 8..).step_by(step));
        let BlockHash { masks, multipliers } = self.hash;
        let hash = |low, high| {
            let (low, high) =
                (_mm256_and_si256(low, splat(masks[0])), _mm256_and_si256(high, splat(masks[1])));
            let high = _mm256_xor_si256(high, _mm256_srli_epi32(high, 16));
            bytemuck::cast(_mm256_add_epi32(
                _mm256_mullo_epi32(low, splat(multipliers[0])),
                _mm256_mullo_epi32(high, splat(multipliers[1])),
            ))
        };
        // SAFETY (every branch): `steps` keeps `reach` bytes from each step's start inside both halves.
        if step == 1 {
            let lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
            for (slot, at) in slots {
                let half = |bytes: &[u8]| {
                    let word =
                        unsafe { bytes.as_ptr().add(at).cast::<u64>().read_unaligned() } >> (first_bit % 8);
                    let above =
                        _mm256_sllv_epi32(splat((word >> 32) as u32), _mm256_sub_epi32(splat(32), lanes));
                    _mm256_or_si256(_mm256_srlv_epi32(splat(word as u32), lanes), above)
                };
                *slot = hash(half(source.halves[0]), half(source.halves[1]));
            }
        } else if step <= 32 {
            // Four lanes fit in each 16-byte load. A shifted lane keeps 25 good bits.
            assert!(source.letter_bits == 8 || self.hash.masks[0] < 1 << 25);
            let upper = lane_bit(4) / 8;
            let byte = |lane: usize| (lane_bit(lane) / 8 - if lane < 4 { 0 } else { upper }) as u32;
            let picks: __m256i = bytemuck::cast(std::array::from_fn::<u32, 8, _>(|lane| {
                byte(lane) * 0x0101_0101 + 0x0302_0100
            }));
            let shifts: __m256i =
                bytemuck::cast(std::array::from_fn::<u32, 8, _>(|lane| lane_bit(lane) as u32 % 8));
            for (slot, at) in slots {
                let half = |bytes: &[u8]| unsafe {
                    let loaded = _mm256_loadu2_m128i(
                        bytes.as_ptr().add(at + upper).cast(),
                        bytes.as_ptr().add(at).cast(),
                    );
                    _mm256_srlv_epi32(_mm256_shuffle_epi8(loaded, picks), shifts)
                };
                *slot = hash(half(source.halves[0]), half(source.halves[1]));
            }
        } else {
            // Only bytes take such steps, and their two halves are one eight-byte load.
            assert!(source.letter_bits == 8);
            for (slot, at) in slots {
                let word = |lane: usize| unsafe {
                    source.halves[0].as_ptr().add(at + lane * stride).cast::<i64>().read_unaligned()
                };
                let first = _mm256_castsi256_ps(_mm256_set_epi64x(word(5), word(4), word(1), word(0)));
                let second = _mm256_castsi256_ps(_mm256_set_epi64x(word(7), word(6), word(3), word(2)));
                let low = _mm256_castps_si256(_mm256_shuffle_ps(first, second, 0b1000_1000));
                *slot = hash(low, _mm256_castps_si256(_mm256_shuffle_ps(first, second, 0b1101_1101)));
            }
        }
        steps * 8
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_vector_paths_pass_the_blocks_that_single_probes_pass() {
        let mut random = fastrand::Rng::with_seed(4);
        let text: Vec<u8> = (0..2000).map(|_| random.u8(..)).collect();
        let filter: Vec<u32> = (0..64).map(|_| random.u32(..)).collect();
        let planes = BlockSource { halves: [&text[..1000], &text[1000..]], letter_bits: 1, first_bit: 64 };
        for (source, letters) in [(planes, 7900), (BlockSource::of_bytes(&text), 2000)] {
            for (stride, first) in (1..=32).flat_map(|stride| [0, 3, 7].map(|first| (stride, first))) {
                let mask = if source.letter_bits == 1 && stride > 1 { (1 << 24) - 1 } else { u32::MAX };
                let hash = BlockHash { masks: [mask; 2], multipliers: [0x9E37_79B1, 0x85EB_CA77] };
                let probe = Probe { hash, word_shift: 26, bit_shifts: [21, 16] };
                let mut passed = vec![0; (letters - first) / stride];
                let passes = |&tile: &u32| {
                    let (word, bits) = probe.locate(hash.of(source.at(first + tile as usize * stride)));
                    filter[word] & bits == bits
                };
                let expected: Vec<u32> = (0..passed.len() as u32).filter(passes).collect();
                let count = probe.run(&filter, source, first, stride, &mut passed);
                assert_eq!(
                    passed[..count],
                    expected,
                    "{} bits a letter, stride {stride}",
                    source.letter_bits
                );
            }
        }
    }
}
