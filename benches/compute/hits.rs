//! Whether a scan should sort its hits on the device: 16-byte hits by a 64-bit key, a chunk for each thread.
//!
//! Each row is wall seconds for a chunk when every thread has one. The device's side is a lower bound:
//! it leaves out moving the hits into their order.

use std::hint::black_box;
use std::sync::Barrier;
use std::time::Instant;

use wuscan::Result;
use wuscan::compute::{Compute, SortAlgorithm, SortOrder};

use super::hit::{Hit, HitSorter};
use super::{Bench, report};

const ROUNDS: usize = 5;

/// Hits of 10,000 patterns in an 8 MiB chunk, in random order.
fn hits(len: usize) -> Vec<Hit> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..len).map(|_| Hit { start: rng.u32(..8 << 20), needle: rng.u32(..10_000), ..Hit::default() }).collect()
}

/// Wall seconds for a chunk, when each of `threads` prepares a closure and then calls it `ROUNDS` times.
fn concurrently<F: FnMut() -> Result<()>>(
    threads: usize,
    prepare: impl Fn() -> Result<F> + Sync,
) -> Result<f64> {
    let ready = Barrier::new(threads);
    let work = || {
        let warm = prepare().and_then(|mut sort| sort().map(|()| sort));
        ready.wait();
        let (mut sort, started) = (warm?, Instant::now());
        (0..ROUNDS).try_for_each(|_| sort())?;
        Ok(started.elapsed().as_secs_f64())
    };
    let slowest = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_fold(0f64, |most, worker| {
            worker.join().expect("a thread panicked").map(|seconds| most.max(seconds))
        })
    })?;
    Ok(slowest / (threads * ROUNDS) as f64)
}

pub fn run(bench: &Bench) -> Result<()> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    println!("# hits: {threads} threads");
    for len in [10_000, 100_000, 300_000, 1_000_000].into_iter().take(bench.size(4, 1)) {
        let hits = &hits(len);
        let keys: Vec<u64> =
            hits.iter().map(|hit| u64::from(hit.start) << 32 | u64::from(hit.needle)).collect();
        let on_host = || {
            let (mut copy, mut sorter) = (hits.clone(), HitSorter::default());
            Ok(move || {
                copy.copy_from_slice(hits);
                sorter.sort(&mut copy);
                black_box(&copy);
                Ok(())
            })
        };
        report("hits-host", len, concurrently(threads, on_host)?, None);
        let on_device = || {
            let compute = Compute::new()?;
            let keys = compute.array(&keys, &[len])?;
            Ok(move || {
                compute.sort_with_indices(&keys, SortOrder::Ascending, SortAlgorithm::Auto)?;
                compute.finish()
            })
        };
        report("hits-device", len, concurrently(threads, on_device)?, None);
        report("hits-device-one-thread", len, concurrently(1, on_device)?, None);
    }
    Ok(())
}
