//! Pattern files, in each alphabet.

#![no_main]

use wuscan::{Alphabet, Patterns};
use wuscan_fuzz::input;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let mut patterns = Patterns::new();
    if patterns.add_file(input(file)).is_ok() {
        for alphabet in [Alphabet::Dna, Alphabet::Protein, Alphabet::Bytes] {
            patterns.check(alphabet);
        }
    }
});
