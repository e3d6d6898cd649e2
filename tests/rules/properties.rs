//! Seeded random traffic and rules: what must not change the alerts, does not.

use std::collections::BTreeSet;

use fastrand::Rng;
use wuscan::{EngineChoice, RuleLoader};

use crate::common::bundled;
use crate::wire::*;
use crate::{input, inspect_with, load, numbered};

fn text(random: &mut Rng, len: std::ops::Range<usize>) -> String {
    (0..random.usize(len)).map(|_| char::from(random.choice(*b"aabbcA").unwrap())).collect()
}

/// Sends bytes in random segments that overlap, repeat, come in any order, and may be fragmented.
fn mangle(random: &mut Rng, talk: &mut Talk, side: usize, bytes: &[u8]) {
    let (mut packets, mut at, most) = (Vec::new(), 0, 1 << random.u32(..10));
    while at < bytes.len() {
        let (start, end) = (at - random.usize(..=at.min(3)), bytes.len().min(at + random.usize(1..=most)));
        for _ in 0..random.usize(1..=2) {
            let packet = talk.segment(side, start as i32, ACK, &bytes[start..end]);
            let (len, id) = (packet.len() - 20, (talk.packets.len() + packets.len()) as u16);
            match random.usize(..4) {
                0 => {
                    packets.extend((0..len).step_by(16).map(|at| fragment(&packet, id, at..len.min(at + 16))))
                }
                _ => packets.push(packet),
            }
        }
        at = end;
    }
    if random.bool() {
        random.shuffle(&mut packets);
    }
    talk.packets.extend(packets);
    talk.skip(side, bytes.len());
}

fn fired(outcome: &crate::Outcome) -> BTreeSet<u64> {
    outcome.sids().into_iter().collect()
}

/// A content with its distance and within, where 0 is absent.
struct Link {
    text: String,
    negated: bool,
    distance: usize,
    within: usize,
}

/// Tries every position of every content.
fn chain_matches(chain: &[Link], text: &[u8], cursor: usize) -> bool {
    let Some((link, rest)) = chain.split_first() else { return true };
    let start = cursor + link.distance;
    let end = if link.within > 0 { text.len().min(start + link.within) } else { text.len() };
    let mut ends = (start + link.text.len()..=end).filter(|&end| text[..end].ends_with(link.text.as_bytes()));
    match link.negated {
        true => ends.next().is_none() && chain_matches(rest, text, cursor),
        false => ends.any(|end| chain_matches(rest, text, end)),
    }
}

