//! The matrix product.

use super::context::Source;
use super::shape::Form;
use super::{Array, Compute, DType};
use crate::device::Value;
use crate::error::{Error, Result};

const SOURCE: &[&str] = &[include_str!("../../kernels/compute/matmul.cl")];
/// The side of the block of the result that a work-item computes.
const BLOCK: usize = 8;
/// The kernels count rows and columns in 32 bits, with room to pass the edge.
const LONGEST_SIDE: usize = i32::MAX as usize;

/// Which kernel multiplies matrices. Both give the same result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MatmulKernel {
    /// Tiles in local memory, and a block of the result in each work-item's registers.
    #[default]
    Tiled,
    /// A work-item for each element of the result.
    Naive,
}

impl Compute {
    /// The product of an (m, k) and a (k, n) matrix, both float32 or both float64.
    ///
    /// # Errors
    /// The shapes or types do not fit, or the device cannot do the work.
    pub fn matmul(&self, a: &Array, b: &Array, kernel: MatmulKernel) -> Result<Array> {
        self.check_owned(&[a, b])?;
        let misfit = |rule| Error::input(format_args!("cannot multiply {} by {}: {rule}", a.form, b.form));
        let (m, k, n) = match (a.shape(), b.shape()) {
            (&[m, k], &[rows, n]) if k == rows => (m, k, n),
            _ => return Err(misfit("the shapes must be (m, k) and (k, n)")),
        };
        let dtype = a.dtype();
        if dtype != b.dtype() || !dtype.is_float() {
            return Err(misfit("both must be float32, or both float64"));
        }
        if m.max(k).max(n) > LONGEST_SIDE {
            return Err(misfit("each side must be shorter than 2^31"));
        }
        self.check_supported(dtype)?;

        let c = self.allocate(Form::new(dtype, &[m, n])?)?;
        let side = 1 << (self.group.ilog2() / 2);
        // Deeper tiles are a tenth faster, but pass the 32 KiB that every device has.
        let roomy = dtype == DType::Float32 && self.device().local_memory > 40 << 10;
        let source = Source::for_type(SOURCE, dtype)
            .define("SIDE", side)
            .define("ITEM_M", BLOCK)
            .define("ITEM_N", BLOCK)
            .define("DEPTH", if roomy { 16 } else { 8 })
            .define("ALIGNED", u8::from(k.is_multiple_of(4) && n.is_multiple_of(4)));
        let args =
            [a.arg(), b.arg(), c.arg(), Value::U32(m as u32), Value::U32(k as u32), Value::U32(n as u32)];
        match kernel {
            MatmulKernel::Tiled => {
                let tiles = m.div_ceil(side * BLOCK) * n.div_ceil(side * BLOCK);
                self.launch_sized(&source, "matmul_tiled", &args, tiles, side * side)?;
            }
            MatmulKernel::Naive => {
                self.launch(&source, "matmul_naive", &args, (m * n).div_ceil(self.group))?
            }
        }
        Ok(c)
    }
}
