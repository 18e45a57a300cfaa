//! Runs for each purpose, with what they show beside their answers. Each kind of evidence has one file, which asks for
//! it, reads it and checks it. None of that is timed.

mod core;
mod cut;
mod instances;
mod measured;
mod model;
mod profile;
mod reason;
mod trial;

pub use cut::Cut;
pub use instances::Instance;
pub(crate) use measured::{Draft, measure, result_of};
pub use model::asking_for_last_model;
use results::{Answer, Input, InputChoice, Purpose, Run};
use smtlib::Dialect;
pub use trial::Trial;

pub use self::core::Cores;
use crate::script::Edits;
use crate::session::{Doubt, Session};
use crate::solver::Make;
use crate::{Error, ModelChoice, Problem, Result, RunOptions, Runner, Solver, Variation};

/// Gives `problem` to `solver` in one process, for the purpose of `session`.
pub(crate) fn gather(session: &mut Session, solver: &Solver, problem: &Problem) -> Result<Draft> {
    match session.options.purpose {
        Purpose::Solve(_) | Purpose::Trial => measure(session, solver, problem),
        Purpose::Core => core::gather(session, solver, problem),
        Purpose::Profile => profile::gather(session, solver, problem),
        Purpose::Reason => reason::gather(session, solver, problem),
    }
}

impl Solver {
    /// Why it cannot be run for `purpose`, if it cannot.
    pub fn refusal(&self, purpose: Purpose) -> Option<String> {
        let why = match purpose {
            Purpose::Solve(_) | Purpose::Trial => None,
            Purpose::Core => self.built_in.map(|_| "is built in, and gives no cores"),
            Purpose::Reason => self.built_in.map(|_| "is built in, and gives no reason for an `unknown`"),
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

    /// Those of `choices` that this version of `solver` takes.
    pub fn taken(&self, solver: &Solver, mut choices: Vec<Variation>) -> Result<Vec<Variation>> {
        for Variation { option, values, .. } in &mut choices {
            for value in std::mem::take(values) {
                let setting = solver.with_further_arguments(vec![solver.argument_for(option, &value)]);
                values.extend((self.run_empty(&setting)?.result != Answer::Error).then_some(value));
            }
        }
        choices.retain(|choice| !choice.values.is_empty());
        Ok(choices)
    }

    /// What `solver` does with a script that asks next to nothing.
    pub(crate) fn run_empty(&self, solver: &Solver) -> Result<Run> {
        let problem = Problem::of(b"(set-logic QF_BV)(check-sat)", Dialect::Standard, InputChoice::Auto);
        let options = RunOptions { models: ModelChoice::None, ..RunOptions::default() };
        self.run(solver, &problem.map_err(Error::other)?, &options)
    }

    /// How many seconds it takes to start `solver`: the least of a few tries. The store remembers that.
    pub fn start_time(&self, solver: &Solver) -> Result<f64> {
        if let Some(seconds) = solver.replies.known.lock().start_time {
            return Ok(seconds);
        }
        let mut least = f64::INFINITY;
        for _ in 0..3 {
            least = least.min(self.run_empty(solver)?.seconds.unwrap_or(0.0));
        }
        solver.replies.store(|replies| replies.start_time = Some(least));
        Ok(least)
    }

    /// The text that `solver` gets of `problem`, unless it then refuses a name or the logic.
    pub fn text_for(&self, solver: &Solver, problem: &Problem, options: &RunOptions) -> Result<Vec<u8>> {
        let is_adapted = solver.built_in.is_none() && problem.input != InputChoice::Forced(Input::Original);
        let edits = match is_adapted {
            true => Session::new(self, options).edits(solver, problem, Doubt::Usual)?,
            false => Edits::default(),
        };
        Ok(solver
            .without_overridden_options(&problem.script.rewritten(&edits.forms, edits.logic.as_deref()))
            .into())
    }
}
