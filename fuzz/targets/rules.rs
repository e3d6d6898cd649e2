//! Rule files. What loads is run over the sample capture.

#![no_main]

use wuscan::RuleLoader;
use wuscan_fuzz::{input, inspect};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Ok(rules) = RuleLoader::default().load([input(file)]) else { return };
    if rules.loaded() > 0 {
        inspect(&rules, include_bytes!("../../samples/example.pcap"), file.len().is_multiple_of(4));
    }
});
