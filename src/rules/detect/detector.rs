//! Tries the candidate rules on each event of a batch, in order.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::batch::{Batch, Event, Kind};
use super::gate::Gate;
use super::state::{FlowState, Traffic};
use super::subject::{LastPacket, MessageSubject, PacketSubject};
use super::{Database, Match};
use crate::net::app::{Field, FieldSet, Part};
use crate::net::{Context, FlowId, PerFlow, Place};
use crate::rules::matching::{End, Evaluator, PacketView};
use crate::rules::rule::{Action, Rule, Scope};

const SEGMENTS_KEPT: usize = 64;

/// Collects matches, and lets `pass` rules take back those of their packet.
#[derive(Default)]
pub(super) struct Verdicts {
    matches: Vec<Match>,
    /// The packet and flow being inspected, where its matches start, and whether it has been passed.
    current: (u64, Option<FlowId>),
    first: usize,
    passed: bool,
}

impl Verdicts {
    /// Only between two packets.
    pub fn take(&mut self) -> Vec<Match> {
        self.first = 0;
        std::mem::take(&mut self.matches)
    }

    fn enter(&mut self, context: &Context) {
        if self.current != (context.number, context.flow) || context.flow.is_none() {
            (self.current, self.first, self.passed) =
                ((context.number, context.flow), self.matches.len(), false);
        }
    }

    fn record(&mut self, rule: &Rule, found: Match, in_stream: bool, flow: &mut FlowState) {
        flow.apply(rule);
        if rule.action == Action::Pass {
            self.matches.truncate(self.first);
            self.passed = true;
            flow.passed |= rule.shape.passes_flow || (in_stream && rule.shape.passes_stream);
        } else if !self.passed && (!rule.silent || !rule.host_bits.is_empty()) {
            self.matches.push(found);
        }
    }
}

pub(super) struct Detector<'a> {
    flows: PerFlow<FlowState>,
    pub judge: Judge<'a>,
}

/// All that a detector has apart from its flows.
pub(super) struct Judge<'a> {
    rules: &'a [Rule],
    database: &'a Database<'a>,
    gate: Gate<'a>,
    pub evaluator: Evaluator,
    pub verdicts: Verdicts,
    last_packet: LastPacket,
}

impl<'a> Detector<'a> {
    pub fn new(database: &'a Database<'a>) -> Self {
        let (evaluator, verdicts, last_packet) = Default::default();
        let judge = Judge {
            rules: database.rules,
            database,
            gate: Gate::new(database),
            evaluator,
            verdicts,
            last_packet,
        };
        Self { flows: PerFlow::default(), judge }
    }

    /// `candidates` are the rules whose literals are in the event; it is left in any state.
    pub fn event(&mut self, batch: &Batch, event: &Event, candidates: &mut Vec<u32>) {
        let (context, judge) = (&event.context, &mut self.judge);
        let mut no_flow = FlowState::default();
        let flow = context.flow.map_or(&mut no_flow, |id| self.flows.get(id));
        match event.kind {
            Kind::Close => return *flow = FlowState::default(),
            Kind::StreamsEnded => {
                let streams = flow.halves.iter_mut().filter_map(|half| half.traffic.as_mut());
                return streams.for_each(|traffic| traffic.stream.restart(traffic.stream.end()));
            }
            _ if flow.passed => return,
            _ => {}
        }
        judge.gate.enter(context);
        judge.verdicts.enter(context);
        judge.evaluator.source = context.endpoints.source;
        candidates.retain(|&id| judge.gate.may_fit(id, context));
        match event.kind {
            Kind::Data { headers, payload, place } => {
                let packet =
                    headers.map(|it| PacketView { headers: batch.headers(it), payload_len: payload.len() });
                let payload = if place == Place::Encrypted { &[] } else { batch.bytes(payload) };
                judge.data(context, flow, PacketSubject { context, packet, payload }, place, candidates);
            }
            Kind::Message { ref fields, transaction, part, little_endian } => {
                judge.evaluator.dce_little_endian = little_endian;
                judge.message(context, flow, batch, fields.clone(), (transaction, part), candidates);
            }
            _ => judge.settle(context, flow, End::Final, candidates),
        }
    }
}

