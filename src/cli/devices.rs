//! `wuscan devices`.

use std::io::Write;

use anyhow::Result;
use wuscan::DeviceKind;

use super::Status;

/// Show what can run here, and why not
#[derive(clap::Args)]
#[command(after_help = "Examples:
  wuscan devices
  wuscan scan --engine opencl --device 1 -p GAATTC genome.fa")]
pub struct Args {}

pub(super) fn run(_: &Args) -> Result<Status> {
    let mut out = std::io::stdout().lock();
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    writeln!(out, "cpu       {threads} threads: ready")?;
    let (devices, problems) = wuscan::devices();
    for device in devices {
        let kind = match device.kind {
            DeviceKind::Gpu => "GPU",
            DeviceKind::Cpu => "CPU",
            _ => "accelerator",
        };
        writeln!(out, "device {}  {}", device.number, device.name)?;
        let (units, mebibytes) = (device.compute_units, device.memory >> 20);
        writeln!(out, "          OpenCL {kind}, {units} compute units, {mebibytes} MiB, {}", device.driver)?;
        match device.self_test() {
            Ok(()) => writeln!(out, "          self-test passed: ready")?,
            Err(error) => writeln!(out, "          unusable: {error}")?,
        }
    }
    for problem in problems {
        writeln!(out, "OpenCL    {problem}")?;
    }
    Ok(Status::Success)
}
