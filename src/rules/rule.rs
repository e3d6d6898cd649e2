//! A parsed rule.

use std::sync::Arc;

use super::matching::{Check, Compare, Op, Transform};
use crate::net::app::{App, Field, FieldSet};

/// `drop` and `reject` alert, since a capture cannot be blocked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Action {
    #[default]
    Alert,
    Drop,
    Pass,
}

/// What a rule is evaluated on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Scope {
    #[default]
    Packet,
    /// Reassembled TCP, and any payload that belongs to no stream.
    Stream,
    Message,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Buffer {
    Payload,
    Field(Field),
    /// What the last `base64_decode` gave.
    Base64,
    Ipv4Header,
    Ipv6Header,
    /// The header of this IP protocol.
    TransportHeader(u8),
}

/// The tests on one buffer, which share a cursor.
#[derive(Debug)]
pub(super) struct Section {
    pub buffer: Buffer,
    pub transforms: Vec<Transform>,
    pub ops: Vec<Op>,
}

/// A flowbit is a flowint that is either absent or present.
#[derive(Debug)]
pub(super) enum FlowTest {
    /// Any of these is set, or with `false`, unset.
    Any(Vec<u32>, bool),
    Number(u32, Compare),
    /// Against another flowint; the orderings that pass are less, equal and greater.
    Order(u32, u32, [bool; 3]),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum FlowChange {
    Set(u32),
    Unset,
    Toggle,
    Add(i64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Track {
    Source,
    Destination,
    Pair,
    Flow,
    Rule,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RateKind {
    Limit,
    Threshold,
    Both,
    DetectionFilter,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Rate {
    pub kind: RateKind,
    pub track: Track,
    pub count: u64,
    pub seconds: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum HostBitOp {
    IsSet,
    IsNotSet,
    Set,
    Unset,
    Toggle,
}

/// An `xbits` or `hostbits` option.
#[derive(Clone, Copy, Debug)]
pub(super) struct HostBit {
    pub op: HostBitOp,
    pub name: u32,
    pub track: Track,
    pub seconds: u64,
}

impl HostBit {
    pub fn is_test(&self) -> bool {
        matches!(self.op, HostBitOp::IsSet | HostBitOp::IsNotSet)
    }
}

/// How a rule's payload tests depend on where their buffer starts and ends.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Shape {
    pub has_payload: bool,
    /// It counts from the buffer's start.
    pub anchored: bool,
    /// That start may also be a single segment's.
    pub per_segment: bool,
    /// More data could undo a match, so some matches must wait for the message's end.
    pub awaits_end: bool,
    pub needs_body: bool,
    pub needs_packet: bool,
    pub uses_variables: bool,
    /// It tests nothing but addresses or the protocol, and alerts once for each direction of a flow.
    pub once_per_flow: bool,
    /// As a `pass` rule, it lets the rest of the flow through.
    pub passes_flow: bool,
    /// It does so too, if it matches in a stream.
    pub passes_stream: bool,
}

#[derive(Debug, Default)]
#[repr(C)] // What turns most candidates away comes first, in one cache line.
pub(crate) struct Rule {
    pub(super) header: u32,
    pub(super) scope: Scope,
    pub(super) to_server: Option<bool>,
    pub(super) app: Option<App>,
    pub(super) only_stream: bool,
    pub(super) shape: Shape,
    /// Snort 3's `service`, which replaces the ports once a flow's protocol is known.
    pub(super) services: Box<[App]>,
    pub(super) established: Option<bool>,
    pub(super) fields: FieldSet,
    pub(super) sections: Vec<Section>,
    pub(super) checks: Vec<Check>,
    pub(super) flow_tests: Vec<FlowTest>,
    pub(super) flow_changes: Vec<(u32, FlowChange)>,
    pub(super) host_bits: Vec<HostBit>,
    pub(super) rates: Vec<Rate>,
    pub(super) silent: bool,
    pub action: Action,
    pub gid: u32,
    pub sid: u32,
    pub rev: u32,
    pub priority: u32,
    pub message: String,
    pub category: Option<Arc<str>>,
    /// `key value` pairs, separated by commas.
    pub metadata: String,
}

impl Rule {
    /// Flowbits of which one must be set for it to match.
    pub(super) fn needed_bits(&self) -> Option<&[u32]> {
        self.flow_tests.iter().find_map(|test| match test {
            FlowTest::Any(bits, true) => Some(&bits[..]),
            _ => None,
        })
    }
}
