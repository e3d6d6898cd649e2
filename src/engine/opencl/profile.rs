//! The `profile` kernel's host side.

use super::staging::Staging;
use super::{Lane, group_size};
use crate::device::Arg;
use crate::engine::Matcher;
use crate::error::Result;
use crate::planes::plane_words;

/// The letters in one launch: the most whole words whose count fits a byte.
const LETTERS_PER_LAUNCH: usize = 224;
const STARTS_PER_ITEM: usize = 16;

impl Lane {
    pub(super) fn add_matches(
        &mut self,
        matcher: &Matcher,
        text_len: usize,
        first: usize,
        counts: &mut [u32],
    ) -> Result<()> {
        let resident = matcher.resident(self.device)?;
        let [_, needle_words, letter_sets, ..] = &resident.needles;
        let slot = self.kernel_slot(resident.variant)?;
        let (items, len) = (counts.len().div_ceil(STARTS_PER_ITEM), matcher.needles.longest);
        for letter in (0..len).step_by(LETTERS_PER_LAUNCH) {
            let [.., kernel] = &mut self.kernels[slot].1;
            let text = self.text.as_ref().expect("the text is loaded first");
            let (sums, _) = Staging::reserve(&mut self.counts, self.device, items * STARTS_PER_ITEM)?;
            let number = |value: usize| Arg::U32(value as u32);
            let mut args = vec![Arg::Buffer(&text.device), number(2 * plane_words(text_len))];
            args.extend([needle_words, letter_sets].map(Arg::Buffer));
            args.extend([letter, len.min(letter + LETTERS_PER_LAUNCH), first, counts.len()].map(number));
            args.push(Arg::Buffer(&sums.device));

            let (size, bytes) = (group_size(kernel), &mut sums.host.as_mut_slice::<u8>()[..counts.len()]);
            let ((), timings) = self.queue.run_timed(|batch| {
                batch.write(&text.device, 0, &text.host.as_slice::<u8>()[..self.unsent])?;
                batch.launch(kernel, &args, [items.div_ceil(size)], [size])?;
                batch.read(&sums.device, 0, bytes)
            })?;
            self.unsent = 0;
            counts
                .iter_mut()
                .zip(sums.host.as_slice::<u8>())
                .for_each(|(count, &sum)| *count += u32::from(sum));
            self.record(timings);
        }
        Ok(())
    }
}
