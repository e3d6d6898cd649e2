//! `wuscan scan` on captures.

use crate::common::Folder;
use crate::wire::*;

#[test]
fn rows_name_a_direction_and_count_its_payload() {
    let mut talk = Talk::new();
    talk.say(0, "..NE")
        .inject(0, 2, b"LE")
        .say(1, "NEEDLE")
        .say(0, "ED")
        .inject(0, -6, b"..NEEDLE")
        .skip(0, 2);
    talk.say(0, "NEE").skip(0, 4).say(0, "DLE NEEDLE");
    let tunnelled = ipv4([1, 1, 1, 1], [2, 2, 2, 2], 4, &udp(b"DLE NEEDLE"));
    let capture = pcap(RAW, &[talk.close(), vec![udp(b"NEE"), tunnelled]].concat());
    let folder = Folder::with(&[("a", &capture), ("b", &gzip(&capture))]);
    let expected = "tcp:192.0.2.1:4000>10.0.0.1:40000\t0\t6\tNEEDLE\t0\t+\n\
        tcp:10.0.0.1:40000>192.0.2.1:4000\t2\t8\tNEEDLE\t0\t+\n\
        tcp:10.0.0.1:40000>192.0.2.1:4000\t19\t25\tNEEDLE\t0\t+\n\
        udp:10.0.0.1:40000>192.0.2.1:4000\t7\t13\tNEEDLE\t0\t+\n";
    for options in ["a", "b -j 3 --chunk-size 50", "--input-format pcap --engine opencl a"] {
        let run = folder.run(&format!("scan -p NEEDLE --format bed {options}"));
        assert_eq!((run.status, &run.stdout[..]), (Some(0), expected));
        assert!(run.stderr.contains("gaps in TCP streams"));
    }
    let json = folder.run("scan -p NEEDLE --format json a").stdout;
    assert!(
        json.lines().nth(1).unwrap().ends_with(r#""packet":7,"time":"2023-11-14T22:13:20.000000+0000"}"#)
    );
    assert!(folder.run("scan -p NEEDLE --format count a b").stdout.ends_with("a\tNEEDLE\t4\nb\tNEEDLE\t4\n"));
}

#[test]
fn a_stream_has_the_hits_of_its_text_however_it_is_cut() {
    let mut random = fastrand::Rng::with_seed(1);
    let text: Vec<u8> = (0..3000).map(|_| random.choice(*b"xyz").unwrap()).collect();
    let mut talk = Talk::new();
    text.chunk_by(|_, _| random.usize(..5) > 0).for_each(|piece| _ = talk.say(0, piece));
    let folder = Folder::with(&[("text", &text), ("capture", &pcap(RAW, &talk.close()))]);
    for options in ["", "-m 1", "-e 1", "-e 2"] {
        let [expected, found] = ["text", "capture"].map(|file| {
            let rows = folder.run(&format!("scan -p xyzzy -p zxxyzxy {options} --format bed {file}")).ok();
            let mut rows: Vec<_> =
                rows.lines().map(|row| row.split_once('\t').unwrap().1.to_owned()).collect();
            rows.sort();
            rows
        });
        assert!(expected.len() > 5 && found == expected, "{options}");
    }
}

#[test]
fn a_cut_capture_keeps_its_hits() {
    let capture = pcap(RAW, &[udp(b"NEEDLE"), udp(b"NEEDLE")]);
    let rows = Folder::new()
        .pipe(&capture[..capture.len() - 3], "scan -p NEEDLE --format bed")
        .failed_with(&["packet 2"]);
    assert_eq!(rows.lines().count(), 1);
}
