//! Turns a capture's bytes into blocks of decoded packets, on several threads and in order.

use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender};
use parking_lot::{Condvar, Mutex};

use crate::chunk::Bytes;
use crate::error::{Error, Result, describe};
use crate::input::{Block, Source};
use crate::net::{Decoder, Defragmenter, Frame, Framer, Packet, Tally};
use crate::stats::{Meters, Stage};

#[derive(Default)]
pub(super) struct Packets {
    block: Block,
    rebuilt: Vec<u8>,
    pub packets: Vec<Packet>,
    /// Each packet's shard, apart from it, so that a worker skims them quickly.
    pub shards: Vec<u8>,
    /// The number of the capture's last packet so far.
    pub last_number: u64,
    /// Whether the input had no more to give just then.
    pub stalled: bool,
    pub ends_capture: bool,
}

impl Packets {
    pub fn bytes_of(&self, packet: &Packet) -> &[u8] {
        if packet.rebuilt { &self.rebuilt } else { &self.block.bytes }
    }
}

/// Packets on loan to the workers. The last to finish sends the buffers back.
pub(super) struct Loan {
    pub packets: Packets,
    home: Sender<Packets>,
}

impl Drop for Loan {
    fn drop(&mut self) {
        _ = self.home.send(std::mem::take(&mut self.packets));
    }
}

/// Lets numbered blocks at some state strictly in order.
struct Turnstile<T> {
    /// Whose turn it is; `None` once the capture has ended.
    state: Mutex<(Option<u64>, T)>,
    moved: Condvar,
}

impl<T> Turnstile<T> {
    fn new(state: T) -> Self {
        Self { state: Mutex::new((Some(0), state)), moved: Condvar::new() }
    }

    /// Runs `step` in its turn. If that gives `false`, no later block gets one.
    fn pass(&self, turn: u64, step: impl FnOnce(&mut T) -> bool) -> Option<()> {
        let mut state = self.state.lock();
        while state.0? != turn {
            self.moved.wait(&mut state);
        }
        state.0 = step(&mut state.1).then_some(turn + 1);
        self.moved.notify_all();
        Some(())
    }

    fn close(&self) {
        self.state.lock().0 = None;
        self.moved.notify_all();
    }
}

#[derive(Default)]
struct Framing {
    framer: Framer,
    /// The start of a record that the last block cut.
    carry: Vec<u8>,
    fault: Option<Error>,
}

impl Framing {
    /// Finds a block's packets. One that began in an earlier block is copied to the end of this one.
    fn split(&mut self, bytes: &mut Bytes, frames: &mut Vec<Frame>) -> Result<()> {
        let (len, mut at) = (bytes.len(), 0);
        while !self.carry.is_empty() && at < len {
            let more = (len - at).min(self.carry.len().max(2048));
            self.carry.extend_from_slice(&bytes[at..at + more]);
            at += more;
            let (mut used, first, shift) = (0, frames.len(), bytes.len());
            let outcome = self.framer.split(&self.carry, &mut used, frames);
            frames[first..].iter_mut().for_each(|it| it.bytes = it.bytes.start + shift..it.bytes.end + shift);
            bytes.extend(self.carry.drain(..used).as_slice());
            outcome?;
            if self.carry.len() <= at {
                at -= self.carry.drain(..).len();
            }
        }
        self.framer.split(&bytes[..len], &mut at, frames)?;
        self.carry.extend_from_slice(&bytes[at..len]);
        Ok(())
    }
}

struct Dispatch {
    defragmenter: Defragmenter,
    tally: Tally,
    workers: Vec<Sender<Arc<Loan>>>,
}

pub(super) struct Loader<'a> {
    /// With the number of its next block, until it ends.
    source: Mutex<Option<(Source, u64)>>,
    block_len: usize,
    framing: Turnstile<Framing>,
    dispatch: Turnstile<Dispatch>,
    spare: (Sender<Packets>, Receiver<Packets>),
    meters: &'a Meters,
}

/// Frees the other threads if this one panics.
struct CloseOnPanic<'l, 'a>(&'l Loader<'a>);

impl Drop for CloseOnPanic<'_, '_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.close();
        }
    }
}

