//! The `content` keyword.

use super::Value;
use crate::simd::find_pair;

#[derive(Debug, Default)]
pub(crate) struct Content {
    pub bytes: Box<[u8]>,
    /// The positions of the two bytes that a search looks for first.
    rare: [usize; 2],
    pub nocase: bool,
    pub negated: bool,
    pub ends_with: bool,
    pub fast_pattern: bool,
    /// Whether `start` counts from the cursor (`distance`, `within`) or the buffer's start (`offset`, `depth`).
    pub relative: bool,
    pub start: Option<Value>,
    /// How far past `start` a match may end.
    pub span: Option<Value>,
}

impl Content {
    pub fn new(bytes: Vec<u8>, negated: bool) -> Self {
        let rarest = |but| {
            (0..bytes.len()).filter(|&at| Some(at) != but).min_by_key(|&at| Self::commonness(bytes[at]))
        };
        let first = rarest(None);
        let rare = [first, rarest(first)].map(|at| at.unwrap_or(0));
        Self { bytes: bytes.into(), rare, negated, ..Self::default() }
    }

    /// A rough rank of how often a byte occurs in traffic, in either case: from 0 to 5.
    pub fn commonness(byte: u8) -> u8 {
        match byte.to_ascii_lowercase() {
            0 | b' ' | b'e' => 5,
            b't' | b'a' | b'o' | b'i' | b'n' | b's' | b'r' | 0xff => 4,
            b'h' | b'l' | b'd' | b'c' | b'u' | b'm' | b'p' | b'\r' | b'\n' | b'.' | b'/' | b'0' | 1 => 3,
            b'f' | b'g' | b'w' | b'y' | b'b' | b',' | b'"' | b'-' | b'=' | b'<' | b'>' | b':' | b'1' => 2,
            b'!'..=b'~' | 2..=9 => 1,
            _ => 0,
        }
    }

    #[inline]
    fn equals(&self, text: &[u8]) -> bool {
        if self.nocase { text.eq_ignore_ascii_case(&self.bytes) } else { *text == *self.bytes }
    }

    /// Where the first occurrence in `text` ends.
    pub fn find(&self, text: &[u8]) -> Option<usize> {
        let len = self.bytes.len();
        let starts = text.len().checked_sub(len)? + 1;
        let (texts, wanted) =
            (self.rare.map(|at| &text[at..at + starts]), self.rare.map(|at| self.bytes[at]));
        let fits = |start: usize| self.equals(&text[start..start + len]);
        find_pair(texts, wanted, if self.nocase { 0x20 } else { 0 }, fits).map(|start| start + len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_what_a_plain_search_finds() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut text =
            |most| (0..random.usize(1..most)).map(|_| b"aAb@`\0 "[random.usize(..7)]).collect::<Vec<_>>();
        for round in 0..5000 {
            let (content, text) =
                (Content { nocase: round % 2 == 0, ..Content::new(text(5), false) }, text(150));
            let plain = text.windows(content.bytes.len()).position(|window| content.equals(window));
            assert_eq!(content.find(&text), plain.map(|at| at + content.bytes.len()), "{content:?}");
        }
    }
}
