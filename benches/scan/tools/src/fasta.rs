//! What the peers need of FASTA and of pattern lists.

use std::path::Path;

use anyhow::{Result, ensure};

/// Appends the letters of whole lines in upper case, with a `>` in place of each header.
pub fn push_letters(lines: &[u8], letters: &mut Vec<u8>) {
    let (first, mut start) = (letters.len(), 0);
    for end in memchr::memchr_iter(b'\n', lines).chain([lines.len()]) {
        let line = &lines[start..end];
        letters.extend_from_slice(if line.starts_with(b">") { b">" } else { line });
        start = end + 1;
    }
    letters[first..].make_ascii_uppercase();
}

pub fn reverse_complement(letters: &mut [u8]) {
    letters.reverse();
    // A and T differ in the bits 0x15, and C and G in 0x04; bit 1 tells the pairs apart.
    letters.iter_mut().for_each(|letter| *letter ^= if *letter & 2 == 0 { 0x15 } else { 0x04 });
}

pub fn read_patterns(path: &Path) -> Result<Vec<Vec<u8>>> {
    let list = std::fs::read(path)?;
    let patterns: Vec<_> =
        list.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()).map(Vec::from).collect();
    ensure!(!patterns.is_empty(), "{} holds no patterns", path.display());
    Ok(patterns)
}
