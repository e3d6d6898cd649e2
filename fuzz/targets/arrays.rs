//! `.npy` files: what is read can be written, and reads back the same.

#![no_main]

use wuscan::compute::HostArray;
use wuscan_fuzz::input;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let rewritten = |file: &[u8]| {
        let mut bytes = Vec::new();
        HostArray::read_npy(input(file)).ok()?.write_npy(&mut bytes).unwrap();
        Some(bytes)
    };
    if let Some(first) = rewritten(file) {
        assert_eq!(rewritten(&first), Some(first));
    }
});
