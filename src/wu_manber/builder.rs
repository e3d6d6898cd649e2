//! Filling one group's tables, in parallel.

use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64, Ordering::Relaxed};

use memchr::memmem::Finder;
use rayon::prelude::*;

use super::cost::{Method, filter_bits};
use super::group::{BucketIndex, Filter, FirstLevel, Group, Prefix, ShiftIndex, Target};
use super::keys::{Key, Layout, Speller};
use super::plan::{GroupPlan, Search};
use super::seeds::{Seed, settle};
use crate::error::{Error, Result};
use crate::simd::{BlockHash, NibbleFilter, Probe, prefetch};
use crate::table::Table;

/// Odd constants with well-mixed bits.
const MULTIPLIERS: [u32; 3] = [0x9E37_79B1, 0x85EB_CA77, 0xC2B2_AE3D];
/// Table updates wait in batches of this many, so that their cache misses overlap.
const BATCH: usize = 64;
const PREFIX_LETTERS: usize = 16;

pub(super) fn build_group(
    speller: &Speller,
    GroupPlan { mut seeds, window, search }: GroupPlan,
) -> Result<Group> {
    settle(speller, &mut seeds, window);
    let keys = Keys { speller, seeds: &seeds, window };
    let key_count = seeds.iter().map(|seed| f64::from(seed.keys)).sum::<f64>() as usize;
    if key_count > i32::MAX as usize {
        return Err(Error::pattern(
            "these patterns need more than 2 billion table entries; search fewer at a time",
        ));
    }
    let layout = speller.layout;
    let (block, stride) = match search {
        Search::Everywhere(Method::Blocks { block, stride }) => (block, stride),
        _ => (window.min(layout.max_block(1)), 1),
    };
    let first_level = match search {
        Search::BesidePam(gate) => FirstLevel::Gate(gate),
        Search::Everywhere(Method::Nibbles) => FirstLevel::Nibbles(keys.nibble_filter()),
        Search::Everywhere(Method::Literal) => {
            let letters = speller.needles.spell(seeds[0].needle, &mut Vec::new())[seeds[0].start as usize..]
                [..window]
                .to_vec();
            FirstLevel::Literal(Box::new(Finder::new(&letters).into_owned()))
        }
        Search::Everywhere(Method::Blocks { .. }) => FirstLevel::Blocks,
    };
    let blocks = if matches!(first_level, FirstLevel::Gate(_)) { 0 } else { key_count * stride };
    let (block_filter, exact) = filter(layout, block, blocks)?;
    let shift_index = shift_index(block, blocks, exact);
    // Twice as sparse, because in a long repeat one false positive comes back again and again.
    let (window_filter, _) =
        filter(layout, window.min(layout.max_block(1)), if stride > 1 { 2 * key_count } else { 0 })?;
    let bucket_index = bucket_index(layout, window, key_count);
    let slots = |shift: u32| 1usize << (32 - shift);
    let offsets = seeds.iter().map(|seed| seed.start as usize);
    let mut group = Group {
        window,
        block,
        stride,
        first_level,
        blocks: block_filter,
        windows: window_filter,
        shift: Table::zeroed(if stride > 1 { slots(shift_index.shift) } else { 0 })?,
        shift_index,
        buckets: Table::zeroed(slots(bucket_index.shift) + 1)?,
        bucket_index,
        prefixes: Table::zeroed(0)?,
        targets: Table::zeroed(0)?,
        offsets: [offsets.clone().min().unwrap_or(0), offsets.max().unwrap_or(0)],
    };
    if blocks > 0 {
        keys.fill_filters_and_shift(&mut group);
    }
    keys.fill_buckets(&mut group)?;
    Ok(group)
}

/// A hash of the first `letters` of a block, and whether it is exact. It is where `bits` leave room
/// for every packed block: the hash's top bits are then the block itself.
fn block_hash(layout: Layout, letters: usize, bits: u32) -> (BlockHash, bool) {
    let ones = |count: usize| ((1u128 << count) - 1) as u64;
    let exact = layout == Layout::Packed && 2 * letters <= bits as usize;
    let masks = match layout {
        Layout::Packed => [ones(letters) as u32; 2],
        Layout::Bytes { fold } => bytemuck::cast(u64::from_le_bytes([fold; 8]) & ones(8 * letters)),
    };
    let multipliers =
        if exact { [1 << (32 - 2 * letters), 1 << (32 - letters)] } else { [MULTIPLIERS[0], MULTIPLIERS[1]] };
    (BlockHash { masks, multipliers }, exact)
}

/// An empty filter for this many blocks of this length, and whether its hash is exact.
fn filter(layout: Layout, block: usize, blocks: usize) -> Result<(Filter, bool)> {
    let (hash, exact) = block_hash(layout, block, filter_bits(blocks));
    let bits = if exact { exact_bits(block) } else { filter_bits(blocks) };
    let first_bit = 32 - bits;
    let second_bit = if exact { first_bit } else { first_bit.saturating_sub(5) };
    let probe = Probe { hash, word_shift: first_bit + 5, bit_shifts: [first_bit, second_bit] };
    Ok((Filter { probe, words: Table::zeroed(1 << (bits - 5))? }, exact))
}

