//! A device that fails costs a warning or an error, and never a hit.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::common::{BINARY, Folder, Run, bundled};
use crate::with_samples;

const FOREVER: u32 = u32::MAX;

/// A call, and which of its uses is the first to fail: in the self-test, or in the work after it.
const IN_SELF_TEST: [(&str, u32); 4] =
    [("clCreateBuffer", 1), ("clBuildProgram", 1), ("clEnqueueNDRangeKernel", 1), ("results", 1)];
const AT_WORK: [(&str, u32); 6] = [
    ("clCreateBuffer", 3),
    ("clBuildProgram", 2),
    ("clEnqueueWriteBuffer", 16),
    ("clEnqueueNDRangeKernel", 6),
    ("clEnqueueReadBuffer", 6),
    ("clWaitForEvents", 16),
];

const JOBS: [&str; 4] = [
    "scan --set restriction-enzymes --chunk-size 2K samples/lambda.fa",
    "filter -p AGATCGGAAGAG -m 1 --chunk-size 4K samples/reads_1.fq.gz",
    "profile -p TATAAT --chunk-size 2K samples/lambda.fa",
    "rules --set example-rules --chunk-size 100 samples/example.pcap samples/example.pcap",
];

fn folder() -> Folder {
    let (folder, source) = (with_samples(), bundled("tests/product/failing_opencl.c"));
    folder
        .shell(&format!(
            "cc -shared -fPIC -o failing.so '{source}' -ldl -Wl,--no-as-needed -l:libOpenCL.so.1"
        ))
        .ok();
    folder
}

/// A hang ends with the status 124.
fn failing(folder: &Folder, (call, from): (&str, u32), times: u32, args: &str) -> Command {
    _ = std::fs::remove_file(folder.path("injected"));
    let mut command = Command::new("timeout");
    command.args(["300", BINARY]).args(args.split(' ')).current_dir(folder.root());
    command.env("OPENCL_DYLIB_PATH", folder.path("failing.so")).env("FAIL_CALL", call);
    command.env("FAIL_FROM", from.to_string()).env("FAIL_TIMES", times.to_string());
    command
}

#[test]
fn losing_the_only_device_is_an_error_under_opencl() {
    let folder = folder();
    for job in JOBS {
        let expected = folder.run(job).ok();
        for fault in IN_SELF_TEST.into_iter().chain(AT_WORK) {
            let run =
                Run::of(&mut failing(&folder, fault, FOREVER, &format!("{job} --engine opencl -j 2")), b"");
            assert!(expected.starts_with(&run.failed_with(&["device"])), "{job}: {fault:?}");
        }
    }
    let job = format!("{} --engine opencl -o out", JOBS[0]);
    Run::of(&mut failing(&folder, ("results", 1), 1, &job), b"").failed_with(&["self-test", "wrong results"]);
    Run::of(&mut failing(&folder, AT_WORK[4], 1, &job), b"").failed_with(&["device 0"]);
    assert!(!folder.path("out").exists());
}

#[test]
fn a_second_device_takes_over() {
    let folder = folder();
    for job in JOBS {
        let expected = folder.run(job).ok();
        // Both devices take a self-test, which is one build.
        let at_work = AT_WORK.map(|(call, from)| (call, from + 1));
        for fault in IN_SELF_TEST.into_iter().chain(at_work) {
            // An allocation is tried again after idle buffers have been freed.
            let times = if fault.0 == "clCreateBuffer" { 2 } else { 1 };
            let mut command =
                failing(&folder, fault, times, &format!("{job} --engine opencl --device 0,1 -j 1"));
            let run = Run::of(command.env("POCL_DEVICES", "pthread pthread"), b"");
            assert!(
                run.status == Some(0) && run.stderr.contains("carrying on without it"),
                "{job}: {fault:?}: {:?} {}",
                run.status,
                run.stderr
            );
            assert!(run.stdout == expected, "{job}: {fault:?}");
        }
    }
}

#[test]
fn the_cpu_takes_over_under_auto() {
    let folder = folder();
    // Slow enough on the CPU for `auto` to want a device.
    let job = "scan --set 16s-primers -e 5 --format bed -j 1 --chunk-size 16K";
    let (genome, expected) =
        (folder.read("samples/lambda.fa"), folder.run(&format!("{job} samples/lambda.fa")).ok());
    assert!(!expected.is_empty());
    for fault in IN_SELF_TEST.into_iter().chain(AT_WORK) {
        let [out, log] = ["out", "log"].map(|name| std::fs::File::create(folder.path(name)).unwrap());
        let mut command = failing(&folder, fault, FOREVER, &format!("{job} --engine auto --device 0"));
        let mut child = command.stdin(Stdio::piped()).stdout(out).stderr(log).spawn().unwrap();
        let mut copies = 0;
        while folder.read("log").is_empty() {
            child.stdin.as_ref().unwrap().write_all(&genome).expect("the run goes on");
            copies += 1;
        }
        assert!(child.wait().unwrap().success() && folder.path("injected").exists(), "{fault:?}");
        let log = String::from_utf8(folder.read("log")).unwrap();
        assert!(log.starts_with("wuscan: device 0") && log.ends_with("carrying on without it\n"), "{log}");
        assert!(folder.read("out") == expected.repeat(copies).as_bytes(), "{fault:?}");
    }
}

#[test]
fn compute_fails_without_a_file() {
    let folder = folder();
    folder.run("profile -p ACGT samples/lambda.fa -o a.npy").ok();
    for job in ["compute sort a.npy -o out.npy", "compute eval a*2 a=a.npy -o out.npy"] {
        for call in AT_WORK.map(|fault| fault.0) {
            let run = Run::of(&mut failing(&folder, (call, 2), FOREVER, job), b"");
            assert!(
                run.status == Some(2) && !run.stderr.is_empty() && !folder.path("out.npy").exists(),
                "{call}: {run:?}"
            );
        }
    }
}
