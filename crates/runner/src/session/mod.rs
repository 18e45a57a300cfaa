//! One script through one solver: with the edits that it needs, in a fresh or a reused process.

mod built_in;
mod converse;
mod probes;

pub(crate) use converse::{Asking, Script};
use foldhash::HashMap;
pub(crate) use probes::Doubt;
use progress::Progress;
use results::{Answer, Input, InputChoice, Purpose};

use crate::process::{Launcher, Pauses};
use crate::reply::{Conversation, Pace};
use crate::script::Edits;
use crate::solver::ARRAYS_FLAG;
use crate::{Problem, Result, RunOptions, Solver};

/// A run is done again if we were paused for more than this share of it, and at most this often.
const HARMLESS_PAUSE_SHARE: f64 = 0.02;
const MOST_RESTARTS: usize = 10;

/// Runs solvers. The threads of a campaign share one.
pub struct Runner<'a> {
    launcher: Launcher,
    pauses: Pauses,
    /// They check the evidence of other solvers.
    pub(crate) verifiers: Vec<Solver>,
    pub(crate) progress: &'a Progress,
}

impl<'a> Runner<'a> {
    pub fn new(verifiers: Vec<Solver>, progress: &'a Progress) -> Result<Self> {
        Ok(Runner { launcher: Launcher::new()?, pauses: Pauses::watch(), verifiers, progress })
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
pub(crate) struct Session<'a> {
    pub(crate) runner: &'a Runner<'a>,
    pub(crate) options: &'a RunOptions,
    /// By the solver, and whether the process has `:produce-models` set.
    idle: HashMap<(String, bool), converse::Idle>,
}

impl<'a> Session<'a> {
    pub(crate) fn new(runner: &'a Runner<'a>, options: &'a RunOptions) -> Self {
        Session { runner, options, idle: HashMap::default() }
    }

    pub(crate) fn pace(&self) -> Pace {
        if self.options.purpose == Purpose::INCREMENTAL { Pace::QueryByQuery } else { Pace::AtOnce }
    }

    /// Gives `solver` the problem with the edits that it needs, and returns those too.
    pub(crate) fn adapt_and_converse(
        &mut self,
        solver: &Solver,
        problem: &Problem,
        asking: Asking,
    ) -> Result<(Edits, Conversation)> {
        let usual = self.edits(solver, problem, Doubt::Usual)?;
        if problem.input == InputChoice::Forced(Input::Original) {
            return self.converse_with_edits(solver, problem, Edits::default(), asking);
        }
        let (edits, conversation) = self.converse_with_edits(solver, problem, usual.clone(), asking)?;
        if conversation.ending() == Some(Answer::Error) && conversation.findings.fault.is_some() {
            let further = self.edits(solver, problem, Doubt::AfterRefusal)?;
            if further != usual {
                let (further, again) = self.converse_with_edits(solver, problem, further, asking)?;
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
        asking: Asking,
    ) -> Result<(Edits, Conversation)> {
        let text = problem.script.rewritten(&edits.forms, edits.logic.as_deref());
        let script = Script { solver, text: &text, outline: problem.outline };
        let mut conversation = self.converse(script, asking)?;
        if solver.lacks_arrays_flag()
            && conversation.ending() == Some(Answer::Error)
            && conversation.mentions(ARRAYS_FLAG)
        {
            edits.has_arrays_flag = true;
            conversation = self.converse(Script { solver: &edits.applied_to(solver), ..script }, asking)?;
        }
        Ok((edits, conversation))
    }
}
