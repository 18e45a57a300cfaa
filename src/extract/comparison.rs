//! The outcomes of some solvers on a selection, in memory and under one time limit.

use datafusion::functions_aggregate::expr_fn::{max, min};
use datafusion::logical_expr::ExprFunctionExt;
use datafusion::prelude::lit;
use indexmap::IndexMap;
use plot::Mark;
use progress::{DiagnosticKind, Progress, counted};
use results::{Answer, Mode, VIRTUAL_BEST};

use super::Job;
use super::groups::{Grouping, Key};
use crate::engine::Engine;
use crate::error::Result;
use crate::qlang::{NamedSolver, Selection, instance, is_answer};
use crate::store::Columns;

#[derive(Debug, Clone)]
pub(super) struct Outcome {
    pub(super) result: Answer,
    pub(super) seconds: Option<f64>,
    pub(super) time_limit: Option<f64>,
    pub(super) wrong: bool,
    /// How many queries are correct and wrong, unless only the first was run.
    pub(super) queries: Option<[i64; 2]>,
    /// The times of the quickest and of the slowest repetition.
    pub(super) spread: [Option<f64>; 2],
}

impl Outcome {
    pub(super) fn is_solved(&self) -> bool {
        self.result.is_decided() && !self.wrong
    }

    pub(super) fn solved_in(&self) -> Option<f64> {
        self.seconds.filter(|_| self.is_solved())
    }

    pub(super) fn par2(&self) -> Option<f64> {
        results::par2_under(self.solved_in(), self.time_limit)
    }
}

/// One instance, with an `O` for each solver.
pub(super) struct Row<O = Outcome> {
    pub(super) name: String,
    pub(super) set: String,
    pub(super) key: Key,
    pub(super) queries: i64,
    pub(super) outcomes: Vec<O>,
}

/// The readable instances of a selection, in the order of their names.
pub(super) struct Comparison<O = Outcome> {
    pub(super) rows: Vec<Row<O>>,
    /// The name and the mark of the solver of each outcome of a row.
    pub(super) solvers: Vec<(String, Mark)>,
    /// The one that was asked for, or else the smallest of the solvers'.
    pub(super) time_limit: Option<f64>,
    /// The solvers that were imported without a time limit.
    pub(super) without_limit: Vec<String>,
}

/// The limit under which all of a solver's outcomes on `selection` stand: the lowest at which it timed out, or
/// else the highest that it had. The outer `None` means that it has no outcome,
/// or that its queries each had a limit of their own.
fn own_limit(engine: &Engine, selection: &Selection, solver: &NamedSolver) -> Result<Option<Option<f64>>> {
    if solver.mode == Mode::Separate {
        return Ok(None);
    }
    if solver.time_limit.is_some() {
        return Ok(Some(solver.time_limit));
    }
    let mut selection = selection.readable();
    let own = solver.join(&mut selection)?;
    let reached =
        min(own.column("time_limit")).filter(is_answer(own.column("result"), &[Answer::Timeout])).build()?;
    let limits = [reached.alias("reached"), max(own.column("time_limit")).alias("highest")];
    let batch =
        engine.collect(selection.and(own.has_row()).rows()?.aggregate([lit(true).alias("any")], limits)?)?;
    Ok((batch.num_rows() > 0).then(|| batch.floats("reached")(0).or(batch.floats("highest")(0))))
}

