//! Arrays in host memory.

use std::fmt;

use super::shape::Form;
use super::{DType, Element};
use crate::error::{Error, Result};

/// An array in host memory, in row-major order. Two are equal when their types, shapes and bits are.
#[derive(Clone, PartialEq, Eq)]
pub struct HostArray {
    pub(super) form: Form,
    /// Little-endian, and each `bool` is 0 or 1.
    pub(super) bytes: Vec<u8>,
}

impl HostArray {
    /// A copy of `data`, which is in row-major order.
    ///
    /// # Errors
    /// The shape does not have as many elements as `data`.
    pub fn new<T: Element>(data: &[T], shape: &[usize]) -> Result<Self> {
        let form = Form::holding(data.len(), T::DTYPE, shape)?;
        Ok(Self { form, bytes: bytemuck::cast_slice(data).to_vec() })
    }

    /// The type of its elements.
    pub fn dtype(&self) -> DType {
        self.form.dtype
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.form.shape
    }

    /// A copy of its elements, in row-major order.
    ///
    /// # Errors
    /// `T` is not the array's type.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        if T::DTYPE != self.dtype() {
            return Err(Error::input(format_args!("the array holds {}, not {}", self.dtype(), T::DTYPE)));
        }
        Ok(self.bytes.chunks_exact(size_of::<T>()).map(bytemuck::checked::pod_read_unaligned).collect())
    }

    /// Broadcasting makes huge results from small inputs, so running out of memory must not abort.
    pub(super) fn zeros(form: Form) -> Result<Self> {
        let bytes = bytemuck::allocation::try_zeroed_vec(form.bytes())
            .map_err(|()| Error::input(format_args!("too little host memory for an array of {form}")))?;
        Ok(Self { form, bytes })
    }

    /// The bytes of `count` elements from element `first` on.
    pub(super) fn part(&self, first: usize, count: usize) -> &[u8] {
        let size = self.dtype().size();
        &self.bytes[first * size..][..count * size]
    }

    pub(super) fn part_mut(&mut self, first: usize, count: usize) -> &mut [u8] {
        let size = self.dtype().size();
        &mut self.bytes[first * size..][..count * size]
    }
}

impl fmt::Debug for HostArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HostArray({})", self.form)
    }
}
