//! The TCP state machine, as far as a bystander needs it.

use super::app;
use super::flow::{Flow, Visit};
use super::reassembly::{Accepted, Reassembler};
use super::{Data, Headers, Loss, Place};

const FIN: u8 = 0x01;
const SYN: u8 = 0x02;
const RST: u8 = 0x04;
const ACK: u8 = 0x10;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Phase {
    /// No handshake was seen, and the flow was not picked up.
    #[default]
    Untracked,
    SynSent,
    /// This side sent the SYN-ACK.
    SynReceived(usize),
    Established,
}

#[derive(Default)]
pub(super) struct Connection {
    pub phase: Phase,
    pub streams: [Reassembler; 2],
    pub saw_syn: bool,
    pub closed: bool,
    ended: [bool; 2],
    /// What each side's last data acknowledged.
    last_ack: [u32; 2],
    /// A SYN inside a live connection. It is believed once the peer answers it.
    stray_syn: Option<u32>,
}

impl Connection {
    pub fn cost(&self) -> usize {
        self.streams[0].cost() + self.streams[1].cost()
    }

    pub fn has_data(&self) -> bool {
        self.streams.iter().any(|stream| stream.size() > 1)
    }
}

struct Segment {
    seq: u32,
    ack: u32,
    flags: u8,
}

impl Segment {
    fn new(headers: Headers<'_>) -> Self {
        let word = |at| headers.transport_word(at).unwrap_or_default();
        Self { seq: word(4), ack: word(8), flags: (word(12) >> 16) as u8 }
    }

    fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }
}

impl Flow {
    /// Whether this segment opens a new connection on the same ports.
    pub fn is_replaced_by(&mut self, side: usize, headers: Headers<'_>) -> bool {
        let segment = Segment::new(headers);
        let first = segment.seq.wrapping_add(1);
        if segment.flags & (SYN | RST) != SYN || self.tcp.streams[side].origin() == Some(first) {
            return false;
        }
        let over = self.tcp.closed || self.tcp.ended.contains(&true) || !self.seen[1 - side];
        match self.tcp.phase {
            Phase::Established if over => self.tcp.streams[side].origin().is_some() || self.tcp.closed,
            Phase::Established if segment.has(ACK) => self.tcp.stray_syn == Some(segment.ack),
            Phase::Established => {
                self.tcp.stray_syn = Some(first);
                false
            }
            _ => self.tcp.closed,
        }
    }

    pub fn segment(
        &mut self,
        visit: &mut Visit<'_>,
        side: usize,
        headers: Headers<'_>,
        bytes: &[u8],
        missing: usize,
    ) {
        let (segment, peer) = (Segment::new(headers), 1 - side);
        self.shake_hands(side, &segment, bytes, visit.settings.midstream);
        self.seen[side] = true;
        let open = self.tcp.phase == Phase::Established;
        if open && segment.has(ACK) && self.tcp.streams[peer].first_waiting().is_some() {
            self.release(visit, peer, self.tcp.streams[peer].acknowledged(segment.ack));
        }
        let seq = segment.seq.wrapping_add(segment.has(SYN).into());
        let len = bytes.len() + missing;
        let mut place = Some(Place::Alone(self.delivered[side]));
        if len > 0 && !segment.has(RST) && (open || (segment.has(SYN) && self.tcp.phase != Phase::Untracked))
        {
            // With one side captured, only the acknowledgements show that the other has answered.
            if std::mem::replace(&mut self.tcp.last_ack[side], segment.ack) != segment.ack && !self.seen[peer]
            {
                self.pause(visit, side);
            }
            place = match self.tcp.streams[side].accept(seq, bytes, missing, !open) {
                Accepted::Next { offset, seen } if seen < bytes.len() => {
                    (self.tcp.closed, self.tcp.ended[side]) = (false, false);
                    self.deliver(visit, side, offset, &bytes[seen..], Some(headers).filter(|_| seen == 0));
                    Some(Place::Copy).filter(|_| seen > 0)
                }
                Accepted::Next { .. } | Accepted::Absorbed => Some(Place::Copy),
                Accepted::Late(offset) => {
                    visit.tally.count(Loss::LateSegments);
                    Some(Place::Alone(offset))
                }
            };
        }
        if let Some(place) = place {
            visit.observer.data(&self.context(visit, side), Data { headers: Some(headers), bytes, place });
        }
        if open {
            self.release(visit, side, 0);
        }
        while self.tcp.streams[side].cost() > visit.settings.shard_memory() / 2
            && let Some(first) = self.tcp.streams[side].first_waiting()
        {
            visit.tally.count(Loss::ForcedGaps);
            self.release(visit, side, first);
        }
        if segment.has(FIN) && open {
            self.tcp.streams[side].mark_fin(seq.wrapping_add(len as u32));
        }
        self.wind_down(visit, segment.has(RST) && self.tcp.streams[side].is_near(segment.seq));
    }

