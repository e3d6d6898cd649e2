//! The page of a scan.

use std::collections::BTreeMap;

use super::hits::{FileCounts, HitCensus, PatternId};
use super::html::{Cell, Count, Many, Page, Text, put};
use super::leaders::Leaders;
use super::sketch::Track;
use crate::error::Error;
use crate::pattern::PatternSet;

const TABLE_ROWS: usize = 2000;
const ABSENT_PATTERNS: usize = 200;
const MAP_COLUMNS: usize = 50;

/// The patterns as each alphabet reads them, if an input had that alphabet.
struct Names<'a>([Option<&'a PatternSet>; 3]);

impl<'a> Names<'a> {
    fn of(&self, (alphabet, pattern): PatternId) -> [&'a [u8]; 2] {
        let set = self.0[usize::from(alphabet)].expect("a pattern that has hits was compiled");
        [set.name(pattern as usize), set.letters(pattern as usize)]
    }

    fn all(&self) -> impl Iterator<Item = PatternId> {
        (0..).zip(self.0).flat_map(|(alphabet, set)| {
            (0..set.map_or(0, PatternSet::len)).map(move |it| (alphabet, it as u32))
        })
    }
}

pub(crate) fn scan_page(
    census: &HitCensus,
    patterns: [Option<&PatternSet>; 3],
    problems: [&[Error]; 2],
) -> String {
    let (names, mut by_pattern) = (Names(patterns), BTreeMap::<PatternId, u64>::new());
    census.hits.iter().for_each(|((pattern, ..), hits)| *by_pattern.entry(*pattern).or_default() += hits);
    let mut totals = vec![
        Many(by_pattern.values().sum(), "hit"),
        Many(patterns.iter().flatten().map(|set| set.len() as u64).max().unwrap_or(0), "pattern"),
        Many(census.files.seen, "file"),
    ];
    if census.letters > 0 {
        totals.extend([Many(census.tracks.seen, "sequence"), Many(census.letters, "letter")]);
    }
    let mut page = Page::new("wuscan scan", &totals);
    page.problems(problems.into_iter().flatten());
    page.section("density", "Hits along each sequence", |page| density(page, census));
    if census.files.seen > 1 && !by_pattern.is_empty() {
        page.section("heat-map", "Hits by file and pattern", |page| {
            heat_map(page, census, &names, &by_pattern)
        });
    }
    page.section("patterns", "Hits by pattern, strand and distance", |page| {
        table(page, census, &names);
        absent(page, &names, &by_pattern);
    });
    page.finish()
}

fn density(page: &mut Page, census: &HitCensus) {
    let tracks = census.tracks.as_they_came();
    page.note_cap(tracks.len(), Many(census.tracks.seen, "sequence"), "with the most hits");
    if census.flows_left_out {
        put!(
            page,
            "<p class=\"note\">A capture has hits in too many flows: only its earlier ones were ranked.</p>"
        );
    }
    let has_minus = census.hits.keys().any(|(_, minus, _)| *minus);
    if has_minus {
        put!(
            page,
            "<p class=\"key\"><i class=\"first\"></i>plus strand <i class=\"second\"></i>minus strand</p>\n"
        );
    }
    put!(page, "<div class=\"scroll\">");
    for (file, track) in tracks {
        put!(page, "<figure><figcaption><b>{}</b>", Text(&track.name));
        if census.files.seen > 1 && **file != *track.name {
            put!(page, " in {}", Text(file));
        }
        let peak = track.hits.filled.iter().flat_map(|bin| bin.1).max().unwrap_or(0);
        put!(page, "<span>{}", Many(track.hits.total(), "hit"));
        if peak > 0 {
            put!(page, "; the tallest bar is {} in {}", Count(peak), Many(track.hits.width, "letter"));
        }
        put!(page, "</span></figcaption>");
        bars(page, track, peak, has_minus);
        let end = if track.offset.is_some() { "" } else { "last hit ends at " };
        put!(
            page,
            "<div class=\"axis\"><span>{}</span><span>{end}{}</span></div></figure>\n",
            track.len.min(1),
            Count(track.len)
        );
    }
    put!(page, "</div>");
}

