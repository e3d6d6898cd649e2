//! Each fault gets one message with its place and exit 2, and what came before it is kept.

use crate::cases::letters;
use crate::common::Folder;

const GOOD_READ: &str = "@good\nGATTACA\n+\nIIIIIII\n";
const GOOD_HIT: &str = "good\t0\t7\tGATTACA\t0\t+\n";

#[test]
fn a_faulty_fastq_record_is_named_and_gives_no_hits() {
    let faults = [
        (
            "@bad\nGATTACA\n+\nIII\n@r2\nGATTACA\n+\nIIIIIII\n",
            "line 404: record bad: its sequence has 7 letters but its quality has 3",
        ),
        (
            "@bad\nGATTACA\n+\nIIIIIIII\n",
            "line 404: record bad: its sequence has 7 letters but its quality has 8",
        ),
        ("@bad\nGATTACA\n+\nIII", "line 404: record bad: its sequence has 7 letters but its quality has 3"),
        ("@bad\nGATTACA\n@next\n", "line 403: record bad: its '+' line is missing"),
        ("@bad\nGATTACA\n", "line 403: record bad: the input ends in the middle of it"),
        ("GATTACA\n", "line 401: a FASTQ record must start with '@', not 'G'"),
    ];
    for (record, message) in faults {
        let folder = Folder::with(&[
            ("r.fq", (GOOD_READ.repeat(100) + record).as_bytes()),
            ("next.fq", GOOD_READ.as_bytes()),
        ]);
        for chunk_size in [3, 700, 1 << 20] {
            let run =
                folder.run(&format!("scan -p GATTACA --format bed --chunk-size {chunk_size} r.fq next.fq"));
            assert_eq!(run.failed_with(&[&format!("wuscan: r.fq: {message}")]), GOOD_HIT.repeat(101));
        }
        assert_eq!(folder.run("filter -p GATTACA r.fq").failed_with(&[message]), GOOD_READ.repeat(100));
    }
}

#[test]
fn records_with_cr_line_ends_after_others_are_not_taken_for_one_header() {
    let fasta = ">good\r one CR is fine\r\r\nGATTACA\n".repeat(100);
    let fastq = GOOD_READ.replace("good", "good\r one CR is fine").repeat(100);
    let cr_read = GOOD_READ.replace('\n', "\r");
    for (content, line) in [
        (format!("{fasta}>b\rGATTACA\r"), 201),
        (format!("{fasta}>b x\rGATT\rACA\r{fasta}"), 201),
        (format!("{fastq}{cr_read}"), 401),
        (format!("{}{cr_read}{fastq}", GOOD_READ.repeat(100)), 401),
    ] {
        let folder = Folder::with(&[("mixed", content.as_bytes())]);
        for chunk_size in [1, 700, 1 << 20] {
            let run = folder.run(&format!("scan -p GATTACA --format bed --chunk-size {chunk_size} mixed"));
            let message = format!("mixed: line {line}: the lines end in CR here");
            assert_eq!(run.failed_with(&[&message]), GOOD_HIT.repeat(100));
        }
    }
}

#[test]
fn cut_or_damaged_compression_keeps_the_same_earlier_hits_for_every_setting() {
    let lines = letters(&mut fastrand::Rng::with_seed(5), b"ACGT", 1_500_000);
    let folder = Folder::with(&[(
        "g.fa",
        &[&b">good\nGATTACA\n>long\n"[..], &lines.chunks(60).collect::<Vec<_>>().join(&b'\n')].concat(),
    )]);
    for tool in ["gzip", "bgzip", "zstd", "bzip2 -1", "xz -0"] {
        folder.shell(&format!("{tool} -c < g.fa > whole")).ok();
        let whole = folder.read("whole");
        let mut damaged = whole.clone();
        damaged[whole.len() * 3 / 4..][..40].fill(0xFF);
        for (content, words) in [
            (&whole[..whole.len() * 3 / 4], "cut off"),
            (&whole[..whole.len() - 2], "cut off"),
            (&damaged, ""),
        ] {
            folder.write("g.z", content);
            let [first, second] = ["-j 1", "-j 3 --chunk-size 4096"]
                .map(|flags| folder.run(&format!("scan -p GATTACA --format bed {flags} g.z")));
            assert_eq!((&first.stdout, &first.stderr), (&second.stdout, &second.stderr), "{tool}");
            assert!(first.failed_with(&["g.z: line ", words]).starts_with(GOOD_HIT), "{tool}");
        }
    }
}

#[test]
fn bgzf_cut_between_members_is_noticed() {
    let run = Folder::new()
        .shell("printf '>good\\nGATTACA\\n' | bgzip -c | head -c -28 | wuscan scan -p GATTACA --format bed");
    assert_eq!(run.failed_with(&["standard input: line 3", "end marker"]), GOOD_HIT);
}

