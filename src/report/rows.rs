//! A row for each hit: TSV, BED or JSON.

use super::bed::short_bed_row;
use super::escape::{json_string, number, tsv_field};
use crate::alphabet::complement;
use crate::hit::Hit;
use crate::pattern::{Aligner, Needles, Tolerance};

/// How hits are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutputFormat {
    /// A header, then `seqID patternName pattern strand start end matched distance file`, 1-based.
    #[default]
    Tsv,
    /// BED6: 0-based and half-open, with the distance for a score.
    Bed,
    /// An object a line with the TSV's fields, and `cigar` when edits are allowed.
    Json,
    /// A header, then `file patternName count` for every file and pattern.
    Count,
}

impl OutputFormat {
    pub(crate) fn header(self) -> &'static [u8] {
        match self {
            Self::Tsv => b"seqID\tpatternName\tpattern\tstrand\tstart\tend\tmatched\tdistance\tfile\n",
            Self::Count => b"file\tpatternName\tcount\n",
            Self::Bed | Self::Json => b"",
        }
    }
}

/// Where a run of hits lies.
pub(crate) struct Place<'a> {
    pub file: &'a [u8],
    pub record: &'a [u8],
    /// What the hits' positions refer to.
    pub text: &'a [u8],
    /// Added to those, wrapping, it gives positions in the record.
    pub shift: u64,
    /// In a capture, the number and time of the packet that completes the hits.
    pub packet: Option<(u64, u64)>,
}

/// A hit's letters as they stand in the text, reverse-complemented on the minus strand.
#[inline]
pub(crate) fn matched_letters<'a>(
    needles: &Needles,
    text: &'a [u8],
    hit: &Hit,
    scratch: &'a mut Vec<u8>,
) -> &'a [u8] {
    let letters = &text[hit.start as usize..hit.end as usize];
    if !needles.is_minus(hit.needle) {
        return letters;
    }
    scratch.clear();
    scratch.extend(letters.iter().rev().map(|&letter| complement(letter)));
    scratch
}

/// One thread's formatter.
pub(crate) struct RowWriter {
    pub format: OutputFormat,
    /// What every row of the current record starts with, and ends with.
    opening: Vec<u8>,
    closing: Vec<u8>,
    scratch: Vec<u8>,
    aligner: Aligner,
}

impl RowWriter {
    pub fn new(format: OutputFormat) -> Self {
        Self {
            format,
            opening: Vec::new(),
            closing: Vec::new(),
            scratch: Vec::new(),
            aligner: Aligner::default(),
        }
    }

    /// Call before the rows of each record.
    pub fn begin(&mut self, place: &Place) {
        self.opening.clear();
        self.closing.clear();
        if self.format == OutputFormat::Json {
            self.opening.extend_from_slice(br#"{"seqID":"#);
            json_string(&mut self.opening, place.record);
            self.closing.extend_from_slice(br#","file":"#);
            json_string(&mut self.closing, place.file);
            if let Some((packet, time)) = place.packet {
                self.closing.extend_from_slice(br#","packet":"#);
                number(&mut self.closing, packet);
                self.closing.extend_from_slice(br#","time":"#);
                super::alert::json_time(&mut self.closing, time);
            }
        } else {
            tsv_field(&mut self.opening, place.record);
            self.opening.push(b'\t');
            self.closing.push(b'\t');
            tsv_field(&mut self.closing, place.file);
            self.closing.push(b'\n');
        }
    }

    #[inline]
    pub fn write(&mut self, needles: &Needles, place: &Place, hit: &Hit, out: &mut Vec<u8>) {
        let pattern = needles.pattern(hit.needle);
        let (name, letters) = (needles.patterns.name(pattern), needles.patterns.letters(pattern));
        let strand = if needles.is_minus(hit.needle) { b'-' } else { b'+' };
        let [start, end] = [hit.start, hit.end].map(|position| place.shift.wrapping_add(position.into()));
        if self.format == OutputFormat::Bed
            && short_bed_row(out, &self.opening, [start, end], name, hit.distance, strand)
        {
            return;
        }
        out.extend_from_slice(&self.opening);
        match self.format {
            OutputFormat::Bed => {
                number(out, start);
                out.push(b'\t');
                number(out, end);
                out.push(b'\t');
                tsv_field(out, name);
                out.push(b'\t');
                number(out, hit.distance);
                out.extend_from_slice(&[b'\t', strand, b'\n']);
            }
            OutputFormat::Tsv => {
                tsv_field(out, name);
                out.push(b'\t');
                tsv_field(out, letters);
                out.extend_from_slice(&[b'\t', strand, b'\t']);
                number(out, start + 1);
                out.push(b'\t');
                number(out, end);
                out.push(b'\t');
                tsv_field(out, matched_letters(needles, place.text, hit, &mut self.scratch));
                out.push(b'\t');
                number(out, hit.distance);
                out.extend_from_slice(&self.closing);
            }
            OutputFormat::Json => {
                out.extend_from_slice(br#","patternName":"#);
                json_string(out, name);
                out.extend_from_slice(br#","pattern":"#);
                json_string(out, letters);
                out.extend_from_slice(if strand == b'+' {
                    br#","strand":"+","start":"#
                } else {
                    br#","strand":"-","start":"#
                });
                number(out, start + 1);
                out.extend_from_slice(br#","end":"#);
                number(out, end);
                out.extend_from_slice(br#","matched":"#);
                json_string(out, matched_letters(needles, place.text, hit, &mut self.scratch));
                out.extend_from_slice(br#","distance":"#);
                number(out, hit.distance);
                out.extend_from_slice(&self.closing);
                if matches!(needles.query.tolerance, Tolerance::Edits(_)) {
                    out.extend_from_slice(br#","cigar":"#);
                    let span = &place.text[hit.start as usize..hit.end as usize];
                    json_string(out, self.aligner.cigar(needles, hit.needle, span).as_bytes());
                }
                out.extend_from_slice(b"}\n");
            }
            OutputFormat::Count => unreachable!("counts have no row for a hit"),
        }
    }
}