/// Plus-strand hits stand on the middle line, and minus-strand hits hang from it.
fn bars(page: &mut Page, Track { len, hits, .. }: &Track, peak: u64, has_minus: bool) {
    let (bins, height) = ((*len).max(1) as f64 / hits.width as f64, if has_minus { 200 } else { 100 });
    put!(
        page,
        "<svg class=\"track\" role=\"img\" viewBox=\"0 -100 {bins:.3} {height}\" preserveAspectRatio=\"none\">"
    );
    for &(bin, [plus, minus]) in &hits.filled {
        let (first, last) = (Count(bin * hits.width + 1), Count(((bin + 1) * hits.width).min(*len)));
        put!(page, "<g><title>{first} to {last}: {}", Many(plus + minus, "hit"));
        if has_minus {
            put!(page, " ({} plus, {} minus)", Count(plus), Count(minus));
        }
        put!(page, "</title>");
        for (count, class, sign) in [(plus, "first", "-"), (minus, "second", "")] {
            if count > 0 {
                // A lone hit beside a tall peak must still show.
                let tall = (100.0 * count as f64 / peak as f64).max(4.0);
                put!(page, "<path class=\"{class}\" d=\"M{bin} 0v{sign}{tall:.0}h1V0\"/>");
            }
        }
        put!(page, "</g>");
    }
    put!(page, "<path class=\"base\" d=\"M0 0H{bins:.3}\"/></svg>");
}

fn table(page: &mut Page, census: &HitCensus, names: &Names) {
    let ranked = census.hits.iter().map(|(key, hits)| ((*hits, std::cmp::Reverse(*key)), (*key, *hits)));
    let rows = Leaders::of(TABLE_ROWS, ranked);
    let Some(&(_, most)) = rows.highest_first().next() else { return };
    page.note_cap(rows.highest_first().len(), Many(rows.seen, "row"), "with the most hits");
    let cells = rows.highest_first().map(|&((pattern, minus, distance), hits)| {
        let ([name, letters], strand) = (names.of(pattern), if minus { b"-" } else { b"+" });
        [
            Cell::Words(name),
            Cell::Letters(letters),
            Cell::Words(strand),
            Cell::Number(distance.into()),
            Cell::Share(hits, most),
        ]
    });
    page.table(["Name", "Pattern", "Strand", "#Distance", "#Hits"], cells);
}

fn absent(page: &mut Page, names: &Names, by_pattern: &BTreeMap<PatternId, u64>) {
    let absent = || names.all().filter(|pattern| !by_pattern.contains_key(pattern));
    let count = absent().count();
    if count > 0 {
        put!(page, "<p id=\"absent\"><b>{} without a hit:</b> ", Many(count as u64, "pattern"));
        for (index, pattern) in absent().take(ABSENT_PATTERNS).enumerate() {
            put!(page, "{}{}", if index == 0 { "" } else { ", " }, Text(names.of(pattern)[0]));
        }
        put!(page, "{}</p>\n", if count > ABSENT_PATTERNS { ", …" } else { "" });
    }
}

fn heat_map(page: &mut Page, census: &HitCensus, names: &Names, by_pattern: &BTreeMap<PatternId, u64>) {
    let columns = Leaders::of(MAP_COLUMNS, by_pattern.iter().map(|(pattern, hits)| (*hits, *pattern)));
    let (patterns, files) = (columns.as_they_came(), census.files.as_they_came());
    page.note_cap(files.len(), Many(census.files.seen, "file"), "with the most hits");
    page.note_cap(patterns.len(), Many(columns.seen, "matching pattern"), "with the most hits");
    // `Err` is an upper bound.
    let count = |file: &FileCounts, &(alphabet, pattern): &PatternId| match file.by_pattern.get(&pattern) {
        _ if alphabet != file.alphabet => Ok(0),
        None if file.unlisted > 0 => Err(file.unlisted),
        hits => Ok(hits.copied().unwrap_or(0)),
    };
    let most = files
        .iter()
        .flat_map(|file| patterns.iter().flat_map(|pattern| count(file, pattern)))
        .max()
        .unwrap_or(0);
    put!(page, "<p class=\"key\">0<i class=\"ramp\"></i>{}, on a logarithmic scale</p>", Many(most, "hit"));
    put!(page, "<div class=\"scroll\"><table class=\"heat\"><thead><tr><td></td>");
    patterns.iter().for_each(|pattern| put!(page, "<th><span>{}</span></th>", Text(names.of(**pattern)[0])));
    put!(page, "</tr></thead><tbody>\n");
    for file in files {
        put!(page, "<tr><th>{}</th>", Text(&file.name));
        for pattern in &patterns {
            match count(file, pattern) {
                Ok(hits) => {
                    let heat = 100.0 * (hits as f64).ln_1p() / (most.max(1) as f64).ln_1p();
                    put!(page, "<td style=\"--heat:{heat:.0}%\" title=\"{}\"></td>", Many(hits, "hit"));
                }
                Err(bound) => put!(page, "<td title=\"at most {}\">?</td>", Many(bound, "hit")),
            }
        }
        put!(page, "</tr>\n");
    }
    put!(page, "</tbody></table></div>\n");
}
