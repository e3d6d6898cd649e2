//! The page of a run of rules.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::net::IpAddr;

use super::bins::Bins;
use super::html::{Cell, Count, Many, Page, put};
use super::leaders::Leaders;
use crate::error::Error;
use crate::net::NANOS;
use crate::report::alert::civil;
use crate::rules::{Match, RuleSet};

const TIMELINE_BINS: u64 = 240;
const SIGNATURES: usize = 500;
const HOSTS_SHOWN: usize = 100;
const HOSTS_TRACKED: usize = 1 << 16;
const SKIPPED_RULES: usize = 1000;

/// Each step multiplies the timeline's bin, from a millisecond through 1 s, 1 min and 1 h to a day. Then it doubles.
const WIDENINGS: [u64; 17] = [5, 2, 5, 2, 5, 2, 5, 2, 3, 2, 5, 2, 3, 2, 3, 2, 4];
const MILLISECOND: u64 = NANOS / 1000;

pub(crate) struct AlertPage<'a> {
    rules: &'a RuleSet,
    by_rule: Vec<u64>,
    /// By priority: 1, 2, and the rest.
    timeline: Bins<3>,
    widenings: usize,
    /// Alerts from and to each.
    hosts: BTreeMap<IpAddr, [u64; 2]>,
    /// The most alerts of one host that were forgotten to make room for others.
    host_error: u64,
    pub captures: u64,
}

impl<'a> AlertPage<'a> {
    pub fn new(rules: &'a RuleSet) -> Self {
        let (widenings, hosts, host_error, captures) = Default::default();
        let (by_rule, timeline) = (vec![0; rules.loaded()], Bins::new(MILLISECOND));
        Self { rules, by_rule, timeline, widenings, hosts, host_error, captures }
    }

    pub fn add(&mut self, alert: &Match) {
        self.by_rule[alert.rule as usize] += 1;
        self.timeline.at(alert.time)
            [self.rules.rules[alert.rule as usize].priority.clamp(1, 3) as usize - 1] += 1;
        while self.span().end - self.span().start > TIMELINE_BINS {
            self.timeline.widen_to(self.timeline.width * WIDENINGS.get(self.widenings).unwrap_or(&2));
            self.widenings += 1;
        }
        for (side, socket) in alert.endpoints.sockets().into_iter().enumerate() {
            self.hosts.entry(socket.ip()).or_default()[side] += 1;
        }
        if self.hosts.len() > HOSTS_TRACKED {
            self.forget_quiet_hosts();
        }
    }

    /// The bins from the first alert's to the last one's.
    fn span(&self) -> std::ops::Range<u64> {
        let filled = &self.timeline.filled;
        filled.first().zip(filled.last()).map_or(0..0, |(first, last)| first.0..last.0 + 1)
    }

    fn forget_quiet_hosts(&mut self) {
        let mut totals: Vec<u64> = self.hosts.values().map(|[from, to]| from + to).collect();
        let median = *totals.select_nth_unstable(HOSTS_TRACKED / 2).1;
        self.hosts.retain(|_, [from, to]| *from + *to > median);
        self.host_error += median;
    }

    pub fn render(&self, problems: [&[Error]; 2]) -> String {
        let fired = self.by_rule.iter().filter(|&&alerts| alerts > 0).count() as u64;
        let totals = [
            Many(self.timeline.total(), "alert"),
            Many(fired, "signature"),
            Many(self.captures, "capture"),
            Many(self.rules.loaded() as u64, "loaded rule"),
            Many(self.rules.skipped().len() as u64, "skipped rule"),
        ];
        let mut page = Page::new("wuscan rules", &totals);
        page.problems(problems.into_iter().flatten());
        if fired > 0 {
            page.section("timeline", "Alerts over time", |page| self.timeline(page));
            page.section("signatures", "Top signatures", |page| self.signatures(page));
            page.section("hosts", "Top hosts", |page| self.hosts(page));
        }
        if !self.rules.skipped().is_empty() {
            page.section("skipped", "Skipped rules", |page| self.skipped(page));
        }
        page.finish()
    }

