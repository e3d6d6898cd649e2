//! Data parallelism on as many threads as the user allowed.

use crate::error::{Error, Result};

/// The threads to use when the user asked for this many, where 0 is one for each core.
pub(crate) fn threads_or_cores(threads: usize) -> usize {
    if threads == 0 { std::thread::available_parallelism().map_or(1, usize::from) } else { threads }
}

/// Runs `work` with rayon's iterators spread over `threads` threads, and not its global pool.
pub(crate) fn with_threads<T: Send>(threads: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|cause| cannot_start(threads, &cause))?.install(work)
}

pub(crate) fn cannot_start(threads: usize, cause: &dyn std::error::Error) -> Error {
    Error::options(format_args!("cannot start {threads} threads: {cause}"))
}
