//! What a selector learns from: the features of each instance, and what each solver did on it.

use crate::error::{Error, Result};
use crate::progress::counted;

/// Ten folds need a few shapes each.
const FEWEST_SHAPES: usize = 20;

/// Features are charged at a fixed rate, so that the same seed gives the same model on any machine.
const FEATURE_START_SECONDS: f64 = 0.005;
const FEATURE_BYTES_PER_SECOND: f64 = 20e6;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum End {
    Solved,
    Wrong,
    /// It said unknown.
    GaveUp,
    Crashed,
    OutOfMemory,
    TimedOut,
}

/// One solver on one instance.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Attempt {
    pub(crate) end: End,
    /// The time limit, where the time is not known.
    pub(crate) seconds: f64,
}

#[derive(Debug, Clone)]
pub(crate) struct Instance {
    pub(crate) name: String,
    /// With its set.
    pub(crate) track: String,
    pub(crate) shape: String,
    pub(crate) bytes: f64,
    pub(crate) features: Vec<f64>,
    pub(crate) attempts: Vec<Attempt>,
}

impl Instance {
    pub(super) fn feature_seconds(&self) -> f64 {
        FEATURE_START_SECONDS + self.bytes / FEATURE_BYTES_PER_SECOND
    }

    /// The PAR-2 of a portfolio that has `spent` some of its `limit` and gives the rest to `solver`.
    pub(crate) fn finish(&self, solver: usize, spent: f64, limit: f64) -> f64 {
        let Attempt { end, seconds } = self.attempts[solver];
        // An imported answer that took longer than the limit stands, if the solver has all the time.
        if end == End::Solved && spent + seconds.min(limit) <= limit { spent + seconds } else { 2.0 * limit }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Scenario {
    pub(crate) solvers: Vec<String>,
    pub(crate) features: Vec<String>,
    /// In seconds, the same for every run.
    pub(crate) limit: f64,
    pub(crate) instances: Vec<Instance>,
}

impl Scenario {
    pub(super) fn all(&self) -> Vec<&Instance> {
        self.instances.iter().collect()
    }

    pub(super) fn check_size(&self) -> Result<()> {
        let shapes: foldhash::HashSet<&str> = self.instances.iter().map(|each| each.shape.as_str()).collect();
        if shapes.len() >= FEWEST_SHAPES {
            return Ok(());
        }
        Err(Error::Usage(format!(
            "too few instances: {} of {} have results of all solvers, and cross-validation needs {FEWEST_SHAPES} different shapes",
            counted(self.instances.len(), "instance"),
            counted(shapes.len(), "shape")
        )))
    }
}

/// The position of the least value; the first of several.
pub(super) fn least(values: impl IntoIterator<Item = f64>) -> usize {
    values.into_iter().enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(position, _)| position)
}
