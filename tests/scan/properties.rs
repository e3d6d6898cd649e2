//! Every engine, thread count and chunk size against the oracle.

use std::ops::Range;

use wuscan::{EngineChoice, ErrorKind, OutputFormat};

use crate::cases::{Case, Errors};
use crate::oracle;

/// `WUSCAN_TEST_ROUNDS=20` runs twenty times as many cases.
pub fn seeds(count: u64) -> Range<u64> {
    0..count * std::env::var("WUSCAN_TEST_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap())
}

#[track_caller]
pub fn assert_same_rows(got: &str, expected: &str, context: &str) {
    if got != expected {
        let differing = got
            .lines()
            .chain(["(end)"])
            .zip(expected.lines().chain(["(end)"]))
            .find(|(got, expected)| got != expected);
        panic!(
            "{context}: {} rows for {}; first (got, expected): {differing:?}",
            got.lines().count(),
            expected.lines().count()
        );
    }
}

fn agrees_with_the_oracle(errors: Errors, effort: usize, cases: u64, engines: &[EngineChoice]) {
    let (mut with_hits, mut refused) = (0, 0);
    for seed in seeds(cases) {
        let case = Case::new(seed, errors, effort);
        let expected = case.expected_bed();
        with_hits += u64::from(!expected.is_empty());
        let random = &mut fastrand::Rng::with_seed(seed);
        for &engine in engines {
            // A device's round trip is slow, so it gets fewer chunks.
            let smallest = 1 + case.file.len() / if engine == EngineChoice::OpenCl { 20 } else { 1500 };
            for (threads, chunk_size) in [
                (1, 0),
                (random.usize(2..5), smallest + random.usize(..3)),
                (2, smallest + random.usize(..700)),
            ] {
                let context = format!(
                    "seed {seed}, {engine}, {threads} threads, chunks of {chunk_size}, {:?}",
                    case.options
                );
                let mut bed = Vec::new();
                match case.search(engine, threads, chunk_size).scan(
                    [case.input()],
                    OutputFormat::Bed,
                    &mut bed,
                ) {
                    Err(error)
                        if engine == EngineChoice::AhoCorasick && error.kind() == ErrorKind::Options =>
                    {
                        refused += 1;
                        break;
                    }
                    outcome => assert_eq!(outcome.expect(&context).faults, [], "{context}"),
                }
                assert_same_rows(&String::from_utf8(bed).unwrap(), &expected, &context);
            }
        }
    }
    assert!(with_hits * 3 > seeds(cases).end * 2, "only {with_hits} cases had hits");
    assert!(refused * 3 < seeds(cases).end, "{refused} cases were refused");
}

#[test]
fn exact_search() {
    agrees_with_the_oracle(Errors::None, 2_000_000, 100, &[EngineChoice::Cpu, EngineChoice::OpenCl]);
}

#[test]
fn exact_search_by_aho_corasick() {
    agrees_with_the_oracle(Errors::None, 100_000, 40, &[EngineChoice::AhoCorasick]);
}

#[test]
fn mismatches() {
    agrees_with_the_oracle(Errors::Mismatches, 2_000_000, 100, &[EngineChoice::Cpu, EngineChoice::OpenCl]);
}

#[test]
fn edits() {
    agrees_with_the_oracle(Errors::Edits, 120_000, 80, &[EngineChoice::Cpu, EngineChoice::OpenCl]);
}

/// Walks each CIGAR along its row's own pattern and letters.
#[test]
fn a_cigar_spells_out_its_hit() {
    let mut with_indels = 0;
    for seed in seeds(60) {
        let case = Case::new(seed, Errors::Edits, 60_000);
        if case.options.alphabet == Some(wuscan::Alphabet::Bytes) {
            continue;
        }
        let mut rows = Vec::new();
        assert_eq!(
            case.search(EngineChoice::Cpu, 2, 100)
                .scan([case.input()], OutputFormat::Json, &mut rows)
                .unwrap()
                .faults,
            []
        );
        for row in String::from_utf8(rows).unwrap().lines().take(300) {
            let row: serde_json::Value = serde_json::from_str(row).unwrap();
            let field = |name: &str| row[name].as_str().unwrap();
            let needle = [&case.options.pam_5p, field("pattern"), &case.options.pam].concat();
            let (mut needle, mut text, mut edits) = (needle.bytes(), field("matched").bytes(), 0);
            for run in field("cigar").split_inclusive(['=', 'X', 'I', 'D']) {
                let (count, step) = run.split_at(run.len() - 1);
                for _ in 0..count.parse().unwrap() {
                    let letter = (step != "D").then(|| needle.next().unwrap());
                    let byte = (step != "I").then(|| text.next().unwrap());
                    let same = letter
                        .zip(byte)
                        .is_some_and(|(letter, byte)| oracle::matches(&case.options, letter, byte));
                    assert_eq!(same, step == "=", "seed {seed}: {row}");
                    edits += u64::from(!same);
                    with_indels += usize::from(letter.is_none() || byte.is_none());
                }
            }
            assert_eq!(
                (needle.next(), text.next(), Some(edits)),
                (None, None, row["distance"].as_u64()),
                "seed {seed}: {row}"
            );
        }
    }
    assert!(with_indels > 100);
}

/// The planner's choices, and so the code that runs, differ with the vector instructions.
#[test]
fn every_instruction_set_agrees_with_the_oracle() {
    for level in ["portable", "avx2"] {
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        again.args(["--exact", "properties::the_cpu_engine_alone"]).env("WUSCAN_SIMD", level);
        let run = crate::common::Run::of(&mut again, b"");
        assert!(run.stdout.contains(" 1 passed"), "{level}: {}", run.stdout);
    }
}

#[test]
fn the_cpu_engine_alone() {
    agrees_with_the_oracle(Errors::None, 300_000, 50, &[EngineChoice::Cpu]);
    agrees_with_the_oracle(Errors::Mismatches, 300_000, 30, &[EngineChoice::Auto]);
}

#[test]
fn zero_edits_is_exact_search() {
    for seed in seeds(20) {
        let mut case = Case::new(seed, Errors::None, 100_000);
        let expected = case.expected_bed();
        case.options.tolerance = wuscan::Tolerance::Edits(0);
        let mut bed = Vec::new();
        assert_eq!(
            case.search(EngineChoice::Cpu, 2, 50)
                .scan([case.input()], OutputFormat::Bed, &mut bed)
                .unwrap()
                .faults,
            []
        );
        assert_same_rows(&String::from_utf8(bed).unwrap(), &expected, &format!("seed {seed}"));
    }
}
