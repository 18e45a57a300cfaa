//! A call of the library, on a thread of its own. The caller's thread waits without the GIL, and does all that needs
//! Python: it runs plugins, shows progress, gives warnings and looks for Ctrl-C.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use smtquery::{CallbackError, Database, Error, Event};

use crate::errors::{Failure, Raised};

/// How often the waiting thread looks for Ctrl-C.
const TICK: Duration = Duration::from_millis(50);

/// Work for the caller's thread, which gets the object that shows progress. An exception stops the call.
type Job = Box<dyn FnOnce(&Bound<'_, PyAny>) -> PyResult<()> + Send>;

/// `None` says that the call has ended.
type Jobs = Sender<Option<Job>>;

thread_local! {
    /// On the thread of a call, the way to its caller.
    static CALLER: RefCell<Option<Jobs>> = const { RefCell::new(None) };
}

/// Runs a plugin on the thread that made the call, where debuggers, plots and Ctrl-C work as they usually do.
pub(crate) fn run_plugin<T: Send + 'static>(
    plugin: impl FnOnce(Python<'_>) -> PyResult<T> + Send + 'static,
) -> Result<T, CallbackError> {
    let Some(caller) = CALLER.with_borrow(Clone::clone) else {
        return Python::attach(|py| plugin(py).map_err(|error| Raised::new(py, error).into()));
    };
    let (reply, outcome) = mpsc::channel();
    let job = move |reporter: &Bound<'_, PyAny>| match plugin(reporter.py()) {
        Err(error) if !error.is_instance_of::<PyException>(reporter.py()) => Err(error),
        other => {
            _ = reply.send(other.map_err(|error| Raised::new(reporter.py(), error)));
            Ok(())
        }
    };
    _ = caller.send(Some(Box::new(job)));
    Ok(outcome.recv().map_err(|_| Error::Interrupted)??)
}

fn listener(jobs: Jobs, steps: Arc<AtomicU64>) -> impl Fn(Event) + Send + Sync {
    move |event| {
        let job: Job = match event {
            Event::Advance(more) => {
                steps.fetch_add(more, Ordering::Relaxed);
                return;
            }
            Event::Start { task, total } => {
                steps.store(0, Ordering::Relaxed);
                let task = task.to_owned();
                Box::new(move |reporter| reporter.call_method1("start", (task, total)).map(drop))
            }
            Event::Finish => Box::new(|reporter| reporter.call_method0("finish").map(drop)),
            Event::Diagnostic(diagnostic) => {
                let said = (format!("{:?}", diagnostic.kind), diagnostic.message.clone());
                Box::new(|reporter| reporter.call_method1("diagnostic", said).map(drop))
            }
            _ => return,
        };
        _ = jobs.send(Some(job));
    }
}

/// Tells the caller that the call has ended, even in a panic.
struct Farewell(Jobs);

impl Drop for Farewell {
    fn drop(&mut self) {
        _ = self.0.send(None);
    }
}

/// Does `work` on a copy of `database`. After Ctrl-C it waits until the work has stopped, so no solver is left.
pub(crate) fn call<T: Send>(
    py: Python<'_>,
    mut database: Database,
    work: impl FnOnce(Database) -> smtquery::Result<T> + Send,
) -> PyResult<T> {
    let reporter = py.import("smtquery._progress")?.call_method0("Reporter")?;
    let (jobs, inbox) = mpsc::channel();
    let stop = Arc::new(AtomicBool::new(false));
    let steps = Arc::new(AtomicU64::new(0));
    database.stop_on(stop.clone());
    database.on_progress(listener(jobs.clone(), steps.clone()));
    let inbox = Mutex::new(inbox);
    let mut raised = None;
    let mut shown = Instant::now();
    let outcome = std::thread::scope(|scope| {
        let worker = scope.spawn(move || {
            CALLER.set(Some(jobs.clone()));
            let _farewell = Farewell(jobs);
            work(database)
        });
        loop {
            let mut done = match py.detach(|| inbox.lock().recv_timeout(TICK)) {
                Ok(Some(job)) => job(&reporter),
                Err(RecvTimeoutError::Timeout) => Ok(()),
                Ok(None) | Err(RecvTimeoutError::Disconnected) => break,
            };
            if shown.elapsed() >= TICK {
                shown = Instant::now();
                done = done.and_then(|()| py.check_signals());
                done = done.and_then(|()| {
                    reporter.call_method1("advance", (steps.load(Ordering::Relaxed),)).map(drop)
                });
            }
            if let Err(exception) = done {
                stop.store(true, Ordering::Relaxed);
                raised.get_or_insert(exception);
            }
        }
        py.detach(|| worker.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    raised.map_or_else(|| Ok(outcome.map_err(Failure::from)?), Err)
}
