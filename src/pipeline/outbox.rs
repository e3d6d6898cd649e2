//! Output bytes on their way from a worker to the writer, in buffers that go round.

use crossbeam_channel::{Receiver, Sender};

use super::job::Emit;
use crate::error::Result;

const FULL: usize = 256 << 10;
/// Less than this is copied out, so that a few rows do not tie up a whole buffer.
const SMALL: usize = 32 << 10;

/// Buffers that have been written. A fresh one would cost a page fault for every 4 KiB.
pub(super) struct Recycler {
    returned: Sender<Vec<u8>>,
    available: Receiver<Vec<u8>>,
}

impl Default for Recycler {
    fn default() -> Self {
        let (returned, available) = crossbeam_channel::unbounded();
        Self { returned, available }
    }
}

impl Recycler {
    pub fn give_back(&self, mut buffer: Vec<u8>) {
        if buffer.capacity() >= FULL {
            buffer.clear();
            self.returned.send(buffer).expect("the recycler holds the receiver");
        }
    }

    pub fn buffer(&self) -> Vec<u8> {
        self.available.try_recv().unwrap_or_else(|_| Vec::with_capacity(FULL + SMALL))
    }
}

pub(super) struct Outbox<'r> {
    pub bytes: Vec<u8>,
    recycler: &'r Recycler,
}

impl<'r> Outbox<'r> {
    pub fn new(recycler: &'r Recycler) -> Self {
        Self { bytes: recycler.buffer(), recycler }
    }

    #[inline]
    pub fn send_if_full(&mut self, emit: Emit<Vec<u8>>) -> Result<()> {
        if self.bytes.len() >= FULL { self.send(emit) } else { Ok(()) }
    }

    pub fn send(&mut self, emit: Emit<Vec<u8>>) -> Result<()> {
        let part = match self.bytes.len() {
            0 => return Ok(()),
            1..SMALL => self.bytes.drain(..).as_slice().to_vec(),
            _ => std::mem::replace(&mut self.bytes, self.recycler.buffer()),
        };
        let held = part.capacity();
        emit(part, held)
    }
}
