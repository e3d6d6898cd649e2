//! File formats, link layers, tunnels and fragments.

use crate::wire::*;
use crate::{expect, inspect, inspect_with, load, numbered};

const NEEDLE: &str = r#"udp (content:"NEEDLE";)"#;

fn run(capture: &[u8]) -> crate::Outcome {
    let rules = load(&numbered(&[NEEDLE]));
    let outcome = inspect_with(&rules, capture, |_| {});
    for chunk_size in [1, 7, 100] {
        let again = inspect_with(&rules, capture, |it| it.resources.chunk_size = chunk_size);
        assert_eq!((&again.json, &again.summary.faults), (&outcome.json, &outcome.summary.faults));
    }
    outcome
}

#[test]
fn pcap_is_read_in_both_byte_orders_and_resolutions() {
    let packet = udp(b"NEEDLE");
    for bytes in [u32::to_le_bytes, u32::to_be_bytes] {
        for (magic, fraction) in [(0xa1b2_c3d4, 250_000), (0xa1b2_3c4d, 250_000_000)] {
            let len = packet.len() as u32;
            let capture = [
                [magic, 0, 0, 0, 65_535, RAW, 86_400, fraction, len, len].map(bytes).concat(),
                packet.clone(),
            ];
            assert!(
                run(&capture.concat()).json.starts_with(r#"{"timestamp":"1970-01-02T00:00:00.250000+0000""#)
            );
        }
    }
}

#[test]
fn pcapng_has_interfaces_and_sections_of_its_own_kind() {
    let (raw, framed) = (udp(b"NEEDLE"), [vec![0; 12], hex("0800"), udp(b"NEEDLE")].concat());
    let mut capture = Vec::new();
    for big in [false, true] {
        let word = if big { u32::to_be_bytes } else { u32::to_le_bytes };
        let halves = |first: u32, second: u32| if big { first << 16 | second } else { second << 16 | first };
        let mut block = |kind: u32, words: &[u32], bytes: &[u8]| {
            let mut body = [words.iter().flat_map(|&it| word(it)).collect(), bytes.to_vec()].concat();
            body.resize(body.len().next_multiple_of(4), 0);
            let len = word(body.len() as u32 + 12);
            capture.extend([&word(kind), &len, &body[..], &len].concat());
        };
        block(0x0a0d_0d0a, &[0x1a2b_3c4d, halves(1, 0), !0, !0], &[]);
        let links = if big { [ETHERNET, RAW] } else { [RAW, ETHERNET] };
        block(1, &[halves(links[0], 0), 0], &[]);
        block(1, &[halves(links[1], 0), 0, halves(9, 1)], &[3]);
        block(0xbad, &[1, 2, 3], &[]);
        let [first, second] = if big { [&framed, &raw] } else { [&raw, &framed] };
        block(6, &[1, 0, 1500, second.len() as u32, second.len() as u32], second);
        block(3, &[first.len() as u32], first);
    }
    let outcome = run(&capture);
    assert_eq!(outcome.alerts(), [(1, 1), (2, 1), (3, 1), (4, 1)]);
    assert_eq!(outcome.json.matches("1970-01-01T00:00:01.500000").count(), 4);
}

#[test]
fn joined_captures_are_one() {
    assert_eq!(run(&pcap(RAW, &[udp(b"NEEDLE")]).repeat(2)).alerts(), [(1, 1), (2, 1)]);
}

#[test]
fn every_link_layer_leads_to_ip() {
    let macs = "020000000002 020000000001";
    for (link, header) in [
        (0, "02000000"),
        (108, "00000002"),
        (1, &format!("{macs} 0800")),
        (1, &format!("{macs} 88a8 0001 8100 0002 8100 0003 0800")),
        (1, &format!("{macs} 8847 00001040 00002140")),
        (1, &format!("{macs} 8847 00002140 00000000 {macs} 0800")),
        (1, &format!("{macs} 8864 1100 0001 0024 0021")),
        (1, &format!("{macs} 0030 aaaa03 000000 0800")),
        (9, "ff03 0021"),
        (9, "21"),
        (51, "1100 0001 0024 0021"),
        (104, "0f00 0800"),
        (113, "0000 0001 0006 0200000000010000 0800"),
        (276, "0800 0000 00000001 0001 00 06 0200000000010000"),
        (228, ""),
    ] {
        let outcome = run(&pcap(link, &[[hex(header), udp(b"NEEDLE")].concat()]));
        assert_eq!((outcome.sids(), outcome.summary.warnings), (vec![1], vec![]), "link {link}: {header}");
    }
}

#[test]
fn tunnels_are_opened_and_alert_once() {
    let inner = udp(b"NEEDLE");
    let outer = |protocol, header: &str| {
        ipv4([1, 1, 1, 1], [2, 2, 2, 2], protocol, &[hex(header), inner.clone()].concat())
    };
    let framed = [vec![0; 12], hex("0800"), inner.clone()].concat();
    for packet in [
        outer(4, ""),
        outer(47, "0000 0800"),
        outer(47, "b000 0800 00000000 00000001 00000002"),
        outer(47, "1000 88be 00000001 1000000000000000 020000000002020000000001 0800"),
        outer(47, "3081 880b 00240001 00000001 00000001 ff03 0021"),
        ipv6(4, &inner),
        udp_to(4789, &[hex("08000000 00000100"), framed.clone()].concat()),
        udp_to(6081, &[hex("00006558 00000100"), framed].concat()),
    ] {
        let outcome = inspect(&[r#"content:"NEEDLE";"#], &[packet]);
        assert_eq!(outcome.sids(), [1]);
        assert!(outcome.json.contains(r#""dest_port":4000"#));
    }
    let nested = (0..12).fold(inner.clone(), |packet, _| ipv4(CLIENT, SERVER, 4, &packet));
    assert_eq!(inspect(&[NEEDLE], &[nested]).warned("tunnels"), 1);
}

#[test]
fn ipv6_extension_headers_and_fragments() {
    let datagram = &udp(b"....NEEDLE....")[20..];
    let extended = ipv6(0, &[&hex("3c00 000000000000 1100 000000000000"), datagram].concat());
    let second = ipv6(44, &[&hex("1100 0010 00000009"), &datagram[16..]].concat());
    let first = ipv6(44, &[&hex("1100 0001 00000009"), &datagram[..16]].concat());
    let rule = r#"alert udp 2001:db8::/32 any -> !10.0.0.0/8 4000 (content:"NEEDLE";)"#;
    assert_eq!(inspect(&[rule], &[extended, second, first]).alerts(), [(1, 1), (3, 1)]);
}

#[test]
fn overlapping_fragments_follow_the_bsd_policy() {
    let (good, evil) = (udp(b"GOODGOODGOODGOOD"), udp(b"EVILEVILEVILEVIL"));
    let rules = [(1, r#"content:"GOODGOODEVILEVIL";"#), (2, "fragbits:M;"), (1, "fragoffset:8;")];
    expect(&[fragment(&good, 1, 0..16), fragment(&evil, 1, 0..16), fragment(&evil, 1, 8..24)], &rules);
}

#[test]
fn a_cut_capture_keeps_its_alerts_and_names_the_packet() {
    let capture = pcap(RAW, &[udp(b"NEEDLE"), udp(b"NEEDLE")]);
    for cut in [1, 30, 40, 49] {
        let outcome = run(&capture[..capture.len() - cut]);
        assert_eq!(outcome.sids(), [1]);
        assert_eq!(outcome.summary.faults[0].to_string(), "capture: packet 2: the capture is cut off");
    }
    assert!(run(&capture[..10]).summary.faults[0].to_string().contains("file header"));
    assert!(run(b"not a capture at all").summary.faults[0].to_string().contains("not a pcap"));
    assert_eq!((run(b"").summary.faults, run(&capture[..24]).summary.faults), (vec![], vec![]));
}

#[test]
fn what_cannot_be_decoded_is_counted() {
    assert_eq!(run(&pcap(147, &[udp(b"NEEDLE"), udp(b"")])).warned("unknown link type 147"), 2);
    let outcome =
        run(&pcap(RAW, &[hex("45"), hex("00112233"), ipv4(CLIENT, SERVER, 6, b"short"), udp(b"NEEDLE")]));
    assert_eq!((outcome.warned("malformed"), outcome.alerts()), (3, vec![(4, 1)]));
    let snapped = run(&[pcap(RAW, &[]), record(0, &udp(b"NEEDLE and more"), 36)].concat());
    assert_eq!((snapped.warned("snap length"), snapped.sids()), (1, vec![1]));
    assert_eq!(run(&pcap(RAW, &[fragment(&udp(b"NEEDLE"), 1, 0..8)])).warned("never completed"), 1);
}
