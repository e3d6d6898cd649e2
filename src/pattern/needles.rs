//! What is really searched for: each pattern on each strand, with its PAM attached.

use std::ops::Range;

use super::letters::Letters;
use super::set::PatternSet;
use crate::alphabet::{Alphabet, complement};
use crate::error::{Error, Result, excerpt};

/// The most edits. An alignment's band is twice as wide.
const MAX_EDITS: u32 = 255;
/// The longest PAM, in letters.
const MAX_PAM_LETTERS: usize = 64;

/// The errors that a hit may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tolerance {
    /// At most this many substitutions. Zero is exact search.
    Mismatches(u32),
    /// At most this many substitutions, insertions and deletions.
    Edits(u32),
}

impl Default for Tolerance {
    fn default() -> Self {
        Self::Mismatches(0)
    }
}

/// How patterns are to match.
#[derive(Clone, Debug)]
pub(crate) struct Query {
    pub alphabet: Alphabet,
    pub ignore_case: bool,
    /// Has no effect outside DNA.
    pub both_strands: bool,
    pub tolerance: Tolerance,
    pub pam_5p: Vec<u8>,
    pub pam_3p: Vec<u8>,
    pub exact_3p: usize,
}

impl Query {
    /// Exact search on the plus strand.
    pub fn exact(alphabet: Alphabet, ignore_case: bool) -> Self {
        let (pam_5p, pam_3p) = Default::default();
        Self {
            alphabet,
            ignore_case,
            both_strands: false,
            tolerance: Tolerance::default(),
            pam_5p,
            pam_3p,
            exact_3p: 0,
        }
    }

    /// The most errors of either kind.
    #[inline]
    pub fn errors(&self) -> usize {
        let (Tolerance::Mismatches(count) | Tolerance::Edits(count)) = self.tolerance;
        count as usize
    }

    /// The most insertions and deletions.
    #[inline]
    pub fn indels(&self) -> usize {
        if matches!(self.tolerance, Tolerance::Edits(_)) { self.errors() } else { 0 }
    }

    fn check(&self) -> Result<()> {
        if self.indels() > MAX_EDITS as usize {
            return Err(Error::options(format_args!("at most {MAX_EDITS} edits can be allowed")));
        }
        for pam in [&self.pam_5p, &self.pam_3p].into_iter().filter(|pam| !pam.is_empty()) {
            let problem = if self.alphabet != Alphabet::Dna {
                format!("a PAM needs DNA, but the alphabet is {}", self.alphabet)
            } else if pam.len() > MAX_PAM_LETTERS {
                format!("a PAM has at most {MAX_PAM_LETTERS} letters")
            } else if let Some(&letter) = pam.iter().find(|&&letter| !Alphabet::Dna.allows(letter)) {
                format!("'{}' is not an IUPAC nucleotide code", excerpt(&[letter]))
            } else {
                continue;
            };
            return Err(Error::options(problem).at(format_args!("PAM {}", excerpt(pam))));
        }
        Ok(())
    }
}

/// Where the parts of a needle lie, reading along the plus strand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    pub len: usize,
    /// The pattern's own letters, between the PAMs.
    pub pattern: Range<usize>,
    /// The letters that may take errors.
    pub free: Range<usize>,
}

/// Patterns under a query. Needles are numbered by pattern, and plus before minus, which is the
/// order of the report.
pub(crate) struct Needles {
    pub patterns: PatternSet,
    pub query: Query,
    pub letters: &'static Letters,
    /// 1 for both strands, 0 for one.
    strand_bits: u32,
    /// The length of the longest needle.
    pub longest: usize,
}

impl Needles {
    pub fn new(patterns: PatternSet, query: Query) -> Result<Self> {
        query.check()?;
        let mut longest = 0;
        for pattern in 0..patterns.len() {
            let (len, errors) = (patterns.letters(pattern).len(), query.errors());
            if errors >= len {
                let kind = if query.indels() > 0 { "edits" } else { "mismatches" };
                return Err(Error::pattern(format_args!(
                    "pattern {} has {len} letters, so with {errors} {kind} it would match everywhere; allow fewer {kind} than its length",
                    excerpt(patterns.name(pattern))
                )));
            }
            longest = longest.max(query.pam_5p.len() + len + query.pam_3p.len());
        }
        let strand_bits = u32::from(query.both_strands && query.alphabet == Alphabet::Dna);
        Ok(Self {
            patterns,
            letters: Letters::of(query.alphabet, query.ignore_case),
            query,
            strand_bits,
            longest,
        })
    }

    pub fn len(&self) -> usize {
        self.patterns.len() << self.strand_bits
    }

    pub fn strands(&self) -> usize {
        1 << self.strand_bits
    }

    #[inline]
    pub fn pattern(&self, needle: u32) -> usize {
        (needle >> self.strand_bits) as usize
    }

    #[inline]
    pub fn is_minus(&self, needle: u32) -> bool {
        needle & self.strand_bits != 0
    }

    #[inline]
    pub fn shape(&self, needle: u32) -> Shape {
        let letters = self.patterns.letters(self.pattern(needle)).len();
        let start = self.query.pam_5p.len();
        let len = start + letters + self.query.pam_3p.len();
        let (pattern, free) =
            (start..start + letters, start..start + letters.saturating_sub(self.query.exact_3p));
        let mirror = |range: Range<usize>| len - range.end..len - range.start;
        match self.is_minus(needle) {
            false => Shape { len, pattern, free },
            true => Shape { len, pattern: mirror(pattern), free: mirror(free) },
        }
    }

    /// A needle's letters along the plus strand, spelled in `scratch` if need be.
    #[inline]
    pub fn spell<'a>(&'a self, needle: u32, scratch: &'a mut Vec<u8>) -> &'a [u8] {
        let Query { pam_5p, pam_3p, .. } = &self.query;
        let letters = self.patterns.letters(self.pattern(needle));
        if !self.is_minus(needle) && pam_5p.is_empty() && pam_3p.is_empty() {
            return letters;
        }
        scratch.clear();
        [pam_5p, letters, pam_3p].iter().for_each(|part| scratch.extend_from_slice(part));
        if self.is_minus(needle) {
            scratch.reverse();
            scratch.iter_mut().for_each(|letter| *letter = complement(*letter));
        }
        scratch
    }

    /// Which byte values the needles hold.
    pub fn letters_in_use(&self) -> [bool; 256] {
        let mut used = [false; 256];
        let patterns = (0..self.patterns.len()).map(|pattern| self.patterns.letters(pattern));
        for letters in patterns.chain([&self.query.pam_5p[..], &self.query.pam_3p]) {
            letters.iter().for_each(|&letter| used[usize::from(letter)] = true);
        }
        for letter in (0..=255).filter(|_| self.strands() == 2) {
            used[usize::from(complement(letter))] |= used[usize::from(letter)];
        }
        used
    }
}
