//! The kernels under a race detector, several devices, and no OpenCL at all.

use crate::cases::letters;
use crate::common::{Folder, Run};

fn folder() -> Folder {
    let random = &mut fastrand::Rng::with_seed(10);
    let genome = letters(random, b"ACGTACGTACGTACGTACGTN", 3000);
    let sampled = |count: usize, len: usize| {
        genome.chunks_exact(genome.len() / count).map(|piece| &piece[..len]).collect::<Vec<_>>().join(&b'\n')
    };
    Folder::with(&[
        ("g.fa", &[&b">g\n"[..], &genome].concat()),
        ("20.txt", &sampled(120, 20)),
        ("100.txt", &sampled(5, 100)),
    ])
}

#[test]
fn oclgrind_finds_no_race_or_bad_access() {
    let folder = folder();
    let jobs = [
        "scan -f 20.txt -p ACG -p NN",
        "scan -f 20.txt -m 3 --pam NG",
        "scan -f 100.txt -e 8",
        "scan -p ACGTAC -e 2 --pam G",
        "scan -f 20.txt -p A --alphabet bytes",
        "scan -f 20.txt -e 1 --alphabet protein",
        "profile -p ACGTN",
        "profile -p ACGTX --alphabet protein",
    ];
    for job in jobs {
        let expected = folder.run(&format!("{job} --engine cpu g.fa")).ok();
        assert!(expected.lines().count() > 2, "{job}");
        assert_eq!(folder.run_under_oclgrind(&format!("{job} --engine opencl -j 1 g.fa")), expected, "{job}");
    }
}

#[test]
fn two_devices_share_one_queue() {
    let folder = folder();
    let job = "scan -f 20.txt -p ACG --chunk-size 20 g.fa";
    let run = Run::of(
        folder
            .command(&format!("{job} --engine opencl --device 0,1 -j 4 --stats"))
            .env("POCL_DEVICES", "pthread pthread"),
        b"",
    );
    assert_eq!(run.stdout, folder.run(job).ok());
    assert!(run.stderr.contains("% device 0") && run.stderr.contains("% device 1"), "{}", run.stderr);
}

#[test]
fn devices_lists_what_passed_its_self_test() {
    assert!(folder().run("devices").ok().contains("self-test passed"));
    folder().run("scan -p ACG --engine opencl --device 99 g.fa").failed_with(&["no device 99"]);
}

#[test]
fn only_the_opencl_engine_needs_opencl() {
    let folder = folder();
    let expected = folder.run("scan -p ACG g.fa").ok();
    // A loader that cannot be opened hides the real one.
    ["broken/libOpenCL.so", "broken/libOpenCL.so.1"].iter().for_each(|name| folder.write(name, ""));
    let missing =
        [("LD_LIBRARY_PATH", "broken", "loader"), ("OCL_ICD_VENDORS", "/nonexistent", "no OpenCL device")];
    for (variable, value, words) in missing {
        let run = |args: &str| {
            Run::of(folder.command(args).env(variable, value).env_remove("OCL_ICD_FILENAMES"), b"")
        };
        assert_eq!(run("scan -p ACG g.fa").ok(), expected);
        assert_eq!(run("scan -p ACG --engine opencl g.fa").failed_with(&[words, "pocl-opencl-icd"]), "");
        assert!(run("devices").ok().contains(words));
    }
}
