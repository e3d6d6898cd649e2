//! Wu-Manber over one group, a stage at a time.
//!
//! Following each candidate to its end would wait on one cache miss and one mispredicted branch after
//! another. So a batch of tiles goes through the filter, then SHIFT, then HASH, then PREFIX, and each
//! stage compacts its survivors without branching and prefetches for the next.

use std::ops::Range;

use super::verify::{Text, Verifier};
use crate::planes::Planes;
use crate::simd::prefetch;
use crate::wu_manber::{FirstLevel, Group};

const BATCH_TILES: usize = 2048;
/// The letters on each side of a window that PREFIX may read.
const PREFIX_REACH: usize = 16;

#[derive(Default)]
pub(super) struct Tiles {
    /// Window positions that have passed so far.
    windows: Vec<u32>,
    /// Tiles being walked: the window, the tile's end, and the window's slot in SHIFT.
    walks: Vec<[u32; 3]>,
    /// Candidates: the window, and its bucket's range in PREFIX.
    buckets: Vec<[u32; 3]>,
}

impl Tiles {
    #[inline(always)]
    pub fn search<T: Text>(&mut self, group: &Group, verifier: &mut Verifier<T>) {
        let text = verifier.text;
        let windows = group.windows(&verifier.request.starts, verifier.request.text.len());
        let batch_len =
            BATCH_TILES * if matches!(group.first_level, FirstLevel::Blocks) { group.stride } else { 4 };
        for start in windows.clone().step_by(batch_len) {
            let batch = start..windows.end.min(start + batch_len);
            match (&group.first_level, text.planes()) {
                (FirstLevel::Gate(gate), Some(planes)) => self.pass_gate(gate, planes, batch),
                (FirstLevel::Nibbles(filter), _) => {
                    self.windows.clear();
                    filter.run(verifier.request.text, batch, &mut self.windows);
                }
                _ => {
                    self.pass_filter(group, text, batch.clone());
                    if self.windows.len() * 2 * group.stride > batch.len() {
                        self.drop_barren_repeats(group, text, verifier.request.text);
                    }
                    if group.stride > 1 {
                        self.follow_shifts(group, text, batch.end);
                    }
                }
            }
            self.open_buckets(group, text);
            for &[window, first, end] in &self.buckets {
                for (entry, &prefix) in (first as usize..).zip(&group.prefixes[first as usize..end as usize])
                {
                    if text.has_prefix(prefix, window as usize) {
                        let target = group.targets[entry];
                        verifier.try_at(target.needle, window as isize - target.offset as isize);
                    }
                }
            }
            if verifier.is_full() {
                return;
            }
        }
    }

    #[inline(always)]
    fn pass_gate(&mut self, gate: &[(i32, u8)], planes: &Planes, batch: Range<usize>) {
        const STEP: usize = 56;
        self.windows.clear();
        for start in batch.clone().step_by(STEP) {
            let inside = (1 << STEP.min(batch.end - start)) - 1;
            let mut open = gate
                .iter()
                .fold(inside, |open, &(offset, set)| open & planes.in_set(set, start, offset as isize));
            while open != 0 {
                self.windows.push(start as u32 + open.trailing_zeros());
                open &= open - 1;
            }
        }
    }

    /// Leaves the first window of each tile whose block may be in SHIFT.
    #[inline(always)]
    fn pass_filter<T: Text>(&mut self, group: &Group, text: T, batch: Range<usize>) {
        self.windows.resize(batch.len().div_ceil(group.stride), 0);
        let first_block = batch.start + group.window - group.block;
        let passed =
            group.probe.run(&group.filter, text.blocks(), first_block, group.stride, &mut self.windows);
        self.windows.truncate(passed);
        self.windows.iter_mut().for_each(|tile| *tile = batch.start as u32 + *tile * group.stride as u32);
    }

