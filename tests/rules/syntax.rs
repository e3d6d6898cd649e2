//! The three dialects, files as people save them, and what is said about a bad rule.

use wuscan::{Dialect, RuleLoader};

use crate::wire::*;
use crate::{expect, input, inspect_with, load, numbered};

fn sids(text: impl Into<Vec<u8>>, packets: &[Vec<u8>], adjust: impl FnOnce(&mut RuleLoader)) -> Vec<u64> {
    let mut loader = RuleLoader::default();
    loader.strict = true;
    adjust(&mut loader);
    inspect_with(&loader.load([input("rules", text)]).unwrap(), &pcap(RAW, packets), |_| {}).sids()
}

#[test]
fn one_rule_in_each_dialect() {
    let packets = dialogue(&[b"GET /Admin HTTP/1.1\r\nUser-Agent: bot\r\n\r\n"]);
    for text in [
        r#"alert tcp any any -> any any (content:"/admin"; nocase; http_uri; pcre:"/bot/H"; sid:1;)"#,
        r#"alert http any any -> any any (http.uri; content:"/admin"; nocase; http.user_agent; content:"bot"; sid:1;)"#,
        r#"alert tcp any any -> any any (http_uri; content:"/Admin"; sid:1;)"#,
        r#"alert tcp any any -> any 80 (http_uri; content:"/admin",nocase,depth 6; service:http; sid:1;)"#,
        "alert http\n(\n  # why\n  http_header: field user-agent; # (only)\n  /* and */ content:\"bot\", depth 3;\n  sid:1\n)\n",
    ] {
        assert_eq!(sids(text, &packets, |_| {}), [1], "{text}");
    }
}

#[test]
fn dialects_differ_in_meaning() {
    let rules = numbered(&[r#"content:"ab"; isdataat:1,relative;"#, "dsize:3<>9;"]);
    for (dialect, fired) in [(Dialect::Suricata, &[1][..]), (Dialect::Snort2, &[2]), (Dialect::Snort3, &[])] {
        assert_eq!(sids(&rules[..], &[udp(b"abc")], |it| it.dialect = Some(dialect)), fired);
    }
}

#[test]
fn addresses_and_ports() {
    expect(
        &[udp(b"x")],
        &[
            (1, "alert udp $HOME_NET any -> $EXTERNAL_NET 4000 ()"),
            (0, "alert udp $EXTERNAL_NET any -> any any ()"),
            (1, "alert udp 192.0.2.1 4000 <> any any ()"),
            (1, "alert udp [10.0.0.0/8, ![10.1.0.0/16,10.0.0.2]] 1024: -> any [:5000,!80] ()"),
            (0, "alert udp [10.0.0.0/8,!10.0.0.0/255.255.255.0] any -> any any ()"),
            (1, "alert udp 10.0.0.0-10.0.0.3 any -> !2001:db8::/32 any ()"),
            (0, "alert udp any any -> any ![3999:4001] ()"),
        ],
    );
}

#[test]
fn the_callers_variables_win_over_a_files() {
    let text = "ipvar HOME_NET 172.16.0.0/12\nportvar P [4000,$HTTP_PORTS]\nalert udp $HOME_NET any -> $EXTERNAL_NET $P (sid:1;)";
    assert_eq!(sids(text, &[udp(b"x")], |_| {}), [0; 0]);
    for value in ["10.0.0.1", "any"] {
        assert_eq!(
            sids(text, &[udp(b"x")], |it| it.variables = vec![("HOME_NET".into(), value.into())]),
            [1]
        );
    }
}

#[test]
fn files_as_people_save_them() {
    let text = "# caf\u{e9}\r\n\r\nalert udp any any -> any any ( \\\r\n msg:\"a (b); c\"; content:\"\\;\\\"\\\\)#\"; sid:1;) # note\r\n";
    let packets = [udp(b";\"\\)# caf\xe9")];
    let utf16: Vec<u8> =
        "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let latin1 = b"alert udp any any -> any any (content:\"caf\xe9\"; pcre:\"/f\xe9/\"; sid:1;)".to_vec();
    let curly = "ALERT UDP any any -> any any (msg:“a”; CONTENT:“CAF”; NOCASE; sid:1)".into();
    let curly_1252 = b"alert udp any any -> any any (content:\x93caf\x94; sid:1;)".to_vec();
    let (marked, unmarked) = (format!("\u{feff}{text}").into_bytes(), utf16[2..].to_vec());
    let mixed = format!("# ends in LF\n{}", text.replace("\r\n", "\r")).into();
    for bytes in
        [text.into(), mixed, marked, utf16, unmarked, gzip(text.as_bytes()), latin1, curly, curly_1252]
    {
        assert_eq!(sids(bytes, &packets, |_| {}), [1]);
    }
}

#[test]
fn a_bad_rule_is_skipped_whole_and_its_option_named() {
    let nested = format!("alert ip {}any{} any -> any any ()", "[".repeat(5000), "]".repeat(5000));
    for (rule, reason) in [
        ("lua:x.lua;", "unsupported keyword `lua`"),
        (r#"content:"|4|";"#, "option `content`: a hexadecimal byte has only one digit"),
        (r#"content:"abc"; depth:2;"#, "option `depth`: 2 is less"),
        (r#"content:"a"; within:n;"#, "option `within`: `n` is not"),
        (r#"msg:"a"; tls.subject:“a”;"#, "option `tls.subject`: its quotes are curly"),
        ("nocase;", "option `nocase`: no content precedes it"),
        (r#"pcre:"/(/";"#, "option `pcre`: missing closing parenthesis"),
        ("byte_test:9,=,1,0;", "option `byte_test`: it can read at most 8 bytes"),
        ("dsize:many;", "option `dsize`: `many` is not a number"),
        ("threshold:type limit, count 1;", "option `threshold`: it lacks"),
        (r#"flow:to_client; http.uri; content:"a";"#, "both directions"),
        ("alert tcp $NOPE any -> any any ()", "header: the variable $NOPE is not defined"),
        ("alert tcp any 70000 -> any any ()", "header: `70000` is not a port"),
        ("alert tcp !any any -> any any ()", "matches nothing"),
        (&nested, "nest more than 64 deep"),
    ] {
        let set = RuleLoader::default()
            .load([input("local.rules", numbered(&["dsize:1;", rule, "dsize:2;"]))])
            .unwrap();
        let said = set.skipped().iter().map(ToString::to_string).collect::<String>();
        assert!(
            set.loaded() == 2 && said.starts_with("local.rules: line 2: sid 2: ") && said.contains(reason),
            "{said}"
        );
    }
}

#[test]
fn an_unclosed_rule_does_not_swallow_the_next() {
    let text = "alert udp any any -> any any (sid:1;\nalert udp any any -> any any (sid:2;)\n";
    let set = RuleLoader::default().load([input("rules", text)]).unwrap();
    assert_eq!((set.loaded(), set.skipped()[0].sid), (1, Some(1)));
}

#[test]
fn the_higher_revision_wins() {
    let set = load(
        "alert udp any any -> any any (sid:1; rev:1;)\nalert udp any any -> any any (sid:1; rev:2; dsize:9;)",
    );
    assert_eq!(
        (set.skipped()[0].line, inspect_with(&set, &pcap(RAW, &[udp(b"x")]), |_| {}).json),
        (1, String::new())
    );
}
