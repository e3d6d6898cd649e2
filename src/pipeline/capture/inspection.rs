//! The `rules` job.

use std::fmt;
use std::io::Write;
use std::ops::ControlFlow;
use std::time::Instant;

use super::CaptureOptions;
use super::workers::{Run, Worker};
use crate::engine::{Engines, Resources};
use crate::error::{Error, Result};
use crate::input::{self, Cancel, Input};
use crate::net::{Settings, Tally};
use crate::pipeline::session::{Session, Summary, write_now, write_page};
use crate::report::alert::{AlertFormat, AlertWriter};
use crate::report::page::AlertPage;
use crate::rules::{Database, HISTORY, Inspector, Match, Referee, RuleSet};
use crate::stats::Stage;

/// Runs rules over captures. Each capture stands alone: no flow or counter carries over to the next.
///
/// ```
/// use wuscan::{AlertFormat, Input, Inspection, RuleLoader};
///
/// let rules = RuleLoader::default().load([Input::path("patterns/example.rules")])?;
/// let mut log = Vec::new();
/// let summary = Inspection::new(&rules).run([Input::path("samples/example.pcap")], AlertFormat::Fast, &mut log)?;
///
/// assert!(summary.faults.is_empty());
/// assert_eq!(summary.found as usize, String::from_utf8_lossy(&log).lines().count());
/// # Ok::<(), wuscan::Error>(())
/// ```
#[non_exhaustive]
pub struct Inspection<'a> {
    /// How flows are followed.
    pub capture: CaptureOptions,
    /// What it runs on.
    pub resources: Resources,
    /// The most bytes that one compressed body is inflated to.
    pub max_inflate: usize,
    /// Whether payload rules also search TLS application data, which is ciphertext. By default they do not.
    pub inspect_encrypted: bool,
    /// Off, every rule is tried on everything: a slow second opinion, with the same alerts.
    pub prefilter: bool,
    /// Whether to stop at the first alert.
    pub first_only: bool,
    rules: &'a RuleSet,
    listener: Box<dyn Fn(&Error) + Send + Sync>,
}

impl<'a> Inspection<'a> {
    /// An inspection with the default settings.
    pub fn new(rules: &'a RuleSet) -> Self {
        Self {
            capture: CaptureOptions::default(),
            resources: Resources::default(),
            max_inflate: 16 << 20,
            inspect_encrypted: false,
            prefilter: true,
            first_only: false,
            rules,
            listener: Box::new(|_| {}),
        }
    }

    /// Tells `listener` of each fault and warning when it happens. The [`Summary`] lists them too.
    #[must_use]
    pub fn on_problem(self, listener: impl Fn(&Error) + Send + Sync + 'static) -> Self {
        Self { listener: Box::new(listener), ..self }
    }

    /// Writes the alerts to `out` as they are found, in order of input, packet and sid.
    ///
    /// # Errors
    /// If the engine or the output fails. A faulty capture is no error here: see [`Summary::faults`].
    pub fn run(
        &self,
        inputs: impl IntoIterator<Item = Input>,
        format: AlertFormat,
        mut out: impl Write,
    ) -> Result<Summary> {
        self.run_into(
            inputs,
            Sink { writer: AlertWriter::new(format, &self.rules.rules), out: &mut out, page: None },
        )
    }

    /// [`Inspection::run`], which then writes an HTML page about the alerts to `page`.
    ///
    /// # Errors
    /// As for [`Inspection::run`].
    pub fn run_with_report(
        &self,
        inputs: impl IntoIterator<Item = Input>,
        format: AlertFormat,
        mut out: impl Write,
        page: impl Write,
    ) -> Result<Summary> {
        let (writer, mut alerts) = (AlertWriter::new(format, &self.rules.rules), AlertPage::new(self.rules));
        let summary = self.run_into(inputs, Sink { writer, out: &mut out, page: Some(&mut alerts) })?;
        write_page(page, &alerts.render([&summary.faults, &summary.warnings]))?;
        Ok(summary)
    }

