//! One timed run of one solver on one problem, from its start to the checked models.

use std::collections::BTreeMap;

use results::{Answer, Answers, Input, InputChoice, Local, Models, Origin, Purpose, QueryRun, Run};

use super::model;
use crate::process::End;
use crate::reply::output::{kept_output, whole_output};
use crate::reply::{Conversation, statistics};
use crate::script::{Edits, Requests};
use crate::session::{Asking, Doubt, Script, Session};
use crate::{Problem, Result, RunOptions, Solver, now};

/// A run that reaches its wall limit with less than this share of it in CPU time is starved.
const FAIR_CPU_SHARE: f64 = 0.5;

/// The result of a run of several queries: the first answer that decides nothing, or else the last answer.
pub(crate) fn result_of(queries: &[QueryRun]) -> Answer {
    let undecided = queries.iter().find(|query| !query.result.is_decided());
    undecided.or(queries.last()).map_or(Answer::Unknown, |query| query.result)
}

/// A run while it is made, when it is known to be local.
pub(crate) struct Draft {
    /// Its origin, its formula and its repetition are still to come.
    pub(crate) run: Run,
    pub(crate) local: Local,
}

impl Draft {
    /// It has only its setting and its limits.
    pub(crate) fn blank(solver: &Solver, options: &RunOptions, input: Input) -> Draft {
        let limits = options.limits();
        let run = Run {
            id: format!("{:016x}", rand::random::<u64>()),
            solver: solver.name.clone(),
            purpose: options.purpose,
            started: now(),
            time_limit: Some(limits.seconds),
            memory_limit: Some(limits.memory_mib.into()),
            ..Run::default()
        };
        let local = Local {
            program: solver.banner.program.clone(),
            command: solver.command(),
            host: Some(gethostname::gethostname().to_string_lossy().into()),
            ..Local::of(solver.setting(options), input)
        };
        Draft { run, local }
    }

    pub(crate) fn finish(self) -> Run {
        Run { origin: Origin::Local(self.local.into()), ..self.run }
    }

    /// As if its script had only its last query.
    pub(crate) fn of_last_query(mut self) -> Draft {
        let run = &mut self.run;
        if let Some(last) = run.queries().get(self.local.query_count.saturating_sub(1)).cloned() {
            run.result = last.result;
            run.seconds = Some(last.seconds);
            run.evidence.models.check = last.model_check;
        }
        run.answers = Answers::One;
        self.local.query_count = 1;
        self
    }

    /// Of a run that is done for its evidence. Its time and its answers count in no table.
    pub(super) fn untimed(
        options: &RunOptions,
        solver: &Solver,
        problem: &Problem,
        conversation: &Conversation,
    ) -> Draft {
        let mut draft = Draft::blank(solver, options, text_given(problem, &Edits::default()));
        draft.record(options, solver, conversation, BTreeMap::new());
        draft.local.output.take_if(|_| draft.run.result != Answer::Error);
        draft
    }

    /// Takes the answers, the measurements and the output from `conversation`.
    fn record(
        &mut self,
        options: &RunOptions,
        solver: &Solver,
        conversation: &Conversation,
        models: BTreeMap<usize, Models>,
    ) {
        let Draft { run, local } = self;
        let Conversation { reply, findings, .. } = conversation;
        let seconds = reply.seconds.min(options.limits().seconds);
        let queries = queries_of(options, conversation, seconds, &models);
        let failure = queries
            .last()
            .map(|last| last.result)
            .filter(|last| !last.is_decided() && *last != Answer::Unknown);
        run.result = failure.unwrap_or(result_of(&queries));
        run.seconds = Some(seconds);
        run.cpu_seconds = reply.cpu_seconds;
        run.peak_memory = reply.peak_memory.map(|bytes| bytes as i64);
        run.evidence.statistics = statistics::of(solver, conversation);

        let only_model = models.get(&0).filter(|_| conversation.queries == 1).cloned();
        run.evidence.models = Models {
            were_asked_for: options.wants_models() || queries.iter().all(|query| query.result != Answer::Sat),
            check: models.values().filter_map(|model| model.check).max(),
            why_unchecked: models.values().find_map(|model| model.why_unchecked.clone()),
            ..only_model.unwrap_or_default()
        };
        if run.purpose.lists_queries(conversation.queries) {
            run.answers = Answers::ByQuery(queries);
        }

        local.query_count = conversation.queries;
        local.has_starved = conversation.ending() == Some(Answer::Timeout)
            && reply.end == End::Timeout
            && reply.cpu_seconds.is_some_and(|cpu| cpu < FAIR_CPU_SHARE * seconds);
        local.signal = reply.signal().map(i64::from);
        local.output = Some(match options.keeps_whole_output {
            true => whole_output(conversation),
            false => kept_output(conversation, run.result, run.evidence.models.text.as_deref()),
        });
        local.refusals =
            (!findings.refusals.is_empty()).then(|| Vec::from_iter(findings.refusals.clone()).join("\n"));
        local.input_sha256 = conversation.digest.clone();
    }
}

