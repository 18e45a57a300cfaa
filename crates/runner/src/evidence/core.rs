//! The assertions that a solver needs for an unsat answer, checked by a solver of another family.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use foldhash::HashMap;
use results::{Answer, CoreCheck, CoreMember, Mode, Run};
use smtlib::script::{self, Layout};

use super::Kind;
use super::model::after_errors;
use crate::conversation::{Conversation, Terms};
use crate::feed::{Request, Requests};
use crate::probes::Edits;
use crate::run::Runner;
use crate::{Problem, Result, Settings, Solver};

pub(super) const KIND: Kind = Kind {
    mode: Mode::Core,
    refusal: |solver| solver.built_in.map(|_| "is built in, and gives no cores"),
    gather,
};

const GET_CORE: Request = Request { option: ":produce-unsat-cores", command: "(get-unsat-core)" };

/// The checks of all cores of one script may take this many times the limit of a run.
const TIME_FOR_CHECKS: f64 = 3.0;

fn name_for(premise: usize) -> String {
    format!("smtquery-premise-{premise}")
}

/// For the position of each query that has a core, its premises.
pub(crate) type Cores = BTreeMap<usize, BTreeSet<usize>>;

/// The cores in what a solver has said. One with a name that we do not know is none.
fn read(conversation: &Conversation, layout: &Layout, edits: &Edits) -> Cores {
    let mut by_name: HashMap<Vec<u8>, Vec<usize>> = HashMap::default();
    for (position, premise) in layout.premises.iter().enumerate() {
        let own =
            premise.name.filter(|_| premise.assertion.is_some()).and_then(|name| str::from_utf8(name).ok());
        let name = own
            .map_or_else(|| name_for(position), |name| smtlib::adapt::name_after(name, &edits.forms).into());
        by_name.entry(name.into()).or_default().push(position);
    }
    let core = |query: usize, reply: &[u8]| {
        let (_, list) = script::commands(reply).next()?;
        let mut core = BTreeSet::new();
        for name in script::elements(reply, list) {
            match &by_name.get(script::without_bars(&reply[name]))?[..] {
                [only] => _ = core.insert(*only),
                // A name may be given again once its scope has ended.
                several => {
                    core.extend(layout.premises_at(query).into_iter().filter(|live| several.contains(live)))
                }
            }
        }
        Some((query, core))
    };
    let unsat =
        conversation.findings.said.iter().enumerate().filter(|(_, said)| said.answer == Answer::Unsat);
    unsat.filter_map(|(query, said)| core(query, after_errors(conversation.sequel(said)))).collect()
}

impl Runner<'_> {
    /// `layout` is that of `problem`.
    pub(crate) fn cores(
        &mut self,
        solver: &Solver,
        problem: &Problem,
        layout: &Layout,
    ) -> Result<(Conversation, Cores)> {
        let named = problem.with_text(&layout.with_names(name_for));
        let plain = Terms { rlimit: self.settings.rlimit, ..Terms::within(self.settings.limits()) };
        let all: BTreeSet<usize> = (0..layout.query_count()).collect();
        let mut asked = self.adapt_and_converse(
            solver,
            &named,
            Terms { requests: Requests::Of(GET_CORE, &all), ..plain },
        )?;
        let last = asked.1.findings.said.last().map(|said| said.answer);
        // Some solvers give up when they are asked for the core of a query that is not unsat.
        if asked.1.ending() == Some(Answer::Error) && last.is_some_and(|answer| answer != Answer::Unsat) {
            let answers = self.adapt_and_converse(solver, problem, plain)?.1.findings.said;
            let unsat = all
                .into_iter()
                .filter(|&query| answers.get(query).is_some_and(|said| said.answer == Answer::Unsat))
                .collect();
            asked = self.adapt_and_converse(
                solver,
                &named,
                Terms { requests: Requests::Of(GET_CORE, &unsat), ..plain },
            )?;
        }
        let (edits, conversation) = asked;
        let cores = read(&conversation, layout, &edits);
        Ok((conversation, cores))
    }

    /// What the first solver of another family than `solver` says that decides `core`, with its name.
    pub(crate) fn check_core(
        &self,
        solver: &Solver,
        core: &Problem,
        seconds: f64,
    ) -> Result<(CoreCheck, Option<String>)> {
        let settings =
            Settings { timeout: Some(seconds), memory: self.settings.memory, ..Settings::default() };
        for checker in self.shared.verifiers.iter().filter(|other| !other.is_related_to(solver)) {
            let run = Runner::new(self.shared, &settings).run(checker, core)?;
            if run.result == Answer::Unsat {
                return Ok((CoreCheck::Confirmed, Some(run.solver)));
            } else if run.has_valid_model() {
                return Ok((CoreCheck::Refuted, Some(run.solver)));
            }
        }
        Ok((CoreCheck::Unchecked, None))
    }
}

fn gather(runner: &mut Runner, solver: &Solver, problem: &Problem) -> Result<Run> {
    let layout = Layout::of(problem.script.text());
    let (conversation, cores) = runner.cores(solver, problem, &layout)?;
    let mut run = runner.untimed(solver, problem, &conversation);
    let limit = runner.settings.time_limit();
    let started = Instant::now();
    for (query, core) in cores {
        let seconds = limit.min(TIME_FOR_CHECKS * limit - started.elapsed().as_secs_f64());
        // A command that we do not understand may be what makes a script unsat, so a part of it shows nothing.
        let (core_check, checker) = match seconds > 0.0 && !problem.outline.has_unknown_commands {
            true => runner.check_core(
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
        run.cores.extend(core.iter().map(|&premise| &layout.premises[premise]).map(|premise| CoreMember {
            assertion: premise.assertion,
            line: Some(premise.line),
            assertion_name: premise.name.map(|name| String::from_utf8_lossy(name).into()),
            ..empty.clone()
        }));
        run.cores.extend(core.is_empty().then_some(empty));
    }
    Ok(run)
}
