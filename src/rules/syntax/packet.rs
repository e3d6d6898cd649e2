//! Keywords on IP, TCP and ICMP headers, and on a flow's protocol.

use super::builder::Builder;
use super::values::{compare, list, negation, unexpected, unquote};
use super::{Dialect, Parsed};
use crate::net::app::{App, tls_stage};
use crate::rules::matching::{Check, Compare, FlagTest, Quantity};

impl Builder<'_> {
    pub(super) fn packet_option(&mut self, name: &str, value: &str) -> Parsed<bool> {
        let snort2 = self.dialect == Dialect::Snort2;
        let number = |quantity| compare(value, false).map(|compare| Check::Number(quantity, compare));
        let check = match name {
            "dsize" => Check::Number(Quantity::PayloadSize, compare(value, snort2)?),
            "ttl" => Check::Number(
                Quantity::Ttl,
                compare(value, self.dialect != Dialect::Suricata && value.contains('-'))?,
            ),
            "tos" => {
                Check::Number(Quantity::Tos, compare(&value.replace("0x", "x").replace('x', "0x"), false)?)
            }
            "id" => number(Quantity::IpId)?,
            "fragoffset" => number(Quantity::FragmentOffset)?,
            "seq" | "tcp.seq" => number(Quantity::Seq)?,
            "ack" | "tcp.ack" => number(Quantity::Ack)?,
            "window" | "tcp.window" => number(Quantity::Window)?,
            "tcp.mss" => number(Quantity::Mss)?,
            "itype" => number(Quantity::IcmpType)?,
            "icode" => number(Quantity::IcmpCode)?,
            "icmp_id" => number(Quantity::IcmpId)?,
            "icmp_seq" => number(Quantity::IcmpSeq)?,
            "icmpv6.mtu" => number(Quantity::IcmpMtu)?,
            "flow.age" => number(Quantity::FlowAge)?,
            "ip_proto" => Check::Number(Quantity::IpProtocol, ip_protocol(value)?),
            "flags" | "tcp.flags" => self.flags(value, Quantity::TcpFlags)?,
            "fragbits" => self.flags(value, Quantity::FragmentBits)?,
            "ipopts" => Check::IpOption(ip_option(value)?),
            "sameip" => Check::SameAddress,
            "stream_size" => return self.stream_size(value).map(|()| true),
            "app-layer-protocol" => {
                let (negated, name) = negation(value);
                let app = App::named(name).map_or_else(|| unexpected(name, "a supported protocol"), Ok)?;
                Check::App { app, negated }
            }
            "tls.version" | "ssl_version" => {
                Check::TlsVersion(list(unquote(value)).map(tls_version).collect::<Parsed<_>>()?)
            }
            "ssl_state" => tls_stages(value)?,
            _ => return Ok(false),
        };
        self.rule.checks.push(check);
        Ok(true)
    }

    fn flags(&self, value: &str, of: Quantity) -> Parsed<Check> {
        let (letters, mut test) =
            (if of == Quantity::TcpFlags { "FSRPAUEC" } else { "MDR" }, FlagTest::Exactly);
        let mut masks = [0, 0];
        for (mask, text) in masks.iter_mut().zip(unquote(value).splitn(2, ',')) {
            for letter in text.to_ascii_uppercase().replace('1', "C").replace('2', "E").chars() {
                match (letter, letters.find(letter)) {
                    (_, Some(bit)) => *mask |= 1 << bit,
                    ('+', _) => test = FlagTest::All,
                    ('*', _) => test = FlagTest::Any,
                    ('!', _) if self.dialect == Dialect::Suricata => test = FlagTest::NotAll,
                    ('!', _) => test = FlagTest::None,
                    ('0' | ' ', _) => {}
                    _ => return unexpected(&letter.to_string(), "a flag"),
                }
            }
        }
        if value.is_empty() {
            unexpected("", "a flag")
        } else {
            Ok(Check::Flags { of, test, bits: masks[0], ignored: masks[1] })
        }
    }

    fn stream_size(&mut self, value: &str) -> Parsed<()> {
        let (side, test) = match list(value).collect::<Vec<_>>()[..] {
            [side, operator, size] => (side, compare(&format!("{operator}{size}"), false)?),
            [side @ ("client" | "server" | "both" | "either"), range] => (side, compare(range, false)?),
            [range, side] => (side, compare(range, false)?),
            [range] => ("either", compare(range, false)?),
            _ => return unexpected(value, "of the form `client,>,100`"),
        };
        let (client, server) =
            (Check::Number(Quantity::ClientSize, test), Check::Number(Quantity::ServerSize, test));
        match side {
            "client" | "to_server" => self.rule.checks.push(client),
            "server" | "to_client" => self.rule.checks.push(server),
            "both" => self.rule.checks.extend([client, server]),
            "either" => self.rule.checks.push(Check::EitherSize(test)),
            _ => return unexpected(side, "`client`, `server`, `both` or `either`"),
        }
        Ok(())
    }
}

