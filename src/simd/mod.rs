//! Inner loops in vector instructions, chosen at run time. Each has a portable twin.
//!
//! `WUSCAN_SIMD=portable` or `avx2` caps the level, so that one machine can test them all.

#![allow(unsafe_code)]

mod nibbles;
mod pack;
mod pair;
mod probe;
mod strip;

use std::sync::LazyLock;

pub(crate) use nibbles::NibbleFilter;
pub(crate) use pack::pack_bases;
pub(crate) use pair::find_pair;
pub(crate) use probe::{BlockHash, BlockSource, Probe};
pub(crate) use strip::{Stripped, strip_line_ends};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Portable,
    /// With BMI and POPCNT, which every AVX2 processor has.
    Avx2,
    /// With VBMI2. Older AVX-512 processors slow their clock for it, and use AVX2.
    Avx512,
}

#[inline]
fn level() -> Level {
    static LEVEL: LazyLock<Level> = LazyLock::new(|| match std::env::var("WUSCAN_SIMD").as_deref() {
        Ok("portable") => Level::Portable,
        Ok("avx2") => supported().min(Level::Avx2),
        _ => supported(),
    });
    *LEVEL
}

fn supported() -> Level {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;
        if has!("avx2") && has!("bmi1") && has!("bmi2") && has!("popcnt") {
            let wide = has!("avx512bw") && has!("avx512vbmi") && has!("avx512vbmi2");
            return if wide { Level::Avx512 } else { Level::Avx2 };
        }
    }
    Level::Portable
}

/// The name of the level in use.
pub(crate) fn level_name() -> &'static str {
    match level() {
        Level::Portable => "portable",
        Level::Avx2 => "AVX2",
        Level::Avx512 => "AVX-512",
    }
}

/// Runs ordinary code compiled for AVX2 and POPCNT where the processor has them. That reaches only
/// what is inlined, so the closure and what it calls are marked `#[inline(always)]`.
#[inline]
pub(crate) fn accelerated<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if level() >= Level::Avx2 {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn run<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: the level says that the features are there.
        return unsafe { run(work) };
    }
    work()
}

/// Starts loading `table[index]`. Any index is harmless.
#[inline(always)]
pub(crate) fn prefetch<T>(table: &[T], index: usize) {
    let address = table.as_ptr().wrapping_add(index);
    // SAFETY: a prefetch never faults and has no visible effect.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Eight bytes from `at`, little-endian, with zeros past the end.
#[inline(always)]
pub(crate) fn load_u64(bytes: &[u8], at: usize) -> u64 {
    #[cold]
    fn load_tail(bytes: &[u8], at: usize) -> u64 {
        bytes.iter().skip(at).rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
    }
    match bytes.get(at..at + 8) {
        Some(word) => u64::from_le_bytes(word.try_into().expect("eight bytes")),
        None => load_tail(bytes, at),
    }
}
