use smtlib::eval::{Evaluator, Value};
use smtlib::{Formula, NodeId, Op, Replacements, Sort, Theory};

use crate::{Action, Function};

pub(crate) const FUNCTION: Function = Function {
    name: "Simplify",
    about: "Folds ground terms of every theory, flattens, merges constants and drops neutral elements. Keeps the answer",
    action: Action::Rewrite(simplify),
};

/// Sharing can double a term at every level, so a shared term is flattened into its parents only up
/// to this many operands, and no constant is made longer than `LONGEST` characters or bits.
const WIDEST: usize = 256;
const LONGEST: usize = 1 << 16;

struct Simplifier {
    formula: Formula,
    evaluator: Evaluator,
    /// The value of each ground node, by its index.
    values: Vec<Option<Value>>,
}

fn simplify(formula: Formula) -> Formula {
    let roots: Vec<NodeId> = formula.assertions().collect();
    let live = formula.reachable(roots.iter().copied());
    // A term whose only parent has its operator is read by that parent, which keeps long chains linear.
    let mut uses = vec![0; formula.node_count()];
    let mut is_nested = vec![false; formula.node_count()];
    roots.iter().for_each(|root| uses[root.index()] += 1);
    for &id in &live {
        let flattens = is_flattened(&formula, id);
        for &child in formula.children(id) {
            uses[child.index()] += 1;
            is_nested[child.index()] =
                flattens && formula.op(child) == formula.op(id) && is_flattened_alone(&formula, child);
        }
    }
    let is_absorbed = |id: NodeId| is_nested[id.index()] && uses[id.index()] == 1;

    let mut evaluator = Evaluator::default();
    let values = evaluator.values(&formula, &roots, |_| None);
    let mut replacements = Replacements::none(&formula);
    let mut simplifier = Simplifier { formula, evaluator, values };
    for id in live.into_iter().filter(|&id| !is_absorbed(id)) {
        let new = if let Some(constant) = simplifier.folded(id) {
            constant
        } else if is_flattened(&simplifier.formula, id) {
            let op = simplifier.formula.op(id);
            let mut operands = Vec::new();
            let mut pending = vec![id];
            while let Some(next) = pending.pop() {
                match simplifier.formula.term(replacements.of(next)) {
                    (_, inner) if next == id || is_absorbed(next) => pending.extend(inner.iter().rev()),
                    (same, inner) if same == op && inner.len() <= WIDEST => operands.extend(inner),
                    _ => operands.push(replacements.of(next)),
                }
            }
            simplifier.joined(op, simplifier.formula.sort(id), operands)
        } else {
            let rebuilt = replacements.rebuilt(&mut simplifier.formula, id);
            shortened(&mut simplifier.formula, rebuilt)
        };
        replacements.set(id, new);
    }
    let is_needed = |formula: &Formula, id: &NodeId| formula.op(*id) != Op::True;
    simplifier
        .formula
        .with_assertions(|formula, id| Some(replacements.of(id)).filter(|id| is_needed(formula, id)))
}

/// Whether nested applications of the operator of this node are made one. Sums that mix integers and reals are not.
fn is_flattened(formula: &Formula, id: NodeId) -> bool {
    is_flattened_alone(formula, id)
        && formula.children(id).iter().all(|&operand| formula.sort(operand) == formula.sort(id))
}

fn is_flattened_alone(formula: &Formula, id: NodeId) -> bool {
    formula.op(id).is_associative() && formula.sort(id) != Sort::UNKNOWN
}

impl Simplifier {
    /// The constant that stands for a ground term. An array or a datatype value is no shorter than its term.
    fn folded(&mut self, id: NodeId) -> Option<NodeId> {
        let value = self.value(id)?;
        let is_short = match &value {
            Value::Int(number) => number.bits() <= LONGEST as u64,
            Value::Fraction(fraction) => fraction.numer().bits() + fraction.denom().bits() <= LONGEST as u64,
            Value::Word(word) => word.len() <= LONGEST,
            Value::Bits(_) => self.formula.sorts.width(self.formula.sort(id))? as usize <= LONGEST,
            Value::Bool(_) | Value::Float(_) | Value::Rounding(_) => true,
            _ => false,
        };
        let constant = match self.formula.term(id) {
            (Op::Constant | Op::Fp, _) | (_, []) => id,
            _ if is_short => {
                let sort = self.formula.sort(id);
                self.evaluator.term_of(&mut self.formula, &value, sort)?
            }
            _ => return None,
        };
        self.remember(constant, Some(value));
        Some(constant)
    }

    fn value(&self, id: NodeId) -> Option<Value> {
        self.values.get(id.index())?.clone()
    }

    fn remember(&mut self, id: NodeId, value: Option<Value>) {
        self.values.resize(self.formula.node_count(), None);
        self.values[id.index()] = value;
    }

    /// Applies `op` and works out the value, if the arguments have one.
    fn applied(&mut self, op: Op, arguments: &[NodeId]) -> NodeId {
        let id = self.formula.apply(op, arguments);
        let values: Vec<Option<Value>> = arguments.iter().map(|&argument| self.value(argument)).collect();
        let value = self.evaluator.step(&self.formula, id, &values.iter().collect::<Vec<_>>());
        self.remember(id, value);
        id
    }

