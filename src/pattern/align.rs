//! Banded alignment of a needle to the text that ends at a given place.

use std::fmt::Write;

use super::needles::Needles;

const FAR: u16 = u16::MAX / 2;

/// Aligns from the end backwards, so that one pass prices every possible start.
///
/// With K edits only the diagonals within K of the main one matter. Cell `d` of row `i` is the
/// distance between the needle's last `i` letters and the text's last `i + d - K`.
#[derive(Default)]
pub(crate) struct Aligner {
    rows: Vec<u16>,
    spelled: Vec<u8>,
}

impl Aligner {
    /// Calls `found` with the start and distance of each alignment that ends where `text` does and
    /// keeps within the needle's edits. Letters that take no error must match where they fall.
    pub fn starts(&mut self, needles: &Needles, needle: u32, text: &[u8], mut found: impl FnMut(usize, u32)) {
        let (free, edits) = (needles.shape(needle).free, needles.query.indels());
        let letters = needles.spell(needle, &mut self.spelled);
        let ends_with = |text: &[u8], strict: &[u8]| {
            let start = text.len().checked_sub(strict.len())?;
            strict
                .iter()
                .zip(&text[start..])
                .all(|(&letter, &byte)| needles.letters.accepts(letter, byte))
                .then_some(start)
        };
        let Some(free_end) = ends_with(text, &letters[free.end..]) else { return };
        let Some(last) = fill(&mut self.rows, needles, &letters[free.clone()], &text[..free_end], false)
        else {
            return;
        };
        for (diagonal, &distance) in
            last.iter().enumerate().filter(|(_, distance)| usize::from(**distance) <= edits)
        {
            let free_start = free_end + edits - free.len() - diagonal;
            if let Some(start) = ends_with(&text[..free_start], &letters[..free.start]) {
                found(start, distance.into());
            }
        }
    }

    /// The CIGAR of a hit that spans all of `text`, read in the pattern's own direction. `I` is a
    /// pattern letter that the text lacks, and `D` a text letter that the pattern lacks.
    pub fn cigar(&mut self, needles: &Needles, needle: u32, text: &[u8]) -> String {
        let (shape, edits) = (needles.shape(needle), needles.query.indels());
        let trailing = shape.len - shape.free.end;
        let letters = &needles.spell(needle, &mut self.spelled)[shape.free.clone()];
        let text = &text[shape.free.start..text.len() - trailing];
        fill(&mut self.rows, needles, letters, text, true);

        let mut steps = vec![b'='; shape.free.start];
        let cell = |row: usize, column: usize| match (column + edits).checked_sub(row) {
            Some(diagonal) if diagonal <= 2 * edits => self.rows[row * (2 * edits + 1) + diagonal],
            _ => FAR,
        };
        let (mut row, mut column) = (letters.len(), text.len());
        while row + column > 0 {
            let same = row > 0
                && column > 0
                && needles.letters.accepts(letters[letters.len() - row], text[text.len() - column]);
            let step =
                if row > 0 && column > 0 && cell(row, column) == cell(row - 1, column - 1) + u16::from(!same)
                {
                    if same { b'=' } else { b'X' }
                } else if column == 0 || row > 0 && cell(row, column) == cell(row - 1, column) + 1 {
                    b'I'
                } else {
                    b'D'
                };
            row -= usize::from(step != b'D');
            column -= usize::from(step != b'I');
            steps.push(step);
        }
        steps.resize(steps.len() + trailing, b'=');
        if needles.is_minus(needle) {
            steps.reverse();
        }
        steps.chunk_by(|a, b| a == b).fold(String::new(), |mut cigar, run| {
            let _ = write!(cigar, "{}{}", run.len(), char::from(run[0]));
            cigar
        })
    }
}

/// Fills the band and returns its last row, unless every alignment has too many edits.
/// Without `keep_all` it holds two rows at a time.
fn fill<'r>(
    rows: &'r mut Vec<u16>,
    needles: &Needles,
    letters: &[u8],
    text: &[u8],
    keep_all: bool,
) -> Option<&'r [u16]> {
    let edits = needles.query.indels();
    let width = 2 * edits + 1;
    let place = |row: usize| width * if keep_all { row } else { row % 2 };
    rows.clear();
    rows.resize(width * if keep_all { letters.len() + 1 } else { 2 }, FAR);
    for column in 0..=edits.min(text.len()) {
        rows[edits + column] = column as u16;
    }
    for (row, &letter) in (1..).zip(letters.iter().rev()) {
        let (above, here) = (place(row - 1), place(row));
        let (mut left, mut least) = (FAR, FAR);
        for diagonal in 0..width {
            left = match (row + diagonal).checked_sub(edits) {
                Some(0) => row as u16,
                Some(column) if column <= text.len() => {
                    let across = rows[above + diagonal]
                        + u16::from(!needles.letters.accepts(letter, text[text.len() - column]));
                    let down = if diagonal + 1 < width { rows[above + diagonal + 1] } else { FAR };
                    across.min(down.min(left) + 1).min(FAR)
                }
                _ => FAR,
            };
            rows[here + diagonal] = left;
            least = least.min(left);
        }
        if usize::from(least) > edits {
            return None;
        }
    }
    Some(&rows[place(letters.len())..][..width])
}
