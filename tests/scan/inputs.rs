//! Files as they come: compressed, concatenated, from any editor, by the directory.

use crate::cases::{Case, Errors, letters};
use crate::common::Folder;

const TWO_HITS: &str = "a\t2\t9\tGATTACA\t0\t+\nb\t0\t7\tGATTACA\t0\t+\n";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    [0xFEFF].into_iter().chain(text.encode_utf16()).flat_map(bytes).collect()
}

#[test]
fn ordinary_files_read_like_clean_ones() {
    let (fasta, fastq) =
        (">a x\nCCGAT\nTACA\n>b\nGATTACA\n", "@a x\nCCGATTACA\n+\nIIIIIIIII\n@b\nGATTACA\n+b\n@@@@@@@\n");
    let mut files: Vec<Vec<u8>> = Vec::new();
    for clean in [fasta, fastq] {
        files.extend([
            clean.into(),
            clean.trim_end().into(),
            format!("\u{feff}{clean}").into(),
            format!("\n \n{clean}\n\n\x1a").into(),
        ]);
        files.extend(["\r\n", "\r", " \t\n", "\n\n"].map(|line_end| clean.replace('\n', line_end).into()));
        files.extend([utf16(&clean.replace('\n', "\r\n"), u16::to_le_bytes), utf16(clean, u16::to_be_bytes)]);
    }
    files.extend(
        [
            ">a\nCCGATTACA>b\nGATTACA",
            ">a\rCCGATTACA\r>b\rGATTACA\n",
            "@a\r appended to the line\nCCGATTACA\r\n+\r\nIIIIIIIII\r\n@b\r/1\nGATTACA\n+\nIIIIIII\n",
            ">a\r appended to the line\nCCGATTACA\r\n>b\r here too\nGATTACA\r\n",
            "# exported\n>a\n   1 CCGAT TACA\n>b\n   1 GATTA\n   6 CA\n",
            "; old style\n> a\nCC GAT\u{a0}TACA\n;note GATTACA\n\u{feff}>b\nGAUUACA\n>last",
            "@a\nCCGAT\nTACA\n+\n@IIII\n+III\n\n@b\nGATTACA\n+\nIIIIIII\n@empty\n\n+\n",
        ]
        .map(Into::into),
    );
    let folder = Folder::new();
    for file in files {
        for chunk_size in [1, 5, 4096] {
            let bed =
                folder.pipe(&file, &format!("scan -p GATTACA --format bed --chunk-size {chunk_size}")).ok();
            assert_eq!(bed, TWO_HITS, "{:?} in chunks of {chunk_size}", String::from_utf8_lossy(&file));
        }
    }
}

#[test]
fn text_that_merely_starts_like_a_record_is_raw() {
    for text in [
        "@HD\tVN:1.6\n@SQ\tSN:x\n",
        "> quoted mail\nhello world, SN\n",
        "# Title\n> a quote\nsome words on SN\n",
    ] {
        let at = text.find("SN").unwrap();
        assert_eq!(
            Folder::new().pipe(text.as_bytes(), "scan -p SN --format bed").ok(),
            format!("-\t{at}\t{}\tSN\t0\t+\n", at + 2)
        );
    }
}

#[test]
fn an_archive_is_not_scanned_as_raw_bytes_in_silence() {
    let folder = Folder::with(&[("g.fa", b">a\nGATTACA\n")]);
    let run = folder.shell("tar czf g.tgz g.fa; wuscan scan -p GATTACA g.tgz");
    assert!(run.status == Some(0) && run.stderr.contains("g.tgz: it is a tar archive"), "{run:?}");
    assert_eq!(folder.run("scan -p GATTACA --input-format raw --format bed g.tgz").ok().lines().count(), 1);
}

#[test]
fn a_directory_s_files_do_not_include_the_output() {
    let folder = Folder::with(&[("a.fa", b">a\nGATTACA\n")]);
    let script = "wuscan scan -p GATTACA --format count . > z.tsv; cat z.tsv; rm z.tsv; wuscan scan -p GATTACA --format count -o z.tsv .; cat z.tsv";
    assert_eq!(folder.shell(script).ok(), "file\tpatternName\tcount\n./a.fa\tGATTACA\t1\n".repeat(2));
}

