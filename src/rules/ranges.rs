//! Sets of addresses or ports.

/// Sorted inclusive ranges that neither overlap nor touch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct RangeSet(Vec<(u128, u128)>);

impl RangeSet {
    pub fn new(mut ranges: Vec<(u128, u128)>) -> Self {
        ranges.sort_unstable();
        ranges.dedup_by(|next, kept| {
            let joins = next.0 <= kept.1.saturating_add(1);
            if joins {
                kept.1 = kept.1.max(next.1);
            }
            joins
        });
        Self(ranges)
    }

    pub fn ranges(&self) -> &[(u128, u128)] {
        &self.0
    }

    /// Everything else from 0 to `max`.
    pub fn complement(&self, max: u128) -> Self {
        let (mut others, mut next) = (Vec::new(), Some(0));
        for &(low, high) in &self.0 {
            others.extend(next.filter(|&next| next < low).map(|next| (next, low - 1)));
            next = high.checked_add(1).filter(|&next| next <= max);
        }
        others.extend(next.map(|next| (next, max)));
        Self(others)
    }

    pub fn without(&self, other: &Self, max: u128) -> Self {
        Self::new([self.complement(max).ranges(), other.ranges()].concat()).complement(max)
    }

    #[inline]
    pub fn contains(&self, value: u128) -> bool {
        self.0.get(self.0.partition_point(|range| range.1 < value)).is_some_and(|range| range.0 <= value)
    }

    /// How many values it holds, or nearly for the set of all addresses.
    pub fn size(&self) -> u128 {
        self.0.iter().fold(0, |size, (low, high)| size.saturating_add(high - low).saturating_add(1))
    }
}
