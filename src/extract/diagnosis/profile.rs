use std::cmp::Reverse;

use indexmap::IndexMap;
use progress::DiagnosticKind;
use results::{Answer, Instantiated, Mode, Run};
use serde_json::{Value, json};
use wording::counted;

use crate::error::Result;
use crate::extract::{Extractor, Job, Need, Parameter};
use crate::response::Response;
use crate::store::{Kind, table_of};

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "Profile",
    "How often z3 or cvc5 instantiates each quantifier, also in a run that times out, and likely matching loops. Two solvers stand side by side, by the largest change",
    run,
)
.of_solvers()
.taking(&[Parameter::Solver; 2])
.needing(&[Need::ResultsIn(Mode::Profile)]);

/// The caption points out this many matching loops.
const NAMED_LOOPS: usize = 3;

/// The name of an instance, and the run of each solver on it.
pub(crate) type Profiled<'a> = (&'a str, Vec<Option<&'a Run>>);

fn one_by_one(name: &str, solver: &str, run: &Run) -> Vec<Value> {
    let row =
        |Instantiated { quantifier, line, instantiations, generation, matching_loop, .. }: &Instantiated| {
            json!([name, solver, quantifier, line, instantiations, generation, matching_loop])
        };
    run.profile.iter().map(row).collect()
}

fn side_by_side(name: &str, runs: [&Run; 2]) -> Vec<Value> {
    let mut pairs: IndexMap<_, [Option<&Instantiated>; 2]> = IndexMap::new();
    for (side, run) in runs.into_iter().enumerate() {
        for row in &run.profile {
            pairs.entry((&row.quantifier, row.position)).or_default()[side] = Some(row);
        }
    }
    let counts = |pair: &[Option<&Instantiated>; 2]| pair.map(|row| row.map_or(0, |row| row.instantiations));
    pairs.sort_by_cached_key(|_, pair| Reverse(counts(pair)[0].abs_diff(counts(pair)[1])));
    let row = |((quantifier, _), pair): ((&String, _), [Option<&Instantiated>; 2])| {
        let [old, new] = counts(&pair);
        let [old_generation, new_generation] = pair.map(|row| row?.generation);
        let line = pair.iter().find_map(|row| row.as_ref()?.line);
        let sign = pair.iter().rev().find_map(|row| row.as_ref()?.matching_loop.as_ref());
        json!([name, quantifier, line, old, new, new - old, old_generation, new_generation, sign])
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
                .flat_map(|run| &run.profile)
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
    let text = |name| (name, Kind::Text);
    let number = |name| (name, Kind::Int);
    let mut rows = Vec::new();
    for (name, runs) in profiled {
        match runs[..] {
            [Some(old), Some(new)] if compares => rows.extend(side_by_side(name, [old, new])),
            _ if compares => {}
            _ => rows.extend(
                solvers
                    .iter()
                    .zip(runs)
                    .filter_map(|(solver, run)| Some(one_by_one(name, solver, (*run)?)))
                    .flatten(),
            ),
        }
    }
    let mut columns = vec![text("name")];
    if compares {
        columns.push(text("quantifier"));
        columns.extend(
            [
                "line",
                "old_instantiations",
                "new_instantiations",
                "change",
                "old_generation",
                "new_generation",
            ]
            .map(number),
        );
    } else {
        columns.extend(["solver", "quantifier"].map(text));
        columns.extend(["line", "instantiations", "generation"].map(number));
    }
    columns.push(text("matching_loop"));
    Ok(Response { caption: caption(solvers, profiled), ..Response::of_batch(table_of(&columns, rows)?) })
}

fn run(job: &Job) -> Result<Response> {
    let places = job.places()?;
    let runs = job.side_runs(Mode::Profile, &places)?;
    let runs_on = |formula| {
        let latest = job.solvers.iter().map(|solver| solver.latest(Mode::Profile, &runs, formula));
        latest
            .map(|run| {
                run.filter(|run| {
                    !run.profile.is_empty() || ![Answer::Error, Answer::Memout].contains(&run.result)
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
