//! Joining independently parsed blocks into overlapping chunks.

use super::parcel::Parcel;
use super::parser::Parser;
use super::sniff::InputFormat;
use crate::chunk::{Bytes, Chunk};
use crate::error::{Error, Result, describe};
use crate::stats::Meters;

/// What a job needs of its chunks: how much of a record neighbours share, and in what form.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Chunking {
    /// The letters after a start that a chunk needs before it can own that start.
    pub ahead: usize,
    /// The letters before its first own start that it needs.
    pub behind: usize,
    /// Whether a record's beginning is to follow its end.
    pub circular: bool,
    /// Whether no hit holds a line end. Then on a slow pipe a short hit is reported as soon as its
    /// line ends, however long the longest pattern is.
    pub within_lines: bool,
    /// If FASTA is to be packed as it is parsed, whether lower-case letters are bases.
    pub packed: Option<bool>,
}

/// The record that the last chunk ended in.
#[derive(Default)]
struct OpenRecord {
    name: Vec<u8>,
    offset: u64,
    /// Its last letters, and the position of the first of them.
    tail: Vec<u8>,
    origin: u64,
    /// How many of those an earlier chunk owns.
    owned_before: usize,
    /// Its first letters, for a circular search.
    beginning: Vec<u8>,
}

/// Takes one input's parcels in order. It touches only their edges, so it never holds up the threads
/// that parse the rest.
pub(crate) struct Stitcher {
    parser: Parser,
    chunking: Chunking,
    open: Option<OpenRecord>,
    front: Chunk,
    wrapped: Bytes,
}

impl Stitcher {
    /// `name` is the record's name for raw input.
    pub fn new(format: InputFormat, name: &[u8], chunking: Chunking) -> Self {
        let open =
            (format == InputFormat::Raw).then(|| OpenRecord { name: name.to_vec(), ..OpenRecord::default() });
        Self {
            parser: Parser::new(format),
            chunking,
            open,
            front: Chunk::default(),
            wrapped: Bytes::default(),
        }
    }

    /// Completes the parcel's chunk. An error in `parcel.end` gives the place but not the input.
    pub fn stitch(&mut self, parcel: &mut Parcel, meters: &Meters) {
        let mut open = self.open.take();
        self.front.clear(0);
        if let Some(open) = &open {
            self.front.begin_record(&open.name, open.offset);
            self.front.text.extend(&open.tail);
            self.front.origin = open.origin;
        }
        let repeated = self.front.text.len();
        let parsed = self.parse_front(parcel);
        let start = parcel.chunk.prepend(&self.front, parcel.room);
        self.settle_end(parcel, parsed);

        // Raw input's one record is open from the start.
        parcel.continues = open.is_some() && parcel.block.offset > 0;
        meters.records.add(parcel.new_records() as u64);
        let chunk = &mut parcel.chunk;
        meters.bytes.add(parcel.len);
        meters.letters.add((chunk.text.len() - start - repeated) as u64);
        chunk.owned = start + open.as_ref().map_or(0, |open| open.owned_before)..chunk.text.len();

        let last_is_open =
            !chunk.segments.is_empty() && self.parser.in_record() && !matches!(parcel.end, Some(Ok(())));
        let mut beginning = open.as_mut().map(|open| std::mem::take(&mut open.beginning)).unwrap_or_default();
        if self.chunking.circular {
            self.wrap_around(chunk, start + repeated, last_is_open, &mut beginning);
        }
        if last_is_open && parcel.end.is_none() {
            self.open = Some(self.hold_back(chunk, OpenRecord { beginning, ..open.unwrap_or_default() }));
        }
    }

    /// Parses the bytes before the guess; or, if the guess was wrong or found a fault, the whole block.
    fn parse_front(&mut self, parcel: &mut Parcel) -> Result<()> {
        let parsed = self.parser.feed(&parcel.head, parcel.block.offset, &mut self.front);
        if parsed.is_ok() && parcel.guessed.take().is_some_and(|guessed| self.parser.hand_over(guessed)) {
            return Ok(());
        }
        parcel.chunk.clear(parcel.room);
        parsed?;
        parcel.block.load();
        parcel.len = parcel.block.bytes.len() as u64;
        let rest = parcel.block.bytes.get(parcel.head.len()..).unwrap_or_default();
        self.parser.feed(rest, parcel.block.offset + parcel.head.len() as u64, &mut parcel.chunk)
    }

    /// Works out whether the input ends here, and where its fault lies if it has one.
    fn settle_end(&mut self, parcel: &mut Parcel, parsed: Result<()>) {
        let end = match (parsed, parcel.block.end.take()) {
            (Err(error), _) => Some(Err(error)),
            (Ok(()), Some(Err(cause))) => Some(Err(Error::input(describe(&cause)))),
            (Ok(()), Some(Ok(()))) => Some(self.parser.finish(&mut parcel.chunk)),
            (Ok(()), None) => None,
        };
        let (place, read) = (self.parser.place(), parcel.block.offset + parcel.len);
        parcel.spoilt_from =
            matches!(end, Some(Err(_))).then(|| place.and_then(|(_, record)| record).unwrap_or(read));
        parcel.end = end.map(|end| {
            end.map_err(|error| match place {
                Some((line, _)) => error.at_line(line),
                None => error.at(format_args!("byte {read}")),
            })
        });
    }

    /// Leaves the open record's last starts to the next chunk, and keeps the letters that they need.
    fn hold_back(&self, chunk: &mut Chunk, mut open: OpenRecord) -> OpenRecord {
        let last = chunk.segments.len() - 1;
        let span = chunk.span(last);
        let undecided = span.end.saturating_sub(self.chunking.ahead).max(span.start).max(chunk.owned.start);
        let line_end =
            self.chunking.within_lines.then(|| memchr::memrchr(b'\n', &chunk.text[undecided..])).flatten();
        chunk.owned.end = undecided + line_end.map_or(0, |at| at + 1);

        let tail_start = chunk.owned.end.saturating_sub(self.chunking.behind).max(span.start);
        open.name.clear();
        open.name.extend_from_slice(chunk.name(last));
        open.tail.resize(span.end - tail_start, 0);
        chunk.spell(tail_start, &mut open.tail);
        let (offset, origin) =
            (chunk.segments[last].offset, chunk.position_in_record(last, tail_start as u32));
        OpenRecord { offset, origin, owned_before: chunk.owned.end - tail_start, ..open }
    }

    /// Follows each finished record with its own first letters, but with no more than it has.
    /// `beginning` has those of the first record that came before `fresh`, and gets the last record's.
    fn wrap_around(&mut self, chunk: &mut Chunk, fresh: usize, last_is_open: bool, beginning: &mut Vec<u8>) {
        let Some(first) = chunk.segments.first() else { return };
        self.wrapped.reset(first.start as usize);
        for segment in 0..chunk.segments.len() {
            let span = chunk.span(segment);
            let new_letters = &chunk.text[span.start.max(fresh)..span.end];
            beginning.extend(new_letters.iter().take(self.chunking.ahead - beginning.len()));
            chunk.segments[segment].start = self.wrapped.len() as u32;
            self.wrapped.extend(&chunk.text[span]);
            if !last_is_open || segment + 1 < chunk.segments.len() {
                chunk.segments[segment].wrapped = beginning.len() as u32;
                self.wrapped.extend(beginning);
                beginning.clear();
            }
        }
        std::mem::swap(&mut chunk.text, &mut self.wrapped);
        chunk.owned.end = chunk.text.len();
    }
}
