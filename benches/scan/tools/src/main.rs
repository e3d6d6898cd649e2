//! The heavy parts of the scan benchmark. Measurements are printed as `key: value` lines.
//!
//! Parallel work uses every core, or `RAYON_NUM_THREADS`.

mod baseline;
mod fasta;
mod generate;
#[cfg(feature = "hyperscan")]
mod hyperscan;
mod patterns;
mod peer;
mod serial;
mod text;
mod upload;

use std::path::PathBuf;

use clap::Parser;

#[derive(Parser)]
enum Command {
    /// Write a seeded text
    Generate(generate::Options),
    /// Write a seeded pattern set, one a line
    Patterns(patterns::Options),
    /// Count overlapping matches with another library, on all cores
    Peer(peer::Options),
    /// Count matches with textbook Wu-Manber, on one core
    WuManber(serial::WuManberOptions),
    /// Sum the matching letters at each alignment with a scalar loop
    Profile(serial::ProfileOptions),
    /// Read a file from the page cache on all cores
    Read { file: PathBuf },
    /// Inflate gzip files, one core to a file
    Inflate { files: Vec<PathBuf> },
    /// Read standard input to its end
    Drain,
    /// Copy pinned memory to the OpenCL device
    Upload { bytes: usize },
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Generate(options) => generate::run(&options),
        Command::Patterns(options) => patterns::run(&options),
        Command::Peer(options) => peer::run(&options),
        Command::WuManber(options) => serial::wu_manber(&options),
        Command::Profile(options) => serial::profile(&options),
        Command::Read { file } => baseline::read(&file),
        Command::Inflate { files } => baseline::inflate(&files),
        Command::Drain => baseline::drain(),
        Command::Upload { bytes } => upload::run(bytes),
    }
}

/// A generator for one numbered piece of a seeded whole, so that pieces can be made in any order.
fn piece_rng(seed: u64, piece: u64) -> fastrand::Rng {
    let key = fastrand::Rng::with_seed(seed).u64(..) ^ piece.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    fastrand::Rng::with_seed(key).fork()
}
