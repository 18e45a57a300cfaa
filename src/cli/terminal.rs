//! Standard error and signals: progress bars, notes, errors and Ctrl-C.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::response::Screen;
use crate::{Error, Event, Result};

/// Ctrl-C sets this, and the database stops on it.
pub(super) static STOP: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Those of the tasks that are under way, the innermost last.
static BARS: Mutex<Vec<ProgressBar>> = Mutex::new(Vec::new());

/// Standard output. A bar makes way for it, since both may go to one terminal.
pub(super) struct Stdout(pub(super) io::StdoutLock<'static>);

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let bar = BARS.lock().last().cloned();
        match bar {
            Some(bar) => bar.suspend(|| self.0.write(bytes)),
            None => self.0.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// That of the terminal to which standard output goes, if it goes to one.
pub(super) fn width() -> Option<usize> {
    terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into())
}

pub(super) fn screen() -> Option<Screen> {
    width().map(|width| Screen { width, shows_all_rows: false })
}

/// A closed standard error is no reason to stop.
pub(super) fn tell(text: &str) {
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
pub(super) fn show_progress() -> impl Fn(Event) + Send + Sync {
    |event: Event| {
        let mut bars = BARS.lock();

        match (event, bars.last()) {
            (Event::Start { task, total }, _) => bars.push(bar(task, total)),
            (Event::Advance(steps), bar) => bar.into_iter().for_each(|bar| bar.inc(steps)),
            (Event::Finish, _) => bars.pop().iter().for_each(ProgressBar::finish_and_clear),
            (Event::Diagnostic(diagnostic), Some(bar)) => bar.suspend(|| tell(&diagnostic.to_string())),
            (Event::Diagnostic(diagnostic), None) => tell(&diagnostic.to_string()),
            _ => {}
        }
    }
}

/// Asks on standard error, and reads the answer from standard input. Anything but yes is no.
pub(super) fn confirm(question: &str) -> bool {
    _ = write!(io::stderr(), "{question} [y/N] ");
    let mut answer = String::new();
    if !matches!(io::stdin().read_line(&mut answer), Ok(1..)) {
        tell("");
    }
    ["y", "yes"].iter().any(|yes| yes.eq_ignore_ascii_case(answer.trim())) && !STOP.load(Ordering::Relaxed)
}

/// Whether whoever started us has asked to ignore `signal`, as `nohup` does.
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and without a new action the call only writes the present one to it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// The first Ctrl-C asks the work to stop, and a second ends the process. A terminal that closes also asks it to
/// stop, and may say so twice.
pub(super) fn catch_interrupts() -> Result<()> {
    if !is_ignored(SIGHUP) {
        signal_hook::flag::register(SIGHUP, STOP.clone()).map_err(Error::failed)?;
    }
    [SIGINT, SIGTERM].into_iter().try_for_each(|signal| {
        signal_hook::flag::register_conditional_shutdown(signal, 128 + signal, STOP.clone())
            .map_err(Error::failed)?;
        signal_hook::flag::register(signal, STOP.clone()).map(drop).map_err(Error::failed)
    })
}
