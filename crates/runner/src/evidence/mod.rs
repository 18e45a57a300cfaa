//! Runs for each purpose, with what they show beside their answers. Each kind of evidence has one file, which asks for
//! it, reads it and checks it. None of that is timed.

mod core;
mod cut;
mod measured;
mod model;
mod profile;
mod trial;

pub use cut::Cut;
pub(crate) use measured::{Draft, measure, result_of};
pub use model::asking_for_last_model;
use results::{Input, InputChoice, Purpose, Run};
pub use trial::Trial;

use crate::script::Edits;
use crate::session::{Doubt, Session};
use crate::solver::Make;
use crate::{Problem, Result, RunOptions, Runner, Solver};

/// Gives `problem` to `solver` in one process, for the purpose of `session`.
pub(crate) fn gather(session: &mut Session, solver: &Solver, problem: &Problem) -> Result<Draft> {
    match session.options.purpose {
        Purpose::Solve(_) | Purpose::Trial => measure(session, solver, problem),
        Purpose::Core => core::gather(session, solver, problem),
        Purpose::Profile => profile::gather(session, solver, problem),
    }
}

impl Solver {
    /// Why it cannot be run for `purpose`, if it cannot.
    pub fn refusal(&self, purpose: Purpose) -> Option<String> {
        let why = match purpose {
            Purpose::Solve(_) | Purpose::Trial => None,
            Purpose::Core => self.built_in.map(|_| "is built in, and gives no cores"),
            Purpose::Profile => (!matches!(self.banner.make, Make::Z3 | Make::Cvc5))
                .then_some("gives no profile; only z3 and cvc5 do"),
        };
        why.map(|why| format!("{} {why}", self.name))
    }
}

impl Runner<'_> {
    /// Runs `solver` in a new process. The run is not stored.
    pub fn run(&self, solver: &Solver, problem: &Problem, options: &RunOptions) -> Result<Run> {
        let mut options = options.clone();
        options.feeding.reuses_process = false;
        Ok(gather(&mut Session::new(self, &options), solver, problem)?.finish())
    }

    /// The text that `solver` gets of `problem`, unless it then refuses a name or the logic.
    pub fn text_for(&self, solver: &Solver, problem: &Problem, options: &RunOptions) -> Result<Vec<u8>> {
        let is_adapted = solver.built_in.is_none() && problem.input != InputChoice::Forced(Input::Original);
        let edits = match is_adapted {
            true => Session::new(self, options).edits(solver, problem, Doubt::Usual)?,
            false => Edits::default(),
        };
        Ok(problem.script.rewritten(&edits.forms, edits.logic.as_deref()).into())
    }
}
