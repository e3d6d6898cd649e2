//! From the possible ends that an engine finds under edits to the hits that are reported.

use std::ops::Range;

use crate::chunk::Chunk;
use crate::hit::Hit;
use crate::pattern::{Aligner, Needles};

/// What a needle gets one hit for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Site {
    /// Each end that is no worse than its neighbours.
    LocalMinimum,
    /// Each PAM, which on this strand is at the hit's end.
    End,
    /// Each PAM, which on this strand is at the hit's start.
    Start,
}

#[derive(Default)]
pub(super) struct Alignments {
    aligner: Aligner,
    aligned: Vec<Hit>,
}

impl Alignments {
    /// Replaces `hits`, which are possible ends, with the hits that start in `starts`.
    pub fn resolve(&mut self, needles: &Needles, chunk: &Chunk, starts: &Range<usize>, hits: &mut Vec<Hit>) {
        hits.sort_unstable_by_key(|hit| (hit.needle, hit.end));
        hits.dedup_by_key(|hit| (hit.needle, hit.end));
        let candidates = std::mem::take(hits);
        for ends in candidates.chunk_by(|a, b| a.needle == b.needle) {
            self.resolve_needle(needles, chunk, ends, hits);
        }
        hits.retain(|hit| starts.contains(&(hit.start as usize)));
    }

    fn resolve_needle(&mut self, needles: &Needles, chunk: &Chunk, ends: &[Hit], hits: &mut Vec<Hit>) {
        let (needle, query) = (ends[0].needle, &needles.query);
        let site = match (query.pam_3p.is_empty(), query.pam_5p.is_empty()) {
            (true, true) => Site::LocalMinimum,
            (five_prime, _) if five_prime == needles.is_minus(needle) => Site::End,
            _ => Site::Start,
        };
        // The best alignment has the fewest edits, then the span nearest the needle's length, then the longer.
        let len = needles.shape(needle).len as u32;
        let rank = |hit: &Hit| (hit.distance, (hit.end - hit.start).abs_diff(len), hit.end - hit.start < len);

        self.aligned.clear();
        for &Hit { end, .. } in ends.iter().filter(|hit| hit.end > chunk.segments[0].start) {
            let record = chunk.span(chunk.segment_at(end as usize - 1)).start;
            self.aligner.starts(needles, needle, &chunk.text[record..end as usize], |start, distance| {
                self.aligned.push(Hit { start: (record + start) as u32, needle, end, distance });
            });
        }
        let place = |hit: &Hit| if site == Site::Start { hit.start } else { hit.end };
        self.aligned.sort_unstable_by_key(|hit| (place(hit), rank(hit)));
        self.aligned.dedup_by_key(|hit| place(hit));

        let beats = |neighbour: &Hit, hit: &Hit| {
            let segment = |hit: &Hit| chunk.segment_at(hit.start as usize);
            neighbour.end.abs_diff(hit.end) == 1
                && neighbour.distance < hit.distance
                && segment(neighbour) == segment(hit)
        };
        for (index, hit) in self.aligned.iter().enumerate() {
            let around = &self.aligned[index.saturating_sub(1)..self.aligned.len().min(index + 2)];
            if site != Site::LocalMinimum || !around.iter().any(|neighbour| beats(neighbour, hit)) {
                hits.push(*hit);
            }
        }
    }
}
