//! Every cap holds, and says what it cost.

use crate::common::{BINARY, Folder};
use crate::wire::*;
use crate::{inspect, inspect_with, load, numbered};

const NEEDLE: &str = r#"content:"NEEDLE";"#;

#[test]
fn a_million_half_open_flows_stay_within_the_caps_and_displace_no_real_one() {
    let mut talk = Talk::new();
    let mut capture = pcap(RAW, &talk.say(0, "NEE").packets.drain(..).collect::<Vec<_>>());
    let mut syn = record(0, &Talk::new().packets[0], 40);
    for source in 0..1_000_000u32 {
        syn[28..32].copy_from_slice(&(0x6400_0000 + source).to_be_bytes());
        capture.extend_from_slice(&syn);
    }
    capture.extend_from_slice(&pcap(RAW, &talk.say(0, "DLE").close())[24..]);
    let folder = Folder::with(&[("flood.pcap", &capture), ("r", numbered(&[NEEDLE]).as_bytes())]);
    // Tracking them all would take twice the limit on the data segment.
    let run = folder.shell(&format!(
        "ulimit -d 300000; {BINARY} rules -r r -j 2 --engine cpu --max-flows 65536 flood.pcap"
    ));
    assert_eq!((run.status, run.stdout.lines().count()), (Some(0), 1), "{run:?}");
    assert!(run.stderr.contains("flows forgotten early at --max-flows: 934465"), "{run:?}");
}

#[test]
fn waiting_segments_are_inspected_when_memory_runs_out() {
    let packets = Talk::new().skip(0, 1).say(0, "NEEDLE").say(0, [b'.'; 50_000]).packets.clone();
    let outcome = inspect_with(&load(&numbered(&[NEEDLE])), &pcap(RAW, &packets), |it| {
        it.capture.stream_memory = 2 << 20
    });
    assert_eq!((outcome.sids(), outcome.warned("holes in TCP streams")), (vec![1], 1));
    assert!(outcome.alerts()[0].0 < packets.len() as u64);
}

#[test]
fn streams_are_evicted_at_their_cap_whatever_the_threads() {
    let talks = (0..300)
        .map(|port| Talk::open([port, 4000], 1).say(0, [b'.'; 9000]).say(0, "NEEDLE").packets.clone());
    let (rules, capture) = (load(&numbered(&[NEEDLE])), pcap(RAW, &talks.flatten().collect::<Vec<_>>()));
    let [one, five] = [1, 5].map(|threads| {
        inspect_with(&rules, &capture, |it| {
            (it.capture.stream_memory, it.resources.threads) = (1 << 20, threads)
        })
    });
    assert!(one.sids().len() == 300 && one.warned("--stream-memory") > 200);
    assert_eq!((one.json, one.summary.warnings), (five.json, five.summary.warnings));
}

#[test]
fn fragments_are_dropped_at_their_cap() {
    let packet = udp(b"....NEEDLE..");
    let mut packets: Vec<_> = (0..1000).map(|id| fragment(&packet, id, 0..16)).collect();
    packets.push(fragment(&packet, 999, 16..20));
    let outcome = inspect_with(&load(&numbered(&[NEEDLE])), &pcap(RAW, &packets), |it| {
        it.capture.fragment_memory = 10_000
    });
    assert_eq!(
        (outcome.sids(), outcome.warned("--fragment-memory") + outcome.warned("never completed")),
        (vec![1], 999)
    );
}

