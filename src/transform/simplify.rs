use super::rewrite::Image;
use super::{Action, Function};
use crate::eval::{Evaluator, Value};
use crate::smtlib::{Formula, NodeId, Op, Sort};

pub(super) const FUNCTION: Function = Function {
    name: "Simplify",
    about: "Folds ground terms, flattens, merges adjacent literals and drops neutral elements. Keeps the answer",
    action: Action::Rewrite(simplify),
};

/// Sharing can double a term at every level, so a shared term is flattened into its parents only up
/// to this many operands, and no literal is made longer than `LONGEST`.
const WIDEST: usize = 256;
const LONGEST: usize = 1 << 16;

fn simplify(mut formula: Formula) -> Formula {
    let roots: Vec<NodeId> = formula.assertions().collect();
    let values = Evaluator::default().values(&formula, &roots, |_| None);
    let live = formula.reachable(roots.iter().copied());
    // A term whose only parent has its operator is read by that parent, which keeps long chains linear.
    let (mut uses, mut nested) = (vec![0; formula.len()], vec![false; formula.len()]);
    roots.iter().for_each(|root| uses[root.index()] += 1);
    for &id in &live {
        for &child in formula.children(id) {
            uses[child.index()] += 1;
            nested[child.index()] = is_flattened(&formula, id) && formula.op(child) == formula.op(id);
        }
    }
    let absorbed = |id: NodeId| nested[id.index()] && uses[id.index()] == 1;

    let mut image = Image::identity(&formula);
    for id in live.into_iter().filter(|&id| !absorbed(id)) {
        let new = match &values[id.index()] {
            Some(Value::Bool(value)) => formula.boolean(*value),
            Some(Value::Int(value)) if value.bits() <= LONGEST as u64 => formula.integer(&value.to_string()),
            Some(Value::Word(word)) if word.len() <= LONGEST => formula.literal(word.to_vec()),
            _ if is_flattened(&formula, id) => {
                let (op, mut operands, mut pending) = (formula.op(id), Vec::new(), vec![id]);
                while let Some(next) = pending.pop() {
                    match formula.term(image.of(next)) {
                        (_, inner) if next == id || absorbed(next) => pending.extend(inner.iter().rev()),
                        (same, inner) if same == op && inner.len() <= WIDEST => operands.extend(inner),
                        _ => operands.push(image.of(next)),
                    }
                }
                joined(&mut formula, op, operands)
            }
            _ => {
                let rebuilt = image.rebuilt(&mut formula, id);
                shortened(&mut formula, rebuilt)
            }
        };
        image.set(id, new);
    }
    formula.with_assertions(|formula, id| Some(image.of(id)).filter(|&id| formula.op(id) != Op::True))
}

/// Sums and products of other sorts than Int are left alone.
fn is_flattened(formula: &Formula, id: NodeId) -> bool {
    let (op, operands) = formula.term(id);
    op.is_associative()
        && formula.sort(id).is_evaluated()
        && operands.iter().all(|&operand| formula.sort(operand) == formula.sort(id))
}

fn joined(formula: &mut Formula, op: Op, operands: Vec<NodeId>) -> NodeId {
    let neutral = match op {
        Op::And | Op::Or => return formula.junction(op, operands),
        Op::Add => formula.integer("0"),
        Op::Mul => formula.integer("1"),
        Op::ReUnion => formula.apply(Op::ReNone, &[]),
        Op::ReInter => formula.apply(Op::ReAll, &[]),
        _ => constant(formula, op, Vec::new()),
    };
    let mut merged = Vec::new();
    let same_kind =
        |&a: &NodeId, &b: &NodeId| literal(formula, op, a).is_some() && literal(formula, op, b).is_some();
    let operands: Vec<NodeId> = operands.into_iter().filter(|&operand| operand != neutral).collect();
    for run in operands.chunk_by(same_kind).collect::<Vec<_>>() {
        let words = || run.iter().filter_map(|&operand| literal(formula, op, operand));
        if run.len() > 1 && words().map(<[u32]>::len).sum::<usize>() <= LONGEST {
            let word = words().flatten().copied().collect();
            merged.push(constant(formula, op, word));
        } else {
            merged.extend(run);
        }
    }
    if matches!(op, Op::Add | Op::Mul) {
        merged.dedup_by(|next, kept| {
            let combine = if op == Op::Add { i64::checked_add } else { i64::checked_mul };
            let value = formula
                .small_integer(*kept)
                .zip(formula.small_integer(*next))
                .and_then(|(a, b)| combine(a, b));
            value.map(|value| *kept = formula.integer(&value.to_string())).is_some()
        });
        merged.retain(|&operand| operand != neutral);
    }
    match merged[..] {
        [] => neutral,
        [only] => only,
        _ => formula.apply(op, &merged),
    }
}

/// The one word that an operand of a concatenation stands for.
fn literal(formula: &Formula, op: Op, operand: NodeId) -> Option<&[u32]> {
    match (op, formula.term(operand)) {
        (Op::Concat, (Op::Literal, _)) => Some(formula.word(operand)),
        (Op::ReConcat, (Op::ToRe, &[word])) => literal(formula, Op::Concat, word),
        _ => None,
    }
}

fn constant(formula: &mut Formula, op: Op, word: Vec<u32>) -> NodeId {
    let literal = formula.literal(word);
    if op == Op::ReConcat { formula.apply(Op::ToRe, &[literal]) } else { literal }
}

fn shortened(formula: &mut Formula, id: NodeId) -> NodeId {
    let is = |id, op| formula.op(id) == op;
    match formula.term(id) {
        (Op::Not, &[inner]) => formula.negation(inner),
        (Op::Ite, &[condition, branch, _])
            if is(condition, Op::True) && formula.sort(branch) == formula.sort(id) =>
        {
            branch
        }
        (Op::Ite, &[condition, _, branch])
            if is(condition, Op::False) && formula.sort(branch) == formula.sort(id) =>
        {
            branch
        }
        (Op::Implies, &[premise, conclusion]) if is(premise, Op::True) => conclusion,
        (Op::Xor, &[term, neutral] | &[neutral, term]) if is(neutral, Op::False) => term,
        (Op::Sub, &[term, zero])
            if formula.small_integer(zero) == Some(0) && formula.sort(term) == Sort::INT =>
        {
            term
        }
        _ => id,
    }
}
