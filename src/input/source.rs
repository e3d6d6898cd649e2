//! An input's bytes, in order.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::bgzf::{BgzfReader, State};
use super::block::{Block, Content, read_exact_at};
use super::pipe::Pipe;
use super::progress::Progress;
use crate::error::{Error, Result, describe};

/// Files up to this size are read as streams. Those under /proc and /sys misstate theirs.
const SMALL_FILE: u64 = 64 << 10;
/// The longest line in a file of patterns or rules. It ends the reading of a file that is neither.
const MAX_LINE: usize = 4 << 20;
const PEEK_BYTES: usize = 16 << 10;
/// The longest that bytes which have arrived wait for their block to fill.
const MAX_DELAY: Duration = Duration::from_millis(25);

/// Tells sources that are waiting on a pipe to give up.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cancel {
    own: Arc<AtomicBool>,
    parent: Option<Arc<AtomicBool>>,
}

impl Cancel {
    /// A signal that can be set by itself, and is also set when this one is.
    pub fn child(&self) -> Self {
        Self { own: Arc::default(), parent: Some(Arc::clone(&self.own)) }
    }

    pub fn set(&self) {
        self.own.store(true, Relaxed);
    }

    pub fn is_set(&self) -> bool {
        self.own.load(Relaxed) || self.parent.as_ref().is_some_and(|parent| parent.load(Relaxed))
    }
}

pub(super) enum Feed {
    File {
        file: Arc<File>,
        unread: Range<u64>,
    },
    Stream(Box<dyn Read + Send>),
    Bgzf(Box<BgzfReader>),
    /// A fault that a look ahead met, kept until the bytes before it have been taken.
    Failed(io::Error),
    Ended,
}

/// What a look further ahead found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Peek {
    More,
    Stalled,
    End,
}

/// Decompressed input. As a reader it fails with `WouldBlock` while a pipe is stalled: try again.
pub(crate) struct Source {
    feed: Feed,
    /// Bytes that have been looked at but not taken, from `head_at` on.
    head: Vec<u8>,
    head_at: usize,
    /// How many bytes have been taken as blocks.
    offset: u64,
    pub cancel: Cancel,
    /// Only on the source that reads the stored bytes, not on the decoders around it.
    pub(super) progress: Option<Progress>,
}

impl Source {
    pub(super) fn new(feed: Feed, cancel: &Cancel) -> Self {
        Self { feed, head: Vec::new(), head_at: 0, offset: 0, cancel: cancel.clone(), progress: None }
    }

    pub(super) fn of_file(mut file: File, cancel: &Cancel) -> io::Result<Self> {
        let metadata = file.metadata()?;
        let feed = match metadata.len() {
            _ if !metadata.is_file() => Feed::Stream(Box::new(Pipe::new(file))),
            0..=SMALL_FILE => Feed::Stream(Box::new(file)),
            len => Feed::File { unread: file.stream_position()?.min(len)..len, file: Arc::new(file) },
        };
        Ok(Self::new(feed, cancel))
    }

    pub(super) fn of_reader(reader: impl Read + Send + 'static, cancel: &Cancel) -> Self {
        Self::new(Feed::Stream(Box::new(reader)), cancel)
    }

    /// The bytes that have been looked at and not yet taken.
    pub fn head(&self) -> &[u8] {
        &self.head[self.head_at..]
    }

    /// Drops the first bytes of the head.
    pub(super) fn skip(&mut self, count: usize) {
        self.head_at += count;
    }

    /// Tries to add to the head.
    pub fn peek(&mut self) -> Peek {
        if matches!(self.feed, Feed::Failed(_)) {
            return Peek::End;
        }
        let mut more = vec![0; PEEK_BYTES.max(self.head.len())];
        match self.read_feed(&mut more) {
            Ok(0) => Peek::End,
            Ok(count) => {
                self.head.extend_from_slice(&more[..count]);
                Peek::More
            }
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Peek::Stalled,
            Err(error) => {
                self.feed = Feed::Failed(error);
                Peek::End
            }
        }
    }

    /// Whether taking a block does no I/O, because whoever takes it reads it.
    pub fn is_instant(&self) -> bool {
        matches!(self.feed, Feed::File { .. })
    }

