//! One run of one solver on one formula: what ran, why, what it answered, and what it showed.

mod evidence;
mod origin;
mod purpose;
mod row;
mod setting;

pub use evidence::*;
pub use origin::{Imported, Local, Origin, Track};
pub use purpose::{Pacing, Purpose};
pub use row::RunRow;
use serde::{Deserialize, Serialize};
pub use setting::{Build, Feeding, Input, InputChoice, Setting, SettingColumns};

use crate::Answer;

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

rows::row! {
    /// One row for each query that a run reached, unless that is a plain run of one query.
    #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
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
        /// What the solver gave as its `:reason-unknown`; NULL unless the mode of the run is `reason`.
        pub reason_unknown: Option<String>,
    }
}

/// What is known of the answers of a run beside its result.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum Answers {
    /// The result is its only answer.
    #[default]
    One,
    /// One for each query that it reached.
    ByQuery(Vec<QueryRun>),
    /// A competition has kept only how many were right and wrong.
    Counted { correct: i64, wrong: i64 },
}

rows::words! {
    /// Which kind of [`Answers`] some runs have.
    Coverage {
        One = "one answer",
        ByQuery = "by query",
        Counted = "counted",
    }
}

impl Coverage {
    /// Whether the runs are of a script, whose queries are counted one by one.
    pub fn is_of_script(self) -> bool {
        self != Coverage::One
    }
}

/// The answer of a run to one query, whichever way it is kept.
#[derive(Debug, Clone, Copy)]
pub struct Said<'a> {
    pub answer: Answer,
    pub seconds: Option<f64>,
    pub model_check: Option<ModelValidity>,
    /// As [`QueryRun::problem`].
    pub problem: Option<&'a str>,
}

/// Whether a run is judged.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum State {
    #[default]
    Finished,
    /// A separate run was stopped before its end. Its answers only spare the next run that work.
    Checkpoint,
    /// It is kept, and no longer counts.
    Outdated,
}

/// One run of one solver on one formula.
///
/// Runs are all that a store cannot compute again, so a run records facts and no opinion. Whether its answer is right
/// depends on the other runs of its formula, and [`judge_formula`](crate::judge_formula) says that. Whether it came in
/// time depends on the question, and [`Unlimited::under`](crate::Unlimited::under) says that.
///
/// ```
/// use smtquery_results::{Answer, Run};
///
/// let run = Run { solver: "z3@paper".into(), result: Answer::Sat, seconds: Some(1.5), ..Run::default() };
/// // A plain file is a script of one query.
/// assert_eq!(run.said(0).map(|said| said.answer), Some(Answer::Sat));
/// assert!(run.said(1).is_none());
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub id: String,
    pub formula: FormulaId,
    /// The name, or `NAME@ORIGIN` for an imported run.
    pub solver: String,
    pub origin: Origin,
    pub purpose: Purpose,
    pub state: State,
    /// Counts the runs of one setting on one formula, from 1. That of a trial is its number and its seed.
    pub repetition: usize,
    /// Seconds since 1970.
    pub started: f64,
    /// In seconds. Like the limit on memory it only ends a run, so it is no part of the setting.
    pub time_limit: Option<f64>,
    /// In MiB.
    pub memory_limit: Option<i64>,
    /// Of a script, the first answer that decides nothing, or else the last answer.
    pub result: Answer,
    pub answers: Answers,
    /// Wall time.
    pub seconds: Option<f64>,
    pub cpu_seconds: Option<f64>,
    /// In bytes.
    pub peak_memory: Option<i64>,
    pub evidence: Evidence,
}

impl Run {
    /// `None` for an imported run.
    pub fn local(&self) -> Option<&Local> {
        match &self.origin {
            Origin::Local(local) => Some(local),
            Origin::Imported(_) => None,
        }
    }

    pub fn imported(&self) -> Option<&Imported> {
        match &self.origin {
            Origin::Local(_) => None,
            Origin::Imported(imported) => Some(imported),
        }
    }

    pub fn setting(&self) -> Option<&Setting> {
        self.local().map(|local| &local.setting)
    }

    pub fn output(&self) -> Option<&str> {
        self.local()?.output.as_deref()
    }

    pub fn has_starved(&self) -> bool {
        self.local().is_some_and(|local| local.has_starved)
    }

    /// When it started, or when its setting was last taken up again.
    pub fn last_used(&self) -> f64 {
        self.local().and_then(|local| local.taken_up).unwrap_or(self.started)
    }

    pub fn counts(&self) -> bool {
        self.state == State::Finished
    }

    /// The time by which it is compared: its wall time, or else its CPU time.
    pub fn time(&self) -> Option<f64> {
        self.seconds.or(self.cpu_seconds)
    }

    pub fn has_valid_model(&self) -> bool {
        self.evidence.models.check == Some(ModelValidity::Valid)
    }

    pub fn has_invalid_model(&self) -> bool {
        self.evidence.models.check == Some(ModelValidity::Invalid)
    }

    pub fn coverage(&self) -> Coverage {
        match self.answers {
            Answers::One => Coverage::One,
            Answers::ByQuery(_) => Coverage::ByQuery,
            Answers::Counted { .. } => Coverage::Counted,
        }
    }

    /// Its rows of `query_runs`.
    pub fn queries(&self) -> &[QueryRun] {
        match &self.answers {
            Answers::ByQuery(queries) => queries,
            Answers::One | Answers::Counted { .. } => &[],
        }
    }

    /// Its answer to the query at `position`, if it has reached that one.
    #[inline]
    pub fn said(&self, position: usize) -> Option<Said<'_>> {
        match &self.answers {
            Answers::One => (position == 0).then_some(Said {
                answer: self.result,
                seconds: self.time(),
                model_check: self.evidence.models.check,
                problem: None,
            }),
            Answers::ByQuery(queries) => queries.get(position).map(|query| Said {
                answer: query.result,
                seconds: Some(query.seconds),
                model_check: query.model_check,
                problem: query.problem.as_deref(),
            }),
            Answers::Counted { .. } => None,
        }
    }

    /// Its answers in the order of their queries.
    pub fn all_said(&self) -> impl Iterator<Item = Said<'_>> {
        (0..).map_while(|position| self.said(position))
    }

    /// Whether it was not asked all queries of its script. It then says nothing of the script as a whole.
    pub fn is_partial(&self) -> bool {
        self.local().is_some_and(|local| local.is_partial)
    }
}

/// The runs of `formula` among `runs`, which are sorted by formula.
pub fn runs_on(runs: &[Run], formula: FormulaId) -> &[Run] {
    let start = runs.partition_point(|run| run.formula < formula);
    let end = runs.partition_point(|run| run.formula <= formula);
    &runs[start..end]
}
