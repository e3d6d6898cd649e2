//! Tells an application protocol from its first bytes, on any port.

use memchr::memmem;

use super::{dns, http_head};
use crate::net::{Endpoints, Headers, be16, be32, protocol};

macro_rules! apps {
    ($($app:ident $name:literal $($alias:literal)*,)*) => {
        /// An application protocol that can be recognised.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) enum App {
            /// Not recognised so far.
            #[default]
            Unknown,
            $($app,)*
        }

        impl App {
            /// By Suricata's or Snort's name.
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($name $(| $alias)* => Some(Self::$app),)*
                    _ => None,
                }
            }

            pub fn name(self) -> Option<&'static str> {
                match self {
                    Self::Unknown => None,
                    $(Self::$app => Some($name),)*
                }
            }
        }
    };
}

apps! {
    Failed "failed",
    Http "http" "http1",
    Http2 "http2",
    Tls "tls" "ssl",
    Dns "dns",
    Ftp "ftp",
    Smtp "smtp",
    Imap "imap",
    Pop3 "pop3",
    Ssh "ssh",
    Smb "smb" "netbios-ssn",
    Dcerpc "dcerpc",
    Sip "sip",
    Rdp "rdp",
    Rfb "rfb" "vnc",
    Mqtt "mqtt",
    Telnet "telnet",
    Irc "irc",
    Dhcp "dhcp",
    Ntp "ntp",
    Snmp "snmp",
    Tftp "tftp",
    Ssdp "ssdp",
    Kerberos "krb5" "kerberos",
}

impl App {
    pub fn is_known(self) -> bool {
        !matches!(self, Self::Unknown | Self::Failed)
    }
}

/// No protocol needs more than this to be told.
pub(super) const PROBE_BYTES: usize = 1024;

const OPENINGS: [(&[u8], bool, App); 25] = [
    (b"PRI * HTTP/2", true, App::Http2),
    (b"HTTP/", false, App::Http),
    (b"SIP/2.0 ", false, App::Sip),
    (b"SSH-", true, App::Ssh),
    (b"SSH-", false, App::Ssh),
    (b"EHLO", true, App::Smtp),
    (b"HELO", true, App::Smtp),
    (b"MAIL FROM:", true, App::Smtp),
    (b"USER ", true, App::Ftp),
    (b"PASS ", true, App::Ftp),
    (b"PORT ", true, App::Ftp),
    (b"FEAT", true, App::Ftp),
    (b"SYST", true, App::Ftp),
    (b"AUTH TLS", true, App::Ftp),
    (b"AUTH SSL", true, App::Ftp),
    (b"OPTS UTF8", true, App::Ftp),
    (b"NICK ", true, App::Irc),
    (b"CAP LS", true, App::Irc),
    (b"* OK", false, App::Imap),
    (b"+OK ", false, App::Pop3),
    (b"RFB 00", false, App::Rfb),
    (b"\xff\xfd", false, App::Telnet),
    (b"\xff\xfb", false, App::Telnet),
    (b"\xff\xfd", true, App::Telnet),
    (b"\xff\xfb", true, App::Telnet),
];

fn uses_port(endpoints: &Endpoints, ports: &[u16]) -> bool {
    ports.contains(&endpoints.source_port) || ports.contains(&endpoints.destination_port)
}

fn first_line(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(b'\n', bytes).unwrap_or(bytes.len())]
}

pub(super) fn starts_tls(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [0x16, 3, 0..=4, ..=0x48, ..] | [0x80..=0xff, _, 1, 0, 2, ..] | [0x80..=0xff, _, 1, 3, 0..=3, ..]
    )
}

