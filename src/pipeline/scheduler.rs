//! The worker threads, and the one queue that they all take from.
//!
//! A free thread takes the earliest work there is: a block that is waiting, else the next block of an
//! open input, else the next input. So a plain file is shared by all threads, while a batch of gzip
//! files is inflated side by side. Earliest first also means that the step whose turn it is to be
//! written always has a thread, however many others are waiting for room.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crossbeam_channel::Receiver;
use parking_lot::{Condvar, Mutex};

use super::job::{Emit, Event, Job, OpenInput};
use super::order::{Order, Step};
use crate::engine::Engines;
use crate::error::{Error, Result};
use crate::input::{Cancel, Chunking, Input, InputFormat, Parcel, Source, Stitcher, container, sniff};
use crate::stats::Stage;

/// A CPU chunk stays in the second-level cache. A device's must outweigh a round trip.
const CPU_CHUNK: usize = 512 << 10;
const DEVICE_CHUNKS: std::ops::Range<usize> = 2 << 20..6 << 20;
const SMALLEST_CHUNK: usize = 64 << 10;
/// Finished output that may wait for its turn, for each thread.
const HELD_BYTES_PER_THREAD: usize = 16 << 20;
const CHANNEL_LEN: usize = 32;

/// An open input.
struct Stream<Plan> {
    number: usize,
    input: Arc<OpenInput<Plan>>,
    chunking: Chunking,
    cancel: Cancel,
    /// Blocks taken and not yet finished with.
    in_flight: AtomicUsize,
    seam: Mutex<Seam>,
}

struct Seam {
    stitcher: Stitcher,
    next: u64,
    /// Parsed before the block in front of them was.
    early: BTreeMap<u64, Box<Parcel>>,
}

struct Reader<Plan> {
    stream: Arc<Stream<Plan>>,
    source: Source,
    next: u64,
}

struct Block<Plan> {
    stream: Arc<Stream<Plan>>,
    number: u64,
    parcel: Box<Parcel>,
}

enum Task<Plan> {
    Open(usize, Input),
    Read(Reader<Plan>, Box<Parcel>),
    Parse(Block<Plan>),
    Process(Block<Plan>),
}

struct Queue<Plan> {
    waiting: BTreeMap<Step, Task<Plan>>,
    /// Inputs that nobody is reading from just now.
    readers: BTreeMap<usize, Reader<Plan>>,
    unopened: std::iter::Peekable<std::iter::Enumerate<std::vec::IntoIter<Input>>>,
    #[expect(clippy::vec_box, reason = "parcels move between queues, and are large")]
    spare: Vec<Box<Parcel>>,
    idle: usize,
}

struct Scheduler<'a, J: Job> {
    job: &'a J,
    engines: &'a Engines,
    format: Option<InputFormat>,
    threads: usize,
    queue: Mutex<Queue<J::Plan>>,
    more_work: Condvar,
    order: Order<Event<J>>,
    stopped: Cancel,
    failure: Mutex<Option<Error>>,
}

/// Runs `job` over the inputs while `consume` takes its events on this thread. The job stops as soon
/// as `consume` returns. If the channel closes early, the error that follows says why.
pub(super) fn run<J: Job, T>(
    job: &J,
    engines: &Engines,
    inputs: Vec<Input>,
    format: Option<InputFormat>,
    consume: impl FnOnce(Receiver<Event<J>>) -> Result<T>,
) -> Result<T> {
    let threads = engines.resources().threads;
    let (sender, receiver) = crossbeam_channel::bounded(CHANNEL_LEN);
    let unopened = inputs.into_iter().enumerate().peekable();
    let scheduler = Scheduler {
        job,
        engines,
        format,
        threads,
        queue: Mutex::new(Queue {
            waiting: BTreeMap::new(),
            readers: BTreeMap::new(),
            unopened,
            spare: Vec::new(),
            idle: 0,
        }),
        more_work: Condvar::new(),
        order: Order::new(sender, HELD_BYTES_PER_THREAD * threads),
        stopped: Cancel::default(),
        failure: Mutex::new(None),
    };
    let consumed = std::thread::scope(|scope| {
        let _stop = StopOnDrop(&scheduler);
        // Dropped first, which frees a thread that is blocked on a full channel.
        let receiver = receiver;
        for _ in 0..threads {
            let spawned =
                std::thread::Builder::new().name("worker".into()).spawn_scoped(scope, || scheduler.work());
            spawned.map_err(|cause| crate::parallel::cannot_start(threads, &cause))?;
        }
        let consumed = consume(receiver);
        Ok((consumed, scheduler.failure.lock().take()))
    });
    match consumed? {
        (_, Some(failure)) => Err(failure),
        (consumed, None) => consumed,
    }
}

