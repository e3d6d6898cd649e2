//! What a scan's workers make of their hits: rows, counts or [`Match`]es.

use std::sync::Arc;

use super::job::Emit;
use super::outbox::Outbox;
use crate::engine::Matcher;
use crate::error::Result;
use crate::hit::Hit;
use crate::report::{Counts, OutputFormat, Place, RowWriter, matched_letters};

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

/// One thread's way of turning hits into output.
pub(super) trait Collector {
    type Part: Send;

    /// Whether it reads the hits' letters.
    fn reads_text(&self) -> bool;

    /// Takes hits that all lie in one record.
    fn take(&mut self, matcher: &Matcher, place: &Place, hits: &[Hit], emit: Emit<Self::Part>) -> Result<()>;

    /// Emits what it still holds.
    fn flush(&mut self, emit: Emit<Self::Part>) -> Result<()>;
}

pub(super) struct Rows<'a> {
    pub writer: RowWriter,
    pub outbox: Outbox<'a>,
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
pub(super) struct Matches {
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
