use std::cmp::Reverse;

use indexmap::IndexMap;
use progress::DiagnosticKind;
use results::{Answer, Instantiated, Purpose, Run};
use wording::counted;

use crate::error::Result;
use crate::extract::{Extractor, Job, Need, Parameter};
use crate::response::Response;
use crate::store::batch_of;

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "Profile",
    "How often z3 or cvc5 instantiates each quantifier, also in a run that times out, and likely matching loops. Two solvers stand side by side, by the largest change",
    run,
)
.of_solvers()
.taking(&[Parameter::Solver; 2])
.needing(&[Need::ResultsIn(Purpose::Profile)]);

/// The caption points out this many matching loops.
const NAMED_LOOPS: usize = 3;

/// The name of an instance, and the run of each solver on it.
pub(crate) type Profiled<'a> = (&'a str, Vec<Option<&'a Run>>);

rows::row! {
    struct Line<'a> {
        name: &'a str,
        solver: &'a str,
        quantifier: &'a str,
        line: Option<usize>,
        instantiations: i64,
        generation: Option<i64>,
        matching_loop: Option<&'a str>,
    }
}

rows::row! {
    struct ComparingLine<'a> {
        name: &'a str,
        quantifier: &'a str,
        line: Option<usize>,
        old_instantiations: i64,
        new_instantiations: i64,
        change: i64,
        old_generation: Option<i64>,
        new_generation: Option<i64>,
        matching_loop: Option<&'a str>,
    }
}

fn one_by_one<'a>(name: &'a str, solver: &'a str, run: &'a Run) -> impl Iterator<Item = Line<'a>> {
    run.evidence.profile.iter().map(move |row| Line {
        name,
        solver,
        quantifier: &row.quantifier,
        line: row.line,
        instantiations: row.instantiations,
        generation: row.generation,
        matching_loop: row.matching_loop.as_deref(),
    })
}

fn side_by_side<'a>(name: &'a str, runs: [&'a Run; 2]) -> Vec<ComparingLine<'a>> {
    let mut pairs: IndexMap<_, [Option<&Instantiated>; 2]> = IndexMap::new();
    for (side, run) in runs.into_iter().enumerate() {
        for row in &run.evidence.profile {
            pairs.entry((&row.quantifier, row.position)).or_default()[side] = Some(row);
        }
    }
    let counts = |pair: &[Option<&Instantiated>; 2]| pair.map(|row| row.map_or(0, |row| row.instantiations));
    pairs.sort_by_cached_key(|_, pair| Reverse(counts(pair)[0].abs_diff(counts(pair)[1])));
    let row = |((quantifier, _), pair): ((&'a String, _), [Option<&'a Instantiated>; 2])| {
        let [old, new] = counts(&pair);
        let [old_generation, new_generation] = pair.map(|row| row?.generation);
        ComparingLine {
            name,
            quantifier,
            line: pair.into_iter().find_map(|row| row?.line),
            old_instantiations: old,
            new_instantiations: new,
            change: new - old,
            old_generation,
            new_generation,
            matching_loop: pair.into_iter().rev().find_map(|row| row?.matching_loop.as_deref()),
        }
    };
    pairs.into_iter().map(row).collect()
}

/// Points out the busiest matching loops.
fn caption(solvers: &[&str], profiled: &[Profiled]) -> Option<String> {
    let mut loops = Vec::new();
    for (name, runs) in profiled {
        for (solver, run) in solvers.iter().zip(runs) {
            let first = run
                .iter()
                .flat_map(|run| &run.evidence.profile)
                .find_map(|row| Some((row, row.matching_loop.as_ref()?)));
            loops.extend(first.map(|(row, sign)| (name, solver, row, sign)));
        }
    }
    loops.sort_by_key(|(_, _, row, _)| Reverse(row.instantiations));
    let sentences = loops.into_iter().take(NAMED_LOOPS).map(|(name, solver, row, sign)| {
        let line = row.line.map(|line| format!(" at line {line}")).unwrap_or_default();
        plot::printable(&format!(
            "{solver} is likely in a matching loop of {}{line} of {name}: {sign}.",
            row.quantifier
        ))
        .into_owned()
    });
    sentences.reduce(|all, next| format!("{all}\n{next}"))
}

/// With `compares`, there are two `solvers`.
pub(crate) fn profile_table(solvers: &[&str], profiled: &[Profiled], compares: bool) -> Result<Response> {
    let mut lines = Vec::new();
    let mut comparing_lines = Vec::new();
    for (name, runs) in profiled {
        if !compares {
            let with_runs = solvers.iter().zip(runs).filter_map(|(solver, run)| Some((solver, (*run)?)));
            lines.extend(with_runs.flat_map(|(solver, run)| one_by_one(name, solver, run)));
        } else if let [Some(old), Some(new)] = runs[..] {
            comparing_lines.extend(side_by_side(name, [old, new]));
        }
    }
    let table = if compares { batch_of::<ComparingLine>(comparing_lines)? } else { batch_of::<Line>(lines)? };
    Ok(Response { caption: caption(solvers, profiled), ..Response::of_batch(table) })
}

fn run(job: &Job) -> Result<Response> {
    let places = job.places()?;
    let runs = job.side_runs(Purpose::Profile, &places)?;
    let runs_on = |formula| {
        let latest = job.solvers.iter().map(|solver| solver.latest(Purpose::Profile, &runs, formula));
        latest
            .map(|run| {
                run.filter(|run| {
                    !run.evidence.profile.is_empty() || ![Answer::Error, Answer::Memout].contains(&run.result)
                })
            })
            .collect()
    };
    let profiled: Vec<Profiled> =
        places.iter().map(|place| (place.name.as_str(), runs_on(place.formula))).collect();
    for (position, solver) in job.solvers.iter().enumerate() {
        if let missing @ 1.. = profiled.iter().filter(|(_, runs)| runs[position].is_none()).count() {
            let message =
                format!("Left out {} without a profile of {}.", counted(missing, "instance"), solver.name);
            job.progress.report(DiagnosticKind::MissingResults, &message);
        }
    }
    let names: Vec<&str> = job.solvers.iter().map(|solver| solver.name.as_str()).collect();
    profile_table(&names, &profiled, job.names_solvers && names.len() == 2)
}
