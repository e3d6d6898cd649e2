//! The highest-ranking few of an endless series.

use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Of equals, the earlier stays.
pub(super) struct Leaders<Rank, T> {
    room: usize,
    kept: BTreeMap<(Rank, Reverse<u64>), T>,
    /// How many have been offered.
    pub seen: u64,
}

impl<Rank: Ord, T> Leaders<Rank, T> {
    pub fn new(room: usize) -> Self {
        Self { room, kept: BTreeMap::new(), seen: 0 }
    }

    pub fn offer(&mut self, rank: Rank, item: T) {
        self.seen += 1;
        if self.kept.len() == self.room {
            if self.kept.first_key_value().is_none_or(|((lowest, _), _)| rank <= *lowest) {
                return;
            }
            self.kept.pop_first();
        }
        self.kept.insert((rank, Reverse(self.seen)), item);
    }

    pub fn highest_first(&self) -> impl ExactSizeIterator<Item = &T> {
        self.kept.values().rev()
    }

    pub fn as_they_came(&self) -> Vec<&T> {
        let mut kept: Vec<_> = self.kept.iter().collect();
        kept.sort_by_key(|((_, Reverse(place)), _)| *place);
        kept.into_iter().map(|(_, item)| item).collect()
    }

    pub fn of(room: usize, ranked: impl IntoIterator<Item = (Rank, T)>) -> Self {
        let mut leaders = Self::new(room);
        ranked.into_iter().for_each(|(rank, item)| leaders.offer(rank, item));
        leaders
    }
}
