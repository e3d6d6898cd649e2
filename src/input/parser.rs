//! The parsers behind one face.

use super::fasta::FastaParser;
use super::fastq::FastqParser;
use super::sniff::InputFormat;
use crate::chunk::Chunk;
use crate::error::Result;

pub(super) enum Parser {
    Fasta(FastaParser),
    Fastq(FastqParser),
    Raw,
}

impl Parser {
    /// A parser for the start of an input.
    pub fn new(format: InputFormat) -> Self {
        match format {
            InputFormat::Fasta => Self::Fasta(FastaParser::default()),
            InputFormat::Fastq => Self::Fastq(FastqParser::default()),
            InputFormat::Raw | InputFormat::Pcap => Self::Raw,
        }
    }

    /// A parser for a block that starts with `bytes`, and where in them to start it.
    pub fn guess(format: InputFormat, bytes: &[u8]) -> (Self, usize) {
        match format {
            InputFormat::Fasta => {
                let (parser, sync) = FastaParser::guess(bytes);
                (Self::Fasta(parser), sync)
            }
            InputFormat::Fastq => {
                let (parser, sync) = FastqParser::guess(bytes);
                (Self::Fastq(parser), sync)
            }
            InputFormat::Raw | InputFormat::Pcap => (Self::Raw, 0),
        }
    }

    /// Parses `bytes`, which lie at `offset` in the input, into `chunk`.
    pub fn feed(&mut self, bytes: &[u8], offset: u64, chunk: &mut Chunk) -> Result<()> {
        match self {
            Self::Fasta(parser) => parser.feed(bytes, offset, chunk),
            Self::Fastq(parser) => parser.feed(bytes, offset, chunk),
            Self::Raw => {
                chunk.text.extend(bytes);
                Ok(())
            }
        }
    }

    pub fn finish(&mut self, chunk: &mut Chunk) -> Result<()> {
        match self {
            Self::Fasta(parser) => parser.finish(chunk)?,
            Self::Fastq(parser) => parser.finish(chunk)?,
            Self::Raw => {}
        }
        Ok(())
    }

    /// Takes over from a parser that started on a guess where this one stands, if the guess was right.
    pub fn hand_over(&mut self, guessed: Self) -> bool {
        match (&mut *self, guessed) {
            (Self::Fasta(this), Self::Fasta(mut next)) if this.is_as_guessed() => {
                next.lines += this.lines;
                next.record_offset = next.record_offset.or(this.record_offset);
                *this = next;
            }
            (Self::Fastq(this), Self::Fastq(mut next)) if this.is_as_guessed() => {
                next.lines += this.lines;
                *this = next;
            }
            (Self::Raw, Self::Raw) => {}
            _ => return false,
        }
        true
    }

    /// Whether the last record that it began may get more letters.
    pub fn in_record(&self) -> bool {
        match self {
            Self::Fasta(parser) => parser.in_record,
            Self::Fastq(parser) => parser.in_record(),
            Self::Raw => true,
        }
    }

    /// The line that it is on, from 1, and where the record that it is reading starts.
    pub fn place(&self) -> Option<(u64, Option<u64>)> {
        match self {
            Self::Fasta(parser) => Some((parser.lines + 1, parser.record_offset)),
            Self::Fastq(parser) => Some((parser.lines + 1, parser.record_offset)),
            Self::Raw => None,
        }
    }
}
