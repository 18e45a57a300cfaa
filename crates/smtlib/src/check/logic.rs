//! Holds a script to the letter of the logic that it states.

use super::Located;
use crate::error::Cause;
use crate::formula::{Formula, NodeId};
use crate::lexer::{Lexer, Token};
use crate::logic::{Feature, Features, Logic, Needs, node_features, sort_features, symbol_features};
use crate::operator::{Op, Theory};
use crate::reader::Positions;
use crate::sort::Sort;

pub(super) fn findings(formula: &Formula, positions: &Positions, text: &[u8]) -> Vec<Located> {
    let needed = Needs::of_file(formula).logic_name();
    let Some(name) = formula.header.logic() else {
        return vec![(None, Cause::Nonstandard(format!("there is no `set-logic`; {needed} would do")))];
    };
    let logic = Logic::stated_in(&formula.header);
    let of_sorts = sort_features(formula);
    let mut faults: Vec<(usize, String)> = Vec::new();
    let mut note_lack = |at: usize, features: Features| {
        let lack = features.first_outside(logic.allowed);
        faults.extend(
            lack.map(|feature| (at, format!("it has no {}; {needed} would do", feature.description()))),
        );
    };
    for (symbol, &at) in formula.symbols.iter().zip(&positions.symbols) {
        note_lack(at, symbol_features(symbol, &of_sorts));
    }
    for (id, &at) in formula.ids().zip(&positions.nodes) {
        note_lack(at, node_features(formula, id, &of_sorts));
    }
    if let Some(at) = formula.first_indexed_bits {
        note_lack(at, Features::of(&[Feature::BitVectors]));
    }
    if logic.allows(Feature::Arithmetic) && !logic.allows(Feature::Nonlinear) {
        let is_ground = formula.ground_nodes();
        for id in formula.reachable(formula.roots()) {
            let at = positions.nodes[id.index()];
            if formula.is_nonlinear(id, |term| is_ground[term.index()]) {
                note_lack(at, Features::of(&[Feature::Nonlinear]));
            }
        }
        let is_pure_difference = logic.is_difference && matches!(name, "QF_IDL" | "QF_RDL");
        for id in formula.reachable(formula.roots()) {
            let at = positions.nodes[id.index()];
            let fault = match formula.is_nonlinear(id, |term| is_ground[term.index()]) {
                true => None,
                false if is_pure_difference => difference_fault(formula, id),
                false => linear_fault(formula, id, &text[at..]),
            };
            faults.extend(fault.map(|fault| (at, fault.to_owned())));
        }
    }
    for (symbol, &at) in formula.symbols.iter().zip(&positions.symbols) {
        faults.extend(array_fault(formula, name, symbol.sort).map(|fault| (at, fault.to_owned())));
    }

    faults.sort();
    let mut seen = foldhash::HashSet::default();
    faults.retain(|(_, what)| seen.insert(what.clone()));
    faults
        .into_iter()
        .map(|(at, what)| (Some(at), Cause::OutsideLogic { logic: name.into(), what }))
        .collect()
}

impl Formula {
    /// How many of its terms break the letter of its linear logic or difference logic, although solvers may take
    /// them.
    pub fn terms_against_the_letter(&self) -> usize {
        let logic = Logic::stated_in(&self.header);
        if !logic.allows(Feature::Arithmetic) || logic.allows(Feature::Nonlinear) {
            return 0;
        }
        let is_compound =
            |&id: &NodeId| self.op(id).theory() == Theory::Arithmetic && !self.is_coefficient(id);
        let is_faulty = |&id: &NodeId| match self.term(id) {
            _ if logic.is_difference && difference_fault(self, id).is_some() => true,
            (Op::Mul, factors) => factors.len() > 2 || factors.iter().any(is_compound),
            _ => linear_fault(self, id, b"").is_some(),
        };
        self.reachable(self.roots()).into_iter().filter(|id| is_faulty(id)).count()
    }
}

