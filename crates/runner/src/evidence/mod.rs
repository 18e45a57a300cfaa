//! What a run shows beside its answers. Each kind has one file, which asks for it, reads it and checks it. None of
//! that is timed.

mod core;
pub(crate) mod model;
mod profile;
pub(crate) mod statistics;

use results::{Mode, Run};

use crate::run::Runner;
use crate::{Problem, Result, Solver};

/// A kind of evidence that takes a run of its own.
pub(crate) struct Kind {
    mode: Mode,
    /// Says why a solver cannot give it, if it cannot.
    refusal: fn(&Solver) -> Option<&'static str>,
    /// Gives all fields of the run but `formula`, `repetition` and `mode`.
    gather: fn(&mut Runner, &Solver, &Problem) -> Result<Run>,
}

const KINDS: [Kind; 2] = [core::KIND, profile::KIND];

/// The run of `mode`, if that is the mode of some evidence.
pub(crate) fn gather(
    mode: Mode,
    runner: &mut Runner,
    solver: &Solver,
    problem: &Problem,
) -> Option<Result<Run>> {
    let kind = KINDS.iter().find(|kind| kind.mode == mode)?;
    Some((kind.gather)(runner, solver, problem).map(|run| Run { mode, ..run }))
}

impl Solver {
    /// Why it cannot be run in `mode`, if it cannot.
    pub fn refusal(&self, mode: Mode) -> Option<String> {
        let why = (KINDS.iter().find(|kind| kind.mode == mode)?.refusal)(self)?;
        Some(format!("{} {why}", self.name))
    }
}
