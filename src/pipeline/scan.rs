//! The `scan` job: where the patterns occur.

use std::io::Write;
use std::marker::PhantomData;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use super::compiler::Compiler;
use super::job::{Emit, Event, Job, OpenInput};
use super::outbox::{Outbox, Recycler};
use super::scheduler;
use super::search::Search;
use super::session::{Summary, write_now};
use crate::alphabet::Alphabet;
use crate::chunk::{Bytes, Chunk};
use crate::engine::{Matcher, Scanner};
use crate::error::Result;
use crate::hit::Hit;
use crate::input::{self, Chunking, Input, InputFormat, Parcel, Source};
use crate::report::{Counts, OutputFormat, Place, RowWriter, matched_letters};
use crate::stats::Stage;

/// One occurrence of a pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Match {
    /// The input's name.
    pub file: Arc<[u8]>,
    /// The record's name.
    pub record: Arc<[u8]>,
    /// The pattern's place in the list, from 0.
    pub pattern: usize,
    /// The pattern's name.
    pub pattern_name: Vec<u8>,
    /// Whether it is on the minus strand.
    pub minus_strand: bool,
    /// Where it starts on the plus strand, from 0.
    pub start: u64,
    /// One past where it ends.
    pub end: u64,
    /// The letters there, reverse-complemented on the minus strand.
    pub matched: Vec<u8>,
    /// Its mismatches or edits.
    pub distance: u32,
}

impl Search {
    /// Writes every hit to `out`, in order of input, record, start, pattern, strand and end.
    ///
    /// # Errors
    /// If the patterns or options are unusable, or the engine or the output fails. A faulty input is
    /// no error here: see [`Summary::faults`].
    pub fn scan(
        &self,
        inputs: impl IntoIterator<Item = Input>,
        format: OutputFormat,
        mut out: impl Write,
    ) -> Result<Summary> {
        self.session(input::expand(inputs), |compiler, inputs, session| {
            let (engines, mut header) = (compiler.engines, format.header());
            // Held back so that unusable patterns leave the output empty.
            let mut write_header = |out: &mut dyn Write| {
                write_now(engines, out, |out| out.write_all(std::mem::take(&mut header)))
            };
            let recycler = Recycler::default();
            if format == OutputFormat::Count {
                let (mut current, mut counts) = (None, Counts::default());
                run(compiler, inputs, Counts::default, |events| {
                    session.follow(events, |event| {
                        match event {
                            Event::Begin(input) => current = Some(input),
                            Event::Part(part) => part
                                .into_iter()
                                .for_each(|(pattern, hits)| counts.add(pattern as usize, hits)),
                            Event::End(..) => {
                                if let Some(input) = current.take() {
                                    write_header(&mut out)?;
                                    write_now(engines, &mut out, |out| {
                                        counts.write_rows(&input.name, &input.plan.needles.patterns, out)
                                    })?;
                                }
                            }
                        }
                        Ok(ControlFlow::Continue(()))
                    })
                })?;
            } else {
                let rows = || Rows { writer: RowWriter::new(format), outbox: Outbox::new(&recycler) };
                run(compiler, inputs, rows, |events| {
                    session.follow(events, |event| {
                        match event {
                            Event::Begin(_) => write_header(&mut out)?,
                            Event::Part(rows) => {
                                write_now(engines, &mut out, |out| out.write_all(&rows))?;
                                recycler.give_back(rows);
                            }
                            Event::End(..) => {}
                        }
                        Ok(ControlFlow::Continue(()))
                    })
                })?;
            }
            session.summary.found = engines.meters.hits.get();
            session.check_patterns()?;
            write_header(&mut out)
        })
    }

    /// Calls `visit` on this thread with every hit, in the order of [`Search::scan`], until it breaks.
    ///
    /// # Errors
    /// As for [`Search::scan`].
    pub fn for_each(
        &self,
        inputs: impl IntoIterator<Item = Input>,
        mut visit: impl FnMut(Match) -> ControlFlow<()>,
    ) -> Result<Summary> {
        self.session(input::expand(inputs), |compiler, inputs, session| {
            let mut found = 0;
            run(compiler, inputs, Matches::default, |events| {
                session.follow(events, |event| match event {
                    Event::Part(matches) => {
                        Ok(matches.into_iter().inspect(|_| found += 1).try_for_each(&mut visit))
                    }
                    _ => Ok(ControlFlow::Continue(())),
                })
            })?;
            session.summary.found = found;
            Ok(())
        })
    }
}

/// One thread's way of turning hits into output.
trait Collector {
    type Part: Send;

    /// Whether it reads the hits' letters.
    fn reads_text(&self) -> bool;

    /// Takes hits that all lie in one record.
    fn take(&mut self, matcher: &Matcher, place: &Place, hits: &[Hit], emit: Emit<Self::Part>) -> Result<()>;

    /// Emits what it still holds.
    fn flush(&mut self, emit: Emit<Self::Part>) -> Result<()>;
}

struct ScanJob<'a, F, C> {
    compiler: &'a Compiler<'a>,
    new_collector: F,
    collector: PhantomData<fn() -> C>,
}

fn run<'a, C: Collector, F: Fn() -> C + Sync>(
    compiler: &'a Compiler<'a>,
    inputs: Vec<Input>,
    new_collector: F,
    consume: impl FnOnce(crossbeam_channel::Receiver<Event<ScanJob<'a, F, C>>>) -> Result<()>,
) -> Result<()> {
    let job = ScanJob { compiler, new_collector, collector: PhantomData };
    scheduler::run(&job, compiler.engines, inputs, compiler.options.input_format, consume)
}

