//! Learns which solver to use, from features and results that are in memory. Imports `error`, `progress`
//! and `config`.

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

pub(crate) use aslib::aslib;
pub(crate) use model::Model;
pub(crate) use report::Report;
pub(crate) use scenario::{Attempt, End, Instance, Scenario};
pub(crate) use tree::{Node, Tree};

use crate::error::Result;
use crate::progress::Progress;

/// Scores every method, and trains the best on all instances.
pub(crate) fn train(scenario: &Scenario, seed: u64, progress: &Progress) -> Result<(Model, Report)> {
    scenario.check_size()?;
    let report = Report::of(scenario, seed, progress)?;
    let (method, portfolio) = validation::keep(&scenario.all(), scenario.limit, seed);
    let model = Model::new(scenario, method.name(), portfolio);
    let kept = model.plan(None);
    Ok((model, Report { kept, ..report }))
}

/// A tree of at most eight leaves that chooses a solver.
pub(crate) fn small_tree(scenario: &Scenario) -> Tree {
    choice::readable_tree(&examples::Examples::after(&[], &scenario.all(), scenario.limit), 3)
}
