//! The functions of `Apply`, one a file. Imports `smtlib`, `eval` and `analysis`.

mod disjoin_constraints;
mod equals_true;
mod external;
mod inline_definitions;
mod mutate;
mod reduce_negations;
mod rename_variables;
mod replace;
mod restrict;
mod rewrite;
mod shrink;
mod simplify;
mod split_independent;

#[cfg(test)]
mod tests;

pub(crate) use shrink::shrink;

use crate::smtlib::Formula;

/// Gives a script to a program, and returns what it printed or why it failed.
pub(crate) type Pipe<'a> = dyn Fn(&str) -> Result<Vec<u8>, String> + Sync + 'a;

/// Says whether a condition holds for a formula, or why it cannot.
pub(crate) type Test<'a> = dyn Fn(&Formula) -> Result<bool, String> + 'a;

/// What a function gets beside the formula.
#[derive(Default)]
pub(crate) struct Arguments<'a> {
    pub(crate) pipe: Option<&'a Pipe<'a>>,
    pub(crate) test: Option<&'a Test<'a>>,
    pub(crate) numbers: &'a [u64],
    /// The name of the instance.
    pub(crate) parent: &'a str,
}

pub(crate) enum Action {
    Rewrite(fn(Formula) -> Formula),
    Split(fn(Formula) -> Vec<Formula>),
    /// It takes the name of a program.
    Pipe(fn(&Formula, &Pipe) -> Result<Formula, String>),
    /// It takes a count and a seed.
    Mutate(fn(Formula, &Arguments) -> Vec<Formula>),
    /// It takes a condition.
    Shrink,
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
    mutate::GENERATIVE,
    mutate::OPERATORS,
    shrink::FUNCTION,
    Function {
        name: "Identity",
        about: "Changes nothing but the printing, which becomes strict 2.6",
        action: Action::Rewrite(|formula| formula),
    },
];

impl Function {
    pub(crate) fn parameters(&self) -> &'static [&'static str] {
        match self.action {
            Action::Rewrite(_) | Action::Split(_) => &[],
            Action::Pipe(_) => &["program"],
            Action::Mutate(_) => &["n", "seed"],
            Action::Shrink => &["condition"],
        }
    }

    /// It may make several formulas of one.
    pub(crate) fn multiplies(&self) -> bool {
        matches!(self.action, Action::Split(_) | Action::Mutate(_))
    }

    /// The formulas that `formula` becomes.
    pub(crate) fn apply(&self, formula: Formula, arguments: &Arguments) -> Result<Vec<Formula>, String> {
        Ok(match self.action {
            Action::Rewrite(rewrite) => vec![rewrite(formula)],
            Action::Split(split) => split(formula),
            Action::Mutate(mutate) => mutate(formula, arguments),
            Action::Shrink => Vec::from_iter(shrink(formula, arguments.test.ok_or("it needs a condition")?)?),
            Action::Pipe(through) => vec![through(&formula, arguments.pipe.ok_or("it needs a program")?)?],
        })
    }
}
