//! Choosing the window of each piece that goes into the tables.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::keys::{MAX_WINDOW, Speller};
use super::split::variants;

/// How many places in a long piece are weighed, and how far apart at most.
const PLACES: usize = 8;
const MAX_PLACE_STEP: usize = 32;

/// A stretch of a needle, any window of which will do as a seed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Seed {
    pub needle: u32,
    pub start: u32,
    pub len: u32,
    /// How many keys its longest window makes.
    pub keys: f32,
    /// The longest window worth having.
    pub window: u8,
    /// The mismatches that it may hold.
    pub errors: u8,
    pub gated: bool,
    /// Whether it has no degenerate letter.
    pub plain: bool,
}

impl Seed {
    /// Narrows a piece to its most telling stretch that expands to at most `max_expansion` keys.
    /// A piece that tells nothing, such as a run of N, gives no seed.
    pub fn new(
        speller: &Speller,
        needle: u32,
        letters: &[u8],
        piece: Range<usize>,
        errors: u8,
        max_expansion: usize,
    ) -> Option<Self> {
        let plain = speller.is_plain(&letters[piece.clone()]);
        let (stretch, expansion) =
            if plain { (piece, 1) } else { most_telling(speller, letters, piece, max_expansion) };
        let window = stretch.len().min(MAX_WINDOW);
        let keys = (expansion as f64 * variants(window, errors)) as f32;
        let (start, len) = (stretch.start as u32, stretch.len() as u32);
        (window > 0).then_some(Self {
            needle,
            start,
            len,
            keys,
            window: window as u8,
            errors,
            gated: false,
            plain,
        })
    }

    /// The offsets in the needle at which a window of this length is considered.
    fn places(&self, window: usize) -> impl Iterator<Item = usize> + use<> {
        let (start, slack) = (self.start as usize, self.len as usize - window);
        // A degenerate stretch is short, and one letter either way can halve its keys.
        let count = if self.plain { slack.min(PLACES - 1) } else { slack };
        let reach = slack.min(PLACES * MAX_PLACE_STEP);
        (0..=count).map(move |place| start + place * reach / count.max(1))
    }
}

/// The window with the most information, and how many keys it expands to.
fn most_telling(
    speller: &Speller,
    letters: &[u8],
    piece: Range<usize>,
    max_expansion: usize,
) -> (Range<usize>, usize) {
    let choices = |position: usize| speller.choice_count(letters[position]);
    let symbols = speller.symbols();
    let information = |position: usize| (symbols as f32 / choices(position) as f32).log2().max(0.0);
    let (mut best, mut best_bits) = ((0..0, 1), 0.0);
    let (mut start, mut expansion, mut bits) = (piece.start, 1, 0.0);
    for last in piece {
        expansion *= choices(last);
        bits += information(last);
        while start <= last
            && (expansion > max_expansion || last - start >= MAX_WINDOW || choices(start) >= symbols)
        {
            expansion /= choices(start);
            bits -= information(start);
            start += 1;
        }
        if start <= last && bits > best_bits + 0.01 {
            (best, best_bits) = ((start..last + 1, expansion), bits);
        }
    }
    best
}

/// Moves each seed to its rarest window of this length: the one with the fewest keys, that is not a
/// simple repeat, and that the fewest other seeds share. So a thousand patterns that all end in the
/// same adapter, or in `.com`, do not all land in one bucket.
pub(super) fn settle(speller: &Speller, seeds: &mut [Seed], window: usize) {
    if seeds.iter().all(|seed| seed.len as usize == window) {
        return;
    }
    let slot_bits = (seeds.len() * PLACES * 2).next_power_of_two().ilog2().min(24);
    let sharers: Vec<AtomicU32> = (0..1 << slot_bits).map(|_| AtomicU32::new(0)).collect();
    let sharers_of = |letters: &[u8]| {
        let hash = letters
            .iter()
            .fold(0u64, |hash, &letter| hash.rotate_left(5) ^ u64::from(speller.first_choice(letter)));
        &sharers[(hash.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - slot_bits)) as usize]
    };
    // With millions of seeds a sample shows which windows are common.
    let sampled = seeds.len() * PLACES / sharers.len() + 1;
    seeds.par_iter().step_by(sampled).for_each_init(Vec::new, |scratch, seed| {
        let letters = speller.needles.spell(seed.needle, scratch);
        for place in seed.places(window) {
            sharers_of(&letters[place..][..window]).fetch_add(1, Relaxed);
        }
    });
    seeds.par_iter_mut().filter(|seed| seed.len as usize > window).for_each_init(
        Vec::new,
        |scratch, seed| {
            let letters = speller.needles.spell(seed.needle, scratch);
            let mut best = (f32::INFINITY, seed.start as usize);
            for place in seed.places(window) {
                let letters = &letters[place..][..window];
                let expansion: f32 =
                    letters.iter().map(|&letter| speller.choice_count(letter) as f32).product();
                // A count of up to three may be mere collisions in the sketch.
                let crowd = sharers_of(letters).load(Relaxed).saturating_sub(2).max(1) as f32;
                let commonness = expansion * crowd * if is_repeat(letters, 0.8) { 1000.0 } else { 1.0 };
                if commonness < best.0 {
                    best = (commonness, place);
                }
                if commonness <= 1.0 {
                    break;
                }
            }
            // Such a window would be a candidate all along a run of the repeat, so look further for a flaw.
            let is_pure = |place: usize| is_repeat(&letters[place..][..window], 1.0);
            if seed.plain && is_pure(best.1) {
                let mut places = seed.start as usize..=(seed.start + seed.len) as usize - window;
                best.1 = places.find(|&place| !is_pure(place)).unwrap_or(best.1);
            }
            (seed.start, seed.len) = (best.1 as u32, window as u32);
        },
    );
}

/// Whether this share of the letters equal the one a short period before, as in poly-A, CACACA or zeros.
fn is_repeat(letters: &[u8], share: f32) -> bool {
    (1..=6.min(letters.len() / 3)).any(|period| {
        let repeated = letters.iter().zip(&letters[period..]).filter(|(a, b)| a == b).count();
        repeated as f32 >= share * (letters.len() - period) as f32
    })
}
