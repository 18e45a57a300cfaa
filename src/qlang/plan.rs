//! The stages of a query as one selection, with the runs that have to come before it.

use super::condition::{Reading, Translation};
use super::syntax::{Query, Stage, Word};
use super::{Selection, places};
use crate::engine::Engine;
use crate::error::{Result, folded, unknown};
use crate::store::Kind;

/// A solver as a query names it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Entrant {
    pub(crate) name: String,
    /// Picks at most one row of `outcomes` for each formula.
    pub(crate) filter: String,
    /// The query may start it.
    pub(crate) runnable: bool,
    /// The time limit that the user stated. A stored run that took longer counts as a timeout.
    pub(crate) limit: Option<f64>,
}

impl Entrant {
    /// Joins its outcomes to `selection`, and returns their alias.
    pub(crate) fn join(&self, selection: &mut Selection) -> String {
        let columns = self.limit.map_or("formula, result, seconds, time_limit, model_check, correct, wrong, par2".into(), |limit| {
            let (limit, late) = (format!("{limit:e}"), format!("seconds > {limit:e}"));
            format!(
                "formula, CASE WHEN {late} THEN 'timeout' ELSE result END AS result, least(seconds, {limit}) AS seconds, \
                 {limit} AS time_limit, CASE WHEN NOT {late} THEN model_check END AS model_check, \
                 correct AND NOT {late} AS correct, wrong AND NOT {late} AS wrong, \
                 CASE WHEN result IN ('sat', 'unsat') AND NOT wrong AND NOT {late} THEN seconds ELSE 2 * {limit} END AS par2"
            )
        });
        selection.join(format!("SELECT {columns} FROM outcomes WHERE {}", self.filter), "formula")
    }
}

/// What one `Where` needs from solvers.
pub(crate) struct Demand {
    pub(crate) solvers: Vec<Entrant>,
    /// It needs a verdict on fresh runs, for which all the chosen solvers run.
    pub(crate) judged: bool,
    /// The instances that the rest of the condition leaves open.
    pub(crate) open: Selection,
    /// Those on which the stored results do not decide the condition.
    pub(crate) undecided: Selection,
}

pub(crate) struct Plan {
    pub(crate) selection: Selection,
    /// In order: each depends on the runs of those before.
    pub(crate) demands: Vec<Demand>,
}

pub(crate) struct Planner<'a> {
    pub(crate) query: &'a Query,
    pub(crate) engine: &'a Engine,
    pub(crate) entrant: &'a dyn Fn(&str) -> Result<Entrant>,
}

impl Planner<'_> {
    /// The plan for what comes before any `Apply`.
    pub(crate) fn originals(&self) -> Result<Plan> {
        self.plan(places::scope(self.query, &self.engine.snapshot)?, &self.query.before)
    }

    /// The plan for what comes after `Apply`, for an engine whose instances are the transformed ones.
    pub(crate) fn transformed(&self) -> Result<Plan> {
        self.plan(Selection::default(), &self.query.after)
    }

    fn plan(&self, mut selection: Selection, stages: &[Stage]) -> Result<Plan> {
        let mut demands = Vec::new();
        for stage in stages {
            match *stage {
                Stage::Sample { size, seed } => selection.sample(size, seed),
                Stage::Limit(size) => selection.limit(size),
                Stage::Where(ref condition) => {
                    let mut open = Translation::new(self, selection.clone());
                    let (best, worst) = (
                        open.sql(condition, Reading::Assume(true))?,
                        open.sql(condition, Reading::Assume(false))?,
                    );
                    let mut whole = Translation::new(self, selection);
                    let sql = whole.sql(condition, Reading::Stored)?;
                    if whole.judged || !whole.solvers.is_empty() {
                        let (open, undecided) = (
                            open.selection.and(format!("{best} AND ({worst}) IS NOT TRUE")),
                            whole.selection.and(format!("({sql}) IS NULL")),
                        );
                        demands.push(Demand {
                            solvers: whole.solvers,
                            judged: whole.judged,
                            open,
                            undecided,
                        });
                    }
                    selection = whole.selection;
                    selection.condition.push(sql);
                }
            }
        }
        Ok(Plan { selection, demands })
    }

    pub(crate) fn column(&self, word: &Word) -> Result<(&str, Kind)> {
        let columns = || self.engine.instance_columns();
        let found = columns().find(|(name, _)| folded(name) == folded(&word.text));
        found.ok_or_else(|| {
            self.query.fault(word, unknown("column", &word.text, columns().map(|(name, _)| name)))
        })
    }

    /// The SQL of `Select`.
    pub(crate) fn select(&self, words: &[Word], selection: &Selection) -> Result<String> {
        let (mut selection, mut columns) = (selection.clone(), indexmap::IndexSet::new());
        for word in words {
            columns.insert(match folded(&word.text).as_str() {
                "hash" => "i.sha256".into(),
                "content" => format!(
                    "{}.content",
                    selection.join("SELECT formula, content FROM sources".into(), "formula")
                ),
                _ => format!("i.\"{}\"", self.column(word)?.0),
            });
        }
        Ok(selection.sql(&Vec::from_iter(columns).join(", ")) + "\nORDER BY i.name")
    }
}
