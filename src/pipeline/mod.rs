//! Threads, queues, order and back-pressure; and the jobs that run on them.
//!
//! Worker threads each carry a block all the way: read, parse, search, format. What they make is put
//! back in input order and crosses one bounded channel to the caller's thread, which writes it.

mod capture;
mod collect;
mod compiler;
mod filter;
mod job;
mod order;
mod outbox;
mod profile;
mod records;
mod scan;
mod scheduler;
mod search;
mod session;
mod spool;

pub use capture::{CaptureOptions, Inspection};
pub use collect::Match;
pub use compiler::Patterns;
pub use filter::Keep;
pub use search::{Options, Search};
pub use session::Summary;
