//! Patterns on the formulas of a store. A search reads `nodes` a row group at a time on each core, and only the
//! formulas that have the operators which the pattern needs.

mod counts;
mod mining;
mod names;
mod table;
mod text;

use std::sync::{Arc, OnceLock};

use datafusion::arrow::array::AsArray;
use datafusion::arrow::datatypes::Int32Type;
use datafusion::logical_expr::ScalarUDF;
use foldhash::HashMap;
use parking_lot::Mutex;
use patterns::{Hole, OperatorSet, Pattern, operator_called};
use progress::Progress;
use rayon::prelude::*;
pub(crate) use text::MAX_WIDTH;

pub(crate) use self::mining::{Counted, sample_of};
use super::batches::on_all_cores;
use super::{Engine, external};
use crate::error::Result;
use crate::store::{Columns, FormulaId, FormulaSet, NodeColumns, Nodes, Part, Snapshot, StoredTerms, Table};

/// The name of the table function, and of the predicate of QLANG.
pub(crate) const MATCHES: &str = "matches";
pub(crate) const HAS_MATCH: &str = "has_match";
pub(crate) const MATCH_COUNT: &str = "match_count";
const TERM_TEXT: &str = "term_text";

/// The name of each function of SQL, its parameters, and what it gives.
pub(crate) const PATTERN_FUNCTIONS: [(&str, &[&str], &str); 4] = [
    (
        MATCHES,
        &["pattern"],
        "A table of the terms that the pattern matches: `formula`, `node`, `occurrences`, and a column for each hole",
    ),
    (
        HAS_MATCH,
        &["formula", "pattern"],
        "The pattern matches a term of the formula; NULL if that cannot be decided",
    ),
    (
        MATCH_COUNT,
        &["formula", "pattern"],
        "How many distinct terms of the formula it matches; NULL if that cannot be decided",
    ),
    (
        TERM_TEXT,
        &["formula", "node"],
        "The term in SMT-LIB. Beyond 4,096 characters, or as many as a third argument says, its deep parts become `…`",
    ),
];

/// The most characters of a term in a table, unless the user says otherwise.
pub(crate) const USUAL_WIDTH: usize = 4096;

/// A hole that has the name of one of the `other` columns keeps its `?`.
pub(crate) fn column_of_hole(hole: &Hole, others: &[&str]) -> String {
    if others.contains(&hole.name.as_str()) { format!("?{}", hole.name) } else { hole.name.clone() }
}

/// All searches of one engine, with what they have read and found so far.
pub(crate) struct Searches {
    snapshot: Arc<Snapshot>,
    progress: Progress,
    /// The store may keep what is made for it.
    may_change: bool,
    parts: OnceLock<Vec<Part>>,
    /// By the text of the pattern, and by the count at which it stops.
    counts: Mutex<HashMap<(String, usize), counts::Counts>>,
    /// The formulas on which some pattern has passed its budget.
    undecided: Mutex<FormulaSet>,
    /// The names that some formula is known to declare.
    declared: Mutex<foldhash::HashSet<String>>,
}

impl std::fmt::Debug for Searches {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("Searches")
    }
}

impl Searches {
    pub(super) fn new(snapshot: Arc<Snapshot>, progress: Progress, may_change: bool) -> Arc<Searches> {
        Arc::new(Searches {
            snapshot,
            progress,
            may_change,
            parts: OnceLock::new(),
            counts: Mutex::default(),
            undecided: Mutex::default(),
            declared: Mutex::default(),
        })
    }

    pub(crate) fn undecided(&self) -> FormulaSet {
        self.undecided.lock().clone()
    }

    /// Those of `nodes`.
    fn parts(&self) -> Result<&[Part]> {
        if let Some(parts) = self.parts.get() {
            return Ok(parts);
        }
        let parts = self.snapshot.parts(Table::Nodes)?;
        Ok(self.parts.get_or_init(|| parts))
    }

    /// The formulas that have the operators for a match.
    fn candidates(&self, pattern: &Pattern) -> Result<FormulaSet> {
        if !self.snapshot.manifest.stores_operators() {
            return Ok(self.snapshot.all_formulas());
        }
        let in_part = |part: &Part| {
            let formulas = part.formula_rows()?;
            let batch = part
                .with_dictionaries(&["op"])?
                .read_rows(&["op"], formulas.iter().map(|(_, rows)| rows.clone()))?;
            let names = batch.array("op").as_dictionary::<Int32Type>();
            let texts = names.values().as_string::<i32>();
            let called = Vec::from_iter(texts.iter().map(|name| operator_called(name.unwrap_or_default())));
            let mut candidates = Vec::new();
            for (formula, rows) in formulas {
                let mut operators = OperatorSet::default();
                names.keys().values()[rows]
                    .iter()
                    .for_each(|&position| operators.insert(called[position as usize]));
                candidates.extend(pattern.may_match(operators).then_some(formula));
            }
            Ok(candidates)
        };
        let parts = self.snapshot.parts(Table::Operators)?;
        let candidates: Vec<Vec<FormulaId>> = parts.par_iter().map(in_part).collect::<Result<_>>()?;
        Ok(candidates.into_iter().flatten().collect())
    }

    /// What `work` makes of the `wanted` formulas of each row group. It is called on all cores.
    pub(crate) fn each_group<T: Send>(
        &self,
        wanted: &FormulaSet,
        columns: NodeColumns,
        work: impl Fn(Nodes) -> T + Sync,
    ) -> Result<Vec<T>> {
        let in_part = |part: &Part| {
            self.progress.go_on()?;
            Ok(Nodes::read(part, wanted, columns)?.map(&work))
        };
        let parts = self.parts()?;
        on_all_cores(|| {
            parts.par_iter().with_max_len(1).filter_map(|part| in_part(part).transpose()).collect()
        })
    }

    /// The same for each formula that has any term.
    fn each_formula<T: Send>(
        &self,
        wanted: &FormulaSet,
        columns: NodeColumns,
        work: impl Fn(&StoredTerms) -> T + Sync,
    ) -> Result<Vec<(FormulaId, T)>> {
        let in_group =
            |nodes: Nodes| Vec::from_iter(nodes.formulas().map(|terms| (terms.formula, work(&terms))));
        Ok(self.each_group(wanted, columns, in_group)?.into_iter().flatten().collect())
    }
}

impl Engine {
    /// The scalar function called `name`, if it is one of [`PATTERN_FUNCTIONS`].
    pub(crate) fn pattern_function(&self, name: &str) -> Option<ScalarUDF> {
        match name {
            HAS_MATCH | MATCH_COUNT => Some(counts::function(self.searches.clone(), name)),
            TERM_TEXT => Some(text::function(self.searches.clone())),
            _ => None,
        }
    }

    pub(super) fn register_matches_function(&self) {
        self.context.register_udtf(MATCHES, Arc::new(table::MatchesFunction(self.searches.clone())));
    }
}
