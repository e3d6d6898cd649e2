//! Decides which matches become alerts, where that depends on other flows: rate limits and xbits.
//!
//! It sees all matches in capture order on one thread, so its verdicts never depend on the sharding.

use std::cmp::Reverse;
use std::hash::Hash;

use hashbrown::HashMap;

use super::Match;
use super::rule::{HostBit, HostBitOp, Rate, RateKind, Rule, Track};
use crate::net::{Endpoints, Loss, NANOS, Tally};

const MAX_ENTRIES: usize = 1 << 20;

/// Counters that lapse at a time.
struct Expiring<K>(HashMap<K, (u64, u64)>);

impl<K: Hash + Eq> Expiring<K> {
    /// When full, drops what has lapsed, and if that is little, the half that would lapse first.
    fn make_room(&mut self, now: u64, tally: &mut Tally) {
        if self.0.len() >= MAX_ENTRIES {
            let mut ends: Vec<u64> = self.0.values().map(|entry| entry.0).collect();
            let cut = now.max(*ends.select_nth_unstable(MAX_ENTRIES / 2).1);
            tally.add(
                Loss::CountersEvicted,
                ends.iter().filter(|&&end| end > now && end <= cut).count() as u64,
            );
            self.0.retain(|_, entry| entry.0 > cut);
        }
    }
}

pub(crate) struct Referee<'a> {
    rules: &'a [Rule],
    counters: Expiring<(u32, usize, Endpoints)>,
    bits: Expiring<(u32, Endpoints)>,
    pub tally: Tally,
}

/// The part of a tuple that is tracked.
fn tracked(endpoints: Endpoints, track: Track) -> Endpoints {
    let Endpoints { source, destination, .. } = endpoints;
    let (source, destination) = match track {
        Track::Source => (source, 0),
        Track::Destination => (destination, 0),
        Track::Pair => (source.min(destination), source.max(destination)),
        Track::Flow => return endpoints.sent_by(0),
        Track::Rule => (0, 0),
    };
    Endpoints { source, destination, ..Endpoints::default() }
}

impl<'a> Referee<'a> {
    pub fn new(rules: &'a [Rule]) -> Self {
        Self {
            rules,
            counters: Expiring(HashMap::new()),
            bits: Expiring(HashMap::new()),
            tally: Tally::default(),
        }
    }

    /// Leaves only the alerts, in the order of packet and sid. It must be given all matches of a packet at once.
    pub fn judge(&mut self, matches: &mut Vec<Match>) {
        // Within a shard, the order of arrival is the same for every thread count.
        matches.sort_by_key(|it| (it.number, it.rule, Reverse(it.depth), it.endpoints.shard()));
        matches.dedup_by(|next, kept| {
            let one_packet = next.endpoints == kept.endpoints || !(next.released || kept.released);
            (next.number, next.rule) == (kept.number, kept.rule) && next.transaction.is_none() && one_packet
        });
        matches.retain(|found| self.alerts(found));
        matches.sort_by_key(|it| (it.number, self.rules[it.rule as usize].sid));
    }

    fn alerts(&mut self, found: &Match) -> bool {
        let rule = &self.rules[found.rule as usize];
        let (tests, changes) = (rule.host_bits.iter().filter(|it| it.is_test()), rule.host_bits.iter());
        if !tests.into_iter().all(|bit| self.is_set(bit, found) == (bit.op == HostBitOp::IsSet)) {
            return false;
        }
        changes.filter(|it| !it.is_test()).for_each(|bit| self.change(bit, found));
        !rule.silent && rule.rates.iter().enumerate().all(|(index, rate)| self.admits(index, rate, found))
    }

    fn is_set(&self, bit: &HostBit, found: &Match) -> bool {
        self.bits
            .0
            .get(&(bit.name, tracked(found.endpoints, bit.track)))
            .is_some_and(|entry| found.time <= entry.0)
    }

    fn change(&mut self, bit: &HostBit, found: &Match) {
        let key = (bit.name, tracked(found.endpoints, bit.track));
        if bit.op == HostBitOp::Unset || (bit.op == HostBitOp::Toggle && self.is_set(bit, found)) {
            self.bits.0.remove(&key);
        } else {
            self.bits.make_room(found.time, &mut self.tally);
            self.bits.0.insert(key, (found.time.saturating_add(bit.seconds * NANOS), 1));
        }
    }

    fn admits(&mut self, index: usize, rate: &Rate, found: &Match) -> bool {
        self.counters.make_room(found.time, &mut self.tally);
        let fresh = (found.time.saturating_add(rate.seconds * NANOS), 0);
        let entry =
            self.counters.0.entry((found.rule, index, tracked(found.endpoints, rate.track))).or_insert(fresh);
        if found.time > entry.0 {
            *entry = fresh;
        }
        entry.1 += 1;
        match rate.kind {
            RateKind::Limit => entry.1 <= rate.count,
            RateKind::Threshold => entry.1.is_multiple_of(rate.count.max(1)),
            RateKind::Both => entry.1 == rate.count,
            RateKind::DetectionFilter => entry.1 > rate.count,
        }
    }
}
