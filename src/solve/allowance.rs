//! The limits of a built-in solver, which runs in our own process and so has to keep them itself.

use std::time::{Duration, Instant};

use super::Settings;
use crate::eval::Value;
use crate::progress::Progress;
use crate::smtlib::NodeId;

/// A value for each variable that occurs.
pub(crate) type Assignment = Vec<(NodeId, Value)>;

/// Why a search ended without an answer.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum GaveUp {
    #[error("it reached the time limit")]
    Time,
    #[error("it reached the memory limit")]
    Memory,
    #[error("{0}")]
    Because(String),
}

pub(crate) struct Allowance<'a> {
    deadline: Instant,
    bytes: usize,
    steps: i64,
    progress: &'a Progress,
}

impl<'a> Allowance<'a> {
    /// Its time starts now.
    pub(crate) fn new(settings: &Settings, progress: &'a Progress) -> Self {
        let limits = settings.limits();
        // Searches count what they keep. The other half is for growing vectors and the allocator.
        let bytes = (limits.memory_mib as usize) << 19;
        Allowance {
            deadline: Instant::now() + Duration::from_secs_f64(limits.seconds),
            bytes,
            steps: settings.rlimit.unwrap_or(i64::MAX),
            progress,
        }
    }

    /// Counts one step of a search that now keeps `bytes`.
    pub(super) fn step(&mut self, bytes: usize) -> Result<(), GaveUp> {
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
