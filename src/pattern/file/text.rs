//! Text encodings and line ends.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::error::{Error, Result};

/// How documents that get mistaken for text files begin.
const DOCUMENTS: [(&[u8], &str); 4] = [
    (b"PK\x03\x04", "a spreadsheet, document or zip archive"),
    (b"\xD0\xCF\x11\xE0", "an Excel or Word document"),
    (b"{\\rtf", "rich text"),
    (b"%PDF-", "a PDF"),
];

/// The file as UTF-8 without a byte-order mark. Text that is not Unicode is read as Windows-1252.
pub(super) fn decode(content: &[u8]) -> Result<Cow<'_, str>> {
    let not_text =
        |what| Error::pattern(format_args!("this is {what}; save it as CSV or as plain UTF-8 text"));
    if let Some((_, what)) = DOCUMENTS.iter().find(|(magic, _)| content.starts_with(magic)) {
        return Err(not_text(*what));
    }
    let (encoding, mark) = encoding_of(content);
    let body = &content[mark..];
    let text = match encoding.decode_without_bom_handling_and_without_replacement(body) {
        Some(text) => text,
        None if encoding == UTF_8 => WINDOWS_1252.decode_without_bom_handling(body).0,
        None => return Err(not_text("damaged UTF-16")),
    };
    match memchr::memchr(0, text.as_bytes()) {
        Some(_) => Err(not_text("binary data or UTF-32")),
        None => Ok(text),
    }
}

/// With the length of its byte-order mark. UTF-16 without one shows as a zero in every other byte.
pub(crate) fn encoding_of(content: &[u8]) -> (&'static Encoding, usize) {
    Encoding::for_bom(content).unwrap_or(match content {
        [1..=255, 0, ..] => (UTF_16LE, 0),
        [0, 1..=255, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    })
}

/// White space, and the invisible characters that come along with text copied from the web.
pub(super) fn is_blank(letter: char) -> bool {
    letter.is_whitespace()
        || matches!(letter, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' | '\x1a')
}

/// Straight and curly quotation marks, and what people type for a prime.
pub(super) fn is_quote(letter: char) -> bool {
    "'\"`´‘’“”„′″ʹʼ".contains(letter)
}

pub(super) fn trim(text: &str) -> &str {
    text.trim_matches(is_blank)
}

/// Whether a line is empty, a comment, or the fence of a Markdown block.
pub(super) fn is_skipped(line: &str) -> bool {
    let line = line.trim_start_matches(is_blank);
    // `#1` is a name.
    let is_comment = |rest: &str| !rest.starts_with(|letter: char| letter.is_ascii_digit());
    line.is_empty()
        || ["#", "\"#", "//", "```"].iter().any(|mark| line.strip_prefix(mark).is_some_and(is_comment))
}

/// Lines that end in LF, CRLF or CR, each with its number.
#[derive(Clone)]
pub(super) struct Lines<'a> {
    rest: &'a str,
    number: u64,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, number: 0 }
    }

    /// The text from the next line on.
    pub fn rest(&self) -> &'a str {
        self.rest
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = (u64, &'a str);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.rest.is_empty() {
            return None;
        }
        let end = memchr::memchr2(b'\n', b'\r', self.rest.as_bytes()).unwrap_or(self.rest.len());
        let (line, tail) = self.rest.split_at(end);
        self.rest = tail.strip_prefix("\r\n").or_else(|| tail.get(1..)).unwrap_or_default();
        self.number += 1;
        Some((self.number, line))
    }
}
