//! Textbook loops on one core. The slow ones run a sample of rows, and scale by the terms left out.

use std::hint::black_box;
use std::time::Instant;

use super::random_floats;

/// Seconds for all `n` rows, from `rows` of them that are evenly spaced. `row` returns its sum.
fn sampled(n: usize, rows: usize, mut row: impl FnMut(usize) -> f32) -> f64 {
    let started = Instant::now();
    for i in (n / rows / 2..n).step_by(n / rows) {
        black_box(row(i));
    }
    started.elapsed().as_secs_f64() * (n / rows) as f64
}

fn dot(a: &[f32], x: &[f32]) -> f32 {
    a.iter().zip(x).map(|(a, x)| a * x).sum()
}

/// In i-k-j order, which walks memory forwards and which the compiler vectorises.
pub fn matmul(n: usize) -> f64 {
    let (a, b, mut c) = (random_floats(n * n), random_floats(n * n), vec![0.0; n]);
    sampled(n, 32, |i| {
        for (factor, line) in a[i * n..][..n].iter().zip(b.chunks(n)) {
            c.iter_mut().zip(line).for_each(|(sum, entry)| *sum += factor * entry);
        }
        black_box(&c)[0]
    })
}

pub fn dense(n: usize) -> f64 {
    let rows = n / 8;
    let (a, x) = (random_floats(rows * n), random_floats(n));
    sampled(n, rows, |i| dot(&a[i / 8 * n..][..n], &x))
}

/// A diagonal at a time, which walks memory forwards and which the compiler vectorises.
pub fn banded(n: usize) -> f64 {
    let diagonals = n / 8;
    let (a, x, mut y) = (random_floats(diagonals * n), random_floats(n), vec![0.0; n]);
    sampled(n, diagonals, |j| {
        y.iter_mut().zip(&a[j / 8 * n..]).zip(&x[j..]).for_each(|((sum, entry), x)| *sum += entry * x);
        black_box(&y)[0]
    })
}

pub fn toeplitz(n: usize) -> f64 {
    let (taps, x) = (random_floats(n / 2), random_floats(n));
    sampled(n, 1024, |i| dot(&taps, &x[i..]))
}

/// The standard library's sort of (key, index) pairs.
pub fn sort(n: usize) -> f64 {
    let mut pairs: Vec<(f32, u32)> = random_floats(n).into_iter().zip(0..).collect();
    sampled(1, 1, |_| {
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        pairs[0].0
    })
}
