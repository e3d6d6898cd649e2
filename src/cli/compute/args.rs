//! The arguments of `wuscan compute`.

use std::path::PathBuf;

use clap::{Subcommand, ValueEnum};
use wuscan::compute::{Layout, MatmulKernel, SortAlgorithm};

use crate::cli::common::parse_size;

/// Run matrix, sort and element-wise kernels on .npy arrays
#[derive(clap::Args)]
#[command(after_help = "Arrays are .npy files, compressed or not; `-` is a pipe.

Examples:
  wuscan compute matmul A.npy B.npy -o C.npy
  wuscan compute matvec window.npy track.npy --layout toeplitz -o smooth.npy
  wuscan compute sort keys.npy -o sorted.npy --indices order.npy
  wuscan compute map Sigmoid x.npy -o y.npy
  wuscan compute eval 'sigmoid(a * b + 1)' a=a.npy b=b.npy -o out.npy")]
pub struct Args {
    #[command(subcommand)]
    pub(super) operation: Operation,
    /// Write the result here, not to standard output
    #[arg(short, long, value_name = "FILE", global = true)]
    pub(super) output: Option<PathBuf>,
    /// The OpenCL device, as `wuscan devices` numbers it; of a list, the first [default: the first GPU]
    #[arg(long, value_name = "N", value_delimiter = ',', global = true)]
    pub(super) device: Vec<usize>,
    /// Send each array of matvec, map and eval to the device in pieces of this size [default: 256M]
    #[arg(long, value_name = "BYTES", value_parser = parse_size, global = true)]
    pub(super) chunk_size: Option<usize>,
    /// Print the device and the time in each stage to standard error
    #[arg(long, global = true)]
    pub(super) stats: bool,
}

#[derive(Subcommand)]
pub(super) enum Operation {
    /// Multiply two float32 or float64 matrices
    #[command(after_help = "Examples:
  wuscan compute matmul A.npy B.npy -o C.npy")]
    Matmul {
        /// Shape (m, k)
        a: PathBuf,
        /// Shape (k, n)
        b: PathBuf,
        /// Both kernels give the same result
        #[arg(long, value_enum, default_value = "tiled")]
        kernel: KernelName,
    },
    /// Multiply a vector by a dense, banded or Toeplitz matrix
    #[command(after_help = "Examples:
  wuscan compute matvec A.npy x.npy -o y.npy
  wuscan compute matvec window.npy track.npy --layout toeplitz -o smooth.npy")]
    Matvec {
        /// The matrix: float32 or float64
        a: PathBuf,
        /// Shape (n,): the matrix's type, or integers
        x: PathBuf,
        /// How the matrix is stored
        #[arg(long, value_enum, default_value = "dense")]
        layout: LayoutName,
    },
    /// Sort 32- or 64-bit integers or floats, stably and with NaN last
    #[command(after_help = "Examples:
  wuscan compute sort keys.npy -o sorted.npy
  wuscan compute sort scores.npy --descending -o best.npy --indices order.npy")]
    Sort {
        /// Shape (n,)
        keys: PathBuf,
        /// Also write the place that each key came from, as int64
        #[arg(long, value_name = "FILE")]
        indices: Option<PathBuf>,
        /// Greatest first
        #[arg(long)]
        descending: bool,
        /// Every algorithm gives the same result
        #[arg(long, value_enum, default_value = "auto")]
        algorithm: AlgorithmName,
    },
    /// Apply one operator to each element
    #[command(after_help = "Examples:
  wuscan compute map Sigmoid x.npy -o y.npy
  wuscan compute map FloorDiv a.npy b.npy -o quotient.npy
  wuscan compute map --list")]
    Map {
        /// Such as Sigmoid or FloorDiv
        #[arg(required_unless_present = "list")]
        operator: Option<String>,
        /// One or two arrays of one type; their shapes broadcast
        #[arg(value_name = "ARRAY", required_unless_present = "list")]
        arrays: Vec<PathBuf>,
        /// Name the operators, with their arguments and types
        #[arg(long, exclusive = true)]
        list: bool,
    },
    /// Compute an expression for each element, in one kernel
    #[command(
        after_help = "The syntax is Python's: + - * / // % **, comparisons, & | ^ ~ << >>, and, or, not.
Functions are the operators of `wuscan compute map --list`, where(condition, a, b),
and casts such as float32(a).

Examples:
  wuscan compute eval 'sigmoid(a * b + 1)' a=a.npy b=b.npy -o out.npy
  wuscan compute eval 'where(x > 0.8, x, 0)' x=smooth.npy -o peaks.npy"
    )]
    Eval {
        /// Such as 'sigmoid(a * b + 1)'
        #[arg(allow_hyphen_values = true)]
        expression: String,
        /// The array for each name in the expression
        #[arg(value_name = "NAME=FILE")]
        arrays: Vec<PathBuf>,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum KernelName {
    Tiled,
    Naive,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum LayoutName {
    #[value(help = "Shape (m, n): y[i] = sum of A[i, j] * x[j]")]
    Dense,
    #[value(help = "Upper triangular, shape (d, n): y[i] = sum of A[j, i] * x[i + j]")]
    Banded,
    #[value(help = "One value a diagonal, shape (d,): y[i] = sum of A[j] * x[i + j]")]
    Toeplitz,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum AlgorithmName {
    Auto,
    Radix,
    Bitonic,
    OddEvenMerge,
    OddEvenTransposition,
}

impl From<KernelName> for MatmulKernel {
    fn from(name: KernelName) -> Self {
        match name {
            KernelName::Tiled => Self::Tiled,
            KernelName::Naive => Self::Naive,
        }
    }
}

impl From<LayoutName> for Layout {
    fn from(name: LayoutName) -> Self {
        match name {
            LayoutName::Dense => Self::Dense,
            LayoutName::Banded => Self::Banded,
            LayoutName::Toeplitz => Self::Toeplitz,
        }
    }
}

impl From<AlgorithmName> for SortAlgorithm {
    fn from(name: AlgorithmName) -> Self {
        match name {
            AlgorithmName::Auto => Self::Auto,
            AlgorithmName::Radix => Self::Radix,
            AlgorithmName::Bitonic => Self::Bitonic,
            AlgorithmName::OddEvenMerge => Self::OddEvenMerge,
            AlgorithmName::OddEvenTransposition => Self::OddEvenTransposition,
        }
    }
}
