//! Follows the flows of some shards within their caps, and tells an [`Observer`] what they carry.

use super::app::{FieldSet, Message};
use super::flow::{Flow, Visit};
use super::flow_table::{Class, FlowTable};
use super::{Context, Data, FlowId, Loss, Observer, Packet, Place, SHARDS, Tally, protocol};

/// How flows are followed. The caps are totals over all shards.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub midstream: bool,
    pub max_flows: usize,
    pub stream_memory: usize,
    pub max_inflate: usize,
    /// The most that the observer keeps of one stream, which counts towards `stream_memory`.
    pub history: usize,
    pub skip_encrypted: bool,
    /// The fields worth extracting; `None` turns the application layer off.
    pub fields: Option<FieldSet>,
}

impl Settings {
    pub(super) fn shard_memory(&self) -> usize {
        self.stream_memory / SHARDS
    }
}

pub(crate) struct Tracker {
    settings: Settings,
    shards: Vec<FlowTable>,
    message: Message,
    pub tally: Tally,
}

impl Tracker {
    pub fn new(settings: Settings) -> Self {
        let shards = (0..SHARDS).map(|_| FlowTable::default()).collect();
        Self { settings, shards, message: Message::default(), tally: Tally::default() }
    }

    pub fn packet(&mut self, packet: &Packet, shard: u8, data: &[u8], observer: &mut dyn Observer) {
        let (headers, payload) = (packet.headers(data), packet.payload(data));
        let endpoints = packet.endpoints;
        if packet.fragment.is_some() || (endpoints.has_ports() && headers.transport.is_empty()) {
            // A fragment's bytes are inspected as part of its datagram.
            let bytes = if packet.fragment.is_some() { &[] } else { payload };
            let Packet { number, time, depth, .. } = *packet;
            let context = Context { endpoints, number, time, depth, ..Context::default() };
            return observer.data(&context, Data { headers: Some(headers), bytes, place: Place::Alone(0) });
        }
        let index = usize::from(shard);
        while let Some(slot) = self.shards[index].expired(packet.time) {
            self.close(FlowId { shard, slot }, packet.number, observer);
        }
        let id = FlowId { shard, slot: self.slot_for(packet, shard, data, observer) };
        let table = &mut self.shards[index];
        let flow = table.flow(id.slot);
        (flow.last_seen, flow.rebuilt, flow.depth) = (packet.time, packet.rebuilt, packet.depth);
        let (settings, message, tally) = (&self.settings, &mut self.message, &mut self.tally);
        let mut visit = Visit { id, number: packet.number, settings, observer, message, tally };
        match endpoints.protocol {
            protocol::TCP => {
                flow.segment(&mut visit, endpoints.side(), headers, payload, packet.missing as usize)
            }
            _ => flow.datagram(&mut visit, endpoints.side(), headers, payload),
        }
        let (class, cost) = (flow.class(), flow.cost(settings));
        let charged = std::mem::replace(&mut flow.charged, cost);
        table.cost = table.cost + cost - charged;
        table.touch(id.slot, class, packet.time);
        while self.shards[index].cost > self.settings.shard_memory() {
            let table = &self.shards[index];
            let Some(slot) = table.oldest(Class::Stream).or(table.victim().map(|(slot, _)| slot)) else {
                break;
            };
            self.tally.count(Loss::StreamsEvicted);
            self.close(FlowId { shard, slot }, packet.number, observer);
        }
    }

    /// Ends every flow, after the capture's last packet.
    pub fn finish(&mut self, last_packet: u64, observer: &mut dyn Observer) {
        for shard in 0..SHARDS as u8 {
            while let Some((slot, _)) = self.shards[usize::from(shard)].victim() {
                self.close(FlowId { shard, slot }, last_packet, observer);
            }
        }
    }

    fn slot_for(&mut self, packet: &Packet, shard: u8, data: &[u8], observer: &mut dyn Observer) -> u32 {
        let (index, key, side) = (usize::from(shard), packet.endpoints.sent_by(0), packet.endpoints.side());
        if let Some(slot) = self.shards[index].find(&key) {
            let flow = self.shards[index].flow(slot);
            if key.protocol != protocol::TCP || !flow.is_replaced_by(side, packet.headers(data)) {
                return slot;
            }
            self.close(FlowId { shard, slot }, packet.number, observer);
        }
        if self.shards[index].len() >= self.settings.max_flows.div_ceil(SHARDS)
            && let Some((slot, class)) = self.shards[index].victim()
        {
            self.tally.add(Loss::FlowsEvicted, u64::from(class != Class::Closed));
            self.close(FlowId { shard, slot }, packet.number, observer);
        }
        self.shards[index].insert(Flow::new(key, side, packet.time))
    }

    fn close(&mut self, id: FlowId, number: u64, observer: &mut dyn Observer) {
        let mut flow = self.shards[usize::from(id.shard)].remove(id.slot);
        flow.closing = true;
        let (settings, message, tally) = (&self.settings, &mut self.message, &mut self.tally);
        flow.end_streams(&mut Visit { id, number, settings, observer, message, tally });
        observer.close(id);
    }
}
