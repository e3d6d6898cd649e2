//! One thread's way into the engines: a chunk goes in, and its hits come out in order.

use std::ops::Range;
use std::sync::Arc;

use super::alignments::Alignments;
use super::crew::Crew;
use super::{Engine, Engines, Fit, Matcher, Request};
use crate::chunk::Chunk;
use crate::error::Result;
use crate::hit::{Hit, HitSorter};
use crate::stats::Stage;

/// The hits that one search may return. A slice of text with more is split and searched again.
const HIT_LIMIT: usize = (1 << 19) - 1;
/// The counts that a profile holds at a time.
const MAX_PROFILE_STARTS: usize = 32 << 20;

pub(crate) struct Scanner<'e> {
    crew: Crew<'e>,
    /// The starts that a search may cover, given how dense hits have lately been.
    slice: usize,
    hits: Vec<Hit>,
    sorter: HitSorter,
    alignments: Alignments,
    counts: Vec<u32>,
}

impl<'e> Scanner<'e> {
    pub fn new(engines: &'e Engines) -> Self {
        let (hits, sorter, alignments, counts) = Default::default();
        Self { crew: Crew::new(engines), slice: usize::MAX, hits, sorter, alignments, counts }
    }

    /// Passes `sink` the hits that start in the chunk's owned range and lie inside one segment. They
    /// come in report order, in batches of bounded size.
    pub fn scan(
        &mut self,
        matcher: &Arc<Matcher>,
        chunk: &Chunk,
        mut sink: impl FnMut(&[Hit]) -> Result<()>,
    ) -> Result<()> {
        let (mut remaining, mut loaded) = (chunk.owned.clone(), None);
        let meters = &self.crew.engines.meters;
        while !remaining.is_empty() {
            let starts = self.crew.work_on(matcher, chunk, &mut loaded, |engine, cycles| {
                let affordable =
                    ((cycles / matcher.cycles_per_letter()) as usize).max(4096).max(matcher.needles.longest);
                let starts = remaining.start..remaining.end.min(remaining.start.saturating_add(affordable));
                search_what_fits(engine, matcher, chunk, starts, &mut self.slice, &mut self.hits)
            })?;
            if !self.hits.is_empty() {
                meters.time(Stage::Search, || self.put_in_order(matcher, chunk, &starts));
            }
            if !self.hits.is_empty() {
                meters.hits.add(self.hits.len() as u64);
                sink(&self.hits)?;
            }
            remaining.start = starts.end;
        }
        Ok(())
    }

    /// Passes `sink` the first needle's matching letters at each start that the chunk owns and where
    /// the needle fits in the text, a stretch at a time with its first start. Segments play no part.
    pub fn profile(
        &mut self,
        matcher: &Arc<Matcher>,
        chunk: &Chunk,
        mut sink: impl FnMut(usize, &[u32]) -> Result<()>,
    ) -> Result<()> {
        let (len, mut loaded) = (matcher.needles.longest, None);
        let mut remaining =
            chunk.owned.start..chunk.owned.end.min((chunk.text.len() + 1).saturating_sub(len));
        while !remaining.is_empty() {
            let starts = self.crew.work_on(matcher, chunk, &mut loaded, |engine, cycles| {
                // The CPU compares about 32 letters a cycle.
                let affordable = ((32.0 * cycles) as usize / len).min(MAX_PROFILE_STARTS);
                let starts = remaining.start..remaining.end.min(remaining.start + affordable);
                self.counts.clear();
                self.counts.resize(starts.len(), 0);
                engine.profile(matcher, &chunk.text, starts.start, &mut self.counts).map(|()| starts)
            })?;
            sink(starts.start, &self.counts)?;
            remaining.start = starts.end;
        }
        Ok(())
    }

    fn put_in_order(&mut self, matcher: &Matcher, chunk: &Chunk, starts: &Range<usize>) {
        if matcher.needles.query.indels() > 0 {
            self.alignments.resolve(&matcher.needles, chunk, starts, &mut self.hits);
        }
        self.sorter.sort(&mut self.hits);
        // A hit is found by each of its seeds, and by each of a seed's keys that share its bucket.
        self.hits.dedup();
        chunk.keep_inside_segments(&mut self.hits);
    }
}

/// Searches as many of `starts` as the hit limit allows, from the first, and returns those.
/// `slice` remembers how many that has lately been.
fn search_what_fits(
    engine: &mut dyn Engine,
    matcher: &Matcher,
    chunk: &Chunk,
    starts: Range<usize>,
    slice: &mut usize,
    hits: &mut Vec<Hit>,
) -> Result<Range<usize>> {
    let (_, slack) = matcher.context();
    let mut limit = HIT_LIMIT;
    loop {
        let len = starts.len().min(*slice);
        let with_slack = starts.start as isize - slack as isize..(starts.start + len + slack) as isize;
        hits.clear();
        match engine.search(matcher, &Request { chunk, starts: with_slack, limit }, hits)? {
            Fit::Complete => {
                if hits.len() < HIT_LIMIT / 4 {
                    *slice = (*slice).max(2 * len);
                }
                return Ok(starts.start..starts.start + len);
            }
            Fit::TooMany if len > 1 => *slice = len / 2,
            // One position's hits are bounded by the number of needles, and all must be had.
            Fit::TooMany => limit *= 4,
        }
    }
}
