//! An occurrence of a needle, and the order in which occurrences are reported.

use bytemuck::{Pod, Zeroable};

/// Positions count letters of a chunk's text. The kernels write this same layout.
///
/// The derived order is the report order, because needles are numbered by pattern and then strand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Hit {
    pub start: u32,
    pub needle: u32,
    pub end: u32,
    pub distance: u32,
}

/// Sorts hits in linear time when their starts are spread out, as dense hits are.
#[derive(Default)]
pub(crate) struct HitSorter {
    bucket_ends: Vec<u32>,
    scattered: Vec<Hit>,
}

impl HitSorter {
    pub fn sort(&mut self, hits: &mut Vec<Hit>) {
        if hits.len() < 256 || hits.is_sorted() {
            return hits.sort_unstable();
        }
        let (first, last) =
            hits.iter().fold((u32::MAX, 0), |(low, high), hit| (low.min(hit.start), high.max(hit.start)));
        let shift = ((last - first) / hits.len() as u32).checked_ilog2().unwrap_or(0);
        let bucket = |hit: &Hit| ((hit.start - first) >> shift) as usize;

        self.bucket_ends.clear();
        self.bucket_ends.resize(((last - first) >> shift) as usize + 1, 0);
        hits.iter().for_each(|hit| self.bucket_ends[bucket(hit)] += 1);
        let (mut total, mut fullest) = (0, 0);
        for count in &mut self.bucket_ends {
            fullest = fullest.max(*count);
            total += std::mem::replace(count, total);
        }
        self.scattered.resize(hits.len(), Hit::default());
        for hit in hits.iter() {
            let slot = &mut self.bucket_ends[bucket(hit)];
            self.scattered[*slot as usize] = *hit;
            *slot += 1;
        }
        std::mem::swap(hits, &mut self.scattered);

        if fullest > 32 {
            let mut start = 0;
            for &end in &self.bucket_ends {
                hits[start..end as usize].sort_unstable();
                start = end as usize;
            }
        } else {
            insertion_sort(hits);
        }
    }
}

fn insertion_sort(hits: &mut [Hit]) {
    for next in 1..hits.len() {
        let mut place = next;
        while place > 0 && hits[place] < hits[place - 1] {
            hits.swap(place, place - 1);
            place -= 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sorts_like_the_standard_library() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut sorter = HitSorter::default();
        for spread in [1, 7, 300, 5000, 1 << 30] {
            let mut hits: Vec<Hit> = (0..2000)
                .map(|_| Hit {
                    start: 9 + random.u32(..spread),
                    needle: random.u32(..5),
                    end: random.u32(..3),
                    distance: 0,
                })
                .collect();
            let mut expected = hits.clone();
            expected.sort();
            sorter.sort(&mut hits);
            assert_eq!(hits, expected, "spread {spread}");
        }
    }
}
