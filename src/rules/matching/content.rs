//! The `content` keyword.

use super::Value;

#[derive(Debug, Default)]
pub(crate) struct Content {
    pub bytes: Box<[u8]>,
    /// The position of the byte that a search looks for first.
    rare: usize,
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
        let rare = (0..bytes.len()).min_by_key(|&at| Self::commonness(bytes[at])).unwrap_or(0);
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
        let slack = text.len().checked_sub(len)?;
        let fits = |&start: &usize| self.equals(&text[start..start + len]);
        let (places, rare) = (&text[self.rare..=self.rare + slack], self.bytes[self.rare]);
        let start = if slack == 0 {
            Some(0).filter(fits)
        } else if self.nocase && rare.is_ascii_alphabetic() {
            memchr::memchr2_iter(rare | 0x20, rare & !0x20, places).find(fits)
        } else if !self.nocase && len > 1 && slack > 256 {
            memchr::memmem::find(text, &self.bytes)
        } else {
            memchr::memchr_iter(rare, places).find(fits)
        };
        start.map(|start| start + len)
    }
}
