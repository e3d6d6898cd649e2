//! A list of named patterns, as the user wrote them.

/// The longest pattern, in letters.
pub(crate) const MAX_PATTERN_LETTERS: usize = 100_000;
/// The most patterns in one search.
pub(crate) const MAX_PATTERNS: usize = 100_000_000;

/// Patterns in list order. Names and letters lie end to end in one allocation, so that ten million
/// patterns cost no more than their text.
#[derive(Clone, Debug, Default)]
pub(crate) struct PatternSet {
    text: Vec<u8>,
    entries: Vec<Entry>,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    start: usize,
    name_len: u32,
    len: u32,
}

impl PatternSet {
    /// Adds a pattern whose letters the caller has checked. With an empty name it is its own name.
    pub fn push(&mut self, name: &[u8], letters: &[u8]) {
        self.entries.push(Entry {
            start: self.text.len(),
            name_len: name.len() as u32,
            len: letters.len() as u32,
        });
        self.text.extend_from_slice(letters);
        self.text.extend_from_slice(name);
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    #[inline]
    pub fn letters(&self, pattern: usize) -> &[u8] {
        let entry = self.entries[pattern];
        &self.text[entry.start..][..entry.len as usize]
    }

    #[inline]
    pub fn name(&self, pattern: usize) -> &[u8] {
        let entry = self.entries[pattern];
        match entry.name_len {
            0 => self.letters(pattern),
            name_len => &self.text[entry.start + entry.len as usize..][..name_len as usize],
        }
    }
}
