//! Gives each rule's best literal to the group of the buffer that it is in.
//!
//! A literal only has to be necessary for a match. All are searched without regard to case.

use hashbrown::HashMap;

use super::header::{Header, Transport};
use super::index::{HeaderIndex, narrowest};
use super::matching::{Content, Op, Transform, Value};
use super::rule::{Buffer, Rule, Scope, Section};
use crate::net::Context;
use crate::net::app::Field;

/// Longer literals are cut, since stream chunks must overlap by one byte less than this.
pub(super) const MAX_LITERAL: usize = 32;

/// The literals that one kind of buffer is searched for.
#[derive(Default)]
pub(super) struct Group {
    pub transforms: Vec<Transform>,
    pub literals: Vec<Vec<u8>>,
    /// For each literal, the rules that have it.
    pub rules: Vec<Vec<u32>>,
    by_text: HashMap<Vec<u8>, usize>,
}

impl Group {
    fn add(&mut self, literal: &[u8], rule: u32) {
        let index = *self.by_text.entry_ref(literal).or_insert(self.literals.len());
        if index == self.literals.len() {
            self.literals.push(literal.to_vec());
            self.rules.push(Vec::new());
        }
        self.rules[index].push(rule);
    }
}

/// Group 0 has no literals, and holds the bytes that are not searched.
pub(super) const UNSEARCHED: usize = 0;
/// Payloads: TCP to the client, TCP to the server, and all other protocols.
const PAYLOAD_GROUPS: [usize; 3] = [1, 2, 3];

pub(super) struct Prefilter {
    pub groups: Vec<Group>,
    /// By field and `to_server`, its groups: one for the field as it is, and one for each way to transform it.
    by_field: Vec<[Vec<usize>; 2]>,
    /// The packet and stream rules that have no literal.
    pub direct: HeaderIndex,
    /// The message rules that have none, each under one of its fields.
    pub direct_by_field: Vec<Vec<u32>>,
}

impl Prefilter {
    /// With `enabled` off, no rule has a literal, and every rule is tried on everything.
    pub fn new(rules: &[Rule], headers: &[Header], enabled: bool) -> Self {
        let mut groups: Vec<Group> = (0..=PAYLOAD_GROUPS.len()).map(|_| Group::default()).collect();
        let mut by_field = vec![[Vec::new(), Vec::new()]; Field::COUNT];
        let (mut direct, mut direct_by_field) = (Vec::new(), vec![Vec::new(); Field::COUNT]);
        for (id, rule) in (0..).zip(rules) {
            let header = &headers[rule.header as usize];
            let directions =
                [false, true].into_iter().filter(|&it| rule.to_server.is_none_or(|way| way == it));
            match best_literal(rule, header).filter(|_| enabled) {
                Some((Section { buffer: Buffer::Field(field), transforms, .. }, literal)) => {
                    let transforms =
                        if transforms.iter().all(Transform::keeps_literals) { &[] } else { &transforms[..] };
                    for to_server in directions {
                        let known: &mut Vec<usize> = &mut by_field[*field as usize][usize::from(to_server)];
                        let found =
                            known.iter().copied().find(|&group| groups[group].transforms == transforms);
                        let group = found.unwrap_or_else(|| {
                            known.push(groups.len());
                            groups.push(Group { transforms: transforms.to_vec(), ..Group::default() });
                            groups.len() - 1
                        });
                        groups[group].add(&literal, id);
                    }
                }
                Some((_, literal)) => {
                    let tcp = directions.filter(|_| header.transport.allows_tcp()).map(usize::from);
                    for kind in tcp.chain((header.transport != Transport::TCP).then_some(2)) {
                        groups[PAYLOAD_GROUPS[kind]].add(&literal, id);
                    }
                }
                None => {
                    let fields = rule.sections.iter().filter_map(|section| match section.buffer {
                        Buffer::Field(field) => Some(field),
                        _ => None,
                    });
                    match fields.max_by_key(|field| field.is_body()) {
                        Some(field) => direct_by_field[field as usize].push(id),
                        None => direct.push(id),
                    }
                }
            }
        }
        groups.iter_mut().for_each(|group| group.by_text = HashMap::new());
        Self { groups, by_field, direct: HeaderIndex::new(&direct, rules, headers), direct_by_field }
    }

    pub fn payload_group(context: &Context) -> usize {
        PAYLOAD_GROUPS[if context.endpoints.is_tcp() { context.to_server.into() } else { 2 }]
    }

    pub fn field_groups(&self, field: Field, to_server: bool) -> &[usize] {
        &self.by_field[field as usize][usize::from(to_server)]
    }
}

/// How unlikely some bytes are to occur by chance. A repeated byte says little.
fn rarity(bytes: &[u8]) -> u32 {
    let mut seen = [false; 256];
    let mut worth =
        |byte: u8| match std::mem::replace(&mut seen[usize::from(byte.to_ascii_lowercase())], true) {
            true => 1 + u32::from(Content::commonness(byte) < 5),
            false => 8 - u32::from(Content::commonness(byte)),
        };
    bytes.iter().map(|&byte| worth(byte)).sum()
}

fn best_literal<'a>(rule: &'a Rule, header: &Header) -> Option<(&'a Section, Vec<u8>)> {
    let mut best: Option<(u32, &Section, &[u8])> = None;
    for section in &rule.sections {
        for op in &section.ops {
            let Op::Content(content @ Content { negated: false, .. }) = op else { continue };
            let mut bytes = &content.bytes[..];
            if section.transforms.iter().all(Transform::keeps_literals) {
                for _ in section.transforms.iter().filter(|&it| *it == Transform::DotPrefix) {
                    bytes = bytes.strip_prefix(b".").unwrap_or(bytes);
                }
            }
            // In bulk data a short literal hits so often that trying its rule directly is cheaper.
            let pinned = !content.relative && matches!(content.span, Some(Value::Fixed(..=256)));
            let shortest = match section.buffer {
                Buffer::Payload if rule.scope == Scope::Message => 3,
                Buffer::Payload if pinned || narrowest(rule, header).is_some() => 4,
                Buffer::Payload => 3,
                Buffer::Field(field) if field.is_body() => 4,
                Buffer::Field(_) => 1,
                _ => usize::MAX,
            };
            if bytes.len() < shortest {
                continue;
            }
            // These fields have few values, so even a long literal in them is in most messages.
            let dull =
                [Field::Method, Field::StatusCode, Field::StatusMessage, Field::Protocol, Field::Connection];
            let score = match section.buffer {
                _ if content.fast_pattern && bytes.len() >= 4 => u32::MAX,
                Buffer::Field(field) if dull.contains(&field) => 1,
                Buffer::Field(Field::HeaderNames | Field::ContentType | Field::Accept) => {
                    2 + rarity(bytes) / 8
                }
                _ => 2 + rarity(bytes),
            };
            if best.is_none_or(|best| score > best.0) {
                best = Some((score, section, bytes));
            }
        }
    }
    let (_, section, bytes) = best?;
    let windows = bytes.windows(bytes.len().min(MAX_LITERAL));
    let step = (bytes.len() / 16).max(1);
    Some((section, windows.rev().step_by(step).max_by_key(|window| rarity(window))?.to_ascii_lowercase()))
}
