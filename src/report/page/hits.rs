//! What a scan's page remembers of the hits. It grows with the patterns, and never with the input.

use std::sync::Arc;

use hashbrown::HashMap;

use super::html::shortened;
use super::leaders::Leaders;
use super::sketch::{Sketch, TRACKS, Track};
use crate::pattern::Needles;

const FILES: usize = 300;
/// The counts that are kept for each file, before it is known which patterns lead overall.
const PATTERNS_A_FILE: usize = 4096;
/// The flows of a capture that can have a track.
const FLOWS: usize = 4096;

/// An alphabet and a place in the list. One pattern file can read differently in each alphabet.
pub(super) type PatternId = (u8, u32);

/// A file's name, and one of its tracks.
type TrackInFile = (Arc<[u8]>, Track);

pub(super) struct FileCounts {
    pub name: Arc<[u8]>,
    pub alphabet: u8,
    pub hits: u64,
    pub by_pattern: HashMap<u32, u64>,
    /// The most hits that a pattern can have which is not listed.
    pub unlisted: u64,
}

pub(crate) struct HitCensus {
    /// By pattern, strand and distance.
    pub(super) hits: HashMap<(PatternId, bool, u32), u64>,
    pub(super) tracks: Leaders<(u64, u64), TrackInFile>,
    pub(super) files: Leaders<u64, FileCounts>,
    pub(super) letters: u64,
    /// Whether a capture had hits in more flows than can have a track.
    pub(super) flows_left_out: bool,
    file: Option<FileCounts>,
    record: Option<Track>,
    flows: HashMap<Vec<u8>, (usize, Track)>,
}

impl HitCensus {
    pub fn new() -> Self {
        let (hits, letters, flows_left_out, file, record, flows) = Default::default();
        let (tracks, files) = (Leaders::new(TRACKS), Leaders::new(FILES));
        Self { hits, tracks, files, letters, flows_left_out, file, record, flows }
    }

    pub fn begin_file(&mut self, name: &[u8], needles: &Needles) {
        let (name, alphabet) = (shortened(name).into(), needles.query.alphabet as u8);
        self.file = Some(FileCounts { name, alphabet, hits: 0, by_pattern: HashMap::new(), unlisted: 0 });
    }

    pub fn add(&mut self, sketch: Sketch, needles: &Needles) {
        let Some(file) = &mut self.file else { return };
        for ((needle, distance), hits) in sketch.hits {
            let pattern = needles.pattern(needle) as u32;
            *self.hits.entry(((file.alphabet, pattern), needles.is_minus(needle), distance)).or_default() +=
                hits;
            *file.by_pattern.entry(pattern).or_default() += hits;
            file.hits += hits;
        }
        self.tracks.seen += sketch.others.0;
        self.letters += sketch.others.1;
        for track in sketch.tracks {
            match &mut self.record {
                _ if track.offset.is_none() => self.add_flow(track),
                Some(record) if record.offset == track.offset => record.extend(track),
                record => record.replace(track).into_iter().for_each(|finished| self.close(finished)),
            }
        }
    }

    fn add_flow(&mut self, track: Track) {
        let place = self.flows.len();
        match self.flows.get_mut(&track.name) {
            Some((_, flow)) => flow.extend(track),
            None if place < FLOWS => _ = self.flows.insert(track.name.clone(), (place, track)),
            None => self.flows_left_out = true,
        }
    }

    fn close(&mut self, track: Track) {
        let Some(file) = &self.file else { return };
        self.letters += if track.offset.is_some() { track.len } else { 0 };
        self.tracks.offer(track.rank(), (Arc::clone(&file.name), track));
    }

    pub fn end_file(&mut self) {
        let mut flows: Vec<_> = self.flows.drain().map(|(_, flow)| flow).collect();
        flows.sort_by_key(|flow| flow.0);
        let open = self.record.take().into_iter().chain(flows.into_iter().map(|flow| flow.1));
        open.for_each(|track| self.close(track));

        let Some(mut file) = self.file.take() else { return };
        if file.by_pattern.len() > PATTERNS_A_FILE {
            let mut counts: Vec<u64> = file.by_pattern.values().copied().collect();
            file.unlisted = *counts.select_nth_unstable_by(PATTERNS_A_FILE, |a, b| b.cmp(a)).1;
            file.by_pattern.retain(|_, hits| *hits > file.unlisted);
            file.by_pattern.shrink_to_fit();
        }
        self.files.offer(file.hits, file);
    }
}
