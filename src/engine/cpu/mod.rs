//! The CPU engine.

mod myers;
mod profile;
mod sweep;
mod tiles;
mod verify;

use self::sweep::Sweep;
use self::tiles::Tiles;
use self::verify::{ByteText, Text, Verifier};
use super::{Engine, Fit, Matcher, Request};
use crate::chunk::Chunk;
use crate::error::Result;
use crate::hit::Hit;
use crate::planes::{Planes, plane_words};
use crate::simd::accelerated;
use crate::wu_manber::Layout;

/// One thread's working memory.
#[derive(Default)]
pub(super) struct CpuEngine {
    planes: Vec<u64>,
    tiles: Tiles,
    sweep: Sweep,
}

impl Engine for CpuEngine {
    fn load(&mut self, matcher: &Matcher, chunk: &Chunk) -> Result<()> {
        let text = &chunk.text;
        if matcher.database().layout == Layout::Packed && chunk.planes().is_none() {
            self.planes.resize(self.planes.len().max(3 * plane_words(text.len())), 0);
            Planes::pack(text, matcher.needles.query.ignore_case, &mut self.planes);
        }
        Ok(())
    }

    fn search(&mut self, matcher: &Matcher, request: &Request, hits: &mut Vec<Hit>) -> Result<Fit> {
        let (database, errors) = (matcher.database(), matcher.needles.query.errors() as u32);
        let Self { planes, tiles, sweep } = self;
        if database.layout == Layout::Packed {
            let letters = request.chunk.text.len();
            let text =
                request.chunk.planes().unwrap_or_else(|| Planes::new(planes, plane_words(letters), letters));
            search(Verifier { text, database, request, errors, hits }, tiles, sweep);
        } else {
            let text = ByteText { bytes: &request.chunk.text, needles: &matcher.needles };
            search(Verifier { text, database, request, errors, hits }, tiles, sweep);
        }
        Ok(if hits.len() > request.limit { Fit::TooMany } else { Fit::Complete })
    }

    fn profile(&mut self, matcher: &Matcher, text: &[u8], first: usize, counts: &mut [u32]) -> Result<()> {
        profile::add_matches(&matcher.needles, &text[first..], counts);
        Ok(())
    }
}

fn search<T: Text>(mut verifier: Verifier<T>, tiles: &mut Tiles, sweep: &mut Sweep) {
    let (text, database, starts) = (verifier.text, verifier.database, &verifier.request.starts);
    for group in &database.groups {
        accelerated(
            #[inline(always)]
            || tiles.search(group, &mut verifier),
        );
    }
    match text.planes() {
        _ if database.direct.is_empty() => {}
        _ if database.edits.is_some() => {
            database.direct.iter().for_each(|&needle| verifier.try_with_edits(needle, starts.clone()))
        }
        Some(planes) if verifier.errors <= sweep::MOST_ERRORS => accelerated(
            #[inline(always)]
            || sweep.search(planes, &mut verifier),
        ),
        _ => database
            .direct
            .iter()
            .for_each(|&needle| starts.clone().for_each(|start| verifier.try_at(needle, start))),
    }
}
