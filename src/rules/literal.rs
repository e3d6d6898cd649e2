//! Chooses the literal that stands for a rule in the prefilter.
//!
//! A literal only has to be necessary for a match, so the choice changes speed and nothing else.

use super::header::Header;
use super::index::narrowest;
use super::matching::{Content, Op, Transform, Value};
use super::rule::{Buffer, Rule, Scope, Section};
use crate::net::app::Field;

/// Longer literals are cut, since stream chunks must overlap by one byte less than this.
pub(super) const MAX_LITERAL: usize = 32;
/// The first bytes of a payload, in which even two-byte literals can be searched for cheaply.
pub(super) const OPENING: usize = 64;
/// In bulk data, a shorter literal hits often and slows the search for all the others.
const GOOD_IN_BULK: usize = 8;

pub(super) struct Literal<'a> {
    pub section: &'a Section,
    /// In lower case.
    pub bytes: Vec<u8>,
    /// Whether it is to be sought only in a payload's opening.
    pub in_opening: bool,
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

/// A section's contents that must be present, each with whether it must end within the opening.
fn contents(section: &Section) -> impl Iterator<Item = (&Content, bool)> {
    // The furthest that the cursor can be, while that is known.
    let mut furthest = Some(0i64);
    section.ops.iter().filter_map(move |op| match op {
        Op::Content(content) if !content.negated => {
            let base = if content.relative { furthest } else { Some(0) };
            furthest = match (base, content.start.unwrap_or(Value::Fixed(0)), content.span) {
                (Some(base), Value::Fixed(start), Some(Value::Fixed(span))) => {
                    base.checked_add(start).and_then(|start| start.checked_add(span))
                }
                _ => None,
            };
            Some((content, furthest.is_some_and(|end| end <= OPENING as i64)))
        }
        Op::Content(_) | Op::Test { .. } | Op::HasData { .. } | Op::Size { .. } => None,
        _ => {
            furthest = None;
            None
        }
    })
}

/// `None` if the rule is better tried directly.
pub(super) fn choose<'a>(rule: &'a Rule, header: &Header) -> Option<Literal<'a>> {
    let mut best: Option<(u32, &Section, &[u8], bool)> = None;
    let mut fails_at_once = false;
    for section in &rule.sections {
        for (content, pinned) in contents(section) {
            let mut bytes = &content.bytes[..];
            if section.transforms.iter().all(Transform::keeps_literals) {
                for _ in section.transforms.iter().filter(|&it| *it == Transform::DotPrefix) {
                    bytes = bytes.strip_prefix(b".").unwrap_or(bytes);
                }
            }
            // These fields have few values, so even a long literal in them is in most messages.
            let dull =
                [Field::Method, Field::StatusCode, Field::StatusMessage, Field::Protocol, Field::Connection];
            let in_bulk = is_bulk(section.buffer);
            let weak = in_bulk && bytes.len() < GOOD_IN_BULK;
            let in_opening = weak && pinned && section.buffer == Buffer::Payload;
            fails_at_once |= pinned && in_bulk && bytes.len() > 1 && !in_opening;
            let narrow = || rule.scope != Scope::Message && narrowest(rule, header).is_some();
            let score = match section.buffer {
                _ if bytes.len() < 1 + usize::from(in_bulk) => continue,
                _ if in_opening => 20 + rarity(bytes).min(20),
                _ if weak
                    && (bytes.len() < 3
                        || (bytes.len() < 4 && (section.buffer != Buffer::Payload || narrow()))) =>
                {
                    continue;
                }
                _ if weak => 2 + rarity(bytes) / 2 + 4 * u32::from(content.fast_pattern),
                Buffer::Payload | Buffer::Field(_) if content.fast_pattern && bytes.len() >= 4 => u32::MAX,
                Buffer::Field(field) if dull.contains(&field) => 1,
                Buffer::Field(Field::HeaderNames | Field::ContentType | Field::Accept) => {
                    2 + rarity(bytes) / 8
                }
                Buffer::Payload | Buffer::Field(_) => 2 + rarity(bytes),
                _ => continue,
            };
            if best.is_none_or(|best| score > best.0) {
                best = Some((score, section, bytes, in_opening));
            }
        }
    }
    let (_, section, bytes, in_opening) = best?;
    let seldom_runs = rule.needed_bits().is_some()
        || (rule.scope != Scope::Message && avoids_the_web(rule, header))
        || (rule.shape.needs_body && fails_at_once);
    if seldom_runs && is_bulk(section.buffer) && !in_opening && bytes.len() < GOOD_IN_BULK {
        return None;
    }
    // Indentation and padding are everywhere, and slow the search even as part of a longer literal.
    let is_run = |at: usize| {
        bytes[at.saturating_sub(2)..(at + 3).min(bytes.len())]
            .windows(3)
            .any(|it| it[0] == it[1] && it[1] == it[2])
    };
    let (mut start, mut longest) = (0, 0..0);
    for (at, &byte) in bytes.iter().enumerate() {
        if is_padding(byte) && is_run(at) {
            start = at + 1;
        } else if at + 1 - start > longest.len() {
            longest = start..at + 1;
        }
    }
    let bytes = if longest.len() >= GOOD_IN_BULK { &bytes[longest] } else { bytes };
    let windows = bytes.windows(bytes.len().min(MAX_LITERAL)).rev().step_by((bytes.len() / 16).max(1));
    let bytes = windows.max_by_key(|window| rarity(window))?.to_ascii_lowercase();
    Some(Literal { section, bytes, in_opening })
}

/// Of the letters only A pads, being base64's zero.
fn is_padding(byte: u8) -> bool {
    Content::commonness(byte) >= 2 && (!byte.is_ascii_alphabetic() || byte.eq_ignore_ascii_case(&b'a'))
}

fn is_bulk(buffer: Buffer) -> bool {
    matches!(buffer, Buffer::Payload | Buffer::Field(Field::FileData))
}

/// Whether the rule is indexed under ports or addresses that little traffic has.
fn avoids_the_web(rule: &Rule, header: &Header) -> bool {
    narrowest(rule, header).is_some_and(|(_, set)| !set.contains(80) && !set.contains(443))
}
