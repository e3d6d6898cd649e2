//! Models of text. Each makes a block at a time from its own generator.

use fastrand::Rng;

pub const BASES: &[u8] = b"ACGT";
pub const AMINO_ACIDS: &[u8] = b"ACDEFGHIKLMNPQRSTVWY";

/// A table from a random byte to a letter, with the letters in proportion to their weights.
fn weighted(letters: &[u8], weights: &[usize]) -> [u8; 256] {
    let spread: Vec<u8> = letters.iter().zip(weights).flat_map(|(&letter, &n)| vec![letter; n]).collect();
    std::array::from_fn(|byte| spread[byte * spread.len() / 256])
}

fn push_random(out: &mut Vec<u8>, length: usize, table: &[u8; 256], rng: &mut Rng) {
    let start = out.len();
    out.resize(start + length, 0);
    rng.fill(&mut out[start..]);
    out[start..].iter_mut().for_each(|letter| *letter = table[*letter as usize]);
}

/// Redraws about `percent` in a hundred of the letters.
fn mutate(letters: &mut [u8], percent: usize, alphabet: &[u8], rng: &mut Rng) {
    for _ in 0..letters.len() * percent / 100 {
        letters[rng.usize(..letters.len())] = alphabet[rng.usize(..alphabet.len())];
    }
}

pub struct Model {
    bases: [u8; 256],
    amino_acids: [u8; 256],
    qualities: [u8; 256],
    /// Repeat consensus sequences: a short one like Alu, a long one like L1, and many rarer ones.
    families: Vec<Vec<u8>>,
    /// Units of tandem arrays, from microsatellites to alpha satellite.
    units: Vec<Vec<u8>>,
    words: Vec<Vec<u8>>,
    /// Indices of `words`, each as often as Zipf's law has it.
    word_draws: Vec<u16>,
}

impl Model {
    pub fn new() -> Self {
        let mut rng = Rng::with_seed(7);
        let bases = weighted(BASES, &[28, 22, 22, 28]);
        let english = weighted(
            b"etaoinshrdlcumwfgypbvkjxqz",
            &[
                127, 91, 82, 75, 70, 67, 63, 61, 60, 43, 40, 28, 28, 24, 24, 22, 20, 20, 19, 15, 10, 8, 4, 4,
                4, 4,
            ],
        );
        let mut draw = |length, table: &[u8; 256]| {
            let mut letters = Vec::new();
            push_random(&mut letters, length, table, &mut rng);
            letters
        };
        let lower = bases.map(|letter| letter.to_ascii_lowercase());
        let families =
            [300, 6000].into_iter().chain([1000; 200]).map(|length| draw(length, &lower)).collect();
        let units =
            (0..1000).map(|unit| draw([2, 3, 4, 5, 6, 12, 23, 42, 68, 171][unit % 10], &bases)).collect();
        let words: Vec<Vec<u8>> =
            (1..=30_000usize).map(|rank| draw(2 + rank.ilog2() as usize / 3 + rank % 3, &english)).collect();
        let word_draws =
            (0..words.len()).flat_map(|word| vec![word as u16; words.len() / (word + 1)]).collect();
        Self {
            bases,
            amino_acids: weighted(
                AMINO_ACIDS,
                &[83, 14, 55, 67, 39, 71, 23, 59, 58, 97, 24, 41, 47, 39, 55, 66, 54, 69, 11, 29],
            ),
            qualities: weighted(b"F:,", &[90, 7, 3]),
            families,
            units,
            words,
            word_draws,
        }
    }

    /// About half unique sequence, and half soft-masked repeats that have drifted from their consensus.
    pub fn mammal(&self, out: &mut Vec<u8>, length: usize, rng: &mut Rng) {
        while out.len() < length {
            self.unique(out, rng.usize(50..950), rng);
            let start = out.len();
            let (piece, drift) = match rng.usize(..100) {
                0..35 => (&self.families[0][..], rng.usize(3..20)),
                35..50 => (&self.families[1][6000 - rng.usize(100..2400).pow(2) / 960..], rng.usize(3..25)),
                50..85 => (&self.families[rng.usize(2..202)][rng.usize(200..900)..], rng.usize(10..35)),
                85..92 => (&b"ca".repeat(rng.usize(8..30))[..], 3),
                92..96 => (&b"a".repeat(rng.usize(12..45))[..], 3),
                _ => (&self.units[rng.usize(..1000)].to_ascii_lowercase().repeat(rng.usize(4..20))[..], 5),
            };
            out.extend_from_slice(piece);
            mutate(&mut out[start..], drift, b"acgt", rng);
            if rng.bool() {
                crate::fasta::reverse_complement(&mut out[start..]);
            }
        }
        out.truncate(length);
    }

    /// Three of four CG pairs become TG or CA, as methylation has made them in mammals.
    fn unique(&self, out: &mut Vec<u8>, length: usize, rng: &mut Rng) {
        let start = out.len();
        push_random(out, length, &self.bases, rng);
        for at in start + 1..out.len() {
            if out[at - 1..=at] == *b"CG" {
                out[at - 1..=at].copy_from_slice(
                    [b"CG", b"CG", b"TG", b"TG", b"TG", b"CA", b"CA", b"CA"][rng.usize(..8)],
                );
            }
        }
    }

    pub fn bacterium(&self, out: &mut Vec<u8>, length: usize, rng: &mut Rng) {
        push_random(out, length, &self.bases, rng);
    }

    pub fn tandem(&self, out: &mut Vec<u8>, length: usize, rng: &mut Rng) {
        while out.len() < length {
            let unit = &self.units[rng.usize(..self.units.len())];
            out.extend_from_slice(&unit.repeat(rng.usize(1000..20_000) / unit.len()));
        }
        out.truncate(length);
        mutate(out, 1, BASES, rng);
    }

    pub fn protein(&self, out: &mut Vec<u8>, length: usize, rng: &mut Rng) {
        push_random(out, length, &self.amino_acids, rng);
    }

    pub fn quality(&self, out: &mut Vec<u8>, length: usize, rng: &mut Rng) {
        push_random(out, length, &self.qualities, rng);
    }

    /// Made-up words with English letter frequencies, in sentences and lines.
    pub fn english(&self, out: &mut Vec<u8>, length: usize, rng: &mut Rng) {
        let (mut line_start, mut capital) = (0, true);
        while out.len() < length {
            let start = out.len();
            out.extend_from_slice(&self.words[self.word_draws[rng.usize(..self.word_draws.len())] as usize]);
            if capital {
                out[start].make_ascii_uppercase();
            }
            let mark = b".,".get(rng.usize(..16));
            out.extend(mark);
            capital = mark == Some(&b'.');
            let wrap = out.len() - line_start > 100;
            out.push(if wrap { b'\n' } else { b' ' });
            if wrap {
                line_start = out.len();
            }
        }
        out.truncate(length);
    }
}
