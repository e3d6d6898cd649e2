//! Sorting the needles' seeds into groups.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

use super::cost::{Method, Model};
use super::keys::{Layout, MAX_WINDOW, Speller};
use super::seeds::Seed;
use super::split::{Split, split};
use crate::alphabet::base_set;

/// The keys that degenerate letters may add to a whole set.
const EXPANSION_BUDGET: usize = 16 << 20;

pub(super) struct Plan {
    pub groups: Vec<GroupPlan>,
    pub direct: Vec<u32>,
    pub cycles_per_letter: f64,
}

pub(super) struct GroupPlan {
    pub seeds: Vec<Seed>,
    pub window: usize,
    pub search: Search,
}

pub(super) enum Search {
    Everywhere(Method),
    /// Only where the text has these base sets at these offsets from the window.
    BesidePam(Vec<(i32, u8)>),
}

/// The seeds whose longest window has one length.
#[derive(Clone, Copy, Default)]
struct LengthClass {
    keys: f64,
    /// What comparing their needles directly would cost.
    direct: f64,
}

impl Plan {
    pub fn new(speller: &Speller, text_letters: u64) -> Self {
        let model = Model::new(speller, text_letters);
        let (mut seeds, direct) = seeds_and_direct(speller, &model);
        let mut plan = Self { groups: Vec::new(), direct, cycles_per_letter: 0.0 };
        let gated = seeds.extract_if(.., |seed| seed.gated).collect();
        plan.add_gated(speller, &model, gated);
        plan.add_by_length(speller, &model, seeds);
        let direct = plan.direct.iter().map(|&needle| model.direct(speller.needles.shape(needle).len));
        plan.cycles_per_letter += direct.sum::<f64>();
        plan
    }

    /// One group for each place that a window can have beside the PAM.
    fn add_gated(&mut self, speller: &Speller, model: &Model, seeds: Vec<Seed>) {
        let needles = speller.needles;
        let mut by_place: BTreeMap<_, Vec<Seed>> = BTreeMap::new();
        for seed in seeds {
            let place =
                (needles.is_minus(seed.needle), needles.shape(seed.needle).len, seed.start, seed.window);
            by_place.entry(place).or_default().push(seed);
        }
        for ((_, _, start, window), seeds) in by_place {
            let pattern = needles.shape(seeds[0].needle).pattern;
            let mut scratch = Vec::new();
            let letters = needles.spell(seeds[0].needle, &mut scratch).iter().enumerate();
            let pam =
                letters.filter(|&(offset, &letter)| !pattern.contains(&offset) && base_set(letter) != 15);
            let gate: Vec<_> =
                pam.map(|(offset, &letter)| (offset as i32 - start as i32, base_set(letter))).collect();
            let density: f64 = gate.iter().map(|(_, set)| f64::from(set.count_ones()) / 4.0).product();
            let keys: f64 = seeds.iter().map(|seed| f64::from(seed.keys)).sum();
            let following_up = keys * model.chance(window.into()) * model.candidate(needles.longest);
            self.cycles_per_letter += density * (model.lookup(keys) + following_up);
            self.groups.push(GroupPlan { seeds, window: window.into(), search: Search::BesidePam(gate) });
        }
    }

    /// Each group costs a pass over the text, and its shortest seed sets the window for all. Dynamic
    /// programming over the lengths finds the cheapest places to divide them.
    fn add_by_length(&mut self, speller: &Speller, model: &Model, mut seeds: Vec<Seed>) {
        let needles = speller.needles;
        let mut classes = [LengthClass::default(); MAX_WINDOW + 1];
        for seed in &seeds {
            let class = &mut classes[usize::from(seed.window)];
            class.keys += f64::from(seed.keys);
            // With errors a needle has other seeds too, and its split has already ruled this out.
            class.direct +=
                if needles.query.errors() == 0 { model.direct(seed.len as usize) } else { f64::INFINITY };
        }
        let lengths: Vec<usize> = (1..=MAX_WINDOW).filter(|&len| classes[len].keys > 0.0).collect();

        // For the lengths from each one on: the cost, where the first group ends, and its method.
        let mut best = vec![(0.0, lengths.len(), None); lengths.len() + 1];
        for (first, &window) in lengths.iter().enumerate().rev() {
            best[first] = (classes[window].direct + best[first + 1].0, first + 1, None);
            let mut keys = 0.0;
            for end in first + 1..=lengths.len() {
                keys += classes[lengths[end - 1]].keys;
                let (method, finding) = model.best_method(window, keys);
                let cost =
                    finding + keys * model.chance(window) * model.candidate(needles.longest) + best[end].0;
                if cost < best[first].0 {
                    best[first] = (cost, end, Some(method));
                }
            }
        }

        let mut first = 0;
        while let Some(&window) = lengths.get(first) {
            let (cost, end, method) = best[first];
            let members = match lengths.get(end) {
                Some(&next) => seeds.extract_if(.., |seed| usize::from(seed.window) < next).collect(),
                None => std::mem::take(&mut seeds),
            };
            if let Some(method) = method {
                self.cycles_per_letter += cost - best[end].0;
                self.groups.push(GroupPlan { seeds: members, window, search: Search::Everywhere(method) });
            } else {
                self.direct.extend(members.iter().map(|seed| seed.needle));
            }
            first = end;
        }
    }
}

/// Every needle's seeds, and the needles that have none.
fn seeds_and_direct(speller: &Speller, model: &Model) -> (Vec<Seed>, Vec<u32>) {
    let needles = speller.needles;
    let budget = EXPANSION_BUDGET / needles.len().max(1);
    // Four Ns for one seed; but no protein X, which stands for any byte.
    let most = if speller.layout == Layout::Packed { 256 } else { 64 };
    let batches = (0..needles.len() as u32).into_par_iter().with_min_len(512).fold(
        || (Vec::new(), Vec::new(), HashMap::<usize, Split>::new(), Vec::new()),
        |(mut seeds, mut direct, mut splits, mut scratch), needle| {
            let plus = needles.shape(needle - u32::from(needles.is_minus(needle)));
            let split = splits.entry(plus.len).or_insert_with(|| split(speller, model, &plus));
            let letters = needles.spell(needle, &mut scratch);
            let before = seeds.len();
            seeds.extend(split.pieces.iter().map_while(|piece| {
                let range = match needles.is_minus(needle) {
                    false => piece.letters.clone(),
                    true => plus.len - piece.letters.end..plus.len - piece.letters.start,
                };
                let max_expansion = (budget >> (4 * piece.errors)).clamp(1, most >> (2 * piece.errors));
                let seed = Seed::new(speller, needle, letters, range, piece.errors, max_expansion)?;
                // A narrowed seed would need a gated group of its own.
                let whole = usize::from(seed.window) == piece.letters.len().min(MAX_WINDOW)
                    && seed.len as usize == piece.letters.len();
                Some(if split.gated && whole {
                    Seed { gated: true, len: seed.window.into(), ..seed }
                } else {
                    seed
                })
            }));
            // The pigeonhole argument needs every piece.
            if split.pieces.is_empty() || seeds.len() - before < split.pieces.len() {
                seeds.truncate(before);
                direct.push(needle);
            }
            (seeds, direct, splits, scratch)
        },
    );
    let (seeds, direct): (Vec<Vec<Seed>>, Vec<Vec<u32>>) =
        batches.map(|(seeds, direct, ..)| (seeds, direct)).unzip();
    (seeds.concat(), direct.concat())
}
