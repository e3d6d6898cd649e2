//! Keywords that test a packet's headers or a flow's condition, and no buffer.

use super::Compare;
use crate::net::app::App;
use crate::net::{Context, Headers, protocol};

/// The packet that a rule is looking at.
#[derive(Clone, Copy)]
pub(crate) struct PacketView<'a> {
    pub headers: Headers<'a>,
    pub payload_len: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quantity {
    PayloadSize,
    Ttl,
    Tos,
    IpId,
    FragmentOffset,
    FragmentBits,
    TcpFlags,
    Seq,
    Ack,
    Window,
    Mss,
    IcmpType,
    IcmpCode,
    IcmpId,
    IcmpSeq,
    IcmpMtu,
    // The rest belong to the flow.
    IpProtocol,
    ClientSize,
    ServerSize,
    FlowAge,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum FlagTest {
    Exactly,
    All,
    Any,
    NotAll,
    None,
}

#[derive(Debug)]
pub(crate) enum Check {
    Number(Quantity, Compare),
    /// The client's or the server's stream size passes.
    EitherSize(Compare),
    Flags {
        of: Quantity,
        test: FlagTest,
        bits: u64,
        ignored: u64,
    },
    /// An IPv4 option of this type, or of any.
    IpOption(Option<u8>),
    SameAddress,
    /// Whether the packet must, or must not, be a reassembled datagram.
    Rebuilt(bool),
    App {
        app: App,
        negated: bool,
    },
    /// The version is any of these; a `true` negates its entry.
    TlsVersion(Vec<(Compare, bool)>),
    TlsStage {
        any_of: u8,
        none_of: u8,
    },
}

impl Check {
    /// Whether it needs a single packet, which a reassembled stream is not.
    pub fn needs_packet(&self) -> bool {
        match self {
            Self::Number(quantity, _) => (*quantity as u8) < Quantity::IpProtocol as u8,
            Self::Flags { .. } | Self::IpOption(_) | Self::Rebuilt(true) => true,
            _ => false,
        }
    }

    /// Whether the addresses and the protocol alone decide it.
    pub fn is_fixed_for_flow(&self) -> bool {
        matches!(self, Self::Number(Quantity::IpProtocol, _) | Self::SameAddress)
    }

    pub fn passes(&self, context: &Context, packet: Option<PacketView<'_>>) -> bool {
        match *self {
            Self::Number(quantity, compare) => {
                quantity.read(context, packet).is_some_and(|it| compare.passes(it))
            }
            Self::EitherSize(compare) => [Quantity::ClientSize, Quantity::ServerSize]
                .iter()
                .any(|size| size.read(context, packet).is_some_and(|it| compare.passes(it))),
            Self::Flags { of, test, bits, ignored } => {
                of.read(context, packet).is_some_and(|set| match test {
                    FlagTest::Exactly => set & !ignored == bits,
                    FlagTest::All => set & !ignored & bits == bits,
                    FlagTest::Any => set & !ignored & bits != 0,
                    FlagTest::NotAll => set & !ignored & bits != bits,
                    FlagTest::None => set & !ignored & bits == 0,
                })
            }
            Self::IpOption(wanted) => packet.filter(|_| !context.endpoints.ipv6).is_some_and(|packet| {
                let list = &packet.headers.ip[20..usize::from(packet.headers.ip[0] & 15) * 4];
                options(list).any(|(kind, _)| wanted.is_none_or(|wanted| kind == wanted))
            }),
            Self::SameAddress => context.endpoints.source == context.endpoints.destination,
            Self::Rebuilt(wanted) => context.rebuilt == wanted,
            Self::App { app, negated } => context.app != App::Unknown && (context.app == app) != negated,
            Self::TlsVersion(ref versions) => {
                let fits =
                    |&(range, negated): &(Compare, bool)| range.passes(context.tls.version.into()) != negated;
                context.tls.version != 0 && versions.iter().any(fits)
            }
            Self::TlsStage { any_of, none_of } => {
                context.app == App::Tls
                    && (context.tls.stages & any_of != 0 || !context.tls.stages & none_of != 0)
            }
        }
    }
}

/// The type and value of each IPv4 or TCP option.
fn options(mut list: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    std::iter::from_fn(move || {
        let (kind, len) = match *list {
            [0, ..] => (0, list.len()),
            [1, ..] => (1, 1),
            [kind, len @ 2..=0xff, ..] => (kind, usize::from(len)),
            _ => return None,
        };
        Some((kind, list.split_off(..len)?.get(2..).unwrap_or_default()))
    })
}

impl Quantity {
    fn read(self, context: &Context, packet: Option<PacketView<'_>>) -> Option<u64> {
        let (ipv6, carried) = (context.endpoints.ipv6, context.endpoints.protocol);
        let headers = packet.map(|packet| packet.headers);
        let ipv4 = headers.filter(|_| !ipv6);
        let tcp = headers.filter(|_| carried == protocol::TCP);
        let icmp = headers.filter(|_| context.endpoints.is_icmp());
        let echo = || {
            let numbered: &[u8] =
                if carried == protocol::ICMP { &[0, 8, 13, 14, 15, 16, 17, 18] } else { &[128, 129] };
            icmp.filter(|icmp| icmp.transport.first().is_some_and(|kind| numbered.contains(kind)))
        };
        let in_stream = carried == protocol::TCP && context.sizes != [0; 2];
        Some(match self {
            Self::PayloadSize => packet?.payload_len as u64,
            Self::Ttl => headers?.ip[if ipv6 { 7 } else { 8 }].into(),
            Self::Tos => ipv4?.ip[1].into(),
            Self::IpId => ipv4?.ip_half(4)?.into(),
            // A fragment's header ends with the fragment extension.
            Self::FragmentOffset if ipv6 && context.flow.is_none() && headers?.ip.len() >= 48 => {
                (headers?.ip_half(headers?.ip.len() - 6)? & !7).into()
            }
            Self::FragmentOffset => u64::from(ipv4?.ip_half(6)? & 0x1fff) * 8,
            Self::FragmentBits => (ipv4?.ip[6] >> 5).into(),
            Self::TcpFlags => (*tcp?.transport.get(13)?).into(),
            Self::Seq => tcp?.transport_word(4)?.into(),
            Self::Ack => tcp?.transport_word(8)?.into(),
            Self::Window => tcp?.transport_half(14)?.into(),
            Self::Mss => {
                let (_, value) = options(tcp?.transport.get(20..)?).find(|option| option.0 == 2)?;
                u16::from_be_bytes(value.try_into().ok()?).into()
            }
            Self::IcmpType => (*icmp?.transport.first()?).into(),
            Self::IcmpCode => (*icmp?.transport.get(1)?).into(),
            Self::IcmpId => echo()?.transport_half(4)?.into(),
            Self::IcmpSeq => echo()?.transport_half(6)?.into(),
            Self::IcmpMtu => {
                icmp.filter(|it| ipv6 && it.transport.first() == Some(&2))?.transport_word(4)?.into()
            }
            Self::IpProtocol => carried.into(),
            Self::ClientSize => in_stream.then_some(context.sizes[0])?.into(),
            Self::ServerSize => in_stream.then_some(context.sizes[1])?.into(),
            Self::FlowAge => context.flow.map(|_| context.age_seconds)?.into(),
        })
    }
}
