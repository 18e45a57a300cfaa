//! What a solver takes. Each version is asked once, with a tiny script, and the store keeps what it said.

use results::Answer;
use smtlib::adapt::Form;
use smtlib::script::Outline;
use smtlib::{Dialect, Logic, Needs};

use crate::options::ProcessLimits;
use crate::process::{End, Reply, UntilExit};
use crate::reply::marker_in;
use crate::script::{Edits, MARKER, Recipe};
use crate::session::{Asking, Script, Session};
use crate::solver::Replies;
use crate::{Problem, Result, Solver};

/// A probe has the time limit of a run, but no less and no more seconds than these.
const LEAST_SECONDS: f64 = 5.0;
const MOST_SECONDS: f64 = 30.0;

/// How much is asked before a script is adapted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Doubt {
    /// Only about what solvers often refuse or misread.
    Usual,
    /// The solver has refused the script, so also about its names and its logic.
    AfterRefusal,
}

/// Makes `change` to `replies`, and to the store unless `reply` may be an accident, such as a missing library.
fn remember(solver: &Solver, replies: &mut Replies, reply: &Reply, change: impl Fn(&mut Replies)) {
    change(replies);
    replies.is_mute |= reply.end == End::Timeout;
    if matches!(reply.end, End::Exited(_)) && reply.signal().is_none() && !reply.stdout.is_empty() {
        solver.replies.store(change);
    }
}

impl Session<'_> {
    fn probe_limits(&self) -> ProcessLimits {
        let limits = self.options.limits();
        ProcessLimits {
            seconds: limits.seconds.clamp(LEAST_SECONDS, MOST_SECONDS),
            cpu_seconds: None,
            memory_mib: u32::MAX,
        }
    }

    pub(crate) fn echoes(&self, solver: &Solver) -> Result<bool> {
        let mut replies = solver.replies.known.lock();
        if let Some(known) = replies.echoes.or(replies.is_mute.then_some(false)) {
            return Ok(known);
        }
        let question = format!("(echo \"{MARKER}0\")\n(set-logic QF_BV)\n(echo \"{MARKER}1\")\n");
        let reply = self.runner.launcher.run(
            &solver.binary,
            &solver.all_arguments(None, false),
            question.as_bytes(),
            &mut UntilExit,
            self.probe_limits(),
            self.runner.progress,
        )?;
        let echoes = reply.stdout.split(|&byte| byte == b'\n').filter_map(marker_in).eq(["0", "1"]);
        remember(solver, &mut replies, &reply, |replies| replies.echoes = Some(echoes));
        Ok(echoes)
    }

    /// The answer of `solver` to the tiny script `question`. After an error it is an error.
    fn ask(&self, solver: &Solver, question: &str) -> Result<Answer> {
        let key = hex::encode(&files::sha256(question.as_bytes())[..8]);
        let mut replies = solver.replies.known.lock();
        if let Some(known) = replies.answers.get(&key).copied().or(replies.is_mute.then_some(Answer::Timeout))
        {
            return Ok(known);
        }
        let script = Script { solver, text: question.as_bytes(), outline: Outline::of(question.as_bytes()) };
        let conversation = self.send(script, Recipe::default(), Asking::within(self.probe_limits()))?;
        // z3 says `unsupported` to a logic that it does not know, and goes on rightly.
        let has_error =
            conversation.findings.complaints.iter().any(|complaint| complaint.text != "unsupported");
        let answer = if has_error { Answer::Error } else { conversation.first_answer() };
        remember(solver, &mut replies, &conversation.reply, |replies| {
            _ = replies.answers.insert(key.clone(), answer)
        });
        Ok(answer)
    }

    /// The right answer to each question is unsat. A solver that gives up has at least read it.
    fn needs_rewriting(&self, solver: &Solver, form: &Form) -> Result<bool> {
        Ok(match self.ask(solver, &form.question())? {
            Answer::Unsat => false,
            _ if form.is_misread_silently() => true,
            Answer::Sat | Answer::Error => {
                matches!(self.ask(solver, &form.rewritten_question())?, Answer::Unsat | Answer::Unknown)
            }
            Answer::Unknown | Answer::Timeout | Answer::Memout => false,
        })
    }

    /// The logic that `solver` needs in place of the one that `problem` states, or of none.
    fn other_logic(&self, solver: &Solver, problem: &Problem, doubt: Doubt) -> Result<Option<String>> {
        let Some(formula) = problem.formula() else { return Ok(None) };
        let needs = Needs::of_file(formula);
        let logic = Logic::stated_in(&formula.header);
        if doubt == Doubt::Usual && !needs.may_exceed(logic) {
            return Ok(None);
        }
        let doubted = (doubt == Doubt::Usual).then_some(logic);
        if self.ask(solver, &needs.sample(formula.header.logic(), doubted))? != Answer::Error {
            return Ok(None);
        }
        for candidate in [needs.logic_for_solvers(), "ALL".into()] {
            let answer = self.ask(solver, &needs.sample(Some(&candidate), None))?;
            if matches!(answer, Answer::Sat | Answer::Unsat | Answer::Unknown) {
                return Ok(Some(candidate));
            }
        }
        Ok(None)
    }

    /// What `solver` would refuse or misread in `problem`, and takes once it is rewritten.
    pub(crate) fn edits(&self, solver: &Solver, problem: &Problem, doubt: Doubt) -> Result<Edits> {
        let mut edits = Edits { logic: self.other_logic(solver, problem, doubt)?, ..Edits::default() };
        for form in &problem.script.forms {
            let is_doubted = doubt == Doubt::AfterRefusal || !form.is_seldom_refused();
            if is_doubted && self.needs_rewriting(solver, &form.under(edits.logic.as_deref()))? {
                edits.forms.insert(form.clone());
            }
        }
        Ok(edits)
    }

    /// How `solver` writes literals. It writes them as it reads them.
    pub(crate) fn dialect_of(&self, solver: &Solver) -> Result<Dialect> {
        let is_legacy = solver.built_in.is_none()
            && self.ask(solver, &Form::UnicodeEscape.question())? != Answer::Unsat
            && self.ask(solver, &Form::OldEscape.question())? == Answer::Unsat;
        Ok(if is_legacy { Dialect::Legacy } else { Dialect::Standard })
    }
}
