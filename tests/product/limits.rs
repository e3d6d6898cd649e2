//! Past each limit of docs/limits.md comes a refusal that names it, within a cap on memory.
//! Many of the inputs are endless, so a run that ends at all has refused without reading on.

use crate::common::Folder;
use crate::{wire, with_samples};

#[track_caller]
fn refuses(folder: &Folder, mebibytes: usize, script: &str, words: &str) {
    let run = folder.shell(&format!(
        "set +o pipefail; ulimit -d {}; endless() {{ yes \"$1\" | tr -d '\\n'; }} 2> /dev/null\n{script}",
        mebibytes << 10
    ));
    assert!(run.status == Some(2) && run.stderr.contains(words), "{script}: {:?} {}", run.status, run.stderr);
}

#[test]
fn of_inputs_patterns_and_options() {
    let folder = with_samples();
    let scan = "wuscan scan -j 2 samples/lambda.fa";
    for (script, words) in [
        ("{ printf '>'; endless x; } | wuscan scan -j 2 -p A".into(), "limit of 65536 bytes"),
        ("echo A | gzip | gzip | gzip | gzip | gzip | wuscan scan -p A".into(), "more than 4 times"),
        (format!("truncate -s 4097M huge; {scan} -f huge"), "huge: it is larger than the limit of 4096 MiB"),
        (
            format!("{{ echo ACGT; endless A; }} | {scan} -f -"),
            "line 2: it is longer than the limit of 4 MiB",
        ),
        (format!("{scan} -f /dev/zero"), "limit of 4 MiB"),
        (format!("endless A | head -c 100001 | {scan} -f -"), "limit of 100000 letters"),
        (
            format!("{{ printf '>'; endless x | head -c 10001; printf '\\nA\\n'; }} | {scan} -f -"),
            "limit of 10000 bytes",
        ),
        (format!("{scan} -p {} -e 256", "A".repeat(300)), "at most 255 edits"),
        (format!("{scan} -p ACGT --pam {}", "N".repeat(65)), "64"),
        (format!("{scan} -p A{} --engine aho-corasick", "N".repeat(40)), "cannot spell out"),
        ("wuscan scan -p A -j 1025".into(), "at most 1024 threads"),
        ("wuscan scan -p A --chunk-size 1025M".into(), "at most 1 GiB"),
    ] {
        refuses(&folder, 200, &script, words);
    }
}

#[test]
fn of_what_has_to_be_held_before_it_is_too_much() {
    let folder = with_samples();
    let circle = "{ echo '>ring'; yes $(endless A | head -c 1000) 2> /dev/null; } | wuscan scan -j 2 -p CCCCCC -e 1 --circular";
    refuses(&folder, 1400, circle, "at most 536870912 letters");
    let many = "yes A 2> /dev/null | head -n 100000001 | wuscan scan -j 2 -f - samples/lambda.fa";
    refuses(&folder, 600, many, "limit of 100000000");
    refuses(&folder, 700, "yes '# a comment' 2> /dev/null | wuscan rules -r - --check", "limit of 256 MiB");
}

#[test]
fn running_out_of_memory_is_an_error_and_no_crash() {
    let folder = with_samples();
    let many = "yes ACGTACGTACGTACGTACGA 2> /dev/null | head -n 3000000 > many; wuscan scan -j 2 -f many -o out samples/lambda.fa";
    refuses(&folder, 100, many, "out of memory");
    assert_eq!(folder.names(), ["many", "patterns", "samples"]);
}

#[test]
fn of_rules_and_captures() {
    let folder = with_samples();
    let rule = |options: String| format!("alert ip any any -> any any ({options} sid:1;)");
    let variables = (0..33).map(|number| format!("byte_extract:1,0,v{number};")).collect();
    let doubling: String =
        (0..70).map(|level| format!("ipvar V{} [$V{level},$V{level}]\n", level + 1)).collect();
    for (rules, words) in [
        (rule(r#"content:"a";"#.repeat(100_000)), "more than 1000 options"),
        (rule(variables), "at most 32 variables"),
        (
            format!("alert ip {}any{} any -> any any (sid:1;)", "[".repeat(100_000), "]".repeat(100_000)),
            "64 deep",
        ),
        (format!("ipvar V0 any\n{doubling}alert ip $V70 any -> any any (sid:1;)"), "64 deep"),
        ("ipvar A $A\nalert ip $A any -> any any (sid:1;)".into(), "refer to themselves"),
    ] {
        folder.write("r", rules);
        refuses(&folder, 200, "wuscan rules --strict --check -r r", words);
    }
    refuses(&folder, 200, "wuscan rules --check -r /dev/zero", "limit of 4 MiB");
    let claims_17_mib = [0, 0, 17 << 20, 17 << 20].map(u32::to_le_bytes).concat();
    folder.write("start", [wire::pcap(wire::RAW, &[]), claims_17_mib].concat());
    refuses(
        &folder,
        200,
        "cat start /dev/zero 2> /dev/null | wuscan rules -j 2 --set example-rules",
        "limit of 16 MiB",
    );
}

#[test]
fn of_arrays_and_expressions() {
    let folder = with_samples();
    let array = |name: &str, shape: &str, bytes: usize| {
        let header = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({shape}), }}\n");
        let opening =
            [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()].concat();
        folder.write(name, [opening, vec![0; bytes]].concat());
    };
    array("one", "1,", 4);
    array("axes", &"1,".repeat(65), 4);
    array("header", &format!("1,{}", " ".repeat(10_000)), 4);
    array("keys", "131073,", 4 * 131_073);
    array("tall", "2147483648, 0", 0);
    array("flat", "0, 0", 0);
    array("claims", "1000000000000,", 4);
    let sum: String = (0..65).map(|number| format!("+a{number}")).collect();
    for (args, words) in [
        ("map Abs axes".into(), "limit of 64"),
        ("map Abs header".into(), "longer than 10000 bytes"),
        ("map Abs claims".into(), "cut off"),
        ("sort keys --algorithm odd-even-transposition".into(), "131072"),
        ("matmul tall flat".into(), "2^31"),
        (format!("eval '{}' a=one", "(".repeat(900)), "64 levels"),
        (format!("eval '{}' a=one", "+a".repeat(501)), "1000 tokens"),
        (format!("eval '{sum}' a0=one"), "64 arrays"),
    ] {
        // The OpenCL driver's compiler takes most of it.
        refuses(&folder, 1000, &format!("POCL_MAX_PTHREAD_COUNT=2 wuscan compute {args} -o out"), words);
    }
}
