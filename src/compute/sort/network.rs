//! Sorting networks as lists of steps, and the launches that run those steps.

use bytemuck::{Pod, Zeroable};

use super::{Job, KEY_SOURCE};
use crate::compute::Compute;
use crate::device::Value::{Memory, U32};
use crate::error::Result;

const SOURCE: &[&str] = &[KEY_SOURCE, include_str!("../../../kernels/compute/sort_network.cl")];
/// Pairs that a work-group holds in local memory.
pub(super) const WINDOW: usize = 2048;
/// The overlap each side of a window, for steps that cross its edges.
const HALO: u32 = 256;

// The kinds of step, as `sort_network.cl` describes them.
const ACROSS: u32 = 0;
const MIRROR: u32 = 1;
const BETWEEN: u32 = 2;

/// Comparators that can all run at once. The kernel reads it as a `uint4`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Step {
    kind: u32,
    stride: u32,
    run: u32,
    unused: u32,
}

impl Step {
    fn new(kind: u32, stride: u32, run: u32) -> Self {
        Self { kind, stride, run, unused: 0 }
    }

    fn stays_in_window(&self) -> bool {
        let half_span = if self.kind == BETWEEN { self.run } else { self.stride };
        half_span as usize <= WINDOW / 2
    }
}

/// Merges runs of 1, 2, 4 and so on: a step of kind `first`, then strides that halve.
fn merges(length: usize, first: u32, rest: u32) -> Vec<Step> {
    let levels = length.next_power_of_two().ilog2();
    let merge = |level: u32| {
        let kind = move |stride| if stride == level { first } else { rest };
        (0..=level).rev().map(move |stride| Step::new(kind(stride), 1 << stride, 1 << level))
    };
    (0..levels).flat_map(merge).collect()
}

pub(super) fn bitonic(length: usize) -> Vec<Step> {
    merges(length, MIRROR, ACROSS)
}

pub(super) fn odd_even_merge(length: usize) -> Vec<Step> {
    merges(length, ACROSS, BETWEEN)
}

pub(super) fn transposition(length: usize) -> Vec<Step> {
    [Step::new(ACROSS, 1, 1), Step::new(BETWEEN, 1, 1 << 31)].into_iter().cycle().take(length).collect()
}

/// How many of the next steps one launch can run in local memory, and the halo that they need.
fn local_steps(steps: &[Step]) -> (usize, u32) {
    let closed = steps.iter().take_while(|step| step.stays_in_window()).count();
    if closed > 0 {
        return (closed, 0);
    }
    // A step carries what is wrong at the edge of a window at most its stride further in.
    let mut reach = 0;
    let within_halo = |step: &&Step| {
        reach += step.stride;
        step.stride < HALO && reach <= HALO
    };
    (steps.iter().take_while(within_halo).count(), HALO)
}

pub(super) fn sort(compute: &Compute, job: &Job, steps: &[Step]) -> Result<()> {
    let source = job.source(SOURCE).define("GROUP", compute.group).define("WINDOW", WINDOW);
    let (length, groups) = (U32(job.len() as u32), job.len().div_ceil(compute.group));
    let table = compute.stream.buffer(size_of_val(steps))?;
    table.write(steps)?;
    let (spare_ranks, spare_indices) =
        (compute.stream.buffer(job.keys.form.bytes())?, compute.stream.buffer(4 * job.len())?);
    let (other_indices, unwanted_order) = (
        compute.stream.buffer(4 * job.len())?,
        compute.stream.buffer(if job.indices.is_some() { 0 } else { 8 * job.len() })?,
    );

    // Only the indices are needed at the end, so the result's memory can hold ranks until then.
    let mut current = [job.sorted.arg(), Memory(&other_indices)];
    let mut spare = [Memory(&spare_ranks), Memory(&spare_indices)];
    compute.launch(
        &source,
        "network_begin",
        &[job.keys.arg(), current[0], current[1], length, job.flip()],
        groups,
    )?;
    let mut done = 0;
    while let Some(&Step { kind, stride, run, .. }) = steps.get(done) {
        let ([ranks, indices], (count, halo)) = (current, local_steps(&steps[done..]));
        if count == 0 {
            let comparators = job.len().next_multiple_of(2 * stride as usize) / 2;
            let args = [ranks, indices, length, U32(kind), U32(stride), U32(run)];
            compute.launch(&source, "network_step", &args, comparators.div_ceil(compute.group))?;
            done += 1;
            continue;
        }
        let [first, step_count] = [done, count].map(|number| U32(number as u32));
        let args = [ranks, indices, spare[0], spare[1], length, Memory(&table), first, step_count, U32(halo)];
        compute.launch(&source, "network_window", &args, job.len().div_ceil(WINDOW - 2 * halo as usize))?;
        (current, spare) = (spare, current);
        done += count;
    }
    let order = job.indices.map_or(Memory(&unwanted_order), |indices| indices.arg());
    compute.launch(
        &source,
        "network_end",
        &[job.keys.arg(), current[1], job.sorted.arg(), order, length],
        groups,
    )
}
