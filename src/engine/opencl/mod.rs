//! The OpenCL engine.
//!
//! Each worker thread has a lane on each device: a queue, pinned buffers and device buffers of its
//! own. A lane does one upload, the kernels and one download, and then waits. It is the lanes side by
//! side that overlap reading, upload, kernel and download.

mod profile;
mod resident;
mod staging;

use std::sync::Arc;

pub(super) use self::resident::Resident;
use self::resident::{MAX_GROUP_SIZE, TILES_PER_ITEM, Variant};
use self::staging::Staging;
use super::{Engine, Fit, Matcher, Request};
use crate::chunk::Chunk;
use crate::compute::Compute;
use crate::device::{Arg, Device, Kernel, Queue, Timings};
use crate::error::Result;
use crate::hit::Hit;
use crate::planes::{Planes, plane_words};
use crate::stats::{Meters, Stage};

/// The kernels load whole words, and so read a little past the last byte.
const BYTE_PADDING: usize = 64;
/// Hits that come back with the count. Any more take a second download.
const FEWEST_FETCHED: usize = 255;
/// From this many hits on, the radix sort's launches cost less than sorting on the host.
const FEWEST_SORTED: usize = 250_000;

pub(super) struct Lane {
    device: &'static Device,
    queue: Queue<'static>,
    meters: Arc<Meters>,
    timed: bool,
    /// `wu_manber`, `direct` and `profile`, for each variant met so far.
    kernels: Vec<(Variant, [Kernel; 3])>,
    text: Option<Staging>,
    /// The bytes of `text` that the device does not have yet.
    unsent: usize,
    /// A header and then hits.
    hits: Option<Staging>,
    /// A profile's counts.
    counts: Option<Staging>,
    /// Where the device's running count of hits stands, unless the header needs clearing.
    counted: Option<u32>,
    /// How many hits the last search had, which is the best guess at the next.
    last_found: usize,
    sorter: Option<Compute>,
}

impl Lane {
    pub fn new(device: &'static Device, meters: Arc<Meters>, timed: bool) -> Result<Self> {
        let queue = device.queue_with_timing(timed)?;
        Ok(Self {
            device,
            queue,
            meters,
            timed,
            kernels: Vec::new(),
            text: None,
            unsent: 0,
            hits: None,
            counts: None,
            counted: None,
            last_found: 0,
            sorter: None,
        })
    }

    fn kernel_slot(&mut self, variant: Variant) -> Result<usize> {
        if let Some(slot) = self.kernels.iter().position(|known| known.0 == variant) {
            return Ok(slot);
        }
        let source = variant.source();
        let [wu_manber, direct, profile] =
            ["wu_manber", "direct", "profile"].map(|name| self.device.kernel(&source, name));
        self.kernels.push((variant, [wu_manber?, direct?, profile?]));
        Ok(self.kernels.len() - 1)
    }

    fn record(&self, timings: Timings) {
        if self.timed {
            self.meters.add(Stage::Upload, timings.upload);
            self.meters.add(Stage::Kernel, timings.kernel);
            self.meters.add(Stage::Download, timings.download);
        }
    }