    fn timeline(&self, page: &mut Page) {
        let (Bins { width, filled }, span) = (&self.timeline, self.span());
        let time = |bin: u64| {
            let [year, month, day, hour, minute, second, micros] = civil(bin.saturating_mul(*width));
            let fraction = if *width < NANOS { format!(".{:03}", micros / 1000) } else { String::new() };
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}{fraction} UTC")
        };
        let units =
            [(86_400 * NANOS, "day"), (3600 * NANOS, "hour"), (60 * NANOS, "minute"), (NANOS, "second")];
        let (unit, name) =
            units.into_iter().find(|unit| *width >= unit.0).unwrap_or((MILLISECOND, "millisecond"));
        let peak = filled.iter().map(|bin| bin.1.iter().sum()).max().unwrap_or(1);
        put!(
            page,
            "<figure><figcaption class=\"key\"><i class=\"urgent\"></i>priority 1 <i class=\"second\"></i>priority 2 "
        );
        put!(
            page,
            "<i class=\"first\"></i>lower<span>The tallest bar is {} in {}</span>",
            Many(peak, "alert"),
            Many(width / unit, name)
        );
        let bins = span.end - span.start;
        put!(
            page,
            "</figcaption><svg role=\"img\" viewBox=\"0 -100 {bins} 100\" preserveAspectRatio=\"none\">"
        );
        for (bin, counts) in filled {
            put!(page, "<g><title>{}: {}</title>", time(*bin), Many(counts.iter().sum(), "alert"));
            let mut top = 0.0;
            for (&count, class) in counts.iter().zip(["urgent", "second", "first"]).filter(|it| *it.0 > 0) {
                let tall = (100.0 * count as f64 / peak as f64).max(1.0);
                put!(
                    page,
                    "<path class=\"{class}\" d=\"M{} {top:.1}v-{tall:.1}h.9v{tall:.1}\"/>",
                    bin - span.start
                );
                top -= tall;
            }
            put!(page, "</g>");
        }
        put!(page, "<path class=\"base\" d=\"M0 0H{bins}\"/></svg>");
        put!(
            page,
            "<div class=\"axis\"><span>{}</span><span>{}</span></div></figure>\n",
            time(span.start),
            time(span.end)
        );
    }

    fn signatures(&self, page: &mut Page) {
        let fired = self.by_rule.iter().copied().zip(&self.rules.rules).filter(|it| it.0 > 0);
        let top = Leaders::of(
            SIGNATURES,
            fired.map(|(alerts, rule)| ((alerts, Reverse(rule.sid)), (alerts, rule))),
        );
        page.note_cap(top.highest_first().len(), Many(top.seen, "signature"), "with the most alerts");
        let most = self.by_rule.iter().copied().max().unwrap_or(0);
        let rows = top.highest_first().map(|&(alerts, rule)| {
            [
                Cell::Id(rule.sid.into()),
                Cell::Words(rule.message.as_bytes()),
                Cell::Words(rule.category.as_deref().unwrap_or_default().as_bytes()),
                Cell::Number(rule.priority.into()),
                Cell::Share(alerts, most),
            ]
        });
        page.table(["#sid", "Message", "Class", "#Priority", "#Alerts"], rows);
    }

    fn hosts(&self, page: &mut Page) {
        let top =
            Leaders::of(HOSTS_SHOWN, self.hosts.iter().map(|(ip, &[from, to])| (from + to, (ip, from, to))));
        match self.host_error {
            0 => page.note_cap(top.highest_first().len(), Many(top.seen, "host"), "with the most alerts"),
            error => put!(
                page,
                "<p class=\"note\">There are too many hosts to count exactly: each may have up to {} more.</p>",
                Count(error)
            ),
        }
        let hosts: Vec<_> = top.highest_first().map(|&(ip, from, to)| (ip.to_string(), from, to)).collect();
        let most = hosts.first().map_or(0, |(_, from, to)| from + to);
        let rows = hosts.iter().map(|(ip, from, to)| {
            [
                Cell::Letters(ip.as_bytes()),
                Cell::Number(*from),
                Cell::Number(*to),
                Cell::Share(from + to, most),
            ]
        });
        page.table(["Host", "#As source", "#As destination", "#Alerts"], rows);
    }

    fn skipped(&self, page: &mut Page) {
        let skipped = self.rules.skipped();
        page.note_cap(skipped.len().min(SKIPPED_RULES), Many(skipped.len() as u64, "rule"), "first");
        let rows = skipped.iter().take(SKIPPED_RULES).map(|rule| {
            let sid = rule.sid.map_or(Cell::Words(b""), |sid| Cell::Id(sid.into()));
            [Cell::Words(rule.file.as_bytes()), Cell::Id(rule.line), sid, Cell::Words(rule.reason.as_bytes())]
        });
        page.table(["File", "#Line", "#sid", "Reason"], rows);
    }
}
