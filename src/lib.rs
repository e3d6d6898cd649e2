//! A streaming multi-pattern scanner for sequences and raw bytes, on GPU and CPU.

#![deny(unsafe_code)]
#![warn(missing_docs)]

mod alphabet;
mod device;
mod error;
mod pattern;

pub use alphabet::Alphabet;
pub use device::{DeviceInfo, DeviceKind, devices};
pub use error::{Error, ErrorKind, Result};
