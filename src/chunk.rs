//! The unit of work: the letters of many records end to end, with a table of where each begins.

use std::ops::{Deref, DerefMut, Range};

use crate::hit::Hit;

/// A byte buffer that can be filled in place. Unlike a `Vec`, reusing it does not clear it again.
#[derive(Debug, Default)]
pub(crate) struct Bytes {
    storage: Vec<u8>,
    len: usize,
}

impl Bytes {
    /// Room for `count` more bytes. [`Bytes::grow`] keeps what was written there.
    #[inline]
    pub fn spare(&mut self, count: usize) -> &mut [u8] {
        if self.storage.len() < self.len + count {
            self.storage.resize(self.len + count, 0);
        }
        &mut self.storage[self.len..self.len + count]
    }

    #[inline]
    pub fn grow(&mut self, count: usize) {
        self.len += count;
    }

    #[inline]
    pub fn extend(&mut self, bytes: &[u8]) {
        self.spare(bytes.len()).copy_from_slice(bytes);
        self.grow(bytes.len());
    }

    /// Sets the length. Bytes that it gains are arbitrary.
    pub fn reset(&mut self, len: usize) {
        self.len = 0;
        self.spare(len);
        self.len = len;
    }
}

impl Deref for Bytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.storage[..self.len]
    }
}

impl DerefMut for Bytes {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.storage[..self.len]
    }
}

/// The part of one record that lies in a chunk. It ends where the next one starts.
#[derive(Clone, Debug)]
pub(crate) struct Segment {
    pub start: u32,
    /// How many letters at its end repeat the record's beginning, for a circular search.
    pub wrapped: u32,
    name: Range<u32>,
    /// Where the record's header starts in the decompressed input.
    pub offset: u64,
}

/// Text to search.
///
/// Neighbouring chunks overlap, and a hit belongs to the one that owns its start, so none is
/// reported twice. Engines see only the text; hits that cross from one segment to the next are
/// dropped afterwards.
#[derive(Debug, Default)]
pub(crate) struct Chunk {
    /// What lies before the first segment is spare room, and arbitrary.
    pub text: Bytes,
    pub segments: Vec<Segment>,
    names: Vec<u8>,
    /// The position of the first segment's first letter in its record. The others start theirs.
    pub origin: u64,
    /// The start positions that this chunk answers for.
    pub owned: Range<usize>,
}

impl Chunk {
    /// Empties the chunk, leaving `room` letters in front for [`Chunk::prepend`].
    pub fn clear(&mut self, room: usize) {
        self.text.reset(room);
        self.segments.clear();
        self.names.clear();
        self.origin = 0;
        self.owned = 0..0;
    }

    /// Starts a record. The letters added to `text` from now on are its own.
    #[inline]
    pub fn begin_record(&mut self, name: &[u8], offset: u64) {
        let name = self.store_name(name);
        self.segments.push(Segment { start: self.text.len() as u32, wrapped: 0, name, offset });
    }

    #[inline]
    fn store_name(&mut self, name: &[u8]) -> Range<u32> {
        let start = self.names.len() as u32;
        self.names.extend_from_slice(name);
        start..self.names.len() as u32
    }

    /// Puts `front` before this chunk's own letters, which start at `room`. Returns where it starts.
    pub fn prepend(&mut self, front: &Chunk, mut room: usize) -> usize {
        if let Some(lacking @ 1..) = front.text.len().checked_sub(room) {
            let end = self.text.len();
            self.text.reset(end + lacking);
            self.text.copy_within(room..end, room + lacking);
            self.segments.iter_mut().for_each(|segment| segment.start += lacking as u32);
            room += lacking;
        }
        let start = room - front.text.len();
        self.text[start..room].copy_from_slice(&front.text);
        let names = self.store_name(&front.names).start;
        let moved = front.segments.iter().map(|segment| Segment {
            start: segment.start + start as u32,
            name: segment.name.start + names..segment.name.end + names,
            ..*segment
        });
        self.segments.splice(..0, moved);
        self.origin = front.origin;
        start
    }

    #[inline]
    pub fn name(&self, segment: usize) -> &[u8] {
        let name = &self.segments[segment].name;
        &self.names[name.start as usize..name.end as usize]
    }

    /// Where a segment lies in the text.
    #[inline]
    pub fn span(&self, segment: usize) -> Range<usize> {
        let end = self.segments.get(segment + 1).map_or(self.text.len(), |next| next.start as usize);
        self.segments[segment].start as usize..end
    }

    /// The segment that holds a letter.
    pub fn segment_at(&self, position: usize) -> usize {
        self.segments.partition_point(|segment| segment.start as usize <= position).saturating_sub(1)
    }

    /// A position in the text, as a 0-based position in that segment's record.
    #[inline]
    pub fn position_in_record(&self, segment: usize, position: u32) -> u64 {
        u64::from(position - self.segments[segment].start) + if segment == 0 { self.origin } else { 0 }
    }

    /// Splits sorted hits by the segment that they start in.
    pub fn by_segment<'h>(&self, mut hits: &'h [Hit]) -> impl Iterator<Item = (usize, &'h [Hit])> {
        let mut segment = 0;
        std::iter::from_fn(move || {
            let start = hits.first()?.start as usize;
            // Dense hits are in the next segment; sparse ones skip thousands.
            if start >= self.span(segment).end {
                segment =
                    if start < self.span(segment + 1).end { segment + 1 } else { self.segment_at(start) };
            }
            let end = self.span(segment).end;
            let count = hits.iter().take_while(|hit| (hit.start as usize) < end).count();
            let (inside, rest) = hits.split_at(count);
            hits = rest;
            Some((segment, inside))
        })
    }

    /// Drops sorted hits that leave their segment, or that start in its wrapped letters.
    pub fn keep_inside_segments(&self, hits: &mut Vec<Hit>) {
        let (mut end, mut last_start) = (0, 0);
        hits.retain(|hit| {
            if hit.start >= end {
                let segment = self.segment_at(hit.start as usize);
                end = self.span(segment).end as u32;
                last_start = end - self.segments[segment].wrapped;
            }
            hit.end <= end && hit.start < last_start
        });
    }
}
