//! Where a rule finds its buffers: in a packet, or in an application's message.

use super::batch::{Batch, Span};
use super::state::{KeptHead, Traffic};
use crate::net::app::{Field, Part};
use crate::net::{Context, Endpoints, Headers};
use crate::rules::matching::{End, PacketView, Subject, View};
use crate::rules::rule::Buffer;

pub(super) struct PacketSubject<'a> {
    pub context: &'a Context,
    pub packet: Option<PacketView<'a>>,
    pub payload: &'a [u8],
}

impl Subject for PacketSubject<'_> {
    fn view(&self, buffer: Buffer, index: &mut usize) -> Option<View<'_>> {
        let endpoints = &self.context.endpoints;
        let bytes = match buffer {
            _ if std::mem::replace(index, 1) > 0 => return None,
            Buffer::Payload => self.payload,
            Buffer::Ipv4Header if !endpoints.ipv6 => self.packet?.headers.ip,
            Buffer::Ipv6Header if endpoints.ipv6 => self.packet?.headers.ip,
            Buffer::TransportHeader(protocol) if protocol == endpoints.protocol => {
                self.packet?.headers.transport
            }
            _ => return None,
        };
        (!bytes.is_empty()).then(|| View::whole(bytes))
    }
}

/// A copy of the latest packet, for the rules that test it beside a message that it completes.
/// The batch will not do: it can end between the two.
#[derive(Default)]
pub(super) struct LastPacket {
    origin: (u64, Endpoints),
    ip: Vec<u8>,
    transport: Vec<u8>,
    payload_len: usize,
    /// These two are kept only for a datagram; a stream has its own.
    payload: Vec<u8>,
    candidates: Vec<u32>,
}

impl LastPacket {
    pub fn keep(&mut self, subject: &PacketSubject<'_>, candidates: impl Iterator<Item = u32>) {
        let context = subject.context;
        let Some(packet) = subject.packet.filter(|it| it.payload_len > 0 && context.app.is_known()) else {
            return;
        };
        (self.origin, self.payload_len) = ((context.number, context.endpoints), packet.payload_len);
        packet.headers.ip.clone_into(&mut self.ip);
        packet.headers.transport.clone_into(&mut self.transport);
        self.candidates.clear();
        if !context.endpoints.is_tcp() {
            subject.payload.clone_into(&mut self.payload);
            self.candidates.extend(candidates);
        }
    }

    fn belongs_to(&self, context: &Context) -> bool {
        self.origin == (context.number, context.endpoints) && !context.closing
    }

    pub fn candidates(&self, context: &Context) -> &[u32] {
        if self.belongs_to(context) { &self.candidates } else { &[] }
    }

    pub fn subject<'a>(&'a self, context: &'a Context) -> PacketSubject<'a> {
        let headers = Headers { ip: &self.ip, transport: &self.transport };
        let packet =
            self.belongs_to(context).then_some(PacketView { headers, payload_len: self.payload_len });
        PacketSubject { context, packet, payload: &self.payload }
    }
}

impl KeptHead {
    pub fn keep(&mut self, batch: &Batch, fields: &[(Field, Span)], candidates: impl Iterator<Item = u32>) {
        self.bytes.reserve(fields.iter().map(|(_, span)| span.len()).sum());
        self.fields.extend(fields.iter().map(|&(field, span)| {
            self.bytes.extend_from_slice(batch.bytes(span));
            (field, self.bytes.len() - span.len()..self.bytes.len())
        }));
        self.candidates.extend(candidates);
    }
}

pub(super) struct MessageSubject<'a> {
    pub batch: &'a Batch,
    pub fields: &'a [(Field, Span)],
    pub part: Part,
    pub traffic: &'a Traffic,
    pub packet: &'a PacketSubject<'a>,
}

/// The next value of a field, from `index` on.
fn next<'a, T>(fields: &'a [(Field, T)], wanted: Field, index: &mut usize) -> Option<&'a T> {
    *index += fields.get(*index..)?.iter().position(|(field, _)| *field == wanted)? + 1;
    Some(&fields[*index - 1].1)
}

impl Subject for MessageSubject<'_> {
    fn view(&self, buffer: Buffer, index: &mut usize) -> Option<View<'_>> {
        match (buffer, self.part) {
            (Buffer::Field(field), Part::Body { .. }) if !field.is_body() => {
                let head = &self.traffic.head;
                Some(View::whole(&head.bytes[next(&head.fields, field, index)?.clone()]))
            }
            (Buffer::Field(field), Part::Body { offset, last, .. }) if field != Field::FileName => {
                let bytes = self.batch.bytes(*next(self.fields, field, index)?);
                Some(View {
                    bytes,
                    origin: -(offset as i64),
                    from: 0,
                    end: if last { End::Final } else { End::Cut },
                })
            }
            (Buffer::Field(field), _) => {
                Some(View::whole(self.batch.bytes(*next(self.fields, field, index)?)))
            }
            (Buffer::Payload, _) if self.packet.context.endpoints.is_tcp() => {
                (std::mem::replace(index, 1) == 0).then(|| self.traffic.stream.message_view())
            }
            _ => self.packet.view(buffer, index),
        }
    }
}