/// One for each query that `conversation` has reached in its `seconds`.
fn queries_of(
    options: &RunOptions,
    conversation: &Conversation,
    seconds: f64,
    models: &BTreeMap<usize, Models>,
) -> Vec<QueryRun> {
    let said = conversation.findings.said.iter().map(|said| (said.answer, said.at));
    let mut queries = Vec::new();
    let mut asked_at = 0.0;
    for (position, (result, at)) in said.chain(conversation.ending().map(|end| (end, seconds))).enumerate() {
        queries.push(QueryRun {
            query: position as i64 + 1,
            result,
            seconds: (at - asked_at).clamp(0.0, options.query_limit().unwrap_or(f64::INFINITY)),
            model_check: models.get(&position).and_then(|model| model.check),
            ..QueryRun::default()
        });
        asked_at = at;
    }
    queries
}

fn text_given(problem: &Problem, edits: &Edits) -> Input {
    match problem.input {
        InputChoice::Forced(input) => input,
        InputChoice::Auto if !edits.forms.is_empty() || edits.logic.is_some() => Input::Adapted,
        InputChoice::Auto => Input::Original,
    }
}

fn asking(session: &Session, problem: &Problem) -> Asking<'static> {
    let options = session.options;
    let asks_for_model = options.wants_models() && problem.outline.queries < 2 && problem.formula().is_some();
    Asking {
        requests: if asks_for_model { Requests::IfAtHand(model::GET_MODEL) } else { Requests::None },
        asks_for_statistics: matches!(options.purpose, Purpose::PLAIN | Purpose::INCREMENTAL),
        last_call: None,
        pace: session.pace(),
        limits: options.limits(),
        query_limit: options.query_timeout.filter(|_| options.purpose != Purpose::SEPARATE),
        rlimit: options.rlimit,
    }
}

pub(crate) fn measure(session: &mut Session, solver: &Solver, problem: &Problem) -> Result<Draft> {
    let started = now();
    let options = session.options;
    let (edits, conversation) = match solver.built_in {
        Some(built_in) => {
            let converse = || built_in.converse(problem, options, session.runner.progress);
            (Edits::default(), session.runner.without_pause(converse)?)
        }
        None => session.adapt_and_converse(solver, problem, asking(session, problem))?,
    };
    let mut models = BTreeMap::new();
    if options.wants_models() {
        let text = problem.script.rewritten(&edits.forms, edits.logic.as_deref());
        let script = Script { solver: &edits.applied_to(solver), text: &text, outline: problem.outline };
        models = model::models(session, problem, script, &edits, &conversation)?;
    }
    let mut draft = Draft::blank(solver, options, text_given(problem, &edits));
    draft.record(options, solver, &conversation, models);
    draft.run.started = started;
    draft.local.edits = edits.text();

    // Where `auto` would have given the same text, the run serves both choices.
    if problem.input == InputChoice::Forced(Input::Original)
        && (solver.built_in.is_some()
            || (draft.run.result != Answer::Error
                && session.edits(solver, problem, Doubt::Usual)? == Edits::default()))
    {
        draft.local.setting.feeding.input = InputChoice::Auto;
    }
    Ok(draft)
}
