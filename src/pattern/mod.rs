//! Pattern sets: reading them, and turning them into the needles that the engines look for.

mod set;

pub(crate) use set::{MAX_PATTERN_LETTERS, MAX_PATTERNS, PatternSet};
