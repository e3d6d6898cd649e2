//! The `filter` job: the records that contain the patterns, or those that do not.

use std::io::{self, BufWriter, Write};

use super::outbox::Recycler;
use super::records::{Records, TallyJob};
use super::scheduler;
use super::search::Search;
use super::session::{Session, Summary};
use crate::error::{Error, Result, excerpt};
use crate::input::{self, Input};

/// Which records a filter writes, by their number of hits. A pair's hits are those of both mates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Keep {
    /// Those with at least this many.
    AtLeast(u64),
    /// Those with fewer than this many.
    FewerThan(u64),
}

impl Keep {
    fn admits(self, hits: u64) -> bool {
        match self {
            Self::AtLeast(count) => hits >= count,
            Self::FewerThan(count) => hits < count,
        }
    }
}

impl Search {
    /// Writes the FASTA or FASTQ records that `keep` admits, unchanged and in order.
    ///
    /// # Errors
    /// As for [`Search::scan`].
    pub fn filter(
        &self,
        inputs: impl IntoIterator<Item = Input>,
        keep: Keep,
        out: impl Write,
    ) -> Result<Summary> {
        self.session(input::expand(inputs), |compiler, inputs, session| {
            let (job, mut out) =
                (TallyJob { compiler, recycler: Recycler::default() }, RecordWriter::new(out));
            scheduler::run(&job, compiler.engines, inputs, compiler.options.input_format, |events| {
                let mut records = Records::new(&job, events);
                while records.advance(session, || out.finish())? {
                    if keep.admits(records.current.hits) {
                        session.summary.found += 1;
                        out.add(&mut records)?;
                    }
                }
                out.finish()
            })
        })
    }

    /// [`Search::filter`] for two files of mates, which are kept or dropped together.
    /// Mates that are out of step are a fault, and end the run there.
    ///
    /// # Errors
    /// As for [`Search::scan`].
    pub fn filter_pairs(&self, inputs: [Input; 2], keep: Keep, outs: [impl Write; 2]) -> Result<Summary> {
        let labels = inputs.each_ref().map(Input::to_string);
        self.session(inputs.into(), |compiler, mut inputs, session| {
            let job = TallyJob { compiler, recycler: Recycler::default() };
            let (engines, format, second) =
                (compiler.engines, compiler.options.input_format, inputs.split_off(1));
            scheduler::run(&job, engines, inputs, format, |first| {
                scheduler::run(&job, engines, second, format, |second| {
                    let mut outs = outs.map(RecordWriter::new);
                    filter_in_step(
                        [Records::new(&job, first), Records::new(&job, second)],
                        &labels,
                        keep,
                        &mut outs,
                        session,
                    )?;
                    outs.iter_mut().try_for_each(RecordWriter::finish)
                })
            })
        })
    }
}

fn filter_in_step(
    mut mates: [Records; 2],
    labels: &[String; 2],
    keep: Keep,
    outs: &mut [RecordWriter<impl Write>; 2],
    session: &mut Session,
) -> Result<()> {
    for number in 1u64.. {
        let mut flush = || outs.iter_mut().try_for_each(RecordWriter::finish);
        let present = [mates[0].advance(session, &mut flush)?, mates[1].advance(session, &mut flush)?];
        let [first, second] = mates.each_ref().map(|records| &records.current);
        let problem = match present {
            [true, true] if are_mates(&first.name, &second.name) => {
                if keep.admits(first.hits + second.hits) {
                    session.summary.found += 1;
                    outs.iter_mut().zip(&mut mates).try_for_each(|(out, records)| out.add(records))?;
                }
                continue;
            }
            [true, true] => format!(
                "{} has {} where {} has {}",
                labels[0],
                excerpt(&first.name),
                labels[1],
                excerpt(&second.name)
            ),
            // A fault has already said why one of them ended.
            [a, b] if a == b || !session.summary.faults.is_empty() => break,
            [first_goes_on, _] => format!(
                "{} has ended and {} has not",
                labels[usize::from(first_goes_on)],
                labels[usize::from(!first_goes_on)]
            ),
        };
        session.fault(Error::input(format_args!("the mates are out of step at record {number}: {problem}")));
        break;
    }
    Ok(())
}

/// Equal names, or equal but for an ending such as `/1` and `/2`.
fn are_mates(first: &[u8], second: &[u8]) -> bool {
    match (first, second) {
        ([stem @ .., b'/' | b'.' | b'_' | b':', b'1'], [other @ .., _, b'2'])
        | ([stem @ .., b'/', b'2'], [other @ .., b'/', b'1'])
            if stem == other =>
        {
            true
        }
        _ => first == second,
    }
}

/// Buffers records, and keeps them on lines of their own when a file lacks its last line end.
struct RecordWriter<W: Write> {
    out: BufWriter<W>,
    last_byte: u8,
}

impl<W: Write> RecordWriter<W> {
    fn new(out: W) -> Self {
        Self { out: BufWriter::with_capacity(256 << 10, out), last_byte: b'\n' }
    }

    fn add(&mut self, records: &mut Records) -> Result<()> {
        let line_end: &[u8] = if self.last_byte == b'\n' { b"" } else { b"\n" };
        self.write_all(line_end)
            .and_then(|()| records.copy(self))
            .map_err(|cause| Error::output("the records", &cause))
    }

    fn finish(&mut self) -> Result<()> {
        self.flush().map_err(|cause| Error::output("the records", &cause))
    }
}

impl<W: Write> Write for RecordWriter<W> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write_all(bytes)?;
        self.last_byte = bytes.last().copied().unwrap_or(self.last_byte);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
