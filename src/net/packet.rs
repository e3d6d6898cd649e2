//! A decoded IP packet.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use super::{be16, be32};

/// Nanoseconds in a second.
pub(crate) const NANOS: u64 = 1_000_000_000;

/// Flows fall into this many shards however many threads there are. Each has its own share of every cap,
/// so what a cap evicts does not depend on the thread count.
pub(crate) const SHARDS: usize = 64;

/// IP protocol numbers.
pub(crate) mod protocol {
    pub const ICMP: u8 = 1;
    pub const TCP: u8 = 6;
    pub const UDP: u8 = 17;
    pub const GRE: u8 = 47;
    pub const ICMPV6: u8 = 58;
    pub const SCTP: u8 = 132;
}

/// An address as a number. IPv4 lies at `::ffff:0:0/96`, so one kind of range holds both families.
pub(crate) fn address_number(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => address.to_ipv6_mapped().into(),
        IpAddr::V6(address) => address.into(),
    }
}

/// The 5-tuple. Ports are 0 where the protocol has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Endpoints {
    pub source: u128,
    pub destination: u128,
    pub source_port: u16,
    pub destination_port: u16,
    pub protocol: u8,
    pub ipv6: bool,
}

impl Endpoints {
    pub fn reversed(self) -> Self {
        Self {
            source: self.destination,
            destination: self.source,
            source_port: self.destination_port,
            destination_port: self.source_port,
            ..self
        }
    }

    /// Which of its flow's two ends sent this: 0 or 1.
    pub fn side(&self) -> usize {
        usize::from((self.source, self.source_port) > (self.destination, self.destination_port))
    }

    /// The tuple as the given end would send it.
    pub fn sent_by(self, side: usize) -> Self {
        if self.side() == side { self } else { self.reversed() }
    }

    /// The same for both directions.
    pub fn shard(&self) -> u8 {
        let addresses = self.source.wrapping_add(self.destination);
        let ports = u64::from(self.source_port) + u64::from(self.destination_port);
        let mixed = ((addresses >> 64) as u64 ^ addresses as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ ports;
        (mixed.wrapping_mul(0xd6e8_feb8_6659_fd93) >> (64 - SHARDS.ilog2())) as u8
    }

    pub fn is_tcp(&self) -> bool {
        self.protocol == protocol::TCP
    }

    pub fn is_icmp(&self) -> bool {
        matches!(self.protocol, protocol::ICMP | protocol::ICMPV6)
    }

    pub fn has_ports(&self) -> bool {
        matches!(self.protocol, protocol::TCP | protocol::UDP | protocol::SCTP)
    }

    /// The source and the destination.
    pub fn sockets(&self) -> [SocketAddr; 2] {
        let address = |number: u128| match self.ipv6 {
            true => IpAddr::from(Ipv6Addr::from(number)),
            false => Ipv4Addr::from(number as u32).into(),
        };
        [
            (address(self.source), self.source_port).into(),
            (address(self.destination), self.destination_port).into(),
        ]
    }

    /// The protocol as Suricata's logs spell it.
    pub fn protocol_name(&self) -> std::borrow::Cow<'static, str> {
        match self.protocol {
            protocol::ICMP => "ICMP".into(),
            2 => "IGMP".into(),
            4 => "IP-in-IP".into(),
            protocol::TCP => "TCP".into(),
            protocol::UDP => "UDP".into(),
            41 => "IPv6".into(),
            protocol::GRE => "GRE".into(),
            50 => "ESP".into(),
            protocol::ICMPV6 => "IPv6-ICMP".into(),
            protocol::SCTP => "SCTP".into(),
            other => format!("{other:03}").into(),
        }
    }
}

impl fmt::Display for Endpoints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([from, to], name) = (self.sockets(), self.protocol_name().to_lowercase());
        match self.has_ports() {
            true => write!(f, "{name}:{from}>{to}"),
            false => write!(f, "{name}:{}>{}", from.ip(), to.ip()),
        }
    }
}

/// Where a fragment belongs in its datagram.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fragment {
    pub id: u32,
    pub offset: u16,
    pub more: bool,
}

/// One IP layer of a frame; a tunnel gives one for each. Positions count in the bytes it was decoded from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Packet {
    pub endpoints: Endpoints,
    pub number: u64,
    pub time: u64,
    pub ip: u32,
    pub transport: u32,
    pub payload: u32,
    pub end: u32,
    /// Payload bytes that the snap length cut off.
    pub missing: u32,
    pub fragment: Option<Fragment>,
    /// How many tunnels lie around it.
    pub depth: u8,
    /// Whether its payload was decoded into the next packet.
    pub carrier: bool,
    /// Whether it lies in the defragmenter's bytes and not the capture's.
    pub rebuilt: bool,
}

impl Packet {
    pub fn headers<'a>(&self, data: &'a [u8]) -> Headers<'a> {
        Headers {
            ip: &data[self.ip as usize..self.transport as usize],
            transport: &data[self.transport as usize..self.payload as usize],
        }
    }

    pub fn payload<'a>(&self, data: &'a [u8]) -> &'a [u8] {
        &data[self.payload as usize..self.end as usize]
    }
}

/// A packet's raw headers. `transport` is empty for a fragment, or where it could not be decoded.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Headers<'a> {
    pub ip: &'a [u8],
    pub transport: &'a [u8],
}

impl Headers<'_> {
    pub fn transport_half(&self, at: usize) -> Option<u16> {
        be16(self.transport, at)
    }

    pub fn transport_word(&self, at: usize) -> Option<u32> {
        be32(self.transport, at)
    }

    pub fn ip_half(&self, at: usize) -> Option<u16> {
        be16(self.ip, at)
    }
}
