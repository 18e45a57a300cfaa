//! The limits of time, memory and work.

use std::cell::Cell;
use std::time::Instant;

use progress::Progress;

/// The clock is read after this much work.
const WORK_BETWEEN_CHECKS: u64 = 20_000;

/// Why work ended early.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    #[error("the time limit was reached")]
    Time,
    #[error("the memory limit was reached")]
    Memory,
    /// One attempt became too large, and another may do better.
    #[error("the problem grew too large")]
    TooLarge,
    #[error("interrupted")]
    Interrupted,
}

pub struct Budget {
    deadline: Option<Instant>,
    bytes: usize,
    progress: Progress,
    work: Cell<u64>,
    most_work: Cell<u64>,
}

impl Budget {
    /// `progress` tells when the user wants to stop.
    pub fn new(deadline: Option<Instant>, bytes: usize, progress: &Progress) -> Budget {
        Budget {
            deadline,
            bytes,
            progress: progress.clone(),
            work: Cell::new(0),
            most_work: Cell::new(u64::MAX),
        }
    }

    /// Limits the work too. Unlike time, that gives the same result on every machine.
    pub fn with_work(self, work: u64) -> Budget {
        Budget { most_work: Cell::new(work), ..self }
    }

    pub(crate) fn spend(&self, work: usize) -> Result<(), Stop> {
        let before = self.work.replace(self.work.get() + work as u64 + 1);
        if before / WORK_BETWEEN_CHECKS == self.work.get() / WORK_BETWEEN_CHECKS {
            return Ok(());
        }
        self.progress.go_on().map_err(|_| Stop::Interrupted)?;
        if self.deadline.is_some_and(|deadline| Instant::now() > deadline) {
            return Err(Stop::Time);
        }
        self.check_work()
    }

    pub(crate) fn check_work(&self) -> Result<(), Stop> {
        if self.work.get() > self.most_work.get() { Err(Stop::TooLarge) } else { Ok(()) }
    }

    /// Fails unless so many items fit. An item has 8 bytes, and vectors and their copies take up to four times that.
    pub(crate) fn hold(&self, items: usize) -> Result<(), Stop> {
        if items > self.bytes / 32 { Err(Stop::Memory) } else { Ok(()) }
    }

    /// What `attempt` gives, or `None` if it needs more than `work`.
    pub(crate) fn within<T>(
        &self,
        work: u64,
        attempt: impl FnOnce() -> Result<T, Stop>,
    ) -> Result<Option<T>, Stop> {
        let outer = self.most_work.replace(self.most_work.get().min(self.work.get() + work));
        let result = attempt();
        self.most_work.set(outer);
        match result {
            Err(Stop::TooLarge) => Ok(None),
            other => other.map(Some),
        }
    }
}
