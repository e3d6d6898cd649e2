//! The library's front door.

use std::fmt;
use std::time::Instant;

use super::compiler::{Compiler, Patterns};
use super::session::{Session, Summary};
use crate::alphabet::Alphabet;
use crate::engine::{Engines, Resources};
use crate::error::{Error, Result};
use crate::input::{self, Input, InputFormat};
use crate::pattern::Tolerance;

/// What counts as a hit. The defaults are exact search, on both strands of DNA.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// By default each input's own letters decide.
    pub alphabet: Option<Alphabet>,
    /// By default each input's first bytes decide.
    pub input_format: Option<InputFormat>,
    /// By default case is ignored in sequences and matters in bytes.
    pub ignore_case: Option<bool>,
    /// Search only the plus strand of DNA.
    pub plus_strand_only: bool,
    /// Read `\xNN` in byte patterns as that byte.
    pub escapes: bool,
    /// The errors that a hit may have.
    pub tolerance: Tolerance,
    /// IUPAC letters that must follow each pattern, with no error. They are part of the hit.
    pub pam: String,
    /// The same before each pattern.
    pub pam_5p: String,
    /// How many of each pattern's last letters take no error.
    pub exact_3p: usize,
    /// Also find hits across each record's origin.
    pub circular: bool,
    /// How the flows of a capture are followed.
    pub capture: super::CaptureOptions,
    /// What it runs on.
    pub resources: Resources,
}

/// Patterns and options, ready to run over inputs. Each run builds its tables, so give a run all
/// the inputs at once.
pub struct Search {
    patterns: Patterns,
    options: Options,
    listener: Box<dyn Fn(&Error) + Send + Sync>,
}

impl Search {
    /// A search for these patterns.
    pub fn new(patterns: Patterns, options: Options) -> Self {
        Self { patterns, options, listener: Box::new(|_| {}) }
    }

    /// Tells `listener` of each fault and warning when it happens. The [`Summary`] lists them too.
    #[must_use]
    pub fn on_problem(self, listener: impl Fn(&Error) + Send + Sync + 'static) -> Self {
        Self { listener: Box::new(listener), ..self }
    }

    /// Starts the engines, and lets `job` run over the inputs.
    pub(super) fn session(
        &self,
        inputs: Vec<Input>,
        job: impl FnOnce(&Compiler, Vec<Input>, &mut Session) -> Result<()>,
    ) -> Result<Summary> {
        let started = Instant::now();
        let engines = Engines::start(&self.options.resources, input::guess_letters(&inputs))?;
        let mut session = Session::new(&engines, &*self.listener, started);
        job(&Compiler::new(&self.patterns, &self.options, &engines), inputs, &mut session)?;
        session.check_patterns()?;
        Ok(session.finish())
    }
}

impl fmt::Debug for Search {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Search").field("options", &self.options).finish_non_exhaustive()
    }
}
