//! Who searches what: the CPU, or which device.
//!
//! All threads take chunks from one queue, and ask here where each should run. Under `auto` the CPU
//! starts at once, and devices are opened in the background only when the work that remains will
//! repay it. From then on each slice goes to whichever is measured to finish it sooner.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;

use super::opencl::Lane;
use super::payoff::Payoff;
use super::{EngineChoice, Matcher, Resources};
use crate::device::{self, Device, DeviceKind};
use crate::error::{Error, Result};
use crate::pattern::Needles;
use crate::stats::{Counter, Meters, Stage, Stats};

/// A resting thread holds a chunk, and a driver may never answer.
const LONGEST_REST: Duration = Duration::from_millis(400);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Worker {
    Host,
    /// By place in the list of open devices.
    Device(usize),
}

/// How the CPU or a device has been doing.
#[derive(Default)]
struct Pace {
    letters: Counter,
    /// Searches under way.
    busy: AtomicUsize,
    /// A running mean of the picoseconds that a letter takes, for each search in the queue.
    picos: AtomicU64,
}

struct OpenDevice {
    device: &'static Device,
    pace: Pace,
    failed: AtomicBool,
}

/// What the thread that opens the devices shares with the job. The job may end first.
struct Shared {
    options: Resources,
    meters: Arc<Meters>,
    devices: OnceLock<Result<Vec<OpenDevice>>>,
    warn: Sender<Error>,
}

pub(crate) struct Engines {
    shared: Arc<Shared>,
    pub meters: Arc<Meters>,
    host: Pace,
    /// A guess at the letters that will be searched, if there is one.
    text_letters: Option<u64>,
    payoff: Mutex<Payoff>,
    opening: AtomicBool,
    /// How many threads have stood aside for the opening.
    resting: AtomicUsize,
    warnings: Receiver<Error>,
}

impl Engines {
    /// Under `opencl` the devices start opening now, while the caller builds its tables.
    pub fn start(options: &Resources, text_letters: Option<u64>) -> Result<Self> {
        let (options, meters) = (options.checked()?, Arc::<Meters>::default());
        if options.engine == EngineChoice::Auto && !options.devices.is_empty() {
            device::numbered_devices(&options.devices)?;
        }
        let (warn, warnings) = crossbeam_channel::unbounded();
        let payoff = Mutex::new(Payoff::new(text_letters, options.threads));
        let shared =
            Arc::new(Shared { options, meters: Arc::clone(&meters), devices: OnceLock::new(), warn });
        let engines = Self {
            shared,
            meters,
            host: Pace::default(),
            text_letters,
            payoff,
            opening: AtomicBool::new(false),
            resting: AtomicUsize::new(0),
            warnings,
        };
        if engines.choice() == EngineChoice::OpenCl {
            engines.open_in_background(None);
        }
        Ok(engines)
    }

    pub fn resources(&self) -> &Resources {
        &self.shared.options
    }

    pub fn text_letters(&self) -> Option<u64> {
        self.text_letters
    }

    pub fn choice(&self) -> EngineChoice {
        self.shared.options.engine
    }

    /// Builds the tables. Under `opencl` it also waits for the devices and loads them.
    pub fn compile(&self, needles: Needles) -> Result<Arc<Matcher>> {
        let matcher = self.meters.time(Stage::Tables, || match self.choice() {
            EngineChoice::AhoCorasick => Matcher::aho_corasick(needles),
            _ => {
                Matcher::wu_manber(needles, self.text_letters.unwrap_or(1 << 30), self.shared.options.threads)
            }
        })?;
        if self.choice() == EngineChoice::OpenCl {
            for (place, open) in self.shared.devices.wait().as_ref().map_err(Error::clone)?.iter().enumerate()
            {
                if let Err(error) = self.meters.time(Stage::Devices, || matcher.resident(open.device)) {
                    self.retire(Worker::Device(place), error)?;
                }
            }
        }
        Ok(Arc::new(matcher))
    }

    /// Whether devices are doing most of the searching. They want larger chunks than the CPU.
    pub fn devices_lead(&self) -> bool {
        self.choice() == EngineChoice::OpenCl
            || self.best_device().is_some_and(|(_, picos)| picos < self.host.picos.load(Relaxed))
    }

