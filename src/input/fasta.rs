//! A FASTA parser that can stop and resume at any byte, and holds nothing but a name.

use super::header::{InnerReturns, extend_name, take_line};
use crate::chunk::Chunk;
use crate::error::{Error, Result};

/// How far into a block a line end is looked for.
const SYNC_REACH: usize = 4096;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Sequence,
    Name,
    /// The rest of a header, or a `;` comment.
    Ignored,
}

#[derive(Default)]
pub(super) struct FastaParser {
    state: State,
    name: Vec<u8>,
    returns: InnerReturns,
    pub in_record: bool,
    /// Where the latest header starts, if this parser has seen one.
    pub record_offset: Option<u64>,
    /// Line ends seen.
    pub lines: u64,
}

impl FastaParser {
    /// A parser for the middle of a file, and where in a block that starts with `bytes` to start it:
    /// after the first line end. With none in sight, the block is surely inside one long sequence line.
    pub fn guess(bytes: &[u8]) -> (Self, usize) {
        let sync = memchr::memchr(b'\n', &bytes[..bytes.len().min(SYNC_REACH)]).map_or(0, |end| end + 1);
        (Self { in_record: true, ..Self::default() }, sync)
    }

    /// Whether it is in the state that [`FastaParser::guess`] assumes.
    pub fn is_as_guessed(&self) -> bool {
        self.state == State::Sequence && self.in_record
    }

    pub fn feed(&mut self, mut bytes: &[u8], offset: u64, chunk: &mut Chunk) -> Result<()> {
        let end = offset + bytes.len() as u64;
        while !bytes.is_empty() {
            if self.state != State::Sequence {
                let (part, ended) = take_line(&mut bytes);
                if self.state == State::Name && (extend_name(&mut self.name, part)? || ended) {
                    self.begin_record(chunk);
                }
                self.returns.see(part)?;
                if ended {
                    self.lines += 1;
                    (self.state, self.returns) = (State::Sequence, InnerReturns::default());
                }
                continue;
            }
            if self.in_record {
                let stripped = chunk.append_lines(bytes);
                self.lines += stripped.lines;
                bytes = &bytes[stripped.read..];
            }
            match bytes.split_off_first() {
                // Also in mid-line, where `cat` puts it after a file that lacks its last line end.
                Some(b'>') => {
                    (self.state, self.in_record) = (State::Name, false);
                    self.record_offset = Some(end - bytes.len() as u64 - 1);
                    self.name.clear();
                }
                Some(b';') => self.state = State::Ignored,
                Some(b'#') if self.record_offset.is_none() => self.state = State::Ignored,
                // GenBank numbers its lines.
                Some(b'0'..=b'9') if self.in_record => {}
                Some(b'\n') => self.lines += 1,
                // White space, DOS's end-of-file mark, and the bytes of a BOM or a no-break space.
                None | Some(b' ' | b'\t' | b'\r' | 0x0B | 0x0C | 0x1A | 0xEF | 0xBB | 0xBF | 0xC2 | 0xA0) => {
                }
                Some(&byte) if byte.is_ascii_graphic() => {
                    return Err(Error::input("a FASTA file must start with a '>' header"));
                }
                Some(byte) => {
                    return Err(Error::input(format_args!(
                        "byte 0x{byte:02X} is not a sequence letter; is the file damaged?"
                    )));
                }
            }
        }
        Ok(())
    }

    /// The input has ended, perhaps inside a last header.
    pub fn finish(&mut self, chunk: &mut Chunk) -> Result<()> {
        if self.state == State::Name {
            self.begin_record(chunk);
        }
        // No sequence line follows, so what came after a CR was the sequence.
        self.returns.allow(0)
    }

    fn begin_record(&mut self, chunk: &mut Chunk) {
        chunk.begin_record(&self.name, self.record_offset.unwrap_or(0));
        (self.state, self.in_record) = (State::Ignored, true);
    }
}
