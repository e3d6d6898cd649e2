//! One thread's own engines: one on the CPU, and a lane on each device.

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use super::aho_corasick::AhoCorasickEngine;
use super::cpu::CpuEngine;
use super::dispatch::{Engines, Worker};
use super::opencl::Lane;
use super::{Engine, EngineChoice, Matcher};
use crate::chunk::Chunk;
use crate::error::Result;
use crate::stats::Stage;

/// The CPU cycles of work in one slice of a chunk. On the CPU a slice is short, so that a device that
/// has just opened can take over; on a device it stays well inside a display driver's watchdog.
const CPU_SLICE_CYCLES: f64 = 1e7;
const DEVICE_SLICE_CYCLES: f64 = 2e9;

pub(super) struct Crew<'e> {
    pub engines: &'e Engines,
    host: Box<dyn Engine>,
    /// By place in the engines' list of devices.
    lanes: Vec<Option<Lane>>,
}

impl<'e> Crew<'e> {
    pub fn new(engines: &'e Engines) -> Self {
        let host: Box<dyn Engine> = match engines.choice() {
            EngineChoice::AhoCorasick => Box::<AhoCorasickEngine>::default(),
            _ => Box::<CpuEngine>::default(),
        };
        Self { engines, host, lanes: Vec::new() }
    }

    /// Has `work` done by whichever engine should do it, and done again elsewhere if a device fails.
    ///
    /// `work` is told how many CPU cycles' worth to take on, and returns the starts that it covered.
    /// `loaded` remembers which engine holds the chunk.
    pub fn work_on(
        &mut self,
        matcher: &Arc<Matcher>,
        chunk: &Chunk,
        loaded: &mut Option<Worker>,
        mut work: impl FnMut(&mut dyn Engine, f64) -> Result<Range<usize>>,
    ) -> Result<Range<usize>> {
        loop {
            let started = Instant::now();
            let turn = self.engines.assign(*loaded)?;
            let outcome = self.engine(turn.worker).and_then(|(engine, cycles)| {
                if loaded.replace(turn.worker) != Some(turn.worker) {
                    engine.load(matcher, chunk)?;
                }
                work(engine, cycles)
            });
            let took = started.elapsed();
            self.engines.meters.add(Stage::Search, took);
            match outcome {
                Ok(starts) => {
                    turn.finish(matcher, starts.len(), took);
                    return Ok(starts);
                }
                Err(error) => self.engines.retire(turn.worker, error)?,
            }
        }
    }

    fn engine(&mut self, worker: Worker) -> Result<(&mut dyn Engine, f64)> {
        let Worker::Device(place) = worker else { return Ok((&mut *self.host, CPU_SLICE_CYCLES)) };
        self.lanes.resize_with(self.lanes.len().max(place + 1), || None);
        let lane = match &mut self.lanes[place] {
            Some(lane) => lane,
            empty => empty.insert(self.engines.new_lane(place)?),
        };
        Ok((lane, DEVICE_SLICE_CYCLES))
    }
}