#[test]
fn binary_data_in_a_sequence_is_not_taken_for_letters() {
    let run = Folder::new().pipe(b">good\nGATTACA\n\0\0\0\nGATTACA\n", "scan -p GATTACA --format bed");
    assert_eq!(run.failed_with(&["line 3", "0x00"]), GOOD_HIT);
    Folder::new().pipe(b"GATTACA\n", "scan -p GATTACA --input-format fasta").failed_with(&["line 1", "'>'"]);
}

#[test]
fn an_unreadable_input_does_not_stop_the_others() {
    let folder = Folder::with(&[("d/r.fq", GOOD_READ.as_bytes())]);
    assert_eq!(
        folder.run("scan -p GATTACA --format bed gone.fa d").failed_with(&["gone.fa: No such file"]),
        GOOD_HIT
    );
    assert_eq!(
        folder.shell("ln -s nowhere d/a.fa; wuscan scan -p GATTACA --format bed d").failed_with(&["d/a.fa"]),
        GOOD_HIT
    );
}

#[test]
fn unusable_patterns_are_refused_before_any_output() {
    let folder = Folder::with(&[
        ("r.fq", GOOD_READ.as_bytes()),
        ("p.fa", b">a\nACGT\n>b\nACET\n"),
        ("none.txt", b"\n"),
        ("protein.fa", b">p\nMKVLEQ\n"),
    ]);
    folder.write("long.txt", "A".repeat(100_001));
    let refusals: [(&str, &[&str]); 11] = [
        ("-f p.fa r.fq", &["p.fa: line 4", "'E'"]),
        ("-f gone.txt r.fq", &["gone.txt: No such file"]),
        ("-f none.txt r.fq", &["none.txt", "no patterns"]),
        ("-f long.txt r.fq", &["long.txt: line 1", "100"]),
        ("-p ACG -m 3 r.fq", &["pattern ACG has 3 letters", "3 mismatches"]),
        ("-p ACG -e 4 r.fq", &["pattern ACG has 3 letters", "4 edits"]),
        ("-p ACG -e 256 r.fq", &["at most 255 edits"]),
        ("-p MKV --pam NGG protein.fa", &["PAM needs DNA", "protein"]),
        ("-p ACG --pam NGZ r.fq", &["PAM NGZ", "'Z'"]),
        ("-p ACGT -m 1 --engine aho-corasick r.fq", &["exact matches only"]),
        ("-p ACNNNNNNNNNNNNNNNNNNNNGT --engine aho-corasick r.fq", &["cannot spell out"]),
    ];
    for (args, words) in refusals {
        assert_eq!(folder.run(&format!("scan {args}")).failed_with(words), "", "{args}");
    }
    let both = folder.run("scan -p ACGT -m 1 -e 1 r.fq");
    assert!(both.status == Some(2) && both.stderr.contains("cannot be used with"), "{both:?}");
}

#[test]
fn an_overlong_name_is_refused_but_a_long_description_is_fine() {
    let long = "x".repeat(200_000);
    let scan =
        |text: String| Folder::new().pipe(text.as_bytes(), "scan -p GATTACA --format bed --chunk-size 10K");
    assert_eq!(scan(format!(">good {long}\nGATTACA\n")).ok(), GOOD_HIT);
    assert_eq!(
        scan(format!(">good\nGATTACA\n>{long}\nGATTACA\n")).failed_with(&["line 3", "65536 bytes"]),
        GOOD_HIT
    );
}

#[test]
fn a_full_disk_is_an_error() {
    let folder = Folder::with(&[("r.fq", GOOD_READ.as_bytes())]);
    for command in ["scan", "filter", "profile"] {
        folder
            .run(&format!("{command} -p GATTACA -o /dev/full r.fq"))
            .failed_with(&["cannot write /dev/full: No space left"]);
        folder
            .shell(&format!("wuscan {command} -p GATTACA r.fq > /dev/full"))
            .failed_with(&["cannot write", "No space left"]);
    }
    folder.run("scan -p GATTACA -o gone/out.tsv r.fq").failed_with(&["cannot write gone/out.tsv"]);
}

#[test]
fn an_input_that_the_patterns_do_not_suit_does_not_stop_the_others() {
    let folder = Folder::with(&[("dna.fa", b">d\nGATTACA\n"), ("protein.fa", b">p\nMEFILK\n")]);
    for inputs in ["dna.fa protein.fa", "protein.fa dna.fa"] {
        assert_eq!(
            folder.run(&format!("scan -p EFIL --format bed {inputs}")).failed_with(&["dna.fa: ", "'E'"]),
            "p\t1\t5\tEFIL\t0\t+\n"
        );
    }
    assert_eq!(folder.run("scan -p EFIL --format count dna.fa dna.fa").failed_with(&["'E'"]), "");
}
