//! `wuscan scan`.

use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgMatches, ValueEnum};
use wuscan::OutputFormat;

use super::Status;
use super::common::{InputArgs, ResourceArgs};
use super::output::Output;
use super::patterns::{MatchArgs, PatternArgs};

/// Find where patterns occur
#[derive(clap::Args)]
#[command(after_help = "Examples:
  wuscan scan -p GAATTC genome.fa
  wuscan scan --set restriction-enzymes --format count --report sites.html genomes/
  wuscan scan -f primers.tsv -m 2 --format bed genomes/
  wuscan scan -f guides.fa -m 4 --pam NGG -o sites.tsv genome.fa.gz
  zcat app.log.gz | wuscan scan -i -f words.txt --format count")]
pub struct Args {
    #[command(flatten)]
    patterns: PatternArgs,
    #[command(flatten)]
    matching: MatchArgs,
    #[command(flatten)]
    inputs: InputArgs,
    #[command(flatten)]
    capture: super::rules::CaptureArgs,

    /// How hits are written
    #[arg(long, default_value = "tsv", help_heading = "Output")]
    format: FormatName,

    /// Write to this file, which appears only when it is complete; .gz or .zst compresses
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,

    /// Also write a self-contained HTML page about the hits
    #[arg(long, value_name = "FILE", conflicts_with_all = ["quiet"], help_heading = "Output")]
    report: Option<PathBuf>,

    /// Print nothing; exit 0 at the first hit, or 1 if there is none
    #[arg(short, long, conflicts_with = "output", help_heading = "Output")]
    quiet: bool,

    #[command(flatten)]
    resources: ResourceArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatName {
    /// seqkit locate's columns, then distance and file
    Tsv,
    /// BED6
    Bed,
    /// One object a line
    Json,
    /// Hits for each file and pattern
    Count,
}

pub(super) fn run(args: &Args, matches: &ArgMatches) -> Result<Status> {
    let paths = args.inputs.all_paths()?;
    let mut options = args.matching.options();
    options.capture = args.capture.options();
    let search = args.patterns.search(matches, options, &args.inputs, &paths, &args.resources)?;
    let inputs = args.resources.watch(&paths, args.quiet);
    if args.quiet {
        return Ok(args.resources.conclude(&search.for_each(inputs, |_| ControlFlow::Break(()))?, true));
    }
    let format = match args.format {
        FormatName::Tsv => OutputFormat::Tsv,
        FormatName::Bed => OutputFormat::Bed,
        FormatName::Json => OutputFormat::Json,
        FormatName::Count => OutputFormat::Count,
    };
    let sources = args.inputs.sources(&paths).chain(&args.patterns.pattern_file);
    let (mut output, mut page) =
        Output::with_page(args.output.as_deref(), args.report.as_deref(), sources, &args.resources)?;
    let summary = match &mut page {
        Some(page) => search.scan_with_report(inputs, format, &mut output, page)?,
        None => search.scan(inputs, format, &mut output)?,
    };
    [output].into_iter().chain(page).try_for_each(Output::commit)?;
    Ok(args.resources.conclude(&summary, false))
}
