//! `wuscan filter`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::ArgMatches;
use wuscan::Keep;

use super::Status;
use super::common::{InputArgs, ResourceArgs};
use super::output::{ClosedPipe, Output, check_apart};
use super::patterns::{MatchArgs, PatternArgs};

/// Write the FASTA or FASTQ records that contain a pattern
#[derive(clap::Args)]
#[command(after_help = "Examples:
  wuscan filter -p GAATTC reads.fq.gz
  wuscan filter -v --set sequencing-adapters -o clean.fq.gz reads.fq.gz
  wuscan filter -f kmers.txt --min-hits 3 --paired r1.fq.gz r2.fq.gz -o o1.fq.gz --out2 o2.fq.gz")]
pub struct Args {
    #[command(flatten)]
    patterns: PatternArgs,
    #[command(flatten)]
    matching: MatchArgs,
    #[command(flatten)]
    inputs: InputArgs,

    /// Two files of mates, which are kept or dropped together
    #[arg(long, num_args = 2, value_names = ["R1", "R2"], action = clap::ArgAction::Set, requires = "outputs", conflicts_with_all = ["paths", "infile_list"])]
    paired: Vec<PathBuf>,

    /// Write the other records
    #[arg(short = 'v', long, help_heading = "Output")]
    invert_match: bool,

    /// The hits that a record, or a pair in all, must have
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..), help_heading = "Output")]
    min_hits: u64,

    /// Write to this file, which appears only when it is complete; .gz or .zst compresses
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,

    /// Where the second mates go
    #[arg(long, value_name = "FILE", group = "outputs", requires_all = ["paired", "output"], help_heading = "Output")]
    out2: Option<PathBuf>,

    /// Print nothing; exit 0 if a record would be written, or 1 if none would
    #[arg(short, long, group = "outputs", conflicts_with = "output", help_heading = "Output")]
    quiet: bool,

    #[command(flatten)]
    resources: ResourceArgs,
}

pub(super) fn run(args: &Args, matches: &ArgMatches) -> Result<Status> {
    let paths = if args.paired.is_empty() { args.inputs.all_paths()? } else { args.paired.clone() };
    let search =
        args.patterns.search(matches, args.matching.options(), &args.inputs, &paths, &args.resources)?;
    let keep = if args.invert_match { Keep::FewerThan(args.min_hits) } else { Keep::AtLeast(args.min_hits) };
    let filter = |outs: [&mut dyn Write; 2]| {
        let inputs = args.resources.watch(&paths, args.quiet);
        match (args.paired.is_empty(), outs) {
            (true, [out, _]) => search.filter(inputs, keep, out),
            (false, outs) => {
                search.filter_pairs(inputs.try_into().expect("--paired takes two files"), keep, outs)
            }
        }
    };
    if args.quiet {
        return Ok(args.resources.conclude(&filter([&mut ClosedPipe, &mut ClosedPipe])?, true));
    }
    check_apart(["-o", "--out2"], [args.output.as_deref(), args.out2.as_deref()])?;
    let create = |path: &Option<PathBuf>| {
        Output::create(path.as_deref(), args.inputs.sources(&paths).chain(&args.patterns.pattern_file))?
            .compressed(&args.resources)
    };
    let (mut first, mut second) = (create(&args.output)?, create(&args.out2)?);
    let summary = filter([&mut first, &mut second])?;
    first.commit()?;
    second.commit()?;
    Ok(args.resources.conclude(&summary, false))
}
