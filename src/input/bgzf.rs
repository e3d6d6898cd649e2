//! BGZF: gzip in members of at most 64 KiB that state their size, so that threads can share them out.

use std::io::{self, Read};

use super::compression;
use super::source::Source;
use crate::chunk::Bytes;

pub(super) const HEADER_LEN: usize = 18;
const MAX_INFLATED: usize = 1 << 16;

/// The length of the member that starts with this header, if it is a BGZF one.
pub(super) fn member_len(header: &[u8]) -> Option<usize> {
    match *header.first_chunk::<HEADER_LEN>()? {
        [0x1F, 0x8B, 8, 4, .., 6, 0, b'B', b'C', 2, 0, low, high] => {
            Some(usize::from(u16::from_le_bytes([low, high])) + 1)
        }
        _ => None,
    }
    .filter(|&len| len >= HEADER_LEN + 8)
}

fn inflated_len(member: &[u8]) -> usize {
    u32::from_le_bytes(*member.last_chunk().expect("a member ends with its size")) as usize
}

/// Replaces `out` with the content of whole members, as far as the first damaged one.
pub(super) fn inflate(mut members: &[u8], out: &mut Bytes) -> io::Result<()> {
    let mut inflater = libdeflater::Decompressor::new();
    out.reset(0);
    while let Some(len) = member_len(members) {
        let member = members.split_off(..len).expect("only whole members are taken");
        let inflated = inflater.gzip_decompress(member, out.spare(inflated_len(member)));
        out.grow(inflated.map_err(|_| io::Error::other("the BGZF data is damaged"))?);
    }
    Ok(())
}

pub(super) enum State {
    Going,
    Stalled,
    /// What follows is ordinary gzip, or a cut member, which the stream decoder salvages and reports.
    NotBgzf,
    Ended(io::Result<()>),
}

pub(super) struct BgzfReader {
    compressed: Source,
    /// Read from `compressed`, but not yet part of a block.
    leftover: Vec<u8>,
    /// An empty member marks the proper end of a file.
    last_was_empty: bool,
    /// For [`BgzfReader::read`]: inflated bytes, how many are used up, and what comes after them.
    inflated: Bytes,
    used: usize,
    after: Option<State>,
}

impl BgzfReader {
    pub fn new(compressed: Source) -> Self {
        Self {
            compressed,
            leftover: Vec::new(),
            last_was_empty: false,
            inflated: Bytes::default(),
            used: 0,
            after: None,
        }
    }

    /// The bytes that [`BgzfReader::read`] has inflated but not yet given.
    pub fn unread(&self) -> usize {
        self.inflated.len() - self.used
    }

    /// Fills `members` with about `wanted` bytes' worth, and returns how much they inflate to.
    pub fn take_members(&mut self, wanted: usize, members: &mut Bytes) -> (usize, State) {
        members.reset(0);
        if let Some(state) = self.after.take() {
            return (0, state);
        }
        members.extend(&self.leftover);
        let (mut end, mut total) = (0, 0);
        let state = loop {
            let rest = &members[end..];
            match member_len(rest).map(|len| rest.get(..len)) {
                _ if total >= wanted => break State::Going,
                Some(Some(member)) if inflated_len(member) <= MAX_INFLATED => {
                    self.last_was_empty = inflated_len(member) == 0;
                    (end, total) = (end + member.len(), total + inflated_len(member));
                    continue;
                }
                Some(Some(_)) => break State::NotBgzf,
                None if rest.len() >= HEADER_LEN => break State::NotBgzf,
                _ => {}
            }
            match self.compressed.read(members.spare(32 << 10)) {
                Ok(0) if end < members.len() => break State::NotBgzf,
                Ok(0) if self.last_was_empty => break State::Ended(Ok(())),
                Ok(0) => {
                    break State::Ended(Err(io::Error::other(
                        "the BGZF data is cut off: its end marker is missing",
                    )));
                }
                Ok(count) => members.grow(count),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break State::Stalled,
                Err(error) => break State::Ended(Err(error)),
            }
        };
        self.leftover.clear();
        self.leftover.extend_from_slice(&members[end..]);
        members.reset(end);
        (total, state)
    }

    /// Inflates on this thread. The state matters only once the count is zero.
    pub fn read(&mut self, buffer: &mut [u8]) -> (usize, State) {
        if self.unread() == 0 {
            let mut members = Bytes::default();
            let (_, state) = self.take_members(1, &mut members);
            let state = inflate(&members, &mut self.inflated)
                .map_or_else(|error| State::Ended(Err(error)), |()| state);
            self.used = 0;
            if self.inflated.is_empty() {
                return (0, state);
            }
            self.after = Some(state).filter(|state| !matches!(state, State::Going | State::Stalled));
        }
        let count = buffer.len().min(self.unread());
        buffer[..count].copy_from_slice(&self.inflated[self.used..][..count]);
        self.used += count;
        (count, State::Going)
    }

    pub fn into_plain_gzip(self) -> Box<dyn Read + Send> {
        compression::gzip(io::Cursor::new(self.leftover).chain(self.compressed))
    }
}
