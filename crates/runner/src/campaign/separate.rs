//! Each query of a script alone. Queries that print as the same text are solved once, in whichever file they stand.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use results::{Answer, Answers, Input, Origin, QueryRun, Run, State};
use smtlib::Formula;

use super::journal::checkpoint_id;
use crate::evidence::{Draft, measure, result_of};
use crate::script::printing;
use crate::session::Session;
use crate::{Problem, Result, RunOptions, Solver};

/// The solver, the repetition and the digest of the problem.
type Key = (String, usize, String);

/// The answers so far. A thread that solves a problem holds its slot, so that others wait for that answer.
#[derive(Default)]
pub(crate) struct SolvedProblems(Mutex<HashMap<Key, Arc<Mutex<Option<QueryRun>>>>>);

impl SolvedProblems {
    /// Those of the `stored` runs that the first repetition of `solvers` can use.
    pub(crate) fn of(stored: &[Run], solvers: &[Solver], options: &RunOptions) -> Self {
        let solved = SolvedProblems::default();
        let filters = Vec::from_iter(solvers.iter().map(|solver| solver.runs_under(options)));
        let is_usable = |run: &&Run| {
            run.state != State::Outdated
                && Some(run.started) >= options.rerun_before
                && (run.evidence.models.were_asked_for || !options.wants_models())
                && filters.iter().any(|filter| filter.fits(run))
        };

        for run in stored.iter().filter(is_usable) {
            // Any timeout of a starved run may be the one that got little CPU time.
            let fair =
                run.queries().iter().filter(|query| !(run.has_starved() && query.result == Answer::Timeout));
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
    /// The inner error says why we cannot print some query. `session` has the limit of one query.
    pub(crate) fn on(&self, formula: &Formula, session: &mut Session) -> Result<Result<Draft, String>> {
        if let Some(opaque) = &formula.opaque {
            return Ok(Err(format!("its queries cannot be printed: {opaque}")));
        }
        let timeline = formula.timeline();
        let count = timeline.queries.len().max(1);
        let mut whole = Draft::blank(self.solver, session.options, Input::Printed);

        whole.local.query_count = count;
        whole.run.time_limit = None;
        whole.run.evidence.models.were_asked_for = session.options.wants_models();
        let checkpoint = Run {
            id: checkpoint_id(&whole.run.id),
            origin: Origin::Local(whole.local.clone().into()),
            state: State::Checkpoint,
            result: Answer::Unknown,
            ..whole.run.clone()
        };
        let mut queries = Vec::new();

        for index in 0..count {
            let text = match printing(&formula.query_alone(&timeline, index)) {
                Ok(text) => text,
                Err(why) => return Ok(Err(why)),
            };
            let (answer, is_new) = self.answer(&text, session, &mut whole)?;
            let answer = QueryRun { query: index as i64 + 1, ..answer };
            if is_new && index + 1 < count {
                (self.checkpoint)(Run {
                    answers: Answers::ByQuery(vec![answer.clone()]),
                    ..checkpoint.clone()
                })?;
            }
            queries.push(answer);
        }
        whole.run.result = result_of(&queries);
        whole.run.seconds = Some(queries.iter().map(|query| query.seconds).sum());
        whole.run.evidence.models.check = queries.iter().filter_map(|query| query.model_check).max();
        whole.run.answers = Answers::ByQuery(queries);
        Ok(Ok(whole))
    }

    /// Solves the query `text` unless that has been done, and adds what a new run measures to `whole`. Also says
    /// whether the answer is new and may serve again.
    fn answer(&self, text: &str, session: &mut Session, whole: &mut Draft) -> Result<(QueryRun, bool)> {
        session.runner.progress.go_on()?;
        let digest = hex::encode(files::sha256(text.as_bytes()));
        let slot = self.solved.slot((self.solver.name.clone(), self.repetition, digest.clone()));
        let mut slot = slot.lock();
        if let Some(known) = &*slot {
            return Ok((QueryRun { is_shared: true, ..known.clone() }, false));
        }
        let part = measure(session, self.solver, &Problem::of_printing(text))?;
        let answer = QueryRun {
            result: part.run.result,
            seconds: part.run.seconds.unwrap_or_default(),
            model_check: part.run.evidence.models.check,
            problem: Some(digest),
            ..QueryRun::default()
        };
        *slot = (!part.local.has_starved).then(|| answer.clone());
        add(whole, part);
        Ok((answer, slot.is_some()))
    }
}

/// Adds what was measured on one query to the run of its script, which keeps the first of each kind of message.
fn add(whole: &mut Draft, Draft { run, local }: Draft) {
    whole.run.cpu_seconds =
        Some(whole.run.cpu_seconds.unwrap_or_default() + run.cpu_seconds.unwrap_or_default());
    whole.run.peak_memory = whole.run.peak_memory.max(run.peak_memory);
    let models = &mut whole.run.evidence.models;
    models.why_unchecked = models.why_unchecked.take().or(run.evidence.models.why_unchecked);
    whole.local.has_starved |= local.has_starved;
    whole.local.refusals = whole.local.refusals.take().or(local.refusals);
    whole.local.edits = whole.local.edits.take().or(local.edits);
    if whole.local.output.is_none() && (run.result == Answer::Error || local.signal.is_some()) {
        whole.local.output = local.output;
        whole.local.signal = local.signal;
    }
}
