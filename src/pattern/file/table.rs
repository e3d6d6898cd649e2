//! Patterns one a line, alone or in a table with names.

use super::heading::{heading, is_data};
use super::layout::{self, Layout};
use super::letters::{Letters, is_lower_case};
use super::rows::{Row, Rows, Separator};
use super::text::{Lines, is_skipped, trim};
use super::{PatternSet, add, pieces};
use crate::error::{Error, Result, excerpt};

/// How many rows decide the separator and the columns.
const SAMPLE_ROWS: usize = 200;

pub(super) fn read(set: &mut PatternSet, text: &str, letters: &Letters) -> Result<()> {
    let mut lines = Lines::new(text);
    let separator = take_hint(&mut lines).unwrap_or_else(|| detect_separator(&lines, letters));
    let sample = sample(&lines, separator, letters);
    if sample.is_empty() {
        return Ok(());
    }
    let layout = layout::detect(&sample, separator, letters)?;
    let table = Table { layout, separator, letters };
    while lines.clone().next().is_some_and(|(number, _)| number < table.layout.first_line) {
        lines.next();
    }
    // A quoted cell can hold a line end, so such a table cannot be cut at one.
    let can_cut = memchr::memchr(b'"', lines.rest().as_bytes()).is_none();
    let read_piece = |part: &mut PatternSet, piece: &str| table.add_rows(part, Lines::new(piece)).is_ok();
    match can_cut && pieces::read(set, lines.rest(), "\n", read_piece) {
        true => Ok(()),
        false => table.add_rows(set, lines),
    }
}

/// Takes lines for as long as they need no splitting or cleaning, which in a list of k-mers is all of them.
fn add_plain_lines(set: &mut PatternSet, lines: &mut Lines, letters: &Letters) -> Result<()> {
    let mut ahead = lines.clone();
    while let Some((number, line)) = ahead.next().filter(|(_, line)| letters.is_plain(line)) {
        add(set, b"", line.as_bytes()).map_err(|error| error.at_line(number))?;
        *lines = ahead.clone();
    }
    Ok(())
}

/// Excel's `sep=;` line.
fn take_hint(lines: &mut Lines) -> Option<Separator> {
    let (_, line) = lines.clone().next()?;
    let (key, value) = line.trim_matches('"').split_once('=')?;
    let byte = value.bytes().next().filter(|byte| byte.is_ascii() && key.eq_ignore_ascii_case("sep"))?;
    lines.next();
    Some(if byte == b' ' { Separator::Spaces } else { Separator::Byte(byte) })
}

/// Of the separators that the rows use, the one that sets free the longest sequences.
fn detect_separator(lines: &Lines, letters: &Letters) -> Separator {
    let mut best = (Separator::Spaces, 0);
    for byte in *b"\t;,|" {
        let head = lines.clone().map(|(_, line)| line).filter(|line| !is_skipped(line));
        let used: Vec<bool> = head.take(SAMPLE_ROWS).map(|line| line.contains(char::from(byte))).collect();
        if used.last() != Some(&true) && used.iter().filter(|&&used| used).count() * 2 <= used.len() {
            continue;
        }
        let longest = |row: &Row| {
            let cells = row.cells().filter(|cell| letters.resembles_sequence(cell));
            cells.map(|cell| letters.count(cell)).max().unwrap_or(0)
        };
        let score = 1 + sample(lines, Separator::Byte(byte), letters).iter().map(longest).sum::<usize>();
        if score > best.1 {
            best = (Separator::Byte(byte), score);
        }
    }
    best.0
}

fn sample(lines: &Lines, separator: Separator, letters: &Letters) -> Vec<Row> {
    // Judging a cell is slow beside reading it, so very long rows end the sample early.
    const SAMPLE_BYTES: usize = 1 << 18;
    let (mut rows, mut row, mut sample) =
        (Rows::new(lines.clone(), separator, letters), Row::default(), Vec::new());
    while sample.len() < SAMPLE_ROWS && rows.read(&mut row) {
        sample.push(row.clone());
        if lines.rest().len() - rows.lines.rest().len() > SAMPLE_BYTES {
            break;
        }
    }
    sample
}

