//! Pattern sets: reading them, and turning them into the needles that the engines look for.

mod align;
pub(crate) mod file;
mod letters;
mod needles;
mod set;

pub(crate) use align::Aligner;
pub use needles::Tolerance;
pub(crate) use needles::{Needles, Query, Shape};
pub(crate) use set::{MAX_PATTERN_LETTERS, MAX_PATTERNS, PatternSet};
