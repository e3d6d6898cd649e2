//! A run that does not finish leaves no part of a file, and spares the older one.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::with_samples;

const JOBS: [(&str, &str); 4] = [
    ("scan -p ACG -o out --report page", "samples/lambda.fa"),
    ("filter -p ACG -o out", "samples/lambda.fa"),
    ("profile -p ACG -o out", "samples/lambda.fa"),
    ("rules --set example-rules --format json -o out --report page", "samples/example.pcap"),
];

#[test]
fn ctrl_c_and_kill_leave_the_folder_as_it_was() {
    for (job, sample) in JOBS {
        for signal in ["INT", "TERM", "KILL"] {
            let folder = with_samples();
            folder.write("out", "older");
            let before = folder.names();
            // A test harness may have been started with interrupts ignored.
            let mut command = Command::new("env");
            command.args(["--default-signal=INT", crate::common::BINARY]).args(job.split(' '));
            let mut child = command.current_dir(folder.root()).stdin(Stdio::piped()).spawn().unwrap();
            // More than a pipe holds, so the run is well under way when this returns.
            let sample = folder.read(sample);
            let mut pipe = child.stdin.take().unwrap();
            pipe.write_all(&sample.repeat((3 << 20) / sample.len())).unwrap();
            folder.shell(&format!("kill -{signal} {}", child.id())).ok();
            assert_eq!(child.wait().unwrap().code(), None, "{job}");
            assert_eq!((folder.read("out"), folder.names()), (b"older".to_vec(), before), "{job}: {signal}");
        }
    }
}

#[test]
fn a_disk_that_fills_up_leaves_the_folder_as_it_was() {
    let compressed = ("scan -p ACG -o out.gz", "samples/lambda.fa");
    for (job, sample) in JOBS.into_iter().chain([compressed]) {
        let folder = with_samples();
        folder.write("out", "older");
        let before = folder.names();
        // Past this limit on a file's size, writing fails as it does on a full disk.
        folder
            .shell(&format!("trap '' XFSZ; ulimit -f 1; wuscan {job} {sample}"))
            .failed_with(&["cannot write out"]);
        assert_eq!((folder.read("out"), folder.names()), (b"older".to_vec(), before), "{job}");
    }
}

#[test]
fn no_output_may_be_an_input() {
    let folder = with_samples();
    folder.shell("mkdir d; cp samples/lambda.fa samples/example.pcap patterns/example.rules d; ln -s d/lambda.fa link; echo d/example.pcap > list").ok();
    for job in [
        "scan -p ACG d/lambda.fa -o link",
        "scan -p ACG d -o ./d/lambda.fa",
        "scan -p ACG -o link < d/lambda.fa",
        "scan -f link samples/lambda.fa --report d/lambda.fa",
        "filter -p ACG --paired link samples/lambda.fa -o fine --out2 d/lambda.fa",
        "profile -p ACG link -o link",
        "rules -r d/example.rules d/example.pcap -o d/example.rules",
        "rules -r d/example.rules --infile-list list -o list",
        "rules -r d/example.rules --infile-list list --report d/example.pcap",
    ] {
        folder.shell(&format!("wuscan {job}")).failed_with(&["is one of the inputs"]);
    }
    folder.run("scan -p ACG link -o both --report ./both").failed_with(&["-o and --report both name"]);
    assert_eq!(folder.read("link"), folder.read("samples/lambda.fa"));
}
