//! `scan` on a capture: each direction of a flow is a record, and its reassembled payload is the text.

use std::ops::{ControlFlow, RangeInclusive};
use std::sync::Arc;

use super::CaptureOptions;
use super::workers::{Run, Worker};
use crate::chunk::Chunk;
use crate::engine::{Engines, Matcher, Scanner};
use crate::error::Result;
use crate::hit::Hit;
use crate::input::Source;
use crate::net::{self, Context, Data, Endpoints, FlowId, Observer, PerFlow};
use crate::pipeline::job::OpenInput;
use crate::report::Place;

/// Passes `take` the hits of each piece of payload, in the order of the packets that complete them,
/// and `None` whenever no more are ready.
pub(in crate::pipeline) fn scan(
    input: &OpenInput<Arc<Matcher>>,
    source: Source,
    engines: &Engines,
    options: &CaptureOptions,
    mut take: impl FnMut(Option<(&Place, &[Hit])>) -> Result<()>,
) -> Result<()> {
    let matcher = &input.plan;
    let (ahead, behind) = matcher.context();
    let overlap = ahead + behind;
    let settings = options.settings(overlap, None);
    let run = Run { source, engines, settings, fragment_memory: options.fragment_memory };
    let new_worker = || {
        let (chunk, pieces, tails) = Default::default();
        Searcher { matcher, scanner: Scanner::new(engines), overlap, chunk, pieces, tails }
    };
    let outcome = run.go(new_worker, |found| {
        found.sort_by_key(|it| (it.piece.number, it.piece.endpoints.shard()));
        for Found { piece, text, hits } in found.iter() {
            let record = piece.endpoints.to_string();
            let packet = Some((piece.number, piece.time));
            let place =
                Place { file: &input.name, record: record.as_bytes(), text, shift: piece.offset, packet };
            take(Some((&place, hits)))?;
        }
        take(None)?;
        Ok(ControlFlow::Continue(()))
    })?;
    outcome.tally.warnings(&input.label).for_each(|warning| engines.warn(warning));
    outcome.fault.map_or(Ok(()), Err)
}

/// What a segment of the chunk is.
#[derive(Clone)]
struct Piece {
    endpoints: Endpoints,
    number: u64,
    time: u64,
    /// Where its first byte lies in its direction's payload.
    offset: u64,
    /// The hits that end here are this piece's to report.
    ends: RangeInclusive<u32>,
}

/// Positions count in `text`.
struct Found {
    piece: Piece,
    text: Vec<u8>,
    hits: Vec<Hit>,
}

/// The last bytes of a stream, and the offset after them.
#[derive(Default)]
struct Tail {
    bytes: Vec<u8>,
    end: u64,
}

struct Searcher<'a> {
    matcher: &'a Arc<Matcher>,
    scanner: Scanner<'a>,
    overlap: usize,
    chunk: Chunk,
    pieces: Vec<Piece>,
    tails: PerFlow<[Tail; 2]>,
}

impl Searcher<'_> {
    /// With edits, whether a hit ends at some byte depends on the byte after it.
    fn lag(&self) -> u32 {
        (self.matcher.needles.query.indels() > 0).into()
    }

    fn add(&mut self, context: &Context, offset: u64, parts: [&[u8]; 2], ends: RangeInclusive<u32>) {
        self.chunk.begin_record(b"", 0);
        parts.iter().for_each(|part| self.chunk.text.extend(part));
        let Context { endpoints, number, time, .. } = *context;
        self.pieces.push(Piece { endpoints, number, time, offset, ends });
    }
}

impl Observer for Searcher<'_> {
    fn data(&mut self, context: &Context, Data { bytes, place, .. }: Data<'_>) {
        match (place, context.flow) {
            _ if bytes.is_empty() => {}
            (net::Place::Alone(offset), _) => self.add(context, offset, [&[], bytes], 0..=u32::MAX),
            (net::Place::Stream(offset), Some(flow)) => {
                let side = usize::from(context.side);
                if self.tails.get(flow)[side].end != offset {
                    self.stream_breaks(context);
                }
                let mut tail = std::mem::take(&mut self.tails.get(flow)[side].bytes);
                let (old, lag) = (tail.len() as u32, self.lag());
                self.add(
                    context,
                    offset - u64::from(old),
                    [&tail, bytes],
                    old + 1 - lag..=old + bytes.len() as u32 - lag,
                );
                tail.extend_from_slice(&bytes[bytes.len().saturating_sub(self.overlap)..]);
                tail.drain(..tail.len().saturating_sub(self.overlap));
                self.tails.get(flow)[side] = Tail { bytes: tail, end: offset + bytes.len() as u64 };
            }
            _ => {}
        }
    }

    fn stream_breaks(&mut self, context: &Context) {
        let Some(flow) = context.flow else { return };
        let Tail { bytes, end } = std::mem::take(&mut self.tails.get(flow)[usize::from(context.side)]);
        if self.lag() > 0 && !bytes.is_empty() {
            self.add(context, end - bytes.len() as u64, [&bytes, &[]], bytes.len() as u32..=u32::MAX);
        }
    }

    fn close(&mut self, flow: FlowId) {
        self.tails.reset(flow);
    }
}

impl Worker for Searcher<'_> {
    type Finding = Found;

    const SEES_CARRIERS: bool = false;

    fn packet_of(finding: &Found) -> u64 {
        finding.piece.number
    }

    fn size_of(finding: &Found) -> usize {
        size_of::<Found>() + finding.text.capacity() + finding.hits.capacity() * size_of::<Hit>()
    }

    fn backlog(&self) -> usize {
        // A piece of a few bytes costs far more than those once it has a hit.
        self.chunk.text.len() + self.pieces.len() * size_of::<Found>()
    }

    fn take_findings(&mut self) -> Result<Vec<Found>> {
        self.chunk.owned = 0..self.chunk.text.len();
        let (chunk, mut found, mut latest) = (&self.chunk, Vec::<Found>::new(), None);
        self.scanner.scan(self.matcher, chunk, |hits| {
            for (segment, hits) in chunk.by_segment(hits) {
                let (piece, span) = (&self.pieces[segment], chunk.span(segment));
                let moved = |hit: &Hit| Hit {
                    start: hit.start - span.start as u32,
                    end: hit.end - span.start as u32,
                    ..*hit
                };
                for hit in hits.iter().map(moved).filter(|hit| piece.ends.contains(&hit.end)) {
                    if latest.replace(segment) != Some(segment) {
                        found.push(Found {
                            piece: piece.clone(),
                            text: chunk.text[span.clone()].to_vec(),
                            hits: Vec::new(),
                        });
                    }
                    found.last_mut().into_iter().for_each(|found| found.hits.push(hit));
                }
            }
            Ok(())
        })?;
        self.chunk.clear(0);
        self.pieces.clear();
        Ok(found)
    }
}