impl Comparison<Option<Outcome>> {
    pub(super) fn read(
        engine: &Engine,
        selection: &Selection,
        solvers: &[NamedSolver],
        grouping: &Grouping,
        progress: &Progress,
    ) -> Result<Self> {
        const FIELDS: [&str; 10] = [
            "result",
            "seconds",
            "time_limit",
            "wrong",
            "needs_refresh",
            "starved",
            "correct_queries",
            "wrong_queries",
            "least_seconds",
            "most_seconds",
        ];
        let limits =
            solvers.iter().map(|solver| own_limit(engine, selection, solver)).collect::<Result<Vec<_>>>()?;
        let time_limit = limits.iter().flatten().flatten().copied().min_by(f64::total_cmp);
        let without_limit = solvers.iter().zip(&limits).filter(|(_, limit)| **limit == Some(None));
        let without_limit = without_limit.map(|(solver, _)| solver.name.clone()).collect();

        let mut selection = selection.readable();
        let mut columns = Vec::from(["name", "benchmark", "queries"].map(instance));
        columns.extend(grouping.columns());
        for (index, solver) in solvers.iter().enumerate() {
            let own = NamedSolver { time_limit, ..solver.clone() }.join(&mut selection)?;
            columns.extend(FIELDS.map(|field| own.column(field).alias(format!("{field}_{index}"))));
        }
        let batch = engine.collect(selection.in_order(columns)?)?;
        let (name, set, queries) = (batch.texts("name"), batch.texts("benchmark"), batch.ints("queries"));
        let row = |at| Row {
            name: name(at).unwrap_or_default().into(),
            set: set(at).unwrap_or_default().into(),
            key: grouping.key(&batch, at),
            queries: queries(at).unwrap_or_default().max(1),
            outcomes: Vec::new(),
        };
        let mut rows: Vec<_> = (0..batch.num_rows()).map(row).collect();
        let (mut to_refresh, mut starved) = (0, 0);
        for index in 0..solvers.len() {
            let names = FIELDS.map(|field| format!("{field}_{index}"));
            let (result, seconds, limit) =
                (batch.texts(&names[0]), batch.floats(&names[1]), batch.floats(&names[2]));
            let [wrong, needs_refresh, is_starved] = [3, 4, 5].map(|field| batch.bools(&names[field]));
            let [correct_queries, wrong_queries] = [6, 7].map(|field| batch.ints(&names[field]));
            let spread = [8, 9].map(|field| batch.floats(&names[field]));
            for (at, row) in rows.iter_mut().enumerate() {
                let outcome = |result| Outcome {
                    result,
                    seconds: seconds(at),
                    time_limit: limit(at),
                    wrong: wrong(at) == Some(true),
                    queries: correct_queries(at).zip(wrong_queries(at)).map(Into::into),
                    spread: spread.each_ref().map(|time| time(at)),
                };
                row.outcomes.push(result(at).and_then(Answer::named).map(outcome));
                to_refresh += usize::from(needs_refresh(at) == Some(true));
                starved += usize::from(is_starved(at) == Some(true));
            }
        }
        let solvers =
            solvers.iter().enumerate().map(|(index, own)| (own.name.clone(), Mark::nth(index))).collect();
        let comparison = Comparison { rows, solvers, time_limit, without_limit };
        let has_only_first = |outcome: &Outcome| outcome.queries.is_none();
        let has_further_queries = |row: &&Row<Option<Outcome>>| {
            row.queries > 1 && row.outcomes.iter().flatten().any(has_only_first)
        };
        let with_further_queries = comparison.rows.iter().filter(has_further_queries).count();
        tell_limit(progress, time_limit, &comparison.without_limit);
        tell_doubts(progress, to_refresh, starved, with_further_queries);
        Ok(comparison)
    }

    /// The instances on which every solver has a result: only there can they be compared.
    pub(super) fn common(self, progress: &Progress) -> Comparison {
        let (mut lacking, all) = (Lacking::default(), Vec::from_iter(0..self.solvers.len()));
        let Comparison { rows, solvers, time_limit, without_limit } = self;
        let rows = lacking.complete_rows(rows, &all);
        lacking.tell(&solvers, progress);
        Comparison { rows, solvers, time_limit, without_limit }
    }

    /// The same for each group, in the order of their keys. A solver without any result in a group is no part of it.
    pub(super) fn common_by_group(self, progress: &Progress) -> Vec<(Key, Comparison)> {
        let (mut lacking, mut groups) = (Lacking::default(), Vec::new());
        for (key, rows) in by_key(self.rows) {
            let has_results = |&index: &usize| rows.iter().any(|row| row.outcomes[index].is_some());
            let mut present: Vec<usize> = (0..self.solvers.len()).filter(has_results).collect();
            if key.0.is_empty() || present.is_empty() {
                present = (0..self.solvers.len()).collect();
            }
            let solvers = present.iter().map(|&index| self.solvers[index].clone()).collect();
            let rows = lacking.complete_rows(rows, &present);
            if !rows.is_empty() {
                let (time_limit, without_limit) = (self.time_limit, self.without_limit.clone());
                groups.push((key, Comparison { rows, solvers, time_limit, without_limit }));
            }
        }
        lacking.tell(&self.solvers, progress);
        groups
    }
}

/// `rows` in groups, which are in the order of their keys.
pub(super) fn by_key<O>(rows: Vec<Row<O>>) -> IndexMap<Key, Vec<Row<O>>> {
    let mut groups: IndexMap<Key, Vec<_>> = IndexMap::new();
    rows.into_iter().for_each(|row| groups.entry(row.key.clone()).or_default().push(row));
    groups.sort_by(|a, _, b, _| a.compare(b));
    groups
}

