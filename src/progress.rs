//! How long work reports to its caller, and learns that it should stop. Imports `error` only.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, Result};

pub(crate) enum Event<'a> {
    Start { task: &'a str, total: Option<u64> },
    Advance(u64),
    Finish,
    Note(&'a str),
}

type Listener = dyn Fn(Event) + Send + Sync;

/// By default it tells nobody.
#[derive(Clone, Default)]
pub(crate) struct Progress {
    pub(crate) listener: Option<Arc<Listener>>,
    pub(crate) stop: Arc<AtomicBool>,
}

/// A piece of work that ends when this is dropped.
pub(crate) struct Task<'a>(&'a Progress);

impl Progress {
    fn tell(&self, event: Event) {
        if let Some(listener) = &self.listener {
            listener(event);
        }
    }

    pub(crate) fn start(&self, task: &str, total: Option<usize>) -> Task<'_> {
        self.tell(Event::Start { task, total: total.map(|total| total as u64) });
        Task(self)
    }

    pub(crate) fn note(&self, text: &str) {
        self.tell(Event::Note(text));
    }

    pub(crate) fn warn(&self, text: &str) {
        self.note(&format!("warning: {text}"));
    }

    /// An error once the user has asked to stop.
    pub(crate) fn go_on(&self) -> Result<()> {
        if self.stop.load(Ordering::Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }
}

impl Task<'_> {
    pub(crate) fn advance(&self, steps: usize) -> Result<()> {
        self.0.tell(Event::Advance(steps as u64));
        self.0.go_on()
    }
}

impl Drop for Task<'_> {
    fn drop(&mut self) {
        self.0.tell(Event::Finish);
    }
}

/// `1 file`, `2 files`.
pub(crate) fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or_default();
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
