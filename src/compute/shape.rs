//! What an array is, apart from its data.

use std::fmt;

use super::DType;
use crate::error::{Error, Result};

/// NumPy's own limit.
const MOST_AXES: usize = 64;

/// An element type and a shape whose size in bytes is known to fit an `isize`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Form {
    pub dtype: DType,
    pub shape: Vec<usize>,
}

impl Form {
    pub fn new(dtype: DType, shape: &[usize]) -> Result<Self> {
        Self::check(dtype, shape)?;
        Ok(Self { dtype, shape: shape.to_vec() })
    }

    /// Refuses a shape that no array can have.
    pub fn check(dtype: DType, shape: &[usize]) -> Result<()> {
        if shape.len() > MOST_AXES {
            return Err(Error::input(format_args!(
                "{} axes are more than the limit of {MOST_AXES}",
                shape.len()
            )));
        }
        let bytes = shape.iter().try_fold(dtype.size(), |bytes, &length| bytes.checked_mul(length.max(1)));
        if bytes.is_none_or(|bytes| bytes > isize::MAX as usize) {
            return Err(Error::input(format_args!("an array of shape {} is too large", Tuple(shape))));
        }
        Ok(())
    }

    /// The form of a caller's slice of `len` elements.
    pub fn holding(len: usize, dtype: DType, shape: &[usize]) -> Result<Self> {
        let form = Self::new(dtype, shape)?;
        if form.len() != len {
            return Err(Error::input(format_args!("{len} elements do not fit the shape {}", Tuple(shape))));
        }
        Ok(form)
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn bytes(&self) -> usize {
        self.len() * self.dtype.size()
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.dtype, Tuple(&self.shape))
    }
}

/// Displays a shape as NumPy does.
pub(super) struct Tuple<'a>(pub &'a [usize]);

impl fmt::Display for Tuple<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lengths: Vec<String> = self.0.iter().map(usize::to_string).collect();
        write!(f, "({}{})", lengths.join(", "), if lengths.len() == 1 { "," } else { "" })
    }
}