    pub fn warn(&self, warning: Error) {
        self.shared.warn.send(warning).expect("the engines hold the receiver");
    }

    /// What has gone wrong without harming the results, since the last call.
    pub fn warnings(&self) -> impl Iterator<Item = Error> {
        self.warnings.try_iter()
    }

    /// The meters, with who did the work and why.
    pub fn stats(&self) -> Stats {
        let mut stats = Stats::from_meters(&self.meters);
        stats.engine = self.choice().to_string();
        stats.threads = self.shared.options.threads;
        stats.shares.push((format!("cpu ({})", crate::simd::level_name()), self.host.letters.get()));
        stats.shares.extend(
            self.devices().iter().map(|open| (open.device.info.to_string(), open.pace.letters.get())),
        );
        stats.reason = match (self.choice(), self.shared.devices.get()) {
            (EngineChoice::Auto, None) if self.opening.load(Relaxed) => {
                format!("{}, but the CPU finished first", self.payoff.lock())
            }
            (EngineChoice::Auto, Some(Err(error))) => format!("{}, but {error}", self.payoff.lock()),
            (EngineChoice::Auto, _) => self.payoff.lock().to_string(),
            _ => "it was asked for".into(),
        };
        stats
    }

    /// Picks who searches the next slice. A device that holds the text already keeps it.
    pub(super) fn assign(&self, loaded: Option<Worker>) -> Result<Turn<'_>> {
        self.make_way_for_opening();
        let worker = match (loaded, self.best_device()) {
            (Some(Worker::Device(place)), _) if !self.devices()[place].failed.load(Relaxed) => {
                Worker::Device(place)
            }
            (_, Some((place, _))) if self.choice() == EngineChoice::OpenCl => Worker::Device(place),
            (_, None) if self.choice() == EngineChoice::OpenCl => {
                return Err(Error::device("every OpenCL device has failed"));
            }
            (_, Some((place, picos))) if picos <= self.host.picos.load(Relaxed) => Worker::Device(place),
            (_, Some((place, picos))) => {
                // Forget a little, so that a device that started slowly gets another try.
                let pace = &self.devices()[place].pace;
                let queue = pace.busy.load(Relaxed) as u64 + 1;
                pace.picos.store((picos - picos / 64) / queue, Relaxed);
                Worker::Host
            }
            (_, None) => Worker::Host,
        };
        let ahead = if worker == Worker::Host { 0 } else { self.pace(worker).busy.fetch_add(1, Relaxed) };
        Ok(Turn { engines: self, worker, ahead })
    }

    /// Stops using a device that has failed. That is an error if nothing is left to take over.
    pub(super) fn retire(&self, worker: Worker, error: Error) -> Result<()> {
        let Worker::Device(place) = worker else { return Err(error) };
        let open = &self.devices()[place];
        let error = error.at(open.device.info);
        let first_to_notice = !open.failed.swap(true, Relaxed);
        if self.choice() == EngineChoice::OpenCl && self.best_device().is_none() {
            return Err(error);
        }
        if first_to_notice {
            self.shared.warn_unusable(&error);
        }
        Ok(())
    }

    pub(super) fn new_lane(&self, place: usize) -> Result<Lane> {
        Lane::new(self.devices()[place].device, Arc::clone(&self.meters), self.shared.options.time_devices)
    }

    fn devices(&self) -> &[OpenDevice] {
        self.shared.devices.get().and_then(|devices| devices.as_deref().ok()).unwrap_or_default()
    }

    fn pace(&self, worker: Worker) -> &Pace {
        match worker {
            Worker::Host => &self.host,
            Worker::Device(place) => &self.devices()[place].pace,
        }
    }

    /// The working device that would finish a new search first, and its picoseconds for a letter.
    fn best_device(&self) -> Option<(usize, u64)> {
        let working = self.devices().iter().enumerate().filter(|(_, open)| !open.failed.load(Relaxed));
        let wait = |pace: &Pace| (pace.busy.load(Relaxed) as u64 + 1) * pace.picos.load(Relaxed).max(1);
        working.map(|(place, open)| (place, wait(&open.pace))).min_by_key(|&(_, wait)| wait)
    }

    /// With every core busy a driver takes far longer to start, so a few threads rest until it has.
    fn make_way_for_opening(&self) {
        let is_opening = || self.opening.load(Relaxed) && self.shared.devices.get().is_none();
        if is_opening() && self.resting.fetch_add(1, Relaxed) < self.shared.options.threads / 4 {
            let started = Instant::now();
            while is_opening() && started.elapsed() < LONGEST_REST {
                std::thread::sleep(Duration::from_millis(2));
            }
        }
    }

    fn open_in_background(&self, matcher: Option<Arc<Matcher>>) {
        if self.opening.swap(true, Relaxed) {
            return;
        }
        let shared = Arc::clone(&self.shared);
        let open = move || {
            _ = shared.devices.set(shared.meters.time(Stage::Devices, || shared.open(matcher.as_deref())))
        };
        if let Err(cause) = std::thread::Builder::new().name("open devices".into()).spawn(open) {
            let _ =
                self.shared.devices.set(Err(Error::device(format_args!("cannot start a thread: {cause}"))));
        }
    }
}