/// The protocol of a stream that starts with `bytes`: `Unknown` if more of them could tell, else `Failed`.
pub(super) fn stream(bytes: &[u8], to_server: bool, endpoints: &Endpoints) -> App {
    let mut undecided = bytes.len() < 16;
    if to_server {
        match http_head::starts_request(bytes) {
            Some(true) if is_sip_request(bytes) => return App::Sip,
            Some(true) if first_line(bytes).trim_ascii_end().ends_with(b"RTSP/1.0") => return App::Failed,
            Some(true) => return App::Http,
            Some(false) => {}
            None => undecided = true,
        }
    }
    let opens =
        |opening: &[u8]| bytes.get(..opening.len()).is_some_and(|it| it.eq_ignore_ascii_case(opening));
    if let Some(&(_, _, app)) = OPENINGS.iter().find(|(opening, way, _)| *way == to_server && opens(opening))
    {
        return if app == App::Ftp && uses_port(endpoints, &[110]) { App::Pop3 } else { app };
    }
    let mentions = |word: &[u8]| memmem::find(&first_line(bytes).to_ascii_uppercase(), word).is_some();
    let greets = !to_server && (opens(b"220 ") || opens(b"220-"));
    match bytes {
        _ if starts_tls(bytes) => App::Tls,
        [0x15 | 0x17, 3, 0..=4, ..=0x48, ..] if uses_port(endpoints, &[443]) => App::Tls,
        _ if greets && (uses_port(endpoints, &[25, 587]) || mentions(b"SMTP")) => App::Smtp,
        _ if greets && (uses_port(endpoints, &[21]) || mentions(b"FTP")) => App::Ftp,
        [0, _, _, _, 0xfd..=0xff, b'S', b'M', b'B', ..] | [0x81, 0, 0, 0x44 | 0x48, 0x20, ..] => App::Smb,
        [5, 0, 0 | 2 | 11..=15, _, 0x10 | 0, 0, 0, 0, ..] => App::Dcerpc,
        [3, 0, _, _, _, 0xe0 | 0xd0, ..] if !uses_port(endpoints, &[102]) => App::Rdp,
        [0x10, _, 0, 4, b'M', b'Q', b'T', b'T', ..] | [0x10, _, 0, 6, b'M', b'Q', b'I', b's', ..] => {
            App::Mqtt
        }
        [0, _, _, _, 0x6a..=0x6d | 0x7e, ..] if uses_port(endpoints, &[88]) => App::Kerberos,
        [high, low, message @ ..] if message.len() >= 12 => {
            let len = usize::from(u16::from_be_bytes([*high, *low]));
            let usual = uses_port(endpoints, &[53]);
            match message.get(..len) {
                _ if usual && len >= 12 && dns::has_plausible_header(message) => App::Dns,
                Some(message) if dns::is_message(message) => App::Dns,
                None if len < PROBE_BYTES && dns::has_plausible_header(message) => App::Unknown,
                _ if undecided => App::Unknown,
                _ => App::Failed,
            }
        }
        _ if undecided => App::Unknown,
        _ => App::Failed,
    }
}

fn is_sip_request(bytes: &[u8]) -> bool {
    first_line(bytes).trim_ascii_end().ends_with(b" SIP/2.0")
}

pub(super) fn datagram(bytes: &[u8], endpoints: &Endpoints) -> App {
    let on = |ports: &[u16]| uses_port(endpoints, ports);
    match bytes {
        _ if on(&[53]) && dns::has_plausible_header(bytes) => App::Dns,
        // NetBIOS names, multicast DNS and LLMNR share the format, but are protocols of their own.
        _ if !on(&[137, 5353, 5355]) && dns::is_message(bytes) => App::Dns,
        [1 | 2, ..] if be32(bytes, 236) == Some(0x6382_5363) => App::Dhcp,
        [b'A'..=b'Z', ..] if bytes.starts_with(b"SIP/2.0 ") || is_sip_request(bytes) => App::Sip,
        _ if bytes.starts_with(b"M-SEARCH * ") || bytes.starts_with(b"NOTIFY * ") => App::Ssdp,
        [4, 0..=10, _, _, 0x10 | 0, 0, 0, ..] if bytes.len() >= 80 => App::Dcerpc,
        [first, ..] if on(&[123]) && (1..=4).contains(&(first >> 3 & 7)) => App::Ntp,
        [0x30, ..] if on(&[161, 162]) => App::Snmp,
        [0, 1 | 2, .., 0] if on(&[69]) => App::Tftp,
        [0x6a..=0x6d | 0x7e, ..] if on(&[88]) => App::Kerberos,
        _ => App::Failed,
    }
}

/// Whether a flow's first datagram answers one that the capture lacks.
pub(crate) fn is_reply(app: App, endpoints: &Endpoints, headers: Headers<'_>, bytes: &[u8]) -> bool {
    match (endpoints.protocol, app) {
        (protocol::ICMP, _) => headers.transport.first() == Some(&0),
        (protocol::ICMPV6, _) => headers.transport.first() == Some(&129),
        (_, App::Dns) => be16(bytes, 2).is_some_and(|flags| flags & 0x8000 != 0),
        _ => false,
    }
}

/// Guesses the sender's role in a connection whose handshake was not seen.
pub(crate) fn sender_is_client(bytes: &[u8], endpoints: &Endpoints) -> Option<bool> {
    match bytes {
        [0x16, 3, _, _, _, hello @ (1 | 2), ..] => return Some(*hello == 1),
        _ if bytes.starts_with(b"HTTP/1.") || bytes.starts_with(b"220 ") => return Some(false),
        _ if http_head::starts_request(bytes) == Some(true) => return Some(true),
        _ => {}
    }
    // Well-known ports are more surely a server's than registered ones, and those than ephemeral ones.
    let rank = |port: u16| u8::from(port >= 1024) + u8::from(port >= 32_768);
    let (source, destination) = (rank(endpoints.source_port), rank(endpoints.destination_port));
    (source != destination).then_some(source > destination)
}
