//! A histogram over a range that is not known in advance.

/// Counts of `N` kinds, in bins that widen as the range grows.
///
/// Bins start at multiples of their width, and each width is a multiple of the one before. So the
/// result does not depend on the order of the counts, or on how they were shared out and merged.
#[derive(Clone)]
pub(super) struct Bins<const N: usize> {
    pub width: u64,
    /// The bins that have counts, by their number.
    pub filled: Vec<(u64, [u64; N])>,
}

impl<const N: usize> Bins<N> {
    pub fn new(width: u64) -> Self {
        Self { width, filled: Vec::new() }
    }

    #[inline]
    pub fn at(&mut self, position: u64) -> &mut [u64; N] {
        let bin = position / self.width;
        let index = match self.filled.last() {
            Some(last) if last.0 == bin => self.filled.len() - 1,
            _ => self.filled.binary_search_by_key(&bin, |it| it.0).unwrap_or_else(|index| {
                self.filled.insert(index, (bin, [0; N]));
                index
            }),
        };
        &mut self.filled[index].1
    }

    /// `other` is no wider than this.
    pub fn merge(&mut self, other: Self) {
        for (bin, counts) in other.filled {
            self.at(bin * other.width).iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
        }
    }

    pub fn widen_to(&mut self, width: u64) {
        if width > self.width {
            let narrow = std::mem::replace(self, Self::new(width));
            self.merge(narrow);
        }
    }

    pub fn total(&self) -> u64 {
        self.filled.iter().flat_map(|bin| bin.1).sum()
    }
}
