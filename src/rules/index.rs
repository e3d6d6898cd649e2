//! Finds the rules without a literal that a flow could match, by its addresses, ports and protocol.

use super::header::{Header, Transport};
use super::ranges::RangeSet;
use super::rule::Rule;
use crate::net::Endpoints;

/// For each stretch between two range ends, the rules whose set covers it.
#[derive(Default)]
struct RangeIndex {
    starts: Vec<u128>,
    /// Where each stretch's rules end in `rules`.
    ends: Vec<u32>,
    rules: Vec<u32>,
}

impl RangeIndex {
    fn new(sets: &[(&RangeSet, u32)]) -> Self {
        let mut edges = Vec::new();
        for &(set, rule) in sets {
            for &(low, high) in set.ranges() {
                edges.push((low, true, rule));
                edges.extend(high.checked_add(1).map(|after| (after, false, rule)));
            }
        }
        edges.sort_unstable();
        let (mut index, mut open) = (Self::default(), Vec::new());
        for at_one_place in edges.chunk_by(|a, b| a.0 == b.0) {
            for &(_, opens, rule) in at_one_place {
                match open.iter().position(|&it| it == rule) {
                    Some(at) if !opens => drop(open.swap_remove(at)),
                    _ => open.push(rule),
                }
            }
            index.starts.push(at_one_place[0].0);
            index.rules.extend_from_slice(&open);
            index.ends.push(index.rules.len() as u32);
        }
        index
    }

    fn get(&self, value: u128) -> &[u32] {
        let Some(stretch) = self.starts.partition_point(|&start| start <= value).checked_sub(1) else {
            return &[];
        };
        let start = stretch.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.rules[start as usize..self.ends[stretch] as usize]
    }
}

/// Each rule is filed under its narrowest set of addresses or ports, or else under its protocol.
#[derive(Default)]
pub(super) struct HeaderIndex {
    /// Source and destination address, then source and destination port.
    by_value: [RangeIndex; 4],
    /// TCP, and the rest.
    by_protocol: [Vec<u32>; 2],
}

/// Which of the four sets to file a rule under, if any is narrow.
pub(super) fn narrowest<'a>(rule: &Rule, header: &'a Header) -> Option<(usize, &'a RangeSet)> {
    let addresses = header.addresses.iter().map(|set| Some((&**set, set.size() >> 12)));
    let decisive = rule.services.is_empty() && header.transport != Transport::Icmp;
    let ports =
        header.ports.iter().map(|set| set.as_ref().filter(|_| decisive).map(|set| (&**set, set.size())));
    let sets = addresses.chain(ports).enumerate().filter_map(|(which, set)| Some((which, set?)));
    sets.filter(|(_, (_, width))| *width < 2048)
        .min_by_key(|(_, (_, width))| *width)
        .map(|(which, it)| (which, it.0))
}

impl HeaderIndex {
    pub fn new(chosen: &[u32], rules: &[Rule], headers: &[Header]) -> Self {
        let (mut sets, mut by_protocol): ([Vec<_>; 4], [Vec<_>; 2]) = Default::default();
        for &id in chosen {
            let header = &headers[rules[id as usize].header as usize];
            match narrowest(&rules[id as usize], header) {
                Some((which, set)) => {
                    sets[which].push((set, id));
                    sets[which ^ 1].extend(header.both_ways.then_some((set, id)));
                }
                None => {
                    by_protocol[0].extend(header.transport.allows_tcp().then_some(id));
                    by_protocol[1].extend((header.transport != Transport::TCP).then_some(id));
                }
            }
        }
        Self { by_value: sets.map(|sets| RangeIndex::new(&sets)), by_protocol }
    }

    /// Every rule whose header fits, among others; some twice.
    pub fn candidates(&self, endpoints: &Endpoints) -> impl Iterator<Item = u32> {
        let values = [
            endpoints.source,
            endpoints.destination,
            endpoints.source_port.into(),
            endpoints.destination_port.into(),
        ];
        let by_protocol = &self.by_protocol[usize::from(!endpoints.is_tcp())];
        self.by_value
            .iter()
            .zip(values)
            .flat_map(|(index, value)| index.get(value))
            .chain(by_protocol)
            .copied()
    }
}
