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
        /// The same with the forms rewritten that this solver would refuse or misread.
        Adapted = "adapted",
        /// Our strict printing of it.
        Printed = "printed",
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
        /// The whole script at once, as a solver gets it by hand.
        #[default]
        Plain = "plain",
        /// Only the first of several queries.
        First = "first",
        /// All queries in one process, each once the one before it is answered.
        Incremental = "incremental",
        /// All queries, each alone.
        Separate = "separate",
        /// Some answers of a separate run that had not ended. They only spare the next run that work.
        Checkpoint = "checkpoint",
    }
}

crate::words! {
    /// A track of SMT-COMP in which an answer needs evidence.
    Track {
        /// All its files are unsat, and a smaller core scores more.
        UnsatCore = "unsat core",
        /// All its files are sat, and only a valid model scores.
        ModelValidation = "model validation",
    }
}

impl Track {
    /// The one that a result file calls `name`, such as `UnsatCore` or `Competition - Model Validation Track`.
    pub fn called(name: &str) -> Option<Track> {
        let spellings = [
            (["UnsatCore", "Unsat Core"], Track::UnsatCore),
            (["ModelValidation", "Model Validation"], Track::ModelValidation),
        ];
        spellings
            .into_iter()
            .find(|(words, _)| words.iter().any(|word| name.contains(word)))
            .map(|(_, track)| track)
    }
}

impl Mode {
    /// Whether runs of the mode `stored` can [serve](Run::serves) this one.
    pub fn may_take(self, stored: Mode) -> bool {
        self == stored || (self == Mode::First && stored == Mode::Plain)
    }
}

/// One query of a run that [lists its queries](Run::lists_queries). `schemas/query_runs.toml` describes the fields.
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
    pub is_auto: bool,
    pub edits: Option<String>,
    pub refusals: Option<String>,
    pub query_count: Option<i64>,
    pub program: Option<String>,
    pub competition_track: Option<Track>,
    pub core_size: Option<i64>,
    pub has_refuted_core: bool,
    pub imported_from: Option<String>,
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

    /// The time by which it is compared: its wall time, or else its CPU time.
    pub fn time(&self) -> Option<f64> {
        self.seconds.or(self.cpu_seconds)
    }

    pub fn has_valid_model(&self) -> bool {
        self.model_check == Some(ModelValidity::Valid)
    }

    pub fn has_invalid_model(&self) -> bool {
        self.model_check == Some(ModelValidity::Invalid)
    }

    /// Whether its answers stand in `queries`. A plain run of one query has only its `result`.
    pub fn lists_queries(&self) -> bool {
        let is_of_all = matches!(self.mode, Mode::Incremental | Mode::Separate | Mode::Checkpoint);
        !self.is_imported() && (is_of_all || self.query_count > Some(1))
    }

    /// Whether it is a run that `mode` asks for. The first query of a script without another is the whole script.
    pub fn serves(&self, mode: Mode) -> bool {
        self.mode == mode || (mode.may_take(self.mode) && !self.lists_queries())
    }

    /// The id of the checkpoint of the separate run `run`.
    pub fn checkpoint_id(run: &str) -> String {
        format!("{run}-checkpoint")
    }
}

/// The limits under which a run was done.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct RunLimits {
    pub seconds: Option<f64>,
    pub cpu_seconds: Option<f64>,
    pub query_seconds: Option<f64>,
    pub rlimit: Option<i64>,
    pub mebibytes: Option<i64>,
}

impl RunLimits {
    pub fn of(run: &Run) -> RunLimits {
        RunLimits {
            seconds: run.time_limit,
            cpu_seconds: run.cpu_limit,
            query_seconds: run.query_limit,
            rlimit: run.rlimit,
            mebibytes: run.memory_limit,
        }
    }
}

/// The time limit of a solver: the one that most of its runs had, and the higher on a tie.
pub fn usual_limit(limits: impl IntoIterator<Item = (f64, usize)>) -> Option<f64> {
    let mut runs_by_limit: BTreeMap<u64, usize> = BTreeMap::new();
    for (limit, runs) in limits {
        // The bits of positive floats sort as the floats do.
        *runs_by_limit.entry(limit.to_bits()).or_default() += runs;
    }
    runs_by_limit.into_iter().max_by_key(|&(_, runs)| runs).map(|(bits, _)| f64::from_bits(bits))
}

/// The runs of `formula` among `runs`, which are sorted by formula.
pub fn runs_on(runs: &[Run], formula: FormulaId) -> &[Run] {
    &runs[runs.partition_point(|run| run.formula < formula)
        ..runs.partition_point(|run| run.formula <= formula)]
}
