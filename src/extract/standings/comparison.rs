//! The standings of some solvers on a selection, in memory and under one time limit.

use std::ops::{Deref, Range};
use std::sync::Arc;

use indexmap::IndexMap;
use plot::Mark;
use progress::{DiagnosticKind, Progress};
use rayon::prelude::*;
use results::{Clock, Cutoff, FormulaId, Limited, Showing, VIRTUAL_BEST};
use wording::counted;

use super::doubts::{Doubts, Signs};
use super::limits::HeldLimits;
use super::members::Members;
use crate::engine::{Engine, NamedSolver};
use crate::error::Result;
use crate::extract::Job;
use crate::extract::groups::{Grouping, Key};
use crate::qlang::Selection;
use crate::store::{column_names, rows_of};

rows::row! {
    /// The columns of an outcome that no limit changes.
    #[derive(Debug, Clone, Copy)]
    struct Circumstances {
        queries: Option<i64>,
        least_seconds: Option<f64>,
        most_seconds: Option<f64>,
    }
}

/// How one solver did on one instance.
#[derive(Debug, Clone)]
pub(crate) struct Performance {
    limited: Limited,
    circumstances: Circumstances,
    /// That of its row, unless it is the one of which `Apply` has made that.
    pub(crate) formula: FormulaId,
    pub(crate) starved: bool,
    /// It is not imported.
    pub(crate) is_local: bool,
}

rows::row! {
    struct Place<'a> {
        name: &'a str,
        benchmark: &'a str,
    }
}

impl Deref for Performance {
    type Target = Limited;

    fn deref(&self) -> &Limited {
        &self.limited
    }
}

impl Performance {
    /// With the times of its quickest and its slowest repetition.
    pub(crate) fn showing(&self) -> Showing {
        let Circumstances { least_seconds, most_seconds, .. } = self.circumstances;
        Showing { spread: [least_seconds, most_seconds], ..self.limited.showing() }
    }

    /// From now on only these `times` count, which are by its clock.
    pub(crate) fn retime(&mut self, times: &[f64]) {
        self.limited.seconds = Some(results::median(times).min(self.time_limit.unwrap_or(f64::INFINITY)));
        self.circumstances.least_seconds = times.iter().copied().reduce(f64::min);
        self.circumstances.most_seconds = times.iter().copied().reduce(f64::max);
    }
}

/// For each instance that `Apply` has made, by its name, the formula of which it was made.
pub(crate) type Originals = foldhash::HashMap<String, FormulaId>;

/// Whose results are read, and how.
#[derive(Clone, Copy)]
pub(crate) struct Contest<'a> {
    pub(crate) solvers: &'a [NamedSolver],
    pub(crate) clock: Clock,
    /// The first solver has these in place of the selected instances.
    pub(crate) originals: Option<&'a Originals>,
}

impl<'a> Contest<'a> {
    pub(crate) fn of(solvers: &'a [NamedSolver]) -> Self {
        Contest { solvers, clock: Clock::OfLimit, originals: None }
    }
}

/// One instance, with an `O` for each solver.
pub(crate) struct Row<O = Performance> {
    pub(crate) name: String,
    pub(crate) set: Arc<str>,
    pub(crate) key: Arc<Key>,
    pub(crate) formula: FormulaId,
    /// `None` for a script that we know only from imported results.
    pub(crate) queries: Option<i64>,
    pub(crate) outcomes: Vec<O>,
}

pub(crate) struct Comparison<O = Performance> {
    /// The selected instances that have some result, in the order of their names.
    pub(crate) rows: Vec<Row<O>>,
    /// How many others each group has. Groups without any are left out.
    pub(crate) without_results: IndexMap<Arc<Key>, usize>,
    /// The name and the mark of the solver of each outcome of a row.
    pub(crate) solvers: Vec<(String, Mark)>,
    pub(crate) limits: HeldLimits,
}

impl Row {
    /// Whether all its outcomes cover it query by query.
    pub(crate) fn is_script(&self) -> bool {
        self.outcomes.iter().all(|outcome| outcome.coverage.is_of_script())
    }
}

impl Row<Option<Performance>> {
    pub(crate) fn outcome(&self, solver: usize) -> Option<&Performance> {
        self.outcomes.get(solver)?.as_ref()
    }
}

