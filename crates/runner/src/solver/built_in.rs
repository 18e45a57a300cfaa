//! The solvers that need nothing installed.

use search::{Allowance, Assignment, GaveUp, bounded, nielsen};
use smtlib::Formula;

#[derive(Debug)]
pub(crate) struct BuiltIn {
    pub(crate) name: &'static str,
    pub(crate) about: &'static str,
    /// A model, or `None` if there is none.
    pub(crate) solve: fn(&Formula, &mut Allowance) -> Result<Option<Assignment>, GaveUp>,
}

pub(crate) const BUILT_IN: &[BuiltIn] = &[
    BuiltIn {
        name: "Bounded",
        about: "Built in: searches all models within a growing scope, for Core, Ints and Strings",
        solve: bounded::solve,
    },
    BuiltIn {
        name: "Nielsen",
        about: "Built in: unfolds word equations with linear length constraints by Levi's lemma",
        solve: nielsen::solve,
    },
];
