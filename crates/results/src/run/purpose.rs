//! Why a run was done.

use serde::{Deserialize, Serialize};

/// How a solver gets the queries of a script.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Pacing {
    /// The whole script at once, as a solver gets it by hand.
    AtOnce,
    /// All queries in one process, each once the one before it is answered.
    Incremental,
    /// All queries, each alone.
    Separate,
}

/// Why a run was done. Only a run that solves gives a result. The others are side runs, which get the whole script.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Purpose {
    Solve(Pacing),
    /// To see whether the answers hold on a perturbed script.
    Trial,
    /// For the core of each unsat query.
    Core,
    /// For how often each quantifier is instantiated.
    Profile,
    /// For what the solver gives as the reason of each `unknown`.
    Reason,
}

impl Default for Purpose {
    fn default() -> Purpose {
        Purpose::PLAIN
    }
}

impl Purpose {
    pub const PLAIN: Purpose = Purpose::Solve(Pacing::AtOnce);
    pub const INCREMENTAL: Purpose = Purpose::Solve(Pacing::Incremental);
    pub const SEPARATE: Purpose = Purpose::Solve(Pacing::Separate);

    pub fn is_aside(self) -> bool {
        !matches!(self, Purpose::Solve(_))
    }

    /// Whether a run of a script with so many `queries` keeps its answer to each.
    pub fn lists_queries(self, queries: usize) -> bool {
        match self {
            Purpose::PLAIN | Purpose::Trial => queries > 1,
            Purpose::INCREMENTAL | Purpose::SEPARATE | Purpose::Reason => true,
            Purpose::Core | Purpose::Profile => false,
        }
    }
}

/// Gives each purpose its word in the column `mode`. The `match` in `name` fails to compile if one is missing.
macro_rules! spelt {
    ($($purpose:path = $word:literal,)*) => {
        impl Purpose {
            pub const ALL: &[Purpose] = &[$($purpose),*];

            pub fn name(self) -> &'static str {
                match self {
                    $($purpose => $word,)*
                }
            }

            #[inline]
            pub fn named(word: &str) -> Option<Purpose> {
                match word {
                    $($word => Some($purpose),)*
                    _ => None,
                }
            }
        }
    };
}

spelt! {
    Purpose::PLAIN = "plain",
    Purpose::INCREMENTAL = "incremental",
    Purpose::SEPARATE = "separate",
    Purpose::Trial = "trial",
    Purpose::Core = "core",
    Purpose::Profile = "profile",
    Purpose::Reason = "reason",
}

rows::word_field!(Purpose);