impl<'a> Loader<'a> {
    pub fn new(
        source: Source,
        block_len: usize,
        fragment_memory: usize,
        workers: Vec<Sender<Arc<Loan>>>,
        meters: &'a Meters,
    ) -> Self {
        let dispatch =
            Dispatch { defragmenter: Defragmenter::new(fragment_memory), tally: Tally::default(), workers };
        Self {
            source: Mutex::new(Some((source, 0))),
            block_len,
            framing: Turnstile::new(Framing::default()),
            dispatch: Turnstile::new(dispatch),
            spare: crossbeam_channel::unbounded(),
            meters,
        }
    }

    /// One loading thread's work.
    pub fn run(&self) {
        let _guard = CloseOnPanic(self);
        let mut frames = Vec::new();
        while self.load(&mut frames).is_some() {}
    }

    /// Stops the loading, and tells the workers that nothing more will come.
    pub fn close(&self) {
        self.framing.close();
        self.dispatch.close();
        self.dispatch.state.lock().1.workers.clear();
    }

    /// What was lost, and why the capture ended early if it did.
    pub fn finish(self) -> (Tally, Option<Error>) {
        let Dispatch { mut defragmenter, mut tally, .. } = self.dispatch.state.into_inner().1;
        defragmenter.finish(&mut tally);
        (tally, self.framing.state.into_inner().1.fault)
    }

    fn read(&self, loaded: &mut Packets) -> Option<u64> {
        let mut guard = self.source.lock();
        let (source, next) = guard.as_mut()?;
        source.next_block(self.block_len, &mut loaded.block);
        let turn = std::mem::replace(next, *next + 1);
        guard.take_if(|_| loaded.block.end.is_some());
        drop(guard);
        loaded.block.load();
        loaded.stalled = loaded.block.bytes.len() < self.block_len;
        Some(turn)
    }

    fn load(&self, frames: &mut Vec<Frame>) -> Option<()> {
        let mut loaded = self.spare.1.try_recv().unwrap_or_default();
        let turn = self.meters.time(Stage::Read, || self.read(&mut loaded))?;
        self.meters.bytes.add(loaded.block.bytes.len() as u64);
        frames.clear();
        self.framing.pass(turn, |framing| {
            let end = loaded.block.end.take();
            loaded.ends_capture = end.is_some();
            let outcome = framing.split(&mut loaded.block.bytes, frames).and_then(|()| match end {
                Some(Ok(())) => framing.framer.finish(&framing.carry),
                Some(Err(error)) => Err(framing.framer.fault(describe(&error))),
                None => Ok(()),
            });
            framing.fault = outcome.err();
            loaded.ends_capture |= framing.fault.is_some();
            loaded.last_number = framing.framer.packets();
            !loaded.ends_capture
        })?;
        self.meters.records.add(frames.len() as u64);
        let mut tally = Tally::default();
        let Packets { block, rebuilt, packets, shards, .. } = &mut loaded;
        let shard = |packets: &[Packet], shards: &mut Vec<u8>| {
            shards.clear();
            shards.extend(packets.iter().map(|packet| packet.endpoints.shard()));
        };
        self.meters.time(Stage::Parse, || {
            packets.clear();
            rebuilt.clear();
            let mut decoder = Decoder { data: &block.bytes, packets, tally: &mut tally };
            frames.iter().for_each(|frame| decoder.frame(frame));
            shard(packets, shards);
        });
        let has_fragments = packets.iter().any(|packet| packet.fragment.is_some());
        let mut goes_on = !loaded.ends_capture;
        self.dispatch.pass(turn, |dispatch| {
            if has_fragments {
                let Packets { block, rebuilt, packets, shards, .. } = &mut loaded;
                dispatch.defragmenter.run(&block.bytes, packets, rebuilt, &mut tally);
                shard(packets, shards);
            }
            dispatch.tally.merge(tally);
            let loan = Arc::new(Loan { packets: loaded, home: self.spare.0.clone() });
            goes_on &= dispatch.workers.iter().all(|worker| worker.send(loan.clone()).is_ok());
            if !goes_on {
                dispatch.workers.clear();
            }
            goes_on
        })?;
        goes_on.then_some(())
    }
}
