//! The pages of `--report`: one HTML file each, which loads nothing else.
//!
//! A page is gathered as the results go by. Every list on it has a cap, and says so when it is reached.

mod alerts;
mod bins;
mod hits;
mod html;
mod leaders;
mod scan;
mod sketch;

pub(crate) use alerts::AlertPage;
pub(crate) use hits::HitCensus;
pub(crate) use scan::scan_page;
pub(crate) use sketch::{Sketch, Sketcher};
