use smtlib::Op;

use crate::{Action, Function};

pub(crate) const FUNCTION: Function = Function {
    name: "DisjoinConstraints",
    about: "One assertion for each conjunct. Keeps the answer",
    action: Action::Rewrite(|formula| {
        formula.with_assertions(|formula, id| {
            let mut seen = foldhash::HashSet::default();
            formula.operands(Op::And, [id], |each| seen.insert(each))
        })
    }),
};
