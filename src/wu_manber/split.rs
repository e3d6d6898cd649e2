//! Cutting a needle into pieces so that a hit with errors must contain one of them.
//!
//! If the pieces allow e₁, e₂, … errors and the sum of (eᵢ + 1) exceeds K, then K errors cannot
//! overdraw them all. K + 1 exact pieces are the usual case. Fewer, longer pieces that allow an error
//! or two filter far better, at the price of a key for every variant: a 20-letter guide with four
//! mismatches is 11 letters with two and 9 with one, where five exact pieces would have 4 each.

use std::ops::Range;

use super::cost::{MAX_VARIANT_KEYS, Model};
use super::keys::{Layout, MAX_WINDOW, Speller};
use crate::alphabet::base_set;
use crate::pattern::Shape;

/// The longest needle whose PAM is tested before its seeds. It keeps the PAM within a plane's margin.
const MAX_GATED_LETTERS: usize = 128;

#[derive(Clone, Debug)]
pub(super) struct Piece {
    /// Its letters in the plus-strand needle.
    pub letters: Range<usize>,
    pub errors: u8,
}

/// How the needles of one length are found. With no pieces, they are compared directly.
#[derive(Clone, Debug, Default)]
pub(super) struct Split {
    pub pieces: Vec<Piece>,
    /// Whether the pieces are looked up only beside a PAM.
    pub gated: bool,
}

/// The cheapest split for plus-strand needles of this shape.
pub(super) fn split(speller: &Speller, model: &Model, shape: &Shape) -> Split {
    let query = &speller.needles.query;
    let needles = speller.needles.len() as f64;
    if query.errors() == 0 {
        return Split { pieces: vec![Piece { letters: 0..shape.len, errors: 0 }], gated: false };
    }
    let substitutions_on_planes = speller.layout == Layout::Packed && query.indels() == 0;
    let pam = query.pam_5p.iter().chain(&query.pam_3p);
    let pam_density: f64 = pam.map(|&letter| f64::from(base_set(letter).count_ones()) / 4.0).product();
    let gated = substitutions_on_planes && pam_density <= 0.25 && shape.len <= MAX_GATED_LETTERS;

    let cost = |split: &Split| {
        let pieces = split.pieces.iter().map(|piece| (piece.letters.len().min(MAX_WINDOW), piece.errors));
        let keys: f64 = pieces.clone().map(|(len, errors)| needles * variants(len, errors)).sum();
        let candidates: f64 =
            pieces.map(|(len, errors)| needles * variants(len, errors) * model.chance(len)).sum();
        let (density, lookups) = match split.gated {
            true => (pam_density, (split.pieces.len() * speller.needles.strands()) as f64),
            false => (1.0, candidates.min(split.pieces.len() as f64)),
        };
        let too_large = keys > MAX_VARIANT_KEYS && split.pieces.iter().any(|piece| piece.errors > 0);
        let scanning = density * (lookups * model.lookup(keys) + candidates * model.candidate(shape.len));
        if too_large { f64::INFINITY } else { 0.7 + scanning + model.building(keys) }
    };
    let most_errors = if substitutions_on_planes { query.errors().min(2) } else { 0 };
    let pigeonholes = (0..=most_errors).flat_map(|errors| {
        let pieces = pigeonholes(model, shape.pattern.clone(), query.errors(), errors);
        let gated = gated.then(|| Split { pieces: pieces.clone(), gated });
        gated.into_iter().chain([Split { pieces, gated: false }])
    });
    // Letters that take no error are a seed by themselves.
    let exact_end = Piece { letters: shape.free.end..shape.pattern.end, errors: 0 };
    let exact_end = (!exact_end.letters.is_empty()).then(|| Split { pieces: vec![exact_end], gated: false });

    let priced = pigeonholes.chain(exact_end).map(|split| (cost(&split), split));
    let direct = (needles * model.direct(shape.len), Split::default());
    priced.fold(direct, |best, next| if next.0 < best.0 { next } else { best }).1
}

/// The strings of this length within so many mismatches of one.
pub(super) fn variants(len: usize, errors: u8) -> f64 {
    let (mut total, mut with_exactly) = (1.0, 1.0);
    for spent in 0..usize::from(errors).min(len) {
        with_exactly *= 3.0 * (len - spent) as f64 / (spent + 1) as f64;
        total += with_exactly;
    }
    total
}

/// The fewest pieces of at most `most_each` errors that cover `errors`, which is less than the length.
fn pigeonholes(model: &Model, letters: Range<usize>, errors: usize, most_each: usize) -> Vec<Piece> {
    let count = (errors + 1).div_ceil(most_each + 1);
    let share = |total: usize, piece: usize| total / count + usize::from(piece < total % count);
    let allowed: Vec<u8> = (0..count).map(|piece| share(errors + 1, piece) as u8 - 1).collect();
    let mut lengths: Vec<usize> = (0..count).map(|piece| share(letters.len(), piece)).collect();
    if most_each > 0 && letters.len() < count * MAX_WINDOW && count <= 64 {
        // Deal the letters out one by one, each to the piece that lets the most through.
        lengths.fill(1);
        for _ in count..letters.len() {
            let leak =
                |&piece: &usize| variants(lengths[piece], allowed[piece]) * model.chance(lengths[piece]);
            let leakiest = (0..count).max_by(|a, b| leak(a).total_cmp(&leak(b))).expect("there is a piece");
            lengths[leakiest] += 1;
        }
    }
    let mut end = letters.start;
    let piece = |(len, errors): (usize, u8)| {
        end += len;
        Piece { letters: end - len..end, errors }
    };
    lengths.into_iter().zip(allowed).map(piece).collect()
}
