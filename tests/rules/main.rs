//! `wuscan rules`, and `wuscan scan` on captures.

#[path = "../common/mod.rs"]
mod common;

mod applications;
mod captures;
mod command;
mod keywords;
mod limits;
mod properties;
mod scan;
mod streams;
mod syntax;
mod wire;

use std::io::Cursor;

use wuscan::{AlertFormat, Input, Inspection, RuleLoader, RuleSet, Summary};

fn input(name: &str, bytes: impl Into<Vec<u8>>) -> Input {
    Input::reader(name, Cursor::new(bytes.into()))
}

/// Gives each line the sid of its number. A line without a header is `alert ip any any -> any any`, and
/// `tcp (...)` is short for `alert tcp any any -> any any (...)`.
fn numbered(lines: &[&str]) -> String {
    let rule = |(sid, line): (u32, &&str)| {
        let (head, options) =
            line.strip_suffix(')').and_then(|it| it.split_once(" (")).unwrap_or(("ip", line));
        let head =
            if head.contains(' ') { head.to_owned() } else { format!("alert {head} any any -> any any") };
        format!("{head} ({options} sid:{sid};)\n")
    };
    (1..).zip(lines).map(rule).collect()
}

#[track_caller]
fn load(text: &str) -> RuleSet {
    let mut loader = RuleLoader::default();
    loader.strict = true;
    loader.load([input("rules", text)]).unwrap()
}

struct Outcome {
    json: String,
    summary: Summary,
}

impl Outcome {
    /// The packet and sid of each alert.
    fn alerts(&self) -> Vec<(u64, u64)> {
        let alerts = self.json.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
        alerts
            .map(|it| (it["pcap_cnt"].as_u64().unwrap(), it["alert"]["signature_id"].as_u64().unwrap()))
            .collect()
    }

    /// Sorted, with repeats.
    fn sids(&self) -> Vec<u64> {
        let mut sids: Vec<_> = self.alerts().into_iter().map(|alert| alert.1).collect();
        sids.sort_unstable();
        sids
    }

    /// The count in the warning that has these words.
    #[track_caller]
    fn warned(&self, words: &str) -> u64 {
        let warning = self.summary.warnings.iter().map(ToString::to_string).find(|it| it.contains(words));
        let warning = warning.unwrap_or_else(|| panic!("no {words:?} in {:?}", self.summary.warnings));
        warning.rsplit(' ').next().unwrap().parse().unwrap()
    }
}

fn inspect_with(rules: &RuleSet, capture: &[u8], adjust: impl FnOnce(&mut Inspection)) -> Outcome {
    let (mut inspection, mut json) = (Inspection::new(rules), Vec::new());
    adjust(&mut inspection);
    let summary = inspection.run([input("capture", capture)], AlertFormat::Json, &mut json).unwrap();
    Outcome { json: String::from_utf8(json).unwrap(), summary }
}

/// Runs [`numbered`] rules over IP packets, and checks on the way that the prefilter changes nothing.
#[track_caller]
fn inspect(rules: &[&str], packets: &[Vec<u8>]) -> Outcome {
    let (rules, capture) = (load(&numbered(rules)), wire::pcap(wire::RAW, packets));
    let outcome = inspect_with(&rules, &capture, |_| {});
    assert_eq!(outcome.json, inspect_with(&rules, &capture, |it| it.prefilter = false).json);
    assert_eq!(outcome.summary.faults, []);
    outcome
}

/// Checks how often each rule fires.
#[track_caller]
fn expect(packets: &[Vec<u8>], cases: &[(usize, &str)]) {
    let sids = inspect(&cases.iter().map(|case| case.1).collect::<Vec<_>>(), packets).sids();
    let counts = (1..).zip(cases).map(|(sid, case)| (sids.iter().filter(|&&it| it == sid).count(), case));
    let wrong: Vec<_> = counts.filter(|(count, case)| *count != case.0).collect();
    assert!(wrong.is_empty(), "(fired, (expected, rule)): {wrong:#?}");
}
