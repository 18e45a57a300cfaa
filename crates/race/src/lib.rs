//! Finds the best of some candidates with few runs. They meet the same tasks in rounds, and the clear losers drop out.
//!
//! This crate must never know what a candidate or a task is. It reaches both through an [`Arena`].

mod duel;
mod effects;
mod rounds;
mod search;
mod simplify;
mod space;
mod tasks;
#[cfg(test)]
mod tests;

pub use rounds::{Race, complete, total};
pub use search::Search;
pub use space::{Dimension, Point};

/// What is known of one candidate on one task. Less is better.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cost {
    Unknown,
    /// Its run was cut there.
    AtLeast(f64),
    Exactly(f64),
}

impl Cost {
    pub fn exact(self) -> Option<f64> {
        if let Cost::Exactly(cost) = self { Some(cost) } else { None }
    }

    pub fn least(self) -> f64 {
        match self {
            Cost::Unknown => 0.0,
            Cost::AtLeast(cost) | Cost::Exactly(cost) => cost,
        }
    }
}

/// One run that a race wants done.
#[derive(Debug)]
pub struct Start<'a, C> {
    pub candidate: &'a C,
    pub task: usize,
    /// The run may be cut once it has cost so much.
    pub cap: Option<f64>,
}

impl<C> Start<'_, C> {
    /// Whether it would tell nothing new to someone who knows `cost`.
    pub fn is_answered_by(&self, cost: Cost) -> bool {
        match cost {
            Cost::Unknown => false,
            Cost::AtLeast(least) => self.cap.is_some_and(|cap| cap <= least),
            Cost::Exactly(_) => true,
        }
    }
}

/// Where candidates meet tasks.
///
/// It keeps all runs, so a race asks for none twice, and its caller still has them when an error ends the race.
pub trait Arena {
    type Candidate: Clone;
    type Error;

    fn run(&mut self, starts: &[Start<Self::Candidate>]) -> Result<(), Self::Error>;

    fn cost(&self, candidate: &Self::Candidate, task: usize) -> Cost;

    /// Whether it may not win, whatever it costs.
    fn is_barred(&self, _candidate: &Self::Candidate) -> bool {
        false
    }

    /// Whether both have done the same work on `task`, if that is known. Then only noise parts their costs.
    fn is_same_work(&self, _candidates: [&Self::Candidate; 2], _task: usize) -> Option<bool> {
        None
    }
}
