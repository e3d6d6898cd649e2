//! The kernels at work beside the scanner.

use std::io::Cursor;
use std::ops::ControlFlow;

use wuscan::compute::{SortAlgorithm, SortOrder};
use wuscan::{EngineChoice, Input, Options, Patterns, Search};

use crate::{compute, vector};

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
