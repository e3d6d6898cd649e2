//! Seeded random searches, built to have hits on every kind of edge.

use std::io::Cursor;

use fastrand::Rng;
use wuscan::{Alphabet, EngineChoice, Input, InputFormat, Options, Patterns, Search, Tolerance};

use crate::oracle;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Errors {
    None,
    Mismatches,
    Edits,
}

pub struct Case {
    pub options: Options,
    pub patterns: Vec<Vec<u8>>,
    pub records: Vec<Vec<u8>>,
    /// The records as a file, and the bytes of each in it.
    pub file: Vec<u8>,
    pub saved: Vec<Vec<u8>>,
}

fn pick<T: Copy>(random: &mut Rng, items: &[T]) -> T {
    items[random.usize(..items.len())]
}

pub fn letters(random: &mut Rng, from: &[u8], len: usize) -> Vec<u8> {
    (0..len).map(|_| pick(random, from)).collect()
}

/// Common text letters, rare ones, and the pattern letters that stand for several.
fn repertoire(alphabet: Alphabet) -> [&'static [u8]; 3] {
    match alphabet {
        Alphabet::Dna => [b"ACGT", b"NNNRU.-acgtn", b"NNRYSWKMBDHVU"],
        Alphabet::Protein => [b"ACDEFGHIKLMNPQRSTVWY", b"XBZJ*akl", b"XBZJ"],
        _ => [b"abcdeABC \0\n", b"\xff\x80\xc3\x1a{[@`\t\\\"", b"z"],
    }
}

fn record(random: &mut Rng, alphabet: Alphabet, len: usize) -> Vec<u8> {
    let [common, rare, _] = repertoire(alphabet);
    let mut text = Vec::new();
    while text.len() < len {
        let run = random.usize(1..200);
        match random.usize(..12) {
            0 => text.extend(letters(random, rare, run % 5 + 1)),
            1 => text.extend(letters(random, common, run % 4 + 1).repeat(run / 3)),
            2 => text.extend(letters(random, common, run).to_ascii_lowercase()),
            3 if !text.is_empty() => {
                let start = random.usize(..text.len());
                text.extend_from_within(start..text.len().min(start + run));
            }
            _ => text.extend(letters(random, common, run)),
        }
    }
    text.truncate(len);
    text
}

impl Case {
    /// `effort` is about the letters of text times those of the patterns, which the oracle must afford.
    pub fn new(seed: u64, errors: Errors, effort: usize) -> Self {
        let random = &mut Rng::with_seed(seed);
        let alphabet =
            pick(random, &[Alphabet::Dna, Alphabet::Dna, Alphabet::Dna, Alphabet::Protein, Alphabet::Bytes]);
        let most = if errors == Errors::None { 0 } else { pick(random, &[1, 1, 2, 2, 3, 4, 6]) };
        let mut options = Options::default();
        options.alphabet = Some(alphabet);
        options.ignore_case = pick(random, &[None, None, None, Some(true), Some(false)]);
        options.plus_strand_only = random.usize(..5) == 0;
        options.circular = random.usize(..5) == 0;
        options.tolerance = if errors == Errors::Edits {
            Tolerance::Edits(most as u32)
        } else {
            Tolerance::Mismatches(most as u32)
        };
        options.exact_3p = pick(random, &[0, 0, 0, 0, 1, 3, 12]);
        if alphabet == Alphabet::Dna {
            let (pam, pam_5p) = pick(
                random,
                &[("", ""), ("", ""), ("", ""), ("NGG", ""), ("NRG", ""), ("", "TTV"), ("G", "Y")],
            );
            (options.pam, options.pam_5p) = (pam.into(), pam_5p.into());
        }

        let count = pick(random, &[1, 2, 5, 20, 60, 300]);
        let (shortest, longest) = pick(
            random,
            &[(1, 6), (4, 12), (8, 8), (20, 20), (32, 32), (18, 45), (1, 70), (60, 140), (500, 600)],
        );
        let (shortest, longest) = (shortest.max(most + 1), longest.max(most + 1));
        let count = count.min(effort / longest / (longest + 300)).max(1);
        let total = (effort / count / longest).clamp(2 * longest, 30_000);
        let format = if alphabet == Alphabet::Bytes {
            InputFormat::Raw
        } else {
            pick(random, &[InputFormat::Fasta, InputFormat::Fasta, InputFormat::Fastq])
        };
        options.input_format = Some(format);
        let record_count = if format == InputFormat::Raw { 1 } else { pick(random, &[1, 2, 5, 40]) };
        let records = (0..record_count).map(|_| {
            let len = if record_count > 2 && random.usize(..6) == 0 {
                random.usize(..3)
            } else {
                total / record_count + random.usize(..9)
            };
            record(random, alphabet, len)
        });
        let mut case = Self {
            options,
            patterns: Vec::new(),
            records: records.collect(),
            file: Vec::new(),
            saved: Vec::new(),
        };
        let degenerate = pick(random, &[0, 0, 1, 6]);
        for _ in 0..count {
            let len = random.usize(shortest..=longest);
            let pattern = case.pattern(random, len, most, degenerate);
            case.patterns.push(pattern);
        }
        case.saved = case
            .records
            .iter()
            .enumerate()
            .map(|(number, letters)| save(random, format, number, letters))
            .collect();
        case.file = case.saved.concat();
        case
    }

