//! The engines, behind one trait, and what turns their raw findings into ordered hits.
//!
//! A [`Matcher`] holds the immutable tables for a set of needles. [`Engines`] is shared by a job's
//! threads and decides who searches what. Each thread drives them through its own [`Scanner`].

mod aho_corasick;
mod alignments;
mod cpu;
mod crew;
mod dispatch;
mod matcher;
mod opencl;
mod payoff;
mod resources;
mod scanner;

use std::ops::Range;

pub(crate) use dispatch::Engines;
pub(crate) use matcher::Matcher;
pub use resources::{EngineChoice, Resources};
pub(crate) use scanner::Scanner;

use crate::chunk::Chunk;
use crate::error::Result;
use crate::hit::Hit;

/// One stretch of a text to search.
struct Request<'t> {
    /// The chunk that was loaded.
    chunk: &'t Chunk,
    /// The starts wanted. With edits these are only rough, and may lie outside the text.
    starts: Range<isize>,
    /// The most hits that may be returned.
    limit: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fit {
    Complete,
    /// There are more hits than the limit, and those returned mean nothing.
    TooMany,
}

/// Finds needles in a text. It knows nothing of records.
trait Engine {
    /// Takes in the text that the searches up to the next call are about.
    fn load(&mut self, matcher: &Matcher, chunk: &Chunk) -> Result<()>;

    /// Adds the hits to `hits`, in any order, and some perhaps more than once.
    /// With edits they are the possible ends, with no start and a lower bound for a distance.
    fn search(&mut self, matcher: &Matcher, request: &Request, hits: &mut Vec<Hit>) -> Result<Fit>;

    /// Adds to each of `counts` the first needle's matching letters at that start, from `first` on.
    fn profile(&mut self, matcher: &Matcher, text: &[u8], first: usize, counts: &mut [u32]) -> Result<()>;
}
