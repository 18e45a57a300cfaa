//! The assertions that a solver needs for an unsat answer, checked by a solver of another family.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use foldhash::HashMap;
use results::{Answer, CoreCheck, CoreMember, Purpose};
use smtlib::script::{self, Layout};
use smtlib::{Formula, NodeId};

use super::model::after_errors;
use crate::evidence::{Draft, measure};
use crate::reply::Conversation;
use crate::script::{Edits, Request, Requests};
use crate::session::{Asking, Session};
use crate::{Problem, Result, RunOptions, Runner, Solver, Source, Trial};

const GET_CORE: Request = Request { option: Some(":produce-unsat-cores"), command: "(get-unsat-core)" };

/// The checks of all cores of one script may take this many times the limit of a run.
const TIME_FOR_CHECKS: f64 = 3.0;

fn name_for(premise: usize) -> String {
    format!("smtquery-premise-{premise}")
}

/// For the position of each query that has a core, its premises.
pub type Cores = BTreeMap<usize, BTreeSet<usize>>;

/// What the names in a core stand for. cvc5 knows a term by the first name that it got, so a premise may come back
/// under the name of an equal one, or under one that its author gave it or an equal subterm.
struct Names {
    /// The premise that we have given each name.
    ours: HashMap<String, usize>,
    /// The terms of each name, as the solver spells it. A name may be given again once its scope has ended.
    terms: HashMap<String, Vec<NodeId>>,
}

impl Names {
    /// `named` is the script that the solver got, before its `edits`.
    fn of(named: &Problem, premises: usize, edits: &Edits) -> Names {
        let mut terms: HashMap<String, Vec<NodeId>> = HashMap::default();
        for (name, term) in named.formula().into_iter().flat_map(Formula::named_terms) {
            terms.entry(smtlib::adapt::name_after(name, &edits.forms).into()).or_default().push(term);
        }
        Names { ours: (0..premises).map(|premise| (name_for(premise), premise)).collect(), terms }
    }

    /// Those of the `live` premises, which are sorted, that a solver means by `name`.
    fn premises(&self, name: &str, live: &[usize]) -> Vec<usize> {
        if let Some(&premise) = self.ours.get(name).filter(|premise| live.binary_search(premise).is_ok()) {
            return vec![premise];
        }
        let first_that_asserts = |term: &NodeId| {
            let asserts_it =
                |premise: &usize| self.terms.get(&name_for(*premise)).is_some_and(|terms| terms[0] == *term);
            live.iter().copied().find(asserts_it)
        };
        self.terms.get(name).into_iter().flatten().filter_map(first_that_asserts).collect()
    }
}

/// The cores in what a solver has said. One with a name that we do not know is none.
fn read(conversation: &Conversation, layout: &Layout, names: &Names) -> Cores {
    let core = |query: usize, reply: &[u8]| {
        let (_, list) = script::commands(reply).next()?;
        let live = layout.premises_at(query);
        let mut core = BTreeSet::new();
        for name in script::elements(reply, list) {
            let premises =
                names.premises(&String::from_utf8_lossy(script::without_bars(&reply[name])), &live);
            premises.first()?;
            core.extend(premises);
        }
        Some((query, core))
    };
    let unsat =
        conversation.findings.said.iter().enumerate().filter(|(_, said)| said.answer == Answer::Unsat);
    unsat.filter_map(|(query, said)| core(query, after_errors(conversation.sequel(said)))).collect()
}

