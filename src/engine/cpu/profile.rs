//! Counting a needle's matching letters at every start.

use crate::pattern::Needles;
use crate::simd::accelerated;

/// Starts handled together, so that their working arrays stay in the cache.
const STRETCH: usize = 8192;

/// Adds the first needle's matches at each start of `text` to `counts`.
///
/// For each distinct letter of the needle it marks the text bytes that match, and then adds those
/// marks, shifted, once for every place that the letter has. Bytes add 32 at a time, and hold the sum
/// of 255 letters.
pub(super) fn add_matches(needles: &Needles, text: &[u8], counts: &mut [u32]) {
    let mut scratch = Vec::new();
    let (mut marks, mut sums) = (Vec::new(), Vec::new());
    for (first_letter, letters) in (0..).step_by(255).zip(needles.spell(0, &mut scratch).chunks(255)) {
        let mut places: Vec<usize> = (0..letters.len()).collect();
        places.sort_by_key(|&place| letters[place]);
        let marker = |places: &[usize]| {
            std::array::from_fn(|byte| u8::from(needles.letters.accepts(letters[places[0]], byte as u8)))
        };
        let by_letter: Vec<([u8; 256], &[usize])> = places
            .chunk_by(|&a, &b| letters[a] == letters[b])
            .map(|places| (marker(places), places))
            .collect();

        for (start, counts) in (first_letter..).step_by(STRETCH).zip(counts.chunks_mut(STRETCH)) {
            let text = &text[start..][..counts.len() + letters.len() - 1];
            sums.clear();
            sums.resize(counts.len(), 0u8);
            accelerated(
                #[inline(always)]
                || {
                    for (marker, places) in &by_letter {
                        marks.clear();
                        marks.extend(text.iter().map(|&byte| marker[usize::from(byte)]));
                        for &place in *places {
                            sums.iter_mut().zip(&marks[place..]).for_each(|(sum, mark)| *sum += mark);
                        }
                    }
                    counts.iter_mut().zip(&sums).for_each(|(count, &sum)| *count += u32::from(sum));
                },
            );
        }
    }
}
