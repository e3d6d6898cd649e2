//! Circular records: each gets its own letters from across the origin on either side.

use crate::chunk::{Bytes, Chunk};
use crate::error::{Error, Result, excerpt};

/// The longest record that is held whole.
const MAX_HELD_LETTERS: usize = 512 << 20;

/// How a chunk's last record stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Closed,
    Open,
    /// The input failed inside it, so where it ends is not its origin.
    CutOff,
}

pub(super) struct Circles {
    ahead: usize,
    /// With edits, whether a hit starts at the origin depends on the letters before it, which come
    /// last. Then a record is held back until it is complete.
    behind: usize,
    /// The open record's first letters, or all of them if it is held back.
    kept: Vec<u8>,
    rebuilt: Bytes,
}

impl Circles {
    pub fn new(ahead: usize, behind: usize) -> Self {
        Self { ahead, behind, kept: Vec::new(), rebuilt: Bytes::default() }
    }

    /// Adds the letters to each record that ends in the chunk, but no more than the record has.
    /// The text before `fresh` was in the last chunk too.
    pub fn close(&mut self, chunk: &mut Chunk, fresh: usize, last: Ending) -> Result<()> {
        let Some(first) = chunk.segments.first() else { return Ok(()) };
        let holds_back = self.behind > 0;
        self.rebuilt.reset(first.start as usize);
        for segment in 0..chunk.segments.len() {
            let span = chunk.span(segment);
            let new_letters = &chunk.text[span.start.max(fresh)..span.end];
            let room = if holds_back { MAX_HELD_LETTERS + 1 } else { self.ahead } - self.kept.len();
            self.kept.extend_from_slice(&new_letters[..room.min(new_letters.len())]);
            let (kept, too_long) = (&self.kept[..], self.kept.len() > MAX_HELD_LETTERS);

            let ending = if segment + 1 < chunk.segments.len() { Ending::Closed } else { last };
            let [before, own, after]: [&[u8]; 3] = match ending {
                _ if too_long => [&[]; 3],
                Ending::Open if holds_back => [&[]; 3],
                Ending::Open | Ending::CutOff => {
                    [&[], if holds_back { kept } else { &chunk.text[span] }, &[]]
                }
                Ending::Closed if holds_back => [
                    &kept[kept.len().saturating_sub(self.behind)..],
                    kept,
                    &kept[..kept.len().min(self.ahead)],
                ],
                Ending::Closed => [&[], &chunk.text[span], kept],
            };
            chunk.segments[segment].start = self.rebuilt.len() as u32;
            chunk.segments[segment].wrapped = [before.len() as u32, after.len() as u32];
            [before, own, after].iter().for_each(|letters| self.rebuilt.extend(letters));
            if too_long {
                chunk.segments.truncate(segment + 1);
                break;
            }
            if ending == Ending::Closed {
                self.kept.clear();
            }
        }
        std::mem::swap(&mut chunk.text, &mut self.rebuilt);
        chunk.owned.end = chunk.text.len();
        if self.kept.len() > MAX_HELD_LETTERS {
            let name = excerpt(chunk.name(chunk.segments.len() - 1));
            return Err(Error::input(format_args!(
                "record {name}: with edits, a circular record can have at most {MAX_HELD_LETTERS} letters"
            )));
        }
        Ok(())
    }
}
