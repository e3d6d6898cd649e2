//! Finds a primer pair in phage lambda, allowing two mismatches: `cargo run --example scan`.

use std::ops::ControlFlow;

use wuscan::{Input, Options, Patterns, Search, Tolerance};

fn main() -> wuscan::Result<()> {
    let samples = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("samples");
    let mut patterns = Patterns::new();
    patterns.add_file(Input::path(samples.join("lambda-primers.tsv")))?;
    let mut options = Options::default();
    options.tolerance = Tolerance::Mismatches(2);

    let summary =
        Search::new(patterns, options).for_each([Input::path(samples.join("lambda.fa"))], |hit| {
            let (name, strand) =
                (String::from_utf8_lossy(&hit.pattern_name), if hit.minus_strand { '-' } else { '+' });
            println!(
                "{name} binds at {}..{} ({strand}) with {} mismatches",
                hit.start, hit.end, hit.distance
            );
            ControlFlow::Continue(())
        })?;
    summary.faults.into_iter().next().map_or(Ok(()), Err)
}
