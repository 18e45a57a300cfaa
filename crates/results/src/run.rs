//! One run of one solver on one formula.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Answer, CoreMember, Figures, Instantiated, Perturbation};

/// The id of one distinct pair of content and dialect.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default, Serialize, Deserialize)]
pub struct FormulaId(pub i64);

impl rows::Field<'_> for FormulaId {
    const KIND: rows::Kind = rows::Kind::Int;

    #[inline]
    fn cell(&self) -> rows::Cell<'_> {
        rows::Cell::Int(self.0)
    }

    #[inline]
    fn of(cell: rows::Cell) -> Result<Self, rows::Misfit> {
        i64::of(cell).map(FormulaId)
    }
}

rows::words! {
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

rows::words! {
    /// What the check of a model found.
    ModelValidity {
        Undecided = "undecided",
        Valid = "valid",
        Invalid = "invalid",
    }
}

rows::words! {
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
        /// The whole script, perturbed.
        Trial = "trial",
        /// The whole script, for the core of each unsat query.
        Core = "core",
        /// The whole script, for how often each quantifier is instantiated.
        Profile = "profile",
    }
}

rows::words! {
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
        let letters = name.replace([' ', '-', '_'], "");
        let spellings = [("UnsatCore", Track::UnsatCore), ("ModelValidation", Track::ModelValidation)];
        spellings.into_iter().find(|(word, _)| letters.contains(word)).map(|(_, track)| track)
    }
}

impl Mode {
    /// The modes whose runs give no result. They stand in `side_runs`, and in no other table of runs.
    pub const ASIDE: [Mode; 3] = [Mode::Trial, Mode::Core, Mode::Profile];

    pub fn is_aside(self) -> bool {
        Mode::ASIDE.contains(&self)
    }

    /// Whether runs of the mode `stored` can [serve](Run::serves) this one.
    pub fn may_take(self, stored: Mode) -> bool {
        self == stored || (self == Mode::First && stored == Mode::Plain)
    }
}

rows::row! {
    /// One row for each query that a run reached, unless that is a plain run of one query.
    #[derive(Debug, Clone, Default, Serialize, Deserialize)]
    #[serde(default)]
    pub struct QueryRun {
        /// Which query, from 1.
        pub query: i64,
        /// `sat`, `unsat`, `unknown`, `timeout`, `memout` or `error`.
        pub result: Answer,
        /// Wall time.
        pub seconds: f64,
        /// `valid`, `invalid` or `undecided`; NULL without a model.
        pub model_check: Option<ModelValidity>,
        /// SHA-256 of the query as a solver gets it alone; NULL unless the run is separate.
        pub problem: Option<String>,
        /// The answer and the time are those of an earlier query with the same `problem`.
        pub is_shared: bool,
    }
}

rows::row! {
    /// One row for each run of a solver, started here or imported.
    #[derive(Debug, Clone, Default, Serialize, Deserialize)]
    #[serde(default)]
    pub struct Run {
        /// A unique id.
        pub run: String,
        /// The formula.
        pub formula: FormulaId,
        /// The name, or `NAME@ORIGIN` for an imported run.
        pub solver: String,
        /// What the binary reports, then `+` and the start of its SHA-256. Empty for an imported run.
        pub version: String,
        /// The arguments, as a JSON list. For an imported run its track and configuration, if the file had them.
        pub arguments: String,
        /// The deterministic limit, if there was one.
        pub rlimit: Option<i64>,
        /// `sat`, `unsat`, `unknown`, `timeout`, `memout` or `error`.
        pub result: Answer,
        /// Wall time.
        pub seconds: Option<f64>,
        /// The time limit in seconds.
        pub time_limit: Option<f64>,
        /// The memory limit in MiB.
        pub memory_limit: Option<i64>,
        /// `valid`, `invalid` or `undecided`; NULL without a model.
        pub model_check: Option<ModelValidity>,
        /// User and system time.
        pub cpu_seconds: Option<f64>,
        /// Largest resident size in bytes.
        pub peak_memory: Option<i64>,
        /// Counts the runs of this solver on this formula with these settings, from 1.
        pub repetition: i64,
        /// Seconds since 1970.
        pub started: f64,
        /// The machine.
        pub host: Option<String>,
        /// The reply to `get-model`.
        pub model: Option<String>,
        /// `evaluator`, or the second solver that checked the model.
        pub model_checker: Option<String>,
        /// The last 4 KiB of standard output without the model, and of standard error.
        pub output: Option<String>,
        /// SHA-256 of the text that the solver got.
        pub input_sha256: Option<String>,
        /// The run no longer counts: the file now means something else, or an earlier release has misjudged what the
        /// solver said.
        pub outdated: bool,
        /// The text that the solver got: `original`, `adapted` or `printed`. NULL for an imported run.
        pub input: Option<Input>,
        /// An earlier release gave the solver a printing that had lost an option, a command or attributes, or gained a
        /// logic. It counts only under `--input printed`.
        pub needs_refresh: bool,
        /// The limit on CPU time in seconds, if there was one.
        pub cpu_limit: Option<f64>,
        /// It reached the wall limit with less than half of that in CPU time.
        pub starved: bool,
        /// The signal of which the solver died, even after it had answered.
        pub signal: Option<i64>,
        /// Why the model of a sat answer could not be checked.
        pub why_unchecked: Option<String>,
        /// `plain` for the whole script at once; `first` for the first of several queries; `incremental` or `separate`
        /// for one query after the other; `checkpoint` for answers of a separate run that had not ended.
        pub mode: Mode,
        /// The limit in seconds on one query.
        pub query_limit: Option<f64>,
        /// A model was asked for each sat answer.
        pub checks_models: bool,
        /// How many queries an imported incremental run answered rightly.
        pub correct_answers: Option<i64>,
        /// How many it answered wrongly, or 1 where the file only says that some were.
        pub wrong_answers: Option<i64>,
        /// `--input auto` takes this run.
        pub is_auto: bool,
        /// The forms that were rewritten for this solver, with `; ` between them.
        pub edits: Option<String>,
        /// The options and other settings that the solver refused, one a line with its message.
        pub refusals: Option<String>,
        /// How many queries the solver was to answer.
        pub query_count: Option<i64>,
        /// What the binary calls itself, such as `z3`.
        pub program: Option<String>,
        /// `unsat core` or `model validation` for a run that is imported from such a track.
        pub competition_track: Option<Track>,
        /// How many assertions the core of an imported run has.
        pub core_size: Option<i64>,
        /// The competition has found that core satisfiable.
        pub has_refuted_core: bool,
        /// The file that an imported run came from.
        pub imported_from: Option<String>,
        /// `shuffle`, `rename` or `reseed` for a trial. Its `repetition` is its number and its seed.
        pub perturbation: Option<Perturbation>,
        /// How many assertions the core of an imported run leaves out, if its file says so.
        pub reduction: Option<i64>,
    }
    beside {
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub queries: Vec<QueryRun>,
        pub stats: BTreeMap<String, Figures>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub cores: Vec<CoreMember>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub profile: Vec<Instantiated>,
    }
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
        let has_answers = !self.is_imported() && !matches!(self.mode, Mode::Core | Mode::Profile);
        has_answers && (is_of_all || self.query_count > Some(1))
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

/// The runs of `formula` among `runs`, which are sorted by formula.
pub fn runs_on(runs: &[Run], formula: FormulaId) -> &[Run] {
    &runs[runs.partition_point(|run| run.formula < formula)
        ..runs.partition_point(|run| run.formula <= formula)]
}
