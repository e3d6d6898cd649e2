//! The recent bytes of one TCP stream, and how a rule is tried on them.
//!
//! A rule is tried whenever data arrives, on the new bytes and the [`LOOK_BACK`] before them, so a match is
//! reported at the packet that completes it. What more data could undo (a negation, `endswith`) is tried
//! again when the message ends. Neither depends on where the segments were cut.

use crate::rules::matching::{End, Evaluator, Subject, View};
use crate::rules::rule::{Buffer, Rule};

/// A match may span this many bytes, however they were cut.
const LOOK_BACK: usize = 8 << 10;
/// The most that is kept between two chunks.
pub(crate) const HISTORY: usize = 2 * LOOK_BACK;

/// The rules whose literal was seen, each with the end of the last chunk that had it.
#[derive(Default)]
pub(super) struct Sightings(Vec<(u32, u64)>);

impl Sightings {
    pub fn note(&mut self, rule: u32, end: u64) {
        match self.0.binary_search_by_key(&rule, |entry| entry.0) {
            Ok(at) => self.0[at].1 = end,
            Err(at) => self.0.insert(at, (rule, end)),
        }
    }

    pub fn forget_before(&mut self, offset: u64) {
        self.0.retain(|&(_, end)| end > offset);
    }

    pub fn rules(&self) -> impl Iterator<Item = u32> {
        self.0.iter().map(|entry| entry.0)
    }
}

/// Offsets count from the stream's first byte.
#[derive(Default)]
pub(super) struct Stream {
    bytes: Vec<u8>,
    /// The offset of `bytes[0]`.
    start: u64,
    /// Where the bytes since the last gap began.
    run: u64,
    message: u64,
    chunk: u64,
    in_message: bool,
    /// How far the rules that await a message's end have been tried.
    settled: u64,
    pub pending: Sightings,
    /// The rules that have matched, and the end of the bytes that they used.
    consumed: Vec<(u32, u64)>,
}

/// A subject that is nothing but payload.
struct Payload<'a>(View<'a>);

impl Subject for Payload<'_> {
    fn view(&self, buffer: Buffer, index: &mut usize) -> Option<View<'_>> {
        *index += 1;
        (buffer == Buffer::Payload && *index == 1).then_some(self.0)
    }
}

impl Stream {
    pub fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    /// Where the bytes start that rules have yet to judge for the last time.
    pub fn unjudged(&self) -> u64 {
        if self.in_message { self.message } else { self.end() }
    }

    pub fn append(&mut self, offset: u64, bytes: &[u8]) {
        if offset != self.end() {
            self.restart(offset);
        }
        if self.bytes.len() + bytes.len() > HISTORY && self.bytes.len() > LOOK_BACK {
            let dropped = self.bytes.len() - LOOK_BACK;
            self.bytes.drain(..dropped);
            self.bytes.shrink_to(HISTORY);
            self.start += dropped as u64;
            self.consumed.retain(|&(_, end)| end > self.start);
        }
        if !std::mem::replace(&mut self.in_message, true) {
            (self.message, self.settled) = (offset, offset);
        }
        self.chunk = offset;
        self.pending.forget_before(self.oldest());
        self.bytes.extend_from_slice(bytes);
    }

    /// Forgets the bytes so far, so that nothing is matched across `offset`.
    pub fn restart(&mut self, offset: u64) {
        *self = Self { start: offset, run: offset, message: offset, chunk: offset, ..Self::default() };
    }

    /// The first byte that a match may still use.
    fn oldest(&self) -> u64 {
        self.chunk.saturating_sub(LOOK_BACK as u64).max(self.start)
    }

    /// Where the latest chunk starts.
    pub fn chunk(&self) -> u64 {
        self.chunk
    }

    /// Whether a long message must be judged now, before its bytes leave the window.
    pub fn is_overdue(&self) -> bool {
        self.end() - self.settled >= LOOK_BACK as u64 / 2
    }

    pub fn mark_settled(&mut self, end: End) {
        (self.settled, self.in_message) = (self.end(), end != End::Final);
    }

    pub fn is_in_message(&self) -> bool {
        self.in_message
    }

    /// The bytes of a buffer that starts at `anchor`, of which a match may use those from `from` on.
    fn view(&self, anchor: u64, from: u64, end: End) -> View<'_> {
        let first = anchor.max(self.start);
        let from = from.max(self.oldest()).clamp(first, self.end());
        let bytes = &self.bytes[(first - self.start) as usize..];
        View { bytes, origin: anchor as i64 - first as i64, from: (from - first) as usize, end }
    }

    /// The latest message, for a rule that tests the payload beside an application's fields.
    pub fn message_view(&self) -> View<'_> {
        self.view(self.message, 0, End::Final)
    }

    /// Whether the rule matches bytes from `from` on that it has not matched before.
    pub fn matches(
        &mut self,
        id: u32,
        rule: &Rule,
        mut from: u64,
        end: End,
        evaluator: &mut Evaluator,
    ) -> bool {
        let known = self.consumed.iter().position(|entry| entry.0 == id);
        from = from.max(known.map_or(0, |at| self.consumed[at].1));
        let shape = rule.shape;
        let arriving = end == End::Open;
        let segment = shape.per_segment && arriving;
        let anchors = [
            (segment && (shape.awaits_end || self.chunk != self.message), self.chunk, End::Final),
            (
                (shape.anchored || !arriving) && !(segment && shape.awaits_end && self.chunk == self.message),
                self.message,
                end,
            ),
            // Answers can split what the sender meant as one message.
            (
                arriving && (!shape.anchored || (self.run != self.message && self.run >= self.oldest())),
                self.run,
                end,
            ),
        ];
        let mut matched = false;
        for (_, anchor, end) in anchors.into_iter().filter(|anchor| anchor.0) {
            // All matches in the view are used up, so that none is reported again at a later packet.
            while from < self.end() {
                let view = self.view(anchor, from, end);
                let Some(reach) = evaluator.matches(rule, &Payload(view)) else { break };
                let reach = if reach > view.from { reach } else { view.bytes.len() };
                (matched, from) = (true, self.end() - (view.bytes.len() - reach) as u64);
            }
        }
        match known {
            Some(at) if matched => self.consumed[at].1 = from,
            None if matched => self.consumed.push((id, from)),
            _ => {}
        }
        matched
    }
}
