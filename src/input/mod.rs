//! From a file or a pipe to chunks of letters.
//!
//! A [`Source`] hands out blocks of decompressed bytes in order. Any thread can then read, inflate and
//! parse a block by itself, from the first place where it can guess the parser's state. A
//! [`Stitcher`] goes through the blocks in order: it parses the few bytes before that place, checks
//! the guess, and adds the overlap from the block before.

mod bgzf;
mod block;
mod circles;
mod compression;
mod fasta;
mod fastq;
mod header;
mod list;
mod parcel;
mod parser;
mod pipe;
mod progress;
mod recode;
mod sniff;
mod source;
mod stitch;

pub(crate) use block::Block;
pub use list::Input;
pub(crate) use list::{expand, guess_letters};
pub(crate) use parcel::Parcel;
pub use progress::Progress;
pub use sniff::InputFormat;
pub(crate) use sniff::{container, sniff};
pub(crate) use source::{Cancel, Source};
pub(crate) use stitch::{Chunking, Stitcher};