    /// Mostly a stretch of the text, often at a record's edge or across it, with up to one error too many.
    fn pattern(&mut self, random: &mut Rng, len: usize, most: usize, degenerate: usize) -> Vec<u8> {
        let alphabet = self.options.alphabet.unwrap();
        let [common, _, classes] = repertoire(alphabet);
        let number = random.usize(..self.records.len());
        let own = self.records[number].len();
        let anywhere = random.usize(..=own);
        let start = pick(
            random,
            &[0, own.saturating_sub(len), own.saturating_sub(len / 2), anywhere, anywhere, anywhere],
        );
        // Give the site its PAM, so that searches with one have hits.
        for (pam, at) in [
            (&self.options.pam, Some(start + len)),
            (&self.options.pam_5p, start.checked_sub(self.options.pam_5p.len())),
        ] {
            let bases = pam.bytes().map(|letter| {
                if b"GT".contains(&letter) {
                    letter
                } else if letter == b'Y' {
                    b'C'
                } else {
                    b'A'
                }
            });
            at.and_then(|at| self.records[number].get_mut(at..))
                .into_iter()
                .flatten()
                .zip(bases)
                .for_each(|(letter, base)| *letter = base);
        }
        let next = if random.bool() { number } else { (number + 1) % self.records.len() };
        let mut pattern: Vec<u8> =
            self.records[number][start..].iter().chain(&self.records[next]).copied().take(len).collect();
        pattern.extend(letters(random, common, len - pattern.len()));
        for _ in 0..random.usize(..=most + usize::from(!self.patterns.is_empty())) {
            let anywhere = random.usize(..pattern.len());
            let at = pick(random, &[0, pattern.len() - 1, anywhere, anywhere]);
            match (self.options.tolerance, random.usize(..3)) {
                (Tolerance::Edits(_), 0) => pattern.insert(at, pick(random, common)),
                (Tolerance::Edits(_), 1) if pattern.len() > most + 1 => _ = pattern.remove(at),
                _ => pattern[at] = pick(random, common),
            }
        }
        for letter in &mut pattern {
            if alphabet != Alphabet::Bytes && !letter.is_ascii_alphabetic()
                || random.usize(..20) < degenerate && random.usize(..3) < self.patterns.len()
            {
                *letter = pick(random, classes);
            }
        }
        if alphabet == Alphabet::Dna && random.usize(..3) == 0 {
            pattern = oracle::reverse_complement(&pattern);
        }
        if alphabet == Alphabet::Dna && self.records[0].len() % 2 == 0 {
            pattern.make_ascii_uppercase();
        }
        pattern
    }

    pub fn search(&self, engine: EngineChoice, threads: usize, chunk_size: usize) -> Search {
        let mut patterns = Patterns::new();
        self.patterns
            .iter()
            .enumerate()
            .for_each(|(number, pattern)| _ = patterns.add(&format!("p{number}"), pattern));
        let mut options = self.options.clone();
        (options.resources.engine, options.resources.threads, options.resources.chunk_size) =
            (engine, threads, chunk_size);
        Search::new(patterns, options)
    }

    /// As a stream of unknown length, for which the planner builds its largest tables.
    pub fn input(&self) -> Input {
        Input::reader("r0", Cursor::new(self.file.clone()))
    }

    pub fn expected_bed(&self) -> String {
        let rows = self.records.iter().enumerate().flat_map(|(record, letters)| {
            oracle::search(&self.options, &self.patterns, letters).into_iter().map(move |hit| {
                let strand = if hit.minus { '-' } else { '+' };
                format!(
                    "r{record}\t{}\t{}\tp{}\t{}\t{strand}\n",
                    hit.start, hit.end, hit.pattern, hit.distance
                )
            })
        });
        rows.collect()
    }
}

/// One record as somebody might have saved it.
fn save(random: &mut Rng, format: InputFormat, number: usize, sequence: &[u8]) -> Vec<u8> {
    let line_end = pick(random, &[&b"\n"[..], b"\n", b"\n", b"\r\n", b" \n"]);
    let width = pick(random, &[1, 7, 60, 64, usize::MAX, usize::MAX, usize::MAX]);
    let wrapped = |letters: &[u8]| {
        letters.chunks(width).flat_map(|line| [line, line_end].concat()).collect::<Vec<u8>>()
    };
    let description = pick(random, &["", " ACGT >x @y +z", "\tGATTACA"]);
    let blank = if random.usize(..8) == 0 { line_end } else { b"" };
    let header = |mark: char| [format!("{mark}r{number}{description}").as_bytes(), line_end].concat();
    match format {
        InputFormat::Fasta => [&header('>')[..], &wrapped(sequence), blank].concat(),
        InputFormat::Fastq if sequence.is_empty() => [&header('@')[..], b"\n+\n\n"].concat(),
        InputFormat::Fastq => {
            let qualities = letters(random, b"@@++>IA#", sequence.len());
            [&header('@')[..], &wrapped(sequence), b"+", line_end, &wrapped(&qualities), blank].concat()
        }
        _ => sequence.to_vec(),
    }
}
