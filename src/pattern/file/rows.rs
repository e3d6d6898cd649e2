//! Splits the lines of a table into cells.

use std::ops::Range;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::letters::{Letters, closes_sequence, is_lower_case, opens_sequence};
use super::text::{Lines, is_blank, is_skipped, trim};

/// What stands between columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Separator {
    Byte(u8),
    Spaces,
}

/// One row, trimmed and without its trailing empty cells. Its buffers serve the next row too.
#[derive(Clone, Debug, Default)]
pub(super) struct Row {
    pub line: u64,
    /// Whether a quoted cell holds a line end.
    pub spans_lines: bool,
    text: String,
    cells: Vec<Range<usize>>,
}

impl Row {
    pub fn width(&self) -> usize {
        self.cells.len()
    }

    /// A cell, which is empty past the end of the row.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |range| &self.text[range.clone()])
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.width()).map(|column| self.cell(column))
    }

    /// The cells with a space between them.
    pub fn joined(&self) -> String {
        trim(&self.cells().collect::<Vec<_>>().join(" ")).to_owned()
    }

    fn push(&mut self, cell: &str) {
        let cell = trim(cell);
        let start = self.text.len();
        self.text.push_str(cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell));
        self.cells.push(start..self.text.len());
    }

    fn extend_last(&mut self, word: &str) {
        self.text.push(' ');
        self.text.push_str(word);
        if let Some(last) = self.cells.last_mut() {
            last.end = self.text.len();
        }
    }
}

/// The rows of a table, less empty rows and comments.
pub(super) struct Rows<'a> {
    pub lines: Lines<'a>,
    separator: Separator,
    letters: &'a Letters,
    quoted: Reader,
    field: Vec<u8>,
}

impl<'a> Rows<'a> {
    pub fn new(lines: Lines<'a>, separator: Separator, letters: &'a Letters) -> Self {
        let delimiter = if let Separator::Byte(byte) = separator { byte } else { b' ' };
        Self {
            lines,
            separator,
            letters,
            quoted: ReaderBuilder::new().delimiter(delimiter).build(),
            field: vec![0; 256],
        }
    }

    /// Fills `row` with the next row, if there is one.
    pub fn read(&mut self, row: &mut Row) -> bool {
        loop {
            let from_here = self.lines.rest();
            let Some((number, line)) = self.lines.next() else { return false };
            if is_skipped(line) {
                continue;
            }
            (row.line, row.spans_lines) = (number, false);
            row.text.clear();
            row.cells.clear();
            match self.separator {
                Separator::Spaces => self.split_words(line, row),
                Separator::Byte(_) if line.contains('"') => self.split_quoted(from_here, row),
                Separator::Byte(byte) => line.split(char::from(byte)).for_each(|cell| row.push(cell)),
            }
            while row.cells.pop_if(|cell| cell.start == cell.end).is_some() {}
            if row.width() > 0 {
                return true;
            }
        }
    }

    /// Reads one CSV record, which may run over several lines.
    fn split_quoted(&mut self, text: &str, row: &mut Row) {
        let (mut input, mut filled) = (text.as_bytes(), 0);
        self.quoted.reset();
        loop {
            let (result, read, written) = self.quoted.read_field(input, &mut self.field[filled..]);
            input = &input[read..];
            filled += written;
            match result {
                ReadFieldResult::InputEmpty => {}
                ReadFieldResult::OutputFull => self.field.resize(self.field.len() * 2, 0),
                ReadFieldResult::End => break,
                ReadFieldResult::Field { record_end } => {
                    row.push(&String::from_utf8_lossy(&self.field[..filled]));
                    filled = 0;
                    if record_end {
                        break;
                    }
                }
            }
        }
        while self.lines.rest().len() > input.len() {
            self.lines.next();
            row.spans_lines = true;
        }
    }

    /// A word is a cell, except within quotes, within `5'-` and `-3'`, and in a sequence written in groups.
    fn split_words(&self, line: &str, row: &mut Row) {
        let words =
            line.split(is_blank).filter(|word| !word.is_empty()).take_while(|word| !word.starts_with('#'));
        let (mut previous, mut labelled, mut quoted) = ("", false, false);
        for word in words {
            let closing =
                row.width() > 0 && word.starts_with(['-', '3']) && word.len() <= 6 && closes_sequence(word);
            match labelled || quoted || closing || self.continues_groups(previous, word) {
                true => row.extend_last(if quoted { word.trim_end_matches('"') } else { word }),
                false => {
                    row.push(if word.matches('"').count() == 1 { word.trim_start_matches('"') } else { word })
                }
            }
            labelled = (labelled || opens_sequence(word)) && !closes_sequence(word);
            quoted = (quoted || word.starts_with('"')) && !word.ends_with('"');
            previous = word;
        }
    }

    /// Bases are written in threes, fives or tens, and amino acids in tens. One valid group of the two is enough,
    /// so that a mistyped group stays in its sequence and is reported.
    fn continues_groups(&self, previous: &str, word: &str) -> bool {
        let grouped = previous.len() == 10 || (matches!(previous.len(), 3 | 5) && !self.letters.is_protein());
        let wordy = |text: &str| text.bytes().filter(u8::is_ascii_alphabetic).count() * 2 > text.len();
        grouped
            && word.len() <= previous.len()
            && is_lower_case(previous) == is_lower_case(word)
            && [previous, word].into_iter().all(wordy)
            && match previous.len() {
                3 => self.letters.is_plain(previous) || self.letters.is_plain(word),
                _ => self.letters.resembles_sequence(previous),
            }
    }
}
