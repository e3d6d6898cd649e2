//! What the tracker reported since the last search, with the bytes laid out for the engines.

use std::ops::Range;

use crate::chunk::Chunk;
use crate::net::app::{Field, Message, Part};
use crate::net::{Context, Data, FlowId, Headers, PerFlow, Place, Tally};
use crate::rules::literal::{MAX_LITERAL, OPENING};
use crate::rules::matching::Transform;
use crate::rules::prefilter::{Prefilter, UNSEARCHED, openings_of};

const OVERLAP: usize = MAX_LITERAL - 1;

/// Some bytes in a lane.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    lane: u32,
    start: u32,
    len: u32,
}

impl Span {
    pub fn len(self) -> usize {
        self.len as usize
    }
}

pub(super) enum Kind {
    /// `headers` are the IP and the transport header. Ciphertext has its length here, but not its bytes.
    Data {
        headers: Option<[Span; 2]>,
        payload: Span,
        place: Place,
    },
    Pause,
    Message {
        fields: Range<usize>,
        transaction: u32,
        part: Part,
        little_endian: bool,
    },
    StreamsEnded,
    Close,
}

pub(super) struct Event {
    pub context: Context,
    pub kind: Kind,
}

/// The last bytes of a stream, which are searched again with the next ones.
#[derive(Clone, Copy, Default)]
struct Tail {
    end: u64,
    len: u8,
    bytes: [u8; OVERLAP],
}

pub(super) struct Batch {
    pub events: Vec<Event>,
    pub fields: Vec<(Field, Span)>,
    /// For each prefilter group, its bytes end to end. A segment's `offset` is the index of its event.
    pub lanes: Vec<Chunk>,
    /// The bytes that it holds, bookkeeping included.
    pub size: usize,
    tails: PerFlow<[Tail; 2]>,
}

impl Batch {
    pub fn new(prefilter: &Prefilter) -> Self {
        let lanes = prefilter.groups.iter().map(|_| Chunk::default()).collect();
        Self { events: Vec::new(), fields: Vec::new(), lanes, size: 0, tails: PerFlow::default() }
    }

    pub fn clear(&mut self) {
        self.events.clear();
        self.fields.clear();
        self.size = 0;
        self.lanes.iter_mut().for_each(|lane| lane.clear(0));
    }

    pub fn bytes(&self, span: Span) -> &[u8] {
        &self.lanes[span.lane as usize].text[span.start as usize..][..span.len()]
    }

    pub fn headers(&self, [ip, transport]: [Span; 2]) -> Headers<'_> {
        Headers { ip: self.bytes(ip), transport: self.bytes(transport) }
    }

    /// Adds a piece of the next event, and gives the place of `bytes` in it.
    fn store(&mut self, group: usize, overlap: &[u8], bytes: &[u8]) -> Span {
        let lane = &mut self.lanes[group];
        if group != UNSEARCHED && !bytes.is_empty() {
            lane.begin_record(b"", self.events.len() as u64);
            lane.text.extend(overlap);
        }
        let span = Span { lane: group as u32, start: lane.text.len() as u32, len: bytes.len() as u32 };
        lane.text.extend(bytes);
        lane.owned = 0..lane.text.len();
        self.size += overlap.len() + bytes.len();
        span
    }

    pub fn push(&mut self, context: &Context, kind: Kind) {
        self.size += size_of::<Event>();
        self.events.push(Event { context: *context, kind });
    }

    pub fn data(&mut self, context: &Context, Data { headers, bytes, place }: Data<'_>) {
        let (group, opening) = (Prefilter::payload_group(context), &bytes[..bytes.len().min(OPENING)]);
        let payload = match (place, context.flow) {
            (Place::Encrypted, _) => Span { len: bytes.len() as u32, ..Span::default() },
            (Place::Stream(offset), Some(flow)) => {
                let tail = self.tails.get(flow)[usize::from(context.side)];
                let overlap = &tail.bytes[..if tail.end == offset { tail.len.into() } else { 0 }];
                // Whatever a rule counts from, a message or the stream, starts with a chunk too.
                self.store(openings_of(group), overlap, opening);
                let span = self.store(group, overlap, bytes);
                let (lane, len) = (&self.lanes[group].text, (overlap.len() + bytes.len()).min(OVERLAP));
                let tail = &mut self.tails.get(flow)[usize::from(context.side)];
                tail.bytes[..len].copy_from_slice(&lane[lane.len() - len..]);
                (tail.end, tail.len) = (offset + bytes.len() as u64, len as u8);
                span
            }
            _ => {
                self.store(openings_of(group), &[], opening);
                self.store(group, &[], bytes)
            }
        };
        let headers =
            headers.map(|it| [it.ip, it.transport].map(|header| self.store(UNSEARCHED, &[], header)));
        self.push(context, Kind::Data { headers, payload, place });
    }

    pub fn message(&mut self, context: &Context, message: &Message, body: &[u8], prefilter: &Prefilter) {
        let first = self.fields.len();
        for (field, bytes) in message.fields(body) {
            let mut plain = UNSEARCHED;
            for &group in prefilter.field_groups(field, context.to_server) {
                match &prefilter.groups[group].transforms[..] {
                    [] if matches!(message.part, Part::Body { verbatim: true, .. })
                        && field == Field::FileData => {}
                    [] => plain = group,
                    // A limit that is reached here is counted when a rule reaches it.
                    transforms => match Transform::apply_all(transforms, bytes, &mut Tally::default()) {
                        Some(transformed) => drop(self.store(group, &[], &transformed)),
                        None => continue,
                    },
                }
            }
            let span = self.store(plain, &[], bytes);
            self.fields.push((field, span));
        }
        let Message { transaction, part, little_endian, .. } = *message;
        self.push(
            context,
            Kind::Message { fields: first..self.fields.len(), transaction, part, little_endian },
        );
    }

    pub fn close(&mut self, flow: FlowId) {
        self.tails.reset(flow);
        self.push(&Context { flow: Some(flow), ..Context::default() }, Kind::Close);
    }
}
