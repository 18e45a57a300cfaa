//! What a selector learns from: the features of each instance, and what each solver did on it.

use foldhash::HashSet;
use wording::counted;

use crate::{Error, Result};

/// Ten folds need a few shapes each.
const FEWEST_SHAPES: usize = 20;

/// Features are charged at a fixed rate, so that the same seed gives the same model on any machine.
const FEATURE_START_SECONDS: f64 = 0.005;
const FEATURE_BYTES_PER_SECOND: f64 = 20e6;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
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
pub struct Attempt {
    pub end: End,
    /// The time limit, where the time is not known.
    pub seconds: f64,
}

#[derive(Debug, Clone)]
pub struct Instance {
    pub name: String,
    /// With its set.
    pub family: String,
    pub logic: String,
    pub shape: String,
    pub bytes: f64,
    pub features: Vec<f64>,
    /// So many of the last features count mined patterns. A model has those only if they clearly help.
    pub patterns: usize,
    pub attempts: Vec<Attempt>,
    /// If some instances are, only those are scored, and none of them is learned from.
    pub is_tested: bool,
}

impl Instance {
    pub(super) fn feature_seconds(&self) -> f64 {
        FEATURE_START_SECONDS + self.bytes / FEATURE_BYTES_PER_SECOND
    }

    /// The PAR-2 of a portfolio that has `spent` some of its `limit` and gives the rest to `solver`.
    pub fn finish(&self, solver: usize, spent: f64, limit: f64) -> f64 {
        let Attempt { end, seconds } = self.attempts[solver];
        // An imported answer that took longer than the limit stands, if the solver has all the time.
        let is_solved = end == End::Solved && spent + seconds.min(limit) <= limit;
        results::par2(is_solved.then_some(spent + seconds), limit)
    }
}

#[derive(Debug, Clone)]
pub struct Scenario {
    pub solvers: Vec<String>,
    pub features: Vec<String>,
    /// In seconds, the same for every run.
    pub limit: f64,
    pub instances: Vec<Instance>,
}

impl Scenario {
    pub(super) fn all(&self) -> Vec<&Instance> {
        self.instances.iter().collect()
    }

    pub(super) fn has_test(&self) -> bool {
        self.instances.iter().any(|instance| instance.is_tested)
    }

    pub(super) fn scored(&self) -> Vec<&Instance> {
        let has_test = self.has_test();
        self.instances.iter().filter(|instance| instance.is_tested || !has_test).collect()
    }

    /// Those that may be learned from: none with the shape of a tested one.
    pub fn training(&self) -> Vec<&Instance> {
        let tested = self.instances.iter().filter(|instance| instance.is_tested);
        let shapes: HashSet<&str> = tested.map(|instance| instance.shape.as_str()).collect();
        self.instances.iter().filter(|instance| !shapes.contains(instance.shape.as_str())).collect()
    }

    pub(super) fn check_size(&self) -> Result<()> {
        let training = self.training();
        let shapes: HashSet<&str> = training.iter().map(|each| each.shape.as_str()).collect();
        if shapes.len() >= FEWEST_SHAPES {
            return Ok(());
        }
        Err(Error::UnfitData(format!(
            "too few instances: {} of {} have results of all solvers{}, and cross-validation needs {FEWEST_SHAPES} different shapes",
            counted(training.len(), "instance"),
            counted(shapes.len(), "shape"),
            if self.has_test() { " and are not tested" } else { "" },
        )))
    }
}

/// The position of the least value; the first of several.
pub(super) fn least(values: impl IntoIterator<Item = f64>) -> usize {
    values.into_iter().enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(position, _)| position)
}