impl Shared {
    /// Opens the devices, and loads `matcher` on them. It is an error if none works.
    fn open(&self, matcher: Option<&Matcher>) -> Result<Vec<OpenDevice>> {
        let Resources { engine: choice, devices, .. } = &self.options;
        let mut wanted =
            if devices.is_empty() { device::default_devices()? } else { device::numbered_devices(devices)? };
        if *choice == EngineChoice::Auto && devices.is_empty() {
            // A CPU device would only compete with the CPU engine for the same cores.
            wanted.retain(|info| info.kind != DeviceKind::Cpu);
        }
        let (mut opened, mut errors) = (Vec::new(), Vec::new());
        for info in wanted {
            let load = |device| {
                matcher.map_or(Ok(device), |matcher| {
                    matcher.resident(device).map(|_| device).map_err(|error| error.at(info))
                })
            };
            match info.open().and_then(load) {
                Ok(device) => {
                    opened.push(OpenDevice { device, pace: Pace::default(), failed: AtomicBool::new(false) })
                }
                Err(error) => errors.push(error),
            }
        }
        let fatal = if opened.is_empty() && *choice == EngineChoice::OpenCl { errors.pop() } else { None };
        errors.iter().for_each(|error| self.warn_unusable(error));
        match opened.is_empty() {
            true => Err(fatal.unwrap_or_else(|| Error::device("there is no usable GPU"))),
            false => Ok(opened),
        }
    }

    fn warn_unusable(&self, error: &Error) {
        // The job may be over, and then nobody needs to know.
        let _ = self.warn.send(Error::device(format_args!("{error}; carrying on without it")));
    }
}

/// One search, from when it is assigned until it ends.
pub(super) struct Turn<'e> {
    engines: &'e Engines,
    pub worker: Worker,
    /// The searches that were on the device already.
    ahead: usize,
}

impl Turn<'_> {
    pub fn finish(self, matcher: &Arc<Matcher>, letters: usize, took: Duration) {
        let (engines, pace) = (self.engines, self.engines.pace(self.worker));
        pace.letters.add(letters as u64);
        let sample = took.as_nanos() as u64 * 1000 / (letters * (self.ahead + 1)) as u64;
        // One slow search, such as a lane's first, must not outweigh the rest.
        let mean = pace.picos.load(Relaxed);
        pace.picos.store(
            if mean == 0 && self.worker == Worker::Host {
                sample
            } else {
                (7 * mean + sample.min(8 * mean + 8)).div_ceil(8)
            },
            Relaxed,
        );

        let undecided = engines.choice() == EngineChoice::Auto && !engines.opening.load(Relaxed);
        if undecided && engines.payoff.lock().is_worth_opening(letters, took, matcher.database().bytes()) {
            engines.open_in_background(Some(Arc::clone(matcher)));
        }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        if self.worker != Worker::Host {
            self.engines.pace(self.worker).busy.fetch_sub(1, Relaxed);
        }
    }
}
