//! Decodes a frame into a [`Packet`] for each IP layer in it.

use std::ops::Range;

use etherparse::{Ipv4HeaderSlice, Ipv6HeaderSlice, TcpHeaderSlice, UdpHeaderSlice};

use super::link::{self, Layer};
use super::packet::Fragment;
use super::{Endpoints, Frame, Loss, Packet, Tally, address_number, be16, be32, protocol};

const MAX_TUNNELS: u8 = 8;

/// Decodes frames that lie in `data`.
pub(crate) struct Decoder<'a> {
    pub data: &'a [u8],
    pub packets: &'a mut Vec<Packet>,
    pub tally: &'a mut Tally,
}

/// What a tunnel carries, and where.
type Inner = Option<(Layer, usize)>;

impl Decoder<'_> {
    pub fn frame(&mut self, frame: &Frame) {
        let Ok(first) = link::first_layer(frame.link, &self.data[frame.bytes.clone()]) else {
            return self.tally.count(Loss::UnknownLink(frame.link));
        };
        let whole = first.and_then(|(layer, at)| self.layers(frame, layer, frame.bytes.start + at, 0, false));
        // A missing frame check sequence or padding loses nothing.
        let lost = || self.packets.last().is_some_and(|last| last.number == frame.number && last.missing > 0);
        match whole {
            Some(()) if !lost() => {}
            _ if frame.snapped > 0 => self.tally.count(Loss::Snapped),
            _ => self.tally.count(Loss::Malformed),
        }
    }

    /// Decodes a datagram that `last` completed.
    pub(super) fn datagram(&mut self, bytes: Range<usize>, last: &Packet, missing: usize) {
        let frame = Frame { number: last.number, time: last.time, link: 0, bytes, snapped: missing };
        if self.layers(&frame, Layer::Ip, frame.bytes.start, last.depth, true).is_none() {
            self.tally.count(Loss::Malformed);
        }
    }

    fn layers(
        &mut self,
        frame: &Frame,
        mut layer: Layer,
        mut at: usize,
        outermost: u8,
        rebuilt: bool,
    ) -> Option<()> {
        let mut end = frame.bytes.end;
        for depth in outermost..=MAX_TUNNELS {
            let Some(ip) = link::find_ip(layer, self.data.get(at..end)?)? else { return Some(()) };
            let ip = (at + ip) as u32;
            let mut packet = Packet {
                endpoints: Endpoints::default(),
                number: frame.number,
                time: frame.time,
                ip,
                transport: ip,
                payload: ip,
                end: end as u32,
                missing: 0,
                fragment: None,
                depth,
                carrier: false,
                rebuilt,
            };
            let bytes = &self.data[ip as usize..end];
            match bytes.first()? >> 4 {
                4 => ipv4(bytes, frame.snapped, &mut packet)?,
                6 => ipv6(bytes, frame.snapped, &mut packet)?,
                _ => return None,
            }
            packet.payload = packet.transport;
            let inner = match packet.fragment {
                Some(_) => Some(None),
                None => transport(packet.payload(self.data), &mut packet),
            };
            if let Some(outer) = self.packets.last_mut().filter(|_| depth > outermost) {
                outer.carrier = true;
            }
            self.packets.push(packet);
            let Some((next, offset)) = inner? else { return Some(()) };
            (layer, at, end) = (next, packet.payload as usize + offset, packet.end as usize);
        }
        self.tally.count(Loss::TooDeep);
        Some(())
    }
}

/// Ends the packet where its IP header says, which drops link padding, or notes what is missing.
fn set_length(packet: &mut Packet, stated: usize, present: usize) {
    packet.end = packet.ip + stated.min(present) as u32;
    packet.missing = stated.saturating_sub(present).min(1 << 20) as u32;
}

