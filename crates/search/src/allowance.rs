//! The limits of a built-in solver, which runs in our own process and so has to keep them itself.

use std::time::{Duration, Instant};

use progress::Progress;
use smtlib::NodeId;
use smtlib::eval::Value;

/// A value for each variable that occurs.
pub type Assignment = Vec<(NodeId, Value)>;

/// Why a search ended without an answer.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum GaveUp {
    #[error("it reached the time limit")]
    Time,
    #[error("it reached the memory limit")]
    Memory,
    #[error("{0}")]
    Because(String),
}

pub struct Allowance<'a> {
    deadline: Instant,
    bytes: usize,
    steps: i64,
    progress: &'a Progress,
}

impl<'a> Allowance<'a> {
    /// Its time starts now. Without `steps` there is no limit on them.
    pub fn new(seconds: f64, memory_mib: u64, steps: Option<i64>, progress: &'a Progress) -> Self {
        // Searches count what they keep. The other half is for growing vectors and the allocator.
        let bytes = (memory_mib as usize) << 19;
        let deadline = Instant::now() + Duration::from_secs_f64(seconds);
        Allowance { deadline, bytes, steps: steps.unwrap_or(i64::MAX), progress }
    }

    /// Counts one step of a search that now keeps `bytes`.
    pub(crate) fn step(&mut self, bytes: usize) -> Result<(), GaveUp> {
        self.steps -= 1;
        if bytes > self.bytes {
            Err(GaveUp::Memory)
        } else if self.steps < 0 {
            Err(GaveUp::Because("it reached the limit on steps".into()))
        } else if Instant::now() > self.deadline || self.progress.go_on().is_err() {
            Err(GaveUp::Time)
        } else {
            Ok(())
        }
    }
}
