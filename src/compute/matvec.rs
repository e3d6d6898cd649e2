//! Matrix-vector products: dense, banded and Toeplitz.
//!
//! Each row's terms are summed in segments of a fixed length, and the segments in order. Pieces of a
//! large product are cut between segments, so they give the same bits as the product done whole.

use std::ops::Range;

use super::context::Source;
use super::shape::Form;
use super::{Array, Compute, DType, HostArray};
use crate::device::Value;
use crate::error::{Error, Result};

const SOURCE: &[&str] = &[include_str!("../../kernels/compute/matvec.cl")];

/// How the matrix of a matrix-vector product is stored. Terms past the end of x are left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// Shape (m, n): `y[i] = Σ A[i, j] · x[j]`.
    #[default]
    Dense,
    /// Upper triangular with d diagonals, shape (d, n): `y[i] = Σ A[j, i] · x[i + j]`.
    Banded,
    /// One value for each of d diagonals, shape (d,): `y[i] = Σ A[j] · x[i + j]`.
    Toeplitz,
}

impl Layout {
    /// Its kernel, the terms in a segment, and the rows that a work-item sums.
    fn tuning(self) -> (&'static str, usize, usize) {
        match self {
            Self::Dense => ("dense", 16_384, 4),
            Self::Banded => ("banded", 256, 4),
            Self::Toeplitz => ("toeplitz", 4096, 12),
        }
    }
}

/// A product whose shapes and types fit.
struct Product {
    layout: Layout,
    dtype: DType,
    rows: usize,
    /// The most terms that a row has.
    terms: usize,
}

impl Product {
    fn new(a: &Form, x: &Form, layout: Layout) -> Result<Self> {
        let misfit = |rule| Error::input(format_args!("cannot multiply {a} by {x}: {rule}"));
        let (rows, terms) = match (layout, &a.shape[..], &x.shape[..]) {
            (Layout::Dense, &[rows, columns], &[n]) if columns == n => (rows, n),
            (Layout::Banded, &[diagonals, columns], &[n]) if columns == n => (n, diagonals.min(n)),
            (Layout::Toeplitz, &[diagonals], &[n]) => (n, diagonals.min(n)),
            (Layout::Dense, ..) => return Err(misfit("the dense layout needs shapes (m, n) and (n,)")),
            (Layout::Banded, ..) => return Err(misfit("the banded layout needs shapes (d, n) and (n,)")),
            (Layout::Toeplitz, ..) => return Err(misfit("the toeplitz layout needs shapes (d,) and (n,)")),
        };
        if !a.dtype.is_float() {
            return Err(misfit("the matrix must be float32 or float64"));
        }
        if x.dtype.is_float() && x.dtype != a.dtype {
            return Err(misfit("the vector must have the matrix's type, or hold integers"));
        }
        Ok(Self { layout, dtype: a.dtype, rows, terms })
    }

    /// The rows and terms of a piece of about `elements` matrix entries.
    fn piece(&self, elements: usize) -> (usize, usize) {
        let segment = self.layout.tuning().1;
        let whole_segments = |terms: usize| (terms / segment).max(1) * segment;
        let terms = match self.layout {
            Layout::Dense | Layout::Toeplitz => whole_segments(elements),
            Layout::Banded => whole_segments(elements / self.rows.max(1)),
        };
        let entries_in_row = if self.layout == Layout::Toeplitz { 1 } else { terms.min(self.terms).max(1) };
        ((elements / entries_in_row).max(1), terms)
    }
}

/// `0..length` in ranges of `step`.
fn ranges(length: usize, step: usize) -> impl Iterator<Item = Range<usize>> {
    (0..length).step_by(step).map(move |start| start..length.min(start + step))
}

impl Compute {
    /// The product of a float matrix and a vector. A vector of integers or bools, such as a
    /// `profile` track, is first converted to the matrix's type.
    ///
    /// # Errors
    /// The shapes or types do not fit, or the device cannot do the work.
    pub fn matvec(&self, a: &Array, x: &Array, layout: Layout) -> Result<Array> {
        self.check_owned(&[a, x])?;
        let product = Product::new(&a.form, &x.form, layout)?;
        self.check_supported(product.dtype)?;
        let y = self.allocate(Form::new(product.dtype, &[product.rows])?)?;
        self.add_terms(&product, a, x, &y, 0..product.terms)?;
        Ok(y)
    }

