//! The threads that follow flows, and the merge of what they find.

use std::ops::{ControlFlow, RangeInclusive};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};

use super::loader::{Loader, Loan};
use crate::engine::Engines;
use crate::error::{Error, Result};
use crate::input::{Cancel, Source};
use crate::net::{Observer, SHARDS, Settings, Tally, Tracker};

/// Every worker is woken for every block, one after another, so more workers need longer blocks.
const BLOCK_FOR_EACH_WORKER: usize = 256 << 10;
const BLOCKS: RangeInclusive<usize> = 1 << 20..=8 << 20;
/// What each worker may have waiting.
const QUEUED_BYTES: usize = 4 << 20;
/// A CPU's batch stays in the cache. A device's must outweigh a round trip for each of its groups.
const CPU_BATCH: usize = 384 << 10;
const DEVICE_BATCH: usize = 8 << 20;
/// How long a batch waits for more blocks.
const PATIENCE: Duration = Duration::from_millis(10);
/// No worker gets further than this many reports ahead of the merge, or this many blocks behind with one.
const MAX_LEAD: usize = 256;
/// The findings in one report, so that a slow reader of the output holds up the workers before memory fills.
const REPORT_BYTES: usize = 64 << 10;

/// One thread's way of finding things in flows.
pub(super) trait Worker: Observer {
    type Finding: Send;

    /// Whether it wants the outer layers of tunnels too.
    const SEES_CARRIERS: bool;

    fn packet_of(finding: &Self::Finding) -> u64;

    /// The memory that it holds.
    fn size_of(finding: &Self::Finding) -> usize {
        size_of_val(finding)
    }

    /// The bytes that wait to be searched.
    fn backlog(&self) -> usize;

    /// Tells it the backlog that it must not pass, if it can search in the middle of a block.
    fn set_limit(&mut self, _bytes: usize) {}

    /// Searches them, and gives all findings since the last call, in the order of their packets.
    fn take_findings(&mut self) -> Result<Vec<Self::Finding>>;

    fn take_tally(&mut self) -> Tally {
        Tally::default()
    }
}

struct Report<T> {
    findings: Vec<T>,
    /// This worker will find nothing more in the packets up to this one.
    through: u64,
    tally: Tally,
}

/// One capture, ready to run.
pub(super) struct Run<'a> {
    pub source: Source,
    pub engines: &'a Engines,
    pub settings: Settings,
    pub fragment_memory: usize,
}

pub(super) struct Outcome {
    pub tally: Tally,
    /// Why the capture could not be read to its end.
    pub fault: Option<Error>,
    pub flow: ControlFlow<()>,
}

/// The size at which a worker stops waiting for more blocks.
fn usual_batch(engines: &Engines) -> usize {
    if engines.devices_lead() { DEVICE_BATCH } else { CPU_BATCH }
}

/// The size at which a worker must search its batch, even in the middle of a block.
fn batch_limit(engines: &Engines) -> usize {
    match engines.resources().chunk_size {
        0 => 2 * usual_batch(engines),
        asked => asked.min(64 << 20),
    }
}

/// Ends the job however the merge leaves.
struct Stop<'s, 'a>(&'s Cancel, &'s Loader<'a>);

impl Drop for Stop<'_, '_> {
    fn drop(&mut self) {
        self.0.set();
        self.1.close();
    }
}

impl Run<'_> {
    /// Gives `consume` the findings of whole packets, earlier packets first, until it breaks.
    pub fn go<W: Worker>(
        self,
        new_worker: impl Fn() -> W + Sync,
        consume: impl FnMut(&mut Vec<W::Finding>) -> Result<ControlFlow<()>>,
    ) -> Result<Outcome> {
        let Self { source, engines, settings, fragment_memory } = self;
        let cancel = source.cancel.clone();
        let threads = engines.resources().threads.min(SHARDS);
        let loaders = if source.is_instant() { threads.div_ceil(3) } else { 1 };
        let block_len = match engines.resources().chunk_size {
            0 => (threads * BLOCK_FOR_EACH_WORKER).clamp(*BLOCKS.start(), *BLOCKS.end()),
            asked => asked,
        };
        let queue_len = (threads * QUEUED_BYTES / block_len).clamp(2, 64);
        let (to_workers, queues): (Vec<_>, Vec<_>) =
            (0..threads).map(|_| crossbeam_channel::bounded(queue_len)).unzip();
        let loader = Loader::new(source, block_len, fragment_memory, to_workers, &engines.meters);
        let mut tally = Tally::default();
        let flow = std::thread::scope(|scope| {
            let _stop = Stop(&cancel, &loader);
            let (mut reports, new_worker) = (Vec::new(), &new_worker);
            let cannot_start = |cause| crate::parallel::cannot_start(threads, &cause);
            for (index, queue) in queues.into_iter().enumerate() {
                let (sender, receiver) = crossbeam_channel::bounded(MAX_LEAD);
                reports.push(receiver);
                let mine = std::array::from_fn(|shard| shard % threads == index);
                let work =
                    move || work(new_worker(), Tracker::new(settings), &mine, engines, &queue, &sender);
                std::thread::Builder::new()
                    .name("flows".into())
                    .spawn_scoped(scope, work)
                    .map_err(cannot_start)?;
            }
            for _ in 0..loaders {
                let builder = std::thread::Builder::new().name("loader".into());
                builder.spawn_scoped(scope, || loader.run()).map_err(cannot_start)?;
            }
            merge::<W>(reports, &mut tally, consume)
        })?;
        let (losses, fault) = loader.finish();
        tally.merge(losses);
        Ok(match flow {
            ControlFlow::Continue(()) => Outcome { tally, fault, flow },
            // What lay beyond the break depends on timing.
            ControlFlow::Break(()) => Outcome { tally: Tally::default(), fault: None, flow },
        })
    }
}

