//! What a run of a solver is, how runs are judged and scored, and readers of other people's result files.
//!
//! Answers, verdicts, PAR-2 and the order of scores are each defined here and nowhere else. Tables, plots and the
//! selector read them.
//!
//! This crate must never know of processes, stores or Arrow. It takes values and text, and gives values.

mod answer;
pub mod cells;
mod change;
mod family;
pub mod import;
mod judge;
mod outcome;
mod queries;
mod run;
mod score;

pub use answer::Answer;
pub use change::{Change, Showing, Threshold};
pub use family::{Families, Member, binary_digest};
pub use judge::{Basis, Standing, Testimony, Verdict};
pub use outcome::{Outcome, par2};
pub use queries::{Judged, Known, QueryOutcome, judge_formula};
pub use run::{FormulaId, Input, Mode, ModelValidity, QueryRun, Run, RunLimits, Track, runs_on, usual_limit};
pub use score::{Score, Scoring};

/// What tables and plots call the solver that does on each instance as well as the best of the others.
pub const VIRTUAL_BEST: &str = "virtual best";

/// Declares an enum whose variants are stored and shown as one word each.
macro_rules! words {
    ($(#[$about:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$about])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$doc])* #[serde(rename = $word)] $variant,)*
        }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant),*];

            pub fn name(self) -> &'static str {
                match self {
                    $($name::$variant => $word,)*
                }
            }

            pub fn named(word: &str) -> Option<$name> {
                match word {
                    $($word => Some($name::$variant),)*
                    _ => None,
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                out.write_str(self.name())
            }
        }
    };
}
use words;
