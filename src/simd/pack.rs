//! Packing DNA letters into bit planes.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

#[cfg(target_arch = "x86_64")]
use super::{Level, level};

/// The base whose letter has this low nibble. The fillers have another nibble, so nothing equals them.
#[cfg(target_arch = "x86_64")]
const BASE_BY_NIBBLE: [u8; 16] = [1, b'A', 0, b'C', b'T', b'U', 0, b'G', 0, 0, 0, 0, 0, 0, 0, 0];

/// Writes a word to each plane for every 64 letters: the low bit of each base's code, its high bit,
/// and whether the letter is no base at all. Letters are ANDed with `case_mask` before that test.
pub(crate) fn pack_bases(text: &[u8], case_mask: u8, planes: [&mut [u64]; 3]) {
    let [low, high, other] = planes;
    let (blocks, tail) = text.as_chunks::<64>();
    let mut last = [0; 64];
    last[..tail.len()].copy_from_slice(tail);
    [low[blocks.len()], high[blocks.len()], other[blocks.len()]] = portable(&last, case_mask);
    // SAFETY: the level says that the features are there.
    #[cfg(target_arch = "x86_64")]
    match level() {
        Level::Avx512 => return unsafe { avx512(blocks, case_mask, [low, high, other]) },
        Level::Avx2 => return unsafe { avx2(blocks, case_mask, [low, high, other]) },
        Level::Portable => {}
    }
    each_block(blocks, [low, high, other], |block| portable(block, case_mask));
}

#[inline(always)]
fn each_block(
    blocks: &[[u8; 64]],
    [low, high, other]: [&mut [u64]; 3],
    pack: impl Fn(&[u8; 64]) -> [u64; 3],
) {
    for (((block, low), high), other) in blocks.iter().zip(low).zip(high).zip(other) {
        [*low, *high, *other] = pack(block);
    }
}

fn portable(block: &[u8; 64], case_mask: u8) -> [u64; 3] {
    // The product gathers the lowest bit of each of eight bytes in its top byte.
    let plane = |bytes: &[u8; 64], bit: u32| {
        bytes.as_chunks::<8>().0.iter().rev().fold(0, |plane, &word| {
            plane << 8
                | (u64::from_le_bytes(word) >> bit & 0x0101_0101_0101_0101)
                    .wrapping_mul(0x0102_0408_1020_4080)
                    >> 56
        })
    };
    let others = block.map(|letter| {
        let letter = letter & case_mask;
        u8::from((letter != b'A') & (letter != b'C') & (letter != b'G') & (letter | 1 != b'U'))
    });
    [plane(block, 1), plane(block, 2), plane(&others, 0)]
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn avx2(blocks: &[[u8; 64]], case_mask: u8, planes: [&mut [u64]; 3]) {
    let bases = _mm256_broadcastsi128_si256(bytemuck::cast(BASE_BY_NIBBLE));
    let half = |letters: __m256i| {
        let folded = _mm256_and_si256(letters, _mm256_set1_epi8(case_mask as i8));
        let is_base = _mm256_cmpeq_epi8(_mm256_shuffle_epi8(bases, letters), folded);
        let bits = |bytes| u64::from(_mm256_movemask_epi8(bytes) as u32);
        [bits(_mm256_slli_epi16(letters, 6)), bits(_mm256_slli_epi16(letters, 5)), bits(is_base)]
    };
    each_block(blocks, planes, |block| {
        let [first, second]: [__m256i; 2] = bytemuck::cast(*block);
        let (first, second) = (half(first), half(second));
        [first[0] | second[0] << 32, first[1] | second[1] << 32, !(first[2] | second[2] << 32)]
    });
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512bw")]
fn avx512(blocks: &[[u8; 64]], case_mask: u8, planes: [&mut [u64]; 3]) {
    let bases = _mm512_broadcast_i32x4(bytemuck::cast(BASE_BY_NIBBLE));
    each_block(blocks, planes, |block| {
        // SAFETY: the block is 64 bytes.
        let letters = unsafe { _mm512_loadu_si512(block.as_ptr().cast()) };
        let folded = _mm512_and_si512(letters, _mm512_set1_epi8(case_mask as i8));
        [
            _mm512_test_epi8_mask(letters, _mm512_set1_epi8(2)),
            _mm512_test_epi8_mask(letters, _mm512_set1_epi8(4)),
            _mm512_cmpneq_epi8_mask(_mm512_shuffle_epi8(bases, letters), folded),
        ]
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_value_packs_as_its_definition_says() {
        let text: Vec<u8> = (0..=255).chain(*b"ACGTUacgtuN").collect();
        for (case_mask, bases) in [(0xDF, &b"ACGTUacgtu"[..]), (0xFF, b"ACGTU")] {
            let [mut low, mut high, mut other] = [[0; 5]; 3];
            pack_bases(&text, case_mask, [&mut low, &mut high, &mut other]);
            for (at, letter) in text.iter().enumerate() {
                let bit = |plane: &[u64; 5]| (plane[at / 64] >> (at % 64) & 1) as u8;
                let expected = [letter >> 1 & 1, letter >> 2 & 1, u8::from(!bases.contains(letter))];
                assert_eq!([bit(&low), bit(&high), bit(&other)], expected, "byte {letter}");
            }
        }
    }
}
