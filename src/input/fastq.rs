//! A FASTQ parser that can stop and resume at any byte.
//!
//! `needletail` takes each run of plain four-line records. A state machine takes the rest: records
//! cut by a block's edge, wrapped ones, blank lines, and faults.

use needletail::FastxReader;
use needletail::parser::FastqReader;

use super::header::{InnerReturns, MAX_NAME, extend_name, name_in, take_line};
use crate::chunk::Chunk;
use crate::error::{Error, Result, excerpt};

/// A read is held back until its quality has been checked, unless it is longer than this.
const MAX_HELD_LETTERS: usize = 16 << 20;
/// Less input than this is not worth `needletail`'s buffer.
const FEWEST_BYTES_FOR_NEEDLETAIL: usize = 256;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    BetweenRecords,
    Name,
    Description,
    /// At the start of a sequence line, or of the `+` line.
    LineStart,
    Sequence,
    Plus,
    Quality,
}

#[derive(Default)]
pub(super) struct FastqParser {
    state: State,
    name: Vec<u8>,
    returns: InnerReturns,
    /// Letters that are not in a chunk yet.
    held: Vec<u8>,
    /// Letters that are, because the read is too long to hold.
    released: u64,
    sequence_lines: u64,
    qualities: u64,
    /// White space at the end of the quality line so far.
    blanks: u64,
    /// Where the record being read starts.
    pub record_offset: Option<u64>,
    /// Line ends seen.
    pub lines: u64,
}

impl FastqParser {
    /// A parser for the middle of a file, and where in `bytes` a record seems to start.
    pub fn guess(bytes: &[u8]) -> (Self, usize) {
        let starts: Vec<usize> = memchr::memchr_iter(b'\n', bytes).take(12).map(|end| end + 1).collect();
        let is_record = |lines: &&[usize]| {
            bytes[lines[0]] == b'@' && bytes[lines[2]] == b'+' && lines[2] - lines[1] == lines[4] - lines[3]
        };
        (Self::default(), starts.windows(5).find(is_record).map_or(bytes.len(), |lines| lines[0]))
    }

    /// Whether it is in the state that [`FastqParser::guess`] assumes.
    pub fn is_as_guessed(&self) -> bool {
        self.state == State::BetweenRecords
    }

    /// Whether the last record in a chunk will get more letters.
    pub fn in_record(&self) -> bool {
        self.released > 0
    }

    pub fn feed(&mut self, mut bytes: &[u8], offset: u64, chunk: &mut Chunk) -> Result<()> {
        let end = offset + bytes.len() as u64;
        let mut try_needletail = true;
        while let Some(&byte) = bytes.first() {
            let offset = end - bytes.len() as u64;
            match (self.state, byte) {
                (State::BetweenRecords, b'@')
                    if try_needletail && bytes.len() >= FEWEST_BYTES_FOR_NEEDLETAIL =>
                {
                    try_needletail = false;
                    bytes = &bytes[self.take_plain_records(bytes, offset, chunk)..];
                }
                (State::BetweenRecords, b'@') => {
                    bytes = &bytes[1..];
                    (self.state, self.record_offset) = (State::Name, Some(offset));
                    (self.sequence_lines, self.qualities) = (0, 0);
                    self.name.clear();
                    self.returns = InnerReturns::default();
                }
                // White space, DOS's end-of-file mark, and the BOM of a concatenated file.
                (State::BetweenRecords, b'\n' | b'\r' | b' ' | b'\t' | 0x1A | 0xEF | 0xBB | 0xBF) => {
                    bytes = &bytes[1..];
                    self.lines += u64::from(byte == b'\n');
                }
                (State::BetweenRecords, _) => {
                    self.record_offset = Some(offset);
                    return Err(Error::input(format_args!(
                        "a FASTQ record must start with '@', not '{}'",
                        excerpt(&[byte])
                    )));
                }
                (State::LineStart, b'@') => return Err(self.fault("its '+' line is missing")),
                (State::LineStart, b'+') => self.state = State::Plus,
                (State::LineStart, _) => {
                    self.state = State::Sequence;
                    self.sequence_lines += u64::from(byte != b'\n' && byte != b'\r');
                }
                _ => {
                    let (part, ended) = take_line(&mut bytes);
                    self.take_part_of_line(part, chunk)?;
                    if ended {
                        self.end_line(chunk)?;
                        self.lines += 1;
                    }
                }
            }
        }
        Ok(())
    }

