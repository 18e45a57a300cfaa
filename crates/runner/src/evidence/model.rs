//! Gets the model of each sat answer, and checks it. None of that is timed.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use results::{Answer, ModelValidity, Models};
use smtlib::adapt::name_after;
use smtlib::script::{self, Outline};
use smtlib::{Dialect, Formula, Model, ModelCheck};

use crate::options::ProcessLimits;
use crate::reply::{Conversation, Pace};
use crate::script::{Edits, Feed, Recipe, Request, Requests, queries_alone};
use crate::session::{Asking, Script, Session};
use crate::{Problem, Result, Solver};

pub(crate) const GET_MODEL: Request = Request { option: Some(":produce-models"), command: "(get-model)" };

fn missing(why: String) -> Models {
    Models { why_unchecked: Some(why), ..Models::default() }
}

fn undecided(why: String) -> Models {
    Models { check: Some(ModelValidity::Undecided), ..missing(why) }
}

fn decided(validity: ModelValidity, checker: &str) -> Models {
    Models { check: Some(validity), checker: Some(checker.into()), ..Models::default() }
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

/// For the position of each query that `timed` answers with sat. Models that are not at hand there come from a
/// second run, which sets `:produce-models`.
pub(super) fn models(
    session: &mut Session,
    problem: &Problem,
    script: Script,
    edits: &Edits,
    timed: &Conversation,
) -> Result<BTreeMap<usize, Models>> {
    let said = timed.findings.said.iter().enumerate();
    let mut lacking: BTreeSet<usize> =
        said.filter(|(_, said)| said.answer == Answer::Sat).map(|(position, _)| position).collect();
    let for_each = |lacking: BTreeSet<usize>, why: String| {
        lacking.into_iter().map(move |position| (position, missing(why.clone())))
    };
    let Some(formula) = problem.formula().filter(|_| !lacking.is_empty()) else {
        return Ok(for_each(lacking, "we cannot read the file".into()).collect());
    };
    let limits = session.options.limits();
    let mut checker = Checker {
        solver: script.solver,
        edits,
        query_alone: queries_alone(formula),
        keeps_text: timed.queries == 1,
        time_left: Duration::from_secs_f64(limits.seconds),
    };
    let mut found = BTreeMap::new();
    if timed.queries == 1 || script.solver.built_in.is_some() {
        check_all(session, &mut checker, timed, &mut lacking, &mut found)?;
    }
    if let Some(opaque) = &formula.opaque {
        let why = "the script has a command that we do not understand";
        found.extend(for_each(lacking.split_off(&opaque.queries_before), why.into()));
    }
    if !lacking.is_empty() && script.solver.built_in.is_none() {
        let pace = if session.pace() == Pace::QueryByQuery { Pace::QueryByQuery } else { Pace::AtOnce };
        let asking = Asking {
            requests: Requests::Of(GET_MODEL, &lacking),
            pace,
            rlimit: session.options.rlimit,
            ..Asking::within(limits)
        };
        let second = session.converse(script, asking)?;
        check_all(session, &mut checker, &second, &mut lacking, &mut found)?;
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
    session: &mut Session,
    checker: &mut Checker<impl Fn(usize) -> Formula>,
    conversation: &Conversation,
    lacking: &mut BTreeSet<usize>,
    found: &mut BTreeMap<usize, Models>,
) -> Result<()> {
    for (position, said) in conversation.findings.said.iter().enumerate() {
        let reply = after_errors(conversation.sequel(said));
        if said.answer != Answer::Sat || !lacking.contains(&position) || script::is_blank(reply) {
            continue;
        }
        let started = Instant::now();
        if let Some(evidence) = read_and_check(session, checker, position, reply)? {
            lacking.remove(&position);
            found.insert(position, evidence);
        }
        checker.time_left = checker.time_left.saturating_sub(started.elapsed());
    }
    Ok(())
}

fn read_and_check(
    session: &mut Session,
    checker: &Checker<impl Fn(usize) -> Formula>,
    position: usize,
    reply: &[u8],
) -> Result<Option<Models>> {
    session.runner.progress.go_on()?;
    if checker.time_left.is_zero() {
        return Ok(Some(undecided("the checks of the script took longer than the time limit".into())));
    }
    let query = (checker.query_alone)(position);
    let dialect =
        if reply.contains(&b'\\') { session.dialect_of(checker.solver)? } else { Dialect::Standard };
    let name = |symbol| name_after(&query.symbol(symbol).name, &checker.edits.forms).into_owned();
    let Some((model, length)) = Model::read(reply, &query, name, dialect) else { return Ok(None) };
    let text = checker.keeps_text.then(|| String::from_utf8_lossy(reply[..length].trim_ascii()).into());
    Ok(Some(Models { text, ..check(session, checker.solver, &model, checker.time_left)? }))
}

/// Asks the evaluator, and where that cannot tell, a second solver. That one can only confirm a model: its unsat
/// may be a fault of its own, or stem from how we have read the model.
fn check(session: &mut Session, solver: &Solver, model: &Model, time_left: Duration) -> Result<Models> {
    let why = match model.check() {
        ModelCheck::Valid => return Ok(decided(ModelValidity::Valid, Models::EVALUATOR)),
        ModelCheck::Invalid => return Ok(decided(ModelValidity::Invalid, Models::EVALUATOR)),
        ModelCheck::Uncheckable(why) => return Ok(undecided(why.into())),
        ModelCheck::Open(why) => why,
    };
    let runner = session.runner;
    let others: Vec<&Solver> =
        runner.verifiers.iter().filter(|other| !other.has_program_of(solver)).collect();
    if others.is_empty() {
        return Ok(undecided(format!("{why}, and no second solver is chosen or among `verifiers`")));
    }
    if let Some(text) = model.script() {
        let problem = Problem::of_printing(&text);
        let limits = ProcessLimits { seconds: time_left.as_secs_f64(), ..session.options.limits() };
        for verifier in others {
            if session.adapt_and_converse(verifier, &problem, Asking::within(limits))?.1.first_answer()
                == Answer::Sat
            {
                return Ok(decided(ModelValidity::Valid, &verifier.name));
            }
        }
    }
    Ok(undecided(format!("{why}, and no second solver confirmed the model")))
}

/// `script` as a file that asks for the model of its last query, for a person to give to a solver.
pub fn asking_for_last_model(script: &[u8]) -> Vec<u8> {
    let outline = Outline::of(script);
    let last = BTreeSet::from([outline.queries.saturating_sub(1)]);
    let recipe =
        Recipe { requests: Requests::Of(GET_MODEL, &last), joins_info_lines: true, ..Default::default() };
    Feed::of(script, outline, recipe).text
}
