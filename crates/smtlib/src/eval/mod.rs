//! The value of a term under a model, in every quantifier-free theory of the standard.
//!
//! A term has no value when it depends on a quantifier, on an operator outside the standard, or on what the
//! standard leaves open and the model does not settle, or when it outgrows the budget. `false and x` still has one.

mod algebraic;
mod arrays;
mod automaton;
mod bits;
mod datatypes;
mod floats;
mod functions;
mod numbers;
mod partial;
mod regex;
mod roots;
mod rounding;
mod strings;
mod term;
mod value;

#[cfg(test)]
mod tests;

use std::rc::Rc;

pub use automaton::Language;
pub use regex::Regex;
use regex::Regexes;
pub use value::Value;

use crate::interpretation::Interpretation;
use crate::{Family, Formula, NodeId, Op, Sort, Theory};

/// Raise this when the evaluator may judge a model otherwise. Stores then check their models again.
pub const VERSION: u32 = 3;

/// The steps that one model check may take: characters built, regex terms made, and the like.
const BUDGET: u64 = 100_000_000;

pub struct Evaluator {
    /// It also holds the budget.
    regexes: Regexes,
    datatypes: datatypes::Table,
    interpretation: Rc<Interpretation>,
    calls: functions::Calls,
    /// Those that the model names.
    roots: Vec<roots::Root>,
}

impl Default for Evaluator {
    fn default() -> Self {
        Evaluator::with_budget(BUDGET)
    }
}

/// Kleene's conjunction: false if any value is, true if all are, and otherwise unknown.
fn all(values: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut is_known = true;
    for value in values {
        match value {
            Some(false) => return Some(false),
            other => is_known &= other.is_some(),
        }
    }
    is_known.then_some(true)
}

impl Evaluator {
    fn with_budget(steps: u64) -> Evaluator {
        Evaluator {
            regexes: Regexes::new(steps),
            datatypes: datatypes::Table::default(),
            interpretation: Rc::default(),
            calls: functions::Calls::default(),
            roots: Vec::new(),
        }
    }

    pub(crate) fn under(interpretation: Rc<Interpretation>) -> Evaluator {
        Evaluator { interpretation, ..Evaluator::default() }
    }

    fn spend(&mut self, steps: usize) -> Option<()> {
        self.regexes.budget.spend(steps)
    }

    /// The value of each node that `roots` reach, by its index, given those of the variables.
    pub fn values(
        &mut self,
        formula: &Formula,
        roots: &[NodeId],
        variable: impl Fn(NodeId) -> Option<Value>,
    ) -> Vec<Option<Value>> {
        let mut values = vec![None; formula.node_count()];
        for id in formula.reachable(roots.iter().copied()) {
            let given = if formula.op(id) == Op::Variable { variable(id) } else { None };
            values[id.index()] = given.or_else(|| {
                let arguments: Vec<_> =
                    formula.children(id).iter().map(|child| &values[child.index()]).collect();
                self.node(formula, id, &arguments)
            });
        }
        values
    }

    /// Adds to `values` those of the nodes that `formula` has gained, and says how many steps that took. Each call has
    /// the whole budget. A variable has no value, but it is equal to itself.
    pub fn extend_values(&mut self, formula: &Formula, values: &mut Vec<Option<Value>>) -> usize {
        self.regexes.budget = Budget(BUDGET);
        for id in (values.len()..formula.node_count()).map(|index| NodeId::from(index as u32)) {
            let value = match formula.term(id) {
                (Op::Variable, _) => None,
                (op @ (Op::Eq | Op::Distinct), [one, other]) if one == other => {
                    Some(Value::Bool(op == Op::Eq))
                }
                (_, children) => self.node(
                    formula,
                    id,
                    &Vec::from_iter(children.iter().map(|child| &values[child.index()])),
                ),
            };
            values.push(value);
        }
        (BUDGET - self.regexes.budget.0) as usize
    }

    /// Whether all assertions hold.
    pub fn holds(&mut self, formula: &Formula, variable: impl Fn(NodeId) -> Option<Value>) -> Option<bool> {
        let roots: Vec<NodeId> = formula.assertions().collect();
        let values = self.values(formula, &roots, variable);
        all(roots.iter().map(|root| truth(&values[root.index()])))
    }

