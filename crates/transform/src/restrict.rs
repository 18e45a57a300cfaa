//! Keeps one kind of atom. Each Boolean term gets a stronger and a weaker stand-in without the other kinds,
//! and each assertion becomes its weaker one, so every model stays a model.

use analysis::{Role, encoded_condition};
use smtlib::{Formula, NodeId, Op, Replacements, Sort};

use crate::{Action, Function};

pub(crate) const TO_WORD_EQUATIONS: Function = Function {
    name: "Restrict2WEQ",
    about: "Drops all atoms but word equations, and unused declarations. Sat stays sat; `:status` is dropped",
    action: Action::Rewrite(|formula| {
        restrict(formula, |formula, id| Role::of(formula, id) == Role::WordEquation)
    }),
};

pub(crate) const TO_LENGTHS: Function = Function {
    name: "Restrict2Length",
    about: "Drops all atoms but comparisons of integers, and unused declarations. Sat stays sat; `:status` is dropped",
    action: Action::Rewrite(|formula| {
        restrict(formula, |formula, id| Role::of(formula, id) == Role::IntegerComparison)
    }),
};

pub(crate) const TO_REGEXES: Function = Function {
    name: "Restrict2RegEx",
    about: "Drops all atoms but memberships, and unused declarations. Sat stays sat; `:status` is dropped",
    action: Action::Rewrite(|formula| restrict(formula, |formula, id| formula.op(id) == Op::InRe)),
};

/// Two stand-ins for a term: `stronger` implies the term, and the term implies `weaker`.
#[derive(Clone, Copy)]
struct Approximation {
    stronger: NodeId,
    weaker: NodeId,
}

impl Approximation {
    fn exactly(id: NodeId) -> Approximation {
        Approximation { stronger: id, weaker: id }
    }

    fn is_exact(self) -> bool {
        self.stronger == self.weaker
    }
}

fn restrict(formula: Formula, keeps: fn(&Formula, NodeId) -> bool) -> Formula {
    let mut formula = formula.into_first_query();
    let dropped = Approximation { stronger: formula.boolean(false), weaker: formula.boolean(true) };
    let mut bounds = vec![dropped; formula.node_count()];
    // A term has no weaker form, so an inexact condition inside one becomes a free variable.
    let mut inside_terms = Replacements::none(&formula);
    let mut conditions = 0;
    for id in formula.reachable(formula.assertions()) {
        let op = formula.op(id);
        let children = formula.children(id).to_vec();
        let operands: Vec<Approximation> = children.iter().map(|child| bounds[child.index()]).collect();
        let encoded = match (op, &children[..]) {
            (Op::Eq | Op::Distinct, &[a, b]) => [(a, b), (b, a)]
                .into_iter()
                .find_map(|(ite, other)| encoded_condition(&formula, ite, other, op == Op::Eq)),
            _ => None,
        };
        let role = Role::of(&formula, id);
        let of_node = match encoded.map(|(condition, value)| (bounds[condition.index()], value)) {
            Some((condition, true)) => condition,
            Some((condition, false)) => not(&mut formula, condition),
            None if role == Role::Connective && operands.iter().all(|operand| operand.is_exact()) => {
                let arguments: Vec<NodeId> = operands.iter().map(|operand| operand.weaker).collect();
                Approximation::exactly(formula.with_children(id, &arguments))
            }
            None if role == Role::Connective => connective(&mut formula, op, &operands),
            None if role.is_atom() && !keeps(&formula, id) => dropped,
            None => {
                for (&child, operand) in children.iter().zip(&operands) {
                    if !operand.is_exact() && inside_terms.of(child) == child {
                        conditions += 1;
                        inside_terms
                            .set(child, formula.variable(&format!("condition{conditions:02}"), Sort::BOOL));
                    }
                }
                Approximation::exactly(inside_terms.rebuilt(&mut formula, id))
            }
        };
        if of_node.is_exact() {
            inside_terms.set(id, of_node.weaker);
        }
        bounds[id.index()] = of_node;
    }
    let weaker = formula.assertions().map(|id| bounds[id.index()].weaker);
    formula.excerpt(&weaker.filter(|&id| id != dropped.weaker).collect::<Vec<_>>())
}

fn not(formula: &mut Formula, term: Approximation) -> Approximation {
    Approximation { stronger: formula.negation(term.weaker), weaker: formula.negation(term.stronger) }
}

fn junction(formula: &mut Formula, op: Op, terms: &[Approximation]) -> Approximation {
    Approximation {
        stronger: formula.junction(op, terms.iter().map(|term| term.stronger)),
        weaker: formula.junction(op, terms.iter().map(|term| term.weaker)),
    }
}

fn ite(
    formula: &mut Formula,
    condition: Approximation,
    then: Approximation,
    otherwise: Approximation,
) -> Approximation {
    let negated = not(formula, condition);
    let cases = [[condition, then], [negated, otherwise]].map(|case| junction(formula, Op::And, &case));
    junction(formula, Op::Or, &cases)
}

fn iff(formula: &mut Formula, a: Approximation, b: Approximation) -> Approximation {
    let not_b = not(formula, b);
    ite(formula, a, b, not_b)
}

fn connective(formula: &mut Formula, op: Op, operands: &[Approximation]) -> Approximation {
    match (op, operands) {
        (Op::Not, &[only]) => not(formula, only),
        (Op::And | Op::Or, _) => junction(formula, op, operands),
        (Op::Ite, &[condition, then, otherwise]) => ite(formula, condition, then, otherwise),
        (Op::Implies, [premises @ .., conclusion]) => {
            let cases: Vec<Approximation> =
                premises.iter().map(|&premise| not(formula, premise)).chain([*conclusion]).collect();
            junction(formula, Op::Or, &cases)
        }
        (Op::Eq, _) => {
            let pairs: Vec<Approximation> =
                operands.windows(2).map(|pair| iff(formula, pair[0], pair[1])).collect();
            junction(formula, Op::And, &pairs)
        }
        (Op::Xor, [first, rest @ ..]) | (Op::Distinct, [first, rest @ ..])
            if op == Op::Xor || rest.len() == 1 =>
        {
            rest.iter().fold(*first, |parity, &next| {
                let same = iff(formula, parity, next);
                not(formula, same)
            })
        }
        // Three Booleans are never distinct.
        _ => Approximation::exactly(formula.boolean(false)),
    }
}
