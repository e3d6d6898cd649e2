//! Pipes that are slow, endless or closed. The waits here are only for giving up.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Duration;

use crate::common::Folder;

/// Sends each input and expects its row before the next is sent.
fn converse(args: &str, exchanges: &[(&[u8], &str)]) {
    let folder = Folder::new();
    let mut child = folder.command(args).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdin, stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let (sender, rows) = std::sync::mpsc::channel();
    std::thread::spawn(move || BufReader::new(stdout).lines().try_for_each(|row| sender.send(row.unwrap())));
    for (input, row) in exchanges {
        stdin.write_all(input).unwrap();
        assert_eq!(rows.recv_timeout(Duration::from_secs(60)).as_deref(), Ok(*row), "{args}");
    }
    drop(stdin);
    assert!(child.wait().unwrap().success());
}

#[test]
fn hits_appear_as_the_input_arrives() {
    for flags in ["-j 1", "-j 3", "--engine opencl"] {
        let args = format!("scan -p GATTACA --format bed {flags}");
        converse(
            &args,
            &[(b">a\nCCGATTACA", "a\t2\t9\tGATTACA\t0\t+"), (b"GAT\nTACA\n", "a\t9\t16\tGATTACA\t0\t+")],
        );
        converse(
            &args,
            &[
                (b"@a\nGATTACA\n+\nIIIIIII\n", "a\t0\t7\tGATTACA\t0\t+"),
                (b"@b\nGATTACA\n+\nIIIIIII\n", "b\t0\t7\tGATTACA\t0\t+"),
            ],
        );
    }
    converse(
        "scan -p ERROR -p a-much-longer-pattern --format bed",
        &[(b"an ERROR\n", "-\t3\t8\tERROR\t0\t+")],
    );
}

#[test]
fn hits_appear_from_a_slow_compressed_pipe() {
    for tool in ["gzip", "bgzip", "zstd"] {
        let folder = Folder::new();
        folder
            .shell(&format!(
                "printf '>a\\nGATTACA\\n' | {tool} -c > a; printf '>b\\nGATTACA\\n' | {tool} -c > b"
            ))
            .ok();
        converse(
            "scan -p GATTACA --format bed",
            &[(&folder.read("a"), "a\t0\t7\tGATTACA\t0\t+"), (&folder.read("b"), "b\t0\t7\tGATTACA\t0\t+")],
        );
    }
}

#[test]
fn a_closed_output_ends_an_endless_run_quietly() {
    let script = "set +o pipefail; yes GATTACA | (timeout 60 wuscan scan -p GATTACA --format bed; echo $? > status) | head -n 1; cat status";
    assert_eq!(Folder::new().shell(script).ok(), "-\t0\t7\tGATTACA\t0\t+\n0\n");
}

#[test]
fn the_run_does_not_wait_for_a_pipe_that_it_no_longer_needs() {
    for (args, input, status) in
        [("scan -q -p GATTACA", "GATTACA\n", 0), ("scan -p GATTACA", "@a\nGATTACA\n+\nII\n", 2)]
    {
        let folder = Folder::new();
        let mut child = folder
            .command(args)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut still_open = child.stdin.take().unwrap();
        still_open.write_all(input.as_bytes()).unwrap();
        let (sender, ended) = std::sync::mpsc::channel();
        std::thread::spawn(move || sender.send(child.wait().unwrap().code()));
        assert_eq!(ended.recv_timeout(Duration::from_secs(60)), Ok(Some(status)), "{args}");
    }
}
