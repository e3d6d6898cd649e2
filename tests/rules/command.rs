//! The command line.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::common::{Folder, bundled};
use crate::wire::*;

const RULE: &str = r#"alert udp any any -> any any (msg:"A \"find\""; content:"NEEDLE"; classtype:bad-unknown;
    metadata:tag a, tag b; sid:7; rev:2;)"#;

fn folder() -> Folder {
    let (hit, miss) = (pcap(RAW, &[udp(b"-"), udp(b"NEEDLE")]), pcap(RAW, &[udp(b"-")]));
    let odd = format!("{RULE}\nalert ip any any -> any any (lua:x; sid:8;)");
    Folder::with(&[
        ("r", RULE.as_bytes()),
        ("odd", odd.as_bytes()),
        ("hit", &hit),
        ("miss", &miss),
        ("cut", &hit[..hit.len() - 1]),
    ])
}

#[test]
fn the_sample_fires_every_example_rule_that_alerts() {
    let folder = Folder::new();
    let mut command = folder.command("rules --strict --format count -r");
    let counts = crate::common::Run::of(
        command.args(["patterns/example.rules", "samples/example.pcap"].map(bundled)),
        b"",
    )
    .ok();
    let fired: Vec<_> = counts
        .lines()
        .skip(1)
        .map(|row| row.split('\t').skip(1).take(2).collect::<Vec<_>>().join(":"))
        .collect();
    assert_eq!(fired, [1, 2, 3, 5, 6, 7, 8, 9].map(|sid| format!("100000{sid}:1")));
}

#[test]
fn the_three_formats() {
    let folder = folder();
    assert_eq!(
        folder.run("rules -r r hit").ok(),
        "11/14/2023-22:13:20.000000  [**] [1:7:2] A \"find\" [**] [Classification: Potentially Bad Traffic] \
         [Priority: 2] {UDP} 10.0.0.1:40000 -> 192.0.2.1:4000\n"
    );
    assert_eq!(
        folder.run("rules -r r --format count hit miss").ok(),
        "file\tsid\tcount\tmsg\nhit\t7\t1\tA \"find\"\n"
    );
    let mut alert: Value = serde_json::from_str(&folder.run("rules -r r --format json hit").ok()).unwrap();
    assert!(alert.as_object_mut().unwrap().remove("flow_id").unwrap().is_u64());
    let expected = json!({
        "timestamp": "2023-11-14T22:13:20.000000+0000", "pcap_cnt": 2, "event_type": "alert", "proto": "UDP",
        "src_ip": "10.0.0.1", "src_port": 40000, "dest_ip": "192.0.2.1", "dest_port": 4000,
        "alert": {
            "action": "allowed", "gid": 1, "signature_id": 7, "rev": 2, "signature": "A \"find\"",
            "category": "Potentially Bad Traffic", "severity": 2, "metadata": {"tag": ["a", "b"]},
        },
        "app_proto": "failed", "direction": "to_server", "pcap_filename": "hit",
    });
    assert_eq!(alert, expected);
}

#[test]
fn exit_statuses() {
    let folder = folder();
    assert_eq!(
        ["hit", "miss"].map(|file| folder.run(&format!("rules -q -r r {file}")).status),
        [Some(0), Some(1)]
    );
    folder.run("rules -r r -o out cut hit").failed_with(&["cut: packet 2"]);
    assert_eq!(folder.read("out").iter().filter(|&&byte| byte == b'\n').count(), 1);
    folder.run("rules -r r absent").failed_with(&["absent"]);
    folder.run("rules -r absent hit").failed_with(&["absent"]);
    folder.run("rules -r hit hit").failed_with(&["hit: it is not a text file"]);
    folder.run("rules -r r --var HOME_NET=10.0.0.0/33 hit").failed_with(&["HOME_NET", "10.0.0.0/33"]);
    folder.run("rules -r odd --strict hit").failed_with(&["odd: line 3: sid 8: unsupported keyword `lua`"]);
}

#[test]
fn skipped_rules_are_summarised_and_listed() {
    let folder = folder();
    let run = folder.run("rules -r odd hit");
    assert!(
        run.status == Some(0)
            && run.stdout.contains("[1:7:2]")
            && run.stderr.contains("1  unsupported keyword `lua`")
    );
    let report: Value = serde_json::from_str(&folder.run("rules -r odd --check --format json").ok()).unwrap();
    let skipped = json!([{"file": "odd", "line": 3, "sid": 8, "reason": "unsupported keyword `lua`"}]);
    assert_eq!(report, json!({"total": 2, "loaded": 1, "skipped": skipped}));
}

#[test]
fn a_directory_of_rules_may_hold_other_files() {
    let folder = folder();
    folder.write("set/a.rules.gz", gzip(RULE.as_bytes()));
    folder.write("set/LICENSE", "Free to use.");
    folder.write("set/classification.config", "config classification: bad-unknown,Our own words,4");
    assert!(
        folder
            .run("rules --strict -r set hit")
            .ok()
            .contains("[Classification: Our own words] [Priority: 4]")
    );
}

#[test]
fn an_open_pipe_gets_its_alerts_and_a_closed_output_ends_the_run() {
    let folder = folder();
    let mut child =
        folder.command("rules -r r").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut capture, mut alerts) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    capture.write_all(&pcap(RAW, &[])).unwrap();
    for _ in 0..3 {
        capture.write_all(&record(0, &udp(b"NEEDLE"), 34)).unwrap();
        let mut line = String::new();
        alerts.read_line(&mut line).unwrap();
        assert!(line.contains("[1:7:2]"));
    }
    drop(alerts);
    // Another test's child can hold a copy of the pipe for a moment, so one alert may not be enough.
    while child.try_wait().unwrap().is_none() && capture.write_all(&record(0, &udp(b"NEEDLE"), 34)).is_ok() {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    assert!(child.wait().unwrap().success());
}
