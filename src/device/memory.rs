//! Device buffers and pinned host buffers. Both are slow to allocate, so dropping one shelves it.

use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};

use bytemuck::Pod;
use opencl3::memory::{self as cl, ClMem};
use opencl3::types::{CL_BLOCKING, cl_mem};
use parking_lot::Mutex;

use super::open::Device;
use super::status;
use crate::error::{Error, Result};

/// Host memory that stays pinned while nothing uses it.
const IDLE_PINNED_BYTES: usize = 512 << 20;

pub(super) type Allocation = cl::Buffer<u8>;

/// Idle allocations with their sizes, oldest first.
pub(super) struct Shelf<T>(Mutex<Vec<(usize, T)>>);

impl<T> Default for Shelf<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Shelf<T> {
    fn take(&self, size: usize) -> Option<T> {
        let mut items = self.0.lock();
        let place = items.iter().rposition(|item| item.0 == size)?;
        Some(items.remove(place).1)
    }

    /// Shelves an item, and returns the oldest ones that no longer fit in `limit` bytes.
    fn put(&self, size: usize, item: T, limit: usize) -> Vec<(usize, T)> {
        let mut items = self.0.lock();
        items.push((size, item));
        let mut total: usize = items.iter().map(|item| item.0).sum();
        let mut surplus = 0;
        while total > limit {
            total -= items[surplus].0;
            surplus += 1;
        }
        items.drain(..surplus).collect()
    }
}

/// Sizes go up in eighths of a power of two, so that similar requests share allocations.
fn size_class(bytes: usize) -> usize {
    bytes.max(4096).next_multiple_of(bytes.max(4096).next_power_of_two() / 16)
}

/// Device memory. Its contents are arbitrary until written.
pub(crate) struct Buffer<'d> {
    device: &'d Device,
    allocation: ManuallyDrop<Allocation>,
    capacity: usize,
}

impl Buffer<'_> {
    /// Its size in bytes, which may be more than was asked for.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub(super) fn handle(&self) -> cl_mem {
        self.allocation.get()
    }

    /// `opencl3` wants `&mut` to write a buffer, though only the device's memory changes.
    pub(super) fn alias(&self) -> ManuallyDrop<Allocation> {
        ManuallyDrop::new(Allocation::new(self.handle()))
    }
}

impl Drop for Buffer<'_> {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let allocation = unsafe { ManuallyDrop::take(&mut self.allocation) };
        self.device.idle_buffers.put(self.capacity, allocation, (self.device.info.memory / 8) as usize);
    }
}

/// A host allocation that the driver has pinned, mapped once for its whole life.
pub(super) struct Mapping {
    allocation: Allocation,
    address: NonNull<u8>,
}

// SAFETY: the address is plain memory that only this value refers to.
unsafe impl Send for Mapping {}
// SAFETY: as above; shared references only read.
unsafe impl Sync for Mapping {}

/// Pinned host memory, which moves to and from the device about ten times faster than ordinary memory.
pub(crate) struct Pinned<'d> {
    device: &'d Device,
    mapping: ManuallyDrop<Mapping>,
    capacity: usize,
}

impl Pinned<'_> {
    pub fn as_slice<T: Pod>(&self) -> &[T] {
        // SAFETY: the mapping holds `capacity` initialised bytes.
        let bytes = unsafe { std::slice::from_raw_parts(self.mapping.address.as_ptr(), self.capacity) };
        bytemuck::cast_slice(bytes)
    }

    pub fn as_mut_slice<T: Pod>(&mut self) -> &mut [T] {
        // SAFETY: as above, and `&mut self` makes the access exclusive.
        let bytes = unsafe { std::slice::from_raw_parts_mut(self.mapping.address.as_ptr(), self.capacity) };
        bytemuck::cast_slice_mut(bytes)
    }
}

impl Drop for Pinned<'_> {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let mapping = unsafe { ManuallyDrop::take(&mut self.mapping) };
        for (_, surplus) in self.device.idle_pinned.put(self.capacity, mapping, IDLE_PINNED_BYTES) {
            // Should the unmapping fail, releasing the allocation is all that is left to do.
            let _ = self.device.unmap(&surplus);
        }
    }
}

impl Device {
    /// At least `bytes` of device memory.
    pub fn buffer(&self, bytes: usize) -> Result<Buffer<'_>> {
        let capacity = self.capacity_for(bytes)?;
        let allocation = match self.idle_buffers.take(capacity) {
            Some(allocation) => allocation,
            None => self.allocate(cl::CL_MEM_READ_WRITE, capacity)?,
        };
        Ok(Buffer { device: self, allocation: ManuallyDrop::new(allocation), capacity })
    }

    /// Device memory that starts with a copy of `data`.
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<'_>> {
        let buffer = self.buffer(size_of_val(data))?;
        self.queue()?.run(|batch| batch.write(&buffer, 0, data))?;
        Ok(buffer)
    }

    /// At least `bytes` of pinned host memory.
    pub fn pinned(&self, bytes: usize) -> Result<Pinned<'_>> {
        let capacity = self.capacity_for(bytes)?;
        let mapping = match self.idle_pinned.take(capacity) {
            Some(mapping) => mapping,
            None => self.map(capacity)?,
        };
        Ok(Pinned { device: self, mapping: ManuallyDrop::new(mapping), capacity })
    }

    fn capacity_for(&self, bytes: usize) -> Result<usize> {
        let most = self.info.max_allocation as usize & !255;
        if bytes > most {
            return Err(Error::device(format_args!(
                "too little device memory: {} MiB are needed in one piece, and the device allows {} MiB",
                bytes.div_ceil(1 << 20),
                most >> 20
            )));
        }
        Ok(size_class(bytes).min(most))
    }

    fn allocate(&self, flags: cl::cl_mem_flags, bytes: usize) -> Result<Allocation> {
        // SAFETY: no host pointer is passed.
        let create = || unsafe { Allocation::create(&self.context, flags, bytes, ptr::null_mut()) };
        let retry = |_| {
            self.idle_buffers.0.lock().clear();
            create()
        };
        create().or_else(retry).map_err(status::failed("allocating a buffer"))
    }

    fn map(&self, bytes: usize) -> Result<Mapping> {
        let allocation = self.allocate(cl::CL_MEM_READ_WRITE | cl::CL_MEM_ALLOC_HOST_PTR, bytes)?;
        let access = cl::CL_MAP_READ | cl::CL_MAP_WRITE;
        let mut address: cl_mem = ptr::null_mut();
        // SAFETY: the range is the whole allocation, and the call blocks.
        unsafe {
            self.queue()?.raw().enqueue_map_buffer(
                &allocation,
                CL_BLOCKING,
                access,
                0,
                bytes,
                &mut address,
                &[],
            )
        }
        .map_err(status::failed("mapping pinned memory"))?;
        let address =
            NonNull::new(address.cast::<u8>()).ok_or_else(|| Error::device("the driver mapped no memory"))?;
        // SAFETY: the driver has just mapped that many bytes there.
        unsafe { address.write_bytes(0, bytes) };
        Ok(Mapping { allocation, address })
    }

    fn unmap(&self, mapping: &Mapping) -> Result<()> {
        let (queue, address) = (self.queue()?, mapping.address.as_ptr().cast());
        // SAFETY: the address came from mapping this allocation, and no `Pinned` holds it any more.
        unsafe { queue.raw().enqueue_unmap_mem_object(mapping.allocation.get(), address, &[]) }
            .and_then(|event| event.wait())
            .map_err(status::failed("unmapping pinned memory"))
    }
}
