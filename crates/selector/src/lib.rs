//! Learns which solver to use, from the features of instances and the times of solvers on them.
//!
//! The result is a portfolio: a schedule of short time slices, and then a learned choice for the remaining time.
//! The same seed gives the same model on any machine.
//!
//! This crate must never know of formulas, processes, stores or Arrow. It takes plain matrices.

mod aslib;
mod choice;
mod examples;
mod folds;
mod model;
mod portfolio;
mod report;
mod ridge;
mod scenario;
mod schedule;
mod tree;
mod validation;

#[cfg(test)]
mod tests;

pub use aslib::aslib;
pub use model::Model;
use progress::Progress;
pub use report::Report;
pub use scenario::{Attempt, End, Instance, Scenario};
pub use tree::{Node, Tree};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Nothing can be learned from the scenario, for this reason.
    #[error("{0}")]
    UnfitData(String),
    #[error(transparent)]
    Description(#[from] serde_norway::Error),
    #[error(transparent)]
    Interrupted(#[from] progress::Interrupted),
}

type Result<T, E = Error> = std::result::Result<T, E>;

/// Scores every method, and trains the best on all instances that are not tested.
pub fn train(scenario: &Scenario, seed: u64, progress: &Progress) -> Result<(Model, Report)> {
    scenario.check_size()?;
    let report = Report::of(scenario, seed, progress)?;
    let (method, portfolio) = validation::keep(&scenario.training(), scenario.limit, seed);
    let model = Model::new(scenario, method, portfolio);
    let kept = model.plan(None);
    Ok((model, Report { kept, ..report }))
}

/// A tree of at most eight leaves that chooses a solver.
pub fn small_tree(scenario: &Scenario) -> Tree {
    choice::readable_tree(&examples::Examples::after(&[], &scenario.all(), scenario.limit, true), 3)
}
