//! The passes of the radix sort.

use super::{Job, KEY_SOURCE};
use crate::compute::Compute;
use crate::device::Value::{Memory, U32};
use crate::error::{Error, Result};

const SOURCE: &[&str] = &[KEY_SOURCE, include_str!("../../../kernels/compute/sort_radix.cl")];
const DIGITS: usize = 256;
pub(super) const SMALLEST_GROUP: usize = 16;

pub(super) fn sort(compute: &Compute, job: &Job) -> Result<()> {
    if compute.group < SMALLEST_GROUP {
        return Err(Error::device("its work-groups are too small for radix sort").at(compute.device()));
    }
    let key_bytes = job.keys.dtype().size();
    // More keys for each work-item make longer runs to write, until registers or local memory run out.
    let items = if key_bytes == 4 { 13 } else { 8 };
    let source = job
        .source(SOURCE)
        .define("GROUP", compute.group)
        .define("ITEMS", items)
        .define("INDICES", u8::from(job.indices.is_some()));
    let tiles = job.len().div_ceil(compute.group * items);
    let words = |count: usize| compute.stream.buffer(4 * count);
    let (tile_offsets, digit_offsets, total) = (words(DIGITS * tiles)?, words(DIGITS)?, words(1)?);
    let (tile_offsets, digit_offsets) = (Memory(&tile_offsets), Memory(&digit_offsets));
    let spare_keys = compute.stream.buffer(job.keys.form.bytes())?;
    let spare_indices = job.indices.map(|_| words(job.len())).transpose()?;

    // Passes go to and fro between the spares and the results. Their number is even.
    let (mut from, mut to) = (job.keys.arg(), Memory(&spare_keys));
    let mut indices =
        job.indices.zip(spare_indices.as_ref()).map(|(last, spare)| [last.arg(), Memory(spare)]);
    let (length, flip) = (U32(job.len() as u32), job.flip());
    for pass in 0..key_bytes as u32 {
        let shift = U32(8 * pass);
        compute.launch(&source, "radix_count", &[from, tile_offsets, length, flip, shift], tiles)?;
        compute.launch(&source, "radix_scan", &[tile_offsets, digit_offsets, U32(tiles as u32)], DIGITS)?;
        compute.launch(&source, "radix_scan", &[digit_offsets, Memory(&total), U32(DIGITS as u32)], 1)?;
        let mut args = vec![from, to, tile_offsets, digit_offsets, length, flip, shift];
        if let Some(pair) = &mut indices {
            args.extend(*pair);
            pair.reverse();
        }
        compute.launch(&source, "radix_scatter", &args, tiles)?;
        (from, to) = (to, if pass == 0 { job.sorted.arg() } else { from });
    }
    Ok(())
}
