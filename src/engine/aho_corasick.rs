//! The Aho-Corasick engine: a second opinion that shares no table with the others, and a baseline.

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::{Engine, Fit, Matcher, Request};
use crate::alphabet::Alphabet;
use crate::chunk::Chunk;
use crate::error::{Error, Result, excerpt};
use crate::hit::Hit;
use crate::pattern::Needles;

/// The letters that spelling out degenerate patterns may add.
const MAX_EXPANDED_LETTERS: usize = 32 << 20;
/// Up to this many letters, a full transition table is affordable.
const MAX_DFA_LETTERS: usize = 1 << 20;

pub(super) struct Automaton {
    automaton: AhoCorasick,
    /// The needle that each literal spells.
    needle_of: Vec<u32>,
    /// Maps text bytes that always match alike to one of them.
    canonical: [u8; 256],
}

impl Automaton {
    pub fn new(needles: &Needles) -> Result<Self> {
        let query = &needles.query;
        if query.errors() > 0 {
            return Err(refuse("finds exact matches only"));
        }
        let canonical: [u8; 256] = std::array::from_fn(|byte| {
            let byte = if query.ignore_case { (byte as u8).to_ascii_uppercase() } else { byte as u8 };
            byte - u8::from(query.alphabet == Alphabet::Dna && byte.eq_ignore_ascii_case(&b'U'))
        });
        let choices: Vec<_> = (0..=255)
            .map(|letter| needles.letters.choices(letter, |byte| canonical[usize::from(byte)]))
            .collect();

        let (mut literals, mut needle_of, mut scratch, mut added) =
            (Vec::new(), Vec::new(), Vec::new(), 0usize);
        for needle in 0..needles.len() as u32 {
            let choices =
                needles.spell(needle, &mut scratch).iter().map(|&letter| &choices[usize::from(letter)]);
            let count = choices.clone().fold(1usize, |count, choices| count.saturating_mul(choices.len()));
            added = added.saturating_add((count - 1).saturating_mul(choices.len()));
            if added > MAX_EXPANDED_LETTERS {
                let name = excerpt(needles.patterns.name(needles.pattern(needle)));
                return Err(refuse(&format!("cannot spell out every form of pattern {name}")));
            }
            for mut number in 0..count {
                let digit = |choices: &Vec<u8>| {
                    let choice = choices[number % choices.len()];
                    number /= choices.len();
                    choice
                };
                literals.push(choices.clone().map(digit).collect::<Vec<u8>>());
                needle_of.push(needle);
            }
        }
        let small = query.alphabet != Alphabet::Bytes
            && literals.iter().map(Vec::len).sum::<usize>() <= MAX_DFA_LETTERS;
        let automaton = AhoCorasick::builder().kind(small.then_some(AhoCorasickKind::DFA)).build(&literals);
        Ok(Self {
            automaton: automaton.map_err(|cause| refuse(&format!("cannot take these patterns ({cause})")))?,
            needle_of,
            canonical,
        })
    }
}

#[derive(Default)]
pub(super) struct AhoCorasickEngine {
    text: Vec<u8>,
}

impl Engine for AhoCorasickEngine {
    fn load(&mut self, matcher: &Matcher, chunk: &Chunk) -> Result<()> {
        let canonical = &matcher.automaton().canonical;
        self.text.clear();
        self.text.extend(chunk.text.iter().map(|&byte| canonical[usize::from(byte)]));
        Ok(())
    }

    fn search(&mut self, matcher: &Matcher, request: &Request, hits: &mut Vec<Hit>) -> Result<Fit> {
        let Automaton { automaton, needle_of, .. } = matcher.automaton();
        let (first, end) = (request.starts.start as usize, request.starts.end as usize);
        let input = aho_corasick::Input::new(&self.text)
            .range(first..self.text.len().min(end + matcher.needles.longest));
        let found = automaton.find_overlapping_iter(input).filter(|found| found.start() < end);
        hits.extend(found.take(request.limit + 1).map(|found| Hit {
            start: found.start() as u32,
            needle: needle_of[found.pattern()],
            end: found.end() as u32,
            distance: 0,
        }));
        Ok(if hits.len() > request.limit { Fit::TooMany } else { Fit::Complete })
    }

    fn profile(&mut self, _: &Matcher, _: &[u8], _: usize, _: &mut [u32]) -> Result<()> {
        Err(refuse("cannot make a profile"))
    }
}

fn refuse(why: &str) -> Error {
    Error::options(format_args!("the aho-corasick engine {why}; use --engine auto"))
}
