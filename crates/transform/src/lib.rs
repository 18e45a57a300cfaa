//! The functions of `Apply`, one a file, and the shrinker.
//!
//! A function takes a formula and gives any number of new ones. What it needs from outside, such as a program to
//! pipe a script through or a condition to test, it gets as a closure.
//!
//! This crate must never know of processes, stores or QLANG.

mod disjoin_constraints;

mod external;
mod in_place;
mod inline_definitions;
mod mutate;
mod preprocess;
mod ranks;

mod rename_variables;
mod replace;
mod restrict;
mod rules;
pub mod shrink;
mod simplify;
mod split_independent;
mod split_queries;

#[cfg(test)]
mod tests;

pub use preprocess::Preprocessor;
use smtlib::{Dialect, Formula};

/// Gives a script to a program, and returns what it printed or why it failed.
pub type Pipe<'a> = dyn Fn(&str) -> Result<Vec<u8>, String> + Sync + 'a;

/// Scripts, each with its number if there may be several.
pub type Scripts = Vec<(Option<usize>, Vec<u8>)>;

/// Gives a script for the core of each query that a solver proves, with the number of the query if there are several.
pub type Cutter<'a> = dyn Fn(&[u8], Dialect) -> Result<Scripts, String> + 'a;

/// Takes each formula that a function makes, with its number if the function makes several.
pub type Receiver<'a> = dyn FnMut(Option<usize>, Formula) -> Result<(), String> + 'a;

/// What a function gets beside the formula.
#[derive(Default)]
pub struct Arguments<'a> {
    pub pipe: Option<&'a Pipe<'a>>,
    pub test: Option<&'a shrink::Test<'a, String>>,
    pub sample: Option<Sample>,
    pub cut: Option<&'a Cutter<'a>>,
    pub rules: &'a [patterns::Rule],
    pub preprocessor: Option<&'a Preprocessor>,
    /// The name of the instance.
    pub parent: &'a str,
}

/// How many formulas a function should make at random.
#[derive(Debug, Clone, Copy)]
pub struct Sample {
    pub count: usize,
    pub seed: u64,
}

pub enum Action {
    Rewrite(fn(Formula) -> Formula),
    /// Patterns, each with a template that means the same.
    Rules(&'static [[&'static str; 2]]),
    /// It takes a pattern and a template, or a file of rules.
    UsersRules,
    Split(fn(Formula) -> Vec<Formula>),
    /// It may take a count and a seed.
    SplitQueries,
    /// It takes the name of a program.
    Pipe(fn(&Formula, &Pipe) -> Result<Formula, String>),
    /// It takes a solver, and perhaps a tactic.
    Preprocess,
    /// It takes a count and a seed.
    Mutate(fn(Formula, Sample, &str) -> Vec<Formula>),
    /// It takes a condition.
    Shrink,
    /// It takes a seed, and changes the author's text.
    Perturb(fn(&[u8], u64) -> Vec<u8>),
    /// It takes a solver, and leaves out parts of the author's text.
    Cut {
        is_minimal: bool,
    },
}

pub struct Function {
    pub name: &'static str,
    pub about: &'static str,
    pub action: Action,
}

pub const FUNCTIONS: &[Function] = &[
    restrict::TO_WORD_EQUATIONS,
    restrict::TO_LENGTHS,
    restrict::TO_REGEXES,
    rename_variables::FUNCTION,
    disjoin_constraints::FUNCTION,
    rules::REDUCE_NEGATIONS,
    rules::EQUALS_TRUE,
    rules::REWRITE,
    inline_definitions::FUNCTION,
    simplify::FUNCTION,
    split_independent::FUNCTION,
    split_queries::FUNCTION,
    external::FUNCTION,
    preprocess::FUNCTION,
    mutate::GENERATIVE,
    mutate::OPERATORS,
    shrink::FUNCTION,
    in_place::SHUFFLE,
    in_place::RENAME,
    in_place::CORE,
    in_place::MINIMAL_CORE,
    Function {
        name: "Identity",
        about: "Changes nothing but the printing, which becomes strict 2.6",
        action: Action::Rewrite(|formula| formula),
    },
];

impl Function {
    pub fn parameters(&self) -> &'static [&'static str] {
        match self.action {
            Action::Rewrite(_) | Action::Rules(_) | Action::Split(_) => &[],
            Action::UsersRules => &["pattern", "template"],
            Action::Pipe(_) => &["program"],
            Action::Preprocess => &["solver", "tactic"],
            Action::Mutate(_) | Action::SplitQueries => &["n", "seed"],
            Action::Shrink => &["condition"],
            Action::Perturb(_) => &["seed"],
            Action::Cut { .. } => &["solver"],
        }
    }

    /// Whether it may also be called without arguments.
    pub fn has_optional_parameters(&self) -> bool {
        matches!(self.action, Action::SplitQueries)
    }

    /// Passes each formula that `formula` becomes to `receive`.
    pub fn apply(
        &self,
        formula: Formula,
        arguments: &Arguments,
        receive: &mut Receiver,
    ) -> Result<(), String> {
        if let Some(opaque) = &formula.opaque {
            return Err(opaque.to_string());
        }
        let several = match self.action {
            Action::Rewrite(rewrite) => return receive(None, rewrite(formula)),
            Action::Rules(texts) => return receive(None, rules::rewritten(formula, texts)?),
            Action::UsersRules => {
                return receive(None, patterns::rewritten(formula, arguments.rules)?.without_status());
            }
            Action::Pipe(through) => {
                return receive(None, through(&formula, arguments.pipe.ok_or("it needs a program")?)?);
            }
            Action::Preprocess => {
                let (preprocessor, pipe) =
                    arguments.preprocessor.zip(arguments.pipe).ok_or("it needs a solver")?;
                return receive(None, preprocess::preprocessed(formula, preprocessor, pipe)?);
            }
            Action::Shrink => {
                let test = arguments.test.ok_or("it needs a condition")?;
                let smaller = shrink::Shrinker::new(test, shrink::Budget::of_apply()).formula(formula)?;
                return smaller.map_or(Ok(()), |smaller| receive(None, smaller));
            }
            Action::SplitQueries => return split_queries::split(&formula, arguments.sample, receive),
            Action::Perturb(_) | Action::Cut { .. } => return Err("it works on text".into()),
            Action::Split(split) => split(formula),
            Action::Mutate(mutate) => {
                mutate(formula, arguments.sample.ok_or("it needs a count and a seed")?, arguments.parent)
            }
        };
        several.into_iter().zip(1..).try_for_each(|(formula, number)| receive(Some(number), formula))
    }
}