    /// Makes `block` the next one, of about `len` bytes, or fewer if a pipe stalls or the input ends.
    pub fn next_block(&mut self, len: usize, block: &mut Block) {
        (block.offset, block.content, block.end) = (self.offset, Content::Ready, None);
        block.bytes.reset(0);
        let looked_at = self.head().len();
        self.offset += match &mut self.feed {
            Feed::File { file, unread } => {
                let start = unread.start - looked_at as u64;
                let before = std::mem::replace(&mut unread.start, unread.end.min(start + len as u64));
                self.progress.iter().for_each(|progress| progress.advance(unread.start.wrapping_sub(before)));
                block.content = Content::InFile { file: Arc::clone(file), span: start..unread.start };
                block.end = unread.is_empty().then_some(Ok(()));
                self.head_at = self.head.len();
                unread.start - start
            }
            Feed::Bgzf(reader) if looked_at + reader.unread() == 0 => {
                let (inflated_len, state) = reader.take_members(len, &mut block.bytes);
                block.content = Content::Bgzf;
                self.note(state);
                inflated_len as u64
            }
            Feed::Bgzf(reader) => {
                let inflated = looked_at + reader.unread();
                self.fill(len.min(inflated), block)
            }
            _ => self.fill(len, block),
        };
    }

    fn note(&mut self, state: State) {
        self.feed = match (state, std::mem::replace(&mut self.feed, Feed::Ended)) {
            (State::Ended(Ok(())), _) => Feed::Ended,
            (State::Ended(Err(error)), _) => Feed::Failed(error),
            (State::NotBgzf, Feed::Bgzf(reader)) => Feed::Stream(reader.into_plain_gzip()),
            (_, feed) => feed,
        };
    }

    fn fill(&mut self, len: usize, block: &mut Block) -> u64 {
        let mut since = None;
        while block.bytes.len() < len && since.is_none_or(|since: Instant| since.elapsed() < MAX_DELAY) {
            // Grown step by step, so that a huge chunk size costs a small input nothing.
            let room = (len - block.bytes.len()).min(1 << 20);
            match self.read(block.bytes.spare(room)) {
                Ok(count @ 1..) => {
                    block.bytes.grow(count);
                    since.get_or_insert_with(Instant::now);
                }
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    if since.is_some() {
                        break;
                    }
                }
                end => {
                    block.end = Some(end.map(drop));
                    break;
                }
            }
        }
        block.bytes.len() as u64
    }

    pub(super) fn read_lines(mut self, limit: u64) -> Result<Vec<u8>> {
        let too_large = || Error::input(format_args!("it is larger than the limit of {} MiB", limit >> 20));
        let mut bytes = Vec::new();
        if let Feed::File { unread, .. } = &self.feed {
            bytes.reserve((unread.end <= limit).then_some(unread.end as usize + 1).ok_or_else(too_large)?);
        }
        let mut line_start = 0;
        loop {
            let seen = bytes.len();
            // Never further than one byte past the longest line.
            let ended =
                match self.by_ref().take((line_start + MAX_LINE + 1 - seen) as u64).read_to_end(&mut bytes) {
                    Ok(count) => count == 0,
                    Err(error) if error.kind() == io::ErrorKind::WouldBlock => false,
                    Err(error) => return Err(Error::input(describe(&error))),
                };
            line_start =
                memchr::memrchr2(b'\n', b'\r', &bytes[seen..]).map_or(line_start, |at| seen + at + 1);
            if bytes.len() - line_start > MAX_LINE {
                let line = memchr::memchr_iter(b'\n', &bytes).count() as u64 + 1;
                return Err(Error::input(format_args!(
                    "it is longer than the limit of {} MiB",
                    MAX_LINE >> 20
                ))
                .at_line(line));
            }
            if bytes.len() as u64 > limit {
                return Err(too_large());
            }
            if ended {
                return Ok(bytes);
            }
        }
    }

    fn read_feed(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let outcome = match &mut self.feed {
                _ if self.cancel.is_set() => Err(io::Error::other("the job was stopped")),
                Feed::File { file, unread } => {
                    let count = (unread.end - unread.start).min(buffer.len() as u64) as usize;
                    read_exact_at(file, &mut buffer[..count], unread.start)?;
                    unread.start += count as u64;
                    self.progress.iter().for_each(|progress| progress.advance(count as u64));
                    return Ok(count);
                }
                Feed::Stream(reader) => reader.read(buffer),
                Feed::Bgzf(reader) => match reader.read(buffer) {
                    (0, State::Stalled) => Err(io::ErrorKind::WouldBlock.into()),
                    (0, state) => {
                        self.note(state);
                        continue;
                    }
                    (count, _) => Ok(count),
                },
                Feed::Failed(_) | Feed::Ended => match std::mem::replace(&mut self.feed, Feed::Ended) {
                    Feed::Failed(error) => Err(error),
                    _ => Ok(0),
                },
            };
            match outcome {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                // A terminal would wait for a second end of input.
                Ok(0) => {
                    self.feed = Feed::Ended;
                    return Ok(0);
                }
                Ok(count) => {
                    self.progress.iter().for_each(|progress| progress.advance(count as u64));
                    return Ok(count);
                }
                failure => return failure,
            }
        }
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.head().is_empty() && !buffer.is_empty() {
            return self.read_feed(buffer);
        }
        let count = self.head().read(buffer)?;
        self.head_at += count;
        Ok(count)
    }
}
