//! The standings of some solvers on a selection, in memory and under one time limit.

use indexmap::IndexMap;
use plot::Mark;
use progress::{DiagnosticKind, Progress, counted};
use results::{Answer, FormulaId, Mode, Standing, VIRTUAL_BEST};

use super::Job;
use super::doubts::Doubts;
use super::groups::{Grouping, Key};
use super::limits::HeldLimits;
use super::members::Members;
use crate::engine::{Cutoff, Engine};
use crate::error::Result;
use crate::qlang::{NamedSolver, Selection};
use crate::store::Columns;

/// A row of the standings.
#[derive(Debug, Clone)]
pub(super) struct Outcome {
    pub(super) result: Answer,
    pub(super) standing: Standing,
    pub(super) seconds: Option<f64>,
    pub(super) time_limit: Option<f64>,
    pub(super) par2: Option<f64>,
    /// How many queries are correct and wrong, if it covers a script query by query.
    pub(super) queries: Option<[i64; 2]>,
    /// The times of the quickest and of the slowest repetition.
    pub(super) spread: [Option<f64>; 2],
    pub(super) is_starved: bool,
}

impl Outcome {
    pub(super) fn is_solved(&self) -> bool {
        self.standing == Standing::Correct
    }

    pub(super) fn solved_in(&self) -> Option<f64> {
        self.seconds.filter(|_| self.is_solved())
    }

    /// How many queries are correct and wrong. A plain file is a script of one query.
    pub(super) fn query_counts(&self) -> [i64; 2] {
        self.queries.unwrap_or(
            [Standing::Correct, Standing::Wrong].map(|standing| (self.standing == standing).into()),
        )
    }
}

/// One instance, with an `O` for each solver. One without any result has none at all.
pub(super) struct Row<O = Outcome> {
    pub(super) name: String,
    pub(super) set: String,
    pub(super) key: Key,
    pub(super) formula: FormulaId,
    /// `None` for a script that we know only from imported results.
    pub(super) queries: Option<i64>,
    pub(super) outcomes: Vec<O>,
}

/// The instances of a selection, in the order of their names.
pub(super) struct Comparison<O = Outcome> {
    pub(super) rows: Vec<Row<O>>,
    /// The name and the mark of the solver of each outcome of a row.
    pub(super) solvers: Vec<(String, Mark)>,
    pub(super) limits: HeldLimits,
}

impl Row<Option<Outcome>> {
    pub(super) fn outcome(&self, solver: usize) -> Option<&Outcome> {
        self.outcomes.get(solver)?.as_ref()
    }
}

impl Comparison<Option<Outcome>> {
    pub(super) fn read(
        engine: &Engine,
        selection: &Selection,
        solvers: &[NamedSolver],
        grouping: &Grouping,
        progress: &Progress,
    ) -> Result<Self> {
        let members = Members::read(engine, selection, grouping, &["name", "benchmark", "queries"])?;
        let limits = HeldLimits::on_members(engine, &members, solvers)?;
        let [name, set] = ["name", "benchmark"].map(|name| members.batch.texts(name));
        let [formula, queries] = ["formula", "queries"].map(|name| members.batch.ints(name));
        let mode = solvers.first().map_or(Mode::Plain, |solver| solver.mode);
        let row = |at| Row {
            name: name(at).unwrap_or_default().into(),
            set: set(at).unwrap_or_default().into(),
            key: members.keys[members.groups[at]].clone(),
            formula: FormulaId(formula(at).unwrap_or_default()),
            queries: Some(queries(at).filter(|_| mode != Mode::First).unwrap_or(1).max(1)),
            outcomes: Vec::new(),
        };
        let mut rows: Vec<Row<Option<Outcome>>> = (0..members.groups.len()).map(row).collect();
        let mut doubts = Doubts::default();
        let standings = |filter| engine.standings(filter, mode, Cutoff::at(limits.seconds));
        members.each_outcome(engine, solvers, standings, |batch, found| {
            doubts.note(&members, batch, found);
            let [seconds, time_limit, par2, least, most] =
                ["seconds", "time_limit", "par2", "least_seconds", "most_seconds"]
                    .map(|name| batch.floats(name));
            let [formula, correct_queries, wrong_queries, judged_queries] =
                ["formula", "correct_queries", "wrong_queries", "queries"].map(|name| batch.ints(name));
            let [result, standing] = ["result", "standing"].map(|name| batch.texts(name));
            let starved = batch.bools("starved");
            for &(at, solver) in found {
                let outcome = Outcome {
                    result: result(at).and_then(Answer::named).unwrap_or_default(),
                    standing: standing(at).and_then(Standing::named).unwrap_or_default(),
                    seconds: seconds(at),
                    time_limit: time_limit(at),
                    par2: par2(at),
                    queries: correct_queries(at).zip(wrong_queries(at)).map(Into::into),
                    spread: [least(at), most(at)],
                    is_starved: starved(at) == Some(true),
                };
                for member in members.of(formula(at)) {
                    let row = &mut rows[member];
                    if outcome.queries.is_some() && queries(member).is_none() {
                        row.queries = judged_queries(at);
                    }
                    row.outcomes.resize(solvers.len(), None);
                    row.outcomes[solver] = Some(outcome.clone());
                }
            }
        })?;
        rows.sort_by(|a, b| a.name.cmp(&b.name));
        limits.tell(progress);
        doubts.tell(engine, solvers, progress)?;
        let solvers = solvers
            .iter()
            .enumerate()
            .map(|(index, solver)| (solver.name.clone(), Mark::nth(index)))
            .collect();
        Ok(Comparison { rows, solvers, limits })
    }

