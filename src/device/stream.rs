//! A queue whose launches return at once, for chains of kernels on data that stays on the device.

use std::ptr::{null, null_mut};
use std::sync::Arc;

use bytemuck::Pod;
use opencl3::error_codes::{CL_SUCCESS, ClError, DLOPEN_FUNCTION_NOT_AVAILABLE, DLOPEN_RUNTIME_LOAD_FAILED};
use parking_lot::Mutex;

use super::memory::Buffer;
use super::open::Device;
use super::queue::{Kernel, Queue};
use super::status;
use crate::error::{Error, Result};

/// Launches that may be in flight before the host waits for them.
const MOST_PENDING: usize = 1024;

/// An argument of a kernel on a [`Stream`].
#[derive(Clone, Copy)]
pub(crate) enum Value<'a> {
    Memory(&'a StreamBuffer),
    /// Another queue's buffer. That queue must be idle, and the stream must finish before it is used again.
    Borrowed(&'a Buffer<'a>),
    U32(u32),
    U64(u64),
}

/// An in-order queue, with the buffers that its unfinished work may still use.
pub(crate) struct Stream {
    pub device: &'static Device,
    queue: Queue<'static>,
    pending: Mutex<Pending>,
}

#[derive(Default)]
struct Pending {
    launches: usize,
    /// It stays, so that nobody ever reads the result of a kernel that did not run.
    failure: Option<Error>,
    /// Dropped buffers. Later work on this queue may have them at once; the pool must wait.
    retired: Vec<Buffer<'static>>,
}

/// Device memory that belongs to one [`Stream`].
pub(crate) struct StreamBuffer {
    stream: Arc<Stream>,
    /// `None` only while it is being dropped.
    buffer: Option<Buffer<'static>>,
}

impl Stream {
    pub fn new(device: &'static Device) -> Result<Arc<Self>> {
        Ok(Arc::new(Self { device, queue: device.queue()?, pending: Mutex::default() }))
    }

    /// At least `bytes` of device memory, with arbitrary contents.
    pub fn buffer(self: &Arc<Self>, bytes: usize) -> Result<StreamBuffer> {
        let mut pending = self.pending.lock();
        let snug = bytes..=bytes.saturating_add(bytes / 8).max(4096);
        let buffer = match pending.retired.iter().rposition(|buffer| snug.contains(&buffer.capacity())) {
            Some(place) => pending.retired.remove(place),
            None => {
                let idle: usize = pending.retired.iter().map(Buffer::capacity).sum();
                if idle as u64 > self.device.info.memory / 16 {
                    self.settle(&mut pending)?;
                }
                self.device.buffer(bytes)?
            }
        };
        Ok(StreamBuffer { stream: self.clone(), buffer: Some(buffer) })
    }

    /// Queues `groups` work-groups of `group_size` work-items each.
    pub fn launch(
        &self,
        kernel: &mut Kernel,
        args: &[Value],
        groups: usize,
        group_size: usize,
    ) -> Result<()> {
        if groups == 0 {
            return Ok(());
        }
        for (index, arg) in (0..).zip(args) {
            // SAFETY: the driver copies the value, and checks its size against the parameter's.
            unsafe {
                match *arg {
                    Value::Memory(memory) => kernel.raw.set_arg(index, &memory.buffer().handle()),
                    Value::Borrowed(buffer) => kernel.raw.set_arg(index, &buffer.handle()),
                    Value::U32(value) => kernel.raw.set_arg(index, &value),
                    Value::U64(value) => kernel.raw.set_arg(index, &value),
                }
            }
            .map_err(status::failed("setting a kernel argument"))?;
        }
        let mut pending = self.pending.lock();
        self.enqueue(kernel, groups * group_size, group_size).map_err(status::failed("a kernel launch"))?;
        pending.launches += 1;
        if pending.launches >= MOST_PENDING {
            self.settle(&mut pending)?;
        }
        Ok(())
    }

    /// `opencl3` asks for an event with every launch, which slows small ones.
    fn enqueue(&self, kernel: &Kernel, items: usize, group_size: usize) -> opencl3::Result<()> {
        let library = cl3::load_library().as_ref().map_err(|_| ClError(DLOPEN_RUNTIME_LOAD_FAILED))?;
        let (queue, kernel) = (self.queue.raw().get(), kernel.raw.get());
        // One size each for one dimension. A buffer that is dropped before the kernel ends is retired, not freed.
        let status = library.clEnqueueNDRangeKernel(
            queue,
            kernel,
            1,
            null(),
            &items,
            &group_size,
            0,
            null(),
            null_mut(),
        );
        match status.unwrap_or(DLOPEN_FUNCTION_NOT_AVAILABLE) {
            CL_SUCCESS => Ok(()),
            code => Err(ClError(code)),
        }
    }

    /// Waits for everything queued so far.
    pub fn finish(&self) -> Result<()> {
        self.settle(&mut self.pending.lock())
    }

    fn settle(&self, pending: &mut Pending) -> Result<()> {
        if std::mem::take(&mut pending.launches) > 0 {
            // Only an event reports a command that failed late, and a marker fails with what it follows.
            // SAFETY: the wait list is empty.
            let marker = unsafe { self.queue.raw().enqueue_marker_with_wait_list(&[]) };
            if let Err(error) = marker.and_then(|marker| marker.wait()) {
                pending.failure.get_or_insert(status::failed("work on the device")(error));
            }
        }
        if let Some(failure) = &pending.failure {
            return Err(failure.clone());
        }
        pending.retired.clear();
        Ok(())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // Nothing may still run when the queue and the retired buffers go back to the pool.
        let _ = self.queue.raw().finish();
    }
}

impl StreamBuffer {
    pub fn belongs_to(&self, stream: &Stream) -> bool {
        std::ptr::eq(&*self.stream, stream)
    }

    /// Copies `data` to the start of the buffer, after the work queued so far.
    pub fn write<T: Pod>(&self, data: &[T]) -> Result<()> {
        self.stream.queue.run(|batch| batch.write(self.buffer(), 0, data))
    }

    /// Fills `data` from the start of the buffer, after the work queued so far.
    pub fn read<T: Pod>(&self, data: &mut [T]) -> Result<()> {
        self.stream.queue.run(|batch| batch.read(self.buffer(), 0, data))?;
        self.stream.finish()
    }

    fn buffer(&self) -> &Buffer<'static> {
        self.buffer.as_ref().expect("only `drop` takes the buffer")
    }
}

impl Drop for StreamBuffer {
    fn drop(&mut self) {
        self.stream.pending.lock().retired.extend(self.buffer.take());
    }
}
