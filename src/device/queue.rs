//! Command queues and kernels behind a safe interface.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ptr;

use bytemuck::Pod;
use opencl3::command_queue::CommandQueue;
use opencl3::event::Event;
use opencl3::program::Program;
use opencl3::types::{CL_NON_BLOCKING, cl_event};

use super::discover::DeviceInfo;
use super::memory::Buffer;
use super::open::Device;
use super::status;
use crate::error::Result;

/// One kernel of a built program. Its arguments are state, so each thread needs its own.
pub(crate) struct Kernel {
    raw: opencl3::kernel::Kernel,
    /// The most work-items that a work-group of this kernel may have.
    pub max_work_group: usize,
}

impl Kernel {
    pub(super) fn new(program: &Program, name: &str, device: &DeviceInfo) -> Result<Self> {
        let failed = status::failed("creating a kernel");
        let raw = opencl3::kernel::Kernel::create(program, name).map_err(&failed)?;
        let max_work_group = raw.get_work_group_size(device.handle.id()).map_err(&failed)?;
        Ok(Self { raw, max_work_group })
    }

    fn set(&mut self, index: u32, arg: &Arg) -> opencl3::Result<()> {
        // SAFETY: the driver copies the value, and checks its size against the parameter's.
        unsafe {
            match *arg {
                Arg::Buffer(buffer) => self.raw.set_arg(index, &buffer.handle()),
                Arg::U32(value) => self.raw.set_arg(index, &value),
            }
        }
    }
}

/// A kernel argument.
pub(crate) enum Arg<'a> {
    Buffer(&'a Buffer<'a>),
    U32(u32),
}

/// An in-order command queue. Work on different queues overlaps.
pub(crate) struct Queue<'d> {
    device: &'d Device,
    raw: ManuallyDrop<CommandQueue>,
}

impl Device {
    /// A queue that nobody else is using.
    pub fn queue(&self) -> Result<Queue<'_>> {
        let idle = self.idle_queues.lock().pop();
        let raw = match idle {
            Some(raw) => raw,
            // Its replacement needs OpenCL 2.0.
            #[allow(deprecated)]
            None => {
                CommandQueue::create_default(&self.context, 0).map_err(status::failed("creating a queue"))?
            }
        };
        Ok(Queue { device: self, raw: ManuallyDrop::new(raw) })
    }
}

impl Queue<'_> {
    /// Lets `enqueue` issue commands without waiting between them, then waits for them all.
    ///
    /// The wait happens on every path out, which is what lets the commands borrow host memory.
    pub fn run<'host, T>(&self, enqueue: impl FnOnce(&mut Batch<'_, 'host>) -> Result<T>) -> Result<T> {
        let mut batch = Batch { queue: &self.raw, events: Vec::new(), host: PhantomData };
        let value = enqueue(&mut batch)?;
        batch.wait()?;
        Ok(value)
    }

    pub(super) fn raw(&self) -> &CommandQueue {
        &self.raw
    }
}

impl Drop for Queue<'_> {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        self.device.idle_queues.lock().push(unsafe { ManuallyDrop::take(&mut self.raw) });
    }
}

/// Commands in flight. `'host` is invariant, so whatever they borrow outlives [`Queue::run`].
pub(crate) struct Batch<'q, 'host> {
    queue: &'q CommandQueue,
    events: Vec<Event>,
    host: PhantomData<&'host mut &'host ()>,
}

impl<'host> Batch<'_, 'host> {
    /// Copies `data` into `buffer`, starting `offset` bytes in.
    pub fn write<T: Pod>(&mut self, buffer: &'host Buffer, offset: usize, data: &'host [T]) -> Result<()> {
        if data.is_empty() {
            return Ok(());
        }
        let bytes = bytemuck::cast_slice(data);
        // SAFETY: `data` is borrowed until the batch has finished; the driver checks the range.
        let event = unsafe {
            self.queue.enqueue_write_buffer(&mut buffer.alias(), CL_NON_BLOCKING, offset, bytes, &[])
        };
        self.track(event, "an upload")
    }

    /// Fills `data` from `buffer`, starting `offset` bytes in.
    pub fn read<T: Pod>(&mut self, buffer: &'host Buffer, offset: usize, data: &'host mut [T]) -> Result<()> {
        if data.is_empty() {
            return Ok(());
        }
        let bytes = bytemuck::cast_slice_mut(data);
        // SAFETY: `data` is borrowed exclusively until the batch has finished; the driver checks the range.
        let event =
            unsafe { self.queue.enqueue_read_buffer(&buffer.alias(), CL_NON_BLOCKING, offset, bytes, &[]) };
        self.track(event, "a download")
    }

    /// Runs `groups` work-groups of `group_size` work-items each, in `N` dimensions.
    pub fn launch<const N: usize>(
        &mut self,
        kernel: &mut Kernel,
        args: &[Arg<'host>],
        groups: [usize; N],
        group_size: [usize; N],
    ) -> Result<()> {
        if groups.contains(&0) {
            return Ok(());
        }
        for (index, arg) in (0..).zip(args) {
            kernel.set(index, arg).map_err(status::failed("setting a kernel argument"))?;
        }
        let global: [usize; N] = std::array::from_fn(|axis| groups[axis] * group_size[axis]);
        let (kernel, global, local) = (kernel.raw.get(), global.as_ptr(), group_size.as_ptr());
        // SAFETY: both size arrays have N entries, and the buffers are borrowed until the batch has finished.
        let event =
            unsafe { self.queue.enqueue_nd_range_kernel(kernel, N as u32, ptr::null(), global, local, &[]) };
        self.track(event, "a kernel launch")
    }

    fn track(&mut self, event: opencl3::Result<Event>, action: &str) -> Result<()> {
        self.events.push(event.map_err(status::failed(action))?);
        Ok(())
    }

    /// Waits on the events and not the queue, because only they report a command that failed late.
    fn wait(&mut self) -> Result<()> {
        let events: Vec<cl_event> = self.events.iter().map(Event::get).collect();
        if !events.is_empty() {
            opencl3::event::wait_for_events(&events)
                .map_err(|code| status::failed("work on the device")(code.into()))?;
        }
        self.events.clear();
        Ok(())
    }
}

impl Drop for Batch<'_, '_> {
    fn drop(&mut self) {
        if !self.events.is_empty() {
            // An error is already on its way out; what matters is that nothing still runs.
            let _ = self.queue.finish();
        }
    }
}
