//! Capture files, through decoding, defragmentation and reassembly.

#![no_main]

use wuscan_fuzz::{EVERY_BUFFER, inspect};

libfuzzer_sys::fuzz_target!(|capture: &[u8]| inspect(
    &EVERY_BUFFER,
    capture,
    capture.len().is_multiple_of(64)
));
