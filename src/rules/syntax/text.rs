//! From a file's bytes to statements, and from a rule to its options.

use std::borrow::Cow;

use super::values::split_word;

/// Bytes that are not UTF-8 travel as the private-use characters from here on, so that a `content` saved
/// in another encoding still matches its own bytes.
const STRAY: u32 = 0x10_ff00;

pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let bytes = match crate::pattern::file::encoding_of(bytes) {
        (encoding, mark) if encoding == encoding_rs::UTF_8 => &bytes[mark..],
        (encoding, _) => return encoding.decode(bytes).0,
    };
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().filter_map(|&byte| char::from_u32(STRAY + u32::from(byte))));
    }
    text.into()
}

/// The byte that [`decode`] hid in this character, if any.
pub(super) fn stray_byte(letter: char) -> Option<u8> {
    u32::from(letter).checked_sub(STRAY).map(|byte| byte as u8)
}

/// What a word processor makes of `"`, also as Windows-1252 saves it.
pub(super) const CURLY_QUOTES: [char; 5] = ['“', '”', '„', '\u{10ff93}', '\u{10ff94}'];

pub(super) const ACTIONS: [&str; 12] = [
    "alert",
    "pass",
    "drop",
    "reject",
    "rejectsrc",
    "rejectdst",
    "rejectboth",
    "sdrop",
    "block",
    "log",
    "react",
    "rewrite",
];

fn starts_rule(line: &str) -> bool {
    ACTIONS.iter().any(|action| action.eq_ignore_ascii_case(split_word(line).0))
}

/// Whether a rule's options are closed, which a `)` inside quotes does not do.
fn is_complete(rule: &str) -> bool {
    let Some(before) = rule.strip_suffix(')') else { return false };
    before.trim_end().ends_with(';')
        || before.replace("\\\\", "").replace("\\\"", "").matches('"').count() % 2 == 0
}

/// A comment can follow an option or the whole rule. Elsewhere a `#` is text, as in a reference's URL.
fn without_comment(line: &str) -> &str {
    if !line.contains('#') {
        return line;
    }
    let (mut quoted, mut escaped, mut may_follow) = (false, false, false);
    for (at, letter) in line.bytes().enumerate() {
        match letter {
            _ if std::mem::take(&mut escaped) => {}
            b'#' if may_follow => return line[..at].trim_end(),
            b' ' | b'\t' => {}
            b')' if may_follow => {}
            _ => {
                (quoted, escaped) = (quoted != (letter == b'"'), letter == b'\\');
                let spaced = line.as_bytes().get(at + 1).is_some_and(u8::is_ascii_whitespace);
                may_follow = !quoted && (letter == b';' || (matches!(letter, b'(' | b')') && spaced));
            }
        }
    }
    line
}

/// Each statement with its first line's number. A `\` continues one, and so do a rule's open options.
pub(crate) fn statements(text: &str) -> Vec<(u64, Cow<'_, str>)> {
    let mut statements: Vec<(u64, Cow<'_, str>)> = Vec::new();
    let (mut escaped, mut open, mut comment_end) = (false, false, None);
    let lines = text.split('\n').flat_map(|line| line.trim_end_matches('\r').split('\r'));
    for (number, raw) in (1..).zip(lines) {
        let mut line = raw.trim_start_matches('\u{feff}').trim();
        if !escaped && comment_end.is_none() {
            let opens =
                |&(start, _): &(&str, &str)| line.starts_with(start) && (start == "/*" || line == start);
            comment_end = [("/*", "*/"), ("#begin", "#end")].into_iter().find(opens).map(|marks| marks.1);
        }
        if let Some(end) = comment_end {
            let Some((_, after)) = line.split_once(end) else { continue };
            (line, comment_end) = (after.trim(), None);
        }
        if line.is_empty() || line.starts_with('#') {
            escaped &= !line.is_empty();
            continue;
        }
        line = without_comment(line);
        let continues = line.ends_with('\\');
        match statements.last_mut() {
            Some((_, statement)) if escaped => {
                let line = if continues { &raw.trim_end()[..raw.trim_end().len() - 1] } else { line };
                statement.to_mut().push_str(line);
            }
            Some((_, statement)) if open && !starts_rule(line) => {
                statement.to_mut().extend([" ", line.strip_suffix('\\').unwrap_or(line)]);
            }
            _ => statements.push((number, line.strip_suffix('\\').unwrap_or(line).into())),
        }
        escaped = continues;
        open = statements.last().is_some_and(|(_, it)| starts_rule(it) && !is_complete(it.trim_end()));
    }
    // Beside straight quotes, curly ones may be meant as text.
    for (_, statement) in statements.iter_mut().filter(|(_, it)| !it.is_ascii() && !it.contains('"')) {
        *statement = statement.replace(CURLY_QUOTES, "\"").into();
    }
    statements
}

/// The name and value of each option in the text after a rule's `(`.
pub(crate) fn options(body: &str) -> impl Iterator<Item = (&str, &str)> {
    let body = body.trim_end();
    let mut rest = body.strip_suffix(')').unwrap_or(body);
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|letter: char| letter.is_whitespace() || letter == ';');
        while let Some((_, after)) = rest.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
            rest = after.trim_start();
        }
        if rest.is_empty() {
            return None;
        }
        let (name, after) = rest.split_at(memchr::memchr2(b':', b';', rest.as_bytes()).unwrap_or(rest.len()));
        let value = after.strip_prefix(':').unwrap_or(after).trim_start();
        let opened = value.strip_prefix('!').unwrap_or(value).trim_start().strip_prefix('"');
        let quoted = opened
            .and_then(|inside| Some(value.len() - inside.len() + unescaped(inside, b'"')?))
            .unwrap_or(0);
        let end = unescaped(&value[quoted..], b';').map_or(value.len(), |end| quoted + end);
        rest = &value[end..];
        Some((name.trim_end(), value[..end].trim_end()))
    })
}

/// Where `mark` first stands without a backslash before it.
pub(super) fn unescaped(text: &str, mark: u8) -> Option<usize> {
    let mut at = 0;
    loop {
        at += memchr::memchr2(mark, b'\\', text.as_bytes().get(at..)?)?;
        if text.as_bytes()[at] == mark {
            return Some(at);
        }
        at += 2;
    }
}
