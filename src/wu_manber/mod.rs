//! The immutable search tables, and their builder.
//!
//! Every needle gives one or more *seeds*: stretches of which at least one must occur in any hit.
//! Seeds of similar length form a *group*, with one window length and its own SHIFT, HASH and PREFIX
//! tables. Needles that tables would not help are compared *directly* at every position. The choices
//! come from a cost model, and change speed only: every candidate is verified against the needle.

mod builder;
mod cost;
mod edit_table;
mod group;
mod keys;
mod needle_table;
mod plan;
mod seeds;
mod split;

pub(crate) use edit_table::{EDIT_WORDS, EditTable};
pub(crate) use group::{Filter, FirstLevel, Group, Prefix};
pub(crate) use keys::Layout;
pub(crate) use needle_table::{NeedleSpan, NeedleTable};

use crate::error::Result;
use crate::pattern::Needles;

/// Everything that an engine needs to search for a set of needles.
pub(crate) struct Database {
    pub layout: Layout,
    pub needles: NeedleTable,
    pub groups: Vec<Group>,
    /// The needles that no group covers.
    pub direct: Vec<u32>,
    /// Present when hits may have insertions and deletions.
    pub edits: Option<EditTable>,
    /// The model's estimate of the CPU cycles that a text letter takes.
    pub cycles_per_letter: f64,
}

impl Database {
    /// Builds on up to `threads` threads. `text_letters` is a guess at how much will be searched,
    /// which says how much building can repay.
    pub fn build(needles: &Needles, text_letters: u64, threads: usize) -> Result<Self> {
        // A thread costs about as much to start as a few thousand keys take to insert.
        let keys = needles.len() * if needles.query.errors() > 0 { 20 } else { 1 };
        crate::parallel::with_threads((keys / 2000).clamp(1, threads), || {
            let speller = keys::Speller::new(needles);
            let plan = plan::Plan::new(&speller, text_letters);
            let groups = plan.groups.into_iter().map(|group| builder::build_group(&speller, group));
            Ok(Self {
                layout: speller.layout,
                needles: NeedleTable::build(needles, speller.layout)?,
                groups: groups.collect::<Result<_>>()?,
                direct: plan.direct,
                edits: (needles.query.indels() > 0)
                    .then(|| EditTable::build(needles, speller.layout))
                    .transpose()?,
                cycles_per_letter: plan.cycles_per_letter,
            })
        })
    }

    /// The memory that the tables take on a device.
    pub fn bytes(&self) -> usize {
        let groups = self.groups.iter().flat_map(Group::tables).map(<[u8]>::len).sum::<usize>();
        let edits = self.edits.as_ref().map_or(0, |edits| size_of_val(&*edits.masks));
        groups + edits + size_of_val(&*self.needles.spans) + size_of_val(&*self.needles.letters)
    }
}
