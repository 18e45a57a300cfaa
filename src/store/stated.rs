//! The rows of what imported files state of a formula, apart from runs.

use catalog::Evaluation;
use foldhash::HashMap;
use results::{Answer, FormulaId};

use super::{Snapshot, Table, rows_of};
use crate::error::Result;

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

rows::row! {
    /// One row for each solver that came from SMT-LIB's catalog.
    pub(crate) struct Entrant {
        /// `NAME@EVALUATION`.
        pub(crate) solver: String,
        /// The evaluation.
        pub(crate) evaluation: String,
        /// The solver of which it is a version or a configuration.
        pub(crate) solver_family: String,
    }
}

impl Snapshot {
    /// The year and the family of each solver that came from a catalog.
    pub(crate) fn entrants(&self) -> Result<HashMap<String, (i64, String)>> {
        let mut entrants = HashMap::default();
        if self.manifest.segments(Table::Entrants).is_empty() {
            return Ok(entrants);
        }
        let mut years = HashMap::default();
        for batch in self.read(Table::Evaluations, &[])? {
            let evaluations: Vec<Evaluation> = rows_of(&batch)?;
            years.extend(evaluations.into_iter().filter_map(|one| Some((one.evaluation, one.year?))));
        }
        for batch in self.read(Table::Entrants, &[])? {
            let with_year =
                |one: Entrant| Some((one.solver, (*years.get(&one.evaluation)?, one.solver_family)));
            entrants.extend(rows_of(&batch)?.into_iter().filter_map(with_year));
        }
        Ok(entrants)
    }
}
