//! `filter`.

use wuscan::{Alphabet, EngineChoice, Keep};

use crate::cases::{Case, Errors};
use crate::common::{Folder, bundled};
use crate::oracle;
use crate::properties::seeds;

#[test]
fn records_come_out_unchanged_as_the_oracle_chooses() {
    for seed in seeds(60) {
        let case =
            Case::new(seed, [Errors::None, Errors::Mismatches, Errors::Edits][seed as usize % 3], 100_000);
        if case.options.alphabet == Some(Alphabet::Bytes) {
            continue;
        }
        let hits: Vec<u64> = case
            .records
            .iter()
            .map(|record| oracle::search(&case.options, &case.patterns, record).len() as u64)
            .collect();
        let least = hits[0].max(1);
        let settings = [
            (EngineChoice::Cpu, 1 + seed as usize),
            (EngineChoice::Cpu, 0),
            (EngineChoice::OpenCl, case.file.len() / 5 + 1),
        ];
        for (engine, chunk_size) in settings {
            for (keep, wanted) in [(Keep::AtLeast(least), true), (Keep::FewerThan(least), false)] {
                let kept: Vec<_> = case
                    .saved
                    .iter()
                    .zip(&hits)
                    .filter(|(_, hits)| (**hits >= least) == wanted)
                    .map(|(saved, _)| &saved[..])
                    .collect();
                let mut out = Vec::new();
                let summary =
                    case.search(engine, 3, chunk_size).filter([case.input()], keep, &mut out).unwrap();
                assert!(
                    out == kept.concat() && summary.found == kept.len() as u64,
                    "seed {seed}, {engine}, chunks of {chunk_size}, {keep:?}"
                );
            }
        }
    }
}

fn reads(reads: &[(&str, &str)]) -> String {
    reads
        .iter()
        .map(|(name, letters)| format!("@{name} note\n{letters}\n+\n{}\n", "I".repeat(letters.len())))
        .collect()
}

#[test]
fn mates_are_kept_or_dropped_together() {
    let first = [("a/1", "GATTACA"), ("b/1", "CCCC"), ("c/1", "CCCC"), ("d/1", "GATTACA")];
    let second = [("a/2", "CCCC"), ("b/2", "CCCC"), ("c/2", "TGTAATC"), ("d/2", "GATTACA")];
    let folder = Folder::with(&[("1.fq", reads(&first).as_bytes()), ("2.fq", reads(&second).as_bytes())]);
    for (flags, kept) in [("", &[0, 2, 3][..]), ("-v", &[1]), ("--min-hits 2", &[3])] {
        folder
            .run(&format!("filter -p GATTACA {flags} --chunk-size 9 --paired 1.fq 2.fq -o o1 --out2 o2"))
            .ok();
        for (name, all) in [("o1", first), ("o2", second)] {
            assert_eq!(
                folder.read(name),
                reads(&kept.iter().map(|&read| all[read]).collect::<Vec<_>>()).as_bytes(),
                "{flags}"
            );
        }
    }
}

#[test]
fn mates_out_of_step_are_refused() {
    let folder = Folder::with(&[("1.fq", reads(&[("a", "GATTACA"), ("b", "GATTACA")]).as_bytes())]);
    let filter = "filter -p GATTACA --paired 1.fq 2.fq -o o1 --out2 o2";
    folder.write("2.fq", reads(&[("a", "CC"), ("c", "CC")]));
    folder.run(filter).failed_with(&["out of step at record 2", "1.fq has b where 2.fq has c"]);
    folder.write("2.fq", reads(&[("a", "CC")]));
    folder.run(filter).failed_with(&["out of step at record 2", "2.fq has ended and 1.fq has not"]);
    assert_eq!(folder.read("o2"), reads(&[("a", "CC")]).as_bytes());
    folder.run("filter -p GATTACA --paired 1.fq 2.fq -o o --out2 ./o").failed_with(&["both name"]);
}

#[test]
fn compressed_output_is_the_same_file_on_any_threads_and_opens_in_the_usual_tools() {
    let folder = Folder::new();
    folder
        .shell(&format!(
            "for copy in $(seq 30); do gzip -dc {}; done > r.fq; wuscan filter -v -p GATTAC r.fq > plain",
            bundled("samples/reads_1.fq.gz")
        ))
        .ok();
    assert!(folder.read("plain").len() > 2 << 20);
    for (ending, tool) in [("gz", "gzip"), ("gz", "bgzip"), ("zst", "zstd"), ("bz2", "bzip2"), ("xz", "xz")] {
        let filter =
            |threads: usize| format!("wuscan filter -v -p GATTAC -j {threads} -o {threads}.{ending} r.fq");
        folder
            .shell(&format!(
                "{}; {}; cmp 1.{ending} 3.{ending}; {tool} -dc 3.{ending} | cmp - plain",
                filter(1),
                filter(3)
            ))
            .ok();
        assert_eq!(
            folder
                .shell(&format!(
                    "wuscan filter -p AAAAAAAAAAAAAAAAAAAAACCCC -o 0.{ending} r.fq; {tool} -dc 0.{ending}"
                ))
                .ok(),
            ""
        );
    }
}

#[test]
fn files_without_a_last_line_end_do_not_run_together() {
    let folder = Folder::with(&[("a.fa", b"\n>a\nGATTACA"), ("empty", b""), ("text", b"GATTACA\n")]);
    assert_eq!(folder.run("filter -p GATTACA a.fa empty a.fa").ok(), ">a\nGATTACA\n>a\nGATTACA");
    folder.run("filter -p GATTACA text").failed_with(&["text: it is not FASTA or FASTQ"]);
}

#[test]
fn a_record_too_long_for_memory_comes_out_whole() {
    let script = "long() { echo \">$1\"; head -c 90000000 /dev/zero | tr '\\0' $2; echo $3; }
                  (long a C TTTT; long b G GATTACA; echo '>c') | wuscan filter -p GATTACA | cmp - <(long b G GATTACA) && echo same";
    assert_eq!(Folder::new().shell(script).ok(), "same\n");
}
