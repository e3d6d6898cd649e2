//! Where a run's time went, and who did the work.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// The timed parts of a run, in the order shown.
#[derive(Clone, Copy)]
pub(crate) enum Stage {
    Patterns,
    Tables,
    Devices,
    Read,
    Parse,
    Search,
    Format,
    Write,
    Upload,
    Kernel,
    Download,
}

const STAGES: [(&str, &str); 11] = [
    ("patterns", ""),
    ("tables", ""),
    ("devices", " to open and load"),
    ("read", " over all threads"),
    ("parse", " over all threads"),
    ("search", " over all threads"),
    ("format", " over all threads"),
    ("write", ""),
    ("upload", " on devices"),
    ("kernel", " on devices"),
    ("download", " on devices"),
];

/// A number that all threads add to, on a cache line of its own.
#[derive(Debug, Default)]
#[repr(align(128))]
pub(crate) struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self, amount: u64) {
        self.0.fetch_add(amount, Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

/// The running totals of one job.
#[derive(Debug, Default)]
pub(crate) struct Meters {
    nanos: [Counter; STAGES.len()],
    pub bytes: Counter,
    pub letters: Counter,
    pub records: Counter,
    pub hits: Counter,
}

impl Meters {
    pub fn add(&self, stage: Stage, time: Duration) {
        self.nanos[stage as usize].add(time.as_nanos() as u64);
    }

    pub fn time<T>(&self, stage: Stage, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        self.add(stage, started.elapsed());
        result
    }
}

/// Which engine did the work and why, the time in each stage, and the throughput.
/// It displays as `key: value` lines.
#[derive(Clone, Debug, Default)]
pub struct Stats {
    pub(crate) engine: String,
    pub(crate) reason: String,
    pub(crate) threads: usize,
    /// The letters that the CPU and each device searched.
    pub(crate) shares: Vec<(String, u64)>,
    pub(crate) start_up: Duration,
    pub(crate) total: Duration,
    counts: [u64; 4],
    stages: [Duration; STAGES.len()],
}

impl Stats {
    pub(crate) fn from_meters(meters: &Meters) -> Self {
        Self {
            counts: [&meters.bytes, &meters.letters, &meters.records, &meters.hits].map(Counter::get),
            stages: meters.nanos.each_ref().map(|nanos| Duration::from_nanos(nanos.get())),
            ..Self::default()
        }
    }
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "engine: {}\nreason: {}\nthreads: {}", self.engine, self.reason, self.threads)?;
        let searched: u64 = self.shares.iter().map(|share| share.1).sum();
        for (worker, letters) in self.shares.iter().filter(|share| share.1 > 0) {
            writeln!(f, "share: {:.1}% {worker}", 100.0 * *letters as f64 / searched as f64)?;
        }
        for (name, count) in ["bytes", "letters", "records", "hits"].iter().zip(self.counts) {
            writeln!(f, "{name}: {count}")?;
        }
        for ((name, note), time) in STAGES.iter().zip(self.stages) {
            writeln!(f, "{name}: {:.6} s{note}", time.as_secs_f64())?;
        }
        let scan = self.total.saturating_sub(self.start_up);
        for (name, time) in [("start-up", self.start_up), ("scan", scan), ("total", self.total)] {
            writeln!(f, "{name}: {:.6} s", time.as_secs_f64())?;
        }
        write!(
            f,
            "throughput: {:.3} GB/s after start-up",
            self.counts[0] as f64 / scan.as_nanos().max(1) as f64
        )
    }
}
