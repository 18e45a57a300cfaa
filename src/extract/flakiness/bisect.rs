//! Finds the build with which each change came. Each round reads what is stored, and orders for each change the build
//! in the middle of those that are still in question.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use results::{Answer, Change, FormulaId, Purpose, Showing};
use wording::counted;

use crate::engine::NamedSolver;
use crate::error::{Error, Result};
use crate::extract::standings::answers::Answers;
use crate::extract::standings::changes::{Changed, Changes};
use crate::extract::standings::comparison::{Performance, Row};
use crate::extract::standings::confirmation::Confirmation;
use crate::extract::{Extractor, Job, Order, Parameter, Shows};
use crate::response::Response;
use crate::store::{FormulaSet, batch_of};

pub(super) const EXTRACTOR: Extractor = Extractor {
    shows: Shows::Chosen,
    orders: Some(orders),
    ..Extractor::new(
        "Bisect",
        "For each change from the first to the last of `--solvers`, or of the stored builds of the solver, the build with which it came",
        run,
    )
    .taking(&[Parameter::Builds])
};

rows::row! {
    struct Turn<'a> {
        name: &'a str,
        last_good: Option<&'a str>,
        first_bad: Option<&'a str>,
        change: Change,
        query: Option<i64>,
        line: Option<i64>,
        remark: Option<String>,
    }
}

rows::row! {
    struct Culprit<'a> {
        first_bad: &'a str,
        change: Change,
        count: usize,
    }
}

/// What one build says of one change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Step {
    Before,
    After,
    /// It has yet to be run in this purpose.
    Untried(Purpose),
    /// It fails in a way of its own, or has no result and cannot be started.
    Skipped,
}

/// One change, with what each build says of it.
struct History<'a> {
    changed: &'a Changed,
    steps: Vec<Step>,
}

impl History<'_> {
    /// The first build that is known to have the change, and the last before it that is known not to.
    fn turn(&self) -> [usize; 2] {
        let after = self.steps.iter().position(|&step| step == Step::After).unwrap_or(self.steps.len() - 1);
        [self.steps[..after].iter().rposition(|&step| step == Step::Before).unwrap_or(0), after]
    }

    /// The untried build that is nearest to the middle of the turn.
    fn next(&self) -> Option<(usize, Purpose)> {
        let [before, after] = self.turn();
        let untried = |build: usize| {
            if let Step::Untried(purpose) = self.steps[build] { Some((build, purpose)) } else { None }
        };
        (before + 1..after).filter_map(untried).min_by_key(|&(build, _)| (2 * build).abs_diff(before + after))
    }

    fn remark(&self, builds: &[NamedSolver]) -> Option<String> {
        let [before, after] = self.turn();
        let names = |range: std::ops::Range<usize>| {
            Vec::from_iter(builds[range].iter().map(|build| build.name.as_str())).join(", ")
        };
        let open = (after > before + 1).then(|| {
            format!("it may have come with {}, which failed or could not be run", names(before + 1..after))
        });
        let back = self.steps[after..].iter().position(|&step| step == Step::Before);
        let back = back
            .map(|offset| format!("there is no single turn: {} is good again", builds[after + offset].name));
        open.into_iter().chain(back).reduce(|first, second| format!("{first}; {second}"))
    }
}

fn ends(job: &Job) -> Result<[NamedSolver; 2]> {
    match job.solvers {
        [first, .., last] => Ok([first.clone(), last.clone()]),
        _ => Err(Error::Usage(
            "a bisection needs at least two builds, from old to new, as in --solvers a,b,c".into(),
        )),
    }
}

