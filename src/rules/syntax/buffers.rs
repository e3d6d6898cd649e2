//! Keywords that select or transform a buffer, and the older ones that test one directly.

use std::sync::Arc;

use super::builder::{Builder, Target};
use super::values::{compare, content_bytes, list, negation, plain_text, split_word, unexpected, unquote};
use super::{Dialect, Parsed};
use crate::net::app::Field;
use crate::net::protocol;
use crate::rules::matching::{Compare, Content, Op, Pcre, Transform, Value};
use crate::rules::rule::Buffer;

/// The keywords that follow their content, except in Snort 3.
pub(super) fn modifier(name: &str) -> Option<Field> {
    Some(match name.strip_prefix("http_")? {
        "uri" => Field::Uri,
        "raw_uri" => Field::RawUri,
        "method" => Field::Method,
        "header" => Field::Header,
        "raw_header" => Field::RawHeader,
        "cookie" | "raw_cookie" => Field::Cookie,
        "client_body" => Field::RequestBody,
        "server_body" => Field::FileData,
        "stat_code" => Field::StatusCode,
        "stat_msg" => Field::StatusMessage,
        "user_agent" => Field::UserAgent,
        "host" => Field::Host,
        "raw_host" => Field::RawHost,
        _ => return None,
    })
}

/// The keywords that precede their content. Dots and underscores are alike in them.
fn sticky(name: &str) -> Option<Buffer> {
    Some(Buffer::Field(match &name.replace('.', "_")[..] {
        "pkt_data" | "raw_data" => return Some(Buffer::Payload),
        "base64_data" => return Some(Buffer::Base64),
        "ipv4_hdr" => return Some(Buffer::Ipv4Header),
        "ipv6_hdr" => return Some(Buffer::Ipv6Header),
        "tcp_hdr" => return Some(Buffer::TransportHeader(protocol::TCP)),
        "udp_hdr" => return Some(Buffer::TransportHeader(protocol::UDP)),
        "icmpv4_hdr" => return Some(Buffer::TransportHeader(protocol::ICMP)),
        "icmpv6_hdr" => return Some(Buffer::TransportHeader(protocol::ICMPV6)),
        "http_uri_raw" => Field::RawUri,
        "http_header_raw" => Field::RawHeader,
        "http_host_raw" => Field::RawHost,
        "http_request_line" | "http_raw_request" => Field::RequestLine,
        "http_response_line" | "http_raw_status" => Field::ResponseLine,
        "http_referer" => Field::Referer,
        "http_accept" => Field::Accept,
        "http_accept_enc" => Field::AcceptEncoding,
        "http_accept_lang" => Field::AcceptLanguage,
        "http_request_body" => Field::RequestBody,
        "http_response_body" | "file_data" => Field::FileData,
        "http_server" => Field::Server,
        "http_location" => Field::Location,
        "http_protocol" | "http_version" => Field::Protocol,
        "http_start" => Field::Start,
        "http_header_names" => Field::HeaderNames,
        "http_request_header" | "http_response_header" => Field::HeaderLine,
        "http_connection" => Field::Connection,
        "http_content_type" => Field::ContentType,
        "http_content_len" => Field::ContentLength,
        "file_name" => Field::FileName,
        "dns_query" => Field::DnsQuery,
        "tls_sni" => Field::Sni,
        "ja3_hash" => Field::Ja3Hash,
        "ja3_string" => Field::Ja3String,
        "ja3s_hash" => Field::Ja3sHash,
        "ja3s_string" => Field::Ja3sString,
        "tls_random" => Field::TlsRandom,
        "tls_random_time" => Field::TlsRandomTime,
        "tls_random_bytes" => Field::TlsRandomBytes,
        "tls_certs" => Field::Certificate,
        "tls_cert_subject" => Field::Subject,
        "tls_cert_issuer" => Field::Issuer,
        "tls_cert_serial" => Field::Serial,
        "tls_cert_fingerprint" => Field::Fingerprint,
        "ssh_proto" => Field::SshProtocol,
        "ssh_software" => Field::SshSoftware,
        "sip_method" => Field::SipMethod,
        "sip_uri" => Field::SipUri,
        "sip_request_line" => Field::SipRequestLine,
        "sip_stat_code" => Field::SipStatusCode,
        "sip_stat_msg" => Field::SipStatusMessage,
        "sip_response_line" => Field::SipResponseLine,
        "sip_protocol" => Field::SipProtocol,
        "sip_header" => Field::SipHeader,
        "sip_body" => Field::SipBody,
        "dce_stub_data" | "dcerpc_stub_data" => Field::DceStub,
        other => modifier(other)?,
    }))
}

