//! The `count` format.

use std::io::{self, Write};

use super::escape::{number, tsv_field};
use crate::pattern::PatternSet;

/// Hits for each pattern, cheap to empty when few of very many patterns have any.
#[derive(Default)]
pub(crate) struct Counts {
    by_pattern: Vec<u64>,
    found: Vec<u32>,
}

impl Counts {
    #[inline]
    pub fn add(&mut self, pattern: usize, hits: u64) {
        if pattern >= self.by_pattern.len() {
            self.by_pattern.resize(pattern + 1, 0);
        }
        if self.by_pattern[pattern] == 0 {
            self.found.push(pattern as u32);
        }
        self.by_pattern[pattern] += hits;
    }

    /// Takes out the patterns that have hits, with their counts.
    pub fn drain(&mut self) -> Vec<(u32, u64)> {
        self.found
            .drain(..)
            .map(|pattern| (pattern, std::mem::take(&mut self.by_pattern[pattern as usize])))
            .collect()
    }

    /// Writes a row for every pattern, and starts again from zero.
    pub fn write_rows(&mut self, file: &[u8], patterns: &PatternSet, out: &mut dyn Write) -> io::Result<()> {
        let (mut opening, mut rows) = (Vec::new(), Vec::new());
        tsv_field(&mut opening, file);
        opening.push(b'\t');
        self.found.clear();
        for pattern in 0..patterns.len() {
            rows.extend_from_slice(&opening);
            tsv_field(&mut rows, patterns.name(pattern));
            rows.push(b'\t');
            number(&mut rows, self.by_pattern.get_mut(pattern).map_or(0, std::mem::take));
            rows.push(b'\n');
            if rows.len() > 64 << 10 {
                out.write_all(&rows)?;
                rows.clear();
            }
        }
        out.write_all(&rows)
    }
}
