//! The `scan` job: where the patterns occur.

use std::io::Write;
use std::marker::PhantomData;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use super::collect::{Collector, Match, Matches, Rows};
use super::compiler::Compiler;
use super::job::{Emit, Event, Job, OpenInput};
use super::outbox::{Outbox, Recycler};
use super::scheduler;
use super::search::Search;
use super::session::{Session, Summary, write_now, write_page};
use crate::alphabet::Alphabet;
use crate::chunk::{Bytes, Chunk};
use crate::engine::{Matcher, Scanner};
use crate::error::Result;
use crate::input::{self, Chunking, Input, InputFormat, Parcel, Source};
use crate::report::page::{HitCensus, Sketch, Sketcher, scan_page};
use crate::report::{Counts, OutputFormat, Place, RowWriter};
use crate::stats::Stage;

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
            Run { compiler, inputs, session, census: None }.write(format, &mut out)
        })
    }

    /// [`Search::scan`], which then writes an HTML page about the hits to `page`.
    ///
    /// # Errors
    /// As for [`Search::scan`].
    pub fn scan_with_report(
        &self,
        inputs: impl IntoIterator<Item = Input>,
        format: OutputFormat,
        mut out: impl Write,
        page: impl Write,
    ) -> Result<Summary> {
        self.session(input::expand(inputs), |compiler, inputs, session| {
            let mut census = Census { hits: HitCensus::new(), matchers: Default::default() };
            Run { compiler, inputs, session, census: Some(&mut census) }.write(format, &mut out)?;
            let patterns =
                census.matchers.each_ref().map(|matcher| Some(&matcher.as_ref()?.needles.patterns));
            write_page(page, &scan_page(&census.hits, patterns, session.problems()))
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
            Run { compiler, inputs, session, census: None }.go(Matches::default, |step| match step {
                Step::Output(matches) => {
                    Ok(matches.into_iter().inspect(|_| found += 1).try_for_each(&mut visit))
                }
                Step::Begin | Step::End(_) => Ok(ControlFlow::Continue(())),
            })?;
            session.summary.found = found;
            Ok(())
        })
    }
}

/// What the page is drawn from.
struct Census {
    hits: HitCensus,
    /// By alphabet.
    matchers: [Option<Arc<Matcher>>; 3],
}

/// What the caller's thread hears of each input that could be opened.
enum Step<'a, Output> {
    Begin,
    Output(Output),
    End(&'a OpenInput<Arc<Matcher>>),
}

struct Run<'a, 's> {
    compiler: &'a Compiler<'a>,
    inputs: Vec<Input>,
    session: &'a mut Session<'s>,
    census: Option<&'a mut Census>,
}

impl Run<'_, '_> {
    fn write(mut self, format: OutputFormat, out: &mut dyn Write) -> Result<()> {
        let (engines, mut header) = (self.compiler.engines, format.header());
        // Held back so that unusable patterns leave the output empty.
        let mut write_header =
            |out: &mut dyn Write| write_now(engines, out, |out| out.write_all(std::mem::take(&mut header)));
        if format == OutputFormat::Count {
            let mut counts = Counts::default();
            self.go(Counts::default, |step| {
                match step {
                    Step::Begin => {}
                    Step::Output(part) => {
                        part.into_iter().for_each(|(pattern, hits)| counts.add(pattern as usize, hits))
                    }
                    Step::End(input) => {
                        write_header(out)?;
                        write_now(engines, out, |out| {
                            counts.write_rows(&input.name, &input.plan.needles.patterns, out)
                        })?;
                    }
                }
                Ok(ControlFlow::Continue(()))
            })?;
        } else {
            let recycler = Recycler::default();
            let rows = || Rows { writer: RowWriter::new(format), outbox: Outbox::new(&recycler) };
            self.go(rows, |step| {
                match step {
                    Step::Begin => write_header(out)?,
                    Step::Output(rows) => {
                        write_now(engines, out, |out| out.write_all(&rows))?;
                        recycler.give_back(rows);
                    }
                    Step::End(_) => {}
                }
                Ok(ControlFlow::Continue(()))
            })?;
        }
        self.session.summary.found = engines.meters.hits.get();
        self.session.check_patterns()?;
        write_header(out)
    }

