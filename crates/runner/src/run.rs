//! One run of one solver on one problem, from its start to the checked models.

use std::collections::BTreeMap;
use std::time::SystemTime;

use foldhash::HashMap;
use progress::Progress;
use results::{Answer, Input, Mode, QueryRun, Run};

use crate::conversation::{Conversation, Idle, Script, Terms};
use crate::evidence::model::{CheckedModel, GET_MODEL};
use crate::evidence::{self, statistics};
use crate::feed::Requests;
use crate::output::{kept_output, whole_output};
use crate::pauses::Pauses;
use crate::probes::{Doubt, Edits};
use crate::process::{End, Launcher};
use crate::solver::ARRAYS_FLAG;
use crate::transcript::Pace;
use crate::{Problem, Result, Settings, Solver};

/// A run that reaches its wall limit with less than this share of it in CPU time is starved.
const FAIR_CPU_SHARE: f64 = 0.5;

/// A run is done again if we were paused for more than this share of it, and at most this often.
const HARMLESS_PAUSE_SHARE: f64 = 0.02;
const MOST_RESTARTS: usize = 10;

/// Seconds since 1970.
pub fn now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}

/// Runs solvers outside a campaign. It is also what the threads of a campaign share.
pub struct SingleRuns<'a> {
    pub(crate) launcher: Launcher,
    pauses: Pauses,
    pub(crate) verifiers: Vec<Solver>,
    pub(crate) progress: &'a Progress,
}

impl<'a> SingleRuns<'a> {
    pub fn new(verifiers: Vec<Solver>, progress: &'a Progress) -> Result<Self> {
        Ok(SingleRuns { launcher: Launcher::new()?, pauses: Pauses::watch(), verifiers, progress })
    }

    /// Runs `solver` in a new process. The run is not stored.
    pub fn run(&self, solver: &Solver, problem: &Problem, settings: &Settings) -> Result<Run> {
        let settings = Settings { reuse: false, ..settings.clone() };
        Runner::new(self, &settings).run_in_mode(solver, problem)
    }

    /// The text that `solver` gets of `problem`, unless it then refuses a name or the logic.
    pub fn text_for(&self, solver: &Solver, problem: &Problem, settings: &Settings) -> Result<Vec<u8>> {
        let is_adapted = solver.built_in.is_none() && problem.input != Some(Input::Original);
        let edits = match is_adapted {
            true => Runner::new(self, settings).edits(solver, problem, Doubt::Usual)?,
            false => Edits::default(),
        };
        Ok(problem.script.rewritten(&edits.forms, edits.logic.as_deref()).into())
    }

    /// Does `work` until no pause has spoilt its times.
    pub(crate) fn without_pause<T>(&self, mut work: impl FnMut() -> Result<T>) -> Result<T> {
        for _ in 0..MOST_RESTARTS {
            let paused_before = self.pauses.total();
            let started = std::time::Instant::now();
            let result = work()?;
            if self.pauses.total() - paused_before <= started.elapsed().mul_f64(HARMLESS_PAUSE_SHARE) {
                return Ok(result);
            }
        }
        work()
    }
}

/// Runs solvers one after the other, for one thread.
pub(crate) struct Runner<'a> {
    pub(crate) shared: &'a SingleRuns<'a>,
    pub(crate) settings: &'a Settings,
    /// By the solver, and whether the process has `:produce-models` set.
    pub(crate) idle: HashMap<(String, bool), Idle>,
}

/// The result of a run of several queries: the first answer that decides nothing, or else the last answer.
pub(crate) fn result_of(queries: &[QueryRun]) -> Answer {
    let undecided = queries.iter().find(|query| !query.result.is_decided());
    undecided.or(queries.last()).map_or(Answer::Unknown, |query| query.result)
}

impl<'a> Runner<'a> {
    pub(crate) fn new(shared: &'a SingleRuns<'a>, settings: &'a Settings) -> Self {
        Runner { shared, settings, idle: HashMap::default() }
    }

    pub(crate) fn pace(&self) -> Pace {
        if self.settings.mode == Mode::Incremental { Pace::QueryByQuery } else { Pace::AtOnce }
    }