impl<C: Collector, F: Fn() -> C + Sync> Job for ScanJob<'_, F, C> {
    type Plan = Arc<Matcher>;
    type Part = C::Part;

    fn plan(&self, _: InputFormat, alphabet: Option<Alphabet>) -> Result<(Arc<Matcher>, Chunking)> {
        self.compiler.matcher(alphabet)
    }

    fn capture(&self, input: &OpenInput<Arc<Matcher>>, source: Source, emit: Emit<C::Part>) -> Result<()> {
        let (compiler, mut collector) = (self.compiler, (self.new_collector)());
        super::capture::scan(
            input,
            source,
            compiler.engines,
            &compiler.options.capture,
            |found| match found {
                Some((place, hits)) => collector.take(&input.plan, place, hits, emit),
                None => collector.flush(emit),
            },
        )
    }

    fn worker(&self) -> impl FnMut(&OpenInput<Arc<Matcher>>, &mut Parcel, Emit<C::Part>) -> Result<()> {
        let engines = self.compiler.engines;
        let (mut scanner, mut collector) = (Scanner::new(engines), (self.new_collector)());
        let mut spelled = Bytes::default();
        move |input, Parcel { chunk, .. }, emit| {
            scanner.scan(&input.plan, chunk, |hits| {
                let (started, mut waited) = (Instant::now(), std::time::Duration::ZERO);
                let mut emit = |part, bytes| {
                    let started = Instant::now();
                    emit(part, bytes).inspect(|()| waited += started.elapsed())
                };
                let text = if collector.reads_text() { chunk.text_at(hits, &mut spelled) } else { &[] };
                for (segment, hits) in chunk.by_segment(hits) {
                    collector.take(
                        &input.plan,
                        &place(&input.name, chunk, segment, text, hits[0].start),
                        hits,
                        &mut emit,
                    )?;
                }
                collector.flush(&mut emit)?;
                engines.meters.add(Stage::Format, started.elapsed().saturating_sub(waited));
                Ok(())
            })
        }
    }
}

fn place<'a>(file: &'a [u8], chunk: &'a Chunk, segment: usize, text: &'a [u8], start: u32) -> Place<'a> {
    Place {
        file,
        record: chunk.name(segment),
        text,
        shift: chunk.position_in_record(segment, start).wrapping_sub(start.into()),
        packet: None,
    }
}

struct Rows<'a> {
    writer: RowWriter,
    outbox: Outbox<'a>,
}

impl Collector for Rows<'_> {
    type Part = Vec<u8>;

    fn reads_text(&self) -> bool {
        self.writer.format != OutputFormat::Bed
    }

    fn take(&mut self, matcher: &Matcher, place: &Place, hits: &[Hit], emit: Emit<Vec<u8>>) -> Result<()> {
        self.writer.begin(place);
        for hit in hits {
            self.writer.write(&matcher.needles, place, hit, &mut self.outbox.bytes);
            self.outbox.send_if_full(emit)?;
        }
        Ok(())
    }

    fn flush(&mut self, emit: Emit<Vec<u8>>) -> Result<()> {
        self.outbox.send(emit)
    }
}

impl Collector for Counts {
    type Part = Vec<(u32, u64)>;

    fn reads_text(&self) -> bool {
        false
    }

    fn take(&mut self, matcher: &Matcher, _: &Place, hits: &[Hit], _: Emit<Self::Part>) -> Result<()> {
        hits.iter().for_each(|hit| self.add(matcher.needles.pattern(hit.needle), 1));
        Ok(())
    }

    fn flush(&mut self, emit: Emit<Self::Part>) -> Result<()> {
        let counts = self.drain();
        let bytes = size_of_val(&counts[..]);
        emit(counts, bytes)
    }
}

#[derive(Default)]
struct Matches {
    matches: Vec<Match>,
    bytes: usize,
}

impl Collector for Matches {
    type Part = Vec<Match>;

    fn reads_text(&self) -> bool {
        true
    }

    fn take(&mut self, matcher: &Matcher, place: &Place, hits: &[Hit], emit: Emit<Self::Part>) -> Result<()> {
        let (needles, file, record) = (&matcher.needles, Arc::from(place.file), Arc::from(place.record));
        let mut scratch = Vec::new();
        for hit in hits {
            let pattern = needles.pattern(hit.needle);
            let found = Match {
                file: Arc::clone(&file),
                record: Arc::clone(&record),
                pattern,
                pattern_name: needles.patterns.name(pattern).to_vec(),
                minus_strand: needles.is_minus(hit.needle),
                start: place.shift.wrapping_add(hit.start.into()),
                end: place.shift.wrapping_add(hit.end.into()),
                matched: matched_letters(needles, place.text, hit, &mut scratch).to_vec(),
                distance: hit.distance,
            };
            self.bytes += size_of::<Match>() + found.pattern_name.len() + found.matched.len();
            self.matches.push(found);
            if self.bytes > 256 << 10 {
                self.flush(emit)?;
            }
        }
        Ok(())
    }

    fn flush(&mut self, emit: Emit<Self::Part>) -> Result<()> {
        emit(std::mem::take(&mut self.matches), std::mem::take(&mut self.bytes))
    }
}
