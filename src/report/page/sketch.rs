//! What one worker tells the page of the hits in a chunk.

use hashbrown::HashMap;

use super::bins::Bins;
use super::html::shortened;
use super::leaders::Leaders;
use crate::chunk::Chunk;
use crate::hit::Hit;
use crate::pattern::Needles;
use crate::report::Place;

/// The most bins along a sequence.
const BINS: u64 = 256;
/// The most sequences that a page draws.
pub(super) const TRACKS: usize = 60;

/// A sequence as far as it has been seen, with its hits on the plus and the minus strand.
#[derive(Clone)]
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

    /// Hits count first, and then length.
    pub fn rank(&self) -> (u64, u64) {
        (self.hits.total(), self.len)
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
    /// The number and the letters of the sequences that rank too low to be among the tracks.
    pub(super) others: (u64, u64),
    /// By needle and distance.
    pub(super) hits: HashMap<(u32, u32), u64>,
}

impl Sketch {
    fn count(&mut self, track: &mut Track, needles: &Needles, place: &Place, hits: &[Hit]) {
        for hit in hits {
            let strands = track.hits.at(place.shift.wrapping_add(hit.start.into()));
            strands[usize::from(needles.is_minus(hit.needle))] += 1;
            *self.hits.entry((hit.needle, hit.distance)).or_default() += 1;
        }
    }

    /// A flow is seen only where it has hits, so its track ends with the last of them.
    pub fn add_flow(&mut self, needles: &Needles, place: &Place, hits: &[Hit]) {
        let len = hits.iter().map(|hit| place.shift.wrapping_add(hit.end.into())).max().unwrap_or(0);
        let mut track = Track::new(place.record, None, len);
        self.count(&mut track, needles, place, hits);
        self.tracks.push(track);
    }

    /// Roughly the memory that it holds.
    pub fn bytes(&self) -> usize {
        let own = |track: &Track| size_of::<Track>() + track.name.len() + size_of_val(&track.hits.filled[..]);
        self.tracks.iter().map(own).sum::<usize>() + self.hits.allocation_size()
    }
}

/// Goes through a chunk's segments in order.
pub(crate) struct Sketcher<'a> {
    chunk: &'a Chunk,
    sketch: Sketch,
    /// The track of the segment after those that `leaders` has seen.
    open: Option<Track>,
    leaders: Leaders<(u64, u64), Track>,
    letters: u64,
}

impl<'a> Sketcher<'a> {
    pub fn new(chunk: &'a Chunk) -> Self {
        let (sketch, leaders) = (Sketch::default(), Leaders::new(TRACKS + 2));
        Self { chunk, sketch, open: track_of(chunk, 0), leaders, letters: 0 }
    }

    fn pass_on_to(&mut self, segment: usize) {
        for passed in self.leaders.seen as usize..segment {
            let Some(track) = std::mem::replace(&mut self.open, track_of(self.chunk, passed + 1)) else {
                break;
            };
            // The first and the last may go on in other chunks, so their rank is not known.
            let is_whole = passed > 0 && self.open.is_some();
            self.letters += track.len;
            self.leaders.offer(if is_whole { track.rank() } else { (u64::MAX, 0) }, track);
        }
    }

    pub fn add(&mut self, segment: usize, needles: &Needles, place: &Place, hits: &[Hit]) {
        self.pass_on_to(segment);
        self.open.iter_mut().for_each(|track| self.sketch.count(track, needles, place, hits));
    }

    pub fn finish(mut self) -> Sketch {
        self.pass_on_to(self.chunk.segments.len());
        let tracks: Vec<Track> = self.leaders.as_they_came().into_iter().cloned().collect();
        let letters = self.letters - tracks.iter().map(|track| track.len).sum::<u64>();
        Sketch { others: (self.leaders.seen - tracks.len() as u64, letters), tracks, ..self.sketch }
    }
}

fn track_of(chunk: &Chunk, index: usize) -> Option<Track> {
    let segment = chunk.segments.get(index)?;
    let len = chunk.position_in_record(index, chunk.span(index).end as u32 - segment.wrapped[1]);
    Some(Track::new(chunk.name(index), Some(segment.offset), len))
}
