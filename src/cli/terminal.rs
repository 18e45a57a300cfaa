//! Standard error and signals: progress bars, notes, errors and Ctrl-C.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::error::{Error, Result};
use crate::progress::{Event, Progress};

/// A closed standard error is no reason to stop.
fn tell(text: &str) {
    _ = writeln!(io::stderr(), "{text}");
}

pub(super) fn complain(error: &Error) {
    tell(&format!("error: {error}"));
}

fn bar(task: &str, total: Option<u64>) -> ProgressBar {
    let template = if total.is_some() {
        "{bar:30} {human_pos}/{human_len} {msg}, {eta} left"
    } else {
        "{spinner} {human_pos} {msg}"
    };
    let style = ProgressStyle::with_template(template).expect("a valid template");
    let bar = total
        .map_or_else(ProgressBar::no_length, ProgressBar::new)
        .with_style(style)
        .with_message(task.to_owned());
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    bar
}

/// Shows a bar if standard error is a terminal, and notes in any case.
pub(super) fn progress() -> Progress {
    let bars = Mutex::new(Vec::<ProgressBar>::new());
    let listener = move |event: Event| {
        let mut bars = bars.lock().unwrap_or_else(PoisonError::into_inner);
        match (event, bars.last()) {
            (Event::Start { task, total }, _) => bars.push(bar(task, total)),
            (Event::Advance(steps), bar) => bar.into_iter().for_each(|bar| bar.inc(steps)),
            (Event::Finish, _) => bars.pop().iter().for_each(ProgressBar::finish_and_clear),
            (Event::Note(text), Some(bar)) => bar.suspend(|| tell(text)),
            (Event::Note(text), None) => tell(text),
        }
    };
    Progress { listener: Some(Arc::new(listener)), ..Progress::default() }
}

/// The first Ctrl-C asks the work to stop, and a second ends the process.
pub(super) fn catch_interrupts(progress: &Progress) -> Result<()> {
    [SIGINT, SIGTERM].into_iter().try_for_each(|signal| {
        signal_hook::flag::register_conditional_shutdown(signal, 128 + signal, progress.stop.clone())
            .map_err(Error::failed)?;
        signal_hook::flag::register(signal, progress.stop.clone()).map(drop).map_err(Error::failed)
    })
}