/// The index bits of a table with a slot for every packed block, and at least two words of them.
fn exact_bits(block: usize) -> u32 {
    (2 * block as u32).max(6)
}

fn shift_index(block: usize, blocks: usize, exact: bool) -> ShiftIndex {
    let bits = (blocks * 3).next_power_of_two().ilog2().clamp(12, 30);
    match exact && exact_bits(block) <= bits + 2 {
        true => ShiftIndex { multiplier: 1, shift: 32 - exact_bits(block) },
        false => ShiftIndex { multiplier: MULTIPLIERS[2], shift: 32 - bits },
    }
}

fn bucket_index(layout: Layout, window: usize, keys: usize) -> BucketIndex {
    // Sparse while it is cheap: an empty bucket ends a candidate at once.
    let bits = (keys * 2).max((keys * 16).min(1 << 16)).next_power_of_two().ilog2().clamp(4, 30);
    let whole_blocks = if layout == Layout::Packed { 0 } else { (window - 1) / 8 };
    let (last, exact) = block_hash(layout, window - 8 * whole_blocks, bits + 1);
    let shift = 32 - if exact { 2 * window as u32 } else { bits };
    BucketIndex { whole_blocks, whole: block_hash(layout, 8, 0).0, last, shift }
}

/// The keys of a group's seeds. They are cheaper to make again than to store.
struct Keys<'a> {
    speller: &'a Speller<'a>,
    seeds: &'a [Seed],
    window: usize,
}

