//! Gives each rule's best literal to the group of the buffer that it is in.
//!
//! All literals are searched without regard to case.

use hashbrown::HashMap;

use super::header::{Header, Transport};
use super::index::HeaderIndex;
use super::literal::{self, Literal};
use super::matching::Transform;
use super::rule::{Buffer, Rule};
use crate::net::Context;
use crate::net::app::{App, Field};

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
const TCP_TO_CLIENT: usize = 1;
const TCP_TO_SERVER: usize = 2;
const NOT_TCP: usize = 3;
/// What HTTP servers send is most of the work. It is searched for the literals of response bodies as well,
/// so that a body which lies in the stream verbatim needs no search of its own.
const HTTP_TO_CLIENT: usize = 4;

/// Each of those four has a twin for the first bytes of its payloads.
pub(super) const fn openings_of(payload_group: usize) -> usize {
    payload_group + HTTP_TO_CLIENT
}

pub(super) struct Prefilter {
    pub groups: Vec<Group>,
    /// By field and `to_server`, its groups: one for the field as it is, and one for each way to transform it.
    by_field: Vec<[Vec<usize>; 2]>,
    /// The packet and stream rules that have no literal.
    pub direct: HeaderIndex,
    /// Those of them that need a flowbit are filed under it instead.
    pub by_bit: HashMap<u32, Vec<u32>>,
    /// The message rules that have none, each under one of its fields.
    pub direct_by_field: Vec<Vec<u32>>,
    /// By rule, whether its literal is in `file.data`, so that a hit in a stream is one in a body to come.
    pub in_file: Vec<bool>,
}

impl Prefilter {
    /// With `enabled` off, no rule has a literal, and every rule is tried on everything.
    pub fn new(rules: &[Rule], headers: &[Header], enabled: bool) -> Self {
        let mut prefilter = Self {
            groups: (0..=openings_of(HTTP_TO_CLIENT)).map(|_| Group::default()).collect(),
            by_field: vec![[Vec::new(), Vec::new()]; Field::COUNT],
            direct: HeaderIndex::default(),
            by_bit: HashMap::new(),
            direct_by_field: vec![Vec::new(); Field::COUNT],
            in_file: vec![false; rules.len()],
        };
        let mut direct = Vec::new();
        for (id, rule) in (0..).zip(rules) {
            let header = &headers[rule.header as usize];
            let fields = rule.sections.iter().filter_map(|section| match section.buffer {
                Buffer::Field(field) => Some(field),
                _ => None,
            });
            match (
                literal::choose(rule, header).filter(|_| enabled),
                fields.max_by_key(|field| field.is_body()),
            ) {
                (Some(literal), _) => prefilter.add(id, rule, header.transport, &literal),
                (None, Some(field)) => prefilter.direct_by_field[field as usize].push(id),
                (None, None) => match rule.needed_bits().filter(|_| enabled) {
                    Some(bits) => {
                        bits.iter().for_each(|&bit| prefilter.by_bit.entry(bit).or_default().push(id))
                    }
                    None => direct.push(id),
                },
            }
        }
        prefilter.groups.iter_mut().for_each(|group| group.by_text = HashMap::new());
        Self { direct: HeaderIndex::new(&direct, rules, headers), ..prefilter }
    }

    fn add(&mut self, id: u32, rule: &Rule, transport: Transport, literal: &Literal<'_>) {
        let goes = |to_server: bool| rule.to_server.is_none_or(|way| way == to_server);
        let in_responses =
            transport.allows_tcp() && goes(false) && rule.app.is_none_or(|app| app == App::Http);
        let mut groups = Vec::new();
        match literal.section.buffer {
            Buffer::Field(field) => {
                let transforms = &literal.section.transforms[..];
                let transforms =
                    if transforms.iter().all(Transform::keeps_literals) { &[] } else { transforms };
                let ways = [false, true].into_iter().filter(|&to_server| goes(to_server));
                groups.extend(ways.map(|to_server| self.field_group(field, to_server, transforms)));
                self.in_file[id as usize] = field == Field::FileData && transforms.is_empty();
                groups.extend((self.in_file[id as usize] && in_responses).then_some(HTTP_TO_CLIENT));
            }
            _ => {
                groups.extend((transport.allows_tcp() && goes(false)).then_some(TCP_TO_CLIENT));
                groups.extend((transport.allows_tcp() && goes(true)).then_some(TCP_TO_SERVER));
                groups.extend((transport != Transport::TCP).then_some(NOT_TCP));
                groups.extend(in_responses.then_some(HTTP_TO_CLIENT));
                if literal.in_opening {
                    groups.iter_mut().for_each(|group| *group = openings_of(*group));
                }
            }
        }
        groups.into_iter().for_each(|group| self.groups[group].add(&literal.bytes, id));
    }

    fn field_group(&mut self, field: Field, to_server: bool, transforms: &[Transform]) -> usize {
        let known = &mut self.by_field[field as usize][usize::from(to_server)];
        known.iter().copied().find(|&group| self.groups[group].transforms == transforms).unwrap_or_else(
            || {
                known.push(self.groups.len());
                self.groups.push(Group { transforms: transforms.to_vec(), ..Group::default() });
                self.groups.len() - 1
            },
        )
    }

    pub fn payload_group(context: &Context) -> usize {
        match (context.endpoints.is_tcp(), context.to_server, context.app) {
            (false, ..) => NOT_TCP,
            (_, true, _) => TCP_TO_SERVER,
            (_, _, App::Http) => HTTP_TO_CLIENT,
            _ => TCP_TO_CLIENT,
        }
    }

    pub fn field_groups(&self, field: Field, to_server: bool) -> &[usize] {
        &self.by_field[field as usize][usize::from(to_server)]
    }
}
