//! Gives another matcher what wuscan has: parallel reads, SIMD line splitting, and every core.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use aho_corasick::Input;
use aho_corasick::automaton::{Automaton, OverlappingState};
use aho_corasick::dfa::DFA;
use anyhow::Result;

use crate::fasta;
use crate::patterns::Alphabet;

/// Small enough to stay in a core's cache between reading and searching.
const CHUNK_BYTES: u64 = 512 << 10;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Library {
    AhoCorasick,
    #[cfg(feature = "hyperscan")]
    Hyperscan,
}

#[derive(clap::Args)]
pub struct Options {
    library: Library,
    patterns: PathBuf,
    files: Vec<PathBuf>,
    /// DNA is searched on both strands; bytes are not parsed as FASTA
    #[arg(long)]
    alphabet: Alphabet,
}

pub trait Matcher: Sync {
    type Scratch;
    fn scratch(&self) -> Result<Self::Scratch>;
    /// The number of matches, overlaps included, that start before `owned`.
    fn count(&self, text: &[u8], owned: usize, scratch: &mut Self::Scratch) -> Result<u64>;
}

impl Matcher for DFA {
    type Scratch = ();

    fn scratch(&self) -> Result<()> {
        Ok(())
    }

    fn count(&self, text: &[u8], owned: usize, _: &mut ()) -> Result<u64> {
        let (input, mut state, mut hits) = (Input::new(text), OverlappingState::start(), 0);
        loop {
            self.try_find_overlapping(&input, &mut state)?;
            let Some(found) = state.get_match() else { return Ok(hits) };
            hits += u64::from(found.start() < owned);
        }
    }
}

pub fn run(options: &Options) -> Result<()> {
    let started = Instant::now();
    let mut patterns = fasta::read_patterns(&options.patterns)?;
    if options.alphabet == Alphabet::Dna {
        let mut others = patterns.clone();
        others.iter_mut().for_each(|pattern| fasta::reverse_complement(pattern));
        patterns.append(&mut others);
    }
    let longest = patterns.iter().map(Vec::len).max().unwrap_or(0);
    match options.library {
        Library::AhoCorasick => scan(&DFA::new(&patterns)?, longest, started, options),
        #[cfg(feature = "hyperscan")]
        Library::Hyperscan => scan(&crate::hyperscan::Database::new(&patterns)?, longest, started, options),
    }
}

fn scan(matcher: &impl Matcher, longest: usize, started: Instant, options: &Options) -> Result<()> {
    println!("build: {}", started.elapsed().as_secs_f64());
    let files = options.files.iter().map(File::open).collect::<Result<Vec<_>, _>>()?;
    let (mut chunks, mut bytes) = (Vec::new(), 0);
    for file in &files {
        let size = file.metadata()?.len();
        chunks.extend((0..size.div_ceil(CHUNK_BYTES)).map(|chunk| (file, size, chunk * CHUNK_BYTES)));
        bytes += size;
    }
    let started = Instant::now();
    let next = AtomicUsize::new(0);
    let hits = rayon::broadcast(|_| -> Result<u64> {
        let (mut scratch, mut raw, mut letters, mut hits) = (matcher.scratch()?, Vec::new(), Vec::new(), 0);
        while let Some(&(file, size, offset)) = chunks.get(next.fetch_add(1, Ordering::Relaxed)) {
            let (start, end) =
                (line_start(file, offset, size)?, line_start(file, offset + CHUNK_BYTES, size)?);
            let owned = (end - start) as usize;
            // Twice the longest pattern leaves room for the line ends inside a match.
            raw.resize((size.min(end + 2 * longest as u64) - start) as usize, 0);
            file.read_exact_at(&mut raw, start)?;
            if options.alphabet == Alphabet::Bytes {
                hits += matcher.count(&raw, owned, &mut scratch)?;
                continue;
            }
            letters.clear();
            fasta::push_letters(&raw[..owned], &mut letters);
            let owned_letters = letters.len();
            fasta::push_letters(&raw[owned..], &mut letters);
            hits += matcher.count(&letters, owned_letters, &mut scratch)?;
        }
        Ok(hits)
    });
    let hits = hits.into_iter().sum::<Result<u64>>()?;
    println!("scan: {}\nbytes: {bytes}\nhits: {hits}", started.elapsed().as_secs_f64());
    Ok(())
}

/// Where the first line after `offset` starts.
fn line_start(file: &File, mut offset: u64, size: u64) -> Result<u64> {
    let mut window = [0; 512];
    while offset > 0 && offset < size {
        let read = file.read_at(&mut window, offset)?;
        match memchr::memchr(b'\n', &window[..read]) {
            Some(at) => return Ok(offset + at as u64 + 1),
            None => offset += read.max(1) as u64,
        }
    }
    Ok(offset.min(size))
}
