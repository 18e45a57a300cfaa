//! The values by which solvers are compared on each instance.
//!
//! A time says little about a solver unless the others were timed in the same heat: a machine is slower at one hour
//! than at another. So heats are used wherever there are any, and ordered wherever the solvers can be started.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;

use foldhash::HashMap;
use results::{Answer, Run};
use runner::Runner;
use wording::unknown;

use super::comparison::Row;
use super::measure::Measure;
use crate::engine::NamedSolver;
use crate::error::{Error, Result};
use crate::extract::{Again, Job, Order};
use crate::store::{FormulaSet, RunFields};

/// What the runs of some solvers on one instance measure.
pub(crate) struct Sample {
    /// For each solver. One that has not finished the instance has none.
    pub(crate) values: Vec<Vec<f64>>,
    /// The values at one position are of one heat.
    pub(crate) is_of_heats: bool,
}

#[derive(Default)]
pub(crate) struct Samples {
    /// By the position of the row. A row whose solvers are all imported, or all the same, has none for times.
    by_row: HashMap<usize, Sample>,
    /// The measure is a count that a repetition would give again.
    pub(crate) is_exact: bool,
}

/// The positions of the solvers that have done the same work on `row`, and most of it. On a script that need not be
/// all queries, since verifiers expect `unknown` for many.
pub(crate) fn finishers(row: &Row) -> impl Iterator<Item = usize> + Clone {
    let most = row.outcomes.iter().map(|outcome| outcome.correct_queries).max().unwrap_or(0);
    (0..row.outcomes.len()).filter(move |&solver| {
        let outcome = &row.outcomes[solver];
        let has_ended = outcome.result.is_decided() || outcome.result == Answer::Unknown;
        outcome.is_solved() || (row.is_script() && has_ended && outcome.correct_queries == most.max(1))
    })
}

/// The values of those heats in which all `entrants` have one. Each of those has its position and its runs.
fn of_heats(
    entrants: &[(usize, Vec<&Run>)],
    solvers: usize,
    value: impl Fn(usize, &Run) -> Option<f64>,
) -> Vec<Vec<f64>> {
    let mut heats: BTreeMap<i64, Vec<(usize, f64)>> = BTreeMap::new();
    for (solver, runs) in entrants {
        for run in runs {
            if let Some((heat, value)) = run.local().and_then(|local| local.heat).zip(value(*solver, run)) {
                heats.entry(heat).or_default().push((*solver, value));
            }
        }
    }
    let mut values = vec![Vec::new(); solvers];
    let full = heats.into_values().filter(|heat| heat.len() == entrants.len());
    full.flatten().for_each(|(solver, value)| values[solver].push(value));
    values
}

impl Sample {
    /// `None` for the times of solvers that are one and the same.
    fn of(job: &Job, row: &Row, runs: &[Run]) -> Option<Sample> {
        let runs_of = |solver: usize| {
            let mut its_own =
                job.solvers[solver].runs.among(results::runs_on(runs, row.outcomes[solver].formula));
            its_own.retain(|run| run.result != Answer::Error && !run.has_starved());
            let rerun_before = job.lab.as_ref().and_then(|lab| lab.run_options.rerun_before);
            its_own.retain(|run| !job.solvers[solver].is_runnable || Some(run.started) >= rerun_before);
            (solver, its_own)
        };
        let entrants = Vec::from_iter(finishers(row).map(runs_of));
        let latest: BTreeSet<&str> =
            entrants.iter().filter_map(|(_, runs)| Some(runs.last()?.id.as_str())).collect();
        let value = |solver: usize, run: &Run| job.measure.of(run, row.outcomes[solver].is_in_cpu_time);
        if latest.len() < 2 && job.measure.statistic().is_none() {
            return None;
        }
        let mut values = of_heats(&entrants, row.outcomes.len(), value);
        let is_of_heats = values.iter().any(|values| !values.is_empty());
        for (solver, runs) in entrants.iter().filter(|_| !is_of_heats) {
            values[*solver] = runs.iter().filter_map(|run| value(*solver, run)).collect();
        }
        Some(Sample { values, is_of_heats })
    }
}

/// An error if some solver never reports the statistic `name`.
fn check_is_reported(job: &Job, name: &str, runs: &[Run]) -> Result<()> {
    for solver in job.solvers {
        let its_own = runs.iter().filter(|run| solver.runs.fits(run));
        let known: BTreeSet<&str> =
            its_own.flat_map(|run| run.evidence.statistics.keys()).map(String::as_str).collect();
        if !known.contains(name) {
            let cause = unknown("statistic", name, known.into_iter().chain(["cpu", "wall"]));
            return Err(Error::Usage(format!("--measure: for {}, {cause}", solver.name)));
        }
    }
    Ok(())
}