impl Judge<'_> {
    fn data(
        &mut self,
        context: &Context,
        flow: &mut FlowState,
        subject: PacketSubject<'_>,
        place: Place,
        ids: &mut Vec<u32>,
    ) {
        let (side, rules) = (usize::from(context.side), self.rules);
        let half = &mut flow.halves[side];
        if self.database.mixes_scopes {
            self.last_packet
                .keep(&subject, ids.iter().copied().filter(|&id| rules[id as usize].scope == Scope::Message));
        }
        if let Place::Stream(offset) = place {
            let switched = half.direct.as_ref().is_some_and(|it| it.1.is_known() && it.1 != context.app);
            let Traffic { stream, in_file, .. } = half.traffic();
            if switched {
                stream.restart(offset);
            }
            stream.append(offset, subject.payload);
            for &id in ids.iter().filter(|&&id| rules[id as usize].scope != Scope::Packet) {
                let end = stream.end();
                let in_body = self.database.prefilter.in_file[id as usize];
                (if in_body { &mut *in_file } else { &mut stream.pending }).note(id, end);
            }
            ids.extend(stream.pending.rules());
        }
        self.add_direct(context, flow, !subject.payload.is_empty(), ids);
        let mut next = 0;
        while let Some(&id) = ids.get(next) {
            next += 1;
            let rule = &rules[id as usize];
            let matched = match (rule.scope, place) {
                (Scope::Stream, Place::Stream(_)) => self.in_stream(id, context, flow, End::Open),
                (Scope::Stream, Place::Alone(_)) if !(rule.only_stream && context.endpoints.is_tcp()) => {
                    self.in_packet(id, flow, &subject)
                }
                (Scope::Packet, _) => subject.packet.is_some() && self.in_packet(id, flow, &subject),
                _ => false,
            };
            if matched {
                let icmp = subject.packet.filter(|_| context.endpoints.is_icmp());
                let icmp = icmp.and_then(|packet| packet.headers.transport.first_chunk().copied());
                let in_stream = matches!(place, Place::Stream(_));
                self.record(Match { icmp, ..Match::new(id, context) }, in_stream, flow, ids);
            }
        }
        if matches!(place, Place::Stream(_)) && flow.halves[side].traffic().stream.is_overdue() {
            self.settle(context, flow, End::Cut, ids);
        }
    }

    /// Adds the rules without a literal, and puts all in the order in which they must run.
    fn add_direct(&mut self, context: &Context, flow: &mut FlowState, has_payload: bool, ids: &mut Vec<u32>) {
        ids.extend(self.unlocked(flow));
        let sorted = ids.is_empty();
        let direct = self.gate.direct(context, &mut flow.halves[usize::from(context.side)]);
        ids.extend_from_slice(if has_payload { &direct.all } else { &direct.without_payload });
        if !sorted {
            ids.sort();
            ids.dedup();
        }
    }

    /// The rules without a literal that need one of the flow's set bits.
    fn unlocked(&self, flow: &FlowState) -> impl Iterator<Item = u32> {
        flow.set_bits().filter_map(|bit| self.database.prefilter.by_bit.get(&bit)).flatten().copied()
    }

    /// Records a match. A bit that it sets can unlock rules that run after it.
    fn record(&mut self, found: Match, in_stream: bool, flow: &mut FlowState, ids: &mut Vec<u32>) {
        let rule = &self.rules[found.rule as usize];
        self.verdicts.record(rule, found, in_stream, flow);
        if !rule.flow_changes.is_empty() {
            ids.extend(self.unlocked(flow).filter(|&id| id > found.rule));
            ids.sort();
            ids.dedup();
        }
    }

    fn in_packet(&mut self, id: u32, flow: &mut FlowState, subject: &PacketSubject<'_>) -> bool {
        let (rule, context) = (&self.rules[id as usize], subject.context);
        if !self.gate.admits(id, context, subject.packet, flow)
            || self.evaluator.matches(rule, subject).is_none()
        {
            return false;
        }
        let half = &mut flow.halves[usize::from(context.side)];
        if rule.shape.once_per_flow {
            let first = !half.spent.contains(&id);
            half.spent.extend(first.then_some(id));
            return first;
        }
        if let Some(packet) = subject.packet.filter(|_| context.endpoints.is_tcp() && rule.shape.has_payload)
        {
            let seq = packet.headers.transport_word(4);
            let seen = (id, BuildHasherDefault::<DefaultHasher>::default().hash_one((seq, subject.payload)));
            let segments = &mut half.traffic().segments;
            if segments.contains(&seen) {
                return false;
            }
            segments.drain(..usize::from(segments.len() == SEGMENTS_KEPT));
            segments.push(seen);
        }
        true
    }

    fn in_stream(&mut self, id: u32, context: &Context, flow: &mut FlowState, end: End) -> bool {
        let (rule, side) = (&self.rules[id as usize], usize::from(context.side));
        self.gate.admits(id, context, None, flow) && {
            let from = flow.stable_since(rule, side);
            flow.halves[side].traffic().stream.matches(id, rule, from, end, &mut self.evaluator)
        }
    }

    /// Tries the rules that had to wait for the end of a message.
    fn settle(&mut self, context: &Context, flow: &mut FlowState, end: End, ids: &mut Vec<u32>) {
        let side = usize::from(context.side);
        let Some(traffic) = flow.halves[side].traffic.as_ref().filter(|it| it.stream.is_in_message()) else {
            return;
        };
        ids.clear();
        ids.extend(traffic.stream.pending.rules());
        self.add_direct(context, flow, true, ids);
        let mut next = 0;
        while let Some(&id) = ids.get(next) {
            next += 1;
            let rule = &self.rules[id as usize];
            if rule.scope == Scope::Stream && rule.shape.awaits_end && self.in_stream(id, context, flow, end)
            {
                self.record(Match { released: true, ..Match::new(id, context) }, true, flow, ids);
            }
        }
        flow.halves[side].traffic().stream.mark_settled(end);
    }

    fn message(
        &mut self,
        context: &Context,
        flow: &mut FlowState,
        batch: &Batch,
        fields: std::ops::Range<usize>,
        (transaction, part): (u32, Part),
        ids: &mut Vec<u32>,
    ) {
        let (side, rules, fields) = (usize::from(context.side), self.rules, &batch.fields[fields]);
        let traffic = flow.halves[side].traffic();
        if std::mem::replace(&mut traffic.transaction, transaction) != transaction {
            traffic.fired.clear();
            traffic.head = Default::default();
        }
        let mut present = FieldSet::default();
        for &(field, _) in fields {
            if !present.contains(field) {
                present.insert(field);
                ids.extend_from_slice(&self.database.prefilter.direct_by_field[field as usize]);
            }
        }
        let spans_body =
            |id: &u32| rules[*id as usize].shape.needs_body || rules[*id as usize].shape.has_payload;
        if part == Part::Head {
            traffic.head.keep(batch, fields, ids.iter().copied().filter(spans_body));
        }
        if self.database.mixes_scopes {
            let pending = traffic.stream.pending.rules();
            ids.extend(pending.filter(|&id| rules[id as usize].scope == Scope::Message));
            ids.extend_from_slice(self.last_packet.candidates(context));
        }
        if let (Part::Body { verbatim: true, .. }, Some((_, window))) =
            (part, fields.iter().find(|it| it.0 == Field::FileData))
        {
            // The window ends in the latest chunk, or just before it.
            traffic.in_file.forget_before(traffic.stream.chunk().saturating_sub(window.len() as u64));
            ids.extend(traffic.in_file.rules());
        }
        if let Part::Body { .. } = part {
            ids.extend_from_slice(&traffic.head.candidates);
            ids.retain(spans_body);
            traffic.head.fields.iter().for_each(|(field, _)| present.insert(*field));
        }
        ids.sort_unstable();
        ids.dedup();
        let packet = self.last_packet.subject(context);
        for &id in ids.iter() {
            let rule = &rules[id as usize];
            let Some(traffic) = flow.halves[side].traffic.as_deref() else { break };
            if present.includes(rule.fields)
                && self.gate.admits(id, context, packet.packet, flow)
                && !traffic.fired.contains(&id)
                && self
                    .evaluator
                    .matches(rule, &MessageSubject { batch, fields, part, traffic, packet: &packet })
                    .is_some()
            {
                flow.halves[side].traffic().fired.push(id);
                self.verdicts.record(
                    rule,
                    Match { transaction: Some(transaction), ..Match::new(id, context) },
                    true,
                    flow,
                );
            }
        }
        if let Part::Body { last: true, .. } = part {
            flow.halves[side].traffic().head = Default::default();
        }
    }
}
