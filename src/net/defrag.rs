//! Puts fragmented IP datagrams back together.
//!
//! Where fragments overlap, the one that starts first wins, and between equal starts the one that came
//! first. That is the BSD policy, the default of Snort and Suricata.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::packet::Fragment;
use super::{Decoder, Endpoints, Loss, NANOS, Packet, Tally};

const TIMEOUT: u64 = 60 * NANOS;
/// What a datagram's and a fragment's bookkeeping are charged.
const DATAGRAM_COST: usize = 512;
const FRAGMENT_COST: usize = 64;

type Key = (Endpoints, u32);

#[derive(Default)]
struct Datagram {
    serial: u64,
    first_seen: u64,
    /// The first fragment's IP header, and the protocol that it names.
    header: Vec<u8>,
    protocol: u8,
    /// By offset: the captured bytes, and the length on the wire.
    pieces: BTreeMap<usize, (Vec<u8>, usize)>,
    /// Every byte below this has arrived.
    covered: usize,
    len: Option<usize>,
    cost: usize,
}

pub(crate) struct Defragmenter {
    datagrams: HashMap<Key, Datagram>,
    by_age: BTreeMap<u64, Key>,
    serial: u64,
    cost: usize,
    cap: usize,
}

impl Defragmenter {
    pub fn new(cap: usize) -> Self {
        Self { datagrams: HashMap::new(), by_age: BTreeMap::new(), serial: 0, cost: 0, cap }
    }

    /// Inserts each completed datagram after the fragment that completes it. Its bytes go into `rebuilt`.
    pub fn run(&mut self, data: &[u8], packets: &mut Vec<Packet>, rebuilt: &mut Vec<u8>, tally: &mut Tally) {
        let mut waiting = std::mem::take(packets);
        waiting.reverse();
        while let Some(packet) = waiting.pop() {
            packets.push(packet);
            let Some(fragment) = packet.fragment else { continue };
            let source = if packet.rebuilt { &rebuilt[..] } else { data };
            let Some(datagram) = self.add(&packet, fragment, source, tally) else { continue };
            let start = rebuilt.len();
            let missing = datagram.write(packet.endpoints.ipv6, rebuilt);
            let inner = waiting.len();
            Decoder { data: rebuilt, packets: &mut waiting, tally }.datagram(
                start..rebuilt.len(),
                &packet,
                missing,
            );
            waiting[inner..].reverse();
        }
    }

    pub fn finish(&mut self, tally: &mut Tally) {
        tally.add(Loss::FragmentsIncomplete, self.datagrams.len() as u64);
        *self = Self::new(self.cap);
    }

    fn add(
        &mut self,
        packet: &Packet,
        fragment: Fragment,
        data: &[u8],
        tally: &mut Tally,
    ) -> Option<Datagram> {
        let bytes = packet.payload(data);
        while let Some((_, &oldest)) = self.by_age.first_key_value() {
            if packet.time.saturating_sub(self.datagrams[&oldest].first_seen) > TIMEOUT {
                tally.count(Loss::FragmentsIncomplete);
            } else if self.cost + bytes.len() > self.cap {
                tally.count(Loss::FragmentsDropped);
            } else {
                break;
            }
            self.remove(&oldest);
        }
        // In IPv6 only the first fragment's protocol counts.
        let protocol = if packet.endpoints.ipv6 { 0 } else { packet.endpoints.protocol };
        let key = (Endpoints { protocol, ..packet.endpoints }, fragment.id);
        let datagram = self.datagrams.entry(key).or_insert_with(|| {
            self.serial += 1;
            self.by_age.insert(self.serial, key);
            self.cost += DATAGRAM_COST;
            Datagram {
                serial: self.serial,
                first_seen: packet.time,
                cost: DATAGRAM_COST,
                ..Datagram::default()
            }
        });
        let (offset, len) = (usize::from(fragment.offset), bytes.len() + packet.missing as usize);
        if offset == 0 && datagram.header.is_empty() {
            let header = packet.headers(data).ip;
            datagram.header = header[..if packet.endpoints.ipv6 { 40 } else { header.len() }].to_vec();
            datagram.protocol = packet.endpoints.protocol;
        }
        if !fragment.more {
            datagram.len.get_or_insert(offset + len);
        }
        let (kept, kept_len) = datagram.pieces.entry(offset).or_default();
        let added = bytes.get(kept.len()..).unwrap_or_default();
        let cost = added.len() + if *kept_len == 0 { FRAGMENT_COST } else { 0 };
        kept.extend_from_slice(added);
        *kept_len = len.max(*kept_len);
        datagram.cost += cost;
        self.cost += cost;
        if offset <= datagram.covered {
            for (&start, (_, len)) in datagram.pieces.range(offset..) {
                if start > datagram.covered {
                    break;
                }
                datagram.covered = datagram.covered.max(start + len);
            }
        }
        let complete = !datagram.header.is_empty() && datagram.len.is_some_and(|len| datagram.covered >= len);
        if complete { self.remove(&key) } else { None }
    }

    fn remove(&mut self, key: &Key) -> Option<Datagram> {
        let datagram = self.datagrams.remove(key)?;
        self.by_age.remove(&datagram.serial);
        self.cost -= datagram.cost;
        Some(datagram)
    }
}

impl Datagram {
    /// Appends the whole datagram, up to the first bytes that a snap length cut. Gives how many it lacks.
    fn write(mut self, ipv6: bool, out: &mut Vec<u8>) -> usize {
        let len = self.len.unwrap_or_default();
        // A length that does not fit is written as 0, which the decoder reads as "all that follows".
        let stated = |len: usize| u16::try_from(len).unwrap_or(0).to_be_bytes();
        if ipv6 {
            self.header[4..6].copy_from_slice(&stated(len));
            self.header[6] = self.protocol;
        } else {
            let total = stated(self.header.len() + len);
            self.header[2..4].copy_from_slice(&total);
            self.header[6..8].fill(0);
        }
        out.extend_from_slice(&self.header);
        let mut written = 0;
        for (&start, (bytes, _)) in &self.pieces {
            if start > written {
                break;
            }
            let fresh = bytes.get(written - start..bytes.len().min(len - start)).unwrap_or_default();
            out.extend_from_slice(fresh);
            written += fresh.len();
        }
        len - written
    }
}
