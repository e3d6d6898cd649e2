//! The `profile` job: one pattern's matching letters at every alignment.

use std::io::{Seek, SeekFrom, Write};
use std::ops::ControlFlow;
use std::sync::Arc;

use super::compiler::Compiler;
use super::job::{Emit, Event, Job, OpenInput};
use super::outbox::{Outbox, Recycler};
use super::scheduler;
use super::search::{Options, Search};
use super::session::{Session, Summary, write_now};
use crate::alphabet::Alphabet;
use crate::engine::{Matcher, Scanner};
use crate::error::{Error, Result};
use crate::input::{self, Chunking, Input, InputFormat, Parcel};
use crate::pattern::Tolerance;
use crate::report::escape::tsv_field;
use crate::report::track::{bedgraph_row, npy_header};
use crate::stats::Stage;

impl Search {
    /// Writes, as bedGraph, how many letters of the one pattern match at each alignment to the plus
    /// strand. The row for an alignment is the one letter at which it starts.
    ///
    /// # Errors
    /// As for [`Search::scan`], and if there are several patterns or the options allow errors, a PAM
    /// or circular records.
    pub fn profile(&self, inputs: impl IntoIterator<Item = Input>, mut out: impl Write) -> Result<Summary> {
        self.session(input::expand(inputs), |compiler, inputs, session| {
            run(compiler, inputs, session, false, &mut out)
        })
    }

    /// [`Search::profile`] for a single record, as a NumPy `.npy` array of 32-bit integers.
    ///
    /// # Errors
    /// As for [`Search::profile`], and if there is more than one record.
    pub fn profile_to_npy(
        &self,
        inputs: impl IntoIterator<Item = Input>,
        mut out: impl Write + Seek,
    ) -> Result<Summary> {
        self.session(input::expand(inputs), |compiler, inputs, session| {
            let failed = |cause| Error::output("the results", &cause);
            let start = out.stream_position().map_err(failed)?;
            out.write_all(&npy_header(0)).map_err(failed)?;
            run(compiler, inputs, session, true, &mut out)?;
            out.seek(SeekFrom::Start(start)).map_err(failed)?;
            write_now(compiler.engines, &mut out, |out| out.write_all(&npy_header(session.summary.found)))
        })
    }
}

fn run(
    compiler: &Compiler,
    inputs: Vec<Input>,
    session: &mut Session,
    as_array: bool,
    out: &mut dyn Write,
) -> Result<()> {
    let Compiler { patterns, options, engines, .. } = *compiler;
    if options.tolerance != Tolerance::default()
        || options.circular
        || !options.pam.is_empty()
        || !options.pam_5p.is_empty()
    {
        return Err(Error::options(
            "a profile counts every matching letter, so it takes no errors, PAM or circular records",
        ));
    }
    let options = Options { plus_strand_only: true, ..options.clone() };
    let job = ProfileJob {
        compiler: Compiler::new(patterns, &options, engines),
        as_array,
        recycler: Recycler::default(),
    };
    let (mut label, mut records) = (String::new(), 0);
    scheduler::run(&job, engines, inputs, options.input_format, |events| {
        session.follow(events, |event| {
            match event {
                Event::Begin(input) => label.clone_from(&input.label),
                Event::Part(Part::Records(count)) => records += count,
                Event::Part(Part::Bytes(bytes)) => {
                    write_now(engines, out, |out| out.write_all(&bytes))?;
                    job.recycler.give_back(bytes);
                }
                Event::End(..) => {}
            }
            if records > 1 {
                return Err(Error::options("an array holds one record's profile, and this is a second record; write bedGraph instead").at(&label));
            }
            Ok(ControlFlow::Continue(()))
        })
    })?;
    session.summary.found = engines.meters.hits.get();
    Ok(())
}

struct ProfileJob<'a> {
    compiler: Compiler<'a>,
    as_array: bool,
    recycler: Recycler,
}

enum Part {
    /// How many records begin here. Sent only for an array.
    Records(usize),
    Bytes(Vec<u8>),
}

impl Job for ProfileJob<'_> {
    type Plan = Arc<Matcher>;
    type Part = Part;

    fn plan(&self, _: InputFormat, alphabet: Option<Alphabet>) -> Result<(Arc<Matcher>, Chunking)> {
        let (matcher, chunking) = self.compiler.matcher(alphabet)?;
        match matcher.needles.len() {
            // An alignment counts whatever it covers, line ends too.
            1 => Ok((matcher, Chunking { within_lines: false, packed: None, ..chunking })),
            count => Err(Error::options(format_args!("a profile is of one pattern, and there are {count}"))),
        }
    }

    fn worker(&self) -> impl FnMut(&OpenInput<Arc<Matcher>>, &mut Parcel, Emit<Part>) -> Result<()> {
        let meters = &self.compiler.engines.meters;
        let (mut scanner, mut outbox, mut record) =
            (Scanner::new(self.compiler.engines), Outbox::new(&self.recycler), Vec::new());
        move |input, parcel, emit| {
            if self.as_array {
                emit(Part::Records(parcel.new_records()), 0)?;
            }
            let (chunk, len) = (&parcel.chunk, input.plan.needles.longest);
            let emit = &mut |bytes, held| emit(Part::Bytes(bytes), held);
            scanner.profile(&input.plan, chunk, |first, counts| {
                let end = first + counts.len();
                meters.time(Stage::Format, || {
                    for segment in chunk.segment_at(first)..=chunk.segment_at(end - 1) {
                        let span = chunk.span(segment);
                        let start = span.start.max(first);
                        let Some(counts) = counts.get(
                            start - first..end.min((span.end + 1).saturating_sub(len)).saturating_sub(first),
                        ) else {
                            continue;
                        };
                        meters.hits.add(counts.len() as u64);
                        if self.as_array {
                            for counts in counts.chunks(8192) {
                                outbox.bytes.extend_from_slice(bytemuck::cast_slice(counts));
                                outbox.send_if_full(emit)?;
                            }
                            continue;
                        }
                        record.clear();
                        tsv_field(&mut record, chunk.name(segment));
                        for (position, &count) in
                            (chunk.position_in_record(segment, start as u32)..).zip(counts)
                        {
                            bedgraph_row(&mut outbox.bytes, &record, position, count);
                            outbox.send_if_full(emit)?;
                        }
                    }
                    outbox.send(emit)
                })
            })
        }
    }
}