/// `layout` is that of `problem`.
pub(super) fn cores(
    session: &mut Session,
    solver: &Solver,
    problem: &Problem,
    layout: &Layout,
) -> Result<(Conversation, Cores)> {
    let named = problem.with_text(&layout.with_names(name_for));
    let plain = Asking { rlimit: session.options.rlimit, ..Asking::within(session.options.limits()) };
    let all: BTreeSet<usize> = (0..layout.query_count()).collect();
    let mut asked = session.adapt_and_converse(
        solver,
        &named,
        Asking { requests: Requests::Of(GET_CORE, &all), ..plain },
    )?;
    let last = asked.1.findings.said.last().map(|said| said.answer);
    // Some solvers give up when they are asked for the core of a query that is not unsat.
    if asked.1.ending() == Some(Answer::Error) && last.is_some_and(|answer| answer != Answer::Unsat) {
        let answers = session.adapt_and_converse(solver, problem, plain)?.1.findings.said;
        let unsat = all
            .into_iter()
            .filter(|&query| answers.get(query).is_some_and(|said| said.answer == Answer::Unsat))
            .collect();
        asked = session.adapt_and_converse(
            solver,
            &named,
            Asking { requests: Requests::Of(GET_CORE, &unsat), ..plain },
        )?;
    }
    let (edits, conversation) = asked;
    let cores = read(&conversation, layout, &Names::of(&named, layout.premises.len(), &edits));
    Ok((conversation, cores))
}

impl Runner<'_> {
    /// The cores that `solver` gives on `source`, or in its `trial`. They are not checked, and may not prove alone.
    pub fn cores(
        &self,
        solver: &Solver,
        source: &Source,
        trial: Option<usize>,
        options: &RunOptions,
    ) -> Result<Cores> {
        let options = options.for_purpose(Purpose::Core);
        let trial = Trial::or_plain(trial, solver, source, &options)?;
        let layout = Layout::of(trial.problem.script.text());
        let (_, mut cores) =
            cores(&mut Session::new(self, &options), &trial.solver, &trial.problem, &layout)?;
        let premises = Layout::of(&source.content).premises;
        let order = trial.order(&source.content, premises.iter().map(|premise| premise.term.start));
        for core in cores.values_mut() {
            *core = core.iter().map(|&premise| order.get(premise).copied().unwrap_or(premise)).collect();
        }
        Ok(cores)
    }
}

/// What the first solver of another family than `solver` says that decides `core`, with its name.
pub(super) fn check_core(
    session: &Session,
    solver: &Solver,
    core: &Problem,
    seconds: f64,
) -> Result<(CoreCheck, Option<String>)> {
    let options =
        RunOptions { timeout: Some(seconds), memory: session.options.memory, ..RunOptions::default() };
    for checker in session.runner.verifiers.iter().filter(|other| !other.is_related_to(solver)) {
        let run = measure(&mut Session::new(session.runner, &options), checker, core)?.run;
        if run.result == Answer::Unsat {
            return Ok((CoreCheck::Confirmed, Some(run.solver)));
        } else if run.has_valid_model() {
            return Ok((CoreCheck::Refuted, Some(run.solver)));
        }
    }
    Ok((CoreCheck::Unchecked, None))
}

pub(super) fn gather(session: &mut Session, solver: &Solver, problem: &Problem) -> Result<Draft> {
    let layout = Layout::of(problem.script.text());
    let (conversation, cores) = cores(session, solver, problem, &layout)?;
    let mut draft = Draft::untimed(session.options, solver, problem, &conversation);
    let limit = session.options.time_limit();
    let started = Instant::now();
    for (query, core) in cores {
        let seconds = limit.min(TIME_FOR_CHECKS * limit - started.elapsed().as_secs_f64());
        // A command that we do not understand may be what makes a script unsat, so a part of it shows nothing.
        let (core_check, checker) = match seconds > 0.0 && !problem.outline.has_unknown_commands {
            true => check_core(
                session,
                solver,
                &problem.with_text(&layout.alone(query, |premise| core.contains(&premise))),
                seconds,
            )?,
            false => (CoreCheck::Unchecked, None),
        };
        let empty = CoreMember {
            query: query as i64 + 1,
            assertion: None,
            line: None,
            assertion_name: None,
            core_check,
            checker,
        };
        draft.run.evidence.cores.extend(core.iter().map(|&premise| &layout.premises[premise]).map(
            |premise| CoreMember {
                assertion: premise.assertion,
                line: Some(premise.line),
                assertion_name: premise.name.map(|name| String::from_utf8_lossy(name).into()),
                ..empty.clone()
            },
        ));
        draft.run.evidence.cores.extend(core.is_empty().then_some(empty));
    }
    Ok(draft)
}
