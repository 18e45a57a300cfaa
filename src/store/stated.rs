//! The rows of what imported files state of a formula, apart from runs.

use results::{Answer, FormulaId};

rows::row! {
    /// One row for each imported known answer.
    pub(crate) struct KnownAnswer<'a> {
        /// The formula.
        pub(crate) formula: FormulaId,
        /// `sat` or `unsat`.
        pub(crate) answer: Answer,
        /// Where it came from.
        pub(crate) origin: &'a str,
        /// The file that it came from.
        pub(crate) imported_from: Option<&'a str>,
    }
}

rows::row! {
    /// One row for each file of an imported list of benchmarks.
    pub(crate) struct StatedCounts {
        /// The formula.
        pub(crate) formula: FormulaId,
        /// How many `assert` commands the list says it has.
        pub(crate) assertions: Option<i64>,
        /// How many queries, if it is incremental.
        pub(crate) queries: Option<i64>,
    }
}
