//! The expressions of `compute eval`, as far as the source of their kernel.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(expression) = wuscan::compute::Expression::parse(text) {
        expression.check();
    }
});
