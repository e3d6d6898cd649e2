//! Application protocols and their buffers.

use std::io::Write;

use crate::wire::*;
use crate::{expect, inspect, inspect_with, load, numbered};

const GET: &[u8] = b"GET / HTTP/1.1\r\nHost: a\r\n\r\n";
const IN_FILE: &str = r#"http (file.data; content:"a long NEEDLE";)"#;

/// Checks that each buffer is exactly its value, once.
#[track_caller]
fn expect_buffers(packets: &[Vec<u8>], buffers: &[(&str, &str)]) {
    let bytes = |text: &str| text.bytes().map(|byte| format!("{byte:02x}")).collect::<String>();
    let rules: Vec<_> = buffers
        .iter()
        .map(|(name, value)| format!(r#"{name}; content:"|{}|"; bsize:{};"#, bytes(value), value.len()))
        .collect();
    expect(packets, &rules.iter().map(|rule| (1, &rule[..])).collect::<Vec<_>>());
}

#[test]
fn http_buffers() {
    let headers = "Host:WWW.Example.com\r\nCookie: k=v\r\nAccept: a\r\nX-Y: 1\r\n 2\r\naccept: b\r\nContent-Length: 7\r\n\r\n";
    let request = format!("POST /a/../%62//c?d=%65 HTTP/1.1\r\n{headers}q=a+%21");
    expect_buffers(
        &dialogue(&[request.as_bytes(), &response("Server: s\r\nSet-Cookie: n=1\r\n", b"A  b")]),
        &[
            ("http.method", "POST"),
            ("http.uri", "/b/c?d=e"),
            ("http.uri.raw", "/a/../%62//c?d=%65"),
            ("http.request_line", "POST /a/../%62//c?d=%65 HTTP/1.1"),
            ("http.host", "www.example.com"),
            ("http.host; dotprefix", ".www.example.com"),
            ("http.host.raw", "WWW.Example.com"),
            ("http.cookie", "k=v"),
            ("http.cookie", "n=1"),
            ("http.accept", "a, b"),
            ("http.header", "Host: WWW.Example.com\r\nAccept: a, b\r\nX-Y: 1 2\r\nContent-Length: 7\r\n"),
            ("http.header.raw", headers),
            ("http.header_names", "\r\nHost\r\nCookie\r\nAccept\r\nX-Y\r\nContent-Length\r\n\r\n"),
            ("http.request_header; header_lowercase", "x-y: 1 2"),
            ("http.request_body", "q=a+%21"),
            ("http.request_body; url_decode", "q=a !"),
            ("http.response_line", "HTTP/1.1 200 OK"),
            ("http.stat_code", "200"),
            ("http.stat_msg", "OK"),
            ("http.server", "s"),
            ("http.response_body", "A  b"),
            ("file.data; compress_whitespace; to_lowercase", "a b"),
            ("file.data; strip_whitespace; xor:\"20\"", "aB"),
            ("http.uri; pcrexform:\"=(.*)\"", "e"),
        ],
    );
}

#[test]
fn pipelined_transactions_each_alert() {
    let requests = b"HEAD /x HTTP/1.1\r\n\r\nGET /x HTTP/1.1\r\nUser-Agent: u\r\n\r\nGET /x HTTP/1.1\r\n\r\n";
    let body = response("", b"a long NEEDLE");
    let responses =
        [&b"HTTP/1.1 200 OK\r\nContent-Length: 50\r\n\r\nHTTP/1.1 100 Continue\r\n\r\n"[..], &body, &body]
            .concat();
    expect(
        &dialogue(&[requests, &responses]),
        &[
            (3, r#"http.uri; content:"/x"; urilen:2;"#),
            (0, r#"http.method; content:"HEAD"; http.user_agent; content:"u";"#),
            (1, r#"http.user_agent; content:!"z";"#),
            (2, IN_FILE),
            (2, r#"http.stat_code; content:"200"; fast_pattern; file.data; content:"LE"; endswith;"#),
        ],
    );
}

#[test]
fn bodies_are_decoded() {
    let text = [vec![b'.'; 300_000], b"a long NEEDLE".to_vec()].concat();
    let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    zlib.write_all(&text).unwrap();
    let zlib = zlib.finish().unwrap();
    let chunks: Vec<_> = gzip(&text)
        .chunks(50)
        .map(|it| [format!("{:x};x\r\n", it.len()).as_bytes(), it, b"\r\n"].concat())
        .collect();
    let chunked = b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n\r\n";
    for answer in [
        response("", &text),
        [b"HTTP/1.0 200 OK\r\n\r\n", &text[..]].concat(),
        [&chunked[..], &chunks.concat(), b"0\r\n\r\n"].concat(),
        response(
            "Content-Encoding: gzip\r\n",
            &[gzip(b"sixteen letters."), gzip(b"...a long NEEDLE")].concat(),
        ),
        response("Content-Encoding: gzip, gzip\r\n", &gzip(&gzip(&text))),
        response("Content-Encoding: gzip\r\n", b"not compressed, a long NEEDLE"),
        response("Content-Encoding: deflate\r\n", &zlib),
        response("Content-Encoding: deflate\r\n", &zlib[2..]),
        response("Content-Encoding: zstd\r\n", &zstd::encode_all(&text[..], 1).unwrap()),
        response("Content-Encoding: br\r\n", &[&hex("0b0680")[..], b"a long NEEDLE", &[3]].concat()),
    ] {
        expect(&dialogue(&[GET, &answer]), &[(1, IN_FILE)]);
    }
}

#[test]
fn a_match_may_lie_across_two_windows_of_a_body() {
    for before in [131_072 - 13, 131_072 - 6, 114_688 - 6, 120_000] {
        let body = [vec![b'.'; before], b"a long NEEDLE".to_vec(), vec![b'.'; 200_000]].concat();
        let rules = [
            (1, IN_FILE),
            (0, r#"file.data; content:"NEEDLE"; endswith;"#),
            (0, r#"file.data; pcre:"/^.{0,9}a/";"#),
        ];
        expect(&dialogue(&[GET, &response("", &body)]), &rules);
    }
}

#[test]
fn http_goes_on_after_a_gap_or_nonsense() {
    let answer = response("", b"0123456789 a long NEEDLE");
    let (start, end) = (&answer[..answer.len() - 20], &answer[answer.len() - 14..]);
    let packets =
        Talk::new().say(0, GET).say(1, start).skip(1, 6).say(1, end).say(0, "?!\n").say(0, GET).close();
    let outcome = inspect(&[IN_FILE, r#"http.host; content:"a";"#, r#"content:"?!";"#], &packets);
    assert_eq!((outcome.sids(), outcome.warned("could not be parsed")), (vec![1, 2, 2, 3], 1));
}

#[test]
fn bodies_whose_length_is_misstated_are_still_inspected() {
    let rule = r#"http.method; content:"POST"; http.request_body; content:"id=7"; endswith;"#;
    expect(&dialogue(&[b"POST / HTTP/1.1\r\n\r\nid=7"]), &[(1, rule)]);
    for start in [
        "",
        "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nz\n",
    ] {
        expect(&dialogue(&[GET, format!("{start}it is a long NEEDLE").as_bytes()]), &[(1, IN_FILE)]);
    }
}

#[test]
fn files_in_forms_and_mail() {
    let form =
        "--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a.exe\"\r\n\r\nMZ!\r\n--b--\r\n";
    let post = format!(
        "POST / HTTP/1.1\r\nContent-Type: multipart/form-data; boundary=b\r\nContent-Length: {}\r\n\r\n{form}",
        form.len()
    );
    let mail =
        b"Content-Type: multipart/mixed;\r\n boundary=\"b\"\r\n\r\n--b\r\nContent-Type: a/b; name=a.exe\r\n\
        Content-Transfer-Encoding: base64\r\n\r\nTV\r\noh\r\n--b--\r\n.\r\n";
    for packets in [
        dialogue(&[post.as_bytes()]),
        dialogue(&[b"", b"220 hi\r\n", b"EHLO x\r\n", b"250 ok\r\n", b"DATA\r\n", b"354 go\r\n", mail]),
        dialogue(&[b"", b"+OK hi\r\n", b"RETR 1\r\n", &[b"+OK\r\n", &mail[..]].concat()]),
    ] {
        expect_buffers(&packets, &[("file.data", "MZ!"), ("file.name", "a.exe")]);
    }
}

#[test]
fn dns_on_any_port_and_over_tcp() {
    let query = dns_query("www.Evil.example");
    let rule = r#"dns (dns.query; dotprefix; content:".evil.example"; nocase; endswith; dns.opcode:0;)"#;
    expect(
        &[udp_to(53, &query), udp_to(9953, &query), udp_to(53, &dns_query("notevil.example"))],
        &[(2, rule)],
    );
    expect(&dialogue(&[&vector(2, &query).repeat(2)]), &[(2, rule)]);
}

#[test]
fn tls_handshakes_across_records() {
    let records = |bytes: &[u8]| bytes.chunks(40).flat_map(|piece| tls_record(22, piece)).collect::<Vec<_>>();
    let (hello, flight) = (records(&client_hello("site.example")), records(&server_flight()));
    for turns in [
        &[&hello[..], &flight][..],
        &[b"CONNECT a:443 HTTP/1.1\r\n\r\n", b"HTTP/1.1 200 OK\r\n\r\n", &hello, &flight],
        &[b"EHLO x\r\n", b"250 ok\r\n", b"STARTTLS\r\n", b"220 go\r\n", &hello, &flight],
    ] {
        expect_buffers(
            &dialogue(turns),
            &[
                ("tls.sni", "site.example"),
                ("ja3.string", "771,49195-49199,0-10-11,29,0"),
                ("ja3.hash", "bb7d63d780f9dd2bcbc5a94292ddb276"),
                ("ja3s.string", "771,49199,65281"),
                ("tls.cert_subject", "C=FR, CN=leaf.example"),
                ("tls.cert_issuer", "O=Test CA"),
                ("tls.version:1.2; ssl_state:server_hello; tls.cert_chain_len:1; tls.cert_serial", "00:AB"),
            ],
        );
    }
}

#[test]
fn ciphertext_is_searched_only_on_request() {
    let (hello, data) = (tls_record(22, &client_hello("a")), tls_record(23, b"NEEDLE"));
    let (rule, packets) =
        (r#"content:"NEEDLE";"#, dialogue(&[&hello, &tls_record(22, &server_flight()), &data]));
    expect(&packets, &[(0, rule)]);
    expect(&dialogue(&[&data]), &[(1, rule)]);
    assert_eq!(
        inspect_with(&load(&numbered(&[rule])), &pcap(RAW, &packets), |it| it.inspect_encrypted = true)
            .sids(),
        [1]
    );
}

#[test]
fn protocols_are_told_on_any_port() {
    let smb = hex("00000010 ff534d42 72000000 00000000 00000000");
    let openings: [(&str, &[u8]); 6] = [
        ("http", GET),
        ("ssh", b"SSH-2.0-Test_1\r\n"),
        ("ftp", b"USER anonymous\r\n"),
        ("smtp", b"EHLO example.org\r\n"),
        ("smb", &smb),
        ("tls", &tls_record(22, &client_hello("a"))),
    ];
    let rules = openings.map(|(name, _)| format!("app-layer-protocol:{name}; flow:to_server;"));
    for (sid, (_, opening)) in (1..).zip(openings) {
        assert_eq!(inspect(&rules.each_ref().map(String::as_str), &dialogue(&[opening])).sids(), [sid]);
    }
    expect_buffers(&dialogue(&[openings[1].1]), &[("ssh.proto", "2.0"), ("ssh.software", "Test_1")]);
    expect_buffers(
        &[udp(b"INVITE sip:a@b SIP/2.0\r\nVia: x\r\n\r\n")],
        &[("sip_method:invite; sip.uri", "sip:a@b")],
    );
}

#[test]
fn dcerpc_calls_directly_and_through_smb() {
    let bind = hex(
        "05000b03 10000000 2c00 0000 01000000 0000000000000000 01000000 0700 0000 78563412 3412 cdab ef000123456789ab",
    );
    let mut bind = [bind, hex("0100 0000")].concat();
    bind[8] = bind.len() as u8;
    let call = hex("05000003 10000000 1c00 0000 02000000 00000000 0700 0900 01020000");
    let write = |data: &[u8]| {
        let mut header = [hex("fe534d42"), vec![0; 108]].concat();
        (header[12], header[66], header[68]) = (9, 112, data.len() as u8);
        vector(4, &[&header, data].concat())
    };
    for turns in [[bind.clone(), call.clone()].concat(), [write(&bind), write(&call)].concat()] {
        expect(
            &dialogue(&[&turns]),
            &[
                (
                    1,
                    "dce_iface:12345678-1234-abcd-ef00-0123456789ab,=1; dce_opnum:2,8-9; dce_stub_data; byte_test:4,=,513,0,dce;",
                ),
                (0, "dce_iface:12345678-1234-abcd-ef00-0123456789ac;"),
                (0, "dce_opnum:7;"),
            ],
        );
    }
}
