//! Replacing one subterm, within what solvers support.

use super::rewrite::Image;
use crate::smtlib::{Formula, NodeId, Op, Sort};

impl Formula {
    /// Whether z3 and cvc5 both take this node in a linear logic, given that they take its arguments.
    pub(super) fn is_supported(&self, id: NodeId) -> bool {
        let letter = |id| (self.op(id) == Op::Literal).then(|| self.word(id)).filter(|word| word.len() == 1);
        match self.term(id) {
            (Op::ReRange, &[first, last]) => {
                letter(first).zip(letter(last)).is_some_and(|(first, last)| first <= last)
            }
            (Op::Eq | Op::Distinct | Op::Ite, [.., last]) => self.sort(*last) != Sort::REGEX,
            (Op::StrLt | Op::StrLe, sides) => sides.len() == 2,
            (Op::Divisible, _) => false,
            _ => !self.is_nonlinear(id),
        }
    }

    /// A formula with `new` wherever the assertions have `old`, and only the declarations that it needs.
    /// `None` if that would make some term unsupported. `self` must have no scopes.
    pub(super) fn replaced(&mut self, old: NodeId, new: NodeId) -> Option<Formula> {
        let mut image = Image::identity(self);
        image.set(old, new);
        for id in self.reachable(self.assertions()).into_iter().filter(|&id| id > old) {
            // Other theories may insist on a constant, or read a numeral as a real.
            let is_foreign = self.op(id) == Op::Theory
                || self.children(id).iter().any(|&child| !self.sort(child).is_evaluated());
            let rebuilt = image.rebuilt(self, id);
            if rebuilt != id
                && ((is_foreign && self.sort(old) != Sort::BOOL)
                    || (self.is_supported(id) && !self.is_supported(rebuilt)))
            {
                return None;
            }
            image.set(id, rebuilt);
        }
        Some(self.excerpt(&self.assertions().map(|id| image.of(id)).collect::<Vec<_>>()))
    }
}