    /// A run for the evidence that the mode of the settings asks for, or else an ordinary one.
    pub(crate) fn run_in_mode(&mut self, solver: &Solver, problem: &Problem) -> Result<Run> {
        evidence::gather(self.settings.mode, self, solver, problem)
            .unwrap_or_else(|| self.run(solver, problem))
    }

    /// A run that was done for its evidence. Its time and its answers count in no table.
    pub(crate) fn untimed(&self, solver: &Solver, problem: &Problem, conversation: &Conversation) -> Run {
        let run = self.measured(solver, conversation, BTreeMap::new());
        Run {
            started: now(),
            input: problem.input.or(Some(Input::Original)),
            is_auto: problem.input.is_none(),
            output: run.output.filter(|_| run.result == Answer::Error),
            queries: Vec::new(),
            ..run
        }
    }

    /// All fields of the run but `formula` and `repetition`. Its mode is incremental or plain.
    pub(crate) fn run(&mut self, solver: &Solver, problem: &Problem) -> Result<Run> {
        let started = now();
        let settings = self.settings;
        let (edits, conversation) = match solver.built_in {
            Some(built_in) => {
                let converse = || built_in.converse(problem, settings, self.shared.progress);
                (Edits::default(), self.shared.without_pause(converse)?)
            }
            None => self.adapt_and_converse(solver, problem, self.terms(problem))?,
        };
        let mut models = BTreeMap::new();
        if settings.wants_models() {
            let text = problem.script.rewritten(&edits.forms, edits.logic.as_deref());
            let solver = &*edits.applied_to(solver);
            let script = Script { solver, text: &text, outline: problem.outline };
            models = self.models(problem, script, &edits, &conversation)?;
        }
        let mut run = self.measured(solver, &conversation, models);
        run.started = started;
        run.edits = edits.text();
        run.input = Some(match problem.input {
            None if !edits.forms.is_empty() || edits.logic.is_some() => Input::Adapted,
            asked => asked.unwrap_or(Input::Original),
        });
        run.is_auto = match problem.input {
            None => true,
            Some(Input::Original) if solver.built_in.is_some() => true,
            Some(Input::Original) => {
                run.result != Answer::Error && self.edits(solver, problem, Doubt::Usual)? == Edits::default()
            }
            Some(_) => false,
        };
        Ok(run)
    }