/// Ends the job however a thread leaves, so that a panic cannot leave the others waiting.
struct StopOnDrop<'s, 'a, J: Job>(&'s Scheduler<'a, J>);

impl<J: Job> Drop for StopOnDrop<'_, '_, J> {
    fn drop(&mut self) {
        self.0.stopped.set();
        self.0.order.stop();
        let _queue = self.0.queue.lock();
        self.0.more_work.notify_all();
    }
}

impl<J: Job> Scheduler<'_, J> {
    fn work(&self) {
        let _stop = StopOnDrop(self);
        let mut worker = self.job.worker();
        let (mut next, mut finished) = (None, None);
        while let Some(task) = next.take().or_else(|| self.take_task(finished.take())) {
            let outcome = match task {
                Task::Open(number, input) => self.open(number, input).map(|()| None),
                Task::Read(reader, parcel) => Ok(self.read(reader, parcel).map(Task::Parse)),
                Task::Parse(block) => Ok(self.parse(block).map(Task::Process)),
                Task::Process(mut block) => self.process(&mut block, &mut worker).map(|()| {
                    finished = Some(block.parcel);
                    None
                }),
            };
            match outcome {
                Ok(task) => next = task,
                Err(error) if error.kind() == crate::ErrorKind::OutputClosed => return,
                Err(error) => {
                    self.failure.lock().get_or_insert(error);
                    return;
                }
            }
        }
    }

    /// Waits for the earliest task. None means that the job is over.
    fn take_task(&self, finished: Option<Box<Parcel>>) -> Option<Task<J::Plan>> {
        let mut queue = self.queue.lock();
        queue.spare.extend(finished);
        while !self.stopped.is_set() {
            if let Some(task) = self.earliest_task(&mut queue) {
                // Each thread that finds work wakes one more, until there is none left over.
                if !queue.waiting.is_empty() || !queue.readers.is_empty() || queue.unopened.peek().is_some() {
                    self.more_work.notify_one();
                }
                return Some(task);
            }
            if queue.idle + 1 == self.threads {
                break;
            }
            queue.idle += 1;
            self.more_work.wait(&mut queue);
            queue.idle -= 1;
        }
        None
    }

    fn earliest_task(&self, queue: &mut Queue<J::Plan>) -> Option<Task<J::Plan>> {
        queue.readers.retain(|_, reader| !reader.stream.cancel.is_set());
        let readable =
            queue.readers.iter().find(|(_, reader)| self.may_read(&reader.stream)).map(|(&number, _)| number);
        if let Some(entry) =
            queue.waiting.first_entry().filter(|entry| readable.is_none_or(|input| entry.key().0 <= input))
        {
            return Some(entry.remove());
        }
        let Some(input) = readable else {
            let (number, input) = queue.unopened.next_if(|(number, _)| self.order.welcomes(*number))?;
            return Some(Task::Open(number, input));
        };
        let parcel = queue.spare.pop().unwrap_or_default();
        let reader = queue.readers.get_mut(&input)?;
        if !reader.source.is_instant() {
            return queue.readers.remove(&input).map(|reader| Task::Read(reader, parcel));
        }
        let block = self.next_block(reader, parcel);
        if block.parcel.block.end.is_some() {
            queue.readers.remove(&input);
        }
        Some(Task::Parse(block))
    }

    fn may_read(&self, stream: &Stream<J::Plan>) -> bool {
        stream.in_flight.load(Relaxed) < 2 * self.threads && self.order.welcomes(stream.number)
    }

    fn usual_chunk_size(&self) -> usize {
        let letters = self.engines.text_letters();
        // Larger chunks mean fewer round trips, but more memory to pin first: the square root balances them.
        let for_devices =
            || (letters.unwrap_or(0).isqrt() as usize * 100).clamp(DEVICE_CHUNKS.start, DEVICE_CHUNKS.end);
        let share = letters.map_or(usize::MAX, |letters| (letters / (2 * self.threads as u64)) as usize);
        if self.engines.devices_lead() { for_devices() } else { CPU_CHUNK }.min(share).max(SMALLEST_CHUNK)
    }

    fn next_block(&self, reader: &mut Reader<J::Plan>, mut parcel: Box<Parcel>) -> Block<J::Plan> {
        let len = match self.engines.resources().chunk_size {
            0 => self.usual_chunk_size().max(8 * reader.stream.chunking.ahead),
            asked => asked,
        };
        reader.source.next_block(len, &mut parcel.block);
        reader.stream.in_flight.fetch_add(1, Relaxed);
        reader.next += 1;
        Block { stream: Arc::clone(&reader.stream), number: reader.next, parcel }
    }

    fn open(&self, number: usize, input: Input) -> Result<()> {
        let (name, label, cancel) = (input.name().to_vec(), input.to_string(), self.stopped.child());
        let sniffed = self
            .engines
            .meters
            .time(Stage::Read, || input.open(&cancel).map(|source| sniff(source, self.format)));
        let planned =
            sniffed.and_then(|sniffed| Ok((self.job.plan(sniffed.format, sniffed.alphabet)?, sniffed)));
        let ((plan, chunking), sniffed) = match planned {
            Ok(planned) => planned,
            Err(error) => {
                self.order.push((number, 0), Event::End(label, Err(error)), 0)?;
                return self.order.close((number, 0), true);
            }
        };
        if sniffed.format == InputFormat::Pcap {
            let (step, input) =
                ((number, 0), Arc::new(OpenInput { name, label, format: sniffed.format, plan }));
            self.order.push(step, Event::Begin(Arc::clone(&input)), 0)?;
            let mut emit = |part, bytes| self.order.push(step, Event::Part(part), bytes);
            let end = self.job.capture(&input, sniffed.source, &mut emit);
            self.order.push(step, Event::End(input.label.clone(), end), 0)?;
            return self.order.close(step, true);
        }
        if let Some(kind) = container(sniffed.source.head())
            .filter(|_| self.format.is_none() && sniffed.format == InputFormat::Raw)
        {
            self.engines.warn(
                Error::input(format_args!(
                    "it is {kind}, and is scanned as raw bytes; unpack it to scan what it holds"
                ))
                .at(&label),
            );
        }
        let stream = Arc::new(Stream {
            number,
            chunking,
            cancel,
            in_flight: AtomicUsize::new(0),
            seam: Mutex::new(Seam {
                stitcher: Stitcher::new(sniffed.format, &name, chunking),
                next: 1,
                early: BTreeMap::new(),
            }),
            input: Arc::new(OpenInput { name, label, format: sniffed.format, plan }),
        });
        self.order.push((number, 0), Event::Begin(Arc::clone(&stream.input)), 0)?;
        self.order.close((number, 0), false)?;
        self.queue.lock().readers.insert(number, Reader { stream, source: sniffed.source, next: 0 });
        Ok(())
    }

    /// Reads a stream. While other threads are idle it passes the blocks to them and reads on, so
    /// that the decompressor or the pipe never rests. Returns a block for this thread to parse.
    fn read(&self, mut reader: Reader<J::Plan>, mut parcel: Box<Parcel>) -> Option<Block<J::Plan>> {
        loop {
            let block = self.engines.meters.time(Stage::Read, || self.next_block(&mut reader, parcel));
            if block.parcel.block.end.is_some() {
                return Some(block);
            }
            let mut queue = self.queue.lock();
            self.more_work.notify_one();
            if queue.idle <= queue.waiting.len() || !self.may_read(&reader.stream) {
                queue.readers.insert(reader.stream.number, reader);
                return Some(block);
            }
            queue.waiting.insert((block.stream.number, block.number), Task::Parse(block));
            parcel = queue.spare.pop().unwrap_or_default();
        }
    }

    /// Parses a block, and stitches all that were waiting for it. Returns the first of those.
    fn parse(&self, Block { stream, number, mut parcel }: Block<J::Plan>) -> Option<Block<J::Plan>> {
        parcel.parse(stream.input.format, &stream.chunking, J::KEEPS_BYTES, &self.engines.meters);
        let mut stitched = Vec::new();
        let mut seam = stream.seam.lock();
        seam.early.insert(number, parcel);
        while !stream.cancel.is_set() {
            let number = seam.next;
            let Some(mut parcel) = seam.early.remove(&number) else { break };
            seam.stitcher.stitch(&mut parcel, &self.engines.meters);
            seam.next += 1;
            if parcel.end.is_some() {
                stream.cancel.set();
            }
            stitched.push(Block { stream: Arc::clone(&stream), number, parcel });
        }
        if stitched.len() > 1 {
            // Queued before the seam is let go, so that no later block can be taken ahead of them.
            let rest = stitched.drain(1..).map(|block| ((stream.number, block.number), Task::Process(block)));
            self.queue.lock().waiting.extend(rest);
            self.more_work.notify_one();
        }
        stitched.pop()
    }

    fn process(
        &self,
        Block { stream, number, parcel }: &mut Block<J::Plan>,
        worker: &mut impl FnMut(&OpenInput<J::Plan>, &mut Parcel, Emit<J::Part>) -> Result<()>,
    ) -> Result<()> {
        let step = (stream.number, *number);
        worker(&stream.input, parcel, &mut |part, bytes| self.order.push(step, Event::Part(part), bytes))?;
        let end = parcel.end.take();
        let ends_input = end.is_some();
        if let Some(end) = end {
            self.order.push(step, Event::End(stream.input.label.clone(), end), 0)?;
        }
        stream.in_flight.fetch_sub(1, Relaxed);
        self.order.close(step, ends_input)
    }
}
