//! A streaming multi-pattern scanner for sequences, raw bytes and packet captures, on GPU and CPU.
//!
//! Collect [`Patterns`], choose [`Options`], and run a [`Search`] over [`Input`]s:
//!
//! ```
//! use std::ops::ControlFlow;
//! use wuscan::{Input, Options, Patterns, Search};
//!
//! let mut patterns = Patterns::new();
//! patterns.add("EcoRI", "GAATTC");
//! let mut options = Options::default();
//! options.plus_strand_only = true;
//!
//! let mut sites = Vec::new();
//! let summary = Search::new(patterns, options).for_each([Input::path("samples/lambda.fa")], |hit| {
//!     sites.push(hit.start + 1);
//!     ControlFlow::Continue(())
//! })?;
//!
//! assert!(summary.faults.is_empty());
//! assert_eq!(sites, [21226, 26104, 31747, 39168, 44972]);
//! # Ok::<(), wuscan::Error>(())
//! ```
//!
//! The library never prints. Results are the same for every [`Resources`] setting.

#![deny(unsafe_code)]
#![warn(missing_docs)]

// The layers, from the bottom. A module imports only from the groups above its own.
mod alphabet;
mod chunk;
mod error;
mod hit;
mod parallel;
mod planes;
mod simd;
mod stats;
mod table;

mod device;
mod input;
mod net;
mod pattern;

pub mod compute;
mod wu_manber;

mod engine;
mod report;
mod rules;

mod pipeline;

pub use alphabet::Alphabet;
pub use device::{DeviceInfo, DeviceKind, devices};
pub use engine::{EngineChoice, Resources};
pub use error::{Error, ErrorKind, Result};
pub use input::{Input, InputFormat, Progress};
pub use pattern::Tolerance;
pub use pipeline::{CaptureOptions, Inspection, Keep, Match, Options, Patterns, Search, Summary};
pub use report::{AlertFormat, OutputFile, OutputFormat};
pub use rules::{Dialect, RuleLoader, RuleSet, SkippedRule};
pub use stats::Stats;
