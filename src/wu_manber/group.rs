//! The Wu-Manber tables for one window length.
//!
//! Window positions are searched in *tiles* of `stride`, which is at most the longest shift. The
//! block that ends a tile's first window lies in all of its windows, so one probe of the first-level
//! filter usually clears the whole tile, and tiles do not wait for each other. In the rest, SHIFT
//! moves the window; a shift of zero is a candidate; HASH gives its bucket; PREFIX rejects most of
//! the bucket; and what remains is verified.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use memchr::memmem::Finder;

use crate::simd::{BlockHash, BlockSource, NibbleFilter, Probe};
use crate::table::Table;

/// Stirs a hash between the blocks of a long window. The kernel has the same constant.
const STIR: u32 = 0x2C1B_3C6D;

pub(crate) struct Group {
    pub window: usize,
    pub block: usize,
    pub stride: usize,
    pub first_level: FirstLevel,
    /// The blocks whose shift is less than the stride.
    pub blocks: Filter,
    /// The windows, as far as one block can cover them. Empty for a stride of 1.
    pub windows: Filter,
    /// SHIFT: how far the window may move, by the hash of its last block. Empty for a stride of 1.
    pub shift: Table<u8>,
    pub shift_index: ShiftIndex,
    /// HASH: where each bucket starts in `prefixes` and `targets`, and last where they all end.
    pub buckets: Table<u32>,
    pub bucket_index: BucketIndex,
    /// PREFIX.
    pub prefixes: Table<Prefix>,
    pub targets: Table<Target>,
    /// The least and the greatest offset of a window in its needle.
    pub offsets: [usize; 2],
}

/// A Bloom filter.
pub(crate) struct Filter {
    pub probe: Probe,
    pub words: Table<u32>,
}

/// What picks the positions worth a closer look.
pub(crate) enum FirstLevel {
    /// The Bloom filter.
    Blocks,
    /// The Bloom filter on a device; this on the CPU.
    Nibbles(NibbleFilter),
    /// The same for a single key that is matched as it is spelled.
    Literal(Box<Finder<'static>>),
    /// A PAM: base sets that the text must have at these offsets from the window.
    Gate(Vec<(i32, u8)>),
}

/// A few letters of a needle, to reject a candidate without touching the needle itself.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Prefix {
    /// Packed: 16 low bits, then 16 high bits. Bytes: the window's first four.
    pub letters: u32,
    /// Packed: 16 bits for the letters that count, 8 for the mismatches allowed among them, and 8
    /// for their signed offset from the window. Bytes: the bits of `letters` that count.
    pub rule: u32,
}

/// The needle that a key came from.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Target {
    pub needle: u32,
    /// Of the window in the needle.
    pub offset: u32,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct ShiftIndex {
    /// Keeps SHIFT from sharing the filter's collisions.
    pub multiplier: u32,
    pub shift: u32,
}

impl ShiftIndex {
    #[inline(always)]
    pub fn of(self, block_hash: u32) -> usize {
        (block_hash.wrapping_mul(self.multiplier) >> self.shift) as usize
    }
}

/// Hashes the whole window, and not just its last block as textbook Wu-Manber does. Otherwise ten
/// thousand patterns with one suffix would be one bucket.
#[derive(Clone, Copy, Default)]
pub(crate) struct BucketIndex {
    /// A window of bytes has this many eight-byte blocks before its last one.
    pub whole_blocks: usize,
    pub whole: BlockHash,
    pub last: BlockHash,
    pub shift: u32,
}

impl BucketIndex {
    #[inline(always)]
    pub fn of(&self, text: BlockSource, position: usize) -> usize {
        let mut hash = 0u32;
        for block in 0..self.whole_blocks {
            hash = hash
                .wrapping_add(self.whole.of(text.at(position + 8 * block)))
                .rotate_left(16)
                .wrapping_mul(STIR);
        }
        (hash.wrapping_add(self.last.of(text.at(position + 8 * self.whole_blocks))) >> self.shift) as usize
    }
}

impl Group {
    /// The filter, SHIFT, HASH, PREFIX and the targets, as the kernel takes them.
    pub fn tables(&self) -> [&[u8]; 5] {
        use bytemuck::cast_slice as bytes;
        [
            bytes(&self.blocks.words),
            &self.shift,
            bytes(&self.buckets),
            bytes(&self.prefixes),
            bytes(&self.targets),
        ]
    }

    /// The window positions that put a needle's start in `starts`, in a text of `letters`.
    pub fn window_positions(&self, starts: &Range<isize>, letters: usize) -> Range<usize> {
        let end =
            self.offsets[1].saturating_add_signed(starts.end).min((letters + 1).saturating_sub(self.window));
        self.offsets[0].saturating_add_signed(starts.start).min(end)..end
    }
}