fn ipv4(bytes: &[u8], snapped: usize, packet: &mut Packet) -> Option<()> {
    let header = Ipv4HeaderSlice::from_slice(bytes).ok()?;
    // Segmentation offload leaves the length at 0.
    let stated = match usize::from(header.total_len()) {
        0 => bytes.len() + snapped,
        len if len < header.slice().len() => return None,
        len => len,
    };
    set_length(packet, stated, bytes.len());
    packet.transport += header.slice().len() as u32;
    packet.endpoints.source = address_number(header.source().into());
    packet.endpoints.destination = address_number(header.destination().into());
    packet.endpoints.protocol = header.protocol().0;
    packet.fragment = header.is_fragmenting_payload().then(|| Fragment {
        id: header.identification().into(),
        offset: header.fragments_offset().value() * 8,
        more: header.more_fragments(),
    });
    if packet.fragment.is_none() && header.protocol().0 == 51 {
        let rest = bytes.get(header.slice().len()..stated.min(bytes.len()))?;
        let len = (usize::from(*rest.get(1)?) + 2) * 4;
        packet.endpoints.protocol = rest.get(..len)?[0];
        packet.transport += len as u32;
    }
    Some(())
}

fn ipv6(bytes: &[u8], snapped: usize, packet: &mut Packet) -> Option<()> {
    let header = Ipv6HeaderSlice::from_slice(bytes).ok()?;
    let mut next = header.next_header().0;
    let stated = match usize::from(header.payload_length()) {
        0 if next != 59 => bytes.len() + snapped,
        len => 40 + len,
    };
    set_length(packet, stated, bytes.len());
    let bytes = &bytes[..stated.min(bytes.len())];
    let mut at = 40;
    while packet.fragment.is_none() {
        let len = match next {
            0 | 43 | 60 | 135 | 139 | 140 => (usize::from(*bytes.get(at + 1)?) + 1) * 8,
            51 => (usize::from(*bytes.get(at + 1)?) + 2) * 4,
            44 => {
                let (place, id) = (be16(bytes, at + 2)?, be32(bytes, at + 4)?);
                let fragment = Fragment { id, offset: place & !7, more: place & 1 == 1 };
                packet.fragment = Some(fragment).filter(|it| it.more || it.offset > 0);
                8
            }
            _ => break,
        };
        next = bytes.get(at..at + len)?[0];
        at += len;
    }
    packet.transport += at as u32;
    packet.endpoints = Endpoints {
        source: u128::from_be_bytes(header.source()),
        destination: u128::from_be_bytes(header.destination()),
        protocol: next,
        ipv6: true,
        ..Endpoints::default()
    };
    Some(())
}

/// Reads the transport header. On `None` it is malformed, and stays part of the payload.
fn transport(bytes: &[u8], packet: &mut Packet) -> Option<Inner> {
    let mut inner = None;
    let (len, ports) = match packet.endpoints.protocol {
        protocol::TCP => {
            let header = TcpHeaderSlice::from_slice(bytes).ok()?;
            (header.slice().len(), (header.source_port(), header.destination_port()))
        }
        protocol::UDP => {
            let header = UdpHeaderSlice::from_slice(bytes).ok()?;
            let (ports, stated) = ((header.source_port(), header.destination_port()), header.length());
            if (8..bytes.len()).contains(&usize::from(stated)) {
                packet.end = packet.transport + u32::from(stated);
            }
            inner = link::udp_tunnel(ports.0, ports.1, &bytes[8..]);
            (8, ports)
        }
        protocol::SCTP if bytes.len() >= 12 => (12, (be16(bytes, 0)?, be16(bytes, 2)?)),
        protocol::ICMP | protocol::ICMPV6 if bytes.len() >= 8 => (8, (0, 0)),
        protocol::SCTP | protocol::ICMP | protocol::ICMPV6 => return None,
        protocol::GRE => return link::gre(bytes).map(Some),
        4 | 41 => return Some(Some((Layer::Ip, 0))),
        137 => return Some(Some((Layer::Mpls, 0))),
        _ => return Some(None),
    };
    packet.payload += len as u32;
    (packet.endpoints.source_port, packet.endpoints.destination_port) = ports;
    Some(inner)
}