/// What the linear logics forbid although solvers take it. `text` starts where the node first stands.
fn linear_fault(formula: &Formula, id: NodeId, text: &[u8]) -> Option<&'static str> {
    match formula.term(id) {
        (Op::Div | Op::Mod | Op::Abs, _) => Some("by its letter it has no `div`, `mod` or `abs`"),
        (Op::RealDiv, _) if !formula.is_coefficient(id) => {
            Some("by its letter `/` stands only between two numbers")
        }
        (Op::Mul, factors) => {
            let is_compound = |&factor: &NodeId| {
                formula.op(factor).theory() == Theory::Arithmetic && !formula.is_coefficient(factor)
            };
            let compound = factors.iter().position(is_compound);
            let is_faulty =
                factors.len() > 2 || compound.is_some_and(|position| is_spelt_out(text, position));
            is_faulty.then_some("by its letter `*` stands only between a number and a constant")
        }
        _ => None,
    }
}

/// Whether the argument at `position` of the product that starts `text` is written as arithmetic. A name that
/// was defined as such a term counts as a constant.
fn is_spelt_out(text: &[u8], position: usize) -> bool {
    let mut lexer = Lexer::new(text);
    if lexer.open().is_err() || !matches!(lexer.next(), Ok(Token::Atom(b"*"))) {
        return false;
    }
    if position > 0 && matches!(lexer.next(), Ok(Token::Open)) && lexer.skip_list(0).is_err() {
        return false;
    }
    let head = lexer.open().and_then(|()| lexer.symbol()).unwrap_or_default();
    std::str::from_utf8(head).ok().and_then(Op::named).is_some_and(|op| op.theory() == Theory::Arithmetic)
}

/// An atom of QF_IDL or QF_RDL compares two constants, or their difference with a number.
fn difference_fault(formula: &Formula, id: NodeId) -> Option<&'static str> {
    let (op, sides) = formula.term(id);
    let is_comparison = matches!(op, Op::Eq | Op::Distinct | Op::Le | Op::Lt | Op::Ge | Op::Gt);
    if !is_comparison || !formula.sort(sides[0]).fits(Sort::REAL) {
        return None;
    }
    let is_variable = |&term: &NodeId| formula.op(term) == Op::Variable;
    // QF_RDL also has `(+ x ... x)`.
    let is_multiple = |term: &NodeId| match formula.term(*term) {
        (Op::Add, [first, rest @ ..]) if formula.sort(*term) == Sort::REAL => {
            is_variable(first) && rest.iter().all(|other| other == first)
        }
        _ => is_variable(term),
    };
    let is_allowed = match (formula.term(sides[0]), sides) {
        ((Op::Sub, parts @ [_, _]), &[_, bound]) => {
            parts.iter().all(is_multiple) && formula.is_coefficient(bound)
        }
        _ => sides.iter().all(is_variable),
    };
    (!is_allowed).then_some("by its letter an atom compares two constants, or their difference with a number")
}

/// Some logics of the standard allow only certain sorts of arrays.
fn array_fault(formula: &Formula, logic: &str, sort: Sort) -> Option<&'static str> {
    let sorts = &formula.sorts;
    let [index, element] = sorts.array_parts(sort)?;
    let (is_allowed, rule) = match logic {
        "QF_ABV" | "QF_AUFBV" => (
            sorts.width(index).and(sorts.width(element)).is_some(),
            "its arrays map bit-vectors to bit-vectors",
        ),
        "QF_AUFLIA" | "AUFLIA" => {
            ([index, element] == [Sort::INT; 2], "its arrays have the sort (Array Int Int)")
        }
        "AUFLIRA" => {
            let is_real =
                element == Sort::REAL || sorts.array_parts(element) == Some([Sort::INT, Sort::REAL]);
            (
                index == Sort::INT && is_real,
                "its arrays have the sort (Array Int Real) or (Array Int (Array Int Real))",
            )
        }
        _ => return None,
    };
    (!is_allowed).then_some(rule)
}
