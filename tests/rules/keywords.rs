//! What each packet and payload keyword matches.

use crate::wire::*;
use crate::{expect, inspect_with, load, numbered};

#[test]
fn content_and_its_modifiers() {
    expect(
        &[udp(b"AAxAA.BB\x00\xffend")],
        &[
            (1, r#"content:"aaXaa"; nocase;"#),
            (0, r#"content:"aaXaa";"#),
            (1, r#"content:"BB|00 ff|e";"#),
            (1, r#"content:"BB"; offset:6; depth:2;"#),
            (0, r#"content:"BB"; offset:5; depth:2;"#),
            (0, r#"content:"BB"; offset:7;"#),
            (1, r#"content:"AA"; content:"BB"; distance:1; within:2;"#),
            (0, r#"content:"AA"; content:"BB"; within:2;"#),
            (1, r#"content:"BB"; content:"x"; distance:-6; within:1;"#),
            (1, r#"content:"AA"; content:!"x"; within:1;"#),
            (0, r#"content:!"end";"#),
            (1, r#"content:"AAx"; startswith; content:"end"; endswith;"#),
            (0, r#"content:"BB"; endswith;"#),
            (1, r#"content:!"BB"; endswith;"#),
            (1, r#"content:"x"; fast_pattern; content:"end";"#),
            (1, r#"content:"en"; isdataat:1,relative; isdataat:!2,relative;"#),
            (1, "isdataat:12; isdataat:!13; dsize:13; bsize:12<>14;"),
        ],
    );
}

#[test]
fn pcre_and_its_flags() {
    expect(
        &[udp(b"one\nTwo 12 two 34\n")],
        &[
            (1, r#"pcre:"/^two/mi";"#),
            (0, r#"pcre:"/^two/i";"#),
            (1, r#"pcre:"/one.Two/s";"#),
            (1, r#"pcre:"/T w o/x";"#),
            (0, r#"pcre:"/Two/A";"#),
            (1, r#"pcre:"/34$/";"#),
            (0, r#"pcre:"/34$/E";"#),
            (1, r#"pcre:"/T.+o/G"; content:" 12"; within:3;"#),
            (1, r#"content:"wo "; pcre:"/^34/R";"#),
            (1, r#"pcre:"/wo /"; content:"34"; within:2;"#),
            (1, r#"pcre:!"/three/"; pcre:"/(w)o.*\1o/";"#),
        ],
    );
}

#[test]
fn numbers_in_the_payload() {
    expect(
        &[udp(b"\x00\x03abc\x02\x00xy0x1F 017 Z")],
        &[
            (1, "byte_test:2,=,3,0; byte_test:2,=,0x300,0,little;"),
            (1, "byte_test:1,&,2,1; byte_test:1,!&,4,1; byte_test:1,>=,3,1; byte_test:1,!=,4,1;"),
            (1, "byte_test:1,=,6,2,bitmask 0xf0;"),
            (
                1,
                "byte_test:4,=,31,9,string,hex; byte_test:3,=,15,14,string,oct; byte_test:3,=,17,14,string,dec;",
            ),
            (0, "byte_test:2,>,0,18;"),
            (1, r#"byte_jump:2,0; content:"|02|"; within:1;"#),
            (1, r#"byte_jump:2,0,align; content:"|00|x"; within:2;"#),
            (1, r#"byte_jump:2,0,from_beginning,multiplier 2,post_offset 1; content:"xy"; within:2;"#),
            (1, r#"byte_jump:0,0,from_end,post_offset -1; content:"Z"; within:1;"#),
            (0, "byte_jump:2,2;"),
            (1, r#"byte_extract:2,0,len; content:"|02|"; distance:len; within:1;"#),
            (1, r#"content:"c"; byte_extract:2,0,len,relative,little; content:"xy"; within:len;"#),
            (1, "byte_math:bytes 2, offset 0, oper *, rvalue 33, result n; byte_test:1,=,n,4;"),
            (0, "byte_extract:1,0,zero; byte_math:bytes 1, offset 1, oper /, rvalue zero, result n;"),
        ],
    );
}

#[test]
fn decoders() {
    expect(
        &[udp(b"auth=c2VjcmV0&PORT 10,0,0,9,4,1 \x30\x84\x00\x01\x00\x00")],
        &[
            (1, r#"content:"auth="; base64_decode:relative; base64_data; content:"secret"; bsize:6;"#),
            (0, r#"content:"auth="; base64_decode:bytes 4,relative; base64_data; content:"secr";"#),
            (1, r#"content:"PORT"; ftpbounce;"#),
            (1, r#"content:",1 "; asn1:oversize_length 65535, relative_offset 0;"#),
            (0, r#"content:",1 "; asn1:oversize_length 65536, relative_offset 0;"#),
        ],
    );
}

#[test]
fn header_keywords() {
    let mut syn = Talk::new().segment(0, -1, SYN | 0x40, b"");
    syn.extend(hex("0204 05b4"));
    (syn[1], syn[3], syn[6], syn[32]) = (0x10, 44, 0x40, 0x60);
    let mut ping = ipv4(SERVER, SERVER, 1, &hex("0703 0400  0800 0000 0102 0009"));
    ping[0] = 0x46;
    expect(
        &[syn, ping, ipv6(58, &hex("0200 0000 00000500"))],
        &[
            (0, "flags:S;"),
            (1, "flags:S,12; flags:+S; flags:*SF; flags:!A; flow:not_established,to_server;"),
            (1, "seq:1000; window:65535; tcp.mss:1460; tos:16; fragbits:D;"),
            (3, "ttl:>63; ttl:60-70;"),
            (2, "id:7;"),
            (2, "ip_proto:!tcp;"),
            (1, "icmp (itype:8; icode:<1; icmp_id:258; icmp_seq:9; sameip; ipopts:rr;)"),
            (0, "ipopts:lsrr;"),
            (1, "icmp (itype:2; icmpv6.mtu:1280;)"),
            (1, r#"tcp.hdr; content:"|02 04|"; offset:20; ipv4.hdr; bsize:20;"#),
        ],
    );
}

#[test]
fn flow_state() {
    expect(
        &[udp(b"a"), udp(b"b"), udp(b"ab"), udp(b"c"), udp(b"b"), udp_to(9, b"b")],
        &[
            (2, r#"content:"b"; flowbits:isset,x;"#),
            (0, r#"content:"a"; flowbits:set,x; flowint:n,+,1; flowbits:noalert;"#),
            (1, r#"content:"c"; flowbits:toggle,x;"#),
            (2, r#"content:"b"; flowbits:isnotset,x;"#),
            (2, r#"content:"b"; flowbits:isset,y|x;"#),
            (3, "flowint:n,==,2;"),
            (0, r#"content:"c"; xbits:set,z,track ip_src; noalert;"#),
            (2, r#"content:"b"; xbits:isset,z,track ip_src;"#),
            (2, "dsize:>0; flow:not_established; threshold:type limit, track by_flow, count 1, seconds 9;"),
            (2, "udp ()"),
        ],
    );
}

#[test]
fn rates_run_on_capture_time() {
    let rules =
        ["threshold:type limit,", "threshold:type threshold,", "threshold:type both,", "detection_filter:"]
            .map(|kind| format!("dsize:1; {kind} track by_src, count 2, seconds 10;"));
    let mut capture = pcap(RAW, &[]);
    for (port, seconds) in (1..).zip([0, 1, 2, 3, 4, 20, 21]) {
        capture.extend(record(seconds, &udp_to(port, b"x"), 29));
    }
    let alerts =
        inspect_with(&load(&numbered(&rules.each_ref().map(String::as_str))), &capture, |_| {}).alerts();
    let packets = |sid| alerts.iter().filter(|alert| alert.1 == sid).map(|alert| alert.0).collect::<Vec<_>>();
    assert_eq!([1, 2, 3, 4].map(packets), [vec![1, 2, 6, 7], vec![2, 4, 7], vec![2, 7], vec![3, 4, 5]]);
}
