//! Command queues and kernels behind a safe interface.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ptr;
use std::time::Duration;

use bytemuck::Pod;
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::event::{CL_COMMAND_READ_BUFFER, CL_COMMAND_WRITE_BUFFER, Event};
use opencl3::program::Program;
use opencl3::types::{CL_NON_BLOCKING, cl_event};

use super::discover::DeviceInfo;
use super::memory::Buffer;
use super::open::Device;
use super::status;
use crate::error::Result;

/// One kernel of a built program. Its arguments are state, so each thread needs its own.
pub(crate) struct Kernel {
    pub(super) raw: opencl3::kernel::Kernel,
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
    timed: bool,
}

/// How long the device spent on a batch's commands. All zero unless the queue is timed.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Timings {
    pub upload: Duration,
    pub kernel: Duration,
    pub download: Duration,
}

impl Device {
    /// A queue that nobody else is using.
    pub fn queue(&self) -> Result<Queue<'_>> {
        self.queue_with_timing(false)
    }

    /// The same, but if `timed` its batches measure their commands, which slows them a little.
    pub fn queue_with_timing(&self, timed: bool) -> Result<Queue<'_>> {
        let idle = self.idle_queues[usize::from(timed)].lock().pop();
        let properties = if timed { CL_QUEUE_PROFILING_ENABLE } else { 0 };
        let raw = match idle {
            Some(raw) => raw,
            // Its replacement needs OpenCL 2.0.
            #[allow(deprecated)]
            None => CommandQueue::create_default(&self.context, properties)
                .map_err(status::failed("creating a queue"))?,
        };
        Ok(Queue { device: self, raw: ManuallyDrop::new(raw), timed })
    }
}

impl Queue<'_> {
    /// Lets `enqueue` issue commands without waiting between them, then waits for them all.
    ///
    /// The wait happens on every path out, which is what lets the commands borrow host memory.
    pub fn run<'host, T>(&self, enqueue: impl FnOnce(&mut Batch<'_, 'host>) -> Result<T>) -> Result<T> {
        self.run_timed(enqueue).map(|(value, _)| value)
    }

    /// [`Queue::run`], with the time that the device took.
    pub fn run_timed<'host, T>(
        &self,
        enqueue: impl FnOnce(&mut Batch<'_, 'host>) -> Result<T>,
    ) -> Result<(T, Timings)> {
        let mut batch = Batch { queue: &self.raw, events: Vec::new(), host: PhantomData };
        let value = enqueue(&mut batch)?;
        let events = batch.wait()?;
        let timings = if self.timed { measure(&events) } else { Ok(Timings::default()) };
        Ok((value, timings.map_err(status::failed("reading the device's timers"))?))
    }

    pub(super) fn raw(&self) -> &CommandQueue {
        &self.raw
    }
}

impl Drop for Queue<'_> {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        self.device.idle_queues[usize::from(self.timed)]
            .lock()
            .push(unsafe { ManuallyDrop::take(&mut self.raw) });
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
    fn wait(&mut self) -> Result<Vec<Event>> {
        let events: Vec<cl_event> = self.events.iter().map(Event::get).collect();
        if !events.is_empty() {
            opencl3::event::wait_for_events(&events)
                .map_err(|code| status::failed("work on the device")(code.into()))?;
        }
        Ok(std::mem::take(&mut self.events))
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

fn measure(events: &[Event]) -> opencl3::Result<Timings> {
    let mut timings = Timings::default();
    for event in events {
        let total = match event.command_type()?.0 {
            CL_COMMAND_WRITE_BUFFER => &mut timings.upload,
            CL_COMMAND_READ_BUFFER => &mut timings.download,
            _ => &mut timings.kernel,
        };
        *total += Duration::from_nanos(
            event.profiling_command_end()?.saturating_sub(event.profiling_command_start()?),
        );
    }
    Ok(timings)
}
