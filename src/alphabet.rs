//! The three alphabets, and which text letters each pattern letter stands for.

use std::fmt;
use std::sync::LazyLock;

/// How the letters of patterns and text are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Alphabet {
    /// Nucleotides. Patterns may hold IUPAC codes, and both strands are searched.
    Dna,
    /// Amino acids. X, B, Z and J in a pattern are classes.
    Protein,
    /// Literal bytes.
    Bytes,
}

impl fmt::Display for Alphabet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Dna => "dna",
            Self::Protein => "protein",
            Self::Bytes => "bytes",
        })
    }
}

/// The bases in the order of their two-bit codes. A code is bits 1 and 2 of the ASCII letter, which
/// makes packing two shifts, gives U the code of T, and makes `code ^ 2` the complement.
pub(crate) const BASES: [u8; 4] = *b"ACTG";

/// For each IUPAC letter in either case, a bit for the code of each base that it stands for.
const BASE_SETS: [u8; 256] = {
    let (a, c, t, g) = (1, 2, 4, 8);
    let codes = [
        (b'A', a),
        (b'C', c),
        (b'G', g),
        (b'T', t),
        (b'U', t),
        (b'R', a | g),
        (b'Y', c | t),
        (b'S', c | g),
        (b'W', a | t),
        (b'K', g | t),
        (b'M', a | c),
        (b'B', c | g | t),
        (b'D', a | g | t),
        (b'H', a | c | t),
        (b'V', a | c | g),
        (b'N', a | c | g | t),
    ];
    let mut sets = [0; 256];
    let mut i = 0;
    while i < codes.len() {
        sets[codes[i].0 as usize] = codes[i].1;
        sets[codes[i].0.to_ascii_lowercase() as usize] = codes[i].1;
        i += 1;
    }
    sets
};

/// The bases that an IUPAC letter stands for, a bit for each code; 0 for any other byte.
#[inline]
pub(crate) fn base_set(letter: u8) -> u8 {
    BASE_SETS[letter as usize]
}

/// The letter on the other strand, in the same case. Letters without a partner stay as they are.
#[inline]
pub(crate) fn complement(letter: u8) -> u8 {
    // A table, because a `match` on random bases is mispredicted most of the time.
    static COMPLEMENTS: LazyLock<[u8; 256]> = LazyLock::new(|| {
        std::array::from_fn(|letter| match letter as u8 {
            b'U' => b'A',
            b'u' => b'a',
            letter => needletail::sequence::complement(letter),
        })
    });
    COMPLEMENTS[usize::from(letter)]
}

impl Alphabet {
    /// Whether a pattern may hold this letter.
    #[inline]
    pub(crate) fn allows(self, letter: u8) -> bool {
        match self {
            Self::Dna => base_set(letter) != 0,
            Self::Protein => letter.is_ascii_alphabetic() || letter == b'*',
            Self::Bytes => true,
        }
    }

    /// Whether a pattern letter matches a text letter.
    pub(crate) fn accepts(self, pattern: u8, text: u8, ignore_case: bool) -> bool {
        let cased = pattern.is_ascii_alphabetic() && text.is_ascii_alphabetic();
        if !ignore_case && cased && pattern.is_ascii_lowercase() != text.is_ascii_lowercase() {
            return false;
        }
        let (pattern, text) = (pattern.to_ascii_uppercase(), text.to_ascii_uppercase());
        match self {
            Self::Dna => base_set(text).is_power_of_two() && base_set(pattern) & base_set(text) != 0,
            Self::Protein => match pattern {
                b'X' => true,
                b'B' => b"BDN".contains(&text),
                b'Z' => b"ZEQ".contains(&text),
                b'J' => b"JIL".contains(&text),
                _ => pattern == text,
            },
            Self::Bytes => pattern == text,
        }
    }

    /// Tells nucleotides from amino acids by a sample of sequence letters.
    ///
    /// A third of a protein's letters are ones that no nucleotide code uses, and half of the rest are
    /// ambiguity codes, which are rare in DNA. So a stray letter of the first kind makes no protein
    /// unless the second kind bears it out, and the second kind alone must be overwhelming.
    pub(crate) fn of_sequence(sample: &[u8]) -> Self {
        let count =
            |set: &[u8]| sample.iter().filter(|letter| set.contains(&letter.to_ascii_uppercase())).count();
        let (protein_only, bases, ambiguous) = (count(b"EFIJLOPQZ"), count(b"ACGTUNX"), count(b"RYSWKMDHV"));
        let is_protein = match protein_only {
            0 => {
                count(b"B") == 0
                    && ambiguous > 0
                    && ambiguous >= bases * if sample.len() < 30 { 3 } else { 1 }
            }
            _ => (protein_only + ambiguous) * 10 > sample.len(),
        };
        if is_protein { Self::Protein } else { Self::Dna }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn letters_tell_dna_from_protein() {
        let dna = [
            "ACGT",
            "acguacgu",
            "NNNNNNNN",
            "ACGTRYKMSWBDHVN",
            "ACGTRYKMACGT",
            "ACGTACGTACGTEACGTACGT",
            "ACGTXXXXXXXX",
        ];
        let metallothionein = "MDPNCSCAAGDSCTCAGSCKCKECKCTSCKKSCCSCCPVGCAKCAQGCICKGASDKCSCCA";
        let protein = ["MKVLA", "SYSMGHRWGKAV", "mkv", metallothionein];
        for (samples, alphabet) in [(&dna[..], Alphabet::Dna), (&protein, Alphabet::Protein)] {
            samples.iter().for_each(|sample| {
                assert_eq!(Alphabet::of_sequence(sample.as_bytes()), alphabet, "{sample}")
            });
        }
    }
}