    /// The instances on which every solver has a result: only there can they be compared.
    pub(super) fn common(self, progress: &Progress) -> Comparison {
        let (mut lacking, all) = (Lacking::default(), Vec::from_iter(0..self.solvers.len()));
        let Comparison { rows, solvers, limits } = self;
        let rows = lacking.complete_rows(rows, &all);
        lacking.tell(&solvers, progress);
        Comparison { rows, solvers, limits }
    }

    /// The same for each group, in the order of their keys. A solver without any result in a group is no part of it.
    pub(super) fn common_by_group(self, progress: &Progress) -> Vec<(Key, Comparison)> {
        let (mut lacking, mut groups) = (Lacking::default(), Vec::new());
        for (key, rows) in by_key(self.rows) {
            let has_results = |&index: &usize| rows.iter().any(|row| row.outcome(index).is_some());
            let mut present: Vec<usize> = (0..self.solvers.len()).filter(has_results).collect();
            if key.0.is_empty() || present.is_empty() {
                present = (0..self.solvers.len()).collect();
            }
            let solvers = present.iter().map(|&index| self.solvers[index].clone()).collect();
            let rows = lacking.complete_rows(rows, &present);
            if !rows.is_empty() {
                let limits = self.limits.clone();
                groups.push((key, Comparison { rows, solvers, limits }));
            }
        }
        lacking.tell(&self.solvers, progress);
        groups
    }
}

/// `rows` in groups, which are in the order of their keys.
fn by_key<O>(rows: Vec<Row<O>>) -> IndexMap<Key, Vec<Row<O>>> {
    let mut groups: IndexMap<Key, Vec<_>> = IndexMap::new();
    if rows.first().is_some_and(|row| row.key.0.is_empty()) {
        return [(Key::default(), rows)].into();
    }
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
        let complete = |Row { name, set, key, formula, queries, mut outcomes }: Row<Option<Outcome>>| {
            let lacks = |&&index: &&usize| outcomes.get(index).is_none_or(Option::is_none);
            self.solvers.extend(solvers.iter().filter(lacks));
            let outcomes: Option<Vec<_>> =
                solvers.iter().map(|&index| outcomes.get_mut(index)?.take()).collect();
            self.instances += usize::from(outcomes.is_none());
            Some(Row { name, set, key, formula, queries, outcomes: outcomes.filter(|own| !own.is_empty())? })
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
        let wall = self.limits.seconds.map(|limit| format!(", limit {limit} s")).unwrap_or_default();
        let cpu = self.limits.cpu_seconds.map(|limit| format!(", CPU limit {limit} s")).unwrap_or_default();
        counted(self.rows.len(), "instance") + &wall + &cpu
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
