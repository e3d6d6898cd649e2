//! Putting the threads' output back in input order, in bounded memory.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crossbeam_channel::Sender;
use parking_lot::{Condvar, Mutex};

use crate::error::{Error, ErrorKind, Result};

/// A step in the output: an input's number, and then its opening (0) or one of its blocks.
pub(super) type Step = (usize, u64);

/// What an item costs beyond its own bytes.
const OVERHEAD: usize = 256;

/// Items of the step whose turn it is go straight to the channel. Others are held while the budget
/// lasts, and after that their threads wait.
pub(super) struct Order<T> {
    state: Mutex<State<T>>,
    turn_passed: Condvar,
    budget: usize,
    /// Copies for readers that do not take the lock.
    held_bytes: AtomicUsize,
    current_input: AtomicUsize,
}

struct State<T> {
    turn: Step,
    held: BTreeMap<Step, Held<T>>,
    /// Gone once the job has stopped.
    sender: Option<Sender<T>>,
}

struct Held<T> {
    items: Vec<T>,
    bytes: usize,
    /// The step after it, once it is closed.
    next: Option<Step>,
}

impl<T> Order<T> {
    pub fn new(sender: Sender<T>, budget: usize) -> Self {
        let state = Mutex::new(State { turn: (0, 0), held: BTreeMap::new(), sender: Some(sender) });
        Self {
            state,
            turn_passed: Condvar::new(),
            budget,
            held_bytes: AtomicUsize::new(0),
            current_input: AtomicUsize::new(0),
        }
    }

    /// Whether it is wise to work on this input now. Running far ahead would only fill the budget,
    /// and leave threads waiting here that the current input could use.
    pub fn welcomes(&self, input: usize) -> bool {
        input == self.current_input.load(Relaxed) || self.held_bytes.load(Relaxed) < self.budget / 2
    }

    pub fn push(&self, step: Step, item: T, bytes: usize) -> Result<()> {
        let bytes = bytes + OVERHEAD;
        let mut state = self.state.lock();
        while state.sender.is_some() && state.turn != step {
            if self.held_bytes.load(Relaxed) + bytes <= self.budget {
                self.held_bytes.fetch_add(bytes, Relaxed);
                let held = state.held_for(step);
                held.items.push(item);
                held.bytes += bytes;
                return Ok(());
            }
            self.turn_passed.wait(&mut state);
        }
        state.send(item)
    }

    /// Says that a step has no more items, and whether it was its input's last.
    pub fn close(&self, step: Step, ends_input: bool) -> Result<()> {
        let mut state = self.state.lock();
        let mut next = Some(if ends_input { (step.0 + 1, 0) } else { (step.0, step.1 + 1) });
        if state.turn != step {
            state.held_for(step).next = next;
            return Ok(());
        }
        while let Some(turn) = next.take() {
            state.turn = turn;
            self.current_input.store(turn.0, Relaxed);
            if let Some(held) = state.held.remove(&turn) {
                self.held_bytes.fetch_sub(held.bytes, Relaxed);
                held.items.into_iter().try_for_each(|item| state.send(item))?;
                next = held.next;
            }
        }
        self.turn_passed.notify_all();
        Ok(())
    }

    /// Closes the channel, and releases the threads that are waiting.
    pub fn stop(&self) {
        self.state.lock().sender = None;
        self.turn_passed.notify_all();
    }
}

impl<T> State<T> {
    fn held_for(&mut self, step: Step) -> &mut Held<T> {
        self.held.entry(step).or_insert_with(|| Held { items: Vec::new(), bytes: 0, next: None })
    }

    /// Blocks while the channel is full, with the lock held: that is the back-pressure.
    fn send(&self, item: T) -> Result<()> {
        let sent = self.sender.as_ref().and_then(|sender| sender.send(item).ok());
        sent.ok_or_else(|| Error::new(ErrorKind::OutputClosed, "the job was stopped"))
    }
}
