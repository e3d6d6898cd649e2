//! The options that say what to look for.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::{ArgMatches, ValueEnum};
use wuscan::{Alphabet, Options, Patterns, Search, Tolerance};

use super::common::{InputArgs, ResourceArgs, input};
use super::sets::{PATTERN_SETS, Set};

#[derive(clap::Args)]
#[command(next_help_heading = "Patterns")]
#[command(group = clap::ArgGroup::new("any").args(["pattern", "pattern_file", "set"]).required(true).multiple(true))]
pub(super) struct PatternArgs {
    /// A pattern; repeats
    #[arg(short, long, allow_hyphen_values = true)]
    pattern: Vec<OsString>,

    /// A file of patterns: FASTA, one a line, or name and sequence columns; repeats
    #[arg(short = 'f', long, value_name = "FILE")]
    pub pattern_file: Vec<PathBuf>,

    /// A built-in set of patterns; repeats
    #[arg(long, value_name = "NAME", value_parser = Set::parser(&[PATTERN_SETS]), ignore_case = true)]
    set: Vec<Set>,

    /// How letters are read; auto goes by each input's letters
    #[arg(long, default_value = "auto")]
    alphabet: AlphabetName,

    /// Ignore ASCII case in bytes (sequences ignore it anyway)
    #[arg(short, long, overrides_with = "case_sensitive")]
    ignore_case: bool,

    /// Tell upper case from lower in sequences
    #[arg(long)]
    case_sensitive: bool,

    /// Read \xNN, \t, \r, \n and \\ in byte patterns
    #[arg(long)]
    escapes: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum AlphabetName {
    Auto,
    Dna,
    Protein,
    Bytes,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Matching")]
pub(super) struct MatchArgs {
    /// Search only the plus strand
    #[arg(short = 'P', long, alias = "only-positive-strand")]
    plus_only: bool,

    /// Allow at most K substitutions
    #[arg(short, long, value_name = "K", alias = "max-mismatch", conflicts_with = "edits")]
    mismatches: Option<u32>,

    /// Allow at most K substitutions, insertions and deletions
    #[arg(short, long, value_name = "K")]
    edits: Option<u32>,

    /// IUPAC letters that must follow each pattern, such as NGG
    #[arg(long, value_name = "SEQ")]
    pam: Option<String>,

    /// IUPAC letters that must precede each pattern, such as TTTV
    #[arg(long, value_name = "SEQ")]
    pam_5p: Option<String>,

    /// Allow no error in the last N letters of each pattern
    #[arg(long, value_name = "N")]
    exact_3p: Option<usize>,

    /// Also find hits across each record's origin
    #[arg(long)]
    circular: bool,
}

impl MatchArgs {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.plus_strand_only = self.plus_only;
        options.tolerance =
            self.edits.map_or(Tolerance::Mismatches(self.mismatches.unwrap_or(0)), Tolerance::Edits);
        options.pam = self.pam.clone().unwrap_or_default();
        options.pam_5p = self.pam_5p.clone().unwrap_or_default();
        options.exact_3p = self.exact_3p.unwrap_or(0);
        options.circular = self.circular;
        options
    }
}

impl PatternArgs {
    /// Completes `options` and loads the patterns. `paths` are the inputs that it will run over.
    pub fn search(
        &self,
        matches: &ArgMatches,
        mut options: Options,
        inputs: &InputArgs,
        paths: &[PathBuf],
        resources: &ResourceArgs,
    ) -> Result<Search> {
        let stdin_uses = self
            .pattern_file
            .iter()
            .chain(&inputs.infile_list)
            .chain(paths)
            .filter(|path| *path == Path::new("-"));
        if stdin_uses.count() > 1 {
            bail!("standard input can be read only once; name a file for the patterns or the input");
        }
        options.alphabet = match self.alphabet {
            AlphabetName::Auto => None,
            AlphabetName::Dna => Some(Alphabet::Dna),
            AlphabetName::Protein => Some(Alphabet::Protein),
            AlphabetName::Bytes => Some(Alphabet::Bytes),
        };
        options.ignore_case = (self.ignore_case || self.case_sensitive).then_some(self.ignore_case);
        options.escapes = self.escapes;
        options.input_format = inputs.format();
        options.resources = resources.resources();
        Ok(Search::new(self.load(matches)?, options).on_problem(|problem| super::complain(problem)))
    }

    /// `-p`, `-f` and `--set` take their places in the list in the order in which they were typed.
    fn load(&self, matches: &ArgMatches) -> Result<Patterns> {
        if let Some(hint) = self.pattern_file.iter().find_map(|path| Set::hint(PATTERN_SETS, path)) {
            bail!(hint);
        }
        let places = |id: &str| matches.indices_of(id).into_iter().flatten();
        let mut singles = places("pattern").zip(&self.pattern).peekable();
        let mut files: Vec<_> =
            places("pattern_file").zip(self.pattern_file.iter().map(|path| input(path))).collect();
        files.extend(places("set").zip(self.set.iter().map(Set::input)));
        files.sort_by_key(|(place, _)| *place);
        let mut patterns = Patterns::new();
        for (place, file) in files {
            while let Some((_, pattern)) = singles.next_if(|(single, _)| *single < place) {
                patterns.add("", pattern.as_encoded_bytes());
            }
            patterns.add_file(file)?;
        }
        singles.for_each(|(_, pattern)| _ = patterns.add("", pattern.as_encoded_bytes()));
        Ok(patterns)
    }
}
