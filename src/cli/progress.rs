//! The progress bar. It shows only on a terminal, and only once a run has proved long.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use wuscan::{Input, Progress};

use super::common::input;

const DELAY: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_millis(100);
const WITH_TOTAL: &str = "{wide_bar:.cyan/blue} {percent:>3}%  {decimal_bytes} of {decimal_total_bytes}  {decimal_bytes_per_sec}  {eta} left";
const WITHOUT_TOTAL: &str = "{spinner:.cyan} {decimal_bytes} read  {decimal_bytes_per_sec}  {elapsed}";

enum Screen {
    Blank,
    Showing(ProgressBar),
    Finished,
}

/// There is one terminal, and whoever writes to it has to get past the bar.
static SCREEN: Mutex<Screen> = Mutex::new(Screen::Blank);

fn screen() -> MutexGuard<'static, Screen> {
    SCREEN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The inputs that these paths name, with a bar that follows them if one is `wanted` and can be seen.
pub(super) fn watched(paths: &[PathBuf], wanted: bool) -> Vec<Input> {
    let is_typed = std::io::stdin().is_terminal() && paths.iter().any(|path| path.as_os_str() == "-");
    if !wanted || is_typed || !std::io::stderr().is_terminal() {
        return paths.iter().map(|path| input(path)).collect();
    }
    let progress = Progress::default();
    let inputs = paths.iter().map(|path| input(path).counted_in(&progress)).collect();
    // A run that cannot spare a thread does without the bar.
    _ = std::thread::Builder::new().spawn(move || follow(&progress));
    inputs
}

fn follow(progress: &Progress) {
    // It is timed from now, although it is not drawn yet.
    let bar = ProgressBar::hidden();
    std::thread::sleep(DELAY);
    loop {
        let mut screen = screen();
        match *screen {
            Screen::Finished => return,
            Screen::Blank => {
                bar.set_draw_target(indicatif::ProgressDrawTarget::stderr());
                *screen = Screen::Showing(bar.clone());
            }
            Screen::Showing(_) => {}
        }
        let (read, total) = (progress.read(), progress.total());
        let template = if total.is_some() { WITH_TOTAL } else { WITHOUT_TOTAL };
        bar.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
        bar.update(|state| {
            state.set_len(total.unwrap_or(0).max(read));
            state.set_pos(read);
        });
        drop(screen);
        std::thread::sleep(INTERVAL);
    }
}

/// Takes the bar off the terminal while `write` puts whole lines there.
pub(super) fn above_the_bar<T>(write: impl FnOnce() -> T) -> T {
    match &*screen() {
        Screen::Showing(bar) => bar.suspend(write),
        Screen::Blank | Screen::Finished => write(),
    }
}

/// Takes it off for good.
pub(super) fn finish() {
    if let Screen::Showing(bar) = std::mem::replace(&mut *screen(), Screen::Finished) {
        bar.finish_and_clear();
    }
}
