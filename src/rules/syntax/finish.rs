//! Completes a rule after its last option: groups its tests by buffer, and works out when it must run.

use super::builder::{Builder, Target};
use super::{Dialect, Parsed};
use crate::net::app::FieldSet;
use crate::rules::matching::{Check, JumpFrom, Op};
use crate::rules::rule::{Action, Buffer, HostBit, Rule, Scope, Section, Shape};

impl Builder<'_> {
    pub(super) fn finish(mut self) -> Parsed<Rule> {
        if self.rule.sid == 0 {
            return Err("it has no sid".into());
        }
        let (mut targets, mut fields): (Vec<Target>, _) = (Vec::new(), FieldSet::default());
        for (target, op) in std::mem::take(&mut self.ops) {
            if let Buffer::Field(field) = target.buffer {
                fields.insert(field);
                self.rule.shape.needs_body |= field.is_body();
                field.to_server().map(|to_server| self.direct(to_server)).transpose()?;
            }
            let sections = &mut self.rule.sections;
            match targets.iter().position(|it| *it == target) {
                Some(at) => sections[at].ops.push(op),
                None => {
                    sections.push(Section {
                        buffer: target.buffer,
                        transforms: target.transforms.clone(),
                        ops: vec![op],
                    });
                    targets.push(target);
                }
            }
        }
        let Self { mut rule, dialect, scope, parser, .. } = self;
        let uses = |wanted: fn(Buffer) -> bool| rule.sections.iter().any(|section| wanted(section.buffer));
        let decodes =
            rule.sections.iter().flat_map(|it| &it.ops).any(|op| matches!(op, Op::Base64Decode { .. }));
        if uses(|it| it == Buffer::Base64) && !decodes {
            return Err("option `base64_data`: no `base64_decode` precedes it".into());
        }
        if rule.host_bits.iter().any(HostBit::is_test)
            && (!rule.flow_changes.is_empty() || rule.action == Action::Pass)
        {
            return Err("a rule that tests xbits cannot also pass or change its flow's state".into());
        }
        let needs_packet = rule.checks.iter().any(Check::needs_packet)
            || uses(|it| matches!(it, Buffer::Ipv4Header | Buffer::Ipv6Header | Buffer::TransportHeader(_)));
        rule.shape.has_payload = uses(|it| it == Buffer::Payload);
        (rule.fields, rule.shape.needs_packet) = (fields, needs_packet);
        rule.scope = match scope {
            _ if fields != FieldSet::default() => Scope::Message,
            _ if needs_packet || !rule.shape.has_payload => Scope::Packet,
            _ if !parser.headers[rule.header as usize].transport.allows_tcp() => Scope::Packet,
            scope => scope.unwrap_or(Scope::Stream),
        };
        rule.only_stream = scope == Some(Scope::Stream);
        for section in &mut rule.sections {
            section.ops.shrink_to_fit();
            if section.buffer == Buffer::Payload {
                measure(&section.ops, &mut rule.shape);
            }
        }
        rule.sections.shrink_to_fit();
        // Snort tries every rule on every packet; Suricata only those with a depth or an offset.
        rule.shape.per_segment |= rule.shape.anchored && dialect != Dialect::Suricata;
        rule.shape.per_segment &= !rule.only_stream;
        rule.shape.uses_variables = !self.variables.is_empty();
        if dialect == Dialect::Suricata {
            let is_constant = |check: &Check| matches!(check, Check::App { .. });
            let bare = rule.sections.is_empty() && rule.flow_tests.is_empty() && rule.host_bits.is_empty();
            let unconditional = !self.has_flow_option && rule.to_server.is_none();
            let by_address = rule.checks.is_empty() && rule.app.is_none() && unconditional;
            let by_protocol = !rule.checks.is_empty() && rule.checks.iter().all(is_constant);
            rule.shape.once_per_flow = bare && (by_address || by_protocol);
            rule.shape.passes_stream = rule.scope == Scope::Stream;
            rule.shape.passes_flow =
                rule.shape.once_per_flow || rule.scope == Scope::Message || rule.app.is_some();
        }
        Ok(rule)
    }
}

fn measure(ops: &[Op], shape: &mut Shape) {
    // Until something moves the cursor, "relative" counts from the start too.
    let mut moved = false;
    for op in ops {
        let (relative, placed, awaits_end, moves) = match op {
            Op::Content(it) => {
                let placed = it.start.is_some() || it.span.is_some();
                shape.per_segment |= placed && !it.relative;
                (it.relative, placed, it.negated || it.ends_with, !it.negated)
            }
            Op::Pcre(it) => (it.relative, it.anchored, it.negated || it.looks_ahead, !it.negated),
            Op::HasData { relative, negated, .. } => (*relative, true, *negated, false),
            Op::Size { remaining, .. } => (*remaining, true, true, false),
            Op::Test { read, .. } => (read.relative, true, false, false),
            Op::Jump { read, from, .. } => {
                (read.relative && *from != JumpFrom::Beginning, true, *from == JumpFrom::End, true)
            }
            Op::Extract { read, .. } => (read.relative, true, false, true),
            Op::Base64Decode { relative, .. } => (*relative, true, true, false),
            Op::Asn1 { relative, .. } => (*relative, true, false, false),
            Op::Ber { .. } | Op::FtpBounce | Op::Number(_) | Op::StartsWithAny { .. } => {
                (true, true, false, false)
            }
        };
        shape.anchored |= placed && !(relative && moved);
        shape.awaits_end |= awaits_end;
        moved |= moves;
    }
}
