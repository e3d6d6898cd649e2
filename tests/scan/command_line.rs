//! Flags, formats and exit statuses.

use crate::common::{Folder, bundled};

fn folder() -> Folder {
    Folder::with(&[
        ("g.fa", b">chr1 first\nCCgattacaCC\nTGTAATCGG\n>chr2\nGAATTC\n"),
        ("p.fa", b">word\nGATTACA\n>site\nGAATTC\n>absent\nAAAAAAA\n"),
        ("protein.fa", b">p\nMKVLAGATTACAQEELF\n"),
        ("log.txt", b"an Error\tand an error\n"),
    ])
}

#[test]
fn tsv_has_seqkit_s_columns_and_the_letters_as_they_stand() {
    assert_eq!(
        folder().run("scan -f p.fa g.fa").ok(),
        "seqID\tpatternName\tpattern\tstrand\tstart\tend\tmatched\tdistance\tfile\n\
         chr1\tword\tGATTACA\t+\t3\t9\tgattaca\t0\tg.fa\n\
         chr1\tword\tGATTACA\t-\t12\t18\tGATTACA\t0\tg.fa\n\
         chr2\tsite\tGAATTC\t+\t1\t6\tGAATTC\t0\tg.fa\n\
         chr2\tsite\tGAATTC\t-\t1\t6\tGAATTC\t0\tg.fa\n"
    );
}

#[test]
fn json_has_the_same_fields_and_a_cigar_under_edits() {
    let row = r#"{"seqID":"chr2","patternName":"GAATC","pattern":"GAATC","strand":"+","start":1,"end":6,"matched":"GAATTC","distance":1,"file":"-","cigar":"4=1D1="}"#;
    assert_eq!(
        folder().pipe(b">chr2\nGAATTC\n", "scan -p GAATC -P -e 1 --format json").ok().lines().last(),
        Some(row)
    );
    assert!(
        folder()
            .run("scan -p GAATTC -P --format json g.fa")
            .ok()
            .ends_with("\"distance\":0,\"file\":\"g.fa\"}\n")
    );
}

#[test]
fn count_lists_every_file_and_pattern() {
    let folder = folder();
    folder.write("empty.fa", "");
    assert_eq!(
        folder.run("scan -f p.fa --format count g.fa empty.fa").ok(),
        "file\tpatternName\tcount\ng.fa\tword\t2\ng.fa\tsite\t2\ng.fa\tabsent\t0\n\
         empty.fa\tword\t0\nempty.fa\tsite\t0\nempty.fa\tabsent\t0\n"
    );
}

#[test]
fn patterns_keep_the_order_in_which_they_were_typed() {
    let counts = folder().run("scan -p GG -f p.fa -p CC --format count g.fa").ok();
    let names: Vec<_> = counts.lines().skip(1).map(|row| row.split('\t').nth(1).unwrap()).collect();
    assert_eq!(names, ["GG", "word", "site", "absent", "CC"]);
}

#[test]
fn each_input_s_letters_choose_its_alphabet() {
    let bed = |args: &str| folder().run(&format!("scan --format bed {args}")).ok();
    assert_eq!(bed("-p TGTAATC protein.fa"), "");
    assert_eq!(bed("-p TGTAATC --alphabet dna protein.fa"), "p\t5\t12\tTGTAATC\t0\t-\n");
    assert_eq!(bed("-p kxjA protein.fa"), "p\t1\t5\tkxjA\t0\t+\n");
    assert_eq!(
        bed("-p GATTACA --case-sensitive g.fa protein.fa"),
        "chr1\t11\t18\tGATTACA\t0\t-\np\t5\t12\tGATTACA\t0\t+\n"
    );
    assert_eq!(bed("-p error log.txt"), "log.txt\t16\t21\terror\t0\t+\n");
    assert_eq!(bed("-i -p error log.txt").lines().count(), 2);
    assert_eq!(bed("--input-format raw -p >chr2 g.fa"), "g.fa\t34\t39\t>chr2\t0\t+\n");
}

#[test]
fn awkward_bytes_stay_inside_their_field() {
    let rows = folder().pipe(b"a\t\n\xff\"b", r#"scan --escapes -p \x09\x0a\xff""#).ok();
    let fields: Vec<_> = rows.lines().nth(1).unwrap().split('\t').collect();
    assert_eq!((fields.len(), fields[2], fields[6]), (9, r#"\t\n\xff""#, r#"\t\n\xff""#));
    let row = folder().pipe(b">\"a\\\x01\nGATTACA\n", "scan -p GATTACA --format json").ok();
    assert_eq!(serde_json::from_str::<serde_json::Value>(&row).unwrap()["seqID"], "\"a\\\x01");
}

#[test]
fn quiet_exits_as_grep_does() {
    for (args, status) in [
        ("-p GAATTC g.fa", 0),
        ("-p AAAAAAA g.fa", 1),
        ("-p AAAAAAA missing.fa", 2),
        ("-p GAATTC missing.fa g.fa", 0),
    ] {
        for command in ["scan", "filter"] {
            let run = folder().run(&format!("{command} -q {args}"));
            assert_eq!((run.status, run.stdout.as_str()), (Some(status), ""), "{command} {args}");
        }
    }
}

#[test]
fn an_output_file_appears_only_when_complete() {
    let folder = folder();
    folder.write("out.bed", "older");
    let before = folder.names();
    folder.run("scan -p GAE -o out.bed g.fa").failed_with(&["'E'"]);
    folder.run("scan -p GAATTC -o g.fa g.fa").failed_with(&["g.fa is one of the inputs"]);
    assert_eq!((folder.read("out.bed"), folder.names()), (b"older".to_vec(), before));

    folder.run("scan -p GAATTC -P --format bed -o out.bed missing.fa g.fa").failed_with(&["missing.fa"]);
    assert_eq!(folder.read("out.bed"), b"chr2\t0\t6\tGAATTC\t0\t+\n");
    assert_eq!(
        folder.shell("wuscan scan -p GAATTC -P --format bed -o out.gz g.fa; gzip -dc out.gz").ok(),
        "chr2\t0\t6\tGAATTC\t0\t+\n"
    );
}

#[test]
fn stats_say_who_did_the_work() {
    for (engine, worker) in [("auto", "share: 100.0% cpu"), ("opencl", "share: 100.0% device ")] {
        let run = folder().run(&format!("scan -f p.fa --stats --engine {engine} g.fa"));
        for line in [
            &format!("engine: {engine}\n"),
            worker,
            "reason: ",
            "letters: 26\n",
            "records: 2\n",
            "hits: 4\n",
            "parse: ",
            "throughput: ",
        ] {
            assert!(run.stderr.contains(line), "no {line:?} in {}", run.stderr);
        }
    }
}

/// Lambda's fragments are a textbook size marker.
#[test]
fn the_bundled_enzymes_cut_lambda_where_they_should() {
    let (enzymes, lambda) = (bundled("patterns/restriction-enzymes.tsv"), bundled("samples/lambda.fa"));
    let counts = Folder::new().run(&format!("scan -f {enzymes} -P --format count {lambda}")).ok();
    for row in ["\tEcoRI\t5\n", "\tBamHI\t5\n", "\tNotI\t0\n", "\tXhoI\t1\n"] {
        assert!(counts.contains(row), "{row:?}");
    }
}
