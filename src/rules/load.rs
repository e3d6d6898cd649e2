//! Reads rule files into a set.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hashbrown::HashMap;

use super::header::Header;
use super::rule::{Action, HostBit, Rule};
use super::syntax::{self, Dialect, Parser, Variables};
use crate::error::{Error, Result};
use crate::input::{self, Input};
use crate::report::escape::{json_string, number};

/// The largest rule file, decompressed. All of ET Pro is a tenth of it.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// How rules are read. Set what differs from the defaults, then [`load`](Self::load).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RuleLoader {
    /// By default each file's own rules decide.
    pub dialect: Option<Dialect>,
    /// Names and values, which win over the defaults and over a file's own definitions.
    pub variables: Vec<(String, String)>,
    /// Whether a rule that cannot be loaded is an error. Otherwise it is skipped.
    pub strict: bool,
    /// PCRE2's match limit for one search.
    pub pcre_limit: u32,
}

impl Default for RuleLoader {
    fn default() -> Self {
        Self { dialect: None, variables: Vec::new(), strict: false, pcre_limit: 100_000 }
    }
}

/// A rule that was not loaded.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SkippedRule {
    /// Its file's name.
    pub file: Arc<str>,
    /// The line that it starts on, from 1.
    pub line: u64,
    /// Its sid, if that much could be read.
    pub sid: Option<u32>,
    /// Why, naming the option at fault.
    pub reason: String,
}

impl fmt::Display for SkippedRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: line {}: ", self.file, self.line)?;
        self.sid.map_or(Ok(()), |sid| write!(f, "sid {sid}: "))?;
        f.write_str(&self.reason)
    }
}

/// Loaded rules. Every detection keyword in each of them is evaluated.
pub struct RuleSet {
    /// In the order in which they must run on one packet.
    pub(crate) rules: Vec<Rule>,
    pub(super) headers: Vec<Header>,
    skipped: Vec<SkippedRule>,
    pub(crate) load_time: Duration,
}

impl RuleSet {
    /// How many rules were loaded.
    pub fn loaded(&self) -> usize {
        self.rules.len()
    }

    /// The rules that were not.
    pub fn skipped(&self) -> &[SkippedRule] {
        &self.skipped
    }

