//! The command line: a file for each subcommand, and the exit status.

mod common;
mod completions;
mod compute;
mod devices;
mod filter;
mod man;
mod output;
mod patterns;
mod profile;
mod progress;
mod rules;
mod scan;
mod sets;

use std::io::Write;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use wuscan::ErrorKind;

/// Find many patterns at once in genomes, reads, raw bytes and packet captures, on GPU and CPU.
#[derive(Parser)]
#[command(name = "wuscan", version, max_term_width = 100)]
#[command(after_help = "Examples:
  wuscan scan --set restriction-enzymes genome.fa
  wuscan scan -f guides.fa -m 4 --pam NGG --report sites.html genome.fa.gz
  wuscan filter -v --set sequencing-adapters -o clean.fq.gz reads.fq.gz
  wuscan rules -r local.rules capture.pcap
  wuscan scan --help")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Scan(scan::Args),
    Filter(filter::Args),
    Profile(profile::Args),
    Rules(rules::Args),
    Compute(compute::Args),
    Devices(devices::Args),
    Sets(sets::Args),
    Completions(completions::Args),
    Man(man::Args),
}

/// How a run ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Success = 0,
    /// Only under `-q`.
    NoHit = 1,
    Failure = 2,
}

/// Runs the command, and returns its exit status with all output flushed.
pub fn main() -> i32 {
    let matches = Cli::command().get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let (_, matches) = matches.subcommand().expect("a subcommand is required");
    let outcome = match cli.command {
        Command::Scan(args) => scan::run(&args, matches),
        Command::Filter(args) => filter::run(&args, matches),
        Command::Profile(args) => profile::run(&args, matches),
        Command::Compute(args) => compute::run(&args),
        Command::Rules(args) => rules::run(&args),
        Command::Devices(args) => devices::run(&args),
        Command::Sets(args) => sets::run(&args),
        Command::Completions(args) => completions::run(&args, Cli::command()),
        Command::Man(args) => man::run(&args, Cli::command()),
    };
    progress::finish();
    let flushed = |status| Ok(std::io::stdout().flush().map(|()| status)?);
    let status = outcome.and_then(flushed).unwrap_or_else(|error| {
        if reader_has_gone(&error) {
            return Status::Success;
        }
        complain(format_args!("{error:#}"));
        Status::Failure
    });
    status as i32
}

fn reader_has_gone(error: &anyhow::Error) -> bool {
    let ours = error.downcast_ref::<wuscan::Error>().map(wuscan::Error::kind);
    let system = error.downcast_ref::<std::io::Error>().map(std::io::Error::kind);
    ours == Some(ErrorKind::OutputClosed) || system == Some(std::io::ErrorKind::BrokenPipe)
}

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic when that is closed.
fn complain(message: impl std::fmt::Display) {
    _ = progress::above_the_bar(|| writeln!(std::io::stderr(), "wuscan: {message}"));
}