#[test]
fn no_row_of_a_pattern_table_is_lost() {
    let folder = Folder::with(&[("g.fa", b">a\nGATTACA\n"), ("protein.fa", b">p\nMRGDKDEL\n")]);
    let names = |table: &str, input: &str| {
        let counts = folder.pipe(table.as_bytes(), &format!("scan -f - --format count {input}")).ok();
        counts.lines().skip(1).map(|row| row.split_once('\t').unwrap().1.to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(names("name,seq\n#1,GATT\n# a note\ny,CCCC\n", "g.fa"), ["#1\t1", "y\t0"]);
    assert_eq!(
        names("Integrin motif,RGD\nER retention,KDEL\nNLS,PKKKRKV\n", "protein.fa"),
        ["Integrin motif\t1", "ER retention\t1", "NLS\t0"]
    );
    folder.pipe(b"GAATTCGA TTC\nGGATCCGA TCC\n", "scan -f - g.fa").failed_with(&["line 1", "spaces split"]);
}

#[test]
fn every_compression_gives_the_plain_file_s_hits() {
    let random = &mut fastrand::Rng::with_seed(3);
    let record = |number: usize| {
        [format!(">r{number}\n").into_bytes(), letters(random, b"ACGT", 70_000), b"\n".into()].concat()
    };
    let folder = Folder::with(&[("plain", &(0..4).flat_map(record).collect::<Vec<u8>>())]);
    let scan = "wuscan scan -p GATTAC -p GGCCNNNNNGGCC --format bed";
    let expected = folder.shell(&format!("{scan} plain")).ok();
    assert!(expected.lines().count() > 100);
    let pairs = ["gzip gzip", "bgzip bgzip", "bgzip gzip", "gzip bgzip", "zstd zstd", "bzip2 bzip2", "xz xz"];
    for (first, second) in pairs.map(|pair| pair.split_once(' ').unwrap()) {
        folder.shell(&format!("(head -c 99999 plain | {first} -c; tail -c +100000 plain | {second} -c) > packed; gzip -c packed > twice")).ok();
        for command in ["packed", "-j 3 --chunk-size 5000 packed", "< packed", "<(cat packed)", "twice"] {
            assert_eq!(
                folder.shell(&format!("{scan} {command}")).ok(),
                expected,
                "{first} and {second}, {command}"
            );
        }
    }
}

/// Files above 64 KiB are read in pieces by all threads, which streams are not.
#[test]
fn a_plain_file_gives_the_same_hits_as_a_stream() {
    let folder = Folder::new();
    for seed in 0..25 {
        let mut case = Case::new(seed, Errors::None, 300_000);
        case.patterns.retain(|pattern| pattern.len() > 5);
        case.patterns.push(b"GATTACA".into());
        case.file = case.file.repeat(250_000 / case.file.len() + 1);
        folder.write("r0", &case.file);
        let hits = |input, threads, chunk_size| {
            let mut hits = Vec::new();
            let summary =
                case.search(wuscan::EngineChoice::Cpu, threads, chunk_size).for_each([input], |hit| {
                    hits.push((hit.start, hit.end, hit.pattern, hit.matched));
                    std::ops::ControlFlow::Continue(())
                });
            assert_eq!(summary.unwrap().faults, []);
            hits
        };
        let expected = hits(case.input(), 1, 0);
        for chunk_size in [777, 200_000] {
            assert!(
                hits(wuscan::Input::path(folder.path("r0")), 3, chunk_size) == expected,
                "seed {seed}, chunks of {chunk_size}"
            );
        }
    }
}

#[test]
fn inputs_come_in_the_order_named_and_directories_in_name_order() {
    let folder = Folder::new();
    let names = ["last.fa", "d/a.fa", "d/b/z.fa", "d/c.fa", "listed one.fa"];
    names.iter().for_each(|name| folder.write(name, ">s\nGATTACA\n"));
    folder.write("list.txt", "\u{feff}listed one.fa\r\n\r\n");
    let counts = folder.run("scan -p GATTACA --format count -j 4 last.fa d --infile-list list.txt").ok();
    assert_eq!(counts.lines().skip(1).collect::<Vec<_>>(), names.map(|name| format!("{name}\tGATTACA\t1")));
}

/// Later files finish first, and their output outgrows what may be held back.
#[test]
fn a_batch_with_dense_hits_keeps_its_order() {
    let folder = Folder::new();
    let random = &mut fastrand::Rng::with_seed(4);
    for number in 0..12 {
        folder.write(
            &format!("d/{number:02}.fa"),
            [&b">s\n"[..], &letters(random, b"ACGT", 600_000 >> (number % 4 * 2))].concat(),
        );
    }
    let digests = folder.shell("gzip d/0[0-5].fa; for j in 1 2 7; do wuscan scan -p W -j $j --chunk-size 50K d | cksum; done | uniq").ok();
    assert_eq!(digests.lines().count(), 1, "{digests}");
}

#[test]
fn a_compressed_pattern_file_is_read() {
    let folder = Folder::with(&[("g.fa", b">a\nCCGATTACA\n>b\nGATTACA\n")]);
    assert_eq!(folder.shell("echo GATTACA | zstd -c > p; wuscan scan -f p --format bed g.fa").ok(), TWO_HITS);
}
