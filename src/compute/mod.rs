//! Matrix products, sorting and element-wise arithmetic, on the devices that the scanner uses.
//!
//! A [`Compute`] makes [`Array`]s, which stay on its device from one operation to the next.
//! [`HostArray`]s live in host memory, read and write `.npy`, and may be larger than the device.
//!
//! ```
//! use wuscan::compute::{Compute, Expression, Layout};
//!
//! let compute = Compute::new()?;
//! let track = compute.array(&[0, 8, 8, 0, 0], &[5])?;
//! let window = compute.array(&[0.5f32, 0.5], &[2])?;
//! let smooth = compute.matvec(&window, &track, Layout::Toeplitz)?;
//! let peaks = compute.eval(&Expression::parse("x > 6")?, &[("x", &smooth)])?;
//! assert_eq!(peaks.to_vec::<bool>()?, [false, true, false, false, false]);
//! # Ok::<(), wuscan::Error>(())
//! ```

mod array;
mod context;
mod dtype;
mod elementwise;
mod host;
mod matmul;
mod matvec;
mod npy;
mod shape;
mod sort;

pub use array::Array;
pub use context::Compute;
pub use dtype::{DType, Element};
pub use elementwise::{Expression, Operator};
pub use host::HostArray;
pub use matmul::MatmulKernel;
pub use matvec::Layout;
pub use sort::{SortAlgorithm, SortOrder};
