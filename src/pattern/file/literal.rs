//! Byte patterns: one literal a line.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

use super::{PatternSet, add};
use crate::error::{Error, Result, excerpt};

pub(super) fn read(set: &mut PatternSet, content: &[u8], escapes: bool) -> Result<()> {
    let content = without_mark(content);
    let line_end = if memchr::memchr(b'\n', &content).is_some() { b'\n' } else { b'\r' };
    let ends = memchr::memchr_iter(line_end, &content).chain([content.len()]);
    let (mut start, mut scratch) = (0, Vec::new());
    for (number, end) in (1..).zip(ends) {
        let line = &content[start..end];
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        start = end + 1;
        if !line.is_empty() {
            let literal = if escapes { unescape(line, &mut scratch) } else { Ok(line) };
            literal.and_then(|literal| add(set, b"", literal)).map_err(|error| error.at_line(number))?;
        }
    }
    Ok(())
}

/// Drops a byte-order mark, and turns marked UTF-16 into UTF-8. All other bytes are literal, and so
/// are bytes that begin like UTF-16 but hold no ASCII character or line end in that encoding.
fn without_mark(content: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(content) {
        Some((encoding, mark)) if encoding == UTF_8 => Cow::Borrowed(&content[mark..]),
        Some((encoding, mark)) if content.contains(&0) => encoding
            .decode_without_bom_handling_and_without_replacement(&content[mark..])
            .map_or(Cow::Borrowed(content), |text| Cow::Owned(text.into_owned().into_bytes())),
        _ => Cow::Borrowed(content),
    }
}

/// Reads `\xNN`, `\\`, `\n`, `\r` and `\t`.
pub(super) fn unescape<'a>(written: &[u8], literal: &'a mut Vec<u8>) -> Result<&'a [u8]> {
    literal.clear();
    let mut rest = written;
    while let Some(at) = memchr::memchr(b'\\', rest) {
        literal.extend_from_slice(&rest[..at]);
        let (byte, length) = escape(&rest[at + 1..]).ok_or_else(|| {
            let shown = excerpt(&rest[at..rest.len().min(at + 4)]);
            Error::pattern(format_args!(r#""{shown}" is not an escape; write \xNN, \\, \n, \r or \t"#))
        })?;
        literal.push(byte);
        rest = &rest[at + 1 + length..];
    }
    literal.extend_from_slice(rest);
    Ok(literal)
}

/// The byte that the text after a backslash stands for, and how much text that takes.
fn escape(text: &[u8]) -> Option<(u8, usize)> {
    let digit = |letter: u8| char::from(letter).to_digit(16);
    match *text {
        [b'\\', ..] => Some((b'\\', 1)),
        [b'n', ..] => Some((b'\n', 1)),
        [b'r', ..] => Some((b'\r', 1)),
        [b't', ..] => Some((b'\t', 1)),
        [b'x', high, low, ..] => Some(((digit(high)? * 16 + digit(low)?) as u8, 3)),
        _ => None,
    }
}
