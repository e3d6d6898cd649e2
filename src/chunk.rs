//! The unit of work: the letters of many records end to end, with a table of where each begins.

use std::ops::{Deref, DerefMut, Range};

use crate::hit::Hit;
use crate::planes::{PackedText, Planes};
use crate::simd::{Stripped, strip_line_ends};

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

    /// Empties it, with room for `capacity` bytes. Pages that are never written cost nothing.
    fn clear_for(&mut self, capacity: usize) {
        if self.storage.len() < capacity {
            self.storage = vec![0; capacity];
        }
        self.len = 0;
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
    /// What lies before the first segment is spare room, and arbitrary. A packed chunk leaves most
    /// of its letters out too: [`Chunk::spell`] has them all.
    pub text: Bytes,
    packed: PackedText,
    is_packed: bool,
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
        self.is_packed = false;
    }

    /// [`Chunk::clear`], for up to `letters` of DNA that [`Chunk::append_lines`] is to pack as it
    /// goes. `room` is a multiple of 64.
    pub fn clear_for_packing(&mut self, room: usize, letters: usize, ignore_case: bool) {
        self.text.clear_for(room + letters);
        self.clear(room);
        self.packed.start(room, room + letters, ignore_case);
        self.is_packed = true;
    }

    /// Adds the letters of sequence lines, as far as [`strip_line_ends`] goes.
    #[inline]
    pub fn append_lines(&mut self, lines: &[u8]) -> Stripped {
        let spare = self.text.spare(lines.len());
        let stripped = match self.is_packed {
            false => strip_line_ends(lines, spare),
            true => self.packed.append(lines, &mut self.text.storage),
        };
        self.text.grow(stripped.written);
        stripped
    }

    /// The text as planes, if it was packed as it was parsed.
    pub fn planes(&self) -> Option<Planes<'_>> {
        self.is_packed.then(|| self.packed.planes(self.text.len()))
    }

    /// Copies the letters from `start` on to `out`.
    pub fn spell(&self, start: usize, out: &mut [u8]) {
        out.copy_from_slice(&self.text[start..][..out.len()]);
        if self.is_packed {
            self.packed.spell(start, out);
        }
    }

    /// A text that has the right letters wherever these sorted hits lie.
    pub fn text_at<'a>(&'a self, hits: &[Hit], scratch: &'a mut Bytes) -> &'a [u8] {
        if !self.is_packed {
            return &self.text;
        }
        scratch.clear_for(self.text.len());
        scratch.grow(self.text.len());
        let mut spelled = 0;
        for hit in hits {
            let start = spelled.max(hit.start as usize);
            spelled = spelled.max(hit.end as usize);
            self.spell(start, &mut scratch[start..spelled]);
        }
        scratch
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
    /// No letters are added to a packed chunk after this.
    pub fn prepend(&mut self, front: &Chunk, mut room: usize) -> usize {
        if self.is_packed {
            self.packed.stop(&mut self.text);
        }
        if let Some(lacking @ 1..) = front.text.len().checked_sub(room) {
            if std::mem::take(&mut self.is_packed) {
                self.packed.spell(0, &mut self.text);
            }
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
        if self.is_packed {
            self.packed.complete(&self.text);
        }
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
