//! The rate of the link to the OpenCL device.

use std::ptr::null_mut;
use std::time::Instant;

use anyhow::{Context as _, Result};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, Device};
use opencl3::memory::{Buffer, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::CL_BLOCKING;

const COPIES: usize = 7;

pub fn run(bytes: usize) -> Result<()> {
    let platforms = opencl3::platform::get_platforms()?;
    let first =
        |kind| platforms.iter().find_map(|platform| platform.get_devices(kind).ok()?.first().copied());
    let device = Device::new(
        first(CL_DEVICE_TYPE_GPU).or_else(|| first(CL_DEVICE_TYPE_ALL)).context("no OpenCL device")?,
    );
    let context = Context::from_device(&device)?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let mut seconds = Vec::new();
    // SAFETY: the mapping has `bytes` bytes and lives as long as `pinned`, and every copy blocks.
    unsafe {
        let pinned =
            Buffer::<u8>::create(&context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, null_mut())?;
        let mut target = Buffer::<u8>::create(&context, CL_MEM_READ_WRITE, bytes, null_mut())?;
        let mut mapping = null_mut();
        queue.enqueue_map_buffer(&pinned, CL_BLOCKING, CL_MAP_WRITE, 0, bytes, &mut mapping, &[])?;
        let host = std::slice::from_raw_parts_mut(mapping.cast::<u8>(), bytes);
        fastrand::Rng::with_seed(1).fill(host);
        for _ in 0..COPIES {
            let started = Instant::now();
            queue.enqueue_write_buffer(&mut target, CL_BLOCKING, 0, host, &[])?;
            queue.finish()?;
            seconds.push(started.elapsed().as_secs_f64());
        }
        queue.enqueue_unmap_mem_object(pinned.get(), mapping, &[])?.wait()?;
    }
    seconds.sort_by(f64::total_cmp);
    println!("device: {}\nbytes: {bytes}\nscan: {}", device.name()?, seconds[COPIES / 2]);
    Ok(())
}
