//! An input's own bytes, kept until it is known whether their record is wanted.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use super::outbox::Recycler;

/// More than this goes to a temporary file, so that filtering chromosomes takes no more memory than reads.
const MAX_IN_MEMORY: u64 = 64 << 20;

/// Holds one run of the input, addressed by offset in it.
pub(super) struct Spool<'r> {
    /// The oldest bytes, and the offset at which they start. They end where `blocks` start.
    spilled: Option<(File, u64)>,
    blocks: VecDeque<Vec<u8>>,
    in_memory: Range<u64>,
    recycler: &'r Recycler,
}

impl<'r> Spool<'r> {
    pub fn new(recycler: &'r Recycler) -> Self {
        Self { spilled: None, blocks: VecDeque::new(), in_memory: 0..0, recycler }
    }

    pub fn end(&self) -> u64 {
        self.in_memory.end
    }

    /// Adds the input's next block, and lets go of what lies before `needed_from`.
    pub fn push(&mut self, block: Vec<u8>, needed_from: u64) -> io::Result<()> {
        self.spilled.take_if(|_| self.in_memory.start <= needed_from);
        while let Some(oldest) = self.blocks.pop_front() {
            let end = self.in_memory.start + oldest.len() as u64;
            if end > needed_from {
                if self.in_memory.end - end < MAX_IN_MEMORY {
                    self.blocks.push_front(oldest);
                    break;
                }
                let (file, _) = match &mut self.spilled {
                    Some(spilled) => spilled,
                    none => none.insert((tempfile::tempfile()?, self.in_memory.start)),
                };
                file.seek(SeekFrom::End(0))?;
                file.write_all(&oldest)?;
            }
            self.in_memory.start = end;
            self.recycler.give_back(oldest);
        }
        self.in_memory.end += block.len() as u64;
        self.blocks.push_back(block);
        Ok(())
    }

    pub fn copy(&mut self, wanted: Range<u64>, out: &mut impl Write) -> io::Result<()> {
        if let Some((file, start)) = self.spilled.as_mut().filter(|_| wanted.start < self.in_memory.start) {
            file.seek(SeekFrom::Start(wanted.start - *start))?;
            io::copy(&mut file.take(wanted.end - wanted.start), out)?;
        }
        let mut start = self.in_memory.start;
        for block in &self.blocks {
            let inside = |offset: u64| offset.saturating_sub(start).min(block.len() as u64) as usize;
            out.write_all(&block[inside(wanted.start)..inside(wanted.end)])?;
            start += block.len() as u64;
        }
        Ok(())
    }
}
