//! A set of needles, compiled for the engine in use.

use std::sync::OnceLock;

use super::aho_corasick::Automaton;
use super::opencl::Resident;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::pattern::Needles;
use crate::wu_manber::{Database, Layout};

/// Made by [`super::Engines::compile`].
pub(crate) struct Matcher {
    pub needles: Needles,
    tables: Tables,
    /// The tables in each device's memory, by device number.
    residents: OnceLock<Vec<OnceLock<Result<Resident>>>>,
}

enum Tables {
    WuManber(Box<Database>),
    AhoCorasick(Box<Automaton>),
}

impl Matcher {
    pub(super) fn wu_manber(needles: Needles, text_letters: u64, threads: usize) -> Result<Self> {
        let tables = Tables::WuManber(Box::new(Database::build(&needles, text_letters, threads)?));
        Ok(Self { needles, tables, residents: OnceLock::new() })
    }

    pub(super) fn aho_corasick(needles: Needles) -> Result<Self> {
        let tables = Tables::AhoCorasick(Box::new(Automaton::new(&needles)?));
        Ok(Self { needles, tables, residents: OnceLock::new() })
    }

    /// How many letters past a hit's start, and how many before it, can decide whether it is one.
    ///
    /// An edited hit is up to K longer than its needle, and must be no worse than the alignments
    /// that end a letter to either side; the earlier of those can start 2K + 1 before it.
    pub fn context(&self) -> (usize, usize) {
        match self.needles.query.indels() {
            0 => (self.needles.longest.saturating_sub(1), 0),
            indels => (self.needles.longest + indels, 2 * indels + 1),
        }
    }

    /// Whether a search reads nothing but the text's bit planes.
    pub fn needs_planes_only(&self) -> bool {
        matches!(&self.tables, Tables::WuManber(database) if database.layout == Layout::Packed && database.edits.is_none())
    }

    /// The estimated CPU cycles for a text letter.
    pub(super) fn cycles_per_letter(&self) -> f64 {
        match &self.tables {
            Tables::WuManber(database) => database.cycles_per_letter,
            Tables::AhoCorasick(_) => 20.0,
        }
    }

    pub(super) fn database(&self) -> &Database {
        let Tables::WuManber(database) = &self.tables else { unreachable!("compiled for another engine") };
        database
    }

    pub(super) fn automaton(&self) -> &Automaton {
        let Tables::AhoCorasick(automaton) = &self.tables else {
            unreachable!("compiled for another engine")
        };
        automaton
    }

    /// The tables on a device, uploaded on first use.
    pub(super) fn resident(&self, device: &'static Device) -> Result<&Resident> {
        let residents = self
            .residents
            .get_or_init(|| crate::device::devices().0.iter().map(|_| OnceLock::new()).collect());
        residents[device.info.number]
            .get_or_init(|| Resident::new(self, device))
            .as_ref()
            .map_err(Error::clone)
    }
}
