//! The functions of `Apply`, one a file. Imports `smtlib`, `eval` and `analysis`.

mod disjoin_constraints;
mod equals_true;
mod external;
mod inline_definitions;
mod reduce_negations;
mod rename_variables;
mod restrict;
mod rewrite;
mod simplify;
mod split_independent;

#[cfg(test)]
mod tests;

use crate::smtlib::Formula;

/// Gives a script to a program, and returns what it printed or why it failed.
pub(crate) type Pipe<'a> = dyn Fn(&str) -> Result<Vec<u8>, String> + Sync + 'a;

/// What a function gets beside the formula.
#[derive(Default)]
pub(crate) struct Arguments<'a> {
    pub(crate) pipe: Option<&'a Pipe<'a>>,
}

pub(crate) enum Action {
    Rewrite(fn(Formula) -> Formula),
    Split(fn(Formula) -> Vec<Formula>),
    /// It takes the name of a program.
    Pipe(fn(&Formula, &Pipe) -> Result<Formula, String>),
}

pub(crate) struct Function {
    pub(crate) name: &'static str,
    pub(crate) about: &'static str,
    pub(crate) action: Action,
}

pub(crate) const FUNCTIONS: &[Function] = &[
    restrict::TO_WORD_EQUATIONS,
    restrict::TO_LENGTHS,
    restrict::TO_REGEXES,
    rename_variables::FUNCTION,
    disjoin_constraints::FUNCTION,
    reduce_negations::FUNCTION,
    equals_true::FUNCTION,
    inline_definitions::FUNCTION,
    simplify::FUNCTION,
    split_independent::FUNCTION,
    external::FUNCTION,
    Function { name: "Identity", about: "Changes nothing but the printing, which becomes strict 2.6", action: Action::Rewrite(|formula| formula) },
];

impl Function {
    pub(crate) fn parameters(&self) -> &'static [&'static str] {
        if matches!(self.action, Action::Pipe(_)) { &["program"] } else { &[] }
    }

    /// It may make several formulas of one.
    pub(crate) fn multiplies(&self) -> bool {
        matches!(self.action, Action::Split(_))
    }

    /// The formulas that `formula` becomes. 
    pub(crate) fn apply(&self, formula: Formula, arguments: &Arguments) -> Result<Vec<Formula>, String> {
        Ok(match self.action {
            Action::Rewrite(rewrite) => vec![rewrite(formula)],
            Action::Split(split) => split(formula),
            Action::Pipe(through) => vec![through(&formula, arguments.pipe.ok_or("it needs a program")?)?],
        })
    }
}
