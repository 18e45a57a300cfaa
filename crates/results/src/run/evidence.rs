//! What a run shows beside its answers. `runner` has a file for each kind, which asks for it, reads it and checks it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// All that a run shows beside its answers.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub models: Models,
    pub statistics: BTreeMap<String, Vec<f64>>,
    pub cores: Vec<CoreMember>,
    pub profile: Vec<Instantiated>,
    pub scored_core: ScoredCore,
}

rows::words! {
    /// What the check of a model found.
    ModelValidity {
        Undecided = "undecided",
        Valid = "valid",
        Invalid = "invalid",
    }
}

/// What is known of the models of the sat answers of one run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Models {
    /// A model was asked for each sat answer.
    pub were_asked_for: bool,
    /// An invalid one outweighs a valid one, and that one an undecided one.
    pub check: Option<ModelValidity>,
    /// As the solver printed it. Only that of a script with one query is kept.
    pub text: Option<String>,
    /// [`Models::EVALUATOR`], or the second solver that has confirmed it.
    pub checker: Option<String>,
    pub why_unchecked: Option<String>,
}

impl Models {
    pub const EVALUATOR: &str = "evaluator";
}

/// What a competition has kept of a core.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct ScoredCore {
    /// How many assertions it has.
    pub size: Option<i64>,
    /// How many it leaves out.
    pub reduction: Option<i64>,
    /// It was found satisfiable.
    pub is_refuted: bool,
}

rows::words! {
    /// What a solver of another family says to a core alone.
    CoreCheck {
        Unchecked = "unchecked",
        /// It says unsat too.
        Confirmed = "confirmed",
        /// It gives a valid model.
        Refuted = "refuted",
    }
}

rows::row! {
    /// One row for each assertion or assumption in the core that a solver gave for an unsat query. An empty core has
    /// one row without a line.
    #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
    pub struct CoreMember {
        /// Which query, from 1.
        pub query: i64,
        /// Its `position` in `assertions`; NULL for an assumption.
        pub assertion: Option<usize>,
        /// Its line in the file.
        pub line: Option<usize>,
        /// Its `:named`, or the text of an assumption.
        pub assertion_name: Option<String>,
        /// Of the whole core: `confirmed`, `refuted` or `unchecked`.
        pub core_check: CoreCheck,
        /// The solver that confirmed or refuted it.
        pub checker: Option<String>,
    }
}

rows::row! {
    /// One row for each quantifier that a solver instantiated in a run for a profile.
    #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
    pub struct Instantiated {
        /// Its `:qid`, or else `#` and its position.
        pub quantifier: String,
        /// Its `position` in `quantifiers`; NULL for one that the solver has made itself.
        pub position: Option<usize>,
        /// Its line in the file.
        pub line: Option<usize>,
        /// How often it was instantiated.
        pub instantiations: i64,
        /// The longest chain of instantiations that led to one of these. Only z3 says that.
        pub generation: Option<i64>,
        /// The sign by which it is likely part of a matching loop.
        pub matching_loop: Option<String>,
    }
}

rows::row! {
    /// One row for each figure that z3 or cvc5 gave after its last answer, and for each that a pattern under
    /// `solvers.NAME.stats` found in the output of a run.
    pub struct Statistic {
        /// The solver's name for it, or that of the pattern.
        pub statistic: String,
        /// The figure. Times are in seconds.
        pub value: f64,
        /// Counts the matches of one pattern, from 1.
        pub occurrence: usize,
    }
}