    fn go<C: Collector>(
        &mut self,
        new_collector: impl Fn() -> C + Sync,
        mut handle: impl FnMut(Step<C::Part>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let Self { compiler, inputs, session, census } = self;
        let job = ScanJob { compiler, new_collector, sketches: census.is_some(), collector: PhantomData };
        let mut current = None;
        scheduler::run(
            &job,
            compiler.engines,
            std::mem::take(inputs),
            compiler.options.input_format,
            |events| {
                session.follow(events, |event| match event {
                    Event::Begin(input) => {
                        if let Some(census) = census {
                            census.hits.begin_file(&input.name, &input.plan.needles);
                            census.matchers[input.plan.needles.query.alphabet as usize] =
                                Some(Arc::clone(&input.plan));
                        }
                        current = Some(input);
                        handle(Step::Begin)
                    }
                    Event::Part(Part::Output(output)) => handle(Step::Output(output)),
                    Event::Part(Part::Sketch(sketch)) => {
                        if let (Some(census), Some(input)) = (census.as_mut(), &current) {
                            census.hits.add(sketch, &input.plan.needles);
                        }
                        Ok(ControlFlow::Continue(()))
                    }
                    Event::End(..) => {
                        census.iter_mut().for_each(|census| census.hits.end_file());
                        current
                            .take()
                            .map_or(Ok(ControlFlow::Continue(())), |input| handle(Step::End(&input)))
                    }
                })
            },
        )
    }
}

enum Part<Output> {
    Output(Output),
    Sketch(Sketch),
}

struct ScanJob<'a, F, C> {
    compiler: &'a Compiler<'a>,
    new_collector: F,
    sketches: bool,
    collector: PhantomData<fn() -> C>,
}

impl<C: Collector, F: Fn() -> C + Sync> Job for ScanJob<'_, F, C> {
    type Plan = Arc<Matcher>;
    type Part = Part<C::Part>;

    fn plan(&self, _: InputFormat, alphabet: Option<Alphabet>) -> Result<(Arc<Matcher>, Chunking)> {
        self.compiler.matcher(alphabet)
    }

    fn capture(&self, input: &OpenInput<Arc<Matcher>>, source: Source, emit: Emit<Self::Part>) -> Result<()> {
        let (compiler, mut collector) = (self.compiler, (self.new_collector)());
        let mut sketch = self.sketches.then(Sketch::default);
        super::capture::scan(input, source, compiler.engines, &compiler.options.capture, |found| {
            let mut emit_output = |output, bytes| emit(Part::Output(output), bytes);
            let Some((place, hits)) = found else {
                collector.flush(&mut emit_output)?;
                return emit_sketch(sketch.as_mut().map(std::mem::take), emit);
            };
            sketch.iter_mut().for_each(|sketch| sketch.add_flow(&input.plan.needles, place, hits));
            collector.take(&input.plan, place, hits, &mut emit_output)
        })
    }

    fn worker(&self) -> impl FnMut(&OpenInput<Arc<Matcher>>, &mut Parcel, Emit<Self::Part>) -> Result<()> {
        let engines = self.compiler.engines;
        let (mut scanner, mut collector) = (Scanner::new(engines), (self.new_collector)());
        let (mut spelled, sketches) = (Bytes::default(), self.sketches);
        move |input, Parcel { chunk, .. }, emit| {
            let mut sketcher = sketches.then(|| Sketcher::new(chunk));
            scanner.scan(&input.plan, chunk, |hits| {
                let (started, mut waited) = (Instant::now(), std::time::Duration::ZERO);
                let mut emit = |output, bytes| {
                    let started = Instant::now();
                    emit(Part::Output(output), bytes).inspect(|()| waited += started.elapsed())
                };
                let text = if collector.reads_text() { chunk.text_at(hits, &mut spelled) } else { &[] };
                for (segment, hits) in chunk.by_segment(hits) {
                    let place = place(&input.name, chunk, segment, text, hits[0].start);
                    sketcher
                        .iter_mut()
                        .for_each(|sketcher| sketcher.add(segment, &input.plan.needles, &place, hits));
                    collector.take(&input.plan, &place, hits, &mut emit)?;
                }
                collector.flush(&mut emit)?;
                engines.meters.add(Stage::Format, started.elapsed().saturating_sub(waited));
                Ok(())
            })?;
            emit_sketch(sketcher.map(Sketcher::finish), emit)
        }
    }
}

fn emit_sketch<Output>(sketch: Option<Sketch>, emit: Emit<Part<Output>>) -> Result<()> {
    sketch
        .map(|sketch| (sketch.bytes(), sketch))
        .map_or(Ok(()), |(bytes, sketch)| emit(Part::Sketch(sketch), bytes))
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
