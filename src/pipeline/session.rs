//! One run of a job, as the caller's thread sees it: faults, warnings, and the summary at the end.

use std::io::Write;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;

use super::job::{Event, Job};
use crate::engine::Engines;
use crate::error::{Error, ErrorKind, Result};
use crate::stats::{Stage, Stats};

/// How a run went.
#[derive(Clone, Debug, Default)]
#[must_use = "some inputs may have been faulty"]
#[non_exhaustive]
pub struct Summary {
    /// What was found: hits for a scan, records kept for a filter, alignments for a profile.
    pub found: u64,
    /// The inputs that could not be read to their end. What came before each fault was reported,
    /// and the other inputs were still read.
    pub faults: Vec<Error>,
    /// What went wrong without harming the results, such as a device whose work was redone elsewhere.
    pub warnings: Vec<Error>,
    /// Where the time went.
    pub stats: Stats,
}

/// Hears of each fault and warning as it happens.
pub(super) type Listener<'a> = &'a (dyn Fn(&Error) + Sync);

pub(super) struct Session<'a> {
    engines: &'a Engines,
    listener: Listener<'a>,
    started: Instant,
    /// The time until the first input was ready to be searched.
    start_up: Option<Duration>,
    /// Inputs that the patterns did not suit, while no input has suited them: the label and the error.
    unsuited: Vec<(String, Error)>,
    pub summary: Summary,
}

impl<'a> Session<'a> {
    pub fn new(engines: &'a Engines, listener: Listener<'a>, started: Instant) -> Self {
        Self { engines, listener, started, start_up: None, unsuited: Vec::new(), summary: Summary::default() }
    }

    /// Shows each event to `handle`, and deals with the faults.
    pub fn follow<J: Job>(
        &mut self,
        events: Receiver<Event<J>>,
        mut handle: impl FnMut(Event<J>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        for event in events {
            self.observe(&event)?;
            if handle(event)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    /// Fails if the event ends the whole job.
    pub fn observe<J: Job>(&mut self, event: &Event<J>) -> Result<()> {
        self.collect_warnings();
        match event {
            Event::Begin(_) => _ = self.start_up.get_or_insert_with(|| self.started.elapsed()),
            Event::End(label, Err(error)) => match error.kind() {
                ErrorKind::Input => self.fault(error.clone().at(label)),
                ErrorKind::Pattern | ErrorKind::Options => self.unsuited.push((label.clone(), error.clone())),
                _ => return Err(error.clone()),
            },
            Event::Part(_) | Event::End(_, Ok(())) => {}
        }
        // Once the patterns have suited one input, it is the others that are odd.
        if self.start_up.is_some() {
            std::mem::take(&mut self.unsuited)
                .into_iter()
                .for_each(|(label, error)| self.fault(error.at(label)));
        }
        Ok(())
    }

    /// Call when the inputs are done. Fails if the patterns suited none of them.
    pub fn check_patterns(&self) -> Result<()> {
        self.unsuited.first().map_or(Ok(()), |(_, error)| Err(error.clone()))
    }

    pub fn fault(&mut self, error: Error) {
        (self.listener)(&error);
        self.summary.faults.push(error);
    }

    /// The faults and the warnings so far.
    pub fn problems(&mut self) -> [&[Error]; 2] {
        self.collect_warnings();
        [&self.summary.faults, &self.summary.warnings]
    }

    fn collect_warnings(&mut self) {
        for warning in self.engines.warnings() {
            (self.listener)(&warning);
            self.summary.warnings.push(warning);
        }
    }

    pub fn finish(mut self) -> Summary {
        self.collect_warnings();
        let mut stats = self.engines.stats();
        stats.total = self.started.elapsed();
        stats.start_up = self.start_up.unwrap_or(stats.total);
        Summary { stats, ..self.summary }
    }
}

/// Writes and flushes, so that on a slow pipe results show as they are found.
pub(super) fn write_now(
    engines: &Engines,
    out: &mut dyn Write,
    write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
) -> Result<()> {
    engines
        .meters
        .time(Stage::Write, || write(out).and_then(|()| out.flush()))
        .map_err(|cause| Error::output("the results", &cause))
}

pub(super) fn write_page(mut out: impl Write, page: &str) -> Result<()> {
    out.write_all(page.as_bytes())
        .and_then(|()| out.flush())
        .map_err(|cause| Error::output("the report", &cause))
}
