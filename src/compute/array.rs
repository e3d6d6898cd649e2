//! Arrays in device memory.

use std::fmt;

use super::shape::Form;
use super::{DType, Element, HostArray};
use crate::device::{StreamBuffer, Value};
use crate::error::Result;

/// An array on a device, in row-major order. No operation changes it.
///
/// It works only with the [`Compute`](super::Compute) that made it.
pub struct Array {
    pub(super) form: Form,
    /// It has room for a whole number of four-element vectors.
    pub(super) memory: StreamBuffer,
}

impl Array {
    /// The type of its elements.
    pub fn dtype(&self) -> DType {
        self.form.dtype
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.form.shape
    }

    /// Waits for the array to be computed, and copies it to the host.
    ///
    /// # Errors
    /// The device failed in this or any earlier work.
    pub fn download(&self) -> Result<HostArray> {
        let mut host = HostArray::zeros(self.form.clone())?;
        self.memory.read(&mut host.bytes)?;
        Ok(host)
    }

    /// Downloads its elements, in row-major order.
    ///
    /// # Errors
    /// `T` is not the array's type, or the device failed.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        self.download()?.to_vec()
    }

    pub(super) fn arg(&self) -> Value<'_> {
        Value::Memory(&self.memory)
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Array({})", self.form)
    }
}
