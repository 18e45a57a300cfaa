//! A portfolio as a file.

use serde::{Deserialize, Serialize};

use super::choice::Choice;
use super::portfolio::{Method, Portfolio};
use super::scenario::Scenario;
use super::schedule;

/// Raise this when an older release would misread the file, and keep reading the older formats.
const FORMAT: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Model {
    format: u32,
    pub method: String,
    pub solvers: Vec<String>,
    pub time_limit: f64,
    /// The names of the features, in the order in which the portfolio numbers them.
    pub features: Vec<String>,
    pub portfolio: Portfolio,
}

impl Model {
    pub(super) fn new(scenario: &Scenario, method: Method, portfolio: Portfolio) -> Model {
        let solvers = scenario.solvers.clone();
        let spare = if method.has_patterns() { 0 } else { scenario.instances[0].patterns };
        let features = scenario.features[..scenario.features.len() - spare].to_vec();
        Model {
            format: FORMAT,
            method: method.name(),
            solvers,
            time_limit: scenario.limit,
            features,
            portfolio,
        }
    }

    /// Reads the text of a model file, or says what is wrong with it.
    pub fn read(text: &str) -> Result<Model, String> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let damaged = |cause: &dyn ToString| {
            format!("this is no selector model, or it is damaged: {}", cause.to_string())
        };
        if serde_json::from_str::<Header>(text).map_err(|cause| damaged(&cause))?.format > FORMAT {
            return Err("a newer smtquery wrote this model; upgrade to use it".into());
        }
        let model: Model = serde_json::from_str(text).map_err(|cause| damaged(&cause))?;
        let Portfolio { steps, then } = &model.portfolio;
        let left = model.time_limit - schedule::length(steps);
        let mut times = steps.iter().map(|step| step.seconds).chain([left]);
        if !times.all(|seconds| seconds > 0.0 && seconds < 1e9) {
            return Err(damaged(&"a solver's time is no positive number of seconds"));
        }
        if steps.iter().any(|step| step.solver >= model.solvers.len())
            || !then.fits(model.features.len(), model.solvers.len())
        {
            return Err(damaged(&"it refers to a solver, feature or node that it does not have"));
        }
        Ok(model)
    }

    /// What it does, in words. `last` is the solver of the remaining time, if that is known.
    pub fn plan(&self, last: Option<usize>) -> String {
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
