//! The outcomes of some solvers on a selection, in memory and under one time limit.

use indexmap::IndexMap;
use plot::Mark;
use progress::{DiagnosticKind, Progress, counted};
use results::{Answer, Mode, VIRTUAL_BEST};

use super::Job;
use super::groups::{Grouping, Key};
use super::members::{CommonLimit, Limits, Members};
use crate::engine::Engine;
use crate::error::Result;
use crate::qlang::{NamedSolver, Selection, capped_outcomes};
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

/// One instance, with an `O` for each solver. One without any result has none at all.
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

/// The outcomes of each member.
struct Gathered {
    outcomes: Vec<Vec<Option<Outcome>>>,
    to_refresh: usize,
    starved: usize,
}

fn gather(
    engine: &Engine,
    members: &Members,
    solvers: &[NamedSolver],
    time_limit: Option<f64>,
) -> Result<(Gathered, Vec<Limits>)> {
    let mut all = Gathered { outcomes: vec![Vec::new(); members.groups.len()], to_refresh: 0, starved: 0 };
    let mut limits = vec![Limits::default(); solvers.len()];
    let mode = solvers.first().map_or(Mode::Plain, |solver| solver.mode);
    members.each_outcome(
        engine,
        solvers,
        |own| capped_outcomes(own, mode, time_limit),
        |batch, rows| {
            let [seconds, limit, least, most] =
                ["seconds", "time_limit", "least_seconds", "most_seconds"].map(|name| batch.floats(name));
            let [wrong, needs_refresh, starved] =
                ["wrong", "needs_refresh", "starved"].map(|name| batch.bools(name));
            let [formula, correct_queries, wrong_queries] =
                ["formula", "correct_queries", "wrong_queries"].map(|name| batch.ints(name));
            let result = batch.texts("result");
            for &(row, solver) in rows {
                let outcome = Outcome {
                    result: result(row).and_then(Answer::named).unwrap_or_default(),
                    seconds: seconds(row),
                    time_limit: limit(row),
                    wrong: wrong(row) == Some(true),
                    queries: correct_queries(row).zip(wrong_queries(row)).map(Into::into),
                    spread: [least(row), most(row)],
                };
                limits[solver].note(outcome.time_limit, outcome.result == Answer::Timeout);
                for member in members.of(formula(row)) {
                    all.outcomes[member].resize(solvers.len(), None);
                    all.outcomes[member][solver] = Some(outcome.clone());
                    all.to_refresh += usize::from(needs_refresh(row) == Some(true));
                    all.starved += usize::from(starved(row) == Some(true));
                }
            }
        },
    )?;
    Ok((all, limits))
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
        let (gathered, limit) =
            CommonLimit::read(solvers, |time_limit| gather(engine, &members, solvers, time_limit))?;
        let (name, set, queries) =
            (members.batch.texts("name"), members.batch.texts("benchmark"), members.batch.ints("queries"));
        let row = |(at, outcomes)| Row {
            name: name(at).unwrap_or_default().into(),
            set: set(at).unwrap_or_default().into(),
            key: members.keys[members.groups[at]].clone(),
            queries: queries(at).unwrap_or_default().max(1),
            outcomes,
        };
        let mut rows: Vec<Row<Option<Outcome>>> =
            gathered.outcomes.into_iter().enumerate().map(row).collect();
        rows.sort_by(|a, b| a.name.cmp(&b.name));
        let has_only_first = |outcome: &Outcome| outcome.queries.is_none();
        let with_further_queries =
            rows.iter().filter(|row| row.queries > 1 && row.outcomes.iter().flatten().any(has_only_first));
        limit.tell(progress);
        tell_doubts(progress, gathered.to_refresh, gathered.starved, with_further_queries.count());
        let solvers =
            solvers.iter().enumerate().map(|(index, own)| (own.name.clone(), Mark::nth(index))).collect();
        Ok(Comparison { rows, solvers, time_limit: limit.seconds, without_limit: limit.unknown_for })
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
            let has_results = |&index: &usize| rows.iter().any(|row| row.outcome(index).is_some());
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
        let complete = |Row { name, set, key, queries, mut outcomes }: Row<Option<Outcome>>| {
            let lacks = |&&index: &&usize| outcomes.get(index).is_none_or(Option::is_none);
            self.solvers.extend(solvers.iter().filter(lacks));
            let outcomes: Option<Vec<_>> =
                solvers.iter().map(|&index| outcomes.get_mut(index)?.take()).collect();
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
