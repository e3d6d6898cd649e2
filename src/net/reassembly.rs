//! Puts one direction of a TCP connection in order.
//!
//! Bytes that were handed on are final. Among waiting segments that overlap, the one that starts first
//! wins, and between equal starts the one that came first: the BSD policy.

use std::collections::BTreeMap;
use std::ops::Range;

/// What a waiting segment's bookkeeping is charged.
const SEGMENT_COST: usize = 96;
/// How many of the latest gaps are remembered, to tell late data from a retransmission.
const GAPS_KEPT: usize = 16;

/// What became of a segment.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Accepted {
    /// It continues the stream at this offset, after this many bytes that were seen before.
    Next { offset: u64, seen: usize },
    /// It waits for earlier bytes, or repeats them.
    Absorbed,
    /// It has bytes that the stream went on without, at this offset.
    Late(u64),
}

#[derive(Default)]
struct Waiting {
    bytes: Vec<u8>,
    /// Its length on the wire.
    len: u64,
}

#[derive(Default)]
pub(super) struct Reassembler {
    /// The sequence number of offset 0.
    origin: Option<u32>,
    /// Whether a SYN fixed the origin.
    synchronised: bool,
    next: u64,
    furthest: u64,
    waiting: BTreeMap<u64, Waiting>,
    cost: usize,
    gaps: Vec<Range<u64>>,
    fin: Option<u64>,
}

impl Reassembler {
    /// Starts the stream at `seq`, unless data has already fixed its start.
    pub fn synchronise(&mut self, seq: u32) {
        if self.furthest == 0 {
            (self.origin, self.synchronised) = (Some(seq), true);
        }
    }

    pub fn origin(&self) -> Option<u32> {
        self.origin
    }

    /// The size that `stream_size` tests, in which the SYN counts.
    pub fn size(&self) -> u64 {
        self.furthest + u64::from(self.origin.is_some())
    }

    pub fn cost(&self) -> usize {
        self.cost
    }

    /// The offset nearest to the stream's present end that has this sequence number.
    pub fn offset_of(&self, seq: u32) -> Option<i64> {
        let next = self.origin?.wrapping_add(self.next as u32);
        Some(self.next as i64 + i64::from(seq.wrapping_sub(next) as i32))
    }

    /// Whether a receiver could take this sequence number for the present one.
    pub fn is_near(&self, seq: u32) -> bool {
        self.offset_of(seq)
            .is_none_or(|at| (self.next as i64 - 1..=self.furthest as i64 + 65_535).contains(&at))
    }

    pub fn mark_fin(&mut self, seq: u32) {
        self.origin.get_or_insert(seq);
        if let Some(at) = self.offset_of(seq).filter(|&at| at >= self.next as i64) {
            self.fin = Some(at as u64);
        }
    }

    pub fn has_ended(&self) -> bool {
        self.fin.is_some_and(|fin| self.next >= fin)
    }

    /// Takes a segment whose last `missing` bytes were not captured. With `hold` it waits even if it is next.
    pub fn accept(&mut self, seq: u32, bytes: &[u8], missing: usize, hold: bool) -> Accepted {
        self.origin.get_or_insert(seq);
        let start = self.offset_of(seq).unwrap_or_default();
        let (captured_end, next) = (start + bytes.len() as i64, self.next as i64);
        let end = captured_end + missing as i64;
        self.furthest = self.furthest.max(end.max(0) as u64);
        if start > next || (hold && start == next) {
            let waiting = self.waiting.entry(start as u64).or_default();
            let added = bytes.get(waiting.bytes.len()..).unwrap_or_default();
            self.cost += added.len() + if waiting.len == 0 { SEGMENT_COST } else { 0 };
            waiting.bytes.extend_from_slice(added);
            waiting.len = waiting.len.max((end - start) as u64);
            return Accepted::Absorbed;
        }
        if end > next {
            self.advance(captured_end.max(next) as u64, end as u64);
            return Accepted::Next { offset: next as u64, seen: ((next - start) as usize).min(bytes.len()) };
        }
        // A keep-alive is one byte just before the stream's end.
        let early = start < 0 && (bytes.len() > 1 || !self.synchronised);
        let range = start.max(0) as u64..captured_end.max(0) as u64;
        let Some(filled) = self.gaps.iter().position(|gap| gap.start < range.end && range.start < gap.end)
        else {
            return if early { Accepted::Late(0) } else { Accepted::Absorbed };
        };
        let gap = self.gaps.remove(filled);
        let left = [gap.start..range.start, range.end..gap.end];
        left.into_iter().filter(|part| !part.is_empty()).for_each(|part| self.remember(part));
        Accepted::Late(range.start)
    }

    /// The offset and bytes of the next waiting segment, if it starts no later than the stream's end or
    /// `give_up_to`.
    pub fn pop(&mut self, give_up_to: u64) -> Option<(u64, Vec<u8>)> {
        loop {
            let first =
                self.waiting.first_entry().filter(|first| *first.key() <= self.next.max(give_up_to))?;
            let (start, Waiting { mut bytes, len }) = first.remove_entry();
            self.cost -= bytes.len() + SEGMENT_COST;
            self.advance(self.next, start.max(self.next));
            let offset = self.next;
            self.advance((start + bytes.len() as u64).max(offset), (start + len).max(offset));
            bytes.drain(..((offset - start) as usize).min(bytes.len()));
            if !bytes.is_empty() {
                return Some((offset, bytes));
            }
        }
    }

    /// How far the peer's `ack` shows that missing bytes will not be sent again. 0 for an absurd one.
    pub fn acknowledged(&self, ack: u32) -> u64 {
        let plausible = |at: &i64| (0..=self.furthest as i64 + (16 << 20)).contains(at);
        self.offset_of(ack).filter(plausible).unwrap_or(0) as u64
    }

    pub fn first_waiting(&self) -> Option<u64> {
        self.waiting.first_key_value().map(|(&start, _)| start)
    }

    /// Moves the end to `to`; the bytes from `captured` on are missing.
    fn advance(&mut self, captured: u64, to: u64) {
        if captured < to {
            self.remember(captured..to);
        }
        self.next = to;
    }

    fn remember(&mut self, gap: Range<u64>) {
        if self.gaps.len() == GAPS_KEPT {
            self.gaps.remove(0);
        }
        self.gaps.push(gap);
    }
}
