//! The product as a whole: installing it, living with it, and what goes wrong around it.

#[path = "../common/mod.rs"]
mod common;
#[path = "../rules/wire.rs"]
#[allow(dead_code, reason = "the rules suite uses the rest")]
mod wire;

mod browser;
mod device_faults;
mod habits;
mod install;
mod interruptions;
mod limits;
mod other_tools;
mod reports;
mod workflow;

/// A scratch folder with the bundled `samples` and `patterns` in reach.
fn with_samples() -> common::Folder {
    let folder = common::Folder::new();
    folder.shell(&format!("ln -s '{}' '{}' .", common::bundled("samples"), common::bundled("patterns"))).ok();
    folder
}