    fn run_into(&self, inputs: impl IntoIterator<Item = Input>, mut sink: Sink<'_, '_>) -> Result<Summary> {
        let (started, inputs) = (Instant::now(), input::expand(inputs));
        let engines = Engines::start(&self.resources, input::guess_letters(&inputs))?;
        let mut session = Session::new(&engines, &*self.listener, started);
        let database = Database::new(self.rules, &engines, self.prefilter)?;
        let start_up = started.elapsed();
        write_now(&engines, sink.out, |out| out.write_all(sink.writer.header()))?;
        for input in inputs {
            if self.inspect(input, &engines, &database, &mut session, &mut sink)?.is_break() {
                break;
            }
        }
        let mut summary = session.finish();
        summary.stats.start_up = start_up + self.rules.load_time;
        summary.stats.total += self.rules.load_time;
        Ok(summary)
    }

    fn inspect(
        &self,
        input: Input,
        engines: &Engines,
        database: &Database<'_>,
        session: &mut Session<'_>,
        Sink { writer, out, page }: &mut Sink<'_, '_>,
    ) -> Result<ControlFlow<()>> {
        let mut send = |rows: &[u8]| write_now(engines, out, |out| out.write_all(rows));
        page.iter_mut().for_each(|page| page.captures += 1);
        let (name, label) = (input.name().to_vec(), input.to_string());
        let source = match input.open(&Cancel::default()) {
            Ok(source) => source,
            Err(error) => {
                session.fault(error.at(label));
                return Ok(ControlFlow::Continue(()));
            }
        };
        let settings = Settings {
            max_inflate: self.max_inflate.min(usize::MAX / 2),
            skip_encrypted: !self.inspect_encrypted,
            ..self.capture.settings(HISTORY, Some(database.fields))
        };
        let run = Run { source, engines, settings, fragment_memory: self.capture.fragment_memory };
        let (mut referee, mut rows) = (Referee::new(&self.rules.rules), Vec::new());
        let mut outcome = run.go(
            || Inspector::new(database, engines),
            |matches| {
                referee.judge(matches);
                matches.truncate(if self.first_only { 1 } else { usize::MAX });
                session.summary.found += matches.len() as u64;
                page.iter_mut().for_each(|page| matches.iter().for_each(|alert| page.add(alert)));
                for alerts in matches.chunks(1024) {
                    let format = || alerts.iter().for_each(|alert| writer.write(alert, &name, &mut rows));
                    engines.meters.time(Stage::Format, format);
                    send(rows.drain(..).as_slice())?;
                }
                Ok(if self.first_only && !matches.is_empty() {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                })
            },
        )?;
        writer.end_file(&name, &mut rows);
        send(&rows)?;
        outcome.tally.merge(referee.tally);
        for warning in outcome.tally.warnings(&label) {
            (self.listener)(&warning);
            session.summary.warnings.push(warning);
        }
        outcome.fault.into_iter().for_each(|fault| session.fault(fault.at(&label)));
        Ok(outcome.flow)
    }
}

/// Where alerts go.
struct Sink<'a, 'r> {
    writer: AlertWriter<'r>,
    out: &'a mut dyn Write,
    page: Option<&'a mut AlertPage<'r>>,
}

impl fmt::Debug for Inspection<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspection").field("capture", &self.capture).finish_non_exhaustive()
    }
}

impl Worker for Inspector<'_> {
    type Finding = Match;

    const SEES_CARRIERS: bool = true;

    fn packet_of(finding: &Match) -> u64 {
        finding.number
    }

    fn backlog(&self) -> usize {
        self.backlog()
    }

    fn set_limit(&mut self, bytes: usize) {
        self.limit = bytes;
    }

    fn take_findings(&mut self) -> Result<Vec<Match>> {
        self.take_matches()
    }

    fn take_tally(&mut self) -> Tally {
        self.take_tally()
    }
}