impl Samples {
    /// Each time of `rows` that has heats becomes the median of those.
    pub(crate) fn read(job: &Job, rows: &mut [Row]) -> Result<Samples> {
        let statistic = job.measure.statistic();
        let has_sample = |row: &Row| match statistic {
            Some(_) => finishers(row).next().is_some(),
            None => finishers(row).filter(|&solver| row.outcomes[solver].is_local).count() > 1,
        };
        let sampled = Vec::from_iter((0..rows.len()).filter(|&row| has_sample(&rows[row])));
        if sampled.is_empty() {
            return Ok(Samples::default());
        }
        let formulas: FormulaSet =
            sampled.iter().flat_map(|&row| &rows[row].outcomes).map(|outcome| outcome.formula).collect();
        let is_shown = |name: &str| job.solvers.iter().any(|solver| solver.runs.solver == name);
        let mut runs = job.engine.snapshot.runs(RunFields::WithoutTexts, &formulas, is_shown)?;
        runs.retain(|run| job.solvers.iter().any(|solver| solver.runs.fits(run)));
        if let Some(name) = statistic {
            job.engine.snapshot.add_statistics(&mut runs)?;
            check_is_reported(job, name, &runs)?;
        }
        let by_row: HashMap<usize, Sample> =
            sampled.into_iter().filter_map(|row| Some((row, Sample::of(job, &rows[row], &runs)?))).collect();
        for (&row, sample) in by_row.iter().filter(|(_, sample)| sample.is_of_heats && statistic.is_none()) {
            let timed =
                rows[row].outcomes.iter_mut().zip(&sample.values).filter(|(_, times)| !times.is_empty());
            timed.for_each(|(outcome, times)| outcome.retime(times));
        }
        let is_steady = |values: &Vec<f64>| values.iter().all(|&value| value == values[0].round());
        let is_exact = statistic.is_some_and(|name| !name.to_lowercase().contains("time"))
            && by_row.values().flat_map(|sample| &sample.values).all(is_steady);
        Ok(Samples { by_row, is_exact })
    }

    pub(crate) fn on(&self, row: usize) -> Option<&Sample> {
        self.by_row.get(&row)
    }

    /// Whether the noise of the machine favours no solver on `row`.
    pub(crate) fn is_fair_on(&self, row: usize) -> bool {
        self.on(row).is_some_and(|sample| self.is_exact || sample.is_of_heats)
    }

    /// The further heats of `again` on those of `rows` that are `wanted` and whose finishers can all be started.
    pub(crate) fn order(
        &self,
        job: &Job,
        rows: &[Row],
        limit: Option<f64>,
        again: Again,
        is_wanted: impl Fn(&Sample) -> bool,
    ) -> Vec<Order> {
        let order =
            |solver| Order { again: Some(again), ..Order::new(solver, job.purpose, limit, BTreeSet::new()) };
        let mut orders = Vec::from_iter((0..job.solvers.len()).map(order));
        for (&row, _) in self.by_row.iter().filter(|(_, sample)| !self.is_exact && is_wanted(sample)) {
            let row = &rows[row];
            if finishers(row).all(|solver| job.solvers[solver].is_runnable) {
                finishers(row)
                    .for_each(|solver| _ = orders[solver].formulas.insert(row.outcomes[solver].formula));
            }
        }
        orders
    }

    /// One heat wherever there is none.
    pub(crate) fn order_first_heats(&self, job: &Job, rows: &[Row], limit: Option<f64>) -> Vec<Order> {
        self.order(job, rows, limit, Again { round: 0, runs: NonZeroUsize::MIN }, |sample| {
            !sample.is_of_heats
        })
    }
}

/// A sentence for each of `solvers` that spends most of its time on `rows` in starting.
pub(crate) fn remarks_on_starting(job: &Job, solvers: &[NamedSolver], rows: &[Row]) -> Result<Vec<String>> {
    let Some(lab) = job.lab.as_ref().filter(|_| matches!(job.measure, Measure::Time(_))) else {
        return Ok(Vec::new());
    };
    let mut remarks = BTreeMap::new();
    for (position, named) in solvers.iter().enumerate() {
        let times = Vec::from_iter(rows.iter().filter_map(|row| row.outcomes[position].solved_in()));
        let Some(quickest) = times.iter().copied().reduce(f64::min) else { continue };
        let usual = results::median(&times);
        // Starting takes no longer than the quickest run, so most solvers need not be asked.
        let may_be_most =
            named.is_runnable && quickest > usual / 2.0 && !lab.run_options.feeding.reuses_process;
        let program =
            lab.runnable.iter().find(|program| program.name == named.runs.solver && program.is_program());
        if let Some(program) = program.filter(|_| may_be_most) {
            let start = Runner::new(Vec::new(), job.progress)?.start_time(program)?.min(quickest);
            if start > usual / 2.0 {
                remarks.insert(&program.name, format!(
                    "Starting the process takes most of the time of {}: {start:.3} s of a median of {usual:.3} s.",
                    program.name
                ));
            }
        }
    }
    Ok(remarks.into_values().collect())
}
