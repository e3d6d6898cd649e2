//! Copying FASTA sequence lines without their line ends.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

#[cfg(target_arch = "x86_64")]
use super::{Level, level};

/// Whether a byte of a sequence line is a letter of the sequence.
#[inline]
pub(crate) fn is_letter(byte: u8) -> bool {
    byte as i8 > b' ' as i8 && byte != b'>' && byte != b';'
}

/// What a call got through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stripped {
    pub read: usize,
    pub written: usize,
    pub lines: u64,
}

/// Copies letters and skips CR and LF, up to the first byte that is none of these.
/// `out` is at least as long as `input`; what follows the letters in it is arbitrary.
pub(crate) fn strip_line_ends(input: &[u8], out: &mut [u8]) -> Stripped {
    assert!(out.len() >= input.len());
    // SAFETY: the level says that the features are there.
    #[cfg(target_arch = "x86_64")]
    let (done, stopped) = match level() {
        Level::Avx512 => unsafe { avx512(input, out) },
        Level::Avx2 => unsafe { avx2(input, out) },
        Level::Portable => (Stripped::default(), false),
    };
    #[cfg(not(target_arch = "x86_64"))]
    let (done, stopped) = (Stripped::default(), false);
    if stopped { done } else { portable(input, out, done) }
}

fn portable(input: &[u8], out: &mut [u8], mut done: Stripped) -> Stripped {
    while let Some(&byte) = input.get(done.read) {
        // No early exit in the test, so that the compiler makes it one vector comparison.
        if let Some(run) = input[done.read..].first_chunk::<16>() {
            let letters = run.iter().fold(true, |all, &byte| all & is_letter(byte));
            let count = if letters { 16 } else { run.iter().take_while(|&&byte| is_letter(byte)).count() };
            out[done.written..][..16].copy_from_slice(run);
            done.read += count;
            done.written += count;
            if count > 0 {
                continue;
            }
        }
        match byte {
            b'\n' => done.lines += 1,
            b'\r' => {}
            _ if is_letter(byte) => {
                out[done.written] = byte;
                done.written += 1;
            }
            _ => break,
        }
        done.read += 1;
    }
    done
}

/// Steps through the input 64 bytes at a time whatever it finds, so that no load waits for a
/// comparison, and closes each line end by copying what follows over it.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn avx2(input: &[u8], out: &mut [u8]) -> (Stripped, bool) {
    let mut done = Stripped::default();
    // SAFETY (both closures): every access ends within 128 bytes of `read`, `written` is never past
    // `read`, and `out` is as long as `input`.
    let load = |at: usize| unsafe {
        [
            _mm256_loadu_si256(input.as_ptr().add(at).cast()),
            _mm256_loadu_si256(input.as_ptr().add(at + 32).cast()),
        ]
    };
    let out = out.as_mut_ptr();
    let store = |at: usize, [low, high]: [__m256i; 2]| unsafe {
        _mm256_storeu_si256(out.add(at).cast(), low);
        _mm256_storeu_si256(out.add(at + 32).cast(), high);
    };
    let bits =
        |low, high| u64::from(_mm256_movemask_epi8(low) as u32) | (_mm256_movemask_epi8(high) as u64) << 32;
    let equal = |bytes, value: u8| _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(value as i8));
    let special = |bytes| {
        let blank = _mm256_cmpgt_epi8(_mm256_set1_epi8(b'!' as i8), bytes);
        _mm256_or_si256(blank, _mm256_or_si256(equal(bytes, b'>'), equal(bytes, b';')))
    };
    while done.read + 128 <= input.len() {
        let [low, high] = load(done.read);
        store(done.written, [low, high]);
        let mut gaps = bits(special(low), special(high));
        let mut feeds = bits(equal(low, b'\n'), equal(high, b'\n'));
        let mut taken = 64;
        if gaps != feeds {
            let stops = gaps & !feeds & !bits(equal(low, b'\r'), equal(high, b'\r'));
            taken = stops.trailing_zeros();
            (gaps, feeds) = (_bzhi_u64(gaps, taken), _bzhi_u64(feeds, taken));
        }
        let mut removed = 0;
        while gaps != 0 {
            let gap = gaps.trailing_zeros() as usize;
            store(done.written + gap - removed, load(done.read + gap + 1));
            removed += 1;
            gaps &= gaps - 1;
        }
        done.lines += u64::from(feeds.count_ones());
        if taken < 64 {
            done.read += taken as usize;
            done.written += taken as usize - removed;
            return (done, true);
        }
        done.read += 64;
        done.written += 64 - removed;
    }
    (done, false)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512bw,avx512vbmi2,bmi1,bmi2,popcnt")]
fn avx512(input: &[u8], out: &mut [u8]) -> (Stripped, bool) {
    let mut done = Stripped::default();
    for block in input.as_chunks::<64>().0 {
        // SAFETY: the block is 64 bytes.
        let bytes = unsafe { _mm512_loadu_si512(block.as_ptr().cast()) };
        let equal = |value: u8| _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(value as i8));
        let letters =
            _mm512_cmpgt_epi8_mask(bytes, _mm512_set1_epi8(b' ' as i8)) & !(equal(b'>') | equal(b';'));
        let feeds = equal(b'\n');
        let target = &mut out[done.written..][..64];
        // SAFETY: the target is 64 bytes.
        unsafe {
            _mm512_storeu_si512(target.as_mut_ptr().cast(), _mm512_maskz_compress_epi8(letters, bytes))
        };
        let stops = !(letters | feeds | equal(b'\r'));
        if stops != 0 {
            let taken = stops.trailing_zeros();
            done.read += taken as usize;
            done.written += _bzhi_u64(letters, taken).count_ones() as usize;
            done.lines += u64::from(_bzhi_u64(feeds, taken).count_ones());
            return (done, true);
        }
        done.read += 64;
        done.written += letters.count_ones() as usize;
        done.lines += u64::from(feeds.count_ones());
    }
    (done, false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_letters_up_to_the_first_stop() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..2000 {
            let width = random.usize(1..90);
            let input: Vec<u8> = (0..random.usize(..600))
                .map(|_| match (random.usize(..width), random.usize(..400)) {
                    (_, 0) => *random.choice(b">; \0\xef").unwrap(),
                    (0, _) => *random.choice(b"\n\n\r").unwrap(),
                    _ => *random.choice(b"ACgtN-*!").unwrap(),
                })
                .collect();
            let read = input.iter().take_while(|byte| !b">; \0\xef".contains(byte)).count();
            let letters: Vec<u8> =
                input[..read].iter().copied().filter(|byte| !b"\r\n".contains(byte)).collect();
            let lines = input[..read].iter().filter(|&&byte| byte == b'\n').count() as u64;
            for strip in
                [strip_line_ends, |input: &[u8], out: &mut [u8]| portable(input, out, Stripped::default())]
            {
                let mut out = vec![0; input.len()];
                assert_eq!(strip(&input, &mut out), Stripped { read, written: letters.len(), lines });
                assert_eq!(out[..letters.len()], letters);
            }
        }
    }
}
