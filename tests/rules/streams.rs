//! TCP reassembly, and when a stream rule alerts.

use crate::wire::*;
use crate::{expect, inspect, inspect_with, load, numbered};

const NEEDLE: &str = r#"tcp (flow:established,to_server; content:"NEEDLE";)"#;

#[test]
fn the_packet_that_completes_a_match_gets_the_alert() {
    let packets = Talk::new().inject(0, 4, b"LE").inject(0, 0, b"NE").inject(0, 2, b"ED").skip(0, 6).close();
    assert_eq!(inspect(&[NEEDLE], &packets).alerts(), [(6, 1)]);
}

#[test]
fn no_bytes_alert_twice() {
    let packets = Talk::new()
        .say(0, "NEEDLE NEEDLE NEE")
        .inject(0, -17, b"NEEDLE NEEDLE NEE")
        .say(0, "DLE")
        .say(0, "..")
        .close();
    let outcome =
        inspect(&[NEEDLE, r#"tcp-pkt (content:"NEEDLE";)"#, r#"tcp (content:"NEE"; depth:3;)"#], &packets);
    assert_eq!(outcome.alerts(), [(4, 1), (4, 2), (4, 3), (6, 1)]);
}

#[test]
fn nothing_is_matched_across_a_gap() {
    let packets = Talk::new().say(0, "NEE").skip(0, 5).say(0, "DLE and NEEDLE").close();
    let outcome = inspect(&[NEEDLE, r#"tcp (content:"NEEDLE and";)"#], &packets);
    assert_eq!((outcome.sids(), outcome.warned("gaps")), (vec![1], 1));
}

#[test]
fn a_segment_that_comes_after_its_gap_was_accepted_is_still_inspected() {
    let packets = Talk::new().skip(0, 6).say(0, "..").send(1, ACK, b"").inject(0, -8, b"NEEDLE").close();
    assert_eq!(inspect(&[NEEDLE], &packets).sids(), [1]);
}

#[test]
fn data_behind_a_hole_is_inspected_when_the_capture_ends() {
    let packets = Talk::new().say(0, "..").skip(0, 9).say(0, "NEEDLE").packets.clone();
    assert_eq!(inspect(&[NEEDLE], &packets).alerts(), [(5, 1)]);
}

#[test]
fn the_first_of_two_versions_wins() {
    let packets = Talk::new().inject(0, 2, b"GOOD").inject(0, 2, b"EVIL!").say(0, "..").skip(0, 5).close();
    expect(
        &packets,
        &[
            (1, r#"tcp (content:"GOOD!";)"#),
            (0, r#"tcp (content:"EVIL";)"#),
            (1, r#"tcp-pkt (content:"EVIL";)"#),
        ],
    );
}

#[test]
fn forged_resets_and_syns_hide_nothing() {
    for flags in [RST, SYN] {
        let mut talk = Talk::new();
        talk.say(0, "NEE");
        talk.packets.push(talk.segment(0, 77, flags, b""));
        assert_eq!(inspect(&[NEEDLE], &talk.say(0, "DLE").close()).sids(), [1]);
    }
}

#[test]
fn reused_ports_are_a_new_flow() {
    let connection = |seq| Talk::open([40_000, 4000], seq).say(0, "NEEDLE").close();
    let once = r#"tcp (flowbits:isnotset,seen; content:"NEEDLE"; flowbits:set,seen;)"#;
    expect(&[connection(900_000), connection(5)].concat(), &[(2, NEEDLE), (2, once)]);
}

#[test]
fn midstream_flows_find_their_client() {
    let packets = Talk::midstream([40_000, 80], 5).say(1, "hello").say(0, "NEE").say(0, "DLE").close();
    assert_eq!(inspect(&[NEEDLE], &packets).sids(), [1]);
    let strict =
        inspect_with(&load(&numbered(&[NEEDLE])), &pcap(RAW, &packets), |it| it.capture.midstream = false);
    assert_eq!(strict.json, "");
}

#[test]
fn a_negation_waits_for_the_end_of_its_message() {
    let packets = Talk::new()
        .say(0, "GET a ")
        .say(0, "safe")
        .say(1, "ok")
        .say(0, "GET ")
        .say(0, "b")
        .say(1, "ok")
        .close();
    let rules = [r#"tcp (content:"GET"; content:!"safe";)"#, r#"tcp (content:"a "; endswith;)"#];
    assert_eq!(inspect(&rules, &packets).alerts(), [(9, 1)]);
}

#[test]
fn depth_counts_from_a_message_or_a_segment() {
    let packets =
        Talk::new().say(0, "hello").say(1, "hi").say(0, "US").say(0, "ER x\n").say(0, "PASS y\nQUIT").close();
    let rules = ["USER", "PASS", "QUIT"].map(|word| format!(r#"tcp (content:"{word}"; depth:4;)"#));
    expect(&packets, &[(1, &rules[0]), (1, &rules[1]), (0, &rules[2])]);
}

#[test]
fn streams_have_no_depth_limit_and_matches_span_eight_kib() {
    let far = [vec![b'.'; 3 << 20], b"FIRST".to_vec(), vec![b'.'; 8000], b"LAST".to_vec()].concat();
    expect(&dialogue(&[&far]), &[(1, r#"tcp (content:"FIRST"; content:"LAST"; distance:0;)"#)]);
}

#[test]
fn a_flowbit_does_not_reach_back() {
    let rules = [
        (0, r#"tcp (content:"login"; flowbits:set,in; noalert;)"#),
        (1, r#"tcp (flowbits:isset,in; content:"secret";)"#),
    ];
    expect(&dialogue(&[b"secret", b"login", b"other", b"ok", b"secret"]), &rules);
}

#[test]
fn a_pass_rule_lets_the_rest_of_its_stream_through() {
    let rules = [(1, NEEDLE), (0, r#"pass tcp any any -> any any (content:"friend";)"#)];
    expect(&dialogue(&[b"NEEDLE", b"?", b"NEEDLE friend", b"?", b"NEEDLE"]), &rules);
}
