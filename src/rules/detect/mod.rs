//! Detection in two steps: the engines search a batch of traffic for literals, and then only the rules that
//! those name are tried in full. Where a batch ends never changes the result.

mod batch;
mod detector;
mod gate;
mod state;
mod stream;
mod subject;

use std::sync::Arc;

pub(crate) use stream::HISTORY;

use self::batch::{Batch, Kind};
use self::detector::Detector;
use super::RuleSet;
use super::header::Header;
use super::prefilter::Prefilter;
use super::rule::{Rule, Scope};
use crate::alphabet::Alphabet;
use crate::chunk::Bytes;
use crate::engine::{Engines, Matcher, Scanner};
use crate::error::{Error, Result};
use crate::net::app::{App, Field, FieldSet, Message};
use crate::net::{Context, Data, Endpoints, FlowId, Observer, Tally};
use crate::pattern::{Needles, PatternSet, Query};
use crate::stats::Stage;

/// A rule that matched. The [`super::Referee`] decides whether it is an alert.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Match {
    pub endpoints: Endpoints,
    pub number: u64,
    pub time: u64,
    pub rule: u32,
    /// Counted from 1.
    pub transaction: Option<u32>,
    /// The type and code.
    pub icmp: Option<[u8; 2]>,
    pub app: App,
    /// `None` without a flow.
    pub to_server: Option<bool>,
    pub depth: u8,
    /// Whether its bytes came earlier, and the packet only released them.
    pub released: bool,
}

impl Match {
    fn new(rule: u32, context: &Context) -> Self {
        let Context { endpoints, number, time, app, depth, closing, .. } = *context;
        let to_server = context.flow.map(|_| context.to_server);
        Self {
            endpoints,
            number,
            time,
            rule,
            transaction: None,
            icmp: None,
            app,
            to_server,
            depth,
            released: closing,
        }
    }
}

/// A rule set, compiled for the engines. All threads share it.
pub(crate) struct Database<'a> {
    rules: &'a [Rule],
    headers: &'a [Header],
    prefilter: Prefilter,
    /// For each of the prefilter's groups that has literals.
    matchers: Vec<Option<Arc<Matcher>>>,
    /// Whether a rule tests both a message and its packet or payload.
    mixes_scopes: bool,
    /// What the rules read.
    pub fields: FieldSet,
}

impl<'a> Database<'a> {
    pub fn new(set: &'a RuleSet, engines: &Engines, use_literals: bool) -> Result<Self> {
        let (rules, headers) = (&set.rules[..], &set.headers[..]);
        let prefilter = engines.meters.time(Stage::Patterns, || Prefilter::new(rules, headers, use_literals));
        let compile = |literals: &[Vec<u8>]| {
            let mut patterns = PatternSet::default();
            literals.iter().for_each(|literal| patterns.push(b"", literal));
            engines.compile(Needles::new(patterns, Query::exact(Alphabet::Bytes, false))?)
        };
        let groups = prefilter
            .groups
            .iter()
            .map(|group| (!group.literals.is_empty()).then(|| compile(&group.literals)));
        let matchers = groups.map(Option::transpose).collect::<Result<_>>()?;
        let messages = || rules.iter().filter(|rule| rule.scope == Scope::Message);
        let mut fields = messages().fold(FieldSet::default(), |fields, rule| fields.union(rule.fields));
        // The payload that such a rule wants may be in a body, and so it is tried again after one.
        if messages().any(|rule| rule.shape.has_payload) {
            fields.insert(Field::FileData);
        }
        let mixes_scopes = messages().any(|rule| rule.shape.has_payload || rule.shape.needs_packet);
        Ok(Self { rules, headers, prefilter, matchers, mixes_scopes, fields })
    }
}

/// One thread's detection.
pub(crate) struct Inspector<'a> {
    database: &'a Database<'a>,
    scanner: Scanner<'a>,
    batch: Batch,
    /// A batch this large is inspected at once, even in the middle of a packet, as a bomb requires.
    pub limit: usize,
    detector: Detector<'a>,
    /// Room for a lane's text in lower case.
    lowered: Bytes,
    /// The event in the upper half, and a rule in the lower.
    candidates: Vec<u64>,
    /// By literal, the last segment that it was found in, so that repeats cost little.
    last_seen: Vec<u64>,
    segments: u64,
    failure: Option<Error>,
}

