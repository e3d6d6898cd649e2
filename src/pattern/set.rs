//! A list of named patterns, as the user wrote them.

use rayon::iter::repeat_n;
use rayon::prelude::*;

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

#[derive(Clone, Copy, Debug, Default)]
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

    /// Adds other sets in order. Fresh pages cost more than the copy, so all threads touch them.
    pub fn append(&mut self, parts: Vec<Self>) {
        let (mut start, first) = (self.text.len(), self.len());
        self.text.par_extend(repeat_n(0, parts.iter().map(|part| part.text.len()).sum()));
        self.entries.par_extend(repeat_n(Entry::default(), parts.iter().map(Self::len).sum()));
        let (mut text, mut entries) = (&mut self.text[start..], &mut self.entries[first..]);
        let mut places = Vec::new();
        for part in &parts {
            let (own_text, own_entries);
            (own_text, text) = text.split_at_mut(part.text.len());
            (own_entries, entries) = entries.split_at_mut(part.len());
            places.push((start, own_text, own_entries));
            start += part.text.len();
        }
        places.into_par_iter().zip(parts).for_each(|((start, text, entries), part)| {
            text.copy_from_slice(&part.text);
            for (place, entry) in entries.iter_mut().zip(part.entries) {
                *place = Entry { start: start + entry.start, ..entry };
            }
        });
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Whether any pattern or name holds this byte.
    pub fn holds(&self, byte: u8) -> bool {
        memchr::memchr(byte, &self.text).is_some()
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
