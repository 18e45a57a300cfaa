//! What a caller does while it waits for a query: it shows the progress, and stops before the memory runs out.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use datafusion::prelude::SessionConfig;
use progress::{Progress, Task};

use crate::error::{Error, Result};
use crate::machine;

/// How often a waiting call looks at its query.
pub(super) const TICK: Duration = Duration::from_millis(50);

/// A query that has run for so long shows its progress.
const LONG: Duration = Duration::from_secs(2);

const STEPS: usize = 100;

/// Counts the pieces of work of one query: ranges of formulas, and pieces of files.
#[derive(Debug, Default)]
pub(super) struct Meter {
    expected: AtomicUsize,
    begun: AtomicUsize,
}

impl Meter {
    /// That of the query which is planned or run with `config`.
    pub(super) fn of(config: &SessionConfig) -> Arc<Meter> {
        config.get_extension().unwrap_or_default()
    }

    pub(super) fn expect(&self, pieces: usize) {
        self.expected.fetch_add(pieces, Ordering::Relaxed);
    }

    pub(super) fn advance(&self) {
        self.begun.fetch_add(1, Ordering::Relaxed);
    }

    /// Out of [`STEPS`]. The last step is never done, since sorting or grouping may still follow.
    fn steps_done(&self) -> usize {
        let expected = self.expected.load(Ordering::Relaxed).max(1);
        (self.begun.load(Ordering::Relaxed) * STEPS / expected).min(STEPS - 1)
    }
}

pub(super) struct Watch {
    pub(super) progress: Progress,
    /// Only a query that counts its work shows its progress.
    meter: Option<Arc<Meter>>,
    start: Instant,
    last_look: Instant,
    task: Option<Task>,
    steps_shown: usize,
}

impl Watch {
    pub(super) fn new(progress: Progress, meter: Option<Arc<Meter>>) -> Watch {
        let start = Instant::now();
        Watch { progress, meter, start, last_look: start, task: None, steps_shown: 0 }
    }

    /// An error if the query must not go on.
    pub(super) fn look(&mut self) -> Result<()> {
        self.progress.go_on()?;
        if self.last_look.elapsed() < TICK {
            return Ok(());
        }
        self.last_look = Instant::now();
        // The pool of memory does not see all: a table that is being created, for one, or rows that the caller keeps.
        if machine::is_memory_short() {
            let total = machine::memory() >> 20;
            let cure = "ask for fewer rows or columns, `export` them, or lower `--memory-limit` so that more is spilled";
            return Err(Error::Failed(format!(
                "the query needs more than the {total} MiB of this machine; {cure}"
            )));
        }
        if let Some(meter) = self.meter.as_ref().filter(|_| self.start.elapsed() >= LONG) {
            let task =
                self.task.get_or_insert_with(|| self.progress.start("parts of the query", Some(STEPS)));
            let more = meter.steps_done().saturating_sub(self.steps_shown);
            self.steps_shown += more;
            task.advance(more)?;
        }
        Ok(())
    }

    pub(super) fn finish(&mut self) {
        self.task = None;
        self.meter = None;
    }
}
