//! What a run of a solver is, how runs are judged and scored, and readers of other people's result files.
//!
//! Answers, verdicts, PAR-2 and the order of scores are each defined here and nowhere else. Tables, plots and the
//! selector read them.
//!
//! This crate must never know of processes, stores or Arrow. It takes values and text, and gives values.

mod answer;
pub mod cells;
mod change;
mod evidence;
mod family;
pub mod import;
mod judge;
mod judged_rows;
mod limits;
mod outcome;
mod queries;
mod run;
mod score;
mod trials;

pub use answer::Answer;
pub use change::{Change, Showing, Threshold};
pub use evidence::*;
pub use family::{Families, Member, binary_digest};
pub use judge::{Basis, Standing, Testimony, Verdict};
pub use judged_rows::{OutcomeRow, QueryOutcomeRow};
pub use limits::{RunLimits, usual_limit};
pub use outcome::{Outcome, par2};
pub use queries::{Judged, Known, QueryOutcome, judge_formula};
pub use run::{FormulaId, Input, Mode, ModelValidity, QueryRun, Run, Track, runs_on};
pub use score::{Score, Scoring};
pub use trials::{Perturbation, Stability, Tally, USUAL_TRIALS};

/// What tables and plots call the solver that does on each instance as well as the best of the others.
pub const VIRTUAL_BEST: &str = "virtual best";
