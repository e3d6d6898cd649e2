//! `profile`.

use wuscan::EngineChoice;

use crate::cases::{Case, Errors};
use crate::common::Folder;
use crate::oracle;
use crate::properties::{assert_same_rows, seeds};

#[test]
fn counts_agree_with_the_oracle() {
    for seed in seeds(60) {
        let mut case = Case::new(seed, Errors::None, 100_000);
        case.patterns.truncate(1);
        (case.options.circular, case.options.pam, case.options.pam_5p) = Default::default();
        let mut expected = String::new();
        for (number, record) in case.records.iter().enumerate() {
            for (start, letters) in record.windows(case.patterns[0].len()).enumerate() {
                let count = case.patterns[0]
                    .iter()
                    .zip(letters)
                    .filter(|&(&letter, &byte)| oracle::matches(&case.options, letter, byte))
                    .count();
                expected += &format!("r{number}\t{start}\t{}\t{count}\n", start + 1);
            }
        }
        for (engine, chunk_size) in [
            (EngineChoice::Cpu, 0),
            (EngineChoice::Cpu, 30 + seed as usize),
            (EngineChoice::OpenCl, case.file.len() / 5 + 1),
        ] {
            let mut rows = Vec::new();
            assert_eq!(
                case.search(engine, 3, chunk_size).profile([case.input()], &mut rows).unwrap().faults,
                []
            );
            assert_same_rows(
                &String::from_utf8(rows).unwrap(),
                &expected,
                &format!("seed {seed}, {engine}, chunks of {chunk_size}"),
            );
        }
    }
}

#[test]
fn one_record_can_be_a_numpy_array() {
    let folder = Folder::with(&[("one.fa", b">a\nACGTN\nACG\n"), ("two.fa", b">a\nACGT\n>b\nACGT\n")]);
    folder.run("profile -p ACN --chunk-size 3 -o out.npy one.fa").ok();
    let file = folder.read("out.npy");
    let (header, values) = file.split_at(10 + usize::from(file[8]));
    assert!(header.starts_with(b"\x93NUMPY\x01\x00") && header.ends_with(b"\n") && header.len() % 64 == 0);
    assert_eq!(header[10..].trim_ascii(), b"{'descr': '<i4', 'fortran_order': False, 'shape': (6,), }");
    assert_eq!(values, [3i32, 1, 0, 1, 1, 3].map(i32::to_le_bytes).concat());

    folder.run("profile -p ACN -o more.npy two.fa").failed_with(&["two.fa", "second record"]);
    folder.run("profile -p ACN -p ACG one.fa").failed_with(&["one pattern"]);
    assert_eq!(folder.names(), ["one.fa", "out.npy", "two.fa"]);
}
