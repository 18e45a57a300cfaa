//! How much was solved in each year, by the results from SMT-LIB's catalog.

use std::collections::{BTreeMap, BTreeSet};

use fixedbitset::FixedBitSet;
use plot::{Axis, Mark, Series, lines};
use results::{Clock, Cutoff, FormulaId, VIRTUAL_BEST};
use wording::counted;

use crate::error::{Error, Result};
use crate::extract::picture::Panel;
use crate::extract::standings::members::Members;
use crate::extract::{Extractor, Job, Parameter, Shows};
use crate::response::Response;

pub(super) const EXTRACTOR: Extractor = Extractor {
    shows: Shows::Stored,
    skips_absent_solvers: true,
    ..Extractor::new(
        "History",
        "A table and a plot of the share that each solver and the virtual best solved in each year of a catalog, on the \
         instances that the years share. It may be given the first and the last year",
        run,
    )
    .taking(&[Parameter::Count, Parameter::Count])
    .with_groups()
};

/// The plot has the virtual best, and so many of the solvers that came nearest to it in some year.
const PLOTTED_SOLVERS: usize = 7;

rows::row! {
    struct Subject {
        formula: FormulaId,
    }
}

rows::row! {
    struct Point<'a> {
        year: i64,
        solver: &'a str,
        instances: usize,
        attempted: usize,
        solved: usize,
        share: f64,
    }
}

/// Some members.
#[derive(Clone, Default)]
struct Reach {
    attempted: FixedBitSet,
    solved: FixedBitSet,
}

/// For each year the reach of each family. `None` is the virtual best.
type Years = BTreeMap<i64, BTreeMap<Option<String>, Reach>>;

/// A family has solved what any of its variants has.
fn years(job: &Job, members: &Members) -> Result<Years> {
    let entrants = job.engine.snapshot.entrants()?;
    let [first, last] = [0, 1].map(|position| job.counts.get(position).map(|&year| year as i64));
    let is_wanted = |year: &i64| (first.unwrap_or(i64::MIN)..=last.unwrap_or(i64::MAX)).contains(year);
    let mut solvers = job.solvers.to_vec();
    solvers.retain(|solver| entrants.get(&solver.runs.solver).is_some_and(|(year, _)| is_wanted(year)));
    let mut reaches = vec![Reach::default(); solvers.len()];
    let cutoff =
        Cutoff { clock: Clock::Wall, ..Cutoff::at(solvers.first().and_then(|solver| solver.time_limit)) };
    members.each_limited(job.engine, &solvers, cutoff, |limited, Subject { formula }, _, solver| {
        for member in members.of(formula) {
            reaches[solver].attempted.grow_and_insert(member);
            if limited.is_solved() {
                reaches[solver].solved.grow_and_insert(member);
            }
        }
    })?;
    let mut years = Years::new();
    for (solver, reach) in solvers.iter().zip(reaches).filter(|(_, reach)| !reach.attempted.is_clear()) {
        let (year, family) = &entrants[&solver.runs.solver];
        for family in [None, Some(family.clone())] {
            let total = years.entry(*year).or_default().entry(family).or_default();
            total.attempted.union_with(&reach.attempted);
            total.solved.union_with(&reach.solved);
        }
    }
    Ok(years)
}

/// The years in which some of the members `shared` were run, and those members that were run in each of them.
fn shared_by_years(years: &Years, mut shared: FixedBitSet) -> (Vec<i64>, FixedBitSet) {
    let own = Vec::from_iter(
        years.keys().copied().filter(|year| !years[year][&None].attempted.is_disjoint(&shared)),
    );
    own.iter().for_each(|year| shared.intersect_with(&years[year][&None].attempted));
    (own, shared)
}

/// The best of each year comes first.
fn points<'a>(years: &'a Years, own: &[i64], shared: &FixedBitSet) -> Vec<Point<'a>> {
    let instances = shared.count_ones(..);
    let mut points = Vec::new();
    for &year in own {
        points.extend(years[&year].iter().map(|(family, reach)| {
            let solved = reach.solved.intersection_count(shared);
            Point {
                year,
                solver: family.as_deref().unwrap_or(VIRTUAL_BEST),
                instances,
                attempted: reach.attempted.intersection_count(shared),
                solved,
                share: (solved as f64 / instances as f64 * 1e4).round() / 1e4,
            }
        }));
    }
    points.retain(|point| point.attempted > 0);
    points.sort_by_key(|point| (point.year, std::cmp::Reverse(point.solved)));
    points
}