impl Keys<'_> {
    fn of_seed(&self, seed: &Seed, letters: &[u8], mut emit: impl FnMut(&Key, u8)) {
        let start = seed.start as usize;
        let free = if seed.errors > 0 { self.speller.needles.shape(seed.needle).free } else { 0..0 };
        let free = free.start.saturating_sub(start)..free.end.saturating_sub(start);
        self.speller.each_key(&letters[start..][..self.window], seed.errors, free, &mut emit);
    }

    /// On all threads, lets `gather` queue updates for each seed, and passes them to `apply` in batches.
    fn update<T>(&self, gather: impl Fn(&Seed, &[u8], &mut Vec<T>) + Sync, apply: impl Fn(&[T]) + Sync) {
        let seeds_per_task = (self.seeds.len() / (8 * rayon::current_num_threads())).clamp(1, 4096);
        self.seeds.par_chunks(seeds_per_task).for_each(|seeds| {
            let (mut scratch, mut batch) = (Vec::new(), Vec::with_capacity(BATCH));
            for seed in seeds {
                gather(seed, self.speller.needles.spell(seed.needle, &mut scratch), &mut batch);
                if batch.len() >= BATCH {
                    batch.chunks(2 * BATCH).for_each(&apply);
                    batch.clear();
                }
            }
            apply(&batch);
        });
    }

    fn nibble_filter(&self) -> NibbleFilter {
        let Layout::Bytes { fold } = self.speller.layout else { unreachable!("only bytes have nibbles") };
        let (mut heads, mut scratch) = (Vec::new(), Vec::new());
        for seed in self.seeds {
            let letters = self.speller.needles.spell(seed.needle, &mut scratch);
            self.of_seed(seed, letters, |key, _| {
                heads.push(key.blocks(self.speller.layout).at(0)[0].to_le_bytes())
            });
        }
        NibbleFilter::new(heads, self.window, fold)
    }

    fn fill_filters_and_shift(&self, group: &mut Group) {
        let Group { blocks, windows, shift, shift_index, stride, window, block, .. } = group;
        let (stride, last_block) = (*stride, *window - *block);
        shift.par_chunks_mut(1 << 20).for_each(|part| part.fill(stride as u8));
        let shifts = shift.shared::<AtomicU8>();
        let [blocks, windows] =
            [blocks, windows].map(|filter| (filter.probe, filter.words.shared::<AtomicU32>()));
        self.update(
            |seed, letters, batch| {
                self.of_seed(seed, letters, |key, _| {
                    let key = key.blocks(self.speller.layout);
                    for shift in 0..stride {
                        let hash = blocks.0.hash.of(key.at(last_block - shift));
                        prefetch(blocks.1, blocks.0.locate(hash).0);
                        prefetch(shifts, shift_index.of(hash));
                        batch.push((hash, Some(shift as u8)));
                    }
                    if stride > 1 {
                        let hash = windows.0.hash.of(key.at(0));
                        prefetch(windows.1, windows.0.locate(hash).0);
                        batch.push((hash, None));
                    }
                });
            },
            |batch| {
                for &(hash, shift) in batch {
                    // Looking first keeps threads from fighting over a block that many keys share.
                    let (probe, words) = if shift.is_some() { &blocks } else { &windows };
                    let (word, bits) = probe.locate(hash);
                    if words[word].load(Relaxed) & bits != bits {
                        words[word].fetch_or(bits, Relaxed);
                    }
                    if let Some((shift, slot)) = shift.zip(shifts.get(shift_index.of(hash)))
                        && slot.load(Relaxed) > shift
                    {
                        slot.fetch_min(shift, Relaxed);
                    }
                }
            },
        );
    }

    /// A counting sort of the keys by bucket.
    fn fill_buckets(&self, group: &mut Group) -> Result<()> {
        let (index, layout) = (group.bucket_index, self.speller.layout);
        let counts = group.buckets.shared::<AtomicU32>();
        let bucket_of = |key: &Key, table: &[AtomicU32]| {
            let bucket = index.of(key.blocks(layout), 0);
            prefetch(table, bucket);
            bucket
        };
        self.update(
            |seed, letters, batch| self.of_seed(seed, letters, |key, _| batch.push(bucket_of(key, counts))),
            |batch| batch.iter().for_each(|&bucket| _ = counts[bucket].fetch_add(1, Relaxed)),
        );
        let mut total = 0;
        for count in group.buckets.iter_mut() {
            total += *count;
            *count = total;
        }

        // Each bucket fills from its end, which leaves its start in the table.
        group.prefixes = Table::zeroed(total as usize)?;
        group.targets = Table::zeroed(total as usize)?;
        let ends = group.buckets.shared::<AtomicU32>();
        let (prefixes, targets) = (group.prefixes.shared::<AtomicU64>(), group.targets.shared::<AtomicU64>());
        self.update(
            |seed, letters, batch| {
                let target = Target { needle: seed.needle, offset: seed.start };
                let beside = self.prefix_beside_window(seed, letters);
                self.of_seed(seed, letters, |key, spent| {
                    let prefix = beside
                        .map_or_else(|| self.prefix_of_key(key), |prefix| self.with_slack(prefix, spent));
                    batch.push((bucket_of(key, ends), prefix, target));
                });
            },
            |batch| {
                // An atomic waits for earlier stores, so the places are all claimed before any is filled.
                let mut places = [0; 2 * BATCH];
                for (place, &(bucket, ..)) in places.iter_mut().zip(batch) {
                    *place = ends[bucket].fetch_sub(1, Relaxed) as usize - 1;
                    prefetch(prefixes, *place);
                    prefetch(targets, *place);
                }
                for (&place, &(_, prefix, target)) in places.iter().zip(batch) {
                    prefixes[place].store(bytemuck::cast(prefix), Relaxed);
                    targets[place].store(bytemuck::cast(target), Relaxed);
                }
            },
        );
        Ok(())
    }

    /// The window's own first letters, which tell a key from the others in its bucket.
    fn prefix_of_key(&self, key: &Key) -> Prefix {
        let [low, high] = key.blocks(self.speller.layout).at(0);
        match self.speller.layout {
            Layout::Packed => Prefix {
                letters: low & 0xFFFF | high << 16,
                rule: (1 << self.window.min(PREFIX_LETTERS)) - 1,
            },
            layout => Prefix { letters: low, rule: block_hash(layout, self.window.min(4), 0).0.masks[0] },
        }
    }

    /// Letters next to the window, which tell more where there are enough and no indel can move them.
    fn prefix_beside_window(&self, seed: &Seed, letters: &[u8]) -> Option<Prefix> {
        let query = &self.speller.needles.query;
        if self.speller.layout != Layout::Packed || query.indels() > 0 || letters.len() == self.window {
            return None;
        }
        let (start, end) = (seed.start as usize, seed.start as usize + self.window);
        let sides =
            [start.saturating_sub(PREFIX_LETTERS)..start, end..letters.len().min(end + PREFIX_LETTERS)];
        let prefixes = sides.map(|side| {
            let [low, high] = self.speller.first_key(&letters[side.clone()]).blocks(Layout::Packed).at(0);
            let plain = letters[side.clone()]
                .iter()
                .rev()
                .fold(0, |plain, &letter| plain * 2 + u32::from(self.speller.choice_count(letter) == 1));
            let offset = (side.start as i32 - start as i32) as u32;
            Prefix { letters: low | high << 16, rule: plain | offset << 24 }
        });
        let counted = |prefix: &Prefix| (prefix.rule & 0xFFFF).count_ones();
        prefixes.into_iter().max_by_key(counted).filter(|prefix| query.errors() > 0 || counted(prefix) >= 8)
    }

    /// Lets a prefix have the mismatches that its key has not `spent`.
    fn with_slack(&self, prefix: Prefix, spent: u8) -> Prefix {
        let slack = (self.speller.needles.query.errors() - usize::from(spent)).min(PREFIX_LETTERS);
        Prefix { rule: prefix.rule | (slack as u32) << 16, ..prefix }
    }
}