struct Table<'a> {
    layout: Layout,
    separator: Separator,
    letters: &'a Letters,
}

impl Table<'_> {
    fn add_rows(&self, set: &mut PatternSet, lines: Lines) -> Result<()> {
        let is_list = self.layout.sequence == 0 && self.layout.width == 1 && self.layout.header.is_none();
        let mut rows = Rows::new(lines, self.separator, self.letters);
        let (mut row, mut scratch) = (Row::default(), Vec::new());
        while rows.read(&mut row) {
            self.add_row(set, &row, &mut scratch).map_err(|error| error.at_line(row.line))?;
            if is_list {
                add_plain_lines(set, &mut rows.lines, self.letters)?;
            }
        }
        Ok(())
    }

    fn add_row(&self, set: &mut PatternSet, row: &Row, scratch: &mut Vec<u8>) -> Result<()> {
        let Layout { sequence, name, ref header, .. } = self.layout;
        if header.as_ref().is_some_and(|header| header.cells().eq(row.cells())) {
            return Ok(());
        }
        self.check_quotes(row)?;
        if row.width() == 1
            && sequence > 0
            && !self.letters.is_protein()
            && is_data(row.cell(0), self.letters)
        {
            return add(set, b"", self.letters.clean(row.cell(0), scratch)?);
        }
        if !row.cell(sequence).contains(|letter: char| letter.is_alphanumeric() || letter == '*')
            && self.is_furniture(row)
        {
            return Ok(());
        }
        if row.cell(sequence).is_empty() {
            return Err(Error::pattern(format_args!(
                "\"{}\" has no sequence in column {}; if the row is no pattern, start it with #",
                excerpt(row.joined().as_bytes()),
                sequence + 1
            )));
        }
        let letters = self.letters.clean(row.cell(sequence), scratch)?;
        self.check_split(row)?;
        add(set, name.map_or("", |column| row.cell(column)).as_bytes(), letters)
    }

    /// Whether a row without a sequence is a ruled line, units or a total, and so stands for no pattern.
    fn is_furniture(&self, row: &Row) -> bool {
        let Some(name) = self.layout.name.map(|column| row.cell(column)) else { return false };
        let nameless = !name.contains(char::is_alphanumeric) || name.eq_ignore_ascii_case("total");
        nameless && !row.cells().any(|cell| self.letters.count(cell) > 0 && is_data(cell, self.letters))
    }

    /// A stray separator inside a sequence would cut it short.
    fn check_split(&self, row: &Row) -> Result<()> {
        let Layout { sequence, width, ref header, .. } = self.layout;
        let spaces = self.separator == Separator::Spaces;
        let width = if spaces { width } else { width.max(header.as_ref().map_or(0, Row::width)) };
        let is_piece = |cell: &str| {
            let same_case = is_lower_case(cell) == is_lower_case(row.cell(sequence));
            same_case && self.letters.resembles_sequence(cell) && heading(cell).is_none()
        };
        let beside =
            [row.cell(sequence + 1), if sequence > 0 && spaces { row.cell(sequence - 1) } else { "" }];
        if row.width() > width && beside.into_iter().any(is_piece) {
            return Err(Error::pattern(format_args!(
                "\"{}\" has more columns than the other rows, so its sequence may be split; join it, and put \
                 a tab between a name and its sequence",
                excerpt(row.joined().as_bytes())
            )));
        }
        Ok(())
    }

    /// A quotation mark that is not closed would swallow the rows below it.
    fn check_quotes(&self, row: &Row) -> Result<()> {
        let Separator::Byte(byte) = self.separator else { return Ok(()) };
        let is_row = |line: &str| {
            let cell = line.split(char::from(byte)).nth(self.layout.sequence);
            line.contains(char::from(byte))
                && cell.is_some_and(|cell| self.letters.resembles_sequence(trim(cell)))
        };
        match row.spans_lines && row.cells().any(|cell| Lines::new(cell).any(|(_, line)| is_row(line))) {
            true => Err(Error::pattern("a quotation mark opens here and is not closed before the next row")),
            false => Ok(()),
        }
    }
}
