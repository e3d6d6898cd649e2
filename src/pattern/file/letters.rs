//! The letters of one written sequence, and how much a piece of text looks like a sequence.

use super::text::{is_blank, is_quote};
use crate::alphabet::Alphabet;
use crate::error::{Error, Result, excerpt};

/// Reads sequences of one alphabet.
pub(super) struct Letters {
    alphabet: Alphabet,
    allowed: [bool; 256],
}

impl Letters {
    pub fn new(alphabet: Alphabet) -> Self {
        Self { alphabet, allowed: std::array::from_fn(|letter| alphabet.allows(letter as u8)) }
    }

    pub fn is_protein(&self) -> bool {
        self.alphabet == Alphabet::Protein
    }

    /// Whether the text is letters of the alphabet and nothing else.
    #[inline]
    pub fn is_plain(&self, text: &str) -> bool {
        // Comparisons become vector instructions and the table does not, so the usual case goes first.
        let only_bases = |group: &[u8; 16]| {
            group.iter().fold(true, |all, &c| all & ((c == b'A') | (c == b'C') | (c == b'G') | (c == b'T')))
        };
        let bytes = text.as_bytes();
        (bytes.last_chunk().is_some_and(only_bases) && bytes.as_chunks().0.iter().all(only_bases))
            || (!bytes.is_empty() && bytes.iter().all(|&letter| self.allowed[letter as usize]))
    }

    /// The letters of `written`, without spaces, quotation marks, and 5' and 3' labels.
    #[inline]
    pub fn clean<'a>(&self, written: &'a str, scratch: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        if self.is_plain(written) {
            return Ok(written.as_bytes());
        }
        scratch.clear();
        for letter in unwrap(written).chars().filter(|&letter| !is_blank(letter)) {
            match letter.is_ascii() && self.allowed[letter as usize] {
                true => scratch.push(letter as u8),
                false => return Err(self.illegal(letter, written)),
            }
        }
        Ok(scratch)
    }

    #[cold]
    fn illegal(&self, letter: char, written: &str) -> Error {
        let shown = excerpt(written.as_bytes());
        if letter == '3' && after_label(unwrap(written), '3').is_some() {
            return Error::pattern(format_args!("\"{shown}\" is written 3' to 5'; write it 5' to 3'"));
        }
        let wanted =
            if self.is_protein() { "an amino-acid letter" } else { "a DNA letter (A, C, G, T, U or IUPAC)" };
        let code = if letter.is_ascii() { String::new() } else { format!(" (U+{:04X})", letter as u32) };
        Error::pattern(format_args!("{letter:?}{code} in \"{shown}\" is not {wanted}"))
    }

    /// The number of letters if the text is a valid sequence, and otherwise 0.
    pub fn count(&self, text: &str) -> usize {
        self.clean(text, &mut Vec::new()).map_or(0, <[u8]>::len)
    }

    /// Whether the text is a sequence or one with a typo, rather than a name, a number or prose.
    pub fn resembles_sequence(&self, text: &str) -> bool {
        let body = || unwrap(text).chars().filter(|&letter| !is_blank(letter));
        let among = |set: &str| body().filter(|letter| set.contains(letter.to_ascii_uppercase())).count();
        let (length, valid) = (body().count(), self.count(text) > 0);
        if !self.is_protein() {
            return valid || (length >= 4 && among("ACGTU") * 10 >= length * 6 && among("ACGTUN") >= 3);
        }
        // Any word is a valid protein, so case and the two rare letters have to tell.
        let (upper, lower) =
            (body().filter(|c| c.is_uppercase()).count(), body().filter(|c| c.is_lowercase()).count());
        let one_case = upper == 0 || lower == 0 || (lower * 4 <= upper && length >= 6);
        let usual = among("ABCDEFGHIJKLMNPQRSTVWXYZ*");
        let prose = lower > upper && text.split(is_blank).count() > 1 && length < 20;
        length > 0 && one_case && !prose && (usual == length || (length >= 6 && usual * 10 >= length * 8))
    }

    /// Whether the text resembles a sequence and is too long to do so by chance.
    pub fn is_convincing(&self, text: &str) -> bool {
        text.len() >= 4
            && self.resembles_sequence(text)
            && !(self.is_protein() && is_lower_case(text) && text.len() < 12)
    }
}

pub(super) fn is_lower_case(text: &str) -> bool {
    !text.chars().any(char::is_uppercase)
}

/// Whether the word opens a sequence written as `5'-ACG TAC-3'`.
pub(super) fn opens_sequence(word: &str) -> bool {
    after_label(word, '5').is_some()
}

/// Whether the word ends a sequence written as `5'-ACG TAC-3'`.
pub(super) fn closes_sequence(word: &str) -> bool {
    before_label(word).is_some()
}

fn unwrap(written: &str) -> &str {
    let is_edge = |letter| is_blank(letter) || is_quote(letter);
    let text = written.trim_start_matches(is_edge);
    let text = after_label(text, '5').unwrap_or(text);
    before_label(text).unwrap_or(text).trim_end_matches(is_edge)
}

fn is_joint(letter: char) -> bool {
    is_blank(letter) || is_quote(letter) || matches!(letter, '-' | '\u{2010}'..='\u{2015}' | '\u{2212}')
}

/// What follows `5'-`. A bare digit is a typo, not a label.
fn after_label(text: &str, digit: char) -> Option<&str> {
    let tail = text.strip_prefix(digit)?;
    tail.starts_with(|letter| is_joint(letter) && !is_blank(letter))
        .then(|| tail.trim_start_matches(is_joint))
}

/// What precedes `-3'`.
fn before_label(text: &str) -> Option<&str> {
    let text = text.trim_end_matches(is_blank);
    let head = text.trim_end_matches(is_quote).strip_suffix('3')?;
    let marked = text.ends_with(is_quote) || head.ends_with(|letter| is_joint(letter) && !is_blank(letter));
    marked.then(|| head.trim_end_matches(is_joint))
}
