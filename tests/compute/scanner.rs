//! The kernels at work beside the scanner.

use std::io::Cursor;
use std::ops::ControlFlow;

use wuscan::compute::{SortAlgorithm, SortOrder};
use wuscan::{EngineChoice, Input, Options, Patterns, Search};

use crate::common::Folder;
use crate::{compute, host, vector};

const LAMBDA: &str = include_str!("../../samples/lambda.fa");

fn lambda_letters() -> Vec<u8> {
    LAMBDA.lines().skip(1).flat_map(str::bytes).collect()
}

#[test]
fn one_process_scans_and_computes_on_one_device_at_once() {
    let mut patterns = Patterns::new();
    patterns.add("EcoRI", "GAATTC");
    let mut options = Options::default();
    options.plus_strand_only = true;
    options.resources.engine = EngineChoice::OpenCl;
    options.resources.chunk_size = 4096;

    // Each hit starts a sort while later chunks are being scanned, with buffers from the same pool.
    let (compute, mut starts) = (compute(), Vec::new());
    let keys = vector(&compute, &(0..5000).rev().collect::<Vec<i32>>());
    let genomes = Input::reader("lambda", Cursor::new(LAMBDA.repeat(4)));
    let summary = Search::new(patterns, options).for_each([genomes], |hit| {
        let sorted = compute.sort(&keys, SortOrder::Ascending, SortAlgorithm::Radix).unwrap();
        assert!(sorted.to_vec::<i32>().unwrap().into_iter().eq(0..5000));
        starts.push(hit.start);
        ControlFlow::Continue(())
    });

    assert!(summary.unwrap().faults.is_empty());
    let letters = lambda_letters();
    let sites: Vec<u64> =
        (0..).zip(letters.windows(6)).filter(|site| site.1 == b"GAATTC").map(|site| site.0).collect();
    assert_eq!(starts, sites.repeat(4));
}

/// Runs the `wuscan` lines of the recipe as the manual has them.
#[test]
fn a_profile_is_smoothed_and_thresholded() {
    let manual = include_str!("../../docs/compute.md");
    let recipe = manual[manual.find("wuscan profile -p").unwrap()..].split("```").next().unwrap();
    let folder = Folder::with(&[("samples/lambda.fa", LAMBDA.as_bytes())]);
    folder.save("window.npy", &host(&[1f32 / 50.0; 50]));
    folder.shell(recipe).ok();

    let count_a = |letters: &[u8]| letters.iter().filter(|&&letter| letter == b'A').count();
    let track: Vec<usize> = lambda_letters().windows(10).map(count_a).collect();
    let rich: Vec<bool> =
        (0..track.len()).map(|at| track[at..].iter().take(50).sum::<usize>() > 225).collect();
    assert!(rich.contains(&true) && rich.contains(&false));
    assert_eq!(folder.load("rich.npy"), host(&rich));
}
