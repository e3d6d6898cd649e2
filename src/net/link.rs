//! Link layers and tunnel headers: everything that can lie in front of an IP header.

use super::{be16, be32};

/// What the next bytes are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layer {
    Ethernet,
    /// Whatever this EtherType names.
    Typed(u16),
    Ppp,
    Llc,
    Mpls,
    /// IPv4 or IPv6, as its version says.
    Ip,
    /// Valid, but nothing that a rule can see: ARP, spanning tree and so on.
    Other,
}

/// The layer that a frame of this link type starts with and where, `None` for a frame that is too short,
/// or `Err` for an unknown link type.
pub(super) fn first_layer(link: u32, frame: &[u8]) -> Result<Option<(Layer, usize)>, ()> {
    let typed = |at, len| be16(frame, at).map(|kind| (Layer::Typed(kind), len));
    Ok(match link {
        // BSD loopback, whose address family is in the byte order of the machine that captured it.
        0 | 108 => be32(frame, 0).map(|family| match family.min(family.swap_bytes()) {
            2 | 10 | 23 | 24 | 28 | 30 => (Layer::Ip, 4),
            _ => (Layer::Other, 4),
        }),
        1 => Some((Layer::Ethernet, 0)),
        9 | 50 if !matches!(frame.first(), Some(0x0f | 0x8f)) => Some((Layer::Ppp, 0)),
        9 | 50 | 104 | 112 => typed(2, 4),
        12 | 14 | 101 | 228 | 229 => Some((Layer::Ip, 0)),
        51 => Some((Layer::Ppp, 6)),
        113 => typed(14, 16),
        276 => typed(0, 20),
        _ => return Err(()),
    })
}

/// Peels layers off `bytes` until IP. Gives its position, `Some(None)` if there is none, and `None` if
/// the headers are cut short.
pub(super) fn find_ip(mut layer: Layer, bytes: &[u8]) -> Option<Option<usize>> {
    let mut at = 0;
    loop {
        let rest = bytes.get(at..)?;
        let (next, len) = match layer {
            Layer::Ip | Layer::Typed(0x0800 | 0x86dd) => return Some(Some(at)),
            Layer::Ethernet | Layer::Typed(0x6558) => (Layer::Typed(be16(rest, 12)?), 14),
            Layer::Typed(0x8100 | 0x88a8 | 0x9100 | 0x9200) => (Layer::Typed(be16(rest, 2)?), 4),
            // VN-Tag and E-Tag.
            Layer::Typed(0x8926) => (Layer::Typed(be16(rest, 4)?), 6),
            Layer::Typed(0x893f) => (Layer::Typed(be16(rest, 6)?), 8),
            // Provider backbone bridging, and Cisco FabricPath.
            Layer::Typed(0x88e7) => (Layer::Ethernet, 4),
            Layer::Typed(0x8903) => (Layer::Ethernet, 2),
            Layer::Typed(0x8847 | 0x8848) => (Layer::Mpls, 0),
            Layer::Typed(0x8864) => (Layer::Ppp, 6),
            Layer::Typed(0x880b) => (Layer::Ppp, 0),
            // ERSPAN II and III.
            Layer::Typed(0x88be) => (Layer::Ethernet, 8),
            Layer::Typed(0x22eb) => (Layer::Ethernet, if rest.get(11)? & 1 == 0 { 12 } else { 20 }),
            Layer::Typed(..=1500) => (Layer::Llc, 0),
            Layer::Llc if rest.starts_with(&[0xaa, 0xaa, 3, 0, 0, 0]) => (Layer::Typed(be16(rest, 6)?), 8),
            Layer::Mpls if be32(rest, 0)? & 0x100 == 0 => (Layer::Mpls, 4),
            Layer::Mpls => match rest.get(4)? >> 4 {
                4 | 6 => (Layer::Ip, 4),
                0 => (Layer::Ethernet, 8),
                _ => (Layer::Ethernet, 4),
            },
            Layer::Ppp if rest.starts_with(&[0xff, 3]) => (Layer::Ppp, 2),
            Layer::Ppp => {
                let compressed = rest.first()? & 1 == 1;
                let (kind, len) = if compressed { (rest[0].into(), 1) } else { (be16(rest, 0)?, 2) };
                match kind {
                    0x21 | 0x2f | 0x57 => (Layer::Ip, len),
                    0x281 | 0x283 => (Layer::Mpls, len),
                    _ => (Layer::Other, len),
                }
            }
            Layer::Other | Layer::Llc | Layer::Typed(_) => return Some(None),
        };
        (layer, at) = (next, at + len);
    }
}

/// What a GRE header carries, and its length.
pub(super) fn gre(bytes: &[u8]) -> Option<(Layer, usize)> {
    let (flags, kind) = (be16(bytes, 0)?, be16(bytes, 2)?);
    let has = |bits: u16| flags & bits != 0;
    let acknowledges = flags & 7 == 1 && has(0x80);
    let words = [has(0xc000), has(0x2000), has(0x1000), acknowledges];
    let mut len = 4 + 4 * words.iter().filter(|&&present| present).count();
    // Source routes end with an empty entry.
    while has(0x4000) {
        let entry = usize::from(*bytes.get(len + 3)?);
        len += 4 + entry;
        if entry == 0 {
            break;
        }
    }
    let layer = match kind {
        _ if len == bytes.len() => Layer::Other,
        // ERSPAN I has no header of its own, and no sequence number.
        0x88be if !has(0x1000) => Layer::Ethernet,
        _ => Layer::Typed(kind),
    };
    (len <= bytes.len()).then_some((layer, len))
}

/// The tunnel that a UDP payload holds, if its ports and first bytes say so: VXLAN, Geneve or Teredo.
pub(super) fn udp_tunnel(source: u16, destination: u16, bytes: &[u8]) -> Option<(Layer, usize)> {
    let &first = bytes.first()?;
    match (source, destination) {
        (_, 4789 | 8472) if first & 0x08 != 0 && bytes.len() >= 22 => Some((Layer::Ethernet, 8)),
        (_, 6081) if first >> 6 == 0 => Some((Layer::Typed(be16(bytes, 2)?), 8 + 4 * usize::from(first))),
        (3544, _) | (_, 3544) => {
            let at = if be16(bytes, 0)? == 0 { 8 } else { 0 };
            let fits = usize::from(be16(bytes, at + 4)?) + 40 + at == bytes.len();
            (fits && bytes[at] >> 4 == 6).then_some((Layer::Ip, at))
        }
        _ => None,
    }
}
