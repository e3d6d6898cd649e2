//! What one worker tells the page of the hits in a chunk.

use hashbrown::HashMap;

use super::bins::Bins;
use super::html::shortened;
use crate::chunk::Chunk;
use crate::hit::Hit;
use crate::pattern::Needles;
use crate::report::Place;

/// The most bins along a sequence.
const BINS: u64 = 256;

/// A sequence as far as it has been seen, with its hits on the plus and the minus strand.
pub(super) struct Track {
    pub name: Vec<u8>,
    /// Where its record starts in the input, which tells it from others of its name. A flow has none.
    pub offset: Option<u64>,
    pub len: u64,
    pub hits: Bins<2>,
}

impl Track {
    fn new(name: &[u8], offset: Option<u64>, len: u64) -> Self {
        let hits = Bins::new(len.div_ceil(BINS).next_power_of_two());
        Self { name: shortened(name), offset, len, hits }
    }

    /// Adds a later part of the same sequence.
    pub fn extend(&mut self, mut other: Self) {
        if other.len > self.len {
            std::mem::swap(self, &mut other);
        }
        self.hits.merge(other.hits);
    }
}

#[derive(Default)]
pub(crate) struct Sketch {
    pub(super) tracks: Vec<Track>,
    /// By needle and distance.
    pub(super) hits: HashMap<(u32, u32), u64>,
}

#[derive(Default)]
pub(crate) struct Sketcher(Sketch);

impl Sketcher {
    /// One with a track for each segment.
    pub fn of_chunk(chunk: &Chunk) -> Self {
        let tracks = chunk.segments.iter().enumerate().map(|(index, segment)| {
            let len = chunk.position_in_record(index, chunk.span(index).end as u32 - segment.wrapped[1]);
            Track::new(chunk.name(index), Some(segment.offset), len)
        });
        Self(Sketch { tracks: tracks.collect(), hits: HashMap::new() })
    }

    pub fn add(&mut self, segment: usize, needles: &Needles, place: &Place, hits: &[Hit]) {
        let Sketch { tracks, hits: by_needle } = &mut self.0;
        for hit in hits {
            let strands = tracks[segment].hits.at(place.shift.wrapping_add(hit.start.into()));
            strands[usize::from(needles.is_minus(hit.needle))] += 1;
            *by_needle.entry((hit.needle, hit.distance)).or_default() += 1;
        }
    }

    /// A flow is seen only where it has hits, so its track ends with the last of them.
    pub fn add_flow(&mut self, needles: &Needles, place: &Place, hits: &[Hit]) {
        let len = hits.iter().map(|hit| place.shift.wrapping_add(hit.end.into())).max().unwrap_or(0);
        self.0.tracks.push(Track::new(place.record, None, len));
        self.add(self.0.tracks.len() - 1, needles, place, hits);
    }

    /// What has been added, and roughly the memory that it holds.
    pub fn take(&mut self) -> (Sketch, usize) {
        let sketch = std::mem::take(&mut self.0);
        let own = |track: &Track| size_of::<Track>() + track.name.len() + size_of_val(&track.hits.filled[..]);
        let bytes = sketch.tracks.iter().map(own).sum::<usize>() + sketch.hits.allocation_size();
        (sketch, bytes)
    }
}