impl<'a> Inspector<'a> {
    pub fn new(database: &'a Database<'a>, engines: &'a Engines) -> Self {
        let literals = database.prefilter.groups.iter().map(|group| group.literals.len()).max();
        Self {
            database,
            scanner: Scanner::new(engines),
            batch: Batch::new(&database.prefilter),
            limit: 0,
            detector: Detector::new(database),
            lowered: Bytes::default(),
            candidates: Vec::new(),
            last_seen: vec![0; literals.unwrap_or(0)],
            segments: 0,
            failure: None,
        }
    }

    /// The bytes that wait to be inspected.
    pub fn backlog(&self) -> usize {
        self.batch.size
    }

    /// Inspects all that waits, and gives the matches since the last call. Only between two packets.
    pub fn take_matches(&mut self) -> Result<Vec<Match>> {
        self.inspect();
        self.failure.take().map_or_else(|| Ok(self.detector.judge.verdicts.take()), Err)
    }

    pub fn take_tally(&mut self) -> Tally {
        std::mem::take(&mut self.detector.judge.evaluator.tally)
    }

    fn inspect(&mut self) {
        if let Err(error) = self.find_candidates() {
            self.failure.get_or_insert(error);
        }
        let (mut candidates, mut rules) = (self.candidates.iter().peekable(), Vec::new());
        for (index, event) in (0..).zip(&self.batch.events) {
            rules.clear();
            rules.extend(
                std::iter::from_fn(|| candidates.next_if(|&&it| it >> 32 == index)).map(|&it| it as u32),
            );
            self.detector.event(&self.batch, event, &mut rules);
        }
        self.batch.clear();
    }

    fn find_candidates(&mut self) -> Result<()> {
        self.candidates.clear();
        let groups = self.database.prefilter.groups.iter().zip(&self.database.matchers);
        for ((group, matcher), lane) in groups.zip(&mut self.batch.lanes) {
            let Some(matcher) = matcher.as_ref().filter(|_| !lane.segments.is_empty()) else { continue };
            // The engines ignore case by masking one bit, which makes every run of spaces look like the
            // zeros that many rules have. So they get text that is in lower case already.
            self.lowered.reset(lane.text.len());
            lower_case(&lane.text, &mut self.lowered);
            std::mem::swap(&mut lane.text, &mut self.lowered);
            let scanned = self.scanner.scan(matcher, lane, |hits| {
                for (segment, hits) in lane.by_segment(hits) {
                    let (stamp, event) =
                        (self.segments + 1 + segment as u64, lane.segments[segment].offset << 32);
                    for literal in hits.iter().map(|hit| hit.needle as usize) {
                        if std::mem::replace(&mut self.last_seen[literal], stamp) != stamp {
                            self.candidates
                                .extend(group.rules[literal].iter().map(|&rule| event | u64::from(rule)));
                        }
                    }
                }
                Ok(())
            });
            std::mem::swap(&mut lane.text, &mut self.lowered);
            scanned?;
            self.segments += lane.segments.len() as u64;
        }
        self.candidates.sort_unstable();
        Ok(())
    }

    fn inspect_if_full(&mut self) {
        if self.batch.size >= self.limit {
            self.inspect();
        }
    }
}

fn lower_case(text: &[u8], out: &mut [u8]) {
    crate::simd::accelerated(
        #[inline(always)]
        || out.iter_mut().zip(text).for_each(|(out, byte)| *out = byte.to_ascii_lowercase()),
    );
}

impl Observer for Inspector<'_> {
    fn data(&mut self, context: &Context, data: Data<'_>) {
        self.batch.data(context, data);
        self.inspect_if_full();
    }

    fn pause(&mut self, context: &Context) {
        self.batch.push(context, Kind::Pause);
    }

    fn message(&mut self, context: &Context, message: &Message, body: &[u8]) {
        self.batch.message(context, message, body, &self.database.prefilter);
        self.inspect_if_full();
    }

    fn streams_ended(&mut self, flow: FlowId) {
        self.batch.push(&Context { flow: Some(flow), ..Context::default() }, Kind::StreamsEnded);
    }

    fn close(&mut self, flow: FlowId) {
        self.batch.close(flow);
        self.inspect_if_full();
    }
}
