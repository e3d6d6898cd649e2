//! Finding one literal by two of its bytes, with no set-up.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

#[cfg(target_arch = "x86_64")]
use super::{Level, level};

/// The first place at which each text has its `wanted` byte, but for the bits of `ignored`, and which
/// `confirm` accepts. The texts are equally long.
#[inline]
pub(crate) fn find_pair(
    texts: [&[u8]; 2],
    wanted: [u8; 2],
    ignored: u8,
    confirm: impl Fn(usize) -> bool,
) -> Option<usize> {
    let wanted = wanted.map(|byte| byte | ignored);
    #[cfg(target_arch = "x86_64")]
    if texts[0].len() >= 32 && level() >= Level::Avx2 {
        // SAFETY: the level says that the features are there.
        return unsafe { avx2(texts, wanted, ignored, confirm) };
    }
    let mut pairs = texts[0].iter().zip(texts[1]).enumerate();
    pairs.find(|&(at, (a, b))| [a | ignored, b | ignored] == wanted && confirm(at)).map(|(at, _)| at)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1")]
fn avx2(texts: [&[u8]; 2], wanted: [u8; 2], ignored: u8, confirm: impl Fn(usize) -> bool) -> Option<usize> {
    let (len, mut next) = (texts[0].len(), 0);
    assert!(len >= 32 && texts[1].len() == len);
    while next < len {
        // The last step overlaps the one before it.
        let at = next.min(len - 32);
        let equal = |which: usize| {
            // SAFETY: 32 bytes from `at` lie in both texts.
            let bytes = unsafe { _mm256_loadu_si256(texts[which].as_ptr().add(at).cast()) };
            let bytes = _mm256_or_si256(bytes, _mm256_set1_epi8(ignored as i8));
            _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(wanted[which] as i8))
        };
        let mut places = _mm256_movemask_epi8(_mm256_and_si256(equal(0), equal(1))) as u32;
        while places != 0 {
            let place = at + places.trailing_zeros() as usize;
            if confirm(place) {
                return Some(place);
            }
            places &= places - 1;
        }
        next += 32;
    }
    None
}
