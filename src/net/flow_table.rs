//! One shard's flows, in order of last use.

use hashbrown::HashMap;

use super::flow::Flow;
use super::{Endpoints, NANOS, SHARDS};

const NONE: u32 = u32::MAX;

/// Names a flow for as long as it is tracked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FlowId {
    pub(super) shard: u8,
    pub(super) slot: u32,
}

/// An observer's own state for each flow.
pub(crate) struct PerFlow<T>([Vec<T>; SHARDS]);

impl<T> Default for PerFlow<T> {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Vec::new()))
    }
}

impl<T: Default> PerFlow<T> {
    pub fn get(&mut self, id: FlowId) -> &mut T {
        let (states, slot) = (&mut self.0[usize::from(id.shard)], id.slot as usize);
        if slot >= states.len() {
            states.resize_with(slot + 1, T::default);
        }
        &mut states[slot]
    }

    pub fn reset(&mut self, id: FlowId) {
        *self.get(id) = T::default();
    }
}

/// Flows are evicted from the first class that has any, so a SYN flood displaces only itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Closed,
    HalfOpen,
    Datagram,
    Stream,
}

impl Class {
    const ALL: [Self; 4] = [Self::Closed, Self::HalfOpen, Self::Datagram, Self::Stream];

    fn timeout(self) -> u64 {
        match self {
            Self::Closed | Self::HalfOpen => 120 * NANOS,
            Self::Datagram => 300 * NANOS,
            Self::Stream => 3600 * NANOS,
        }
    }
}

struct Slot {
    flow: Option<Flow>,
    class: Class,
    last_seen: u64,
    older: u32,
    newer: u32,
}

pub(super) struct FlowTable {
    slots: Vec<Slot>,
    free: Vec<u32>,
    by_key: HashMap<Endpoints, u32>,
    oldest: [u32; 4],
    newest: [u32; 4],
    /// The sum of its flows' costs.
    pub cost: usize,
}

impl Default for FlowTable {
    fn default() -> Self {
        let ends = [NONE; 4];
        Self {
            slots: Vec::new(),
            free: Vec::new(),
            by_key: HashMap::new(),
            oldest: ends,
            newest: ends,
            cost: 0,
        }
    }
}

impl FlowTable {
    pub fn len(&self) -> usize {
        self.by_key.len()
    }

    pub fn find(&self, key: &Endpoints) -> Option<u32> {
        self.by_key.get(key).copied()
    }

    pub fn flow(&mut self, slot: u32) -> &mut Flow {
        self.slots[slot as usize].flow.as_mut().expect("a listed slot holds a flow")
    }

    pub fn insert(&mut self, flow: Flow) -> u32 {
        let key = flow.key;
        let entry = Slot { flow: Some(flow), class: Class::HalfOpen, last_seen: 0, older: NONE, newer: NONE };
        let slot = self.free.pop().unwrap_or(self.slots.len() as u32);
        match self.slots.get_mut(slot as usize) {
            Some(vacant) => *vacant = entry,
            None => self.slots.push(entry),
        }
        self.by_key.insert(key, slot);
        self.link(slot);
        slot
    }

    pub fn remove(&mut self, slot: u32) -> Flow {
        self.unlink(slot);
        self.free.push(slot);
        let flow = self.slots[slot as usize].flow.take().expect("a listed slot holds a flow");
        self.by_key.remove(&flow.key);
        self.cost -= flow.charged;
        flow
    }

    pub fn touch(&mut self, slot: u32, class: Class, time: u64) {
        self.slots[slot as usize].last_seen = time;
        if self.newest[class as usize] != slot {
            self.unlink(slot);
            self.slots[slot as usize].class = class;
            self.link(slot);
        }
    }

    pub fn oldest(&self, class: Class) -> Option<u32> {
        Some(self.oldest[class as usize]).filter(|&slot| slot != NONE)
    }

    /// The flow that is missed least.
    pub fn victim(&self) -> Option<(u32, Class)> {
        Class::ALL.into_iter().find_map(|class| Some((self.oldest(class)?, class)))
    }

    /// A flow that has been silent for too long.
    pub fn expired(&self, now: u64) -> Option<u32> {
        Class::ALL.into_iter().find_map(|class| {
            let silence = |slot: u32| now.saturating_sub(self.slots[slot as usize].last_seen);
            self.oldest(class).filter(|&slot| silence(slot) > class.timeout())
        })
    }

    fn link(&mut self, slot: u32) {
        let class = self.slots[slot as usize].class as usize;
        let older = std::mem::replace(&mut self.newest[class], slot);
        (self.slots[slot as usize].older, self.slots[slot as usize].newer) = (older, NONE);
        match older {
            NONE => self.oldest[class] = slot,
            _ => self.slots[older as usize].newer = slot,
        }
    }

    fn unlink(&mut self, slot: u32) {
        let Slot { older, newer, class, .. } = self.slots[slot as usize];
        match older {
            NONE => self.oldest[class as usize] = newer,
            _ => self.slots[older as usize].newer = newer,
        }
        match newer {
            NONE => self.newest[class as usize] = older,
            _ => self.slots[newer as usize].older = older,
        }
    }
}
