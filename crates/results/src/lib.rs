//! What a run of a solver is, how runs are judged and scored, and readers of other people's result files.
//!
//! The way from a run to a table has three steps. A [`Run`] records what happened, [`judge_formula`] gives each answer
//! a [`Judgement`], and [`Unlimited::under`] applies a time limit.
//!
//! This crate must never know of processes, stores or Arrow. It takes values and text, and gives values.

mod answer;
pub mod cells;
mod change;
mod estimate;
mod family;
mod filter;
pub mod import;
mod judge;
mod limited;
mod limits;
mod run;
mod score;
mod trials;

pub use answer::Answer;
pub use change::{Change, Showing, Threshold};
pub use estimate::{Mean, RISK, holding, median, sign_test};
pub use family::{Families, Member};
pub use filter::{RunFilter, StandIn, Wanted, superseded};
pub use judge::*;
pub use limited::{Clock, Cutoff, InTime, Limited, Unlimited, par2};
pub use limits::{RunLimits, usual_limit};
pub use run::*;
pub use score::{Award, Score, Scoring};
pub use trials::{Perturbation, Stability, Tally, USUAL_TRIALS};

/// What tables and plots call the solver that does on each instance as well as the best of the others.
pub const VIRTUAL_BEST: &str = "virtual best";