#[test]
fn runaway_searches_are_stopped_and_counted() {
    let backtracks = r#"content:"a"; content:"a"; within:99; content:"a"; within:99; content:"a"; within:99; byte_test:1,=,0,0,relative;"#;
    let outcome = inspect(
        &[r#"pcre:"/^(a+)+$/";"#, backtracks, r#"content:"a!";"#],
        &[udp(&[&[b'a'; 900][..], b"!"].concat())],
    );
    assert_eq!(
        (outcome.sids(), outcome.warned("--pcre-limit"), outcome.warned("100,000 steps")),
        (vec![3], 1, 1)
    );
}

#[test]
fn a_compression_bomb_is_inspected_up_to_the_cap() {
    let bomb = gzip(&[gzip(b"NEEDLE"), gzip(&[0; 1 << 20]).repeat(10_000)].concat());
    let packets =
        dialogue(&[b"GET / HTTP/1.1\r\n\r\n", &response("Content-Encoding: gzip, gzip\r\n", &bomb)]);
    let outcome = inspect(&[r#"file.data; content:"NEEDLE";"#], &packets);
    assert_eq!((outcome.sids(), outcome.warned("--max-inflate")), (vec![1], 1));
}

#[test]
fn an_endless_header_is_cut_and_left_to_the_stream_rules() {
    let request = [&b"GET /x HTTP/1.1\r\n"[..], &b"A: b\r\n".repeat(100_000), b"NEEDLE"].concat();
    let outcome = inspect(&[r#"http.uri; content:"/x";"#, NEEDLE], &dialogue(&[&request]));
    assert_eq!((outcome.sids(), outcome.warned("256 KiB")), (vec![1, 2], 1));
}

#[test]
fn a_dns_pointer_loop_ends() {
    let outcome = inspect(
        &[r#"dns.query; content:"a";"#],
        &[udp_to(53, &hex("0001 0100 0001 0000 0000 0000 0161 c00c 0001 0001"))],
    );
    assert_eq!((outcome.warned("could not be parsed"), outcome.sids()), (1, vec![]));
}

#[test]
fn what_a_parser_s_caps_leave_out_is_counted() {
    let needle = [r#"file.data; content:"NEEDLE";"#, r#"dce_opnum:1;"#];
    let wrapped = (0..4).fold(b"NEEDLE".to_vec(), |body, _| gzip(&body));
    let layered = response("Content-Encoding: gzip, gzip, gzip, gzip\r\n", &wrapped);
    let part = |depth| format!("Content-Type: multipart/mixed; boundary=b{depth}x\r\n\r\n--b{depth}x\r\n");
    let mail = (0..33).map(part).collect::<String>() + "\r\nNEEDLE\r\n.\r\n";
    let bind = |first: u8| {
        let contexts: Vec<_> = (0..200).map(|id| [&[id, first, 0, 0][..], &[7; 20]].concat()).collect();
        let head = hex("0500 0b03 10000000 dc12 0000 01000000 0010 0010 00000000 c8000000");
        [head, contexts.concat()].concat()
    };
    let cases: [(&[&[u8]], &str, u64); 4] = [
        (&[b"GET / HTTP/1.1\r\n\r\n", &layered], "layers of HTTP compression", 1),
        (&[&b"GET / HTTP/1.1\r\n\r\n".repeat(4100)], "unanswered HTTP requests", 4),
        (
            &[
                b"",
                b"220 m ESMTP\r\n",
                b"EHLO a\r\n",
                b"250 ok\r\n",
                b"DATA\r\n",
                b"354 go\r\n",
                mail.as_bytes(),
            ],
            "nested MIME parts",
            1,
        ),
        (&[&[bind(0), bind(1)].concat()], "DCE/RPC contexts", 144),
    ];
    for (turns, words, count) in cases {
        assert_eq!(inspect(&needle, &dialogue(turns)).warned(words), count);
    }
}

#[test]
fn tunnels_end_at_their_limit() {
    let tunnelled = |depth| (0..depth).fold(udp(b"NEEDLE"), |inner, _| ipv4(CLIENT, SERVER, 4, &inner));
    let outcome = inspect(&[&format!("udp ({NEEDLE})")], &[tunnelled(8), tunnelled(9), tunnelled(2000)]);
    assert_eq!((outcome.alerts(), outcome.warned("8 tunnels")), (vec![(1, 1)], 2));
}
