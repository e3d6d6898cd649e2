//! Reads a large file on all cores.

use rayon::prelude::*;

use super::{MAX_PATTERNS, PatternSet};

const PIECE_BYTES: usize = if cfg!(test) { 1 << 10 } else { 1 << 20 };

/// Cuts `text` after the line end of each megabyte's first `boundary`, and reads the pieces side by side.
///
/// Returns false and adds nothing if the text is small or any piece is declined. The caller then reads
/// it in order, which is also what finds an error's line number.
pub(super) fn read(
    set: &mut PatternSet,
    text: &str,
    boundary: &str,
    read_piece: impl Fn(&mut PatternSet, &str) -> bool + Sync,
) -> bool {
    if text.len() < 2 * PIECE_BYTES {
        return false;
    }
    let (mut pieces, mut rest) = (Vec::new(), text);
    let find = |tail| memchr::memmem::find(tail, boundary.as_bytes());
    while let Some(at) = rest.as_bytes().get(PIECE_BYTES..).and_then(find) {
        let (piece, tail) = rest.split_at(PIECE_BYTES + at + 1);
        pieces.push(piece);
        rest = tail;
    }
    pieces.push(rest);
    let read = |piece: &&str| {
        let mut part = PatternSet::default();
        read_piece(&mut part, piece).then_some(part)
    };
    let parts = pieces.par_iter().map(read).collect::<Option<Vec<_>>>();
    let fits = |parts: &Vec<_>| set.len() + parts.iter().map(PatternSet::len).sum::<usize>() <= MAX_PATTERNS;
    parts.filter(fits).map(|parts| set.append(parts)).is_some()
}
