//! One thread's way into the engines: a chunk goes in, and its hits come out in order.

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use super::aho_corasick::AhoCorasickEngine;
use super::alignments::Alignments;
use super::cpu::CpuEngine;
use super::dispatch::{Engines, Worker};
use super::opencl::Lane;
use super::{Engine, EngineChoice, Fit, Matcher, Request};
use crate::chunk::Chunk;
use crate::error::Result;
use crate::hit::{Hit, HitSorter};
use crate::stats::Stage;

/// The hits that one search may return. A slice of text with more is split and searched again.
const HIT_LIMIT: usize = (1 << 19) - 1;
/// The CPU cycles of work in one slice. On the CPU a slice is short, so that a device that has just
/// opened can take over; on a device it stays well inside a display driver's watchdog.
const CPU_SLICE_CYCLES: f64 = 1e7;
const DEVICE_SLICE_CYCLES: f64 = 2e9;

pub(crate) struct Scanner<'e> {
    engines: &'e Engines,
    host: Box<dyn Engine>,
    /// By place in the engines' list of devices.
    lanes: Vec<Option<Lane>>,
    /// The starts that a search may cover, given how dense hits have lately been.
    slice: usize,
    hits: Vec<Hit>,
    sorter: HitSorter,
    alignments: Alignments,
}

impl<'e> Scanner<'e> {
    pub fn new(engines: &'e Engines) -> Self {
        let host: Box<dyn Engine> = match engines.choice() {
            EngineChoice::AhoCorasick => Box::<AhoCorasickEngine>::default(),
            _ => Box::<CpuEngine>::default(),
        };
        let (lanes, hits, sorter, alignments) = Default::default();
        Self { engines, host, lanes, slice: usize::MAX, hits, sorter, alignments }
    }

    /// Passes `sink` the hits that start in the chunk's owned range and lie inside one segment. They
    /// come in report order, in batches of bounded size.
    pub fn scan(
        &mut self,
        matcher: &Arc<Matcher>,
        chunk: &Chunk,
        mut sink: impl FnMut(&[Hit]) -> Result<()>,
    ) -> Result<()> {
        let mut remaining = chunk.owned.clone();
        let mut loaded = None;
        while !remaining.is_empty() {
            let started = Instant::now();
            let turn = self.engines.assign(loaded)?;
            let fresh = loaded.replace(turn.worker) != Some(turn.worker);
            let starts = match self.search(turn.worker, fresh, matcher, &chunk.text, &remaining) {
                Ok(starts) => starts,
                Err(error) => {
                    self.engines.retire(turn.worker, error)?;
                    continue;
                }
            };
            turn.finish(matcher, starts.len(), started.elapsed());
            self.put_in_order(matcher, chunk, &starts);
            self.engines.meters.add(Stage::Search, started.elapsed());
            if !self.hits.is_empty() {
                self.engines.meters.hits.add(self.hits.len() as u64);
                sink(&self.hits)?;
            }
            remaining.start = starts.end;
        }
        Ok(())
    }

    /// Searches as much from the start of `remaining` as the hit limit allows, and returns that part.
    fn search(
        &mut self,
        worker: Worker,
        fresh: bool,
        matcher: &Matcher,
        text: &[u8],
        remaining: &Range<usize>,
    ) -> Result<Range<usize>> {
        let (engine, cycles): (&mut dyn Engine, f64) = match worker {
            Worker::Host => (&mut *self.host, CPU_SLICE_CYCLES),
            Worker::Device(place) => {
                self.lanes.resize_with(self.lanes.len().max(place + 1), || None);
                let lane = match &mut self.lanes[place] {
                    Some(lane) => lane,
                    empty => empty.insert(self.engines.new_lane(place)?),
                };
                (lane, DEVICE_SLICE_CYCLES)
            }
        };
        if fresh {
            engine.load(matcher, text)?;
        }
        let affordable =
            ((cycles / matcher.cycles_per_letter()) as usize).max(4096).max(matcher.needles.longest);
        let (_, slack) = matcher.context();
        let mut limit = HIT_LIMIT;
        loop {
            let len = remaining.len().min(self.slice).min(affordable);
            let starts = remaining.start..remaining.start + len;
            let request = Request {
                text,
                starts: starts.start as isize - slack as isize..(starts.end + slack) as isize,
                limit,
            };
            self.hits.clear();
            match engine.search(matcher, &request, &mut self.hits)? {
                Fit::Complete => {
                    if self.hits.len() < HIT_LIMIT / 4 {
                        self.slice = self.slice.max(2 * len);
                    }
                    return Ok(starts);
                }
                Fit::TooMany if len > 1 => self.slice = len / 2,
                // One position's hits are bounded by the number of needles, and all must be had.
                Fit::TooMany => limit *= 4,
            }
        }
    }

    fn put_in_order(&mut self, matcher: &Matcher, chunk: &Chunk, starts: &Range<usize>) {
        let query = &matcher.needles.query;
        if query.indels() > 0 {
            self.alignments.resolve(&matcher.needles, chunk, starts, &mut self.hits);
        }
        self.sorter.sort(&mut self.hits);
        if query.errors() > 0 {
            // Each seed that a hit contains has found it.
            self.hits.dedup();
        }
        chunk.keep_inside_segments(&mut self.hits);
    }
}
