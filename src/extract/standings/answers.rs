//! What solvers said to each query of some scripts, and where those queries stand.

use datafusion::prelude::ident;
use foldhash::HashMap;
use results::{Answer, FormulaId, Showing, Standing};

use super::comparison::Performance;
use crate::error::Result;
use crate::extract::Job;
use crate::store::{FormulaSet, Table};

rows::row! {
    struct Said {
        formula: FormulaId,
        result: Answer,
        standing: Standing,
        seconds: Option<f64>,
    }
}

rows::row! {
    struct QueryLine {
        formula: FormulaId,
        query: i64,
        line: i64,
    }
}

/// For each script, what one solver said to its queries within the limit, in their order.
#[derive(Default)]
pub(crate) struct Answers(HashMap<FormulaId, Vec<Showing>>);

impl Answers {
    /// Of the solver at the position `solver`.
    pub(crate) fn read(
        job: &Job,
        solver: usize,
        scripts: &FormulaSet,
        limit: Option<f64>,
    ) -> Result<Answers> {
        let mut answers = Answers::default();
        if scripts.is_empty() {
            return Ok(answers);
        }
        let standings = job.solvers[solver].query_standings(limit)?.filter(scripts.within_range())?;
        for Said { formula, result, standing, seconds } in
            job.engine.rows(standings.sort_by([ident("query")])?)?
        {
            if scripts.contains(formula) {
                answers.0.entry(formula).or_default().push(Showing {
                    answer: result,
                    standing,
                    seconds,
                    spread: [None; 2],
                });
            }
        }
        Ok(answers)
    }

    pub(crate) fn of(&self, formula: FormulaId) -> &[Showing] {
        self.0.get(&formula).map_or(&[], Vec::as_slice)
    }

    /// How the solver with `outcome` did on `query`, counted from 1, or else on the whole script. On a query that it
    /// has not reached, it has the result that ended its run.
    pub(crate) fn showing(&self, formula: FormulaId, query: Option<i64>, outcome: &Performance) -> Showing {
        let Some(query) = query else { return outcome.showing() };
        let unreached = Showing {
            answer: outcome.result,
            standing: Standing::Unsolved,
            seconds: None,
            spread: [None; 2],
        };
        self.of(formula).get(query as usize - 1).copied().unwrap_or(unreached)
    }
}

/// The line of each query of `scripts`.
pub(crate) fn lines_of(job: &Job, scripts: &FormulaSet) -> Result<HashMap<(FormulaId, i64), i64>> {
    if scripts.is_empty() {
        return Ok(HashMap::default());
    }
    let rows: Vec<QueryLine> = job.engine.snapshot.rows_of(Table::Queries, scripts)?;
    Ok(rows.into_iter().map(|row| ((row.formula, row.query), row.line)).collect())
}