    /// Runs the kernels with room for `capacity` hits, and returns how many there were if they fitted.
    fn launch(&mut self, matcher: &Matcher, request: &Request, capacity: usize) -> Result<Option<usize>> {
        let (database, resident) = (matcher.database(), matcher.resident(self.device)?);
        let slot = self.kernel_slot(resident.variant)?;
        let [wu_manber, direct, _] = &mut self.kernels[slot].1;
        let text = self.text.as_ref().expect("the text is loaded first");
        let (hits, fresh) = Staging::reserve(&mut self.hits, self.device, (1 + capacity) * size_of::<Hit>())?;
        let counted = self.counted.take().filter(|_| !fresh);
        // With edits, the hits get their starts on the host.
        let sorts = |found: usize| found >= FEWEST_SORTED && database.edits.is_none();
        let expected = if sorts(self.last_found) { 0 } else { self.last_found + self.last_found / 8 };
        let mut fetched = expected.max(FEWEST_FETCHED).min(capacity);

        let (letters, starts) = (request.chunk.text.len(), &request.starts);
        let number = |value: usize| Arg::U32(value as u32);
        let search_args = || {
            let mut args = vec![Arg::Buffer(&text.device), number(2 * plane_words(letters)), number(letters)];
            args.extend(
                [starts.start as usize, starts.end as usize, matcher.needles.query.errors()].map(number),
            );
            args.extend(resident.needles.iter().map(Arg::Buffer));
            args.push(number(database.edits.as_ref().map_or(0, |edits| edits.symbols)));
            args.extend([Arg::Buffer(&hits.device), Arg::U32(counted.unwrap_or(0)), number(capacity)]);
            args
        };
        let results: &mut [Hit] = hits.host.as_mut_slice();
        let ((), timings) = self.queue.run_timed(|batch| {
            batch.write(&text.device, 0, &text.host.as_slice::<u8>()[..self.unsent])?;
            if counted.is_none() {
                batch.write(&hits.device, 0, &[0u32; 4])?;
            }
            for (group, tables) in database.groups.iter().zip(&resident.groups) {
                let (windows, size) = (group.window_positions(starts, letters), group_size(wu_manber));
                let mut args = search_args();
                args.extend(tables.iter().map(Arg::Buffer).chain([windows.start, windows.end].map(number)));
                batch.launch(
                    wu_manber,
                    &args,
                    [windows.len().div_ceil(size * TILES_PER_ITEM * group.stride)],
                    [size],
                )?;
            }
            let (needles, size) = (database.direct.len(), group_size(direct));
            let mut args = search_args();
            args.extend([Arg::Buffer(&resident.direct), number(needles)]);
            let groups = [starts.len().div_ceil(size * resident.variant.direct_starts()), needles.min(64)];
            batch.launch(direct, &args, groups, [size, 1])?;
            batch.read(&hits.device, 0, &mut results[..1 + fetched])
        })?;
        self.unsent = 0;

        let [count, overflowed, ..]: [u32; 4] = bytemuck::cast(results[0]);
        let found = (overflowed == 0).then(|| count.wrapping_sub(counted.unwrap_or(0)) as usize);
        if let Some(found) = found.filter(|&found| sorts(found)) {
            let sorter =
                self.sorter.take().map_or_else(|| Compute::on_device(self.device.info.number), Ok)?;
            self.sorter.insert(sorter).sort_hits(&hits.device, found)?;
            fetched = 0;
        }
        let rest = &mut results[1 + fetched..1 + found.unwrap_or(0).max(fetched)];
        let ((), more) =
            self.queue.run_timed(|batch| batch.read(&hits.device, (1 + fetched) * size_of::<Hit>(), rest))?;
        self.counted = found.map(|_| count);
        self.record(timings);
        self.record(more);
        Ok(found)
    }
}

impl Engine for Lane {
    fn load(&mut self, matcher: &Matcher, chunk: &Chunk) -> Result<()> {
        let (text, packed) = (&chunk.text, matcher.resident(self.device)?.variant.packed);
        self.unsent = if packed { 3 * 8 * plane_words(text.len()) } else { text.len() + BYTE_PADDING };
        let (staging, _) = Staging::reserve(&mut self.text, self.device, self.unsent)?;
        match chunk.planes() {
            Some(planes) => planes.copy_to(staging.host.as_mut_slice()),
            None if packed => {
                Planes::pack(text, matcher.needles.query.ignore_case, staging.host.as_mut_slice())
            }
            None => staging.host.as_mut_slice()[..text.len()].copy_from_slice(text),
        }
        Ok(())
    }

    fn search(&mut self, matcher: &Matcher, request: &Request, hits: &mut Vec<Hit>) -> Result<Fit> {
        // Pinning memory is slow, so the hit buffer starts small and grows only for a search that needs it.
        let room = self.hits.as_ref().map_or(0, |hits| hits.device.capacity() / size_of::<Hit>() - 1);
        let mut capacity = room.max(request.starts.len() / 512).max(4095).min(request.limit);
        loop {
            if let Some(found) = self.launch(matcher, request, capacity)? {
                let results = self.hits.as_ref().expect("just used").host.as_slice();
                hits.extend_from_slice(&results[1..1 + found]);
                self.last_found = found;
                return Ok(Fit::Complete);
            }
            if capacity == request.limit {
                return Ok(Fit::TooMany);
            }
            capacity = (capacity * 8).min(request.limit);
        }
    }

    fn profile(&mut self, matcher: &Matcher, text: &[u8], first: usize, counts: &mut [u32]) -> Result<()> {
        self.add_matches(matcher, text.len(), first, counts)
    }
}

/// The largest power of two that the kernel allows, up to what it was written for.
fn group_size(kernel: &Kernel) -> usize {
    1 << kernel.max_work_group.clamp(1, MAX_GROUP_SIZE).ilog2()
}
