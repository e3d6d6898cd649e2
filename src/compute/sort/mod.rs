//! Stable sorts of one-dimensional arrays.

mod hits;
mod network;
mod radix;

use super::context::Source;
use super::shape::Form;
use super::{Array, Compute, DType};
use crate::device::Value;
use crate::error::{Error, Result};

const KEY_SOURCE: &str = include_str!("../../../kernels/compute/sort_key.cl");
/// Places are 32-bit, with room to pass the end.
const MOST_KEYS: usize = 1 << 31;
/// Transposition makes n² / 2 comparisons.
const MOST_TRANSPOSED_KEYS: usize = 1 << 17;

/// How to sort. Every algorithm gives the same result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SortAlgorithm {
    /// Whichever is fastest for the length.
    #[default]
    Auto,
    /// Least-significant-digit radix sort, a byte a pass.
    Radix,
    /// The bitonic network.
    Bitonic,
    /// Batcher's odd-even merge network.
    OddEvenMerge,
    /// Odd-even transposition. It takes quadratic time, so it refuses more than 131,072 keys.
    OddEvenTransposition,
}

/// The direction of a sort. Either way NaN comes last, and equal keys keep their order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SortOrder {
    /// Least first.
    #[default]
    Ascending,
    /// Greatest first.
    Descending,
}

/// Keys to sort, and where the results go.
struct Job<'a> {
    keys: &'a Array,
    order: SortOrder,
    sorted: &'a Array,
    indices: Option<&'a Array>,
}

impl Job<'_> {
    fn len(&self) -> usize {
        self.keys.form.len()
    }

    /// `parts` with the defines of `sort_key.cl`. Keys are only ever bits, so float64 needs no extension.
    fn source(&self, parts: &'static [&'static str]) -> Source {
        let source = Source::new(parts).define("KEY", self.keys.dtype().unsigned().opencl());
        match self.keys.dtype() {
            DType::Float32 => source.define("INFINITE", format_args!("{}U", f32::INFINITY.to_bits())),
            DType::Float64 => source.define("INFINITE", format_args!("{}UL", f64::INFINITY.to_bits())),
            _ => source,
        }
    }

    /// The `flip` argument of `rank_of`.
    fn flip(&self) -> Value<'static> {
        let dtype = self.keys.dtype();
        let sign = u64::from(dtype.is_signed()) << (8 * dtype.size() - 1);
        Value::U64(if self.order == SortOrder::Descending { !sign } else { sign })
    }
}

impl Compute {
    /// Sorts a one-dimensional array of 32- or 64-bit integers or floats.
    ///
    /// # Errors
    /// The array has another shape or type or is too long, or the device cannot do the work.
    pub fn sort(&self, keys: &Array, order: SortOrder, algorithm: SortAlgorithm) -> Result<Array> {
        self.check_sortable(keys, algorithm)?;
        let sorted = self.allocate(keys.form.clone())?;
        self.run_sort(&Job { keys, order, sorted: &sorted, indices: None }, algorithm)?;
        Ok(sorted)
    }

    /// The sorted keys, and as int64 the place in `keys` that each came from.
    ///
    /// # Errors
    /// As for [`sort`](Self::sort).
    pub fn sort_with_indices(
        &self,
        keys: &Array,
        order: SortOrder,
        algorithm: SortAlgorithm,
    ) -> Result<(Array, Array)> {
        self.check_sortable(keys, algorithm)?;
        let sorted = self.allocate(keys.form.clone())?;
        let indices = self.allocate(Form::new(DType::Int64, keys.shape())?)?;
        self.run_sort(&Job { keys, order, sorted: &sorted, indices: Some(&indices) }, algorithm)?;
        Ok((sorted, indices))
    }

    fn check_sortable(&self, keys: &Array, algorithm: SortAlgorithm) -> Result<()> {
        self.check_owned(&[keys])?;
        let rule = match keys.shape() {
            _ if keys.dtype().size() < 4 => "keys must be 32- or 64-bit integers or floats".to_owned(),
            &[length]
                if algorithm == SortAlgorithm::OddEvenTransposition && length > MOST_TRANSPOSED_KEYS =>
            {
                format!("odd-even transposition takes at most {MOST_TRANSPOSED_KEYS} keys; use radix")
            }
            &[length] if length > MOST_KEYS => format!("the limit is {MOST_KEYS} keys"),
            [_] => return Ok(()),
            _ => "the array must have one axis".to_owned(),
        };
        Err(Error::input(format_args!("cannot sort {}: {rule}", keys.form)))
    }

    fn run_sort(&self, job: &Job, algorithm: SortAlgorithm) -> Result<()> {
        // A few keys take the network three launches, where radix takes four for each byte.
        let radix_pays = job.len() > network::WINDOW && self.group >= radix::SMALLEST_GROUP;
        match algorithm {
            _ if job.len() == 0 => Ok(()),
            SortAlgorithm::Auto if radix_pays => radix::sort(self, job),
            SortAlgorithm::Radix => radix::sort(self, job),
            SortAlgorithm::Auto | SortAlgorithm::Bitonic => {
                network::sort(self, job, &network::bitonic(job.len()))
            }
            SortAlgorithm::OddEvenMerge => network::sort(self, job, &network::odd_even_merge(job.len())),
            SortAlgorithm::OddEvenTransposition => {
                network::sort(self, job, &network::transposition(job.len()))
            }
        }
    }
}
