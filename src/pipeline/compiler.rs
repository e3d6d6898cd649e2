//! From the user's patterns to a matcher, once an input has shown which alphabet they are in.

use std::sync::{Arc, OnceLock};

use super::search::Options;
use crate::alphabet::Alphabet;
use crate::engine::{Engines, Matcher};
use crate::error::{Error, ErrorKind, Result, excerpt};
use crate::input::{Chunking, Input};
use crate::pattern::{Needles, PatternSet, Query, file};
use crate::stats::Stage;

/// The largest pattern file, decompressed.
const MAX_FILE_BYTES: u64 = 4 << 30;
/// Pattern text below this size is parsed on one thread.
const PARALLEL_BYTES: usize = 1 << 20;

/// The patterns to look for, in the order in which they are added.
///
/// They are checked when a search runs, because what is legal depends on the input's alphabet.
#[derive(Clone, Debug, Default)]
pub struct Patterns {
    entries: Vec<Entry>,
}

#[derive(Clone, Debug)]
enum Entry {
    One { name: Vec<u8>, pattern: Vec<u8> },
    File { label: String, content: Vec<u8> },
}

impl Patterns {
    /// An empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds one pattern. With an empty name, it is its own name.
    pub fn add(&mut self, name: &str, pattern: impl AsRef<[u8]>) -> &mut Self {
        self.entries.push(Entry::One { name: name.into(), pattern: pattern.as_ref().into() });
        self
    }

    /// Adds the patterns in a file, compressed or not: FASTA, one a line, or a table of names and sequences.
    ///
    /// # Errors
    /// If the file cannot be read.
    pub fn add_file(&mut self, file: Input) -> Result<&mut Self> {
        let label = file.to_string();
        let content = file.read_lines(MAX_FILE_BYTES).map_err(Error::pattern)?;
        self.entries.push(Entry::File { label, content });
        Ok(self)
    }

    /// Reads them all in one alphabet.
    pub(super) fn parse(&self, alphabet: Alphabet, escapes: bool, threads: usize) -> Result<PatternSet> {
        let is_large =
            |entry: &Entry| matches!(entry, Entry::File { content, .. } if content.len() > PARALLEL_BYTES);
        let threads = if self.entries.iter().any(is_large) { threads } else { 1 };
        crate::parallel::with_threads(threads, || {
            let mut set = PatternSet::default();
            for entry in &self.entries {
                match entry {
                    Entry::One { name, pattern } => {
                        file::read_one(&mut set, name, pattern, alphabet, escapes)
                            .map_err(|error| error.at(format_args!("pattern '{}'", excerpt(pattern))))?
                    }
                    Entry::File { label, content } => file::read_file(&mut set, content, alphabet, escapes)
                        .map_err(|error| error.at(label))?,
                }
            }
            if set.is_empty() {
                let problem = Error::pattern("there are no patterns");
                return Err(if let [Entry::File { label, .. }] = &self.entries[..] {
                    problem.at(label)
                } else {
                    problem
                });
            }
            Ok(set)
        })
    }
}

type Compiled = (Arc<Matcher>, Chunking);

/// Compiles the patterns for each alphabet that the inputs turn out to have.
pub(super) struct Compiler<'a> {
    pub patterns: &'a Patterns,
    pub options: &'a Options,
    pub engines: &'a Engines,
    compiled: [OnceLock<Result<Compiled>>; 3],
}

impl<'a> Compiler<'a> {
    pub fn new(patterns: &'a Patterns, options: &'a Options, engines: &'a Engines) -> Self {
        Self { patterns, options, engines, compiled: Default::default() }
    }

    /// The matcher for an input whose letters suggest `alphabet`, and the chunks that it needs.
    pub fn matcher(&self, alphabet: Option<Alphabet>) -> Result<Compiled> {
        in_alphabet(self.options.alphabet.or(alphabet), |alphabet| {
            self.compiled[alphabet as usize].get_or_init(|| self.compile(alphabet)).clone()
        })
    }

    fn needles(&self, alphabet: Alphabet) -> Result<Needles> {
        let options = self.options;
        let query = Query {
            ignore_case: options.ignore_case.unwrap_or(alphabet != Alphabet::Bytes),
            both_strands: !options.plus_strand_only,
            tolerance: options.tolerance,
            pam_5p: options.pam_5p.clone().into_bytes(),
            pam_3p: options.pam.clone().into_bytes(),
            exact_3p: options.exact_3p,
            alphabet,
        };
        let threads = self.engines.resources().threads;
        self.engines.meters.time(Stage::Patterns, || {
            Needles::new(self.patterns.parse(alphabet, options.escapes, threads)?, query)
        })
    }

    fn compile(&self, alphabet: Alphabet) -> Result<Compiled> {
        let matcher = self.engines.compile(self.needles(alphabet)?)?;
        let (ahead, behind) = matcher.context();
        let needles = &matcher.needles;
        let exact_bytes = alphabet == Alphabet::Bytes && needles.query.errors() == 0;
        let within_lines = exact_bytes && !self.options.circular && !needles.patterns.holds(b'\n');
        let packed =
            (matcher.needs_planes_only() && !self.options.circular).then_some(needles.query.ignore_case);
        Ok((matcher, Chunking { ahead, behind, circular: self.options.circular, within_lines, packed }))
    }
}

/// Calls `compile` with the alphabet. If there is none to go by, as for an empty input, the first
/// one that suits the patterns will do.
fn in_alphabet<T>(alphabet: Option<Alphabet>, compile: impl Fn(Alphabet) -> Result<T>) -> Result<T> {
    match (alphabet, compile(alphabet.unwrap_or(Alphabet::Dna))) {
        (None, Err(error)) if error.kind() == ErrorKind::Pattern => {
            compile(Alphabet::Protein).or_else(|_| compile(Alphabet::Bytes)).map_err(|_| error)
        }
        (_, compiled) => compiled,
    }
}

#[cfg(fuzzing)]
impl Patterns {
    /// Parses them without building tables, and panics if a pattern that was accepted is not legal.
    pub fn check(&self, alphabet: Alphabet) {
        let Ok(set) = self.parse(alphabet, true, 1) else { return };
        for letters in (0..set.len()).map(|pattern| set.letters(pattern)) {
            assert!(!letters.is_empty() && letters.iter().all(|&letter| alphabet.allows(letter)));
        }
    }
}
