//! Finding every OpenCL device, and choosing among them.

use std::fmt;
use std::sync::OnceLock;

use opencl3::device as cl;
use opencl3::error_codes::{CL_DEVICE_NOT_FOUND, ClError};
use opencl3::platform::{Platform, get_platforms};

use super::open::Device;
use super::status;
use crate::error::{Error, Result};

/// What sort of hardware a device is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A graphics processor.
    Gpu,
    /// The host's own processor, behind a driver such as PoCL.
    Cpu,
    /// Any other accelerator.
    Other,
}

/// An OpenCL device, as its driver describes it.
#[derive(Debug)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The number that selects this device.
    pub number: usize,
    /// The device's name.
    pub name: String,
    /// What sort of hardware it is.
    pub kind: DeviceKind,
    /// The platform's name and the driver's version.
    pub driver: String,
    /// Its compute units.
    pub compute_units: usize,
    /// Its memory in bytes.
    pub memory: u64,
    pub(crate) max_allocation: u64,
    pub(crate) local_memory: u64,
    pub(crate) max_work_group: usize,
    pub(crate) extensions: String,
    pub(super) handle: cl::Device,
    opened: OnceLock<Result<Device>>,
}

impl DeviceInfo {
    /// Opens the device and runs a small kernel on it.
    ///
    /// # Errors
    /// Says why the device cannot be used.
    pub fn self_test(&'static self) -> Result<()> {
        self.open().map(drop)
    }

    /// The device, ready for work. The first call opens and self-tests it; later ones repeat the outcome.
    pub(crate) fn open(&'static self) -> Result<&'static Device> {
        let opened = self.opened.get_or_init(|| Device::open(self).map_err(|error| error.at(self)));
        opened.as_ref().map_err(Error::clone)
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "device {} ({})", self.number, self.name)
    }
}

/// Every OpenCL device on this machine, and an error for each platform that could not be asked.
/// When there is no device, there is at least one error, and it says how to get one.
pub fn devices() -> (&'static [DeviceInfo], &'static [Error]) {
    // Drivers lose devices when two threads make the first call at once.
    static FOUND: OnceLock<(Vec<DeviceInfo>, Vec<Error>)> = OnceLock::new();
    let (devices, problems) = FOUND.get_or_init(discover);
    (devices, problems)
}

/// The devices that the user named by number.
pub(crate) fn numbered_devices(numbers: &[usize]) -> Result<Vec<&'static DeviceInfo>> {
    let all = at_least_one()?;
    if let Some(number) = numbers.iter().find(|&&number| number >= all.len()) {
        return Err(Error::device(format_args!("there is no device {number}; `wuscan devices` lists them")));
    }
    Ok(all.iter().filter(|device| numbers.contains(&device.number)).collect())
}

/// Every GPU. Without one, the first device of another kind, accelerators before CPUs.
pub(crate) fn default_devices() -> Result<Vec<&'static DeviceInfo>> {
    let all = at_least_one()?;
    let gpus: Vec<_> = all.iter().filter(|device| device.kind == DeviceKind::Gpu).collect();
    if gpus.is_empty() {
        return Ok(all.iter().min_by_key(|device| device.kind == DeviceKind::Cpu).into_iter().collect());
    }
    Ok(gpus)
}

fn at_least_one() -> Result<&'static [DeviceInfo]> {
    match devices() {
        ([], [problem, ..]) => Err(problem.clone()),
        (devices, _) => Ok(devices),
    }
}

fn discover() -> (Vec<DeviceInfo>, Vec<Error>) {
    let platforms = match get_platforms() {
        Ok(platforms) => platforms,
        Err(error) => return (Vec::new(), vec![status::discovery_failed(error)]),
    };
    let (mut devices, mut problems) = (Vec::new(), Vec::new());
    for platform in platforms {
        match add_devices(platform, &mut devices) {
            Ok(()) | Err(ClError(CL_DEVICE_NOT_FOUND)) => {}
            Err(error) => {
                let name = platform.name().unwrap_or_else(|_| "an OpenCL platform".into());
                problems.push(status::failed("listing its devices")(error).at(name));
            }
        }
    }
    if devices.is_empty() {
        problems.insert(0, status::no_device());
    }
    (devices, problems)
}

fn add_devices(platform: Platform, devices: &mut Vec<DeviceInfo>) -> opencl3::Result<()> {
    for id in platform.get_devices(cl::CL_DEVICE_TYPE_ALL)? {
        let handle = cl::Device::new(id);
        let kind = match handle.dev_type()? {
            bits if bits & cl::CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
            bits if bits & cl::CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
            _ => DeviceKind::Other,
        };
        devices.push(DeviceInfo {
            number: devices.len(),
            name: handle.name()?.trim().to_owned(),
            kind,
            driver: format!("{} {}", platform.name()?, handle.driver_version()?),
            compute_units: handle.max_compute_units()? as usize,
            memory: handle.global_mem_size()?,
            max_allocation: handle.max_mem_alloc_size()?,
            local_memory: handle.local_mem_size()?,
            max_work_group: handle.max_work_group_size()?,
            extensions: handle.extensions()?,
            handle,
            opened: OnceLock::new(),
        });
    }
    Ok(())
}
