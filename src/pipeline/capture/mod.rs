//! Captures: `rules`, and `scan` on packets.
//!
//! Loaders read and decode blocks side by side, and take turns only to find the packet boundaries and to
//! defragment. Every worker then sees every block in order, and follows the flows of its own shards. The
//! caller's thread merges the workers' findings by packet number.

mod inspection;
mod loader;
mod options;
mod scan;
mod workers;

pub use inspection::Inspection;
pub use options::CaptureOptions;
pub(super) use scan::scan;