fn work<W: Worker>(
    mut worker: W,
    mut tracker: Tracker,
    mine: &[bool; SHARDS],
    engines: &Engines,
    queue: &Receiver<Arc<Loan>>,
    reports: &Sender<Result<Report<W::Finding>>>,
) {
    let mut reported = 0;
    while let Ok(first) = queue.recv() {
        let (deadline, mut through) = (Instant::now() + PATIENCE, 0);
        let wanted = usual_batch(engines);
        worker.set_limit(batch_limit(engines));
        let later = std::iter::from_fn(|| queue.recv_deadline(deadline).ok());
        for loan in std::iter::once(first).chain(later).take(MAX_LEAD) {
            let block = &loan.packets;
            for (index, &shard) in
                block.shards.iter().enumerate().filter(|(_, shard)| mine[usize::from(**shard)])
            {
                let packet = &block.packets[index];
                if W::SEES_CARRIERS || !packet.carrier {
                    tracker.packet(packet, shard, block.bytes_of(packet), &mut worker);
                }
            }
            // The capture's last packet also gets what the flows still hold, so any that may be it is held back.
            through = block.last_number.saturating_sub(u64::from(!block.stalled));
            if block.ends_capture {
                tracker.finish(block.last_number, &mut worker);
                through = u64::MAX;
            }
            if block.ends_capture || block.stalled || worker.backlog() >= wanted {
                break;
            }
        }
        let findings = match worker.take_findings() {
            Ok(findings) => findings,
            Err(error) => return drop(reports.send(Err(error))),
        };
        let (mut part, mut bytes) = (Vec::new(), 0);
        for finding in findings {
            bytes += W::size_of(&finding);
            part.push(finding);
            if bytes >= REPORT_BYTES {
                let findings = std::mem::take(&mut part);
                // A merge that has gone is noticed below.
                _ = reports.send(Ok(Report { findings, through: reported, tally: Tally::default() }));
                bytes = 0;
            }
        }
        let mut tally = std::mem::take(&mut tracker.tally);
        tally.merge(worker.take_tally());
        if reports.send(Ok(Report { findings: part, through, tally })).is_err() {
            return;
        }
        reported = through;
    }
}

/// It owns the receivers, so that no worker stays blocked on one after it returns.
fn merge<W: Worker>(
    reports: Vec<Receiver<Result<Report<W::Finding>>>>,
    tally: &mut Tally,
    mut consume: impl FnMut(&mut Vec<W::Finding>) -> Result<ControlFlow<()>>,
) -> Result<ControlFlow<()>> {
    let mut waiting: Vec<_> = reports.iter().map(|_| std::collections::VecDeque::new()).collect();
    let (mut through, mut ready) = (vec![0; reports.len()], Vec::new());
    while let Some(slowest) =
        (0..reports.len()).min_by_key(|&it| through[it]).filter(|&it| through[it] != u64::MAX)
    {
        let report = reports[slowest].recv().map_err(|_| Error::input("the job was stopped"))??;
        let before = std::mem::replace(&mut through[slowest], report.through);
        waiting[slowest].extend(report.findings);
        tally.merge(report.tally);
        let settled = through.iter().copied().min().unwrap_or(0);
        if settled == before {
            continue;
        }
        for findings in &mut waiting {
            ready.extend(
                findings.drain(..findings.partition_point(|finding| W::packet_of(finding) <= settled)),
            );
        }
        if !ready.is_empty() && consume(&mut ready)?.is_break() {
            return Ok(ControlFlow::Break(()));
        }
        ready.clear();
    }
    Ok(ControlFlow::Continue(()))
}