/// `marks` has the solvers of earlier panels, so that each looks the same in all.
fn panel(points: &[Point], marks: &mut indexmap::IndexSet<String>) -> Panel {
    let first = points[0].year;
    let best: BTreeMap<i64, usize> = points
        .iter()
        .filter(|point| point.solver == VIRTUAL_BEST)
        .map(|point| (point.year, point.solved))
        .collect();
    let mut nearest_first = Vec::from_iter(points.iter().rev());
    nearest_first.sort_by_key(|point| (point.solver != VIRTUAL_BEST, best[&point.year] - point.solved));
    let mut seen = BTreeSet::new();
    let shown = nearest_first.into_iter().map(|point| point.solver).filter(|solver| seen.insert(*solver));
    let line = |solver: &str| Series {
        name: solver.into(),
        mark: if solver == VIRTUAL_BEST { Mark::DARK } else { Mark::nth(marks.insert_full(solver.into()).0) },
        points: Vec::from_iter(
            points
                .iter()
                .filter(|point| point.solver == solver)
                .map(|point| ((point.year - first) as f64 + 0.5, 100.0 * point.share)),
        ),
    };
    let series = Vec::from_iter(shown.take(1 + PLOTTED_SOLVERS).map(line));
    let x =
        Axis::slots("Year", (first..=points[points.len() - 1].year).map(|year| year.to_string()).collect());
    let y = Axis::counting("Solved (%)", 100.0);
    Panel {
        topic: "History".into(),
        subject: counted(points[0].instances, "instance"),
        draw: Box::new(move |look: &_| lines(look, &x, &y, &series)),
    }
}

/// Says from which year on some instances are shared.
fn nothing_shared(years: &Years) -> Error {
    let mut shared: Option<FixedBitSet> = None;
    let is_shared = |(_, reaches): &(&i64, &BTreeMap<Option<String>, Reach>)| {
        let shared = shared.get_or_insert_with(|| reaches[&None].attempted.clone());
        shared.intersect_with(&reaches[&None].attempted);
        !shared.is_clear()
    };
    match years.iter().rev().take_while(is_shared).last() {
        Some((first, _)) => Error::Usage(format!(
            "no selected instance was run in all {} years; choose some, as with `History({first}, {})`",
            years.len(),
            years.keys().next_back().unwrap_or(first),
        )),
        None => Error::Usage("no selected instance has results from SMT-LIB's catalog in those years; `smtquery import` brings it".into()),
    }
}

fn run(job: &Job) -> Result<Response> {
    let members = Members::read(job.engine, job.selection, job.grouping, &[])?;
    let years = years(job, &members)?;
    let mut groups = vec![FixedBitSet::new(); members.keys.len()];
    members.groups.iter().enumerate().for_each(|(member, &group)| groups[group].grow_and_insert(member));
    let mut tables = BTreeMap::new();
    for (key, group) in members.keys.iter().zip(groups) {
        let (own, shared) = shared_by_years(&years, group);
        if !own.is_empty() && !shared.is_clear() {
            tables.insert(key, points(&years, &own, &shared));
        }
    }
    if tables.is_empty() {
        return Err(nothing_shared(&years));
    }
    let shown: usize = tables.values().map(|points| points[0].instances).sum();
    if let others @ 1.. = members.all.len() - shown {
        job.progress.note(&format!("Left out {} that some year lacks.", counted(others, "instance")));
    }
    job.progress.note(&match job.solvers.first().and_then(|solver| solver.time_limit) {
        Some(limit) => {
            format!("All results stand under a time limit of {limit} s, on the machines of their year.")
        }
        None => "Each year stands under its own time limit, on its own machines; --timeout sets one for all."
            .into(),
    });
    let mut marks = indexmap::IndexSet::new();
    let picture =
        job.picture(tables.iter().map(|(&key, points)| (key.clone(), panel(points, &mut marks))).collect())?;
    let table = job.grouping.table(
        tables.into_iter().flat_map(|(key, points)| points.into_iter().map(move |point| (key, point))),
    )?;
    let files = job.save_plot("history", &picture, &table)?.files;
    job.progress.note(&format!("The plot is {}.", files[0].display()));
    Ok(Response { files, ..Response::of_batch(table) })
}