    /// A reset only flushes: a forged one must not hide what follows it.
    fn wind_down(&mut self, visit: &mut Visit<'_>, reset: bool) {
        for side in 0..2 {
            if !self.tcp.ended[side] && self.tcp.streams[side].has_ended() {
                self.tcp.ended[side] = true;
                self.end_stream(visit, side);
            }
        }
        let finished = (0..2).all(|side| self.tcp.ended[side] || !self.seen[side]);
        if !self.tcp.closed && (reset || finished) {
            self.tcp.closed = true;
            self.end_streams(visit);
            if finished {
                visit.observer.streams_ended(visit.id);
            }
        }
    }

    fn shake_hands(&mut self, side: usize, segment: &Segment, bytes: &[u8], midstream: bool) {
        let (tcp, peer) = (&mut self.tcp, 1 - side);
        let fresh = self.seen == [false; 2];
        match (segment.flags & (SYN | ACK | RST), tcp.phase) {
            (flags, _) if flags & RST != 0 => {}
            (SYN, Phase::Untracked | Phase::SynSent) => {
                if tcp.phase == Phase::Untracked {
                    self.client = side;
                }
                (tcp.phase, tcp.saw_syn) = (Phase::SynSent, true);
                tcp.streams[side].synchronise(segment.seq.wrapping_add(1));
                if midstream && !bytes.is_empty() {
                    tcp.phase = Phase::Established;
                }
            }
            (SYN, _) => {}
            (flags, Phase::Established) if flags & SYN != 0 && tcp.streams[side].origin().is_none() => {
                tcp.streams[side].synchronise(segment.seq.wrapping_add(1));
            }
            (_, Phase::Established) => {}
            (flags, phase) if flags & SYN != 0 => {
                if phase == Phase::Untracked && (fresh || midstream) {
                    self.client = peer;
                }
                if phase != Phase::Untracked || midstream {
                    tcp.phase = Phase::SynReceived(side);
                    tcp.saw_syn = true;
                    tcp.streams[side].synchronise(segment.seq.wrapping_add(1));
                    tcp.streams[peer].synchronise(segment.ack);
                    if !bytes.is_empty() && midstream {
                        tcp.phase = Phase::Established;
                    }
                }
            }
            // The handshake's last ACK, or data that shows that it was lost to the capture.
            (_, Phase::SynReceived(answerer)) if side != answerer || !bytes.is_empty() || midstream => {
                tcp.phase = Phase::Established;
            }
            // A probe without ACK or data, as a FIN or Xmas scan sends, belongs to no connection.
            (flags, Phase::Untracked | Phase::SynSent)
                if midstream && (flags == ACK || !bytes.is_empty()) =>
            {
                tcp.phase = Phase::Established;
            }
            _ => {}
        }
        if !tcp.saw_syn && tcp.phase == Phase::Established && !tcp.has_data() {
            let sent = if side == 0 { self.key } else { self.key.reversed() };
            match app::sender_is_client(bytes, &sent) {
                Some(true) => self.client = side,
                Some(false) => self.client = peer,
                None => {}
            }
        }
    }
}
