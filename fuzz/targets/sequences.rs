//! FASTA, FASTQ and raw input: the hits, the records and the faults do not depend on where blocks end.

#![no_main]

use wuscan::{EngineChoice, Keep, Options, OutputFormat, Patterns, Search};
use wuscan_fuzz::input;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let run = |chunk_size| {
        let (mut patterns, mut options, mut out) = (Patterns::new(), Options::default(), Vec::new());
        patterns.add("", "ACG").add("", "A");
        options.circular = file.len().is_multiple_of(7);
        let resources = &mut options.resources;
        (resources.engine, resources.threads, resources.chunk_size) = (EngineChoice::Cpu, 1, chunk_size);
        let search = Search::new(patterns, options);
        let summary = match file.len() % 3 {
            0 => search.filter([input(file)], Keep::AtLeast(2), &mut out),
            1 => search.scan([input(file)], OutputFormat::Tsv, &mut out),
            _ => search.scan_with_report([input(file)], OutputFormat::Bed, &mut out, std::io::sink()),
        };
        (String::from_utf8_lossy(&out).into_owned(), summary.map(|summary| summary.faults))
    };
    assert_eq!(run(1 << 16), run(1 + file.len() / (2 + file.len() % 11)));
});
