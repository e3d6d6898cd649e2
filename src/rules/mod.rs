//! Snort-style rules: their syntax, their meaning, and the prefilter in front of them.

mod detect;
mod header;
mod index;
mod literal;
mod load;
mod matching;
mod prefilter;
mod ranges;
mod referee;
mod rule;
mod syntax;

pub(crate) use detect::{Database, HISTORY, Inspector, Match};
pub use load::{RuleLoader, RuleSet, SkippedRule};
pub(crate) use referee::Referee;
pub(crate) use rule::{Action, Rule};
pub use syntax::Dialect;
