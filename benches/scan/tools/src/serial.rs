//! One-core references. They time the search alone, on a text that is already parsed and in memory.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::fasta;
use crate::patterns::Alphabet;

#[derive(clap::Args)]
pub struct WuManberOptions {
    patterns: PathBuf,
    text: PathBuf,
    #[arg(long)]
    alphabet: Alphabet,
    /// The block length B [default: log of 2 r m to the base of the alphabet's size, rounded up]
    #[arg(long)]
    block: Option<usize>,
}

#[derive(clap::Args)]
pub struct ProfileOptions {
    pattern: String,
    /// FASTA with one record
    text: PathBuf,
}

/// The SHIFT, HASH and PREFIX tables.
struct WuManber<'a> {
    patterns: &'a [Vec<u8>],
    window: usize,
    block: usize,
    letter_bits: usize,
    shift: Vec<u8>,
    /// Where each block's bucket starts in `prefix`.
    hash: Vec<u32>,
    /// The first two letters and the number of each pattern, by bucket.
    prefix: Vec<([u8; 2], u32)>,
}

impl<'a> WuManber<'a> {
    fn new(patterns: &'a [Vec<u8>], alphabet: Alphabet, block: Option<usize>) -> Result<Self> {
        let window = patterns.iter().map(Vec::len).min().unwrap_or(0).min(255);
        ensure!(window >= 2, "patterns need two letters");
        let (size, letter_bits) = match alphabet {
            Alphabet::Dna => (4.0, 2),
            Alphabet::Protein => (20.0, 5),
            Alphabet::Bytes => (32.0, 5),
        };
        let fitted = ((2 * patterns.len() * window) as f64).log(size).ceil() as usize;
        let block = block.unwrap_or(fitted).min(window).min(20 / letter_bits);
        let slots = 1 << (block * letter_bits);
        let shift = vec![(window - block + 1) as u8; slots];
        let mut tables =
            Self { patterns, window, block, letter_bits, shift, hash: vec![0; slots + 1], prefix: vec![] };
        let mut entries = Vec::new();
        for (number, pattern) in (0..).zip(patterns) {
            for end in block..=window {
                let slot = tables.slot(&pattern[..end]);
                tables.shift[slot] = tables.shift[slot].min((window - end) as u8);
            }
            entries.push((tables.slot(&pattern[..window]), ([pattern[0], pattern[1]], number)));
        }
        entries.sort_unstable();
        entries.iter().for_each(|&(slot, _)| tables.hash[slot + 1] += 1);
        (0..slots).for_each(|slot| tables.hash[slot + 1] += tables.hash[slot]);
        tables.prefix = entries.into_iter().map(|(_, entry)| entry).collect();
        Ok(tables)
    }

    /// The hash of the block that ends `text`. Bits 1 and 2 tell the four bases apart.
    #[inline]
    fn slot(&self, text: &[u8]) -> usize {
        let (low_bit, mask) = (usize::from(self.letter_bits == 2), (1 << self.letter_bits) - 1);
        let block = &text[text.len() - self.block..];
        block.iter().fold(0, |slot, &letter| slot << self.letter_bits | (letter as usize >> low_bit & mask))
    }

    fn count(&self, text: &[u8]) -> u64 {
        let (mut end, mut hits) = (self.window, 0);
        while end <= text.len() {
            let slot = self.slot(&text[..end]);
            let shift = self.shift[slot] as usize;
            if shift > 0 {
                end += shift;
                continue;
            }
            let here = &text[end - self.window..];
            let start = [here[0], here[1]];
            for &(prefix, number) in &self.prefix[self.hash[slot] as usize..self.hash[slot + 1] as usize] {
                hits += u64::from(prefix == start && here.starts_with(&self.patterns[number as usize]));
            }
            end += 1;
        }
        hits
    }
}

pub fn wu_manber(options: &WuManberOptions) -> Result<()> {
    let patterns = fasta::read_patterns(&options.patterns)?;
    let tables = WuManber::new(&patterns, options.alphabet, options.block)?;
    let mut text = std::fs::read(&options.text)?;
    if options.alphabet != Alphabet::Bytes {
        fasta::push_letters(&std::mem::take(&mut text), &mut text);
    }
    println!("block: {}\nletters: {}", tables.block, text.len());
    report_best("hits", || tables.count(black_box(&text)));
    Ok(())
}

pub fn profile(options: &ProfileOptions) -> Result<()> {
    let (pattern, mut text) = (options.pattern.as_bytes(), Vec::new());
    fasta::push_letters(&std::fs::read(&options.text)?, &mut text);
    ensure!(text.len() > pattern.len() && !pattern.is_empty(), "the text must be longer than the pattern");
    let text = &text[1..];
    let mut counts = vec![0u32; text.len() - pattern.len() + 1];
    println!("letters: {}\nalignments: {}", text.len(), counts.len());
    report_best("sum", || {
        let mut sum = 0;
        for (count, window) in counts.iter_mut().zip(text.windows(pattern.len())) {
            // SAFETY: `letter` is a reference. A volatile read is a plain load that is never vectorised.
            let matches = |(letter, wanted): (&u8, &u8)| {
                u32::from(unsafe { std::ptr::read_volatile(letter) } == *wanted)
            };
            *count = window.iter().zip(pattern).map(matches).sum();
            sum += u64::from(*count);
        }
        black_box(&counts);
        sum
    });
    Ok(())
}

/// Prints the result and the best time, repeating a short search until its caches are warm.
fn report_best(key: &str, mut search: impl FnMut() -> u64) {
    let (began, mut best) = (Instant::now(), Duration::MAX);
    loop {
        let started = Instant::now();
        let result = search();
        best = best.min(started.elapsed());
        if began.elapsed() > Duration::from_millis(20) {
            return println!("{key}: {result}\nscan: {}", best.as_secs_f64());
        }
    }
}
