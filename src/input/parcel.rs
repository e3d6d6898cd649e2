//! A block on its way to becoming a chunk, with the buffers that are reused for the next.

use std::time::{Duration, Instant};

use super::block::Block;
use super::parser::Parser;
use super::sniff::InputFormat;
use super::stitch::Chunking;
use crate::chunk::Chunk;
use crate::error::Result;
use crate::stats::{Meters, Stage};

/// FASTA is read from a file in pieces of this size, each parsed while it is still in the cache.
const PIECE: usize = 96 << 10;

#[derive(Default)]
pub(crate) struct Parcel {
    pub block: Block,
    pub chunk: Chunk,
    /// After stitching: whether the chunk's first segment goes on from the chunk before.
    pub(super) continues: bool,
    /// After stitching: if the input ends with this chunk, how.
    pub end: Option<Result<()>>,
    /// After a fault: where the record that it spoils starts in the input.
    pub spoilt_from: Option<u64>,
    /// The bytes before the place where the parser's state was guessed.
    pub(super) head: Vec<u8>,
    /// The parser that took the rest into `chunk`. None if it met a fault, real or from a wrong guess.
    pub(super) guessed: Option<Parser>,
    /// Where the rest starts in the chunk's text.
    pub(super) room: usize,
    /// The block's length, decompressed.
    pub(super) len: u64,
}

impl Parcel {
    /// After stitching: how many of the chunk's segments begin a record. They are the last ones.
    pub fn new_records(&self) -> usize {
        self.chunk.segments.len() - usize::from(self.continues)
    }

    /// Reads the block and parses what can be parsed without the blocks before it. With
    /// `keep_bytes`, `block.bytes` holds the whole block afterwards.
    pub fn parse(&mut self, format: InputFormat, chunking: &Chunking, keep_bytes: bool, meters: &Meters) {
        let (started, mut parsing) = (Instant::now(), Duration::ZERO);
        // Room in front for the overlap, and for the head's letters.
        self.room = (chunking.ahead + chunking.behind + 1024).next_multiple_of(64);
        self.head.clear();
        (self.guessed, self.len) = (None, 0);
        if keep_bytes || format == InputFormat::Fastq {
            self.block.load();
        }
        match chunking.packed.filter(|_| format == InputFormat::Fasta) {
            Some(ignore_case) => self.chunk.clear_for_packing(self.room, self.block.len(), ignore_case),
            None => self.chunk.clear(self.room),
        }
        if format == InputFormat::Raw {
            self.block.append_to(&mut self.chunk.text);
            (self.guessed, self.len) = (Some(Parser::Raw), (self.chunk.text.len() - self.room) as u64);
        } else {
            let parsed = self.block.each_piece(PIECE, |mut piece, mut offset| {
                let started = Instant::now();
                self.len += piece.len() as u64;
                let parser = self.guessed.get_or_insert_with(|| {
                    let (parser, sync) = Parser::guess(format, piece);
                    self.head.extend_from_slice(&piece[..sync]);
                    (piece, offset) = (&piece[sync..], offset + sync as u64);
                    parser
                });
                let outcome = parser.feed(piece, offset, &mut self.chunk);
                parsing += started.elapsed();
                outcome.is_ok()
            });
            self.guessed.take_if(|_| !parsed);
        }
        meters.add(Stage::Parse, parsing);
        meters.add(Stage::Read, started.elapsed().saturating_sub(parsing));
    }
}
