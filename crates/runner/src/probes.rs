//! What a solver takes. Each version is asked once, with a tiny script, and the store keeps what it said.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use results::Answer;
use serde::{Deserialize, Serialize};
use smtlib::adapt::Form;
use smtlib::script::Outline;
use smtlib::{Dialect, Logic, Needs};

use crate::conversation::{Script, Terms};
use crate::feed::{MARKER, Recipe};
use crate::process::{End, Limits, Reply, UntilExit};
use crate::run::Runner;
use crate::solver::ARRAYS_FLAG;
use crate::transcript::marker_in;
use crate::{Problem, Result, Solver};

/// A probe has the time limit of a run, but no less and no more seconds than these.
const LEAST_SECONDS: f64 = 5.0;
const MOST_SECONDS: f64 = 30.0;

/// What one version of a solver, with its arguments, has said.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Replies {
    echoes: Option<bool>,
    /// By the start of the SHA-256 of the question.
    answers: BTreeMap<String, Answer>,
    /// It has let a probe run out of time, and is asked no more.
    #[serde(skip)]
    is_mute: bool,
}

/// The replies of one solver, and their place in the store.
#[derive(Debug, Default)]
pub(crate) struct Probes {
    file: PathBuf,
    solver: String,
    replies: Mutex<Replies>,
}

fn stored(file: &Path) -> BTreeMap<String, Replies> {
    std::fs::read(file).ok().and_then(|text| serde_json::from_slice(&text).ok()).unwrap_or_default()
}

impl Probes {
    pub(crate) fn of(store: &Path, version: &str, arguments: &[String]) -> Probes {
        let file = store.join("forms.json");
        let solver = format!("{version} {}", arguments.join(" "));
        let replies = Mutex::new(stored(&file).remove(&solver).unwrap_or_default());
        Probes { file, solver, replies }
    }

    /// Makes `change` to `replies`, and to the store unless `reply` may be an accident, such as a missing library.
    fn remember(&self, replies: &mut Replies, reply: &Reply, change: impl Fn(&mut Replies)) {
        change(replies);
        replies.is_mute |= reply.end == End::Timeout;
        if matches!(reply.end, End::Exited(_)) && reply.signal().is_none() && !reply.stdout.is_empty() {
            let mut all = stored(&self.file);
            change(all.entry(self.solver.clone()).or_default());
            // A store that is read-only just asks again next time.
            _ = serde_json::to_vec_pretty(&all).map(|text| files::replace_file(&self.file, &text));
        }
    }
}

/// What is rewritten in a script for one solver.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Edits {
    pub(crate) forms: BTreeSet<Form>,
    /// It is stated in place of the script's own logic, or of none.
    pub(crate) logic: Option<String>,
    /// The solver has refused the script without [`ARRAYS_FLAG`].
    pub(crate) has_arrays_flag: bool,
}

impl Edits {
    /// `solver` with the flags that these edits add.
    pub(crate) fn applied_to<'s>(&self, solver: &'s Solver) -> Cow<'s, Solver> {
        match self.has_arrays_flag {
            true => Cow::Owned(solver.with_further_arguments(vec![ARRAYS_FLAG.into()])),
            false => Cow::Borrowed(solver),
        }
    }
    /// As the column `runs.edits` has them. `None` if there are none.
    pub(crate) fn text(&self) -> Option<String> {
        let logic = self.logic.as_ref().map(|logic| format!("the logic, now {logic}"));
        let flag = self.has_arrays_flag.then(|| format!("the flag {ARRAYS_FLAG}"));
        let all: Vec<String> = self.forms.iter().map(Form::to_string).chain(logic).chain(flag).collect();
        (!all.is_empty()).then(|| all.join("; "))
    }
}

/// How much is asked before a script is adapted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Doubt {
    /// Only about what solvers often refuse or misread.
    Usual,
    /// The solver has refused the script, so also about its names and its logic.
    AfterRefusal,
}

impl Runner<'_> {
    fn probe_limits(&self) -> Limits {
        let limits = self.settings.limits();
        Limits {
            seconds: limits.seconds.clamp(LEAST_SECONDS, MOST_SECONDS),
            cpu_seconds: None,
            memory_mib: u32::MAX,
        }
    }

    pub(crate) fn echoes(&self, solver: &Solver) -> Result<bool> {
        let mut replies = solver.probes.replies.lock();
        if let Some(known) = replies.echoes.or(replies.is_mute.then_some(false)) {
            return Ok(known);
        }
        let question = format!("(echo \"{MARKER}0\")\n(set-logic QF_BV)\n(echo \"{MARKER}1\")\n");
        let reply = self.shared.launcher.run(
            &solver.binary,
            &solver.all_arguments(None, false),
            question.as_bytes(),
            &mut UntilExit,
            self.probe_limits(),
            self.shared.progress,
        )?;
        let echoes = reply.stdout.split(|&byte| byte == b'\n').filter_map(marker_in).eq(["0", "1"]);
        solver.probes.remember(&mut replies, &reply, |replies| replies.echoes = Some(echoes));
        Ok(echoes)
    }

    /// The answer of `solver` to the tiny script `question`. After an error it is an error.
    fn ask(&self, solver: &Solver, question: &str) -> Result<Answer> {
        let key = hex::encode(&files::sha256(question.as_bytes())[..8]);
        let mut replies = solver.probes.replies.lock();
        if let Some(known) = replies.answers.get(&key).copied().or(replies.is_mute.then_some(Answer::Timeout))
        {
            return Ok(known);
        }
        let script = Script { solver, text: question.as_bytes(), outline: Outline::of(question.as_bytes()) };
        let conversation = self.send(script, Recipe::default(), Terms::within(self.probe_limits()))?;
        // z3 says `unsupported` to a logic that it does not know, and goes on rightly.
        let has_error =
            conversation.findings.complaints.iter().any(|complaint| complaint.text != "unsupported");
        let answer = if has_error { Answer::Error } else { conversation.first_answer() };
        solver.probes.remember(&mut replies, &conversation.reply, |replies| {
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
