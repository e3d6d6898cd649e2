//! DNS over UDP and TCP.

use super::{Field, Output, Parser, Part, fill};
use crate::net::{Loss, be16};

/// Compression pointers followed for one name. A loop of them ends here.
const MAX_POINTERS: usize = 32;
/// Four times what the standard allows.
const MAX_NAME: usize = 1024;
const MAX_QUESTIONS: u16 = 256;

/// Appends the dotted name at `at`, and gives the position after it.
fn name(message: &[u8], mut at: usize, out: &mut Vec<u8>) -> Option<usize> {
    let (mut end, mut pointers, start) = (None, 0, out.len());
    loop {
        match usize::from(*message.get(at)?) {
            0 => return end.or(Some(at + 1)),
            len @ ..64 if out.len() - start < MAX_NAME => {
                if out.len() > start {
                    out.push(b'.');
                }
                out.extend_from_slice(message.get(at + 1..at + 1 + len)?);
                at += 1 + len;
            }
            0xc0.. if pointers < MAX_POINTERS => {
                end.get_or_insert(at + 2);
                (at, pointers) = (usize::from(be16(message, at)? & 0x3fff), pointers + 1);
            }
            _ => return None,
        }
    }
}

pub(super) fn has_plausible_header(message: &[u8]) -> bool {
    let count = |at| be16(message, at).unwrap_or(u16::MAX);
    message.len() >= 12 && message[2] >> 3 & 15 <= 6 && count(4) <= MAX_QUESTIONS && count(10) < 1024
}

/// A test strict enough for any port: one question of class IN, and records that end with the message.
pub(super) fn is_message(message: &[u8]) -> bool {
    let walk = || {
        let mut scratch = Vec::new();
        let mut at = name(message, 12, &mut scratch)? + 4;
        (be16(message, at - 2)? == 1 && !scratch.is_empty()).then_some(())?;
        for _ in 0..[6, 8, 10].iter().map(|&at| be16(message, at).map(u32::from)).sum::<Option<u32>>()? {
            scratch.clear();
            at = name(message, at, &mut scratch)? + 10;
            at += usize::from(be16(message, at - 2)?);
        }
        Some(at)
    };
    has_plausible_header(message) && be16(message, 4) == Some(1) && walk() == Some(message.len())
}

pub(super) fn parse(bytes: &[u8], transaction: u32, out: &mut Output<'_>) {
    let (Some(flags), Some(questions), 12..) = (be16(bytes, 2), be16(bytes, 4), bytes.len()) else {
        return out.tally.count(Loss::Unparsed);
    };
    let to_server = out.context.to_server;
    out.begin(transaction, Part::Whole).add(Field::DnsOpcode, &[(flags >> 11 & 15) as u8]);
    if to_server && flags & 0x8000 == 0 {
        let (mut at, mut query) = (12, Vec::with_capacity(64));
        for index in 0..questions {
            query.clear();
            let Some(end) = name(bytes, at, &mut query).filter(|_| index < MAX_QUESTIONS) else {
                out.tally.count(Loss::Unparsed);
                break;
            };
            out.message.add(Field::DnsQuery, &query);
            at = end + 4;
        }
    }
    out.send(&[]);
}

/// Messages that each follow their length.
#[derive(Default)]
pub(super) struct OverTcp {
    held: [Vec<u8>; 2],
    messages: u32,
}

impl Parser for OverTcp {
    fn feed(&mut self, mut bytes: &[u8], out: &mut Output<'_>) {
        let held = &mut self.held[out.role()];
        while fill(held, 2, &mut bytes) && fill(held, 2 + usize::from(be16(held, 0).unwrap_or(0)), &mut bytes)
        {
            self.messages = self.messages.wrapping_add(1);
            parse(&held[2..], self.messages, out);
            held.clear();
        }
    }

    fn gap(&mut self, _len: u64, out: &mut Output<'_>) {
        self.end(out);
    }

    fn end(&mut self, out: &mut Output<'_>) {
        if let Some(message) = std::mem::take(&mut self.held[out.role()]).get(2..) {
            self.messages = self.messages.wrapping_add(1);
            parse(message, self.messages, out);
        }
    }

    fn cost(&self) -> usize {
        self.held[0].len() + self.held[1].len()
    }
}
