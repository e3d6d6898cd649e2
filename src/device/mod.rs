//! The device pool, and the only importer of `opencl3`.
//!
//! Devices are discovered once and opened on first use, after a self-test. An open [`Device`] lives
//! as long as the process, and everything that runs on it shares its program cache and its recycled
//! queues and buffers.

#![allow(unsafe_code)]

mod discover;
mod memory;
mod open;
mod queue;
mod self_test;
mod status;
mod stream;

pub use discover::{DeviceInfo, DeviceKind, devices};
pub(crate) use discover::{default_devices, numbered_devices};
pub(crate) use memory::{Buffer, Pinned};
pub(crate) use open::Device;
pub(crate) use queue::{Arg, Kernel, Queue, Timings};
pub(crate) use stream::{Stream, StreamBuffer, Value};
