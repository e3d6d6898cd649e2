//! Packing DNA letters into bit planes.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

#[cfg(target_arch = "x86_64")]
use super::{Level, level};

/// The base whose letter has this low nibble. The fillers have another nibble, so nothing equals them.
#[cfg(target_arch = "x86_64")]
const BASE_BY_NIBBLE: [u8; 16] = [1, b'A', 0, b'C', b'T', b'U', 0, b'G', 0, 0, 0, 0, 0, 0, 0, 0];

/// A bit for each of 64 letters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BaseBits {
    /// The two bits of its code.
    pub low: u64,
    pub high: u64,
    /// Whether it is no base at all.
    pub other: u64,
    pub lower_case: u64,
    /// Whether it is a U, which has the code of T.
    pub uracil: u64,
}

/// Passes `take` each block's number and bits. Lower-case letters are bases only if `ignore_case`.
#[inline]
pub(crate) fn pack_bases(blocks: &[[u8; 64]], ignore_case: bool, mut take: impl FnMut(usize, BaseBits)) {
    let case_mask = if ignore_case { 0xDF } else { 0xFF };
    // SAFETY: the level says that the features are there.
    #[cfg(target_arch = "x86_64")]
    match level() {
        Level::Avx512 => return unsafe { avx512(blocks, case_mask, take) },
        Level::Avx2 => return unsafe { avx2(blocks, case_mask, take) },
        Level::Portable => {}
    }
    blocks.iter().enumerate().for_each(|(number, block)| take(number, portable(block, case_mask)));
}

fn portable(block: &[u8; 64], case_mask: u8) -> BaseBits {
    // The product gathers the lowest bit of each of eight bytes in its top byte.
    let gather = |word: u64| (word & 0x0101_0101_0101_0101).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    let plane = |bytes: &[u8; 64], bit: u32| {
        bytes
            .as_chunks::<8>()
            .0
            .iter()
            .rev()
            .fold(0, |plane, &word| plane << 8 | gather(u64::from_le_bytes(word) >> bit))
    };
    let kinds = block.map(|letter| {
        let letter = letter & case_mask;
        let other = (letter != b'A') & (letter != b'C') & (letter != b'G') & (letter | 1 != b'U');
        u8::from(other) | u8::from(letter == b'U') << 1
    });
    BaseBits {
        low: plane(block, 1),
        high: plane(block, 2),
        other: plane(&kinds, 0),
        lower_case: plane(block, 5),
        uracil: plane(&kinds, 1),
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn avx2(blocks: &[[u8; 64]], case_mask: u8, mut take: impl FnMut(usize, BaseBits)) {
    let bases = _mm256_broadcastsi128_si256(bytemuck::cast(BASE_BY_NIBBLE));
    let (case_mask, uracil) = (_mm256_set1_epi8(case_mask as i8), _mm256_set1_epi8(b'U' as i8));
    let bits = |first, second| {
        u64::from(_mm256_movemask_epi8(first) as u32) | (_mm256_movemask_epi8(second) as u64) << 32
    };
    let is = |letters, wanted| _mm256_cmpeq_epi8(_mm256_and_si256(letters, case_mask), wanted);
    for (number, block) in blocks.iter().enumerate() {
        let [a, b]: [__m256i; 2] = bytemuck::cast(*block);
        let packed = BaseBits {
            low: bits(_mm256_slli_epi16(a, 6), _mm256_slli_epi16(b, 6)),
            high: bits(_mm256_slli_epi16(a, 5), _mm256_slli_epi16(b, 5)),
            other: !bits(is(a, _mm256_shuffle_epi8(bases, a)), is(b, _mm256_shuffle_epi8(bases, b))),
            lower_case: bits(_mm256_slli_epi16(a, 2), _mm256_slli_epi16(b, 2)),
            uracil: bits(is(a, uracil), is(b, uracil)),
        };
        take(number, packed);
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512bw")]
fn avx512(blocks: &[[u8; 64]], case_mask: u8, mut take: impl FnMut(usize, BaseBits)) {
    let bases = _mm512_broadcast_i32x4(bytemuck::cast(BASE_BY_NIBBLE));
    for (number, block) in blocks.iter().enumerate() {
        // SAFETY: the block is 64 bytes.
        let letters = unsafe { _mm512_loadu_si512(block.as_ptr().cast()) };
        let folded = _mm512_and_si512(letters, _mm512_set1_epi8(case_mask as i8));
        let packed = BaseBits {
            low: _mm512_test_epi8_mask(letters, _mm512_set1_epi8(2)),
            high: _mm512_test_epi8_mask(letters, _mm512_set1_epi8(4)),
            other: _mm512_cmpneq_epi8_mask(_mm512_shuffle_epi8(bases, letters), folded),
            lower_case: _mm512_test_epi8_mask(letters, _mm512_set1_epi8(32)),
            uracil: _mm512_cmpeq_epi8_mask(folded, _mm512_set1_epi8(b'U' as i8)),
        };
        take(number, packed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_value_packs_as_its_definition_says() {
        let text: Vec<u8> = (0..=255).collect();
        for (case_mask, bases) in [(0xDF, &b"ACGTUacgtu"[..]), (0xFF, b"ACGTU")] {
            let (blocks, mut seen) = (text.as_chunks().0, 0);
            pack_bases(blocks, case_mask == 0xDF, |number, bits| {
                let those = |test: &dyn Fn(u8) -> bool| {
                    blocks[number].iter().rev().fold(0, |bits, &letter| bits * 2 + u64::from(test(letter)))
                };
                let expected = BaseBits {
                    low: those(&|letter| letter & 2 != 0),
                    high: those(&|letter| letter & 4 != 0),
                    other: those(&|letter| !bases.contains(&letter)),
                    lower_case: those(&|letter| letter & 32 != 0),
                    uracil: those(&|letter| letter & case_mask == b'U'),
                };
                assert_eq!([bits, portable(&blocks[number], case_mask)], [expected; 2]);
                seen += 1;
            });
            assert_eq!(seen, 4);
        }
    }
}
