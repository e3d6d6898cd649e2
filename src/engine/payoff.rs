//! Whether opening a device will repay the time it takes.

use std::fmt;
use std::time::{Duration, Instant};

/// Opening a GPU, loading a cached program, and closing it again at exit.
const OPENING_SECONDS: f64 = 0.6;
/// Tables go up from ordinary memory.
const UPLOAD_BYTES_PER_SECOND: f64 = 5e9;
/// What a letter still costs its thread when a device searches it: packing it, and waiting.
const FEEDING_SECONDS_PER_LETTER: f64 = 0.25e-9;
/// How long the CPU works before its pace is believed. The first chunks find the caches cold.
const WARM_UP: Duration = Duration::from_millis(15);

/// Watches the CPU engine at work.
pub(super) struct Payoff {
    text_letters: Option<u64>,
    threads: f64,
    started: Option<Instant>,
    letters: u64,
    searching: Duration,
    /// The last estimates, in seconds: what a device would save, and what it would cost.
    balance: Option<(f64, f64)>,
}

impl Payoff {
    pub fn new(text_letters: Option<u64>, threads: usize) -> Self {
        Self {
            text_letters,
            threads: threads as f64,
            started: None,
            letters: 0,
            searching: Duration::ZERO,
            balance: None,
        }
    }

    /// Takes note of one search on the CPU, and says whether a device would now pay.
    pub fn is_worth_opening(&mut self, letters: usize, took: Duration, table_bytes: usize) -> bool {
        let elapsed = self.started.get_or_insert_with(Instant::now).elapsed() + took;
        self.letters += letters as u64;
        self.searching += took;
        if elapsed < WARM_UP {
            return false;
        }
        // A stream of unknown length is taken to go on for as long again.
        let remaining =
            self.text_letters.and_then(|all| all.checked_sub(self.letters)).unwrap_or(self.letters);
        let per_letter = self.searching.as_secs_f64() / self.letters as f64 - FEEDING_SECONDS_PER_LETTER;
        // While threads wait for a pipe or for one gzip stream, quicker searching saves nothing.
        let bound_by_search = self.searching.as_secs_f64() > 0.4 * elapsed.as_secs_f64() * self.threads;
        let saving =
            if bound_by_search { per_letter.max(0.0) * remaining as f64 / self.threads } else { 0.0 };
        let cost = OPENING_SECONDS + table_bytes as f64 / UPLOAD_BYTES_PER_SECOND;
        if self.balance.is_none_or(|(most, _)| saving > most) {
            self.balance = Some((saving, cost));
        }
        saving > cost
    }
}

impl fmt::Display for Payoff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.balance {
            Some((saving, cost)) => {
                write!(f, "a GPU would save about {saving:.2} s and takes about {cost:.2} s to open")
            }
            None => f.write_str("the CPU finished long before a GPU could have opened"),
        }
    }
}