    /// One line of JSON: `{"total", "loaded", "skipped": [{"file", "line", "sid", "reason"}]}`.
    pub fn to_json(&self) -> String {
        let (total, loaded) = (self.loaded() + self.skipped.len(), self.loaded());
        let mut out = format!(r#"{{"total":{total},"loaded":{loaded},"skipped":["#).into_bytes();
        for (index, skipped) in self.skipped.iter().enumerate() {
            out.extend_from_slice(&br#",{"file":"#[usize::from(index == 0)..]);
            json_string(&mut out, skipped.file.as_bytes());
            out.extend_from_slice(br#","line":"#);
            number(&mut out, skipped.line);
            out.extend_from_slice(br#","sid":"#);
            skipped.sid.map(|sid| number(&mut out, sid)).unwrap_or_else(|| out.extend_from_slice(b"null"));
            out.extend_from_slice(br#","reason":"#);
            json_string(&mut out, skipped.reason.as_bytes());
            out.push(b'}');
        }
        String::from_utf8_lossy(&out).into_owned() + "]}"
    }
}

impl fmt::Debug for RuleSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RuleSet").field("loaded", &self.loaded()).field("skipped", &self.skipped).finish()
    }
}

/// The rule files that an input stands for. Rule sets ship with licences and maps, so where a directory has
/// `.rules` files, only those count, after its `classification.config`.
fn rule_files(source: Input) -> Vec<Input> {
    let is_directory = source.as_path().is_some_and(|path| path.is_dir());
    let mut files = input::expand([source]);
    let name =
        |file: &Input| file.as_path().and_then(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
    let has_rules = |name: &str| {
        ["", ".gz", ".xz", ".zst", ".bz2"]
            .iter()
            .filter_map(|it| name.strip_suffix(it))
            .any(|it| it.ends_with(".rules"))
    };
    if is_directory && files.iter().filter_map(name).any(|name| has_rules(&name)) {
        files
            .retain(|file| name(file).is_none_or(|name| has_rules(&name) || name == "classification.config"));
        files.sort_by_key(|file| name(file).is_none_or(|name| has_rules(&name)));
    }
    files
}

fn sid_of(statement: &str) -> Option<u32> {
    syntax::options(statement.split_once('(')?.1).find(|(name, _)| *name == "sid")?.1.parse().ok()
}

impl RuleLoader {
    /// Reads files, compressed or not, and directories of them.
    ///
    /// # Errors
    /// If a file cannot be read or is not text, a variable is unusable, or in strict mode a rule is.
    pub fn load(&self, sources: impl IntoIterator<Item = Input>) -> Result<RuleSet> {
        let (started, mut variables) = (Instant::now(), Variables::default());
        self.variables.iter().for_each(|(name, value)| variables.fix(name, value));
        variables.check_fixed().map_err(Error::options)?;
        let mut parser = Parser::new(variables, self.pcre_limit);
        let (mut rules, mut skipped) = (Vec::<Rule>::new(), Vec::new());
        let mut places: HashMap<(u32, u32), (usize, Arc<str>, u64)> = HashMap::new();
        for source in sources.into_iter().flat_map(rule_files) {
            let file: Arc<str> = source.to_string().into();
            let bytes = source.read_lines(MAX_FILE_BYTES).map_err(Error::pattern)?;
            let text = syntax::decode(&bytes);
            if text.bytes().take(1024).any(|byte| byte == 0) {
                return Err(
                    Error::pattern("it is not a text file of rules; unpack an archive first").at(file)
                );
            }
            let statements = syntax::statements(&text);
            let dialect =
                self.dialect.unwrap_or_else(|| syntax::detect_dialect(statements.iter().map(|it| &*it.1)));
            for &(line, ref statement) in &statements {
                let mut skip = |file: &Arc<str>, line, sid, reason: &str, fatal: bool| {
                    let rule = SkippedRule { file: file.clone(), line, sid, reason: reason.to_owned() };
                    let error = (fatal && self.strict).then(|| Error::pattern(&rule));
                    skipped.push(rule);
                    error.map_or(Ok(()), Err)
                };
                match parser.statement(statement, dialect) {
                    Ok(None) => {}
                    Err(reason) => skip(&file, line, sid_of(statement), &reason, true)?,
                    Ok(Some(rule)) => {
                        let here = (rules.len(), file.clone(), line);
                        let (sid, place) =
                            (Some(rule.sid), places.entry((rule.gid, rule.sid)).or_insert(here));
                        let superseded = "another rule has the same sid and a higher rev";
                        match rules.get(place.0).map(|earlier| rule.rev.cmp(&earlier.rev)) {
                            None => rules.push(rule),
                            Some(std::cmp::Ordering::Greater) => {
                                skip(&place.1, place.2, sid, superseded, false)?;
                                (rules[place.0], place.1, place.2) = (rule, file.clone(), line);
                            }
                            Some(std::cmp::Ordering::Less) => skip(&file, line, sid, superseded, false)?,
                            Some(_) => {
                                skip(&file, line, sid, "an earlier rule has the same sid and rev", true)?
                            }
                        }
                    }
                }
            }
        }
        rules.sort_by_cached_key(|rule| {
            (rule.action != Action::Pass, state_rank(rule), rule.priority, rule.sid)
        });
        rules.shrink_to_fit();
        Ok(RuleSet { rules, headers: parser.headers, skipped, load_time: started.elapsed() })
    }
}

/// Rules that only change state run first, then those that also test it, then those that only test it.
fn state_rank(rule: &Rule) -> u8 {
    let changes = !rule.flow_changes.is_empty() || !rule.host_bits.iter().all(HostBit::is_test);
    let tests = !rule.flow_tests.is_empty() || rule.host_bits.iter().any(HostBit::is_test);
    2 * u8::from(!changes) + u8::from(tests)
}
