//! How long work reports to its caller and learns that it should stop.
//!
//! This crate must never know who listens: it does not print.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use parking_lot::Mutex;

/// What a call tells while it runs.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A task begins.
    Start {
        /// What it counts, such as `files`.
        task: &'a str,
        /// How many steps it has, if that is known.
        total: Option<u64>,
    },
    /// The task has made this many more steps.
    Advance(u64),
    /// The task has ended.
    Finish,
    /// The call has something to say beside its result.
    Diagnostic(&'a Diagnostic),
}

/// Something that a call says beside its result.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// What it is about.
    pub kind: DiagnosticKind,
    /// One or more whole sentences.
    pub message: String,
}

/// What a [`Diagnostic`] is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum DiagnosticKind {
    /// What was done. Nothing is amiss.
    Note,
    /// The result may not be what the caller thinks.
    Warning,
    /// Some selected files cannot be read, so the result leaves them out.
    UnreadableFiles,
    /// A solver has no result on some selected instances.
    MissingResults,
    /// An instance could not be transformed or printed, so the result leaves it out.
    LeftOut,
    /// A diff may hide a change for the worse, since results are missing or starved.
    Inconclusive,
    /// A diff has found something that it was told to fail on.
    Regression,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let label = if matches!(self.kind, DiagnosticKind::Note | DiagnosticKind::Regression) {
            ""
        } else {
            "warning: "
        };
        write!(out, "{label}{}", self.message)
    }
}

/// The caller has asked the work to stop.
#[derive(Debug, Clone, Copy, thiserror::Error)]
#[error("interrupted")]
pub struct Interrupted;

pub type Listener = dyn Fn(Event) + Send + Sync;

/// By default it tells nobody. Clones share the flag and the diagnostics.
#[derive(Clone, Default)]
pub struct Progress {
    pub listener: Option<Arc<Listener>>,
    pub stop: Arc<AtomicBool>,
    /// From then on the work is told to stop.
    deadline: Option<Instant>,
    diagnostics: Arc<Mutex<Vec<Diagnostic>>>,
    time_limits: Arc<Mutex<Vec<f64>>>,
}

/// A piece of work that ends when this is dropped.
pub struct Task(Progress);

impl Progress {
    /// For another call: the same listener and flag, and no diagnostics yet.
    pub fn fresh(&self) -> Progress {
        Progress { diagnostics: Arc::default(), time_limits: Arc::default(), ..self.clone() }
    }

    /// For work within a call that the caller should not hear of, but may stop.
    pub fn muted(&self) -> Progress {
        Progress { stop: self.stop.clone(), ..Progress::default() }
    }

    /// For work within a call that must stop at `deadline`, while the call goes on.
    pub fn until(&self, deadline: Option<Instant>) -> Progress {
        Progress { deadline, ..self.clone() }
    }

    fn tell(&self, event: Event) {
        if let Some(listener) = &self.listener {
            listener(event);
        }
    }

    pub fn start(&self, task: &str, total: Option<usize>) -> Task {
        self.tell(Event::Start { task, total: total.map(|total| total as u64) });
        Task(self.clone())
    }

    /// Tells and keeps a diagnostic, unless the same one was told before.
    pub fn report(&self, kind: DiagnosticKind, message: &str) {
        let diagnostic = Diagnostic { kind, message: message.into() };
        let mut kept = self.diagnostics.lock();
        // There may be one of these for each instance, so they are not compared.
        if kind == DiagnosticKind::LeftOut || !kept.iter().rev().take(100).any(|old| *old == diagnostic) {
            kept.push(diagnostic.clone());
            drop(kept);
            self.tell(Event::Diagnostic(&diagnostic));
        }
    }

    pub fn note(&self, message: &str) {
        self.report(DiagnosticKind::Note, message);
    }

    pub fn warn(&self, message: &str) {
        self.report(DiagnosticKind::Warning, message);
    }

    /// Keeps that the call takes some results of solvers under a limit of `seconds`.
    pub fn add_time_limit(&self, seconds: f64) {
        let mut limits = self.time_limits.lock();
        if let Err(position) = limits.binary_search_by(|known| known.total_cmp(&seconds)) {
            limits.insert(position, seconds);
        }
    }

    /// In ascending order.
    pub fn time_limits(&self) -> Vec<f64> {
        self.time_limits.lock().clone()
    }

    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        self.diagnostics.lock().clone()
    }

    /// An error once the caller has asked to stop.
    pub fn go_on(&self) -> Result<(), Interrupted> {
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        if is_late || self.stop.load(Ordering::Relaxed) { Err(Interrupted) } else { Ok(()) }
    }
}

impl Task {
    pub fn advance(&self, steps: usize) -> Result<(), Interrupted> {
        self.0.tell(Event::Advance(steps as u64));
        self.0.go_on()
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.tell(Event::Finish);
    }
}
