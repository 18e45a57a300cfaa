//! The kinds of Boolean terms.

use smtlib::{Formula, NodeId, Op, Sort};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Makes a Boolean term of others.
    Connective,
    /// `=` or `distinct` on strings.
    WordEquation,
    /// `=`, `distinct` or an order on integers.
    IntegerComparison,
    OtherAtom,
    /// A Boolean constant or variable, or a term of another sort.
    Other,
}

impl Role {
    #[inline(always)]
    pub fn of(formula: &Formula, id: NodeId) -> Role {
        match formula.term(id) {
            (Op::And | Op::Or | Op::Not | Op::Implies | Op::Xor, _) => Role::Connective,
            _ if formula.sort(id) != Sort::BOOL => Role::Other,
            (Op::True | Op::False | Op::Variable | Op::Bound, _) => Role::Other,
            (Op::Ite, _) => Role::Connective,
            (Op::Eq | Op::Distinct | Op::Le | Op::Lt | Op::Ge | Op::Gt, sides) => {
                let mut sorts = sides.iter().map(|&side| formula.sort(side));
                match sorts.find(|&sort| sort != Sort::UNKNOWN) {
                    Some(Sort::BOOL) => Role::Connective,
                    Some(Sort::STRING) => Role::WordEquation,
                    Some(Sort::INT) if sorts.all(|sort| sort != Sort::REAL) => Role::IntegerComparison,
                    _ => Role::OtherAtom,
                }
            }
            _ => Role::OtherAtom,
        }
    }

    pub fn is_atom(self) -> bool {
        matches!(self, Role::WordEquation | Role::IntegerComparison | Role::OtherAtom)
    }
}
