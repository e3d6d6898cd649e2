//! The settings that change a job's speed and never its results.

use std::fmt;

use crate::error::{Error, Result};
use crate::parallel::threads_or_cores;

const MAX_THREADS: usize = 1024;
/// Positions in a chunk are 32-bit and signed, and its overlap needs room too.
const MAX_CHUNK_SIZE: usize = 1 << 30;

/// What does the searching. It changes speed only, never the results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum EngineChoice {
    /// The CPU, joined by the GPUs when the job is large enough to repay opening them.
    #[default]
    Auto,
    /// Wu-Manber on the CPU.
    Cpu,
    /// Wu-Manber on OpenCL devices. It is an error when there is none.
    OpenCl,
    /// The `aho-corasick` crate, for exact search only.
    AhoCorasick,
}

impl fmt::Display for EngineChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Auto => "auto",
            Self::Cpu => "cpu",
            Self::OpenCl => "opencl",
            Self::AhoCorasick => "aho-corasick",
        })
    }
}

/// What a job runs on. Every value gives the same results.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Resources {
    /// What does the searching.
    pub engine: EngineChoice,
    /// The OpenCL devices to use, by their number in [`crate::devices`]. With none, every GPU.
    pub devices: Vec<usize>,
    /// Worker threads, or 0 for one on each core.
    pub threads: usize,
    /// Input bytes in a chunk, or 0 to suit the engine.
    pub chunk_size: usize,
    /// Whether [`crate::Stats`] is to have the devices' own times, which costs a little speed.
    pub time_devices: bool,
}

impl Resources {
    /// The same within their limits, and with the threads counted.
    pub(super) fn checked(&self) -> Result<Self> {
        if self.threads > MAX_THREADS {
            return Err(Error::options(format_args!("at most {MAX_THREADS} threads can be used")));
        }
        if self.chunk_size > MAX_CHUNK_SIZE {
            return Err(Error::options("a chunk can be at most 1 GiB"));
        }
        Ok(Self { threads: threads_or_cores(self.threads), ..self.clone() })
    }
}
