//! What is changed in a script so that one solver takes it.

use std::borrow::Cow;
use std::collections::BTreeSet;

use smtlib::adapt::Form;

use crate::Solver;
use crate::solver::ARRAYS_FLAG;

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
