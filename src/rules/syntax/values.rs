//! The small pieces that option values are made of.

use super::Parsed;
use super::text::stray_byte;
use crate::error::excerpt;
use crate::net::app::encoding::hex_digit;
use crate::rules::matching::Compare;

pub(super) fn unexpected<T>(text: &str, wanted: &str) -> Parsed<T> {
    Err(match text.trim() {
        "" => format!("{wanted} is missing"),
        text => format!("`{}` is not {wanted}", excerpt(text.as_bytes())),
    })
}

pub(super) fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

pub(super) fn list(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty())
}

pub(super) fn negation(text: &str) -> (bool, &str) {
    text.trim().strip_prefix('!').map_or((false, text.trim()), |rest| (true, rest.trim_start()))
}

pub(super) fn unquote(text: &str) -> &str {
    text.trim().strip_prefix('"').and_then(|inside| inside.strip_suffix('"')).unwrap_or(text.trim())
}

/// A decimal or `0x` number, which may be followed by `kb`, `mb` or `gb`.
pub(super) fn number<T: TryFrom<i128>>(text: &str) -> Parsed<T> {
    let text = unquote(text);
    let parsed = text.parse::<i128>().ok().or_else(|| {
        let lower = text.to_ascii_lowercase();
        let (sign, digits) = lower.strip_prefix('-').map_or((1, &lower[..]), |digits| (-1, digits));
        if let Some(hex) = digits.strip_prefix("0x") {
            return Some(sign * i128::from(u64::from_str_radix(hex, 16).ok()?));
        }
        let mut units = [("kb", 10), ("mb", 20), ("gb", 30)].into_iter();
        units.find_map(|(unit, shift)| {
            Some(i128::from(lower.strip_suffix(unit)?.trim().parse::<u32>().ok()?) << shift)
        })
    });
    match parsed.map(T::try_from) {
        Some(Ok(number)) => Ok(number),
        Some(Err(_)) => Err(format!("{text} is out of range")),
        None => unexpected(text, "a number"),
    }
}

/// `5`, `!5`, `<5`, `>=5` and so on, or a range. `<=>` includes its ends, and `<>` and `-` do if `inclusive`.
pub(super) fn compare(text: &str, inclusive: bool) -> Parsed<Compare> {
    let (negated, text) = negation(unquote(text));
    let mut ranges = [("<=>", true), ("<>", inclusive), ("-", inclusive)].into_iter();
    let (low, high): (i128, i128) =
        match ranges.find_map(|(mark, inclusive)| Some((text.split_once(mark)?, inclusive))) {
            Some((("", high), _)) if inclusive => (0, number::<u64>(high)?.into()),
            Some(((low, ""), _)) if inclusive => (number::<u64>(low)?.into(), u64::MAX.into()),
            Some(((low, high), inclusive)) => {
                let inset = i128::from(!inclusive);
                (i128::from(number::<i64>(low)?) + inset, i128::from(number::<u64>(high)?) - inset)
            }
            None => {
                let digits = text.trim_start_matches(['<', '>', '=']);
                let bound = i128::from(number::<u64>(digits)?);
                match &text[..text.len() - digits.len()] {
                    "" | "=" | "==" => (bound, bound),
                    "<" => (0, bound - 1),
                    "<=" => (0, bound),
                    ">" => (bound + 1, u64::MAX.into()),
                    ">=" => (bound, u64::MAX.into()),
                    other => return unexpected(other, "a comparison"),
                }
            }
        };
    Ok(match low.max(0) <= high {
        true => Compare { low: low.max(0) as u64, high: high as u64, negated },
        false => Compare { low: 1, high: 0, negated },
    })
}

/// Which of less, equal and greater an operator passes.
pub(super) fn ordering(operator: &str) -> Parsed<[bool; 3]> {
    match operator {
        "!=" => Ok([true, false, true]),
        "<" | "<=" | "=" | "==" | ">=" | ">" => Ok(['<', '=', '>'].map(|mark| operator.contains(mark))),
        _ => unexpected(operator, "a comparison"),
    }
}

/// The text of a `msg`.
pub(super) fn plain_text(text: &str) -> String {
    let (mut plain, mut letters) = (String::with_capacity(text.len()), unquote(text).chars().peekable());
    while let Some(letter) = letters.next() {
        let escaped = letters.next_if(|next| letter == '\\' && ";\"\\:".contains(*next));
        plain.push(escaped.or(stray_byte(letter).map(char::from)).unwrap_or(letter));
    }
    plain
}

/// The bytes of a `content`: text with backslash escapes, and hexadecimal between bars.
pub(super) fn content_bytes(text: &str) -> Parsed<Vec<u8>> {
    let (mut bytes, mut letters) = (Vec::with_capacity(text.len()), text.chars());
    let (mut in_hex, mut high) = (false, None);
    while let Some(mut letter) = letters.next() {
        match letter {
            '|' if high.is_some() => return Err("a hexadecimal byte has only one digit".into()),
            '|' => in_hex = !in_hex,
            ' ' | '\t' | ',' if in_hex => {}
            _ if in_hex => match (u8::try_from(letter).ok().and_then(hex_digit), high.take()) {
                (Some(low), Some(high)) => bytes.push(high << 4 | low),
                (Some(digit), None) => high = Some(digit),
                (None, _) => return unexpected(&letter.to_string(), "a hexadecimal digit"),
            },
            _ => {
                if letter == '\\' {
                    let escaped = letters.next().filter(|escaped| !escaped.is_alphanumeric());
                    letter = escaped
                        .ok_or("a backslash escapes only punctuation; write other bytes as |0d 0a|")?;
                }
                match stray_byte(letter) {
                    Some(byte) => bytes.push(byte),
                    None => bytes.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes()),
                }
            }
        }
    }
    match bytes.len() {
        _ if in_hex => Err("a `|` is not closed".into()),
        0 => Err("it is empty".into()),
        _ => Ok(bytes),
    }
}