    fn joined(&mut self, op: Op, sort: Sort, mut operands: Vec<NodeId>) -> NodeId {
        if matches!(op, Op::And | Op::Or) {
            return self.formula.junction(op, operands);
        }
        let neutral = self.neutral(op, sort);
        operands = match op.theory() {
            Theory::Strings => merged_words(&mut self.formula, op, operands, neutral),
            _ => self.merged_constants(op, operands),
        };
        let neutral_value = self.value(neutral);
        operands.retain(|&id| id != neutral && (neutral_value.is_none() || self.value(id) != neutral_value));
        match operands[..] {
            [] => neutral,
            [only] => only,
            _ => self.formula.apply(op, &operands),
        }
    }

    fn neutral(&mut self, op: Op, sort: Sort) -> NodeId {
        let formula = &mut self.formula;
        let id = match (op, formula.sorts.width(sort)) {
            (Op::ReUnion, _) => return formula.apply(Op::ReNone, &[]),
            (Op::ReInter, _) => return formula.apply(Op::ReAll, &[]),
            (Op::Concat | Op::ReConcat, _) => return word_term(formula, op, Vec::new()),
            (_, Some(width)) => formula.small_bits(u32::from(op == Op::BvMul), width),
            _ => formula.numeral(if op == Op::Mul { "1" } else { "0" }, sort),
        };
        let value = self.evaluator.step(&self.formula, id, &[]);
        self.remember(id, value);
        if op == Op::BvAnd { self.applied(Op::BvNot, &[id]) } else { id }
    }

    /// The operands of a commutative operator, with one constant in the place of the first of them.
    fn merged_constants(&mut self, op: Op, mut operands: Vec<NodeId>) -> Vec<NodeId> {
        let constants: Vec<NodeId> =
            operands.iter().copied().filter(|&id| self.value(id).is_some()).collect();
        let Some(first) = operands.iter().position(|id| constants.first() == Some(id)) else {
            return operands;
        };
        if constants.len() > 1 {
            let together = self.applied(op, &constants);
            if let Some(constant) = self.folded(together) {
                operands.retain(|&id| self.value(id).is_none());
                operands.insert(first, constant);
            }
        }
        operands
    }
}

/// The operands of a concatenation, with each run of literals as one.
fn merged_words(formula: &mut Formula, op: Op, mut operands: Vec<NodeId>, neutral: NodeId) -> Vec<NodeId> {
    operands.retain(|&operand| operand != neutral);
    let are_words =
        |&a: &NodeId, &b: &NodeId| word(formula, op, a).is_some() && word(formula, op, b).is_some();
    let mut merged = Vec::new();
    for run in operands.chunk_by(are_words).collect::<Vec<_>>() {
        let words = || run.iter().filter_map(|&operand| word(formula, op, operand));
        if run.len() > 1 && words().map(<[u32]>::len).sum::<usize>() <= LONGEST {
            let word = words().flatten().copied().collect();
            merged.push(word_term(formula, op, word));
        } else {
            merged.extend(run);
        }
    }
    merged
}

/// The one word that an operand of a concatenation stands for.
fn word(formula: &Formula, op: Op, operand: NodeId) -> Option<&[u32]> {
    match (op, formula.term(operand)) {
        (Op::Concat, (Op::Literal, _)) => Some(formula.word(operand)),
        (Op::ReConcat, (Op::ToRe, &[literal])) => word(formula, Op::Concat, literal),
        _ => None,
    }
}

fn word_term(formula: &mut Formula, op: Op, word: Vec<u32>) -> NodeId {
    let literal = formula.literal(word);
    if op == Op::ReConcat { formula.apply(Op::ToRe, &[literal]) } else { literal }
}

/// The rules that look at one node and its arguments.
fn shortened(formula: &mut Formula, id: NodeId) -> NodeId {
    let is = |id, op| formula.op(id) == op;
    let shorter = match formula.term(id) {
        (Op::Not, &[inner]) => return formula.negation(inner),
        (Op::Eq, &[left, right]) if left == right => return formula.boolean(true),
        (Op::Ite, &[condition, then, otherwise]) if is(condition, Op::True) || then == otherwise => then,
        (Op::Ite, &[condition, _, otherwise]) if is(condition, Op::False) => otherwise,
        (Op::Implies, &[premise, conclusion]) if is(premise, Op::True) => conclusion,
        (Op::Xor, &[term, neutral] | &[neutral, term]) if is(neutral, Op::False) => term,
        (Op::Sub, &[term, zero]) if formula.small_integer(zero) == Some(0) => term,
        (op @ (Op::BvNot | Op::BvNeg | Op::FpNeg), &[inner]) if is(inner, op) => formula.children(inner)[0],
        // These change nothing if the width stays, which the last line sees to.
        (Op::Extract | Op::ZeroExtend | Op::SignExtend | Op::Repeat, &[inner]) => inner,
        (Op::Select, &[array, index]) => match formula.term(array) {
            (Op::Store, &[_, written, element]) if written == index => element,
            _ => id,
        },
        _ => id,
    };
    if formula.sort(shorter) == formula.sort(id) { shorter } else { id }
}
