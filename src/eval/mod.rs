//! The value of a term under a model, for Core, Ints and Strings. Imports `smtlib` only.
//!
//! A term has no value when it depends on another theory, a missing variable or a division by zero,
//! or when it outgrows the budget. `false and x` still has one.

mod automaton;
mod integers;
mod partial;
mod regex;
mod strings;

#[cfg(test)]
mod tests;

use std::rc::Rc;

use num_bigint::BigInt;

pub(crate) use automaton::Language;
use regex::{Regex, Regexes};

use crate::smtlib::{Family, Formula, NodeId, Op, Sort, Word};

/// The steps that one model check may take: characters built, regex terms made, and the like.
const BUDGET: u64 = 100_000_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Value {
    Bool(bool),
    Int(Rc<BigInt>),
    Word(Rc<Word>),
    Regex(Regex),
}

impl Value {
    pub(crate) fn int(value: impl Into<BigInt>) -> Value {
        Value::Int(Rc::new(value.into()))
    }

    /// The plainest value of `sort`.
    pub(crate) fn plain(sort: Sort) -> Option<Value> {
        match sort {
            Sort::BOOL => Some(Value::Bool(false)),
            Sort::INT => Some(Value::int(0)),
            Sort::STRING => Some(Value::Word(Rc::new([]))),
            Sort::REGEX => Some(Value::Regex(Regex::NONE)),
            _ => None,
        }
    }
}

/// As an SMT-LIB term. The only regex that is ever a value of a variable here is the plain one.
impl std::fmt::Display for Value {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Value::Bool(value) => write!(out, "{value}"),
            Value::Int(value) if value.sign() == num_bigint::Sign::Minus => {
                write!(out, "(- {})", value.magnitude())
            }
            Value::Int(value) => write!(out, "{value}"),
            Value::Word(word) => {
                let mut text = String::new();
                crate::smtlib::escape(word, &mut text);
                write!(out, "\"{}\"", text.replace('"', "\"\""))
            }
            Value::Regex(_) => write!(out, "re.none"),
        }
    }
}

pub(crate) struct Evaluator {
    regexes: Regexes,
}

impl Default for Evaluator {
    fn default() -> Self {
        Evaluator { regexes: Regexes::new(BUDGET) }
    }
}

/// Kleene's conjunction.
fn all(values: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut known = true;
    for value in values {
        match value {
            Some(false) => return Some(false),
            other => known &= other.is_some(),
        }
    }
    known.then_some(true)
}

impl Evaluator {
    /// The value of each node that `roots` reach, by its index, given those of the variables.
    pub(crate) fn values(
        &mut self,
        formula: &Formula,
        roots: &[NodeId],
        variable: impl Fn(NodeId) -> Option<Value>,
    ) -> Vec<Option<Value>> {
        let mut values = vec![None; formula.len()];
        for id in formula.reachable(roots.iter().copied()) {
            values[id.index()] = match formula.op(id) {
                Op::Variable => variable(id),
                _ => self.node(
                    formula,
                    id,
                    &formula.children(id).iter().map(|child| &values[child.index()]).collect::<Vec<_>>(),
                ),
            };
        }
        values
    }

    /// Whether all assertions hold.
    pub(crate) fn holds(
        &mut self,
        formula: &Formula,
        variable: impl Fn(NodeId) -> Option<Value>,
    ) -> Option<bool> {
        let roots: Vec<NodeId> = formula.assertions().collect();
        let values = self.values(formula, &roots, variable);
        all(roots.iter().map(|root| truth(&values[root.index()])))
    }

    fn node(&mut self, formula: &Formula, id: NodeId, arguments: &[&Option<Value>]) -> Option<Value> {
        let op = formula.op(id);
        match op.family() {
            Family::Generic => return None,
            Family::Core => return self.core(op, arguments),
            _ => {}
        }
        let arguments: Vec<&Value> =
            arguments.iter().map(|argument| argument.as_ref()).collect::<Option<_>>()?;
        match op {
            Op::Literal => Some(Value::Word(formula.word(id).into())),
            Op::Numeral => formula.text(id).parse::<BigInt>().ok().map(Value::int),
            Op::Divisible => integers::divisible(&formula.text(id).parse().ok()?, arguments[0]),
            _ if op.family() == Family::Ints => integers::apply(op, &arguments, &mut self.regexes.budget),
            _ if op.family() == Family::Regex => {
                self.regexes.apply(op, &arguments, || formula.repetitions(id)).map(Value::Regex)
            }
            _ => strings::apply(op, &arguments, &mut self.regexes),
        }
    }

    fn equal(&mut self, a: &Option<Value>, b: &Option<Value>) -> Option<bool> {
        match (a.as_ref()?, b.as_ref()?) {
            (&Value::Regex(a), &Value::Regex(b)) => self.regexes.equivalent(a, b),
            (a, b) => Some(a == b),
        }
    }

    fn core(&mut self, op: Op, arguments: &[&Option<Value>]) -> Option<Value> {
        let truths = || arguments.iter().map(|argument| truth(argument));
        let negated = |value: Option<bool>| value.map(|value| !value);
        let last = arguments.len().saturating_sub(1);
        match op {
            Op::True | Op::And => all(truths()),
            Op::False | Op::Or => negated(all(truths().map(negated))),
            Op::Not => negated(truth(arguments[0])),
            Op::Implies => negated(all(truths().take(last).chain([negated(truth(arguments[last]))]))),
            Op::Xor => truths().try_fold(false, |parity, value| Some(parity ^ value?)),
            Op::Eq => all(arguments.windows(2).map(|pair| self.equal(pair[0], pair[1]))),
            Op::Distinct => {
                self.regexes.budget.spend(last * last / 16)?;
                let pairs = (0..last).flat_map(|i| (i + 1..=last).map(move |j| (i, j)));
                all(pairs.map(|(i, j)| negated(self.equal(arguments[i], arguments[j]))))
            }
            _ => return arguments[if truth(arguments[0])? { 1 } else { 2 }].clone(),
        }
        .map(Value::Bool)
    }
}

fn truth(value: &Option<Value>) -> Option<bool> {
    if let Some(Value::Bool(value)) = value { Some(*value) } else { None }
}

/// The steps that are left.
struct Budget(u64);

impl Budget {
    fn spend(&mut self, steps: usize) -> Option<()> {
        self.0 = self.0.checked_sub(steps as u64)?;
        Some(())
    }
}
