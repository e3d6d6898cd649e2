//! `wuscan sets`, and the pattern sets that are built in.

use std::io::Write;

use anyhow::Result;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use wuscan::Input;

use super::Status;

#[derive(Clone, Copy)]
pub(super) struct Set {
    name: &'static str,
    about: &'static str,
    content: &'static str,
}

pub(super) const PATTERN_SETS: &[Set] = &[
    Set {
        name: "restriction-enzymes",
        about: "Recognition sites of common restriction enzymes",
        content: include_str!("../../patterns/restriction-enzymes.tsv"),
    },
    Set {
        name: "sequencing-adapters",
        about: "Illumina adapters: TruSeq, Nextera, small RNA, P5 and P7",
        content: include_str!("../../patterns/sequencing-adapters.tsv"),
    },
    Set {
        name: "16s-primers",
        about: "Bacterial 16S rRNA primers",
        content: include_str!("../../patterns/16s-primers.tsv"),
    },
];

pub(super) const RULE_SETS: &[Set] = &[Set {
    name: "example-rules",
    about: "A few rules for `wuscan rules`, to start from",
    content: include_str!("../../patterns/example.rules"),
}];

impl Set {
    pub fn input(&self) -> Input {
        Input::reader(self.name, self.content.as_bytes())
    }

    /// Takes the name of one of these sets, in any case.
    pub fn parser(sets: &[&[Set]]) -> impl TypedValueParser<Value = Set> + use<> {
        let sets = sets.concat();
        let names: Vec<_> = sets.iter().map(|set| PossibleValue::new(set.name).help(set.about)).collect();
        PossibleValuesParser::new(names).map(move |name| {
            *sets.iter().find(|set| set.name.eq_ignore_ascii_case(&name)).expect("the name was checked")
        })
    }

    /// A hint for a file that does not exist but is called like one of `sets`.
    pub fn hint(sets: &[Set], path: &std::path::Path) -> Option<String> {
        let set = sets.iter().find(|set| path.file_stem().is_some_and(|stem| stem == set.name))?;
        (!path.exists()).then(|| {
            format!("{}: no such file; for the built-in set, give --set {}", path.display(), set.name)
        })
    }
}

/// List the built-in pattern and rule sets, or print one
#[derive(clap::Args)]
#[command(after_help = "Examples:
  wuscan sets
  wuscan sets 16s-primers > my-primers.tsv
  wuscan scan --set restriction-enzymes genome.fa")]
pub struct Args {
    /// The set to print
    #[arg(value_parser = Set::parser(&[PATTERN_SETS, RULE_SETS]), ignore_case = true)]
    name: Option<Set>,
}

pub(super) fn run(args: &Args) -> Result<Status> {
    let mut out = std::io::stdout().lock();
    match args.name {
        Some(set) => out.write_all(set.content.as_bytes())?,
        None => {
            for Set { name, about, .. } in PATTERN_SETS.iter().chain(RULE_SETS) {
                writeln!(out, "{name:<21}{about}")?;
            }
        }
    }
    Ok(Status::Success)
}
