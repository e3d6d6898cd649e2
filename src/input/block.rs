//! A stretch of an input, which may still have to be read or inflated.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use super::bgzf;
use crate::chunk::Bytes;

#[derive(Default)]
pub(super) enum Content {
    /// It is in `bytes`.
    #[default]
    Ready,
    /// It is still in a plain file.
    InFile { file: Arc<File>, span: Range<u64> },
    /// `bytes` holds whole BGZF members.
    Bgzf,
}

#[derive(Default)]
pub(crate) struct Block {
    /// Where it starts in the decompressed input.
    pub offset: u64,
    pub bytes: Bytes,
    pub(super) content: Content,
    /// If the input ends with this block, how.
    pub end: Option<io::Result<()>>,
    inflated: Bytes,
}

impl Block {
    /// Does the reading or inflating that was put off, so that `bytes` holds the content.
    /// If that fails, the input ends with what came before the failure.
    pub fn load(&mut self) {
        match self.content {
            Content::Ready => {}
            Content::InFile { .. } => {
                let mut bytes = std::mem::take(&mut self.bytes);
                bytes.reset(0);
                self.append_to(&mut bytes);
                self.bytes = bytes;
            }
            Content::Bgzf => {
                if let Err(error) = bgzf::inflate(&self.bytes, &mut self.inflated) {
                    self.end = Some(Err(error));
                }
                std::mem::swap(&mut self.bytes, &mut self.inflated);
            }
        }
        self.content = Content::Ready;
    }

    /// The content's length, for which BGZF is inflated.
    pub(super) fn len(&mut self) -> usize {
        if let Content::InFile { span, .. } = &self.content {
            return (span.end - span.start) as usize;
        }
        self.load();
        self.bytes.len()
    }

    /// Appends the content to `target`, straight from the file if it is still there.
    pub(super) fn append_to(&mut self, target: &mut Bytes) {
        let Content::InFile { file, span } = &self.content else {
            self.load();
            return target.extend(&self.bytes);
        };
        let len = (span.end - span.start) as usize;
        match read_exact_at(file, target.spare(len), span.start) {
            Ok(()) => target.grow(len),
            Err(error) => self.end = Some(Err(error)),
        }
    }

    /// Passes the content to `take` with the offset of each piece, while `take` returns true.
    /// A file is read in pieces small enough to stay in the cache. Returns false if cut short.
    pub(super) fn each_piece(&mut self, piece_len: usize, mut take: impl FnMut(&[u8], u64) -> bool) -> bool {
        let Content::InFile { file, span } = &self.content else {
            self.load();
            return take(&self.bytes, self.offset);
        };
        span.clone().step_by(piece_len).all(|at| {
            self.bytes.reset(piece_len.min((span.end - at) as usize));
            read_exact_at(file, &mut self.bytes, at).is_ok()
                && take(&self.bytes, self.offset + (at - span.start))
        })
    }
}

pub(super) fn read_exact_at(file: &File, mut buffer: &mut [u8], mut at: u64) -> io::Result<()> {
    while !buffer.is_empty() {
        match read_at(file, buffer, at) {
            Ok(0) => return Err(io::Error::other("the file shrank while it was being read")),
            Ok(count) => (buffer, at) = (&mut buffer[count..], at + count as u64),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

fn read_at(file: &File, buffer: &mut [u8], at: u64) -> io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, buffer, at);
    #[cfg(windows)]
    return std::os::windows::fs::FileExt::seek_read(file, buffer, at);
}
