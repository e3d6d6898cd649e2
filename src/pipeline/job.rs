//! What the scheduler needs to know of a job.

use std::sync::Arc;

use crate::alphabet::Alphabet;
use crate::error::Result;
use crate::input::{Chunking, InputFormat, Parcel, Source};

/// Takes one part of a job's output, and the bytes of memory that it holds.
pub(super) type Emit<'a, Part> = &'a mut dyn FnMut(Part, usize) -> Result<()>;

pub(super) trait Job: Sync {
    /// What it prepares for one input.
    type Plan: Send + Sync;
    /// A piece of its output.
    type Part: Send;

    /// Whether it needs each block's own bytes as well as its letters.
    const KEEPS_BYTES: bool = false;

    /// `alphabet` is what the input's letters suggest, if it has any.
    fn plan(&self, format: InputFormat, alphabet: Option<Alphabet>) -> Result<(Self::Plan, Chunking)>;

    /// Works through a whole capture, which has flows in place of chunks.
    fn capture(&self, _: &OpenInput<Self::Plan>, _: Source, _: Emit<Self::Part>) -> Result<()> {
        Err(crate::Error::input("only `scan` and `rules` read captures"))
    }

    /// One thread's way of working on a chunk.
    fn worker(&self) -> impl FnMut(&OpenInput<Self::Plan>, &mut Parcel, Emit<Self::Part>) -> Result<()>;
}

pub(super) struct OpenInput<Plan> {
    /// Its name in results.
    pub name: Vec<u8>,
    /// Its name in messages.
    pub label: String,
    pub format: InputFormat,
    pub plan: Plan,
}

/// What the caller's thread hears of each input, in order.
pub(super) enum Event<J: Job> {
    /// Missing if the input could not be opened.
    Begin(Arc<OpenInput<J::Plan>>),
    Part(J::Part),
    /// The error does not name the input; the label does.
    End(String, Result<()>),
}
