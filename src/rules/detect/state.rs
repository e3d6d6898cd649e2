//! What the detector remembers about a flow.

use super::stream::{Sightings, Stream};
use crate::net::app::{App, Field};
use crate::rules::matching::TestOp;
use crate::rules::rule::{FlowChange, FlowTest, Rule};

/// A flowbit or a flowint.
struct Variable {
    name: u32,
    value: Option<u32>,
    /// By side, where the message started in which it last changed. Earlier bytes were judged without it.
    since: [u64; 2],
}

/// The head of a message whose body is still to come.
#[derive(Default)]
pub(super) struct KeptHead {
    pub fields: Vec<(Field, std::ops::Range<usize>)>,
    pub bytes: Vec<u8>,
    /// The rules that its literals named, and that the body could complete.
    pub candidates: Vec<u32>,
}

/// What only a direction that carries data needs.
#[derive(Default)]
pub(super) struct Traffic {
    pub stream: Stream,
    pub head: KeptHead,
    /// The `file.data` rules whose literals the stream had.
    pub in_file: Sightings,
    pub transaction: u32,
    /// The rules that have matched this transaction.
    pub fired: Vec<u32>,
    /// Packet rules that matched lately, with a digest of the segment, so that a retransmission is silent.
    pub segments: Vec<(u32, u64)>,
}

/// One direction.
#[derive(Default)]
pub(super) struct Half {
    /// The rules without a literal that fit it, and the role and protocol that they were chosen for.
    pub direct: Option<(bool, App, std::sync::Arc<Direct>)>,
    /// The once-per-flow rules that have matched.
    pub spent: Vec<u32>,
    pub traffic: Option<Box<Traffic>>,
}

impl Half {
    pub fn traffic(&mut self) -> &mut Traffic {
        self.traffic.get_or_insert_default()
    }
}

/// Rules without a literal.
#[derive(Default)]
pub(super) struct Direct {
    pub all: Vec<u32>,
    /// Those that a packet without payload could match.
    pub without_payload: Vec<u32>,
}

#[derive(Default)]
pub(super) struct FlowState {
    pub halves: [Half; 2],
    variables: Vec<Variable>,
    pub passed: bool,
}

impl FlowState {
    fn variable(&self, name: u32) -> Option<&Variable> {
        self.variables.iter().find(|variable| variable.name == name)
    }

    pub fn set_bits(&self) -> impl Iterator<Item = u32> {
        self.variables.iter().filter(|variable| variable.value.is_some()).map(|variable| variable.name)
    }

    pub fn allows(&self, rule: &Rule) -> bool {
        let value = |name: u32| self.variable(name).and_then(|variable| variable.value).map(u64::from);
        rule.flow_tests.iter().all(|test| match *test {
            FlowTest::Any(ref names, set) => names.iter().any(|&name| value(name).is_some() == set),
            FlowTest::Number(name, compare) => value(name).is_some_and(|value| compare.passes(value)),
            FlowTest::Order(left, right, order) => {
                value(left).is_some_and(|left| TestOp::Order(order).holds(left, value(right).unwrap_or(0)))
            }
        })
    }

    /// The stream offset from which the variables that a rule tests have been as they are now.
    pub fn stable_since(&self, rule: &Rule, side: usize) -> u64 {
        let names = rule.flow_tests.iter().flat_map(|test| match test {
            FlowTest::Any(names, _) => &names[..],
            FlowTest::Number(name, _) | FlowTest::Order(name, ..) => std::slice::from_ref(name),
        });
        names.filter_map(|&name| self.variable(name)).map(|variable| variable.since[side]).max().unwrap_or(0)
    }

    pub fn apply(&mut self, rule: &Rule) {
        for &(name, change) in &rule.flow_changes {
            let since =
                self.halves.each_ref().map(|half| half.traffic.as_ref().map_or(0, |it| it.stream.unjudged()));
            let at = self.variables.iter().position(|variable| variable.name == name).unwrap_or_else(|| {
                self.variables.push(Variable { name, value: None, since: [0; 2] });
                self.variables.len() - 1
            });
            let old = self.variables[at].value;
            let value = match change {
                FlowChange::Set(value) => Some(value),
                FlowChange::Unset => None,
                FlowChange::Toggle => old.xor(Some(1)),
                FlowChange::Add(step) => Some(old.unwrap_or(0).wrapping_add(step as u32)),
            };
            if value != old {
                self.variables[at] = Variable { name, value, since };
            }
        }
    }
}
