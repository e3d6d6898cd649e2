//! Patterns as FASTA records.

use super::heading::is_title;
use super::letters::Letters;
use super::text::{Lines, is_blank, is_skipped, trim};
use super::{PatternSet, add, check_length, pieces};
use crate::error::{Error, Result, excerpt};

/// How many lines of title may stand above the first record.
const TITLE_LINES: usize = 10;

pub(super) fn is_fasta(text: &str) -> bool {
    Lines::new(text)
        .filter(|(_, line)| !is_comment(line))
        .take(TITLE_LINES)
        .any(|(_, line)| header(line).is_some())
}

pub(super) fn read(set: &mut PatternSet, text: &str, letters: &Letters) -> Result<()> {
    match pieces::read(set, text, "\n>", |part, piece| read_in_order(part, piece, letters).is_ok()) {
        true => Ok(()),
        false => read_in_order(set, text, letters),
    }
}

fn read_in_order(set: &mut PatternSet, text: &str, letters: &Letters) -> Result<()> {
    let mut record = None;
    let (mut sequence, mut scratch) = (Vec::new(), Vec::new());
    for (number, line) in Lines::new(text) {
        let piece = if record.is_some() && letters.is_plain(line) {
            line.as_bytes()
        } else if let Some(name) = header(line) {
            finish(set, record.replace((number, name)), &sequence)?;
            sequence.clear();
            continue;
        } else if is_comment(line) || (record.is_none() && is_title(line, letters)) {
            continue;
        } else if record.is_none() {
            let shown = excerpt(line.as_bytes());
            return Err(Error::pattern(format_args!("\"{shown}\" stands before the first '>' header"))
                .at_line(number));
        } else {
            letters.clean(line, &mut scratch).map_err(|error| error.at_line(number))?
        };
        sequence.extend_from_slice(piece);
        check_length(&sequence).map_err(|error| error.at_line(number))?;
    }
    finish(set, record, &sequence)
}

#[inline]
fn finish(set: &mut PatternSet, record: Option<(u64, &str)>, sequence: &[u8]) -> Result<()> {
    let Some((number, name)) = record else { return Ok(()) };
    if sequence.is_empty() {
        let shown = excerpt(name.as_bytes());
        return Err(Error::pattern(format_args!("the record \"{shown}\" has no sequence")).at_line(number));
    }
    add(set, name.as_bytes(), sequence).map_err(|error| error.at_line(number))
}

/// The name in a header line. A spreadsheet saves a header that holds a comma in quotes.
#[inline]
fn header(line: &str) -> Option<&str> {
    let description = line.strip_prefix('>').or_else(|| {
        let line = trim(line);
        line.strip_prefix('>').or_else(|| line.strip_prefix("\">")?.strip_suffix('"'))
    })?;
    if description.bytes().fold(true, |all, letter| all & letter.is_ascii_graphic()) {
        return Some(description);
    }
    trim(description).split(is_blank).next()
}

fn is_comment(line: &str) -> bool {
    is_skipped(line) || line.starts_with(';')
}
