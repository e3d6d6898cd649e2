//! The part of a rule before its options: protocol, addresses and ports.

use std::sync::Arc;

use super::ranges::RangeSet;
use crate::net::{Endpoints, protocol};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Transport {
    Any,
    Ipv4,
    Ipv6,
    /// Either version.
    Icmp,
    Only(u8),
}

impl Transport {
    pub const TCP: Self = Self::Only(protocol::TCP);

    pub fn accepts(self, protocol: u8, ipv6: bool) -> bool {
        match self {
            Self::Any => true,
            Self::Ipv4 => !ipv6,
            Self::Ipv6 => ipv6,
            Self::Icmp => matches!(protocol, protocol::ICMP | protocol::ICMPV6),
            Self::Only(only) => protocol == only,
        }
    }

    pub fn allows_tcp(self) -> bool {
        self.accepts(protocol::TCP, false) || self == Self::Ipv6
    }
}

/// Many rules share one.
#[derive(Clone, Debug)]
pub(super) struct Header {
    pub transport: Transport,
    /// Source, then destination.
    pub addresses: [Arc<RangeSet>; 2],
    /// `None` is any port.
    pub ports: [Option<Arc<RangeSet>>; 2],
    pub both_ways: bool,
}

impl Header {
    pub fn accepts(&self, endpoints: &Endpoints, check_ports: bool) -> bool {
        let addresses = [endpoints.source, endpoints.destination];
        let ports = [endpoints.source_port, endpoints.destination_port];
        // As in Snort, an ICMP rule's ports mean nothing.
        let check_ports = check_ports && self.transport != Transport::Icmp;
        let end_fits = |mine: usize, theirs: usize| {
            let port_fits = |set: &Arc<RangeSet>| endpoints.has_ports() && set.contains(ports[theirs].into());
            (!check_ports || self.ports[mine].as_ref().is_none_or(port_fits))
                && self.addresses[mine].contains(addresses[theirs])
        };
        self.transport.accepts(endpoints.protocol, endpoints.ipv6)
            && ((end_fits(1, 1) && end_fits(0, 0)) || (self.both_ways && end_fits(0, 1) && end_fits(1, 0)))
    }
}
