//! `scan`, `filter` and `profile`, through the library and the binary.

#[path = "../common/mod.rs"]
mod common;

mod bad_input;
mod cases;
mod command_line;
mod devices;
mod extremes;
mod filter;
mod inputs;
mod manual;
mod oracle;
mod profile;
mod properties;
mod streaming;
