//! Smooths a noisy track, keeps its peaks and ranks them. Nothing leaves the device until the end.
//!
//! `cargo run --example compute`

use wuscan::compute::{Compute, Expression, Layout, SortAlgorithm, SortOrder};

const WINDOW: usize = 50;

fn main() -> wuscan::Result<()> {
    let compute = Compute::new()?;
    println!("computing on {}", compute.device());

    // Counts such as `wuscan profile` gives, raised from 6,000 to 6,050.
    let raised = 6000..6000 + WINDOW;
    let counts: Vec<i32> =
        (0..10_000).map(|at| (at * at % 7) as i32 + 10 * i32::from(raised.contains(&at))).collect();
    let track = compute.array(&counts, &[counts.len()])?;
    let window = compute.array(&[1.0 / WINDOW as f32; WINDOW], &[WINDOW])?;

    let mean = compute.matvec(&window, &track, Layout::Toeplitz)?;
    let peaks = compute.eval(&Expression::parse("where(mean > 8, mean, 0)")?, &[("mean", &mean)])?;
    let (heights, starts) = compute.sort_with_indices(&peaks, SortOrder::Descending, SortAlgorithm::Auto)?;

    for (height, start) in heights.to_vec::<f32>()?.iter().zip(starts.to_vec::<i64>()?).take(3) {
        println!("the window from {start} has mean {height:.2}");
    }
    Ok(())
}
