//! `wuscan compute` and its library against plain CPU references.

#[path = "../common/mod.rs"]
mod common;

mod cli;
mod elementwise;
mod expression;
mod npy;
mod oclgrind;
mod products;
mod scanner;
mod sort;
mod special;

use wuscan::compute::{Array, Compute, Element, Expression, HostArray};

impl common::Folder {
    fn save(&self, name: &str, array: &HostArray) {
        self.write(name, npy::bytes_of(array));
    }

    fn load(&self, name: &str) -> HostArray {
        npy::read(&self.read(name)).unwrap()
    }
}

fn compute() -> Compute {
    Compute::new().expect("these tests need an OpenCL device")
}

/// 0, 1, and the numbers just around each power of two up to `2^most`.
fn lengths(most: u32) -> Vec<usize> {
    let mut lengths: Vec<usize> = (0..=most).flat_map(|power| (1 << power) - 1..=(1 << power) + 1).collect();
    lengths.sort_unstable();
    lengths.dedup();
    lengths
}

fn vector<T: Element>(compute: &Compute, data: &[T]) -> Array {
    compute.array(data, &[data.len()]).unwrap()
}

fn host<T: Element>(data: &[T]) -> HostArray {
    HostArray::new(data, &[data.len()]).unwrap()
}

/// Evaluates `text` on arrays named a, b and c.
fn eval(compute: &Compute, text: &str, arrays: &[&HostArray]) -> wuscan::Result<HostArray> {
    let named: Vec<_> = ["a", "b", "c"].into_iter().zip(arrays.iter().copied()).collect();
    compute.eval_host(&Expression::parse(text)?, &named)
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: wuscan::Result<T>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "`{message}` lacks `{words}`");
}