/// The instances that were left out for want of a result.
#[derive(Default)]
struct Lacking {
    instances: usize,
    solvers: std::collections::BTreeSet<usize>,
}

impl Lacking {
    /// The rows that have an outcome of each of `solvers`, with only those.
    fn complete_rows(&mut self, rows: Vec<Row<Option<Outcome>>>, solvers: &[usize]) -> Vec<Row> {
        let complete = |Row { name, set, key, queries, mut outcomes }: Row<Option<Outcome>>| {
            self.solvers.extend(solvers.iter().filter(|&&index| outcomes[index].is_none()));
            let outcomes: Option<Vec<_>> = solvers.iter().map(|&index| outcomes[index].take()).collect();
            self.instances += usize::from(outcomes.is_none());
            Some(Row { name, set, key, queries, outcomes: outcomes.filter(|own| !own.is_empty())? })
        };
        rows.into_iter().filter_map(complete).collect()
    }

    fn tell(&self, solvers: &[(String, Mark)], progress: &Progress) {
        if self.instances > 0 {
            let names: Vec<&str> = self.solvers.iter().map(|&index| solvers[index].0.as_str()).collect();
            let message = format!(
                "Left out {} without a result of {}.",
                counted(self.instances, "instance"),
                names.join(" or ")
            );
            progress.report(DiagnosticKind::MissingResults, &message);
        }
    }
}

pub(super) fn tell_limit(progress: &Progress, time_limit: Option<f64>, without_limit: &[String]) {
    if let Some(limit) = time_limit {
        progress.note(&format!("All results stand under a time limit of {limit} s."));
    }
    if !without_limit.is_empty() {
        let solvers = without_limit.join(" and ");
        progress.warn(&format!("the time limit of {solvers} is unknown; import with --timeout to state it"));
    }
}

/// Says what a reader should know before the numbers go into a paper.
pub(super) fn tell_doubts(
    progress: &Progress,
    to_refresh: usize,
    starved: usize,
    with_further_queries: usize,
) {
    if to_refresh > 0 {
        progress.warn(&format!(
            "{} came from an earlier release that gave the solver another logic or no attributes; \
             `smtquery solve --refresh` measures those again",
            counted(to_refresh, "result")
        ));
    }
    if starved > 0 {
        progress.warn(&format!(
            "{} got little CPU time; `smtquery solve` measures those again",
            counted(starved, "timeout")
        ));
    }
    if with_further_queries > 0 {
        progress.warn(&format!(
            "only the first query was run of {} with further ones; --incremental or --each-query runs all",
            counted(with_further_queries, "instance")
        ));
    }
}

impl Job<'_> {
    pub(super) fn comparison(&self) -> Result<Comparison<Option<Outcome>>> {
        Comparison::read(self.engine, self.selection, self.solvers, &self.grouping, self.progress)
    }

    pub(super) fn comparison_by_group(&self) -> Result<Vec<(Key, Comparison)>> {
        Ok(self.comparison()?.common_by_group(self.progress))
    }
}

/// The times of what one solver solved, the shortest first.
pub(super) struct SolvedTimes {
    pub(super) name: String,
    pub(super) mark: Mark,
    pub(super) times: Vec<f64>,
}

impl Comparison {
    /// What is compared, for the title of a plot.
    pub(super) fn subject(&self) -> String {
        let limit = self.time_limit.map(|limit| format!(", limit {limit} s")).unwrap_or_default();
        counted(self.rows.len(), "instance") + &limit
    }

    /// For each solver, and for the virtual best if there are several.
    pub(super) fn solved_times(&self) -> Vec<SolvedTimes> {
        let sorted = |name: &str, mark, time_of: &dyn Fn(&Row) -> Option<f64>| {
            let mut times: Vec<f64> = self.rows.iter().filter_map(time_of).collect();
            times.sort_by(f64::total_cmp);
            SolvedTimes { name: name.into(), mark, times }
        };
        let own = |(index, (name, mark)): (usize, &(String, Mark))| {
            sorted(name, *mark, &|row| row.outcomes[index].solved_in())
        };
        let mut all: Vec<SolvedTimes> = self.solvers.iter().enumerate().map(own).collect();
        if self.solvers.len() > 1 {
            let best = |row: &Row| row.outcomes.iter().filter_map(Outcome::solved_in).min_by(f64::total_cmp);
            all.push(sorted(VIRTUAL_BEST, Mark::DARK, &best));
        }
        all
    }
}

/// Seconds to the millisecond. Adding zero turns -0 into 0.
pub(super) fn rounded(seconds: f64) -> f64 {
    (seconds * 1000.0).round() / 1000.0 + 0.0
}
