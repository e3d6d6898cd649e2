//! Wu-Manber over one group, a stage at a time.
//!
//! Following each candidate to its end would wait on one cache miss and one mispredicted branch after
//! another. So a batch of tiles goes through the filter, then SHIFT, then HASH, then PREFIX, and each
//! stage compacts its survivors without branching and prefetches for the next.

use std::ops::Range;

use super::verify::{Text, Verifier};
use crate::planes::Planes;
use crate::simd::prefetch;
use crate::wu_manber::{Filter, FirstLevel, Group};

const BATCH_TILES: usize = 2048;

#[derive(Default)]
pub(super) struct Tiles {
    /// Room for the first-level filter to work in.
    hashes: Vec<u32>,
    /// Window positions that have passed so far.
    windows: Vec<u32>,
    /// Tiles being walked: the window, the tile's end, and the window's slot in SHIFT.
    walks: Vec<[u32; 3]>,
    /// Candidates: the window, and its bucket's range in PREFIX.
    buckets: Vec<[u32; 3]>,
    /// Whether the last batch was so repetitive that SHIFT was no use.
    in_repeat: bool,
}

impl Tiles {
    #[inline(always)]
    pub fn search<T: Text>(&mut self, group: &Group, verifier: &mut Verifier<T>) {
        let text = verifier.text;
        let windows = group.window_positions(&verifier.request.starts, verifier.request.chunk.text.len());
        let batch_len =
            BATCH_TILES * if matches!(group.first_level, FirstLevel::Blocks) { group.stride } else { 4 };
        for start in windows.clone().step_by(batch_len) {
            let batch = start..windows.end.min(start + batch_len);
            match (&group.first_level, text.planes()) {
                (FirstLevel::Gate(gate), Some(planes)) => self.pass_gate(gate, planes, batch),
                (FirstLevel::Nibbles(filter), _) => {
                    self.windows.clear();
                    filter.run(&verifier.request.chunk.text, batch, &mut self.windows);
                }
                (FirstLevel::Literal(finder), _) => {
                    let (letters, mut from) =
                        (&verifier.request.chunk.text[..batch.end + group.window - 1], batch.start);
                    self.windows.clear();
                    while let Some(found) = finder.find(&letters[from..]) {
                        self.windows.push((from + found) as u32);
                        from += found + 1;
                    }
                }
                _ => self.pass_tiles(group, text, batch),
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

    /// Leaves the windows at which SHIFT is zero.
    ///
    /// In poly-A or a tandem repeat that nearly matches a pattern, every tile passes the filter and
    /// then crawls by one. There it is quicker to test every whole window, eight at a time.
    #[inline(always)]
    fn pass_tiles<T: Text>(&mut self, group: &Group, text: T, batch: Range<usize>) {
        self.pass_filter(&group.blocks, text, &batch, group.window - group.block, group.stride);
        if group.stride > 1 {
            let many = batch.len() / group.stride * 2 / 5;
            self.in_repeat = self.in_repeat && self.windows.len() > many
                || !self.follow_shifts(group, text, batch.end, many);
            if self.in_repeat {
                self.pass_filter(&group.windows, text, &batch, 0, 1);
            }
        }
    }

    /// Leaves every `stride`-th window whose block at `offset` may be in the filter.
    #[inline(always)]
    fn pass_filter<T: Text>(
        &mut self,
        filter: &Filter,
        text: T,
        batch: &Range<usize>,
        offset: usize,
        stride: usize,
    ) {
        let tiles = batch.len().div_ceil(stride);
        self.hashes.resize(self.hashes.len().max(tiles), 0);
        let passed = filter.probe.run(
            &filter.words,
            text.blocks(),
            batch.start + offset,
            stride,
            &mut self.hashes[..tiles],
        );
        self.windows.clear();
        self.windows
            .extend(self.hashes[..passed].iter().map(|tile| batch.start as u32 + tile * stride as u32));
    }

    /// Moves every tile's window by SHIFT, in rounds, and leaves the windows at which it was zero.
    /// Gives up, returning false, if more than `many` tiles need more than three rounds.
    #[inline(always)]
    fn follow_shifts<T: Text>(&mut self, group: &Group, text: T, end: usize, many: usize) -> bool {
        self.walks.clear();
        self.walks
            .extend(self.windows.iter().map(|&tile| [tile, (tile + group.stride as u32).min(end as u32), 0]));
        let (blocks, mut candidates) = (text.blocks(), 0);
        for round in 0.. {
            if self.walks.is_empty() {
                break;
            }
            if round == 3 && self.walks.len() > many {
                return false;
            }
            for [window, _, slot] in &mut self.walks {
                let block = blocks.at(*window as usize + group.window - group.block);
                *slot = group.shift_index.of(group.blocks.probe.hash.of(block)) as u32;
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
        true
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
