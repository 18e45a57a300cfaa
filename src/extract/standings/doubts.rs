//! What a reader should know of some results before their numbers go into a paper: errors, and other doubts.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use indexmap::IndexMap;
use progress::Progress;
use regex::Regex;
use results::{Answer, FormulaId, Input, Limited};
use wording::counted;

use super::members::Members;
use crate::engine::{Engine, NamedSolver};
use crate::error::Result;
use crate::store::RunFields;

/// The outputs of at most this many runs are read to find the commonest message.
const MOST_READ_ERRORS: usize = 2000;

/// A message is shown with at most this many characters.
const LONGEST_MESSAGE: usize = 300;

rows::row! {
    /// The columns of an outcome that may raise a doubt.
    pub(crate) struct Signs {
        /// `None` for an imported run.
        pub(crate) input: Option<Input>,
        pub(crate) starved: bool,

has_only_cpu_time: bool,
    }
}

#[derive(Default)]
pub(crate) struct Doubts {
    /// The formula and the position of the solver of each error of a run that was done here.
    errors: BTreeSet<(FormulaId, usize)>,
    /// The positions of the solvers whose times are CPU times.
    without_wall_time: BTreeSet<usize>,

    starved: usize,
    /// The members that have several queries, and a result that is one answer.
    with_further_queries: BTreeSet<usize>,
}

/// The line of `output` that says what went wrong, without the place, which differs from file to file.
fn message_in(output: &str) -> Option<String> {
    static PLACE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"line \d+ column \d+: |\S+:\d+\.\d+: |at line \d+, column \d+: ")
            .expect("a valid pattern")
    });
    let mut lines =
        output.lines().map(str::trim).filter(|line| !line.is_empty() && Answer::named(line).is_none());
    let line = lines.clone().find(|line| line.to_lowercase().contains("error")).or(lines.next())?;
    Some(plot::shortened(&plot::printable(&PLACE.replace(line, "")), LONGEST_MESSAGE))
}

impl Doubts {
    /// Notes what the solver at the position `solver` has on `formula`.
    #[inline(always)]
    pub(crate) fn note(
        &mut self,
        members: &Members,
        limited: &Limited,
        signs: &Signs,
        formula: FormulaId,
        solver: usize,
    ) {
        if limited.result == Answer::Error && signs.input.is_some() {
            self.errors.insert((formula, solver));
        }
        if signs.has_only_cpu_time {
            self.without_wall_time.insert(solver);
        }
        for member in members.of(formula) {
            self.starved += usize::from(signs.starved);
            if members.all[member].queries > Some(1) && !limited.coverage.is_of_script() {
                self.with_further_queries.insert(member);
            }
        }
    }

    pub(crate) fn tell(&self, engine: &Engine, solvers: &[NamedSolver], progress: &Progress) -> Result<()> {
        if !self.without_wall_time.is_empty() {
            let names: Vec<&str> =
                self.without_wall_time.iter().map(|&position| solvers[position].name.as_str()).collect();
            progress.note(&format!(
                "The times of {} are CPU times; their files have no wall times.",
                names.join(", ")
            ));
        }
        if self.starved > 0 {
            let timeouts = counted(self.starved, "timeout");
            progress.warn(&format!("{timeouts} got little CPU time; `smtquery solve` measures those again"));
        }
        if !self.with_further_queries.is_empty() {
            let instances = counted(self.with_further_queries.len(), "instance");
            progress.warn(&format!("a result is only one answer on {instances} with several queries"));
        }

        if let Some((message, solver, runs)) = self.commonest_error(engine, solvers)? {
            let all = counted(self.errors.len(), "run");
            progress.warn(&format!(
                "{all} ended in an error. The commonest message, from {solver} in {runs} of them: {message}"
            ));
        }
        Ok(())
    }

    fn commonest_error(
        &self,
        engine: &Engine,
        solvers: &[NamedSolver],
    ) -> Result<Option<(String, String, usize)>> {
        if self.errors.is_empty() {
            return Ok(None);
        }
        let read = || self.errors.iter().take(MOST_READ_ERRORS);
        let is_shown = |name: &str| solvers.iter().any(|solver| solver.runs.solver == name);
        let runs =
            engine.snapshot.runs(RunFields::All, &read().map(|&(formula, _)| formula).collect(), is_shown)?;
        let mut counts: IndexMap<(String, usize), usize> = IndexMap::new();
        for &(formula, position) in read() {
            let failed = results::runs_on(&runs, formula).iter().filter(|run| run.result == Answer::Error);
            let latest = failed
                .filter(|run| run.counts() && solvers[position].runs.fits(run))
                .max_by(|a, b| a.started.total_cmp(&b.started));
            if let Some(message) = latest.and_then(|run| message_in(run.output()?)) {
                *counts.entry((message, position)).or_default() += 1;
            }
        }
        let commonest = counts.into_iter().rev().max_by_key(|&(_, runs)| runs);
        Ok(commonest.map(|((message, position), runs)| (message, solvers[position].name.clone(), runs)))
    }
}
