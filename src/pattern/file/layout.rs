//! Works out from a table's first rows where the data starts and which columns hold what.
//!
//! A row is passed over only on evidence that it is a title or a header. Any other row is data, so a
//! typo is reported. Where two columns could be the sequence, the choice is refused, not guessed.

use super::heading::{Heading, heading, is_capitalised, is_data, is_title};
use super::letters::Letters;
use super::rows::{Row, Separator};
use crate::error::{Error, Result, excerpt};

/// How far down a header is looked for.
const LEADING_ROWS: usize = 30;
/// How far to the right the sequence is looked for.
const COLUMNS: usize = 256;

pub(super) struct Layout {
    /// The line of the first pattern.
    pub first_line: u64,
    pub sequence: usize,
    pub name: Option<usize>,
    /// The number of cells in most rows.
    pub width: usize,
    /// The header, which comes again where files were joined.
    pub header: Option<Row>,
}

/// `rows` is not empty.
pub(super) fn detect(rows: &[Row], separator: Separator, letters: &Letters) -> Result<Layout> {
    if rows[0].width() == 1 && could_be_peptide(rows[0].cell(0), letters) {
        return Err(ambiguous_heading(&rows[0], 0));
    }
    let header_at = find_header(rows, letters)?;
    let below = &rows[header_at.map_or(0, |at| at + 1)..];
    let width = usual_width(below);
    let titles = below.iter().take_while(|row| is_title_row(row, width, separator, letters)).count();
    // Below a header, and where nothing else is left, a row must answer for itself.
    let mut data = if header_at.is_none() && titles < below.len() { &below[titles..] } else { below };
    let mut header = header_at.map(|at| &rows[at]);
    if let [only] = data
        && header.is_none()
        && is_lone_header(only, letters)
    {
        return Err(Error::pattern("there is a header but no pattern below it").at_line(only.line));
    }
    // Spaces split a heading such as "Primer name" too, and then headings stand over the wrong columns.
    let aligned = header.filter(|row| separator != Separator::Spaces || row.width() == usual_width(data));
    let sequence = sequence_column(data, aligned, letters)?;
    if header.is_none() && data.len() > 1 && is_unknown_header(&data[0], &data[1..], sequence, letters)? {
        (header, data) = (Some(&data[0]), &data[1..]);
    }
    let is_bases = |cell: &str| cell.bytes().all(|letter| b"ACGTUacgtu".contains(&letter));
    if separator == Separator::Spaces
        && header.is_none()
        && !letters.is_protein()
        && usual_width(data) > 1
        && data.iter().all(|row| row.cells().all(is_bases))
    {
        let problem = "spaces split the bases here; join them, or put a tab between a name and its sequence";
        return Err(Error::pattern(problem).at_line(data[0].line));
    }
    Ok(Layout {
        first_line: data[0].line,
        sequence,
        name: name_column(data, aligned, sequence),
        width: usual_width(data),
        header: header.cloned(),
    })
}

/// The last row above the data that has a known heading over a column of sequences.
fn find_header(rows: &[Row], letters: &Letters) -> Result<Option<usize>> {
    let mut found: Option<usize> = None;
    for (at, row) in rows.iter().enumerate().take(LEADING_ROWS.min(rows.len() - 1)) {
        let known = row.cells().filter(|cell| heading(cell).is_some()).count();
        let explicit = |row: &Row| row.cells().any(|cell| heading(cell) == Some(Heading::Sequence));
        // Over proteins, any heading in capitals looks like data.
        let capitals = letters.is_protein() && known >= 2 && explicit(row);
        if row.cells().any(|cell| is_data(cell, letters)) && !capitals && !is_title(&row.joined(), letters) {
            break;
        }
        let spelt = |cell: &str| letters.is_plain(cell) && !cell.chars().any(char::is_lowercase);
        if found.is_some_and(|above| explicit(&rows[above])) && row.cells().any(spelt) && !explicit(row) {
            break;
        }
        // A short peptide above a column of them is data, whatever its name suggests.
        let is_peptide = |column: usize| {
            heading(row.cell(column)).is_none()
                && [row, &rows[at + 1]]
                    .iter()
                    .all(|row| row.cell(column).len() > 2 && spelt(row.cell(column)))
        };
        if letters.is_protein() && known < 2 && (0..row.width().min(COLUMNS)).any(is_peptide) {
            break;
        }
        let heads = |column: &usize| {
            matches!(heading(row.cell(*column)), Some(Heading::Sequence | Heading::Either))
                && holds_sequences(&rows[at + 1..], *column, letters)
        };
        let headed = (0..row.width().min(COLUMNS)).find(heads);
        let Some(column) = headed.or_else(|| (known == row.width() && explicit(row)).then_some(0)) else {
            if found.is_some() && !is_title(&row.joined(), letters) {
                break;
            }
            continue;
        };
        if known == 1 && could_be_peptide(row.cell(column), letters) {
            break;
        }
        if explicit(row)
            || found.is_none_or(|above| !explicit(&rows[above]) || rows[above].width() < row.width())
        {
            found = Some(at);
        }
    }
    Ok(found)
}

