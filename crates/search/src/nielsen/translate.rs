//! A formula as a system of word equations and length constraints, or the reason why it is none.

use analysis::{Role, TermFacts};
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use smtlib::{Formula, NodeId, Op, Sort};

use super::lengths::Linear;
use super::system::{LARGEST, Symbol, System, Variable, length};

/// The variables of a system. An integer is the difference of two lengths, the second marked `true`.
pub(super) type Variables = IndexSet<(NodeId, bool)>;

struct Translation<'a> {
    facts: TermFacts<'a>,
    variables: Variables,
    symbols: usize,
    /// The integer terms that are linear.
    sums: HashMap<NodeId, Linear>,
}

pub(super) fn translate(formula: &Formula) -> Result<(System, Variables), String> {
    let mut translation = Translation {
        facts: TermFacts::of(formula),
        variables: Variables::new(),
        symbols: 0,
        sums: HashMap::default(),
    };
    for id in translation.facts.live.clone().into_iter().filter(|&id| formula.sort(id) == Sort::INT) {
        let sum = translation.sum(id).filter(|sum| !sum.is_too_large());
        translation.symbols += sum.as_ref().map_or(0, |sum| sum.coefficients.len());
        translation.sums.extend(sum.filter(|_| translation.symbols <= LARGEST).map(|sum| (id, sum)));
    }
    let mut system = System::default();
    let mut seen = HashSet::default();
    let mut pending: Vec<(NodeId, bool)> = formula.assertions().map(|id| (id, true)).collect();
    while let Some((id, value)) = pending.pop() {
        match (formula.term(id), value) {
            _ if !seen.insert((id, value)) => {}
            ((Op::True, _), true) | ((Op::False, _), false) => {}
            ((Op::Not, &[inner]), _) => pending.push((inner, !value)),
            ((Op::And, all), true) | ((Op::Or, all), false) => pending.extend(all.iter().map(|&each| (each, value))),
            _ => translation.atom(id, value, &mut system).ok_or_else(|| {
                let atom = format!("{}`{}`", if value { "" } else { "negated " }, formula.op_name(id));
                format!("a conjunct with {atom} is no word equation or linear length constraint within its size limit")
            })?,
        }
    }
    Ok((system, translation.variables))
}

pub(super) fn index(variable: Variable) -> usize {
    (-1 - variable) as usize
}

impl Translation<'_> {
    fn variable(&mut self, id: NodeId, negative: bool) -> Variable {
        -1 - self.variables.insert_full((id, negative)).0 as Variable
    }

    fn word(&mut self, term: NodeId) -> Option<Vec<Symbol>> {
        let formula = self.facts.formula;
        let mut word = Vec::new();
        let mut pending = vec![Some(term).filter(|&term| self.facts.subtree(term).is_pattern)?];
        while let Some(id) = pending.pop() {
            match formula.term(id) {
                (Op::Variable, _) => word.push(self.variable(id, false)),
                (Op::Literal, _) => word.extend(formula.word(id).iter().map(|&code| code as Symbol)),
                (_, parts) => pending.extend(parts.iter().rev()),
            }
            self.symbols += 1;
            if self.symbols + word.len() > LARGEST {
                return None;
            }
        }
        self.symbols += word.len();
        Some(word)
    }

    fn sum(&mut self, id: NodeId) -> Option<Linear> {
        let formula = self.facts.formula;
        let mut sum = Linear::default();
        match formula.term(id) {
            (Op::Numeral, _) => sum.constant = formula.small_integer(id)?.into(),
            (Op::Variable, _) => [(false, 1), (true, -1)]
                .into_iter()
                .for_each(|(negative, sign)| sum.add(self.variable(id, negative), sign)),
            (Op::Len, &[word]) => sum = length(&self.word(word)?),
            (op @ (Op::Add | Op::Sub), terms) => {
                for (position, term) in terms.iter().enumerate() {
                    sum = sum.plus(
                        self.sums.get(term)?,
                        if op == Op::Sub && (position > 0 || terms.len() == 1) { -1 } else { 1 },
                    );
                }
            }
            (Op::Mul, factors) => {
                sum.constant = 1;
                for factor in factors {
                    let factor = self.sums.get(factor)?;
                    let (constant, other) =
                        if sum.coefficients.is_empty() { (&sum, factor) } else { (factor, &sum) };
                    let constant = Some(constant.constant).filter(|_| constant.coefficients.is_empty())?;
                    sum = Some(Linear::default().plus(other, constant))
                        .filter(|product| !product.is_too_large())?;
                }
            }
            _ => return None,
        }
        Some(sum)
    }

    fn atom(&mut self, id: NodeId, value: bool, system: &mut System) -> Option<()> {
        let formula = self.facts.formula;
        let (op, sides) =
            Some(formula.term(id)).filter(|(_, sides)| sides.len() == 2 || (value && sides.len() > 2))?;
        for pair in sides.windows(2) {
            let is_equality = matches!((op, value), (Op::Eq, true) | (Op::Distinct, false));
            if is_equality && Role::of(formula, id) == Role::WordEquation {
                system.equations.push([self.word(pair[0])?, self.word(pair[1])?]);
                continue;
            }
            let difference = self.sums.get(&pair[0])?.clone().plus(self.sums.get(&pair[1])?, -1);
            let strictly = |constraint: Linear| Linear { constant: constraint.constant - 1, ..constraint };
            system.constraints.extend(match (op, value) {
                _ if is_equality => vec![difference.negated(), difference],
                (Op::Ge, true) | (Op::Lt, false) => vec![difference],
                (Op::Gt, true) | (Op::Le, false) => vec![strictly(difference)],
                (Op::Le, true) | (Op::Gt, false) => vec![difference.negated()],
                (Op::Lt, true) | (Op::Ge, false) => vec![strictly(difference.negated())],
                _ => return None,
            });
        }
        Some(())
    }
}