    /// [`matvec`](Self::matvec) for host arrays, which go through the device in pieces.
    ///
    /// # Errors
    /// As for `matvec`.
    pub fn matvec_host(&self, a: &HostArray, x: &HostArray, layout: Layout) -> Result<HostArray> {
        let product = Product::new(&a.form, &x.form, layout)?;
        self.check_supported(product.dtype)?;
        let mut result = HostArray::zeros(Form::new(product.dtype, &[product.rows])?)?;
        let widest = a.dtype().size().max(x.dtype().size());
        let (row_step, term_step) = product.piece(self.piece_bytes(6) / widest);
        let n = x.form.len();
        for rows in ranges(product.rows, row_step) {
            let y = self.allocate(Form::new(product.dtype, &[rows.len()])?)?;
            let longest_row = if layout == Layout::Dense { n } else { product.terms.min(n - rows.start) };
            for terms in ranges(longest_row, term_step) {
                let (a_piece, factors) = match layout {
                    Layout::Dense => (self.upload_block(a, n, &rows, &terms)?, terms.clone()),
                    Layout::Banded => {
                        (self.upload_block(a, n, &terms, &rows)?, diagonal_span(&rows, &terms, n))
                    }
                    Layout::Toeplitz => {
                        (self.upload_block(a, 0, &(0..1), &terms)?, diagonal_span(&rows, &terms, n))
                    }
                };
                self.add_terms(&product, &a_piece, &self.upload_block(x, 0, &(0..1), &factors)?, &y, terms)?;
            }
            if longest_row > 0 {
                y.memory.read(result.part_mut(rows.start, rows.len()))?;
            }
        }
        Ok(result)
    }

    /// Uploads a block of a matrix whose rows are `width` long.
    fn upload_block(
        &self,
        matrix: &HostArray,
        width: usize,
        rows: &Range<usize>,
        columns: &Range<usize>,
    ) -> Result<Array> {
        let form = Form::new(matrix.dtype(), &[rows.len(), columns.len()])?;
        if rows.len() == 1 || columns.len() == width {
            let bytes = matrix.part(rows.start * width + columns.start, form.len());
            return self.filled(form, bytes);
        }
        let lines: Vec<_> =
            rows.clone().map(|row| matrix.part(row * width + columns.start, columns.len())).collect();
        self.filled(form, &lines.concat())
    }

    /// Adds `terms` of each row to `y`, which they replace if they are the first.
    /// `a` and `x` start at those terms and at the first row of `y`.
    fn add_terms(
        &self,
        product: &Product,
        a: &Array,
        x: &Array,
        y: &Array,
        terms: Range<usize>,
    ) -> Result<()> {
        let (layout, dtype, rows) = (product.layout, product.dtype, y.form.len());
        if rows == 0 {
            return Ok(());
        }
        let converted = (x.dtype() != dtype).then(|| self.cast(x, dtype)).transpose()?;
        let x = converted.as_ref().unwrap_or(x);

        let (kernel, segment, item_rows) = layout.tuning();
        // Dense rows are summed in an order that `aligned` and `lanes` set, so both follow the whole product.
        let (aligned, lanes) = match layout {
            Layout::Dense => {
                (product.terms.is_multiple_of(4), (product.terms / 16).next_power_of_two().min(self.group))
            }
            Layout::Banded => (rows.is_multiple_of(4), 1),
            Layout::Toeplitz => (false, 1),
        };
        let source = Source::for_type(SOURCE, dtype)
            .define(&kernel.to_uppercase(), 1)
            .define("GROUP", self.group)
            .define("SEGMENT", format_args!("{segment}UL"))
            .define("ROWS", item_rows)
            .define("ALIGNED", u8::from(aligned));
        let row_blocks = rows.div_ceil(self.group / lanes * item_rows);
        let sum_segments = |segments: Range<usize>, sums: &Array| {
            let [rows, terms, x_length, first] =
                [rows, terms.len(), x.form.len(), segments.start].map(|count| Value::U64(count as u64));
            let [blocks, lanes] = [row_blocks, lanes].map(|count| Value::U32(count as u32));
            let args = [a.arg(), x.arg(), sums.arg(), rows, terms, x_length, first, blocks, lanes];
            self.launch(&source, kernel, &args, row_blocks * segments.len())
        };

        if product.terms <= segment {
            return sum_segments(0..1, y);
        }
        let segments_at_once = (self.piece_bytes(6) / y.form.bytes()).max(1);
        for segments in ranges(terms.len().div_ceil(segment), segments_at_once) {
            let partial = self.allocate(Form::new(dtype, &[segments.len(), rows])?)?;
            let (count, resume) = (segments.len() as u32, u32::from(terms.start > 0 || segments.start > 0));
            sum_segments(segments, &partial)?;
            let args =
                [partial.arg(), y.arg(), Value::U64(rows as u64), Value::U32(count), Value::U32(resume)];
            self.launch(&source, "add_segments", &args, rows.div_ceil(self.group))?;
        }
        Ok(())
    }
}

/// The elements of x that some rows meet on some diagonals.
fn diagonal_span(rows: &Range<usize>, diagonals: &Range<usize>, n: usize) -> Range<usize> {
    rows.start + diagonals.start..n.min(rows.end + diagonals.end - 1)
}
