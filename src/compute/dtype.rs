//! Element types.

use std::fmt;

use bytemuck::{CheckedBitPattern, NoUninit};

/// The type of an array's elements. It displays as NumPy names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DType {
    /// `bool`, a byte each.
    Bool,
    /// `u8`.
    UInt8,
    /// `i32`.
    Int32,
    /// `u32`.
    UInt32,
    /// `i64`.
    Int64,
    /// `u64`.
    UInt64,
    /// `f32`.
    Float32,
    /// `f64`.
    Float64,
}

impl DType {
    pub(super) const ALL: [Self; 8] = [
        Self::Float32,
        Self::Float64,
        Self::Int32,
        Self::Int64,
        Self::UInt8,
        Self::UInt32,
        Self::UInt64,
        Self::Bool,
    ];

    /// The name in NumPy, the code in a `.npy` header and the name in OpenCL C.
    fn names(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Bool => ("bool", "b1", "uchar"),
            Self::UInt8 => ("uint8", "u1", "uchar"),
            Self::Int32 => ("int32", "i4", "int"),
            Self::UInt32 => ("uint32", "u4", "uint"),
            Self::Int64 => ("int64", "i8", "long"),
            Self::UInt64 => ("uint64", "u8", "ulong"),
            Self::Float32 => ("float32", "f4", "float"),
            Self::Float64 => ("float64", "f8", "double"),
        }
    }

    pub(super) fn name(self) -> &'static str {
        self.names().0
    }

    pub(super) fn npy_code(self) -> &'static str {
        self.names().1
    }

    pub(super) fn opencl(self) -> &'static str {
        self.names().2
    }

    /// Bytes in an element.
    pub(super) fn size(self) -> usize {
        match self {
            Self::Bool | Self::UInt8 => 1,
            Self::Int32 | Self::UInt32 | Self::Float32 => 4,
            Self::Int64 | Self::UInt64 | Self::Float64 => 8,
        }
    }

    /// The unsigned type of the same size.
    pub(super) fn unsigned(self) -> Self {
        match self.size() {
            1 => Self::UInt8,
            4 => Self::UInt32,
            _ => Self::UInt64,
        }
    }

    pub(super) fn is_float(self) -> bool {
        matches!(self, Self::Float32 | Self::Float64)
    }

    pub(super) fn is_integer(self) -> bool {
        !self.is_float() && self != Self::Bool
    }

    pub(super) fn is_signed(self) -> bool {
        self.is_float() || matches!(self, Self::Int32 | Self::Int64)
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A Rust type that an array can hold. It cannot be implemented outside this crate.
pub trait Element: sealed::Plain {
    /// The matching element type.
    const DTYPE: DType;
}

mod sealed {
    pub trait Plain: super::NoUninit + super::CheckedBitPattern {}
}

macro_rules! elements {
    ($($rust:ty => $dtype:ident),*) => {$(
        impl sealed::Plain for $rust {}
        impl Element for $rust {
            const DTYPE: DType = DType::$dtype;
        }
    )*};
}

elements!(bool => Bool, u8 => UInt8, i32 => Int32, u32 => UInt32, i64 => Int64, u64 => UInt64);
elements!(f32 => Float32, f64 => Float64);