    /// In poly-A or a tandem repeat every tile can pass the filter and shift by one, to no avail. But
    /// such tiles repeat, so one that came to nothing is remembered and its copies are dropped.
    #[inline(always)]
    fn drop_barren_repeats<T: Text>(&mut self, group: &Group, text: T, bytes: &[u8]) {
        let blocks = text.blocks();
        let len = group.stride + group.window + 2 * PREFIX_REACH;
        let context = |tile: usize| bytes.get(tile.checked_sub(PREFIX_REACH)?..)?.get(..len);
        let is_barren = |window: usize| {
            let bucket = group.bucket_index.of(blocks, window);
            let entries = &group.prefixes[group.buckets[bucket] as usize..group.buckets[bucket + 1] as usize];
            !entries.iter().any(|&prefix| text.has_prefix(prefix, window))
        };
        // A tile, and whether it is barren once that has been worth finding out.
        let mut seen: [(usize, Option<bool>); 256] = [(0, None); 256];
        let (mut kept, mut repeats) = (0, 0);
        for index in 0..self.windows.len() {
            // A filter that passes most of ordinary text is just a weak filter.
            if index == 256 && repeats < 16 {
                return drop(self.windows.drain(kept..index));
            }
            let tile = self.windows[index] as usize;
            let slot =
                &mut seen[(group.probe.hash.of(blocks.at(tile)).wrapping_mul(0x9E37_79B1) >> 24) as usize];
            let barren = if context(tile).is_some_and(|letters| Some(letters) == context(slot.0)) {
                repeats += 1;
                *slot.1.get_or_insert_with(|| (tile..tile + group.stride).all(is_barren))
            } else {
                *slot = (tile, None);
                false
            };
            self.windows[kept] = tile as u32;
            kept += usize::from(!barren);
        }
        self.windows.truncate(kept);
    }

    /// Moves every tile's window by SHIFT, in rounds, and leaves the windows at which it was zero.
    #[inline(always)]
    fn follow_shifts<T: Text>(&mut self, group: &Group, text: T, end: usize) {
        self.walks.clear();
        self.walks
            .extend(self.windows.iter().map(|&tile| [tile, (tile + group.stride as u32).min(end as u32), 0]));
        let (blocks, mut candidates) = (text.blocks(), 0);
        while !self.walks.is_empty() {
            for [window, _, slot] in &mut self.walks {
                let block = blocks.at(*window as usize + group.window - group.block);
                *slot = group.shift_index.of(group.probe.hash.of(block)) as u32;
                prefetch(&group.shift, *slot as usize);
            }
            self.windows.resize(candidates + self.walks.len(), 0);
            let mut walking = 0;
            for index in 0..self.walks.len() {
                let [window, end, slot] = self.walks[index];
                let shift = u32::from(group.shift[slot as usize]);
                self.windows[candidates] = window;
                candidates += usize::from(shift == 0);
                self.walks[walking] = [window + shift.max(1), end, 0];
                walking += usize::from(window + shift.max(1) < end);
            }
            self.walks.truncate(walking);
        }
        self.windows.truncate(candidates);
    }

    /// Leaves the windows whose bucket has entries.
    #[inline(always)]
    fn open_buckets<T: Text>(&mut self, group: &Group, text: T) {
        self.buckets.resize(self.windows.len(), [0; 3]);
        for (slot, &window) in self.buckets.iter_mut().zip(&self.windows) {
            let bucket = group.bucket_index.of(text.blocks(), window as usize);
            prefetch(&group.buckets, bucket);
            *slot = [window, bucket as u32, 0];
        }
        let mut kept = 0;
        for index in 0..self.buckets.len() {
            let [window, bucket, _] = self.buckets[index];
            let (first, end) = (group.buckets[bucket as usize], group.buckets[bucket as usize + 1]);
            self.buckets[kept] = [window, first, end];
            kept += usize::from(first < end);
        }
        self.buckets.truncate(kept);
        self.buckets.iter().for_each(|&[_, first, _]| prefetch(&group.prefixes, first as usize));
    }
}
