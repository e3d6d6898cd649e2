//! `wuscan rules`.

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::ValueEnum;
use wuscan::{
    AlertFormat, CaptureOptions, Dialect, InputFormat, Inspection, RuleLoader, RuleSet, SkippedRule,
};

use super::common::{InputArgs, ResourceArgs, input, parse_size};
use super::output::Output;
use super::sets::{RULE_SETS, Set};
use super::{Status, complain};

/// The reasons that the summary of skipped rules spells out.
const REASONS_SHOWN: usize = 12;

/// Run Snort or Suricata rules over packet captures
#[derive(clap::Args)]
#[command(after_help = "Examples:
  wuscan rules --set example-rules capture.pcap
  wuscan rules -r emerging-all.rules --var HOME_NET=203.0.113.0/24 --format json captures/
  wuscan rules -r rules/ --report alerts.html -o fast.log capture.pcapng.zst
  tcpdump -U -w - | wuscan rules -r local.rules
  wuscan rules -r local.rules --check")]
pub struct Args {
    /// Rules in Snort 2, Snort 3 or Suricata syntax; repeats
    #[arg(short, long, value_name = "FILE|DIR", required_unless_present = "set", help_heading = "Rules")]
    rules: Vec<PathBuf>,

    /// A built-in rule set
    #[arg(long, value_name = "NAME", value_parser = Set::parser(&[RULE_SETS]), ignore_case = true, help_heading = "Rules")]
    set: Option<Set>,

    /// Read every rule file as this [default: as its rules suggest]
    #[arg(long, help_heading = "Rules")]
    dialect: Option<DialectName>,

    /// Set a variable, such as HOME_NET=[10.0.0.0/8,2001:db8::/32]; repeats
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = parse_variable, help_heading = "Rules")]
    variables: Vec<(String, String)>,

    /// Stop at a rule that cannot be loaded, instead of skipping it
    #[arg(long, help_heading = "Rules")]
    strict: bool,

    /// Only load the rules, and list those that cannot be
    #[arg(long, conflicts_with_all = ["paths", "infile_list"], help_heading = "Rules")]
    check: bool,

    /// The backtracking that one pcre search may do
    #[arg(long, value_name = "STEPS", default_value_t = RuleLoader::default().pcre_limit, help_heading = "Rules")]
    pcre_limit: u32,

    /// Try every rule on everything: a slow second opinion, with the same alerts
    #[arg(long, help_heading = "Rules")]
    no_prefilter: bool,

    #[command(flatten)]
    inputs: InputArgs,
    #[command(flatten)]
    capture: CaptureArgs,

    /// The most that one compressed body is inflated to [default: 16M]
    #[arg(long, value_name = "BYTES", value_parser = parse_size, help_heading = "Captures")]
    max_inflate: Option<usize>,

    /// Let payload rules search TLS application data too
    #[arg(long, help_heading = "Captures")]
    inspect_encrypted: bool,

    /// How alerts are written
    #[arg(long, default_value = "fast", help_heading = "Output")]
    format: FormatName,

    /// Write to this file, which appears only when it is complete; .gz or .zst compresses
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,

    /// Also write a self-contained HTML page about the alerts
    #[arg(long, value_name = "FILE", conflicts_with_all = ["quiet", "check"], help_heading = "Output")]
    report: Option<PathBuf>,

    /// Print nothing; exit 0 at the first alert, or 1 if there is none
    #[arg(short, long, conflicts_with = "output", help_heading = "Output")]
    quiet: bool,

    #[command(flatten)]
    resources: ResourceArgs,
}

/// What `rules` shares with `scan`.
#[derive(clap::Args)]
#[command(next_help_heading = "Captures")]
pub(super) struct CaptureArgs {
    /// Treat a TCP flow as established only after its handshake, as Suricata does
    #[arg(long)]
    no_midstream: bool,

    /// The most flows that are tracked at once
    #[arg(long, value_name = "N", default_value_t = CaptureOptions::default().max_flows as u32)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    max_flows: u32,

    /// The most memory for TCP reassembly [default: 1G]
    #[arg(long, value_name = "BYTES", value_parser = parse_size)]
    stream_memory: Option<usize>,

    /// The most memory for IP fragments [default: 64M]
    #[arg(long, value_name = "BYTES", value_parser = parse_size)]
    fragment_memory: Option<usize>,
}

