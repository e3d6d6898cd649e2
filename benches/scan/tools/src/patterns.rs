//! Pattern sets that mix pieces of a text with random strings.

use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::{Context, Result};
use fastrand::Rng;
use rayon::prelude::*;

use crate::piece_rng;
use crate::text::{AMINO_ACIDS, BASES};

const BATCH: usize = 4096;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Alphabet {
    Dna,
    Protein,
    Bytes,
}

#[derive(clap::Args)]
pub struct Options {
    text: PathBuf,
    out: PathBuf,
    #[arg(long)]
    alphabet: Alphabet,
    #[arg(long)]
    count: usize,
    #[arg(long)]
    length: usize,
    /// One pattern in this many is taken from the text
    #[arg(long, default_value_t = 2)]
    present_every: usize,
    /// Take from soft-masked repeats too
    #[arg(long)]
    repeats: bool,
    /// Take only sites that NGG follows
    #[arg(long)]
    guides: bool,
    /// Change one letter of each pattern
    #[arg(long)]
    near_miss: bool,
    /// Overwrite the end of each pattern
    #[arg(long, default_value = "")]
    suffix: String,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub fn run(options: &Options) -> Result<()> {
    // SAFETY: nothing changes a workload after it is written.
    let text = unsafe { memmap2::Mmap::map(&File::open(&options.text)?)? };
    let letters = match options.alphabet {
        Alphabet::Dna => BASES,
        Alphabet::Protein => AMINO_ACIDS,
        Alphabet::Bytes => b"etaoinshrdlcumwfgypb  ",
    };
    let batch = |first: usize| {
        let (rng, mut out) = (&mut piece_rng(!options.seed, first as u64), Vec::new());
        for index in first..options.count.min(first + BATCH) {
            let mut pattern = match index % options.present_every {
                0 => (0..100_000)
                    .find_map(|_| take(&text, letters, options, rng))
                    .context("no piece of the text fits")?,
                _ => (0..options.length).map(|_| letters[rng.usize(..letters.len())]).collect(),
            };
            if options.near_miss {
                let letter = &mut pattern[rng.usize(..options.length)];
                *letter = *rng
                    .choice(letters.iter().filter(|&other| other != letter).collect::<Vec<_>>())
                    .context("one letter")?;
            }
            out.extend_from_slice(&pattern[..options.length - options.suffix.len()]);
            out.extend_from_slice(options.suffix.as_bytes());
            out.push(b'\n');
        }
        Ok(out)
    };
    let batches = (0..options.count).into_par_iter().step_by(BATCH).map(batch).collect::<Result<Vec<_>>>()?;
    Ok(fs::write(&options.out, batches.concat())?)
}

/// The piece at a random place, if it is fit to be a pattern.
fn take(text: &[u8], letters: &[u8], options: &Options, rng: &mut Rng) -> Option<Vec<u8>> {
    let wanted = options.length + if options.guides { 3 } else { 0 };
    let from = text[rng.usize(..text.len())..].iter().copied();
    let piece: Vec<u8> = match options.alphabet {
        Alphabet::Bytes => from.take_while(|&byte| byte != b'\n').take(wanted).collect(),
        _ => from
            .filter(|&byte| byte != b'\n')
            .map(|letter| if options.repeats { letter.to_ascii_uppercase() } else { letter })
            .take_while(|letter| letters.contains(letter))
            .take(wanted)
            .collect(),
    };
    (piece.len() == wanted && (!options.guides || piece.ends_with(b"GG"))).then_some(piece)
}
