//! How much of the inputs has been read.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// A count of stored bytes, before any decompression, that another thread can read while a job runs.
/// See [`Input::counted_in`](super::Input::counted_in).
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<Counts>);

#[derive(Debug, Default)]
struct Counts {
    read: AtomicU64,
    total: AtomicU64,
    has_stream: AtomicBool,
}

impl Progress {
    /// The bytes that have been read so far.
    pub fn read(&self) -> u64 {
        self.0.read.load(Relaxed)
    }

    /// The bytes that there are to read, once the job has listed its inputs, and unless one is a stream.
    pub fn total(&self) -> Option<u64> {
        Some(self.0.total.load(Relaxed)).filter(|&total| total > 0 && !self.0.has_stream.load(Relaxed))
    }

    /// Adds an input of this size, or a stream.
    pub(super) fn expect(&self, len: Option<u64>) {
        match len {
            Some(len) => _ = self.0.total.fetch_add(len, Relaxed),
            None => self.0.has_stream.store(true, Relaxed),
        }
    }

    /// It wraps, so that bytes can be given back.
    pub(super) fn advance(&self, bytes: u64) {
        self.0.read.fetch_add(bytes, Relaxed);
    }
}