impl CaptureArgs {
    pub fn options(&self) -> CaptureOptions {
        let mut options = CaptureOptions::default();
        options.midstream = !self.no_midstream;
        options.max_flows = self.max_flows as usize;
        options.stream_memory = self.stream_memory.unwrap_or(options.stream_memory);
        options.fragment_memory = self.fragment_memory.unwrap_or(options.fragment_memory);
        options
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum DialectName {
    Snort2,
    Snort3,
    Suricata,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum FormatName {
    /// The fast.log line
    Fast,
    /// An EVE alert a line
    Json,
    /// Alerts for each file and sid
    Count,
}

fn parse_variable(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.split_once('=').filter(|(name, _)| !name.trim().is_empty());
    parts.map(|(name, value)| (name.into(), value.into())).ok_or("write it as NAME=VALUE")
}

pub(super) fn run(args: &Args) -> Result<Status> {
    if args.inputs.format().is_some_and(|format| format != InputFormat::Pcap) {
        bail!("rules run on captures only, so --input-format can only be pcap");
    }
    let paths = if args.check { Vec::new() } else { args.inputs.all_paths()? };
    if [&paths, &args.rules].iter().all(|paths| paths.iter().any(|path| path.as_os_str() == "-")) {
        bail!("standard input cannot give both the rules and a capture");
    }
    // Freeing thirty thousand rules just before the exit would take as long as a small capture does.
    let rules = std::mem::ManuallyDrop::new(load(args)?);
    let sources = args.inputs.sources(&paths).chain(&args.rules);
    let (mut output, mut page) =
        Output::with_page(args.output.as_deref(), args.report.as_deref(), sources, &args.resources)?;
    if args.check {
        if !args.quiet {
            write_check(&rules, args.format, &mut output)?;
        }
        output.commit()?;
        return Ok(Status::Success);
    }
    if !rules.skipped().is_empty() {
        complain(summarise_skips(&rules));
    }
    if rules.loaded() == 0 {
        bail!("no rules were loaded");
    }
    let mut inspection = Inspection::new(&rules).on_problem(|problem| complain(problem));
    inspection.capture = args.capture.options();
    inspection.resources = args.resources.resources();
    inspection.max_inflate = args.max_inflate.unwrap_or(inspection.max_inflate);
    inspection.inspect_encrypted = args.inspect_encrypted;
    inspection.prefilter = !args.no_prefilter;
    inspection.first_only = args.quiet;
    let inputs = args.resources.watch(&paths, args.quiet);
    let format = match args.format {
        FormatName::Fast => AlertFormat::Fast,
        FormatName::Json => AlertFormat::Json,
        FormatName::Count => AlertFormat::Count,
    };
    let summary = match &mut page {
        _ if args.quiet => inspection.run(inputs, AlertFormat::Count, std::io::sink()),
        Some(page) => inspection.run_with_report(inputs, format, &mut output, page),
        None => inspection.run(inputs, format, &mut output),
    }?;
    [output].into_iter().chain(page).try_for_each(Output::commit)?;
    Ok(args.resources.conclude(&summary, args.quiet))
}

fn load(args: &Args) -> Result<RuleSet> {
    let mut loader = RuleLoader::default();
    loader.dialect = args.dialect.map(|name| match name {
        DialectName::Snort2 => Dialect::Snort2,
        DialectName::Snort3 => Dialect::Snort3,
        DialectName::Suricata => Dialect::Suricata,
    });
    loader.variables.clone_from(&args.variables);
    (loader.strict, loader.pcre_limit) = (args.strict, args.pcre_limit);
    Ok(loader.load(args.rules.iter().map(|path| input(path)).chain(args.set.map(|set| set.input())))?)
}

fn write_check(rules: &RuleSet, format: FormatName, out: &mut Output) -> std::io::Result<()> {
    if format == FormatName::Json {
        return writeln!(out, "{}", rules.to_json());
    }
    if format == FormatName::Fast {
        rules.skipped().iter().try_for_each(|skipped| writeln!(out, "{skipped}"))?;
    }
    writeln!(out, "{} of {} rules loaded", rules.loaded(), rules.loaded() + rules.skipped().len())
}

/// Counts the skips by reason, commonest first, and shows where each reason first applies.
fn summarise_skips(rules: &RuleSet) -> String {
    let mut by_reason: HashMap<&str, (usize, &SkippedRule)> = HashMap::new();
    rules.skipped().iter().for_each(|rule| by_reason.entry(&rule.reason).or_insert((0, rule)).0 += 1);
    let mut reasons: Vec<_> = by_reason.into_values().collect();
    reasons.sort_by_key(|&(count, first)| (std::cmp::Reverse(count), &first.reason));
    let (skipped, total) = (rules.skipped().len(), rules.skipped().len() + rules.loaded());
    let mut text = format!("{skipped} of {total} rules were skipped (--check lists them):");
    for (count, SkippedRule { reason, file, line, .. }) in reasons.iter().take(REASONS_SHOWN) {
        text += &format!("\n{count:>7}  {reason} (first at {file}: line {line})");
    }
    match reasons.iter().skip(REASONS_SHOWN).map(|reason| reason.0).sum() {
        0usize => text,
        others => format!("{text}\n{others:>7}  for other reasons"),
    }
}
