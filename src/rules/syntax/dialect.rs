//! Tells the three dialects apart.

use super::values::split_word;
use super::{buffers, text};

/// The rule language of a file. The dialects differ in meaning as well as spelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// Snort 2: `http_uri` follows its content.
    Snort2,
    /// Snort 3: `http_uri` precedes its content, whose modifiers follow commas.
    Snort3,
    /// Suricata.
    Suricata,
}

/// Enough to outvote a few odd rules.
const VOTES: usize = 200;

/// The dialect that most of a file's first telling rules are written in; without any, Suricata's.
pub(crate) fn detect<'a>(statements: impl Iterator<Item = &'a str>) -> Dialect {
    let votes: Vec<_> = statements.filter_map(evidence).take(VOTES).collect();
    let count = |dialect| votes.iter().filter(|&&vote| vote == dialect).count();
    match (count(Dialect::Suricata), count(Dialect::Snort2), count(Dialect::Snort3)) {
        (0, 0, 0) => Dialect::Suricata,
        // What speaks for Snort 2 is mostly true of Snort 3 as well.
        (suricata, snort2, snort3) if snort3 > suricata && snort3 * 10 > snort2 => Dialect::Snort3,
        (suricata, snort2, _) if snort2 > suricata => Dialect::Snort2,
        _ => Dialect::Suricata,
    }
}

fn evidence(rule: &str) -> Option<Dialect> {
    let (head, body) = rule.split_once('(')?;
    let (protocol, addresses) = split_word(split_word(head).1);
    let (mut vote, mut has_content) = (None, false);
    for (name, value) in text::options(body) {
        match name {
            "content" if !value.ends_with('"') && value.contains(',') => return Some(Dialect::Snort3),
            "content" | "uricontent" => has_content = true,
            "service" | "bufferlen" | "raw_data" | "rem" | "ber_skip" => return Some(Dialect::Snort3),
            _ if buffers::modifier(name).is_some() && !(has_content && value.is_empty()) => {
                return Some(Dialect::Snort3);
            }
            "bsize" | "startswith" | "endswith" | "xbits" | "flowint" | "target" => {
                vote = Some(Dialect::Suricata)
            }
            _ if name.contains(['.', '-']) => vote = Some(Dialect::Suricata),
            "metadata" if ["ruleset ", "-ips ", "service "].iter().any(|mark| value.contains(mark)) => {
                vote = vote.or(Some(Dialect::Snort2));
            }
            _ => {}
        }
    }
    match protocol {
        _ if addresses.is_empty() => Some(Dialect::Snort3),
        "tcp" | "udp" | "icmp" | "ip" => vote,
        _ => vote.filter(|&vote| vote == Dialect::Suricata),
    }
}
