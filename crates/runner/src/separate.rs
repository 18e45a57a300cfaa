//! Each query of a script alone. Queries that print as the same text are solved once, in whichever file they stand.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use results::{Answer, Input, Mode, QueryRun, Run};
use smtlib::Formula;

use crate::history::has_setting;
use crate::incremental::result_of;
use crate::run::Runner;
use crate::{Problem, Result, Settings, Solver, now};

/// An interrupted campaign loses the answers of at most this span, and of the queries that were under way.
const CHECKPOINT_EVERY: Duration = Duration::from_secs(10);

/// The solver, the repetition and the digest of the problem.
type Key = (String, usize, String);

/// The answers so far. A thread that solves a problem holds its slot, so that others wait for that answer.
#[derive(Default)]
pub(crate) struct SolvedProblems(Mutex<HashMap<Key, Arc<Mutex<Option<QueryRun>>>>>);

impl SolvedProblems {
    /// Those of the `stored` runs that the first repetition of `solvers` can use.
    pub(crate) fn of(stored: &[Run], solvers: &[Solver], settings: &Settings) -> Self {
        let solved = SolvedProblems::default();
        let is_usable = |run: &&Run| {
            let is_recent = Some(run.started) >= settings.rerun_before;
            is_recent && !run.starved && solvers.iter().any(|solver| has_setting(run, solver, settings))
        };
        for run in stored.iter().filter(is_usable) {
            for (query, problem) in
                run.queries.iter().filter_map(|query| Some((query, query.problem.clone()?)))
            {
                let slot = solved.slot((run.solver.clone(), 1, problem));
                *slot.lock().unwrap_or_else(PoisonError::into_inner) = Some(query.clone());
            }
        }
        solved
    }

    fn slot(&self, key: Key) -> Arc<Mutex<Option<QueryRun>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone()
    }
}

/// One solver's way through the queries of one script.
pub(crate) struct SeparateRun<'a> {
    pub(crate) solver: &'a Solver,
    pub(crate) repetition: usize,
    pub(crate) solved: &'a SolvedProblems,
    /// Stores answers before the run has ended.
    pub(crate) checkpoint: &'a dyn Fn(Run) -> Result<()>,
}

impl SeparateRun<'_> {
    /// The inner error says why we cannot print some query. `runner` has the limit of one query.
    pub(crate) fn on(&self, formula: &Formula, runner: &mut Runner) -> Result<Result<Run, String>> {
        let timeline = formula.timeline();
        let mut run =
            Run { mode: Mode::Separate, checks_models: true, started: now(), ..runner.blank(self.solver) };
        (run.input, run.query_limit) = (Some(Input::Printed), run.time_limit.take());
        let (mut saved, mut saved_at) = (0, Instant::now());
        for index in 0..timeline.queries.len().max(1) {
            let problem = match Problem::printed(formula.excerpt(&timeline.terms_at(index))) {
                Ok(problem) => problem,
                Err(why) => return Ok(Err(why)),
            };
            let answer = self.answer(&problem, runner, &mut run);
            if (answer.is_err() || saved_at.elapsed() > CHECKPOINT_EVERY) && saved < run.queries.len() {
                (self.checkpoint)(checkpoint_of(&mut run, saved))?;
                (saved, saved_at) = (run.queries.len(), Instant::now());
            }
            run.queries.push(QueryRun { query: index as i64 + 1, ..answer? });
        }
        run.result = result_of(&run.queries);
        run.seconds = Some(run.queries.iter().map(|query| query.seconds).sum());
        run.model_check = run.queries.iter().filter_map(|query| query.model_check).max();
        Ok(Ok(run))
    }

    /// Solves `problem` unless that has been done, and adds what a new run measures to `whole`.
    fn answer(&self, problem: &Problem, runner: &mut Runner, whole: &mut Run) -> Result<QueryRun> {
        runner.shared.progress.go_on()?;
        let digest = problem.digest();
        let slot = self.solved.slot((self.solver.name.clone(), self.repetition, digest.clone()));
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = &*slot {
            return Ok(QueryRun { is_shared: true, ..known.clone() });
        }
        let run = runner.run(self.solver, problem)?;
        whole.cpu_seconds = Some(whole.cpu_seconds.unwrap_or_default() + run.cpu_seconds.unwrap_or_default());
        whole.peak_memory = whole.peak_memory.max(run.peak_memory);
        whole.starved |= run.starved;
        whole.why_unchecked = whole.why_unchecked.take().or(run.why_unchecked);
        if whole.output.is_none() && (run.result == Answer::Error || run.signal.is_some()) {
            (whole.output, whole.signal) = (run.output, run.signal);
        }
        let (result, seconds, model_check) = (run.result, run.seconds.unwrap_or_default(), run.model_check);
        let answer = QueryRun { result, seconds, model_check, problem: Some(digest), ..QueryRun::default() };
        *slot = (!run.starved).then(|| answer.clone());
        Ok(answer)
    }
}

/// The answers of `run` from the one at `first` on, as a run of their own.
fn checkpoint_of(run: &mut Run, first: usize) -> Run {
    let all = std::mem::take(&mut run.queries);
    let queries = all[first..].iter().filter(|query| !query.is_shared).cloned().collect();
    let id = format!("{}-{first}", run.run);
    let checkpoint = Run { run: id, mode: Mode::Checkpoint, result: Answer::Unknown, queries, ..run.clone() };
    run.queries = all;
    checkpoint
}