impl Comparison<Option<Performance>> {
    pub(crate) fn read(
        engine: &Engine,
        selection: &Selection,
        contest: Contest,
        grouping: &Grouping,
        progress: &Progress,
    ) -> Result<Self> {
        let Contest { solvers, clock, originals } = contest;
        let members = Members::read(engine, selection, grouping, &column_names::<Place>())?;
        let limits = HeldLimits::on_members(engine, &members, solvers)?;
        let mut outcomes: Vec<Vec<Option<Performance>>> = vec![Vec::new(); members.all.len()];
        let mut doubts = Doubts::default();
        // Solvers under different limits on CPU time have only wall time in common.
        let clock = if clock == Clock::OfLimit && limits.cpu_seconds.is_none() { Clock::Wall } else { clock };
        let cutoff = Cutoff { clock, ..Cutoff::at(limits.seconds) };
        let mut read = |members: &Members, positions: Range<usize>| {
            let add =
                |limited: Limited, (mut circumstances, signs): (Circumstances, Signs), formula, offset| {
                    let solver = positions.start + offset;
                    if limited.is_in_cpu_time {
                        circumstances =
                            Circumstances { least_seconds: None, most_seconds: None, ..circumstances };
                    }
                    let is_local = signs.input.is_some();
                    let outcome =
                        Performance { limited, circumstances, formula, starved: signs.starved, is_local };
                    doubts.note(members, &limited, &signs, formula, solver);
                    for member in members.of(formula) {
                        if outcomes[member].is_empty() {
                            outcomes[member] = vec![None; solvers.len()];
                        }
                        outcomes[member][solver] = Some(outcome.clone());
                    }
                };
            members.each_limited(engine, &solvers[positions.clone()], cutoff, add)
        };
        if let Some(originals) = originals {
            let places: Vec<Place> = rows_of(&members.batch)?;
            read(
                &members.with_formulas(places.iter().map(|place| originals.get(place.name).copied())),
                0..1,
            )?;
        }
        read(&members, usize::from(originals.is_some())..solvers.len())?;

        let keys: Vec<Arc<Key>> = members.keys.iter().cloned().map(Arc::new).collect();
        let mut lacking = vec![0; keys.len()];
        for (&group, outcomes) in members.groups.iter().zip(&outcomes) {
            lacking[group] += usize::from(outcomes.is_empty());
        }
        let rows = sorted_rows(&members, &keys, outcomes)?;
        let without_results = keys.into_iter().zip(lacking).filter(|&(_, count)| count > 0).collect();
        limits.tell(progress);
        doubts.tell(engine, solvers, progress)?;
        let solvers = solvers
            .iter()
            .enumerate()
            .map(|(index, solver)| (solver.name.clone(), Mark::nth(index)))
            .collect();
        Ok(Comparison { rows, without_results, solvers, limits })
    }

    /// The instances on which every solver has a result: only there can they be compared.
    pub(crate) fn common(self, progress: &Progress) -> Comparison {
        let mut lacking = Lacking::default();
        let all = Vec::from_iter(0..self.solvers.len());
        let Comparison { rows, without_results, solvers, limits } = self;
        lacking.add(without_results.values().sum(), &all);
        let rows = lacking.complete_rows(rows, &all);
        lacking.tell(&solvers, progress);
        Comparison { rows, without_results: IndexMap::new(), solvers, limits }
    }

    /// The same for each group, in the order of their keys. A solver without any result in a group is no part of it.
    pub(crate) fn common_by_group(self, progress: &Progress) -> Vec<(Key, Comparison)> {
        let mut lacking = Lacking::default();
        let mut groups = Vec::new();
        for (key, rows) in by_key(self.rows, self.without_results.keys()) {
            let has_results = |&index: &usize| rows.iter().any(|row| row.outcome(index).is_some());
            let mut present: Vec<usize> = (0..self.solvers.len()).filter(has_results).collect();
            if key.is_empty() || present.is_empty() {
                present = (0..self.solvers.len()).collect();
            }
            let solvers = present.iter().map(|&index| self.solvers[index].clone()).collect();
            lacking.add(self.without_results.get(&key).copied().unwrap_or(0), &present);
            let rows = lacking.complete_rows(rows, &present);
            if !rows.is_empty() {
                let limits = self.limits.clone();
                let comparison = Comparison { rows, without_results: IndexMap::new(), solvers, limits };
                groups.push((Key::clone(&key), comparison));
            }
        }
        lacking.tell(&self.solvers, progress);
        groups
    }
}

/// A row for each of `members` that has `outcomes`. `keys` are those of their groups.
fn sorted_rows(
    members: &Members,
    keys: &[Arc<Key>],
    mut outcomes: Vec<Vec<Option<Performance>>>,
) -> Result<Vec<Row<Option<Performance>>>> {
    let places: Vec<Place> = rows_of(&members.batch)?;
    let mut order: Vec<usize> = (0..places.len()).filter(|&member| !outcomes[member].is_empty()).collect();
    order.par_sort_by_key(|&member| places[member].name);
    let mut set: Arc<str> = "".into();
    let row = |member: usize| {
        let Place { name, benchmark } = places[member];
        if *set != *benchmark {
            set = benchmark.into();
        }
        let outcomes = std::mem::take(&mut outcomes[member]);
        let of_scripts = || outcomes.iter().flatten().filter(|outcome| outcome.coverage.is_of_script());
        let queries = match members.all[member].queries {
            Some(queries) => Some(queries.max(1)),
            None if of_scripts().next().is_some() => {
                of_scripts().find_map(|outcome| outcome.circumstances.queries)
            }
            None => Some(1),
        };
        let key = keys[members.groups[member]].clone();
        let formula = members.all[member].formula?;
        Some(Row { name: name.into(), set: set.clone(), key, formula, queries, outcomes })
    };
    Ok(order.into_iter().filter_map(row).collect())
}

