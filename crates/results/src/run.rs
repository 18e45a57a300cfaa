//! One run of one solver on one formula.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Answer;

/// The id of one distinct pair of content and dialect.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default, Serialize, Deserialize)]
pub struct FormulaId(pub i64);

crate::words! {
    /// Which text a solver got.
    Input {
        /// The file as its author wrote it.
        Original = "original",
        /// Our strict printing of it.
        Printed = "printed",
        /// The printing of a release that had no choice of input.
        Earlier = "earlier",
    }
}

crate::words! {
    /// What the check of a model found.
    ModelValidity {
        Undecided = "undecided",
        Valid = "valid",
        Invalid = "invalid",
    }
}

crate::words! {
    /// Which queries of a script a run covers, and how.
    #[derive(Default)]
    Mode {
        /// The first query.
        #[default]
        Plain = "plain",
        /// All queries, in one process.
        Incremental = "incremental",
        /// All queries, each alone.
        Separate = "separate",
        /// Some answers of a separate run that had not ended. They only spare the next run that work.
        Checkpoint = "checkpoint",
    }
}

/// One query of a run that is not plain. `schemas/query_runs.toml` describes the fields.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct QueryRun {
    pub query: i64,
    pub result: Answer,
    pub seconds: f64,
    pub model_check: Option<ModelValidity>,
    pub problem: Option<String>,
    pub is_shared: bool,
}

/// A row of `runs`, with its rows of `stats` and `query_runs`. `schemas/runs.toml` describes the fields.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub run: String,
    pub formula: FormulaId,
    pub solver: String,
    pub version: String,
    pub arguments: String,
    pub rlimit: Option<i64>,
    pub result: Answer,
    pub seconds: Option<f64>,
    pub time_limit: Option<f64>,
    pub memory_limit: Option<i64>,
    pub model_check: Option<ModelValidity>,
    pub cpu_seconds: Option<f64>,
    pub peak_memory: Option<i64>,
    pub repetition: i64,
    pub started: f64,
    pub host: Option<String>,
    pub model: Option<String>,
    pub model_checker: Option<String>,
    pub output: Option<String>,
    pub input_sha256: Option<String>,
    pub outdated: bool,
    pub input: Option<Input>,
    pub needs_refresh: bool,
    pub cpu_limit: Option<f64>,
    pub starved: bool,
    pub signal: Option<i64>,
    pub why_unchecked: Option<String>,
    pub mode: Mode,
    pub query_limit: Option<f64>,
    pub checks_models: bool,
    pub correct_answers: Option<i64>,
    pub wrong_answers: Option<i64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub queries: Vec<QueryRun>,
    pub stats: BTreeMap<String, f64>,
}

impl Run {
    /// What `model_checker` calls our own evaluator.
    pub const EVALUATOR: &str = "evaluator";

    pub fn is_imported(&self) -> bool {
        self.version.is_empty()
    }

    pub fn has_valid_model(&self) -> bool {
        self.model_check == Some(ModelValidity::Valid)
    }

    pub fn has_invalid_model(&self) -> bool {
        self.model_check == Some(ModelValidity::Invalid)
    }

    /// Fills in what the first release did not record.
    pub fn migrated(mut self) -> Run {
        if self.input.is_none() && !self.is_imported() {
            self.input = Some(Input::Earlier);
        }
        self
    }
}

/// The runs of `formula` among `runs`, which are sorted by formula.
pub fn runs_on(runs: &[Run], formula: FormulaId) -> &[Run] {
    &runs[runs.partition_point(|run| run.formula < formula)
        ..runs.partition_point(|run| run.formula <= formula)]
}
