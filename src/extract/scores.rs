//! The outcomes of some solvers on a selection, in memory.

use super::Job;
use crate::engine::Engine;
use crate::error::Result;
use crate::progress::{Progress, counted};
use crate::qlang::{Entrant, Selection};
use crate::store::Columns;

#[derive(Debug, Clone)]
pub(crate) struct Outcome {
    pub(crate) result: String,
    pub(crate) seconds: Option<f64>,
    pub(crate) time_limit: Option<f64>,
    pub(crate) wrong: bool,
    pub(crate) par2: Option<f64>,
}

impl Outcome {
    /// It decided and is not wrong.
    pub(crate) fn solved(&self) -> bool {
        matches!(self.result.as_str(), "sat" | "unsat") && !self.wrong
    }

    pub(crate) fn solved_in(&self) -> Option<f64> {
        self.seconds.filter(|_| self.solved())
    }
}

/// One instance, with an `O` for each solver.
pub(crate) struct Row<O = Outcome> {
    pub(crate) name: String,
    pub(crate) set: String,
    pub(crate) outcomes: Vec<O>,
}

/// The readable instances in the order of their names.
pub(super) fn all(
    engine: &Engine,
    selection: &Selection,
    solvers: &[Entrant],
) -> Result<Vec<Row<Option<Outcome>>>> {
    const FIELDS: [&str; 5] = ["result", "seconds", "time_limit", "wrong", "par2"];
    let (mut selection, mut columns) = (selection.readable(), String::from("i.name, i.benchmark"));
    for (index, solver) in solvers.iter().enumerate() {
        let alias = solver.join(&mut selection);
        columns.extend(FIELDS.map(|field| format!(", {alias}.{field} AS {field}_{index}")));
    }
    let batch = engine.collect(&(selection.sql(&columns) + " ORDER BY i.name"))?;
    let (name, set) = (batch.texts("name"), batch.texts("benchmark"));
    let row = |row| Row {
        name: name(row).unwrap_or_default().into(),
        set: set(row).unwrap_or_default().into(),
        outcomes: Vec::new(),
    };
    let mut rows: Vec<_> = (0..batch.num_rows()).map(row).collect();
    for index in 0..solvers.len() {
        let [result, seconds, time_limit, wrong, par2] = FIELDS.map(|field| format!("{field}_{index}"));
        let (result, wrong, [seconds, time_limit, par2]) = (
            batch.texts(&result),
            batch.bools(&wrong),
            [&seconds, &time_limit, &par2].map(|name| batch.floats(name)),
        );
        let outcome = |at| {
            Some(Outcome {
                result: result(at)?.into(),
                seconds: seconds(at),
                time_limit: time_limit(at),
                wrong: wrong(at)?,
                par2: par2(at),
            })
        };
        rows.iter_mut().enumerate().for_each(|(at, row)| row.outcomes.push(outcome(at)));
    }
    Ok(rows)
}

/// The instances on which every solver has a result: only there can they be compared.
pub(crate) fn common(
    engine: &Engine,
    selection: &Selection,
    solvers: &[Entrant],
    progress: &Progress,
) -> Result<Vec<Row>> {
    let rows = all(engine, selection, solvers)?;
    let lacks = |index: usize| rows.iter().any(|row| row.outcomes[index].is_none());
    let lacking: Vec<&str> = solvers
        .iter()
        .enumerate()
        .filter(|&(index, _)| lacks(index))
        .map(|(_, solver)| solver.name.as_str())
        .collect();
    let total = rows.len();
    let whole = |Row { name, set, outcomes }: Row<Option<Outcome>>| {
        Some(Row { name, set, outcomes: outcomes.into_iter().collect::<Option<_>>()? })
    };
    let rows: Vec<Row> = rows.into_iter().filter_map(whole).filter(|_| !solvers.is_empty()).collect();
    if !lacking.is_empty() {
        progress.note(&format!(
            "Left out {} without a result of {}.",
            counted(total - rows.len(), "instance"),
            lacking.join(" or ")
        ));
    }
    Ok(rows)
}

impl Job<'_> {
    pub(super) fn scores(&self) -> Result<Vec<Row>> {
        common(self.engine, self.selection, self.solvers, self.progress)
    }
}

/// For each solver, and the virtual best if there are several, the times of what it solved, the shortest first.
pub(super) fn sorted_times(rows: &[Row], solvers: &[Entrant]) -> Vec<(String, Vec<f64>)> {
    let own = |(index, solver): (usize, &Entrant)| {
        (solver.name.clone(), rows.iter().filter_map(|row| row.outcomes[index].solved_in()).collect())
    };
    let mut times: Vec<(String, Vec<f64>)> = solvers.iter().enumerate().map(own).collect();
    if solvers.len() > 1 {
        let best = |row: &Row| row.outcomes.iter().filter_map(Outcome::solved_in).min_by(f64::total_cmp);
        times.push((VIRTUAL_BEST.into(), rows.iter().filter_map(best).collect()));
    }
    times.iter_mut().for_each(|(_, times)| times.sort_by(f64::total_cmp));
    times
}

pub(super) const VIRTUAL_BEST: &str = "virtual best";

/// Seconds to the millisecond.
pub(crate) fn rounded(seconds: f64) -> f64 {
    (seconds * 1000.0).round() / 1000.0 + 0.0
}
