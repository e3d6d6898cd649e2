//! Data parallelism on as many threads as the user allowed.

use crate::error::{Error, Result};

/// Runs `work` with rayon's iterators spread over `threads` threads, and not its global pool.
pub(crate) fn with_threads<T: Send>(threads: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|cause| cannot_start(threads, &cause))?.install(work)
}

pub(crate) fn cannot_start(threads: usize, cause: &dyn std::error::Error) -> Error {
    Error::options(format_args!("cannot start {threads} threads: {cause}"))
}