/// One for each of `changes` that is not flaky.
fn histories<'a>(job: &Job, changes: &'a Changes) -> Result<Vec<History<'a>>> {
    let under_limit = |build: &NamedSolver| NamedSolver { time_limit: changes.limit, ..build.clone() };
    let builds: Vec<NamedSolver> = job.solvers.iter().map(under_limit).collect();
    let job = &job.with_solvers(&builds);
    let comparison = job.comparison()?;
    let rows: foldhash::HashMap<FormulaId, &Row<Option<Performance>>> =
        comparison.rows.iter().map(|row| (row.formula, row)).collect();
    let in_scripts = changes.changed.iter().filter(|changed| changed.query.is_some());
    let scripts: FormulaSet = in_scripts.map(|changed| changes.rows[changed.row].formula).collect();
    let answers = (0..builds.len())
        .map(|build| Answers::read(job, build, &scripts, changes.limit))
        .collect::<Result<Vec<_>>>()?;
    let confirmation = job.confirms.then(|| Confirmation::read(job, changes)).transpose()?;

    let step = |changed: &Changed, build: usize| {
        let row = &changes.rows[changed.row];
        let [first, last] = changed.showings(&changes.rows);
        let missing =
            |purpose| if builds[build].is_runnable { Step::Untried(purpose) } else { Step::Skipped };
        let outcome = rows.get(&row.formula).and_then(|row| row.outcome(build));
        let Some(outcome) = outcome.filter(|outcome| !outcome.starved) else { return missing(job.purpose) };
        let showing: Showing = answers[build].showing(row.formula, changed.query, outcome);
        if showing.answer == Answer::Error && ![first.answer, last.answer].contains(&Answer::Error) {
            return Step::Skipped;
        }
        let shows = match confirmation.as_ref().filter(|_| changed.tally.is_some()) {
            Some(confirmation) => match confirmation.tally(row, changed, [0, build], [first, showing]) {
                Some(tally) => tally.has_majority(),
                None => return missing(Purpose::Trial),
            },
            None if row.is_script() && changed.query.is_none() => {
                job.threshold.change_in_time(first, showing) == Some(changed.change)
            }
            // A build that decides nothing says nothing of an answer.
            None if !changed.needs_confirming(job)
                && !showing.answer.is_decided()
                && first.answer.is_decided() =>
            {
                return Step::Skipped;
            }
            None => job.threshold.shows(changed.change, first, showing),
        };
        if shows { Step::After } else { Step::Before }
    };
    let history = |changed: &'a Changed| {
        let between = (1..builds.len() - 1).map(|build| step(changed, build));
        History { changed, steps: [Step::Before].into_iter().chain(between).chain([Step::After]).collect() }
    };
    Ok(changes.changed.iter().filter(|changed| changed.change != Change::Flaky).map(history).collect())
}

fn orders(job: &Job) -> Result<Vec<Order>> {
    let ends = ends(job)?;
    let last = job.solvers.len() - 1;
    let selected: BTreeSet<FormulaId> = job.places()?.iter().map(|place| place.formula).collect();
    let mut orders =
        Vec::from([0, last].map(|solver| Order::new(solver, job.purpose, None, selected.clone())));
    let of_ends = job.with_solvers(&ends);
    orders.extend(
        Changes::orders(&of_ends)?.into_iter().map(|order| Order { solver: order.solver * last, ..order }),
    );
    let changes = Changes::read(&of_ends)?;
    for history in histories(job, &changes)? {
        let awaits_trials =
            job.confirms && history.changed.needs_confirming(job) && history.changed.tally.is_none();
        if let Some((solver, purpose)) = history.next().filter(|_| !awaits_trials) {
            let formulas = [changes.rows[history.changed.row].formula];
            orders.push(Order::new(solver, purpose, changes.limit, formulas));
        }
    }
    Ok(orders)
}

fn run(job: &Job) -> Result<Response> {
    let ends = ends(job)?;
    let changes = Changes::of(&job.with_solvers(&ends))?;
    let histories = histories(job, &changes)?;
    let mut rows = Vec::new();
    let mut culprits: IndexMap<(usize, Change), usize> = IndexMap::new();
    for history in &histories {
        let Changed { change, row, query, line, .. } = *history.changed;
        let [before, after] = history.turn();
        *culprits.entry((after, change)).or_default() += 1;
        let [last_good, first_bad] = [before, after].map(|build| Some(job.solvers[build].name.as_str()));
        let remark = history.remark(job.solvers);
        rows.push(Turn { name: &changes.rows[row].name, last_good, first_bad, change, query, line, remark });
    }
    for &Changed { change, seen_as, row, query, line, .. } in
        changes.changed.iter().filter(|changed| changed.change == Change::Flaky)
    {
        let remark = Some(format!("it was {seen_as}, but not in most trials"));
        rows.push(Turn {
            name: &changes.rows[row].name,
            last_good: None,
            first_bad: None,
            change,
            query,
            line,
            remark,
        });
    }
    culprits.sort_keys();
    let culprits = culprits.into_iter().map(|((build, change), count)| Culprit {
        first_bad: &job.solvers[build].name,
        change,
        count,
    });

    let caption = format!(
        "From {} to {} on {}: {}.",
        ends[0].name,
        ends[1].name,
        counted(changes.rows.len(), "instance"),
        counted(histories.len(), "change")
    );
    Ok(Response {
        caption: Some(caption),
        details: Some(batch_of::<Culprit>(culprits)?),
        ..Response::of_batch(batch_of::<Turn>(rows)?)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_turn_among_sixteen_builds_is_found_in_at_most_four_runs() {
        let changed = Changed {
            change: Change::Lost,
            seen_as: Change::Lost,
            tally: None,
            row: 0,
            query: None,
            line: None,
            on_query: None,
        };
        for first_bad in 1..16 {
            let mut history = History { changed: &changed, steps: vec![Step::Untried(Purpose::PLAIN); 16] };
            history.steps[0] = Step::Before;
            history.steps[15] = Step::After;
            for _ in 0..4 {
                if let Some((build, _)) = history.next() {
                    history.steps[build] = if build < first_bad { Step::Before } else { Step::After };
                }
            }
            assert_eq!((history.turn(), history.next()), ([first_bad - 1, first_bad], None));
        }
    }
}