fn is_lone_header(row: &Row, letters: &Letters) -> bool {
    let explicit = row.cells().any(|cell| heading(cell) == Some(Heading::Sequence));
    row.cells().all(|cell| heading(cell).is_some())
        || (explicit && !row.cells().any(|cell| is_data(cell, letters)))
}

/// Whether a row above the data is a line of words, and not a pattern that lacks or misspells its sequence.
fn is_title_row(row: &Row, width: usize, separator: Separator, letters: &Letters) -> bool {
    let filled = row.cells().filter(|cell| !cell.is_empty()).count();
    let labelled = row.cells().any(|cell| cell.ends_with(':'));
    let words = filled == 1 || labelled || (separator == Separator::Spaces && filled > 2 && filled != width);
    let known = row.cells().all(|cell| cell.is_empty() || heading(cell).is_some());
    let peptide = row.cells().any(|cell| could_be_peptide(cell, letters));
    let last = row.cell(row.width() - 1);
    let two_words = separator == Separator::Spaces
        && (heading(last).is_some() || ["list", "set", "table"].contains(&last));
    (words || known || two_words) && !peptide && is_title(&row.joined(), letters)
}

/// Whether the first row is a header in words that are not listed, such as `Bezeichnung;Basenfolge`.
fn is_unknown_header(row: &Row, below: &[Row], sequence: usize, letters: &Letters) -> Result<bool> {
    let cell = row.cell(sequence);
    let odd_case = is_capitalised(cell) && !below.iter().any(|row| is_capitalised(row.cell(sequence)));
    let numbered = row.cells().any(|cell| cell.starts_with(|letter: char| letter.is_ascii_digit()))
        || row.cell(0).contains(|letter: char| letter.is_ascii_digit());
    let titled = row.cells().any(|cell| heading(cell) == Some(Heading::Name));
    let wordy = (odd_case || titled) && !cell.is_empty() && !letters.resembles_sequence(cell);
    if wordy && row.width() > 1 && !numbered {
        return Ok(true);
    }
    let only_bases = cell.bytes().all(|letter| b"ACGTUNacgtun".contains(&letter));
    match odd_case && !numbered && !only_bases && letters.count(cell) > 0 {
        true => Err(ambiguous_heading(row, sequence)),
        false => Ok(false),
    }
}

/// Whether a heading, such as `PEPTIDE` or `SITE`, is also a protein pattern as it would be written.
fn could_be_peptide(cell: &str, letters: &Letters) -> bool {
    letters.is_protein()
        && letters.is_plain(cell)
        && !cell.contains(char::is_lowercase)
        && heading(cell).is_some_and(|heading| heading != Heading::Sequence)
}

fn ambiguous_heading(row: &Row, column: usize) -> Error {
    Error::pattern(format_args!(
        "\"{}\" could be a heading or a pattern; head the column \"sequence\"",
        excerpt(row.cell(column).as_bytes())
    ))
    .at_line(row.line)
}

fn holds_sequences(rows: &[Row], column: usize, letters: &Letters) -> bool {
    rows.iter().filter(|row| letters.resembles_sequence(row.cell(column))).count() * 2 >= rows.len()
}

