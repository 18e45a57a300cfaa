//! A portfolio as a file.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::choice::Choice;
use super::portfolio::Portfolio;
use super::scenario::Scenario;
use super::schedule;
use crate::config::{read_text, time_limit};
use crate::error::{Error, Result};

/// Raise this when an older release would misread the file, and keep reading the older formats.
const FORMAT: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Model {
    format: u32,
    pub(crate) method: String,
    pub(crate) solvers: Vec<String>,
    pub(crate) time_limit: f64,
    /// Columns of the table `features`, in the order in which the portfolio numbers them.
    pub(crate) features: Vec<String>,
    pub(crate) portfolio: Portfolio,
}

impl Model {
    pub(super) fn new(scenario: &Scenario, method: String, portfolio: Portfolio) -> Model {
        let (solvers, features) = (scenario.solvers.clone(), scenario.features.clone());
        Model { format: FORMAT, method, solvers, time_limit: scenario.limit, features, portfolio }
    }

    /// `known` are the features that this release computes.
    pub(crate) fn read(path: &Path, known: &[String]) -> Result<Model> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let text = read_text(path)?;
        let damaged = |cause: &dyn ToString| {
            Error::input(path, format!("this is no selector model, or it is damaged: {}", cause.to_string()))
        };
        if serde_json::from_str::<Header>(&text).map_err(|cause| damaged(&cause))?.format > FORMAT {
            return Err(Error::input(path, "a newer smtquery wrote this model; upgrade to use it"));
        }
        let model: Model = serde_json::from_str(&text).map_err(|cause| damaged(&cause))?;
        if let Some(feature) = model.features.iter().find(|feature| !known.contains(feature)) {
            return Err(Error::input(
                path,
                format!("the model needs the feature `{feature}`, which is unknown; train it again"),
            ));
        }
        let Portfolio { steps, then } = &model.portfolio;
        let left = model.time_limit - schedule::length(steps);
        steps
            .iter()
            .map(|step| step.seconds)
            .chain([left])
            .try_for_each(|seconds| time_limit(seconds).map(drop))
            .map_err(|cause| damaged(&cause))?;
        if steps.iter().any(|step| step.solver >= model.solvers.len())
            || !then.fits(model.features.len(), model.solvers.len())
        {
            return Err(damaged(&"it refers to a solver, feature or node that it does not have"));
        }
        Ok(model)
    }

    /// What it does, in words. `last` is the solver of the remaining time, if that is known.
    pub(crate) fn plan(&self, last: Option<usize>) -> String {
        let Portfolio { steps, then } = &self.portfolio;
        let last = match (last, then) {
            (Some(solver), _) | (_, &Choice::Always(solver)) => self.solvers[solver].clone(),
            _ => format!("the solver chosen by {}", self.method.rsplit(", then ").next().unwrap_or_default()),
        };
        let steps =
            steps.iter().map(|step| format!("{} for {} s, then ", self.solvers[step.solver], step.seconds));
        steps.chain([last]).collect()
    }
}