fn chain(random: &mut Rng) -> (Vec<Link>, String) {
    let mut chain = vec![Link { text: text(random, 2..7), negated: false, distance: 0, within: 0 }];
    let mut rule = format!(r#"content:"{}";"#, chain[0].text);
    for _ in 0..random.usize(..3) {
        let (text, negated, distance) = (text(random, 1..5), random.usize(..3) == 0, random.usize(..4));
        let within = if random.bool() { text.len() + random.usize(..6) } else { 0 };
        rule += &format!(r#" content:{}"{text}"; distance:{distance};"#, if negated { "!" } else { "" });
        rule += &if within > 0 { format!(" within:{within};") } else { String::new() };
        chain.push(Link { text, negated, distance, within });
    }
    (chain, rule)
}

#[test]
fn however_a_stream_is_cut_the_rules_that_match_its_text_fire() {
    for seed in 0..150 {
        let random = &mut Rng::with_seed(seed);
        let (message, (chains, rules)): (_, (Vec<_>, Vec<_>)) =
            (text(random, 1..300), (0..40).map(|_| chain(random)).unzip());
        let expected: BTreeSet<_> = (1..)
            .zip(&chains)
            .filter(|(_, it)| chain_matches(it, message.as_bytes(), 0))
            .map(|it| it.0)
            .collect();
        let rules = load(&numbered(&rules.iter().map(String::as_str).collect::<Vec<_>>()));
        // Half of the streams wrap their sequence numbers.
        let mut talk = Talk::open(
            [40_000, 4000],
            if random.bool() { u32::MAX - random.u32(..200) } else { random.u32(..) },
        );
        mangle(random, &mut talk, 0, message.as_bytes());
        let stream_only = |packets: &[Vec<u8>]| fired(&inspect_with(&rules, &pcap(RAW, packets), |_| {}));
        assert_eq!(stream_only(&talk.close()), expected, "seed {seed}");
        assert_eq!(stream_only(&[udp(message.as_bytes())]), expected, "seed {seed}");
    }
}

/// The turns of an HTTP, TLS, DNS or nameless conversation.
fn conversation(random: &mut Rng, kind: usize) -> Vec<Vec<u8>> {
    let exchange = |random: &mut Rng| {
        let [path, host, agent] = [(); 3].map(|()| text(random, 1..20));
        let (form, longest) = (text(random, 0..40), if random.usize(..20) == 0 { 30_000 } else { 200 });
        let page = text(random, 0..longest);
        let head = format!(
            "POST /{path} HTTP/1.1\r\nHost: {host}\r\nUser-Agent: {agent}\r\nContent-Length: {}\r\n\r\n",
            form.len()
        );
        let answer = match random.bool() {
            true => response("Content-Encoding: gzip\r\n", &gzip(page.as_bytes())),
            false => response("", page.as_bytes()),
        };
        [(head + &form).into_bytes(), answer]
    };
    match kind % 4 {
        0 => (0..3).flat_map(|_| exchange(random)).collect(),
        1 => vec![tls_record(22, &client_hello(&text(random, 5..30))), tls_record(22, &server_flight())],
        2 => vec![[(); 2].map(|()| vector(2, &dns_query(&text(random, 5..30)))).concat()],
        _ => (0..4).map(|_| text(random, 1..200).into_bytes()).collect(),
    }
}

const BUFFERS: [&str; 9] = [
    "http.uri;",
    "http.host; dotprefix;",
    "http.header;",
    "http.request_body;",
    "file.data;",
    "file.data;",
    "file.data; strip_whitespace;",
    "tls.sni;",
    "dns.query;",
];

#[test]
fn however_a_conversation_is_cut_its_buffers_are_the_same() {
    for seed in 0..60 {
        let random = &mut Rng::with_seed(seed);
        let rules: Vec<_> =
            BUFFERS.iter().cycle().take(60).map(|buffer| format!("{buffer} {}", chain(random).1)).collect();
        let rules = load(&numbered(&rules.iter().map(String::as_str).collect::<Vec<_>>()));
        let (turns, mut talk) = (conversation(random, seed as usize % 3), Talk::new());
        turns.iter().enumerate().for_each(|(turn, bytes)| mangle(random, &mut talk, turn % 2, bytes));
        let whole = dialogue(&turns.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let [whole, cut] =
            [whole, talk.close()].map(|packets| inspect_with(&rules, &pcap(RAW, &packets), |_| {}).sids());
        assert_eq!(cut, whole, "seed {seed}");
    }
}

/// Rules of every kind, and interleaved flows that lose some packets.
fn scenario(seed: u64) -> (String, Vec<u8>) {
    let random = &mut Rng::with_seed(seed);
    let extras = [
        "",
        "",
        "",
        "nocase;",
        "endswith;",
        "dsize:>20;",
        "flow:to_client;",
        r#"pcre:"/^a+b/R";"#,
        "isdataat:!9,relative;",
        "flowbits:set,x;",
        "flowbits:toggle,x;",
        "flowbits:isset,x;",
        "flowbits:isnotset,x;",
        "byte_test:1,=,97,2;",
        "threshold:type both, track by_src, count 2, seconds 5;",
        r#"http.method; content:"POST";"#,
        r#"pkt_data; content:"abab";"#,
        r#"content:"ab"; offset:3; depth:9;"#,
        r#"content:"aabbaab";"#,
    ];
    let rule = |random: &mut Rng| {
        let buffer = if random.bool() { random.choice(BUFFERS).unwrap() } else { "" };
        let first = match random.usize(..5) {
            0 => format!(r#"content:"{}"; depth:{};"#, text(random, 2..5), random.usize(5..90)),
            1 => format!(r#"content:"{}";"#, text(random, 7..9)),
            _ => chain(random).1,
        };
        let protocol = random.choice(["ip", "tcp", "tcp", "tcp-pkt", "http", "udp"]).unwrap();
        format!("{protocol} ({buffer} {first} {})", random.choice(extras).unwrap())
    };
    let rules: Vec<_> = (0..150).map(|_| rule(random)).collect();
    let mut flows: Vec<_> = (0..12)
        .map(|flow| {
            let mut talk = Talk::open([40_000 + flow, 80], random.u32(..));
            for (turn, bytes) in conversation(random, flow.into()).iter().enumerate() {
                if bytes.len() < 1000 {
                    mangle(random, &mut talk, turn % 2, bytes)
                } else {
                    _ = talk.say(turn % 2, bytes)
                }
            }
            talk.packets.push(udp_to(53 + flow % 2, &dns_query(&text(random, 5..60))));
            (if random.bool() { talk.close() } else { talk.packets }).into_iter()
        })
        .collect();
    let mut packets = Vec::new();
    while !flows.is_empty() {
        let index = random.usize(..flows.len());
        match flows[index].next() {
            Some(packet) => packets.extend((random.usize(..200) > 0).then_some(packet)),
            None => drop(flows.swap_remove(index)),
        }
    }
    (numbered(&rules.iter().map(String::as_str).collect::<Vec<_>>()), pcap(RAW, &packets))
}

#[test]
fn the_prefilter_changes_nothing() {
    for seed in 0..40 {
        let (rules, capture) = scenario(seed);
        let rules = RuleLoader::default().load([input("rules", rules)]).unwrap();
        let [with, without] = [true, false].map(|on| inspect_with(&rules, &capture, |it| it.prefilter = on));
        assert!(fired(&with).len() > 20);
        let differing = with.json.lines().zip(without.json.lines()).find(|(a, b)| a != b);
        assert!(with.json == without.json, "seed {seed}: {differing:#?}");
    }
}

#[test]
fn engines_threads_and_chunk_sizes_change_nothing() {
    for seed in 100..103 {
        let (rules, capture) = scenario(seed);
        let rules = RuleLoader::default().load([input("rules", rules)]).unwrap();
        let run = |(engine, threads, chunk_size)| {
            let outcome = inspect_with(&rules, &capture, |it| {
                (it.resources.engine, it.resources.threads, it.resources.chunk_size) =
                    (engine, threads, chunk_size);
            });
            (outcome.json, outcome.summary.warnings)
        };
        let expected = run((EngineChoice::Cpu, 1, 0));
        assert!(expected.0.lines().count() > 100);
        for setting in [
            (EngineChoice::Cpu, 3, 61),
            (EngineChoice::Auto, 70, 4096),
            (EngineChoice::AhoCorasick, 2, 0),
            (EngineChoice::OpenCl, 2, 30_000),
        ] {
            assert!(run(setting) == expected, "seed {seed}: {setting:?}");
        }
    }
}

#[test]
fn damaged_captures_and_rules_never_panic() {
    let fields = [
        "tls.cert_subject;",
        "ja3.hash;",
        "file.name;",
        "dce_stub_data;",
        "sip.uri;",
        "ssh.proto;",
        "ipopts:any;",
    ];
    let extra =
        numbered(&fields.map(|field| format!(r#"{field} content:"a";"#)).each_ref().map(String::as_str));
    let text = std::fs::read_to_string(bundled("patterns/example.rules")).unwrap() + &extra;
    let example = std::fs::read(bundled("samples/example.pcap")).unwrap();
    let (mut alerts, mut skipped) = (0, 0);
    for seed in 0..150 {
        let random = &mut Rng::with_seed(seed);
        let (mut rules, mut capture) =
            (text.clone().into_bytes(), if seed % 5 == 0 { scenario(seed).1 } else { example.clone() });
        for _ in 0..4 {
            let at = random.usize(..rules.len());
            rules[at] = random.choice(*b"\"\\;:,|()![]$-09 \n\xc3").unwrap();
        }
        // Record headers are spared, or the run would end at the first of them.
        let mut at = 24;
        while at < capture.len() {
            let len = u32::from_le_bytes(capture[at + 8..at + 12].try_into().unwrap()) as usize;
            if random.usize(..4) == 0 {
                capture[at + 16 + random.usize(..len)] =
                    if random.bool() { random.u8(..) } else { random.u8(..4).wrapping_sub(1) };
            }
            at += 16 + len;
        }
        let rules = RuleLoader::default().load([input("rules", rules)]).unwrap();
        skipped += rules.skipped().len();
        alerts += inspect_with(&rules, &capture, |_| {}).summary.found;
    }
    assert!(alerts > 100 && skipped > 100);
}