fn sequence_column(data: &[Row], header: Option<&Row>, letters: &Letters) -> Result<usize> {
    let width = data.iter().chain(header).map(Row::width).max().unwrap_or(1).min(COLUMNS);
    let title = |column: usize| header.and_then(|row| heading(row.cell(column)));
    let mut columns: Vec<usize> =
        (0..width).filter(|&column| holds_sequences(data, column, letters)).collect();
    let explicit: Vec<usize> =
        (0..width).filter(|&column| title(column) == Some(Heading::Sequence)).collect();
    let valid = |column: usize| data.iter().map(|row| letters.count(row.cell(column))).sum::<usize>();
    match explicit[..] {
        [column] if columns.contains(&column) || columns.is_empty() || valid(column) > 0 => {
            return Ok(column);
        }
        // Reading the likeliest column reports what is wrong with it.
        _ if columns.is_empty() => return Ok(likeliest_column(data, width, letters)),
        _ => {}
    }
    narrow(&mut columns, |column| explicit.contains(&column));
    narrow(&mut columns, |column| !matches!(title(column), Some(Heading::Name | Heading::Other)));
    if letters.is_protein() {
        narrow(&mut columns, |column| title(column) == Some(Heading::Either));
        narrow(&mut columns, |column| data.iter().any(|row| !row.cell(column).contains(char::is_lowercase)));
    }
    // Names, strands and PAMs can be valid letters, but beside a sequence they are short.
    let length = |column: usize| data.iter().map(|row| row.cell(column).len()).sum::<usize>() / data.len();
    columns.sort_by_key(|&column| std::cmp::Reverse(length(column)));
    let best = columns[0];
    let is_rival = |&column: &usize| {
        let shorter = length(column) < 10 && length(column) * 2 <= length(best);
        let decisive = shorter && (!letters.is_protein() || length(best) >= 16 || length(column) <= 2);
        let words = !letters.is_protein() && valid(column) == 0 && valid(best) > 0 && length(column) < 10;
        !decisive && !words && data.iter().any(|row| row.cell(column) != row.cell(best))
    };
    match columns[1..].iter().copied().find(is_rival) {
        None => Ok(best),
        Some(rival) if !letters.is_protein() && valid(best) == 0 && length(best) < 10 => Ok(rival),
        Some(rival) => Err(Error::pattern(format_args!(
            "columns {} and {} could both be the sequence; give each pattern a row of its own, and head only \
             its column \"sequence\"",
            best.min(rival) + 1,
            best.max(rival) + 1
        ))
        .at_line(data[0].line)),
    }
}

/// Keeps the columns that pass a test, unless none does.
fn narrow(columns: &mut Vec<usize>, passes: impl Fn(usize) -> bool) {
    if columns.iter().any(|&column| passes(column)) {
        columns.retain(|&column| passes(column));
    }
}

fn likeliest_column(data: &[Row], width: usize, letters: &Letters) -> usize {
    let likeness = |column: usize| {
        let cells = || data.iter().map(|row| row.cell(column));
        let alike = cells().filter(|cell| letters.resembles_sequence(cell)).count();
        (alike, cells().filter(|cell| !cell.is_empty()).count(), cells().map(str::len).sum::<usize>())
    };
    (0..width).max_by_key(|&column| likeness(column)).unwrap_or(0)
}

/// The column headed as a name, or else the first with words in it, or else the first with anything.
fn name_column(data: &[Row], header: Option<&Row>, sequence: usize) -> Option<usize> {
    let width = data.iter().map(Row::width).max().unwrap_or(0).min(COLUMNS);
    let any = |column: usize, test: fn(&str) -> bool| data.iter().any(|row| test(row.cell(column)));
    let title = |column: usize| header.map_or("", |row| row.cell(column));
    let mut columns: Vec<usize> = (0..width)
        .filter(|&column| column != sequence && heading(title(column)) != Some(Heading::Other))
        .filter(|&column| any(column, |cell| !cell.is_empty()))
        // Headed numbers after the sequence are measurements.
        .filter(|&column| {
            let worded = any(column, |cell| cell.contains(char::is_alphabetic));
            worded || column < sequence || header.is_none() || heading(title(column)) == Some(Heading::Name)
        })
        .collect();
    narrow(&mut columns, |column| heading(title(column)) == Some(Heading::Name));
    narrow(&mut columns, |column| title(column).to_lowercase().contains("name"));
    narrow(&mut columns, |column| any(column, |cell| cell.contains(char::is_alphabetic)));
    columns.first().copied()
}

fn usual_width(data: &[Row]) -> usize {
    let mut widths: Vec<usize> = data.iter().map(Row::width).collect();
    widths.sort_unstable();
    widths[(widths.len() - 1) / 2]
}