fn ip_protocol(value: &str) -> Parsed<Compare> {
    let name = unquote(value).trim_start_matches(['!', '<', '>', '=', ' ']);
    let number = match &name.to_ascii_lowercase()[..] {
        "ip" | "hopopt" => "0",
        "icmp" => "1",
        "igmp" => "2",
        "ggp" => "3",
        "ipencap" | "ip-encap" => "4",
        "tcp" => "6",
        "egp" => "8",
        "udp" => "17",
        "ipv6" => "41",
        "rsvp" => "46",
        "gre" => "47",
        "esp" => "50",
        "ah" => "51",
        "ipv6-icmp" | "icmpv6" => "58",
        "eigrp" => "88",
        "ospf" => "89",
        "pim" => "103",
        "vrrp" => "112",
        "l2tp" => "115",
        "sctp" => "132",
        _ => return compare(value, false),
    };
    compare(&value.replace(name, number), false)
}

fn ip_option(value: &str) -> Parsed<Option<u8>> {
    Ok(Some(match &value.to_ascii_lowercase()[..] {
        "any" => return Ok(None),
        "eol" => 0,
        "nop" => 1,
        "rr" => 7,
        "ts" => 68,
        "sec" => 130,
        "lsrr" => 131,
        "lsrre" => 132,
        "esec" => 133,
        "satid" => 136,
        "ssrr" => 137,
        _ => return unexpected(value, "an IP option"),
    }))
}

fn tls_version(item: &str) -> Parsed<(Compare, bool)> {
    let (negated, name) = negation(item);
    let version = match name.to_ascii_lowercase().trim_start_matches("tls") {
        "sslv2" => 2,
        "sslv3" => 0x300,
        "1.0" => 0x301,
        "1.1" => 0x302,
        "1.2" => 0x303,
        "1.3" => 0x304,
        other => u64::from_str_radix(other.trim_start_matches("0x"), 16)
            .or_else(|_| unexpected(name, "a version"))?,
    };
    // The drafts of TLS 1.3 have higher numbers.
    Ok((Compare::between(version, if version == 0x304 { 0xffff } else { version }), negated))
}

fn tls_stages(value: &str) -> Parsed<Check> {
    let (mut any_of, mut none_of) = (0, 0);
    for (negated, name) in value.split([',', '|']).map(negation) {
        *(if negated { &mut none_of } else { &mut any_of }) |= match name {
            "client_hello" => tls_stage::CLIENT_HELLO,
            "server_hello" => tls_stage::SERVER_HELLO,
            "client_keyx" => tls_stage::CLIENT_KEY_EXCHANGE,
            "server_keyx" => tls_stage::SERVER_KEY_EXCHANGE,
            _ => return unexpected(name, "a supported handshake state"),
        };
    }
    Ok(Check::TlsStage { any_of, none_of })
}
