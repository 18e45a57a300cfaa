//! Gets the model of each sat answer, and checks it. None of that is timed.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use results::{Answer, ModelValidity, Run};
use smtlib::adapt::name_after;
use smtlib::script::{self, Outline};
use smtlib::{Dialect, Formula, Model, ModelCheck};

use crate::conversation::{Conversation, Script, Terms};
use crate::feed::{Request, Requests};
use crate::probes::Edits;
use crate::problem::queries_alone;
use crate::process::Limits;
use crate::run::Runner;
use crate::transcript::Pace;
use crate::{Problem, Result, Solver};

pub(crate) const GET_MODEL: Request = Request { option: ":produce-models", command: "(get-model)" };

/// What is known of the model of one sat answer.
#[derive(Debug, Clone, Default)]
pub(crate) struct CheckedModel {
    /// As the solver printed it. Only that of a script with one query is kept.
    pub(crate) text: Option<String>,
    /// `None` without a model.
    pub(crate) validity: Option<ModelValidity>,
    pub(crate) checker: Option<String>,
    pub(crate) why_unchecked: Option<String>,
}

impl CheckedModel {
    fn missing(why: String) -> CheckedModel {
        CheckedModel { why_unchecked: Some(why), ..CheckedModel::default() }
    }

    fn undecided(why: String) -> CheckedModel {
        CheckedModel { validity: Some(ModelValidity::Undecided), ..CheckedModel::missing(why) }
    }

    fn decided(validity: ModelValidity, checker: &str) -> CheckedModel {
        CheckedModel { validity: Some(validity), checker: Some(checker.into()), ..CheckedModel::default() }
    }
}

/// `reply` after the errors at its start.
pub(super) fn after_errors(mut reply: &[u8]) -> &[u8] {
    while reply.trim_ascii_start().starts_with(b"(error") {
        let Some((_, error)) = script::commands(reply).next() else { return b"" };
        reply = &reply[error.end..];
    }
    reply
}

/// Reads and checks the models of one run.
struct Checker<'a, F> {
    solver: &'a Solver,
    edits: &'a Edits,
    query_alone: F,
    keeps_text: bool,
    /// What is left of the time for all checks together.
    time_left: Duration,
}

