//! The functions that are rules.

use patterns::{Pattern, Rule};
use smtlib::Formula;

use crate::{Action, Function};

pub(crate) const REWRITE: Function = Function {
    name: "Rewrite",
    about: "Puts the template in the place of each term that the pattern matches, until none does. \
            `Rewrite(@FILE)` applies the rules of a file in RARE. Drops `:status`",
    action: Action::UsersRules,
};

pub(crate) const REDUCE_NEGATIONS: Function = Function {
    name: "ReduceNegations",
    about: "Shortens each chain of `not` to one or none. Keeps the answer",
    action: Action::Rules(&[["(not (not ?x))", "?x"]]),
};

pub(crate) const EQUALS_TRUE: Function = Function {
    name: "EqualsTrue",
    about: "`(= t true)` and `(= true t)` become `t`. Keeps the answer",
    action: Action::Rules(&[
        ["(= true ?x)", "?x"],
        ["(= true true ?rest...)", "(= true ?rest...)"],
        ["(= true ?rest...)", "(and ?rest...)"],
    ]),
};

/// Each of `texts` is a pattern and its template.
pub(crate) fn rewritten(formula: Formula, texts: &[[&str; 2]]) -> Result<Formula, String> {
    let rule = |&[pattern, template]: &[&str; 2]| Rule::new(pattern, Pattern::parse(pattern)?, template);
    let rules = texts.iter().map(rule).collect::<Result<Vec<_>, _>>().expect("the built-in rules are valid");
    patterns::rewritten(formula, &rules)
}
