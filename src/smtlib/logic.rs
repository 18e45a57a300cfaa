//! The logic that a formula really needs. Files often state none, or a wrong one.

use super::formula::{Command, Formula, NodeId};
use super::operator::{Family, Op};
use super::sort::Sort;

impl Formula {
    /// Whether the node multiplies or divides by something other than a constant, or divides by zero.
    #[inline]
    pub(crate) fn is_nonlinear(&self, id: NodeId) -> bool {
        let constant = |id: NodeId| match self.term(id) {
            (Op::Sub, &[negated]) => self.op(negated) == Op::Numeral,
            (op, _) => op == Op::Numeral,
        };
        match self.term(id) {
            (Op::Mul, factors) => factors.iter().filter(|&&factor| !constant(factor)).count() > 1,
            (Op::Div | Op::Mod, [_, divisors @ ..]) => {
                divisors.iter().any(|&divisor| !constant(divisor) || self.small_integer(divisor) == Some(0))
            }
            _ => false,
        }
    }

    /// A logic that z3 and cvc5 both know and that covers the formula; `ALL` if none is narrower.
    pub(crate) fn needed_logic(&self) -> &'static str {
        let (mut strings, mut integers, mut bits, mut nonlinear, mut other) =
            (false, false, false, false, false);
        let mut note = |sort: Sort| match sort {
            Sort::BOOL => {}
            Sort::INT => integers = true,
            Sort::STRING | Sort::REGEX => strings = true,
            _ if self.sorts.is_bit_vector(sort) => bits = true,
            _ => other = true,
        };
        for command in &self.commands {
            match command {
                Command::Declare(symbol) if self.symbol(*symbol).parameters.is_empty() => {
                    note(self.symbol(*symbol).sort)
                }
                Command::Declare(_) | Command::DeclareSorts(_) | Command::DefineRecursive(_) => return "ALL",
                _ => {}
            }
        }
        let mut generic = false;
        for id in self.reachable(self.roots()) {
            let op = self.op(id);
            if op.is_binder() {
                return "ALL";
            }
            note(self.sort(id));
            generic |= op.family() == Family::Generic;
            // The linear logics of the standard have none of these, whatever their arguments.
            nonlinear |= self.is_nonlinear(id) || matches!(op, Op::Div | Op::Mod | Op::Abs | Op::Divisible);
        }
        match (strings, integers) {
            (false, false) if bits && !other => "QF_BV",
            _ if generic || other || bits => "ALL",
            (false, false) => "QF_UF",
            (false, true) if nonlinear => "QF_NIA",
            (false, true) => "QF_LIA",
            (true, _) if nonlinear => "ALL",
            (true, false) => "QF_S",
            (true, true) => "QF_SLIA",
        }
    }
}