    /// The terms of a run that is timed.
    fn terms(&self, problem: &Problem) -> Terms<'static> {
        let settings = self.settings;
        let asks_for_model =
            settings.wants_models() && problem.outline.queries < 2 && problem.formula().is_some();
        Terms {
            requests: if asks_for_model { Requests::IfAtHand(GET_MODEL) } else { Requests::None },
            asks_for_statistics: matches!(settings.mode, Mode::Plain | Mode::First | Mode::Incremental),
            last_call: None,
            pace: self.pace(),
            limits: settings.limits(),
            query_limit: settings.query_timeout.filter(|_| settings.mode != Mode::Separate),
            rlimit: settings.rlimit,
        }
    }

    /// Gives `solver` the problem with the edits that it needs, and returns those too.
    pub(crate) fn adapt_and_converse(
        &mut self,
        solver: &Solver,
        problem: &Problem,
        terms: Terms,
    ) -> Result<(Edits, Conversation)> {
        let usual = self.edits(solver, problem, Doubt::Usual)?;
        if problem.input == Some(Input::Original) {
            return self.converse_with_edits(solver, problem, Edits::default(), terms);
        }
        let (edits, conversation) = self.converse_with_edits(solver, problem, usual.clone(), terms)?;
        if conversation.ending() == Some(Answer::Error) && conversation.findings.fault.is_some() {
            let further = self.edits(solver, problem, Doubt::AfterRefusal)?;
            if further != usual {
                let (further, again) = self.converse_with_edits(solver, problem, further, terms)?;
                // Edits that do not help would only hide what the solver says of the author's text.
                if again.ending() != Some(Answer::Error)
                    || again.findings.said.len() > conversation.findings.said.len()
                {
                    return Ok((further, again));
                }
            }
        }
        Ok((edits, conversation))
    }

    /// Gives `solver` the problem with `edits`, and again with a flag if it asks for that.
    fn converse_with_edits(
        &mut self,
        solver: &Solver,
        problem: &Problem,
        mut edits: Edits,
        terms: Terms,
    ) -> Result<(Edits, Conversation)> {
        let text = problem.script.rewritten(&edits.forms, edits.logic.as_deref());
        let script = Script { solver, text: &text, outline: problem.outline };
        let mut conversation = self.converse(script, terms)?;
        if solver.lacks_arrays_flag()
            && conversation.ending() == Some(Answer::Error)
            && conversation.mentions(ARRAYS_FLAG)
        {
            edits.has_arrays_flag = true;
            conversation = self.converse(Script { solver: &edits.applied_to(solver), ..script }, terms)?;
        }
        Ok((edits, conversation))
    }

    /// A run with only its settings.
    pub(crate) fn blank(&self, solver: &Solver) -> Run {
        let limits = self.settings.limits();
        Run {
            run: format!("{:016x}", rand::random::<u64>()),
            solver: solver.name.clone(),
            version: solver.version.clone(),
            program: solver.reported.program.clone(),
            arguments: solver.arguments_text(),
            rlimit: self.settings.rlimit,
            time_limit: Some(limits.seconds),
            cpu_limit: limits.cpu_seconds,
            query_limit: self.settings.query_limit(),
            memory_limit: Some(limits.memory_mib.into()),
            host: Some(gethostname::gethostname().to_string_lossy().into()),
            ..Run::default()
        }
    }

    /// A run with the settings, the answers, the measurements and the output.
    fn measured(
        &self,
        solver: &Solver,
        conversation: &Conversation,
        mut models: BTreeMap<usize, CheckedModel>,
    ) -> Run {
        let Conversation { reply, findings, .. } = conversation;
        let seconds = reply.seconds.min(self.settings.limits().seconds);
        let ending = conversation.ending();
        let answers =
            findings.said.iter().map(|said| (said.answer, said.at)).chain(ending.map(|end| (end, seconds)));
        let mut queries: Vec<QueryRun> = Vec::new();
        let mut asked_at = 0.0;
        for (position, (result, at)) in answers.enumerate() {
            let model_check = models.get(&position).and_then(|evidence| evidence.validity);
            let seconds = (at - asked_at).clamp(0.0, self.settings.query_limit().unwrap_or(f64::INFINITY));
            queries.push(QueryRun {
                query: position as i64 + 1,
                result,
                seconds,
                model_check,
                ..QueryRun::default()
            });
            asked_at = at;
        }
        let last = queries.last().map(|last| last.result);
        let result =
            last.filter(|last| !last.is_decided() && *last != Answer::Unknown).unwrap_or(result_of(&queries));
        let is_starved = ending == Some(Answer::Timeout)
            && reply.end == End::Timeout
            && reply.cpu_seconds.is_some_and(|cpu| cpu < FAIR_CPU_SHARE * seconds);
        let mode = if self.pace() == Pace::QueryByQuery { Mode::Incremental } else { Mode::Plain };
        let has_sat = queries.iter().any(|query| query.result == Answer::Sat);
        let why_unchecked = models.values().find_map(|evidence| evidence.why_unchecked.clone());
        let model_check = models.values().filter_map(|evidence| evidence.validity).max();
        let only_model = models.remove(&0).filter(|_| conversation.queries == 1).unwrap_or_default();
        let mut run = Run {
            mode,
            result,
            query_count: Some(conversation.queries as i64),
            seconds: Some(seconds),
            cpu_seconds: reply.cpu_seconds,
            peak_memory: reply.peak_memory.map(|bytes| bytes as i64),
            starved: is_starved,
            signal: reply.signal().map(i64::from),
            output: Some(match self.settings.keeps_whole_output {
                true => whole_output(conversation),
                false => kept_output(conversation, result, only_model.text.as_deref()),
            }),
            refusals: (!findings.refusals.is_empty())
                .then(|| Vec::from_iter(findings.refusals.clone()).join("\n")),
            stats: statistics::of(solver, conversation),
            input_sha256: conversation.digest.clone(),
            checks_models: self.settings.wants_models() || !has_sat,
            model: only_model.text,
            model_checker: only_model.checker,
            model_check,
            why_unchecked,
            ..self.blank(solver)
        };
        if run.lists_queries() {
            run.queries = queries;
        }
        run
    }
}
