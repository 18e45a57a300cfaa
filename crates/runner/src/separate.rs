//! Each query of a script alone. Queries that print as the same text are solved once, in whichever file they stand.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use results::{Answer, Input, Mode, QueryRun, Run};
use smtlib::Formula;

use crate::history::has_setting;
use crate::problem::printing;
use crate::run::{Runner, result_of};
use crate::{Problem, Result, Settings, Solver, now};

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
            let has_models = run.checks_models || !settings.wants_models();
            is_recent
                && has_models
                && run.is_auto
                && solvers.iter().any(|solver| has_setting(run, solver, settings))
        };
        for run in stored.iter().filter(is_usable) {
            // Any timeout of a starved run may be the one that got little CPU time.
            let fair = run.queries.iter().filter(|query| !(run.starved && query.result == Answer::Timeout));
            for (query, problem) in fair.filter_map(|query| Some((query, query.problem.clone()?))) {
                let slot = solved.slot((run.solver.clone(), 1, problem));
                *slot.lock() = Some(query.clone());
            }
        }
        solved
    }

    fn slot(&self, key: Key) -> Arc<Mutex<Option<QueryRun>>> {
        self.0.lock().entry(key).or_default().clone()
    }
}

/// One solver's way through the queries of one script.
pub(crate) struct SeparateRun<'a> {
    pub(crate) solver: &'a Solver,
    pub(crate) repetition: usize,
    pub(crate) solved: &'a SolvedProblems,
    /// Stores an answer before the run has ended.
    pub(crate) checkpoint: &'a dyn Fn(Run) -> Result<()>,
}

impl SeparateRun<'_> {
    /// The inner error says why we cannot print some query. `runner` has the limit of one query.
    pub(crate) fn on(&self, formula: &Formula, runner: &mut Runner) -> Result<Result<Run, String>> {
        if let Some(opaque) = &formula.opaque {
            return Ok(Err(format!("its queries cannot be printed: {opaque}")));
        }
        let timeline = formula.timeline();
        let count = timeline.queries.len().max(1);
        let mut run = Run {
            mode: Mode::Separate,
            input: Some(Input::Printed),
            is_auto: true,
            query_count: Some(count as i64),
            time_limit: None,
            checks_models: runner.settings.wants_models(),
            started: now(),
            ..runner.blank(self.solver)
        };
        let checkpoint = Run {
            run: Run::checkpoint_id(&run.run),
            mode: Mode::Checkpoint,
            result: Answer::Unknown,
            ..run.clone()
        };
        for index in 0..count {
            let text = match printing(&formula.query_alone(&timeline, index)) {
                Ok(text) => text,
                Err(why) => return Ok(Err(why)),
            };
            let (answer, is_new) = self.answer(&text, runner, &mut run)?;
            let answer = QueryRun { query: index as i64 + 1, ..answer };
            if is_new && index + 1 < count {
                (self.checkpoint)(Run { queries: vec![answer.clone()], ..checkpoint.clone() })?;
            }
            run.queries.push(answer);
        }
        run.result = result_of(&run.queries);
        run.seconds = Some(run.queries.iter().map(|query| query.seconds).sum());
        run.model_check = run.queries.iter().filter_map(|query| query.model_check).max();
        Ok(Ok(run))
    }

    /// Solves the query `text` unless that has been done, and adds what a new run measures to `whole`. Also says
    /// whether the answer is new and may serve again.
    fn answer(&self, text: &str, runner: &mut Runner, whole: &mut Run) -> Result<(QueryRun, bool)> {
        runner.shared.progress.go_on()?;
        let digest = hex::encode(files::sha256(text.as_bytes()));
        let slot = self.solved.slot((self.solver.name.clone(), self.repetition, digest.clone()));
        let mut slot = slot.lock();
        if let Some(known) = &*slot {
            return Ok((QueryRun { is_shared: true, ..known.clone() }, false));
        }
        let run = runner.run(self.solver, &Problem::of_printing(text))?;
        whole.cpu_seconds = Some(whole.cpu_seconds.unwrap_or_default() + run.cpu_seconds.unwrap_or_default());
        whole.peak_memory = whole.peak_memory.max(run.peak_memory);
        whole.starved |= run.starved;
        whole.why_unchecked = whole.why_unchecked.take().or(run.why_unchecked);
        whole.refusals = whole.refusals.take().or(run.refusals);
        whole.edits = whole.edits.take().or(run.edits);
        if whole.output.is_none() && (run.result == Answer::Error || run.signal.is_some()) {
            whole.output = run.output;
            whole.signal = run.signal;
        }
        let answer = QueryRun {
            result: run.result,
            seconds: run.seconds.unwrap_or_default(),
            model_check: run.model_check,
            problem: Some(digest),
            ..QueryRun::default()
        };
        *slot = (!run.starved).then(|| answer.clone());
        Ok((answer, !run.starved))
    }
}