impl Builder<'_> {
    pub(super) fn buffer_option(&mut self, name: &str, value: &str) -> Parsed<bool> {
        if !value.is_empty() && self.field_test(name, value)? {
            return Ok(true);
        }
        if let Some(field) = modifier(name).filter(|_| self.dialect != Dialect::Snort3) {
            self.move_content(Buffer::Field(field))?;
        } else if let Some(buffer) = sticky(name) {
            self.select(buffer, value)?;
        } else {
            return self.transform(name, value);
        }
        match name {
            "http.request_header" => self.direct(true)?,
            "http.response_header" | "http.response_body" | "http_server_body" => self.direct(false)?,
            _ => {}
        }
        Ok(true)
    }

    fn select(&mut self, buffer: Buffer, value: &str) -> Parsed<()> {
        let own_cursor = match buffer {
            Buffer::Field(field) => field.repeats(),
            _ => buffer == Buffer::Base64,
        };
        let instance = if own_cursor || self.dialect == Dialect::Snort3 { self.ops.len() + 1 } else { 0 };
        self.target = Target { instance, ..buffer.into() };
        for item in list(value) {
            self.target.transforms.push(match (buffer, split_word(item)) {
                (Buffer::Field(Field::Header | Field::RawHeader), ("field", name)) => {
                    // Only the raw headers have the cookies.
                    self.target.buffer =
                        if name.ends_with("ookie") { Buffer::Field(Field::RawHeader) } else { buffer };
                    Transform::HeaderValue(name.to_owned())
                }
                (Buffer::Field(Field::Uri | Field::RawUri), ("path", "")) => Transform::UriPath,
                (Buffer::Field(Field::Uri | Field::RawUri), ("query", "")) => Transform::UriQuery,
                // A rule sees a message's head and body together anyway.
                (_, ("with_header" | "with_body", "")) => continue,
                _ => return unexpected(item, "a supported argument"),
            });
        }
        Ok(())
    }

    fn transform(&mut self, name: &str, value: &str) -> Parsed<bool> {
        let transform = match name {
            "dotprefix" => Transform::DotPrefix,
            "to_lowercase" => Transform::Lowercase,
            "to_uppercase" => Transform::Uppercase,
            "header_lowercase" => Transform::HeaderLowercase,
            "strip_pseudo_headers" => Transform::StripPseudoHeaders,
            "strip_whitespace" => Transform::StripWhitespace,
            "compress_whitespace" => Transform::CompressWhitespace,
            "url_decode" => Transform::UrlDecode,
            "to_md5" => Transform::Md5,
            "to_sha1" => Transform::Sha1,
            "to_sha256" => Transform::Sha256,
            "xor" => Transform::Xor(content_bytes(&format!("|{}|", unquote(value)))?),
            "pcrexform" => {
                Transform::Capture(Arc::new(Pcre::new(unquote(value), "", false, self.parser.pcre_limit)?))
            }
            _ => return Ok(false),
        };
        if self.target.buffer == Buffer::Payload {
            return Err("no sticky buffer precedes it".into());
        }
        self.target.transforms.push(transform);
        Ok(true)
    }

    /// Keywords whose value is a test on one field.
    fn field_test(&mut self, name: &str, value: &str) -> Parsed<bool> {
        let (negated, text) = negation(value);
        let literal = |bytes: Vec<u8>, nocase: bool, ends_with: bool| {
            let mut content = Content::new(bytes, negated);
            (content.nocase, content.ends_with) = (nocase, ends_with);
            Op::Content(content)
        };
        let words = || list(unquote(text)).map(|word| negation(word).1.as_bytes().to_vec()).collect();
        let plain =
            || Some(plain_text(text).into_bytes()).filter(|bytes| !bytes.is_empty()).ok_or("it is empty");
        let (field, op) = match name {
            "tls.subject" => (Field::Subject, literal(plain()?, false, false)),
            "tls.issuerdn" => (Field::Issuer, literal(plain()?, false, false)),
            "tls.fingerprint" => (Field::Fingerprint, literal(plain()?, true, false)),
            "filename" => (Field::FileName, literal(content_bytes(unquote(text))?, true, false)),
            "fileext" => (Field::FileName, literal([b".", &plain()?[..]].concat(), true, true)),
            "ssh.softwareversion" => {
                (Field::SshSoftware, Op::StartsWithAny { words: vec![plain()?], negated })
            }
            "ssh.protoversion" => {
                let words =
                    if unquote(text) == "2_compat" { vec![b"2".into(), b"1.99".into()] } else { words() };
                (Field::SshProtocol, Op::StartsWithAny { words, negated })
            }
            "sip_method" => (Field::SipMethod, Op::StartsWithAny { words: words(), negated }),
            "sip_stat_code" => (Field::SipStatusCode, Op::StartsWithAny { words: words(), negated }),
            "tls.cert_chain_len" => (Field::ChainLength, Op::Number(vec![compare(value, false)?])),
            "dns.opcode" => (Field::DnsOpcode, Op::Number(vec![compare(value, false)?])),
            "dce_opnum" | "dcerpc.opnum" => {
                let ranges = unquote(value).split([',', ' ']).filter(|range| !range.is_empty());
                (
                    Field::DceOperation,
                    Op::Number(ranges.map(|range| compare(range, true)).collect::<Parsed<_>>()?),
                )
            }
            "dce_iface" | "dcerpc.iface" => (Field::DceInterface, self.interface(value)?),
            _ => return Ok(false),
        };
        self.ops.insert(0, (Buffer::Field(field).into(), op));
        Ok(true)
    }

    /// Adds the test of a DCE/RPC interface's version, and gives that of its UUID.
    fn interface(&mut self, value: &str) -> Parsed<Op> {
        let (mut uuid, mut version) = (Vec::new(), Compare::between(0, u64::MAX));
        for item in
            list(value).map(|item| item.trim_start_matches("uuid").trim_start_matches("version").trim())
        {
            match item {
                "any_frag" => {}
                _ if uuid.is_empty() => uuid = content_bytes(&format!("|{}|", item.replace('-', "")))?,
                _ => version = compare(item, false)?,
            }
        }
        if uuid.len() != 16 {
            return unexpected(value, "a UUID");
        }
        self.ops.insert(0, (Buffer::Field(Field::DceInterface).into(), Op::Number(vec![version])));
        let mut content = Content::new(uuid, false);
        content.span = Some(Value::Fixed(16));
        Ok(Op::Content(content))
    }
}
