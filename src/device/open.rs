//! An open device: its context, its program cache and its shelves of things to reuse.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::program::Program;
use parking_lot::Mutex;

use super::discover::DeviceInfo;
use super::memory::{Allocation, Mapping, Shelf};
use super::queue::Kernel;
use super::{self_test, status};
use crate::error::{Error, Result};

/// A device that has passed its self-test.
pub(crate) struct Device {
    pub info: &'static DeviceInfo,
    pub(super) context: Context,
    /// By source text. A cell for each lets different programs build at once, and equal ones once.
    programs: Mutex<HashMap<String, Arc<OnceLock<Result<Program>>>>>,
    /// Untimed, then timed.
    pub(super) idle_queues: [Mutex<Vec<CommandQueue>>; 2],
    pub(super) idle_buffers: Shelf<Allocation>,
    pub(super) idle_pinned: Shelf<Mapping>,
}

impl Device {
    pub(super) fn open(info: &'static DeviceInfo) -> Result<Self> {
        if !info.handle.endian_little().unwrap_or(false) || cfg!(target_endian = "big") {
            return Err(Error::device("the kernels need a little-endian host and device"));
        }
        let device = Self {
            info,
            context: Context::from_device(&info.handle).map_err(status::failed("opening it"))?,
            programs: Mutex::default(),
            idle_queues: Default::default(),
            idle_buffers: Shelf::default(),
            idle_pinned: Shelf::default(),
        };
        self_test::run(&device).map_err(|error| error.at("self-test"))?;
        Ok(device)
    }

    /// A kernel from OpenCL C 1.2 source, which is built on first use. Put defines in the source.
    pub fn kernel(&self, source: &str, name: &str) -> Result<Kernel> {
        let cell = Arc::clone(self.programs.lock().entry(source.to_owned()).or_default());
        let program = cell.get_or_init(|| {
            Program::create_and_build_from_source(&self.context, source, self.build_options())
                .map_err(|log| Error::device(format_args!("building kernel {name} failed: {}", log.trim())))
        });
        Kernel::new(program.as_ref().map_err(Error::clone)?, name, self.info)
    }

    /// Float division may by default be 2.5 ulp out, so that `floor(3.0f / 1.5f)` could be 1.
    fn build_options(&self) -> &'static str {
        let abilities = self.info.handle.single_fp_config().unwrap_or(0);
        match abilities & opencl3::device::CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT {
            0 => "-cl-std=CL1.2 -w",
            _ => "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt",
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self.info, f)
    }
}
