//! Whole records with their hit counts, put back together from chunks.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use crossbeam_channel::Receiver;

use super::compiler::Compiler;
use super::job::{Emit, Event, Job, OpenInput};
use super::outbox::Recycler;
use super::session::Session;
use super::spool::Spool;
use crate::alphabet::Alphabet;
use crate::engine::{Matcher, Scanner};
use crate::error::{Error, Result};
use crate::input::{Chunking, InputFormat, Parcel};

/// Counts the hits in each record.
pub(super) struct TallyJob<'a> {
    pub compiler: &'a Compiler<'a>,
    pub recycler: Recycler,
}

/// What one chunk says about its records.
#[derive(Default)]
pub(super) struct Tally {
    /// The block as it was in the input.
    bytes: Vec<u8>,
    /// Further hits of the record that began earlier.
    continued_hits: u64,
    starts: Vec<RecordStart>,
    names: Vec<u8>,
    /// Where the record that a fault spoils starts.
    spoilt_from: Option<u64>,
}

struct RecordStart {
    offset: u64,
    hits: u64,
    name: Range<usize>,
}

impl Job for TallyJob<'_> {
    type Plan = Arc<Matcher>;
    type Part = Tally;
    const KEEPS_BYTES: bool = true;

    fn plan(&self, format: InputFormat, alphabet: Option<Alphabet>) -> Result<(Arc<Matcher>, Chunking)> {
        if !matches!(format, InputFormat::Fasta | InputFormat::Fastq) && alphabet.is_some() {
            return Err(Error::input("it is not FASTA or FASTQ, so it has no records to filter"));
        }
        self.compiler.matcher(alphabet)
    }

    fn worker(&self) -> impl FnMut(&OpenInput<Arc<Matcher>>, &mut Parcel, Emit<Tally>) -> Result<()> {
        let (mut scanner, mut hits) = (Scanner::new(self.compiler.engines), Vec::new());
        move |input, parcel, emit| {
            // Raw input gets this far only if it is blank.
            if input.format == InputFormat::Raw {
                return Ok(());
            }
            let chunk = &parcel.chunk;
            hits.clear();
            hits.resize(chunk.segments.len(), 0);
            scanner.scan(&input.plan, chunk, |found| {
                chunk.by_segment(found).for_each(|(segment, found)| hits[segment] += found.len() as u64);
                Ok(())
            })?;
            let first_new = chunk.segments.len() - parcel.new_records();
            let mut tally = Tally {
                bytes: self.recycler.buffer(),
                continued_hits: hits[..first_new].iter().sum(),
                spoilt_from: parcel.spoilt_from,
                ..Tally::default()
            };
            tally.bytes.extend_from_slice(&parcel.block.bytes);
            tally.starts.extend((first_new..chunk.segments.len()).map(|segment| {
                let name_start = tally.names.len();
                tally.names.extend_from_slice(chunk.name(segment));
                RecordStart {
                    offset: chunk.segments[segment].offset,
                    hits: hits[segment],
                    name: name_start..tally.names.len(),
                }
            }));
            let held = tally.bytes.capacity() + tally.names.len() + size_of_val(&tally.starts[..]);
            emit(tally, held)
        }
    }
}

#[derive(Default)]
pub(super) struct Record {
    pub name: Vec<u8>,
    pub hits: u64,
    span: Range<u64>,
}

/// The records of a job's inputs, in order. A record ends where the next begins.
pub(super) struct Records<'a> {
    events: Receiver<Event<TallyJob<'a>>>,
    recycler: &'a Recycler,
    spool: Spool<'a>,
    tally: Tally,
    /// How many of the tally's starts have been taken.
    taken: usize,
    /// The record whose end is not known yet, if `is_open`.
    open: Record,
    is_open: bool,
    /// What [`Records::advance`] arrived at.
    pub current: Record,
}

impl<'a> Records<'a> {
    pub fn new(job: &'a TallyJob<'a>, events: Receiver<Event<TallyJob<'a>>>) -> Self {
        let (tally, open, current) = Default::default();
        Self {
            events,
            recycler: &job.recycler,
            spool: Spool::new(&job.recycler),
            tally,
            taken: 0,
            open,
            is_open: false,
            current,
        }
    }

    /// Moves to the next record, if there is one. `waiting` is called before any wait for input.
    pub fn advance(
        &mut self,
        session: &mut Session,
        mut waiting: impl FnMut() -> Result<()>,
    ) -> Result<bool> {
        loop {
            if let Some(start) = self.tally.starts.get(self.taken) {
                self.taken += 1;
                std::mem::swap(&mut self.open, &mut self.current);
                self.current.span.end = start.offset;
                self.open.name.clear();
                self.open.name.extend_from_slice(&self.tally.names[start.name.clone()]);
                (self.open.hits, self.open.span.start) = (start.hits, start.offset);
                if std::mem::replace(&mut self.is_open, true) {
                    return Ok(true);
                }
                continue;
            }
            if self.events.is_empty() {
                waiting()?;
            }
            let Ok(event) = self.events.recv() else { return Ok(false) };
            session.observe(&event)?;
            match event {
                Event::Begin(_) => self.spool = Spool::new(self.recycler),
                Event::Part(tally) => {
                    (self.tally, self.taken) = (tally, 0);
                    self.open.hits += self.tally.continued_hits;
                    let needed_from = if self.is_open { self.open.span.start } else { 0 };
                    let kept = self.spool.push(std::mem::take(&mut self.tally.bytes), needed_from);
                    kept.map_err(|cause| Error::output("a temporary file for a long record", &cause))?;
                }
                Event::End(..) => {
                    std::mem::swap(&mut self.open, &mut self.current);
                    self.current.span.end = self.tally.spoilt_from.take().unwrap_or(self.spool.end());
                    if std::mem::take(&mut self.is_open) && !self.current.span.is_empty() {
                        return Ok(true);
                    }
                }
            }
        }
    }

    /// Writes the current record as it was in the input.
    pub fn copy(&mut self, out: &mut impl Write) -> io::Result<()> {
        self.spool.copy(self.current.span.clone(), out)
    }
}