    /// The input has ended. Its last line may lack a line end.
    pub fn finish(&mut self, chunk: &mut Chunk) -> Result<()> {
        if matches!(self.state, State::Plus | State::Quality) {
            self.end_line(chunk)?;
        }
        match self.state {
            State::BetweenRecords => Ok(()),
            State::Quality if self.qualities > 0 => Err(self.wrong_quality_length()),
            _ => Err(self.fault("the input ends in the middle of it")),
        }
    }

    /// Returns how many bytes it took. It stops at anything that the state machine reads differently.
    fn take_plain_records(&mut self, bytes: &[u8], offset: u64, chunk: &mut Chunk) -> usize {
        let mut reader = FastqReader::with_capacity(bytes, bytes.len().min(32 << 10) + 1);
        let mut taken = 0;
        while let Some(Ok(record)) = reader.next() {
            let (name, letters, end) = (name_in(record.id()), record.raw_seq(), taken + record.all().len());
            let ends_cleanly = |line: &[u8]| line.last().is_none_or(|byte| !byte.is_ascii_whitespace());
            let is_plain = !matches!(letters.first(), Some(b'@' | b'+'))
                && memchr::memchr(b'\r', record.id()).is_none()
                && ends_cleanly(letters)
                && record.qual().is_some_and(ends_cleanly);
            if !is_plain || name.len() > MAX_NAME || bytes.get(end) != Some(&b'\n') {
                break;
            }
            chunk.begin_record(name, offset + taken as u64);
            chunk.text.extend(letters);
            self.lines += 4;
            taken = end + 1;
        }
        taken
    }

    fn take_part_of_line(&mut self, part: &[u8], chunk: &mut Chunk) -> Result<()> {
        match self.state {
            State::Name if extend_name(&mut self.name, part)? => self.state = State::Description,
            State::Sequence => {
                self.held.extend_from_slice(part);
                let letters = self.held.trim_ascii_end().len();
                if self.released + letters as u64 > MAX_HELD_LETTERS as u64 {
                    self.release(letters, chunk);
                }
            }
            State::Quality => {
                let solid = part.trim_ascii_end().len() as u64;
                if solid > 0 {
                    self.qualities += std::mem::take(&mut self.blanks) + solid;
                }
                self.blanks += part.len() as u64 - solid;
            }
            _ => {}
        }
        if matches!(self.state, State::Name | State::Description) { self.returns.see(part) } else { Ok(()) }
    }

    fn end_line(&mut self, chunk: &mut Chunk) -> Result<()> {
        self.held.truncate(self.held.trim_ascii_end().len());
        self.blanks = 0;
        let letters = self.released + self.held.len() as u64;
        self.state = match self.state {
            State::Plus | State::Quality if self.qualities == letters => {
                self.release(self.held.len(), chunk);
                (self.released, self.record_offset) = (0, None);
                State::BetweenRecords
            }
            // Only a wrapped read has wrapped qualities. Otherwise the next header would pass for some.
            State::Quality if self.qualities > letters || self.qualities > 0 && self.sequence_lines == 1 => {
                return Err(self.wrong_quality_length());
            }
            State::Plus | State::Quality => State::Quality,
            _ => State::LineStart,
        };
        Ok(())
    }

    fn release(&mut self, letters: usize, chunk: &mut Chunk) {
        if self.released == 0 {
            chunk.begin_record(&self.name, self.record_offset.unwrap_or(0));
        }
        chunk.text.extend(&self.held[..letters]);
        self.held.drain(..letters);
        self.released += letters as u64;
    }

    fn wrong_quality_length(&self) -> Error {
        let letters = self.released + self.held.len() as u64;
        self.fault(&format!("its sequence has {letters} letters but its quality has {}", self.qualities))
    }

    fn fault(&self, problem: &str) -> Error {
        Error::input(format_args!("record {}: {problem}", excerpt(&self.name)))
    }
}