impl Runner<'_> {
    /// For the position of each query that `timed` answers with sat. Models that are not at hand there come from a
    /// second run, which sets `:produce-models`.
    pub(crate) fn models(
        &mut self,
        problem: &Problem,
        script: Script,
        edits: &Edits,
        timed: &Conversation,
    ) -> Result<BTreeMap<usize, CheckedModel>> {
        let said = timed.findings.said.iter().enumerate();
        let mut lacking: BTreeSet<usize> =
            said.filter(|(_, said)| said.answer == Answer::Sat).map(|(position, _)| position).collect();
        let for_each = |lacking: BTreeSet<usize>, why: String| {
            lacking.into_iter().map(move |position| (position, CheckedModel::missing(why.clone())))
        };
        let Some(formula) = problem.formula().filter(|_| !lacking.is_empty()) else {
            return Ok(for_each(lacking, "we cannot read the file".into()).collect());
        };
        let limits = self.settings.limits();
        let mut checker = Checker {
            solver: script.solver,
            edits,
            query_alone: queries_alone(formula),
            keeps_text: timed.queries == 1,
            time_left: Duration::from_secs_f64(limits.seconds),
        };
        let mut found = BTreeMap::new();
        if timed.queries == 1 || script.solver.built_in.is_some() {
            self.check_all(&mut checker, timed, &mut lacking, &mut found)?;
        }
        if let Some(opaque) = &formula.opaque {
            let why = "the script has a command that we do not understand";
            found.extend(for_each(lacking.split_off(&opaque.queries_before), why.into()));
        }
        if !lacking.is_empty() && script.solver.built_in.is_none() {
            let pace = if self.pace() == Pace::QueryByQuery { Pace::QueryByQuery } else { Pace::AtOnce };
            let terms = Terms {
                requests: Requests::Of(GET_MODEL, &lacking),
                pace,
                rlimit: self.settings.rlimit,
                ..Terms::within(limits)
            };
            let second = self.converse(script, terms)?;
            self.check_all(&mut checker, &second, &mut lacking, &mut found)?;
            let unanswered = lacking.split_off(&second.findings.said.len());
            if second.ending() == Some(Answer::Timeout) {
                let why = format!("{} ran out of time when it was asked for a model", script.solver.name);
                found.extend(for_each(unanswered, why));
            } else {
                lacking.extend(unanswered);
            }
        }
        found.extend(for_each(lacking, format!("{} gave no model that we can read", script.solver.name)));
        Ok(found)
    }

    /// Moves each query for which `conversation` has a model from `lacking` to `found`.
    fn check_all(
        &mut self,
        checker: &mut Checker<impl Fn(usize) -> Formula>,
        conversation: &Conversation,
        lacking: &mut BTreeSet<usize>,
        found: &mut BTreeMap<usize, CheckedModel>,
    ) -> Result<()> {
        for (position, said) in conversation.findings.said.iter().enumerate() {
            let reply = after_errors(conversation.sequel(said));
            if said.answer != Answer::Sat || !lacking.contains(&position) || script::is_blank(reply) {
                continue;
            }
            let started = Instant::now();
            if let Some(evidence) = self.read_and_check(checker, position, reply)? {
                lacking.remove(&position);
                found.insert(position, evidence);
            }
            checker.time_left = checker.time_left.saturating_sub(started.elapsed());
        }
        Ok(())
    }

    fn read_and_check(
        &mut self,
        checker: &Checker<impl Fn(usize) -> Formula>,
        position: usize,
        reply: &[u8],
    ) -> Result<Option<CheckedModel>> {
        self.shared.progress.go_on()?;
        if checker.time_left.is_zero() {
            return Ok(Some(CheckedModel::undecided(
                "the checks of the script took longer than the time limit".into(),
            )));
        }
        let query = (checker.query_alone)(position);
        let dialect =
            if reply.contains(&b'\\') { self.dialect_of(checker.solver)? } else { Dialect::Standard };
        let name = |symbol| name_after(&query.symbol(symbol).name, &checker.edits.forms).into_owned();
        let Some((model, length)) = Model::read(reply, &query, name, dialect) else { return Ok(None) };
        let text = checker.keeps_text.then(|| String::from_utf8_lossy(reply[..length].trim_ascii()).into());
        Ok(Some(CheckedModel { text, ..self.check(checker.solver, &model, checker.time_left)? }))
    }

    /// Asks the evaluator, and where that cannot tell, a second solver. That one can only confirm a model: its unsat
    /// may be a fault of its own, or stem from how we have read the model.
    fn check(&mut self, solver: &Solver, model: &Model, time_left: Duration) -> Result<CheckedModel> {
        let why = match model.check() {
            ModelCheck::Valid => return Ok(CheckedModel::decided(ModelValidity::Valid, Run::EVALUATOR)),
            ModelCheck::Invalid => return Ok(CheckedModel::decided(ModelValidity::Invalid, Run::EVALUATOR)),
            ModelCheck::Uncheckable(why) => return Ok(CheckedModel::undecided(why.into())),
            ModelCheck::Open(why) => why,
        };
        let shared = self.shared;
        let others: Vec<&Solver> =
            shared.verifiers.iter().filter(|other| other.version != solver.version).collect();
        if others.is_empty() {
            return Ok(CheckedModel::undecided(format!(
                "{why}, and no second solver is chosen or among `verifiers`"
            )));
        }
        if let Some(text) = model.script() {
            let problem = Problem::of_printing(&text);
            let limits = Limits { seconds: time_left.as_secs_f64(), ..self.settings.limits() };
            for verifier in others {
                if self.adapt_and_converse(verifier, &problem, Terms::within(limits))?.1.first_answer()
                    == Answer::Sat
                {
                    return Ok(CheckedModel::decided(ModelValidity::Valid, &verifier.name));
                }
            }
        }
        Ok(CheckedModel::undecided(format!("{why}, and no second solver confirmed the model")))
    }
}

/// `script` as a file that asks for the model of its last query, for a person to give to a solver.
pub fn asking_for_last_model(script: &[u8]) -> Vec<u8> {
    let outline = Outline::of(script);
    let last = BTreeSet::from([outline.queries.saturating_sub(1)]);
    let recipe = crate::feed::Recipe {
        requests: Requests::Of(GET_MODEL, &last),
        joins_info_lines: true,
        ..Default::default()
    };
    crate::feed::Feed::of(script, outline, recipe).text
}
