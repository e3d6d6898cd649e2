//! `wuscan profile`.

use std::path::PathBuf;

use anyhow::Result;
use clap::ArgMatches;
use wuscan::Options;

use super::Status;
use super::common::{InputArgs, ResourceArgs};
use super::output::{ClosedPipe, Output};
use super::patterns::PatternArgs;

/// Count one pattern's matching letters at every alignment
#[derive(clap::Args)]
#[command(after_help = "Examples:
  wuscan profile -p TATAAT genome.fa > pribnow.bedgraph
  wuscan profile -p TATAAT -o pribnow.npy genome.fa")]
pub struct Args {
    #[command(flatten)]
    patterns: PatternArgs,
    #[command(flatten)]
    inputs: InputArgs,

    /// Write to this file: an array for one record if it ends in .npy, else bedGraph
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,

    /// Print nothing; exit 0 if the pattern fits in some record, or 1 if not
    #[arg(short, long, conflicts_with = "output", help_heading = "Output")]
    quiet: bool,

    #[command(flatten)]
    resources: ResourceArgs,
}

pub(super) fn run(args: &Args, matches: &ArgMatches) -> Result<Status> {
    let paths = args.inputs.all_paths()?;
    let search = args.patterns.search(matches, Options::default(), &args.inputs, &paths, &args.resources)?;
    let inputs = args.resources.watch(&paths, args.quiet);
    if args.quiet {
        return Ok(args.resources.conclude(&search.profile(inputs, ClosedPipe)?, true));
    }
    let is_array = args
        .output
        .as_ref()
        .and_then(|path| path.extension())
        .is_some_and(|ending| ending.eq_ignore_ascii_case("npy"));
    let mut output = Output::create(
        args.output.as_deref(),
        args.inputs.sources(&paths).chain(&args.patterns.pattern_file),
    )?
    .compressed(&args.resources)?;
    let summary = match &mut output {
        Output::File(file) if is_array => search.profile_to_npy(inputs, file)?,
        output => search.profile(inputs, output)?,
    };
    output.commit()?;
    Ok(args.resources.conclude(&summary, false))
}
