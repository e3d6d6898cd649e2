//! Counts of everything that was not inspected in full, so that nothing is lost silently.

use std::collections::BTreeMap;

use crate::error::Error;

/// A reason why some traffic was not inspected in full.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Loss {
    UnknownLink(u32),
    Malformed,
    TooDeep,
    Snapped,
    FragmentsIncomplete,
    FragmentsDropped,
    FlowsEvicted,
    StreamsEvicted,
    Gaps,
    ForcedGaps,
    LateSegments,
    Unparsed,
    LongHeader,
    TooMany(&'static str),
    BadEncoding,
    InflationCap,
    PcreLimit,
    BacktrackLimit,
    CountersEvicted,
}

impl Loss {
    fn wording(self) -> String {
        let text = match self {
            Self::UnknownLink(link) => return format!("packets of unknown link type {link}, not inspected"),
            Self::Malformed => "malformed packets, inspected only as far as they could be decoded",
            Self::TooDeep => "packets inside more than 8 tunnels, whose inner layers were not inspected",
            Self::Snapped => "packets cut by the snap length, inspected as far as they go",
            Self::FragmentsIncomplete => "fragmented datagrams that were never completed or inspected",
            Self::FragmentsDropped => "fragmented datagrams dropped uninspected at --fragment-memory",
            Self::FlowsEvicted => "flows forgotten early at --max-flows",
            Self::StreamsEvicted => "flows forgotten early at --stream-memory",
            Self::Gaps => "gaps in TCP streams, which nothing is matched across",
            Self::ForcedGaps => "holes in TCP streams given up on at --stream-memory",
            Self::LateSegments => "TCP segments too late for their stream, inspected on their own",
            Self::Unparsed => "application messages that could not be parsed, left to the stream rules",
            Self::LongHeader => "application headers over 256 KiB, whose rest was left to the stream rules",
            Self::TooMany(what) => return format!("{what} past their limit, not inspected in full"),
            Self::BadEncoding => "compressed bodies that could not be decoded to their end",
            Self::InflationCap => "compressed bodies inspected only up to --max-inflate or --stream-memory",
            Self::PcreLimit => "pcre searches abandoned at --pcre-limit",
            Self::BacktrackLimit => "rule evaluations abandoned after 100,000 steps",
            Self::CountersEvicted => "threshold counters and xbits forgotten early, at a million of either",
        };
        text.to_owned()
    }
}

/// How often each [`Loss`] happened.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tally(BTreeMap<Loss, u64>);

impl Tally {
    pub fn count(&mut self, loss: Loss) {
        self.add(loss, 1);
    }

    pub fn add(&mut self, loss: Loss, times: u64) {
        if times > 0 {
            *self.0.entry(loss).or_default() += times;
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(loss, times)| self.add(loss, times));
    }

    /// A line for each kind of loss that happened.
    pub fn warnings(&self, input: &str) -> impl Iterator<Item = Error> {
        self.0.iter().map(move |(loss, times)| {
            Error::input(format_args!("{input}: warning: {}: {times}", loss.wording()))
        })
    }
}
