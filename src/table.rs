//! Zeroed arrays that are filled from many threads and then read at random.
//!
//! Large ones are mapped with huge pages: without them nearly every probe also misses the TLB.

#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64};

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::error::{Error, Result, describe};

const HUGE_PAGE: usize = 2 << 20;

enum Storage {
    Heap(Vec<u64>),
    Mapped(MmapMut),
}

/// A fixed-length array of `T`, aligned to eight bytes.
pub(crate) struct Table<T> {
    /// Owns what `start` points into. Moving it does not move the bytes.
    _storage: Storage,
    start: *mut T,
    len: usize,
}

// SAFETY: the table owns its plain data, as a `Vec<T>` would.
unsafe impl<T: Pod> Send for Table<T> {}
// SAFETY: as above.
unsafe impl<T: Pod> Sync for Table<T> {}

impl<T: Pod> Table<T> {
    pub fn zeroed(len: usize) -> Result<Self> {
        const { assert!(align_of::<T>() <= 8) };
        let bytes = len * size_of::<T>();
        let mut storage = if bytes < HUGE_PAGE / 4 {
            Storage::Heap(vec![0; bytes.div_ceil(8)])
        } else {
            // One page more, so that the array can start on a huge page's edge.
            let map = MmapMut::map_anon(bytes.next_multiple_of(HUGE_PAGE) + HUGE_PAGE).map_err(|cause| {
                Error::pattern(format_args!(
                    "no room for a table of {} MiB: {}",
                    bytes >> 20,
                    describe(&cause)
                ))
            })?;
            // Only a hint: the table works without.
            #[cfg(target_os = "linux")]
            let _ = map.advise(memmap2::Advice::HugePage);
            Storage::Mapped(map)
        };
        let start = match &mut storage {
            Storage::Heap(words) => words.as_mut_ptr().cast(),
            Storage::Mapped(map) => {
                let skip = map.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
                map[skip..].as_mut_ptr().cast()
            }
        };
        Ok(Self { _storage: storage, start, len })
    }

    /// The same memory as atomics, for filling in parallel.
    pub fn shared<A: Atomic>(&mut self) -> &[A] {
        const { assert!(size_of::<A>() == size_of::<T>()) };
        // SAFETY: the sizes agree, the start is aligned to eight, every bit pattern is valid on both
        // sides, and `&mut self` shuts out non-atomic access for as long as the result lives.
        unsafe { std::slice::from_raw_parts(self.start.cast(), self.len) }
    }
}

/// Atomic integers, which have no invalid values and no padding.
pub(crate) trait Atomic {}
impl Atomic for AtomicU8 {}
impl Atomic for AtomicU32 {}
impl Atomic for AtomicU64 {}

impl<T: Pod> Deref for Table<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: `start` points at `len` initialised elements that the storage owns.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }
}

impl<T: Pod> DerefMut for Table<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above, and `&mut self` makes the access exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.len) }
    }
}