/// `rows` in groups, which are in the order of their keys. Each of `further` has a group even if it has no row.
fn by_key<'a, O>(
    rows: Vec<Row<O>>,
    further: impl Iterator<Item = &'a Arc<Key>>,
) -> IndexMap<Arc<Key>, Vec<Row<O>>> {
    if rows.first().is_some_and(|row| row.key.is_empty()) {
        return [(Arc::default(), rows)].into();
    }
    let mut groups: IndexMap<Arc<Key>, Vec<_>> = further.map(|key| (key.clone(), Vec::new())).collect();
    rows.into_iter().for_each(|row| groups.entry(row.key.clone()).or_default().push(row));
    groups.sort_keys();
    groups
}

/// The instances that were left out for want of a result.
#[derive(Default)]
struct Lacking {
    instances: usize,
    solvers: std::collections::BTreeSet<usize>,
}

impl Lacking {
    /// Notes that none of `solvers` has a result on so many `instances`.
    fn add(&mut self, instances: usize, solvers: &[usize]) {
        if instances > 0 {
            self.instances += instances;
            self.solvers.extend(solvers);
        }
    }

    /// The rows that have an outcome of each of `solvers`, which are in ascending order, with only those.
    fn complete_rows(&mut self, rows: Vec<Row<Option<Performance>>>, solvers: &[usize]) -> Vec<Row> {
        let complete = |Row { name, set, key, formula, queries, mut outcomes }: Row<Option<Performance>>| {
            let lacks = |&index: &usize| outcomes.get(index).is_none_or(Option::is_none);
            if solvers.iter().any(lacks) {
                self.solvers.extend(solvers.iter().copied().filter(lacks));
                self.instances += 1;
                return None;
            }
            let mut positions = 0..;
            outcomes.retain(|_| {
                positions.next().is_some_and(|position| solvers.binary_search(&position).is_ok())
            });
            // Unlike `flatten`, this keeps the allocation, of which there is one for each instance.
            let outcomes: Vec<Performance> = outcomes.into_iter().map_while(|outcome| outcome).collect();
            (!outcomes.is_empty()).then_some(Row { name, set, key, formula, queries, outcomes })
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
            if names.len() > 2 {
                progress.note("`Extract SolverGroups` shows which solvers share instances.");
            }
        }
    }
}

impl Job<'_> {
    pub(crate) fn comparison(&self) -> Result<Comparison<Option<Performance>>> {
        Comparison::read(self.engine, self.selection, self.contest(), self.grouping, self.progress)
    }

    pub(crate) fn contest(&self) -> Contest<'_> {
        Contest { solvers: self.solvers, clock: self.measure.clock(), originals: self.originals }
    }

    /// Whether its two solvers have the same runs.
    pub(crate) fn compares_build_with_itself(&self) -> bool {
        let [old, new] = [0, 1].map(|side| &self.solvers[side].runs);
        self.originals.is_none()
            && old.solver == new.solver
            && old.wanted == new.wanted
            && old.stand_ins.is_empty()
    }

    pub(crate) fn comparison_by_group(&self) -> Result<Vec<(Key, Comparison)>> {
        Ok(self.comparison()?.common_by_group(self.progress))
    }
}

/// The times of what one solver solved, the shortest first.
pub(crate) struct SolvedTimes {
    pub(crate) name: String,
    pub(crate) mark: Mark,
    pub(crate) times: Vec<f64>,
}

impl Comparison {
    /// What is compared, for the title of a plot.
    pub(crate) fn subject(&self) -> String {
        let wall = self.limits.seconds.map(|limit| format!(", limit {limit} s")).unwrap_or_default();
        let cpu = self.limits.cpu_seconds.map(|limit| format!(", CPU limit {limit} s")).unwrap_or_default();
        counted(self.rows.len(), "instance") + &wall + &cpu
    }

    /// For each solver, and for the virtual best if there are several.
    pub(crate) fn solved_times(&self) -> Vec<SolvedTimes> {
        let sorted = |name: &str, mark, time_of: &dyn Fn(&Row) -> Option<f64>| {
            let mut times: Vec<f64> = self.rows.iter().filter_map(time_of).collect();
            times.sort_by(f64::total_cmp);
            SolvedTimes { name: name.into(), mark, times }
        };
        let of_solver = |(index, (name, mark)): (usize, &(String, Mark))| {
            sorted(name, *mark, &|row| row.outcomes[index].solved_in())
        };
        let mut all: Vec<SolvedTimes> = self.solvers.iter().enumerate().map(of_solver).collect();
        if self.solvers.len() > 1 {
            let best = |row: &Row| {
                row.outcomes.iter().filter_map(|outcome| outcome.solved_in()).min_by(f64::total_cmp)
            };
            all.push(sorted(VIRTUAL_BEST, Mark::DARK, &best));
        }
        all
    }
}

/// Seconds to the millisecond. Adding zero turns -0 into 0.
pub(crate) fn rounded(seconds: f64) -> f64 {
    (seconds * 1000.0).round() / 1000.0 + 0.0
}
