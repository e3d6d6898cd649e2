//! A device made ready for array work.

use std::collections::HashMap;
use std::fmt::{self, Display, Write};
use std::sync::Arc;

use parking_lot::Mutex;

use super::elementwise::ProgramCache;
use super::shape::Form;
use super::{Array, DType, Element, HostArray};
use crate::device::{DeviceInfo, Kernel, Stream, Value, default_devices, numbered_devices};
use crate::error::{Error, Result};

/// Larger pieces move no faster, and leave less room for a scan on the same device.
const DEFAULT_PIECE_BYTES: usize = 256 << 20;

/// Runs array operations on one OpenCL device, in the order in which they are called.
///
/// An operation on [`Array`]s returns once it is queued; downloading a result waits for it.
/// Threads may share a `Compute`, or each make their own so that their work overlaps.
pub struct Compute {
    pub(super) stream: Arc<Stream>,
    /// Work-items in a work-group: a power of two, at most 256.
    pub(super) group: usize,
    pub(super) programs: ProgramCache,
    /// By name and defines. The device caches the builds; this saves hashing whole sources.
    kernels: Mutex<HashMap<String, Arc<Mutex<Kernel>>>>,
    piece_bytes: usize,
}

/// Kernel source in parts, and the defines that go in front of it.
pub(super) struct Source {
    parts: &'static [&'static str],
    defines: String,
}

impl Source {
    pub fn new(parts: &'static [&'static str]) -> Self {
        Self { parts, defines: String::new() }
    }

    /// Source whose `T` and `T4` are `dtype` and its vector.
    pub fn for_type(parts: &'static [&'static str], dtype: DType) -> Self {
        let source = Self { parts, defines: extension_for(dtype).to_owned() };
        source.define("T", dtype.opencl()).define("T4", format_args!("{}4", dtype.opencl()))
    }

    pub fn define(mut self, name: &str, value: impl Display) -> Self {
        let _ = writeln!(self.defines, "#define {name} {value}");
        self
    }
}

/// The line that source must start with to use `dtype`.
pub(super) fn extension_for(dtype: DType) -> &'static str {
    if dtype == DType::Float64 { "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" } else { "" }
}

impl Compute {
    /// Uses the first GPU, or another device when there is none.
    ///
    /// # Errors
    /// There is no usable device. The message says how to get one.
    pub fn new() -> Result<Self> {
        Self::open(default_devices()?[0])
    }

    /// Uses the device with this [number](DeviceInfo::number).
    ///
    /// # Errors
    /// There is no such device, or it is unusable.
    pub fn on_device(number: usize) -> Result<Self> {
        Self::open(numbered_devices(&[number])?[0])
    }

    fn open(info: &'static DeviceInfo) -> Result<Self> {
        Ok(Self {
            stream: Stream::new(info.open()?)?,
            group: 1 << info.max_work_group.clamp(1, 256).ilog2(),
            programs: ProgramCache::default(),
            kernels: Mutex::default(),
            piece_bytes: DEFAULT_PIECE_BYTES,
        })
    }

    /// Sets about how many bytes of each [`HostArray`] the `_host` operations send at a time.
    /// It changes speed and memory use, never a result. The device's own limits still apply.
    #[must_use]
    pub fn with_chunk_size(mut self, bytes: usize) -> Self {
        self.piece_bytes = bytes;
        self
    }

    /// The device that does the work.
    pub fn device(&self) -> &'static DeviceInfo {
        self.stream.device.info
    }

    /// Copies `data`, which is in row-major order, to the device.
    ///
    /// # Errors
    /// The shape does not have as many elements as `data`, or the device has too little memory.
    pub fn array<T: Element>(&self, data: &[T], shape: &[usize]) -> Result<Array> {
        self.filled(Form::holding(data.len(), T::DTYPE, shape)?, bytemuck::cast_slice(data))
    }

    /// Copies a host array to the device.
    ///
    /// # Errors
    /// The device has too little memory.
    pub fn upload(&self, array: &HostArray) -> Result<Array> {
        self.filled(array.form.clone(), &array.bytes)
    }

    /// Waits for every operation queued so far.
    ///
    /// # Errors
    /// The device failed in one of them.
    pub fn finish(&self) -> Result<()> {
        self.stream.finish()
    }

    pub(super) fn filled(&self, form: Form, bytes: &[u8]) -> Result<Array> {
        let array = self.allocate(form)?;
        array.memory.write(bytes)?;
        Ok(array)
    }

    /// An array with arbitrary contents.
    pub(super) fn allocate(&self, form: Form) -> Result<Array> {
        let memory = self.stream.buffer(form.bytes().next_multiple_of(4 * form.dtype.size()))?;
        Ok(Array { form, memory })
    }

    /// Bytes in a piece of each of `arrays` arrays that are on the device together.
    pub(super) fn piece_bytes(&self, arrays: usize) -> usize {
        let share = self.device().memory / (2 * arrays as u64);
        // Half of an allocation leaves room for rounding up, and for the overlap of banded pieces.
        self.piece_bytes.min(share.min(self.device().max_allocation / 2) as usize)
    }

    /// Another queue's arrays may not have been computed yet.
    pub(super) fn check_owned(&self, arrays: &[&Array]) -> Result<()> {
        match arrays.iter().all(|array| array.memory.belongs_to(&self.stream)) {
            true => Ok(()),
            false => Err(Error::options("the array belongs to another `Compute`; download and upload it")),
        }
    }

    pub(super) fn check_supported(&self, dtype: DType) -> Result<()> {
        check_extensions(dtype, &self.device().extensions).map_err(|error| error.at(self.device()))
    }

    /// Queues `groups` work-groups of kernel `name`, building it on first use.
    pub(super) fn launch(&self, source: &Source, name: &str, args: &[Value], groups: usize) -> Result<()> {
        self.launch_sized(source, name, args, groups, self.group)
    }

    pub(super) fn launch_sized(
        &self,
        source: &Source,
        name: &str,
        args: &[Value],
        groups: usize,
        group_size: usize,
    ) -> Result<()> {
        let key = [name, &source.defines].concat();
        let cached = self.kernels.lock().get(&key).cloned();
        let kernel = match cached {
            Some(kernel) => kernel,
            None => {
                let kernel =
                    self.stream.device.kernel(&(source.defines.clone() + &source.parts.concat()), name)?;
                Arc::clone(self.kernels.lock().entry(key).or_insert(Arc::new(Mutex::new(kernel))))
            }
        };
        self.stream.launch(&mut kernel.lock(), args, groups, group_size)
    }
}

fn check_extensions(dtype: DType, extensions: &str) -> Result<()> {
    if dtype == DType::Float64 && !extensions.split_whitespace().any(|name| name == "cl_khr_fp64") {
        return Err(Error::device("it has no float64 arithmetic; use float32, or another device"));
    }
    Ok(())
}

impl fmt::Debug for Compute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Compute({})", self.device())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn float64_needs_its_extension() {
        let without = "cl_khr_fp16 cl_khr_icd";
        assert!(check_extensions(DType::Float64, without).unwrap_err().to_string().contains("no float64"));
        assert!(check_extensions(DType::Float32, without).is_ok());
        assert!(check_extensions(DType::Float64, "cl_khr_icd  cl_khr_fp64").is_ok());
    }
}
