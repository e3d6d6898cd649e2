//! How the flows of a capture are followed.

use crate::net::Settings;
use crate::net::app::FieldSet;

/// How the flows of a capture are followed. Whatever a cap leaves uninspected is counted in a warning.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CaptureOptions {
    /// Whether TCP flows without a captured handshake are picked up. They are by default.
    pub midstream: bool,
    /// The most flows that are tracked at once.
    pub max_flows: usize,
    /// The most bytes held for TCP streams: segments that wait, recent data, and unfinished messages.
    pub stream_memory: usize,
    /// The most bytes held for incomplete IP datagrams.
    pub fragment_memory: usize,
}

impl Default for CaptureOptions {
    fn default() -> Self {
        Self { midstream: true, max_flows: 1 << 18, stream_memory: 1 << 30, fragment_memory: 64 << 20 }
    }
}

impl CaptureOptions {
    /// For an observer that keeps `history` bytes of each stream.
    pub(super) fn settings(&self, history: usize, fields: Option<FieldSet>) -> Settings {
        let Self { midstream, max_flows, stream_memory, .. } = *self;
        Settings {
            midstream,
            max_flows,
            stream_memory,
            max_inflate: 0,
            history,
            skip_encrypted: false,
            fields,
        }
    }
}
