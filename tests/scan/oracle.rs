//! The matching rules, written as plainly as possible and sharing no code with the product.

use wuscan::{Alphabet, Options, Tolerance};

/// Sorts in report order within a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Found {
    pub start: usize,
    pub pattern: usize,
    pub minus: bool,
    pub end: usize,
    pub distance: usize,
}

pub fn reverse_complement(letters: &[u8]) -> Vec<u8> {
    let (from, to) = (b"ACGTURYKMBVDHacgturykmbvdh", b"TGCAAYRMKVBHDtgcaayrmkvbhd");
    letters
        .iter()
        .rev()
        .map(|letter| from.iter().position(|known| known == letter).map_or(*letter, |at| to[at]))
        .collect()
}

pub fn matches(options: &Options, pattern: u8, text: u8) -> bool {
    let alphabet = options.alphabet.unwrap();
    let ignore_case = options.ignore_case.unwrap_or(alphabet != Alphabet::Bytes);
    let (upper, letter) = (pattern.to_ascii_uppercase(), text.to_ascii_uppercase());
    let same_case = !text.is_ascii_alphabetic() || (pattern == upper) == (text == letter);
    let stands_for: &[u8] = match (alphabet, upper) {
        (Alphabet::Dna, b'T' | b'U') => b"TU",
        (Alphabet::Dna, b'R') => b"AG",
        (Alphabet::Dna, b'Y') => b"CTU",
        (Alphabet::Dna, b'S') => b"CG",
        (Alphabet::Dna, b'W') => b"ATU",
        (Alphabet::Dna, b'K') => b"GTU",
        (Alphabet::Dna, b'M') => b"AC",
        (Alphabet::Dna, b'B') => b"CGTU",
        (Alphabet::Dna, b'D') => b"AGTU",
        (Alphabet::Dna, b'H') => b"ACTU",
        (Alphabet::Dna, b'V') => b"ACG",
        (Alphabet::Dna, b'N') => b"ACGTU",
        (Alphabet::Protein, b'X') => &[letter],
        (Alphabet::Protein, b'B') => b"BDN",
        (Alphabet::Protein, b'Z') => b"ZEQ",
        (Alphabet::Protein, b'J') => b"JIL",
        _ => &[upper],
    };
    (ignore_case || same_case) && stands_for.contains(&letter)
}

/// A pattern on one strand: letters that take no error, letters that may, and more that take none.
struct Needle {
    parts: [Vec<u8>; 3],
}

impl Needle {
    fn new(options: &Options, pattern: &[u8], minus: bool) -> Self {
        let (free, exact) = pattern.split_at(pattern.len().saturating_sub(options.exact_3p));
        let parts =
            [options.pam_5p.as_bytes().to_vec(), free.to_vec(), [exact, options.pam.as_bytes()].concat()];
        Self { parts: if minus { [2, 1, 0].map(|part| reverse_complement(&parts[part])) } else { parts } }
    }

    fn len(&self) -> usize {
        self.parts.iter().map(Vec::len).sum()
    }

    /// The distance to all of `text`, if the strict letters match.
    fn distance(&self, options: &Options, text: &[u8]) -> Option<usize> {
        let [before, free, after] = &self.parts;
        let (head, rest) = text.split_at_checked(before.len())?;
        let (middle, tail) = rest.split_at(rest.len().checked_sub(after.len())?);
        let differences = |letters: &[u8], text: &[u8]| {
            letters.iter().zip(text).filter(|&(&letter, &byte)| !matches(options, letter, byte)).count()
        };
        (differences(before, head) + differences(after, tail) == 0).then(|| match options.tolerance {
            Tolerance::Edits(_) => edit_distance(options, free, middle),
            _ => differences(free, middle),
        })
    }
}

/// The last row of the textbook table. With `free_start` an alignment may begin anywhere in the text.
fn last_row(options: &Options, letters: &[u8], text: &[u8], free_start: bool) -> Vec<usize> {
    let mut row: Vec<usize> = (0..=text.len()).map(|column| if free_start { 0 } else { column }).collect();
    for &letter in letters {
        let mut next = vec![row[0] + 1];
        for (column, &byte) in text.iter().enumerate() {
            next.push(
                (row[column] + usize::from(!matches(options, letter, byte)))
                    .min(row[column + 1] + 1)
                    .min(next[column] + 1),
            );
        }
        row = next;
    }
    row
}

fn edit_distance(options: &Options, letters: &[u8], text: &[u8]) -> usize {
    last_row(options, letters, text, false)[text.len()]
}

/// Every hit in one record.
pub fn search(options: &Options, patterns: &[Vec<u8>], record: &[u8]) -> Vec<Found> {
    let text = record.repeat(if options.circular { 2 } else { 1 });
    let both_strands = options.alphabet == Some(Alphabet::Dna) && !options.plus_strand_only;
    let mut hits = Vec::new();
    for (pattern, letters) in patterns.iter().enumerate() {
        for minus in [false, true].into_iter().filter(|&minus| !minus || both_strands) {
            let needle = Needle::new(options, letters, minus);
            let at = |start: usize, end: usize| {
                Some(Found {
                    start,
                    pattern,
                    minus,
                    end,
                    distance: needle.distance(options, text.get(start..end)?)?,
                })
            };
            match options.tolerance {
                Tolerance::Mismatches(most) => {
                    let all = (0..record.len()).filter_map(|start| at(start, start + needle.len()));
                    hits.extend(all.filter(|hit| hit.distance <= most as usize));
                }
                Tolerance::Edits(most) => {
                    hits.extend(with_edits(options, &needle, &text, minus, most as usize, at))
                }
                _ => unimplemented!(),
            }
        }
    }
    hits.retain(|hit| hit.start < record.len());
    hits.sort();
    hits
}

fn with_edits(
    options: &Options,
    needle: &Needle,
    text: &[u8],
    minus: bool,
    most: usize,
    at: impl Fn(usize, usize) -> Option<Found>,
) -> Vec<Found> {
    // No alignment ends where even the unconstrained distance is too large.
    let bound = last_row(options, &needle.parts.concat(), text, true);
    let ends = (0..=text.len()).filter(|&end| bound[end] <= most);
    let spans = ends.flat_map(|end| {
        (needle.len() - most..=needle.len() + most).filter_map(move |len| Some((end.checked_sub(len)?, end)))
    });
    let all: Vec<Found> =
        spans.filter_map(|(start, end)| at(start, end)).filter(|hit| hit.distance <= most).collect();

    let has_pam = !options.pam.is_empty() || !options.pam_5p.is_empty();
    let pam_is_at_start = has_pam && options.pam.is_empty() != minus;
    let site = |hit: &Found| if pam_is_at_start { hit.start } else { hit.end };
    let rank = |hit: &Found| {
        (hit.distance, (hit.end - hit.start).abs_diff(needle.len()), hit.end - hit.start < needle.len())
    };
    let is_beaten = |hit: &Found| {
        let better_here = |other: &Found| site(other) == site(hit) && rank(other) < rank(hit);
        let better_beside =
            |other: &Found| !has_pam && other.end.abs_diff(hit.end) == 1 && other.distance < hit.distance;
        all.iter().any(|other| better_here(other) || better_beside(other))
    };
    all.iter().copied().filter(|hit| !is_beaten(hit)).collect()
}