    /// The value of the node for these values of its children.
    fn node(&mut self, formula: &Formula, id: NodeId, arguments: &[&Option<Value>]) -> Option<Value> {
        let op = formula.op(id);
        match op.family() {
            Family::Core => return self.core(formula, id, arguments),
            Family::Map if op == Op::Lambda => return self.lambda(formula, id, &[]),
            _ => {}
        }
        let arguments: Vec<&Value> =
            arguments.iter().map(|argument| argument.as_ref()).collect::<Option<_>>()?;
        let budget = &mut self.regexes.budget;
        match (op, op.theory()) {
            (Op::Literal, _) => Some(Value::Word(formula.word(id).into())),
            (Op::Numeral, _) => numbers::decimal(formula.text(id), budget),
            (Op::Constant, _) => match formula.sorts.width(formula.sort(id)) {
                Some(width) => bits::literal(formula.text(id), width, budget),
                None => numbers::decimal(formula.text(id), budget),
            },
            (Op::Variable | Op::Apply, _) => self.symbol(formula, id, &arguments),
            (Op::Is, _) => self.is_made_by(formula.symbol_id(id), arguments[0]),
            (Op::Divisible, _) => numbers::divisible(&formula.text(id).parse().ok()?, arguments[0]),
            (Op::Extension, _) if arguments.is_empty() => self.algebraic_number(formula.text(id)),
            (_, Theory::Arithmetic)
                if op != Op::RealDiv && arguments.iter().any(|value| value.is_algebraic()) =>
            {
                self.algebraic_operator(op, &arguments)
            }
            (Op::Div | Op::Mod | Op::RealDiv, _) => self.divide(formula, op, &arguments),
            (_, Theory::Arithmetic) => numbers::apply(op, &arguments, budget),
            (_, Theory::BitVectors) => bits::apply(op, &formula.indices(id), &arguments, budget),
            (_, Theory::Floats) => floats::apply(op, &formula.indices(id), &arguments, budget),
            (_, Theory::Arrays | Theory::Maps) => self.array_operator(formula, id, &arguments),
            (_, Theory::Strings) if op.family() == Family::Regex => {
                self.regexes.apply(op, &arguments, || formula.repetitions(id)).map(Value::Regex)
            }
            (_, Theory::Strings) => strings::apply(op, &arguments, &mut self.regexes),
            _ => None,
        }
    }

    /// Whether two values of `sort` are the same.
    #[recursive::recursive]
    fn equal(&mut self, formula: &Formula, sort: Sort, a: &Value, b: &Value) -> Option<bool> {
        match (a, b) {
            (&Value::Regex(a), &Value::Regex(b)) => self.regexes.equivalent(a, b),
            (Value::Array(a), Value::Array(b)) => self.equal_arrays(formula, sort, a, b),
            (&Value::Constructed(a), &Value::Constructed(b)) => self.equal_constructed(formula, a, b),
            _ if a.is_algebraic() || b.is_algebraic() => Some(self.compare(a, b)?.is_eq()),
            _ => Some(a == b),
        }
    }

    fn core(&mut self, formula: &Formula, id: NodeId, arguments: &[&Option<Value>]) -> Option<Value> {
        let truths = || arguments.iter().map(|argument| truth(argument));
        let negated = |value: Option<bool>| value.map(|value| !value);
        let last = arguments.len().saturating_sub(1);
        let equal = |evaluator: &mut Self, a: usize, b: usize| {
            let sort = formula.sort(formula.children(id)[0]);
            evaluator.equal(formula, sort, arguments[a].as_ref()?, arguments[b].as_ref()?)
        };
        let truth = match formula.op(id) {
            Op::True | Op::And => all(truths()),
            Op::False | Op::Or => negated(all(truths().map(negated))),
            Op::Not => negated(truth(arguments[0])),
            Op::Implies => negated(all(truths().take(last).chain([negated(truth(arguments[last]))]))),
            Op::Xor => truths().try_fold(false, |parity, value| Some(parity ^ value?)),
            Op::Eq => all((0..last).map(|position| equal(self, position, position + 1))),
            Op::Distinct
                if arguments.iter().all(|value| value.as_ref().is_some_and(|value| self.is_plain(value))) =>
            {
                Some(arguments.iter().collect::<std::collections::BTreeSet<_>>().len() == arguments.len())
            }
            Op::Distinct => {
                self.spend(last * last / 16)?;
                let pairs = (0..last).flat_map(|a| (a + 1..=last).map(move |b| (a, b)));
                all(pairs.map(|(a, b)| negated(equal(self, a, b))))
            }
            _ => return arguments[if truth(arguments[0])? { 1 } else { 2 }].clone(),
        };
        truth.map(Value::Bool)
    }

    /// Whether the value is the same as another only if both are written alike.
    fn is_plain(&self, value: &Value) -> bool {
        match value {
            Value::Regex(_) | Value::Array(_) | Value::Algebraic(_) => false,
            Value::Constructed(id) => self.datatypes.is_plain(*id),
            _ => true,
        }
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

    /// For multiplying or dividing numbers that have this many bits together.
    fn spend_on_product(&mut self, bits: u64) -> Option<()> {
        let bytes = (bits / 8) as usize;
        self.spend(bytes.saturating_mul(bytes.isqrt()) / 8)
    }
}
