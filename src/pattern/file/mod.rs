//! Reads patterns from files as people save them, and from single values.

mod fasta;
mod heading;
mod layout;
mod letters;
mod literal;
mod pieces;
mod rows;
mod table;
#[cfg(test)]
mod tests;
mod text;

use super::{MAX_PATTERN_LETTERS, MAX_PATTERNS, PatternSet};
use crate::alphabet::Alphabet;
use crate::error::{Error, Result};
use letters::Letters;
pub(crate) use text::encoding_of;

/// The longest pattern name, in bytes.
const MAX_NAME_BYTES: usize = 10_000;

/// Adds the patterns of a decompressed file. Errors name the line; the caller adds the file.
pub(crate) fn read_file(
    set: &mut PatternSet,
    content: &[u8],
    alphabet: Alphabet,
    escapes: bool,
) -> Result<()> {
    let before = set.len();
    if alphabet == Alphabet::Bytes {
        check_count(content, b'\n')?;
        literal::read(set, content, escapes)?;
    } else {
        let (text, letters) = (text::decode(content)?, Letters::new(alphabet));
        let is_fasta = fasta::is_fasta(&text);
        check_count(text.as_bytes(), if is_fasta { b'>' } else { b'\n' })?;
        match is_fasta {
            true => fasta::read(set, &text, &letters)?,
            false => table::read(set, &text, &letters)?,
        }
    }
    match set.len() > before {
        true => Ok(()),
        false => Err(Error::pattern("the file holds no patterns")),
    }
}

/// Refuses a file of too many lines or records before they fill the memory. Each has one `mark`.
fn check_count(content: &[u8], mark: u8) -> Result<()> {
    if content.len() > MAX_PATTERNS && memchr::memchr_iter(mark, content).count() > MAX_PATTERNS {
        return Err(too_many());
    }
    Ok(())
}

fn too_many() -> Error {
    Error::pattern(format_args!("more patterns than the limit of {MAX_PATTERNS}"))
}

/// Adds one pattern. An empty name leaves it unnamed.
pub(crate) fn read_one(
    set: &mut PatternSet,
    name: &[u8],
    pattern: &[u8],
    alphabet: Alphabet,
    escapes: bool,
) -> Result<()> {
    let mut scratch = Vec::new();
    match alphabet {
        Alphabet::Bytes if escapes => add(set, name, literal::unescape(pattern, &mut scratch)?),
        Alphabet::Bytes => add(set, name, pattern),
        _ if pattern.iter().all(|&letter| alphabet.allows(letter)) => add(set, name, pattern),
        _ => add(set, name, Letters::new(alphabet).clean(&String::from_utf8_lossy(pattern), &mut scratch)?),
    }
}

/// The one way into the set, so that every format meets the same limits.
#[inline]
fn add(set: &mut PatternSet, name: &[u8], letters: &[u8]) -> Result<()> {
    if letters.is_empty() {
        return Err(Error::pattern("the pattern is empty"));
    }
    check_length(letters)?;
    if name.len() > MAX_NAME_BYTES {
        return Err(Error::pattern(format_args!(
            "the name is longer than the limit of {MAX_NAME_BYTES} bytes"
        )));
    }
    if set.len() >= MAX_PATTERNS {
        return Err(too_many());
    }
    set.push(name, letters);
    Ok(())
}

#[inline]
fn check_length(letters: &[u8]) -> Result<()> {
    if letters.len() > MAX_PATTERN_LETTERS {
        return Err(Error::pattern(format_args!(
            "the pattern is longer than the limit of {MAX_PATTERN_LETTERS} letters"
        )));
    }
    Ok(())
}
