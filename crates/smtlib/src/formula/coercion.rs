//! Where an integer stands for a real. The formula keeps it as it was written, and a printing spells it out.

use super::{Formula, NodeId};
use crate::operator::{Op, Theory};
use crate::sort::Sort;

impl Formula {
    /// Tells for each position of the node whether a real is needed there.
    pub(crate) fn real_positions(&self, id: NodeId) -> impl Fn(usize) -> bool {
        let (op, children) = self.term(id);
        let sort = self.sort(id);
        let is_real = |term: &NodeId| self.sort(*term) == Sort::REAL;
        // The positions from `first` on have the sorts `wanted`, or are all real if there is no such list.
        let (first, wanted): (usize, Option<&[Sort]>) = match op {
            Op::RealDiv | Op::Floor | Op::IsInt | Op::ToFp => (0, None),
            Op::Ite if sort == Sort::REAL => (1, None),
            Op::Apply => (0, Some(&self.symbol(self.symbol_id(id)).parameters)),
            Op::Select | Op::Store | Op::MapApply => (1, Some(self.sorts.arguments(self.sort(children[0])))),
            Op::ConstArray => (0, Some(&self.sorts.arguments(sort)[1..])),
            Op::ToReal | Op::Extension => (0, Some(&[])),
            _ if op.theory() == Theory::Arithmetic && sort == Sort::REAL => (0, None),
            _ if (op.theory() == Theory::Arithmetic || matches!(op, Op::Eq | Op::Distinct))
                && children.iter().any(is_real) =>
            {
                (0, None)
            }
            _ => (0, Some(&[])),
        };
        move |position| {
            position >= first && wanted.is_none_or(|sorts| sorts.get(position - first) == Some(&Sort::REAL))
        }
    }

    pub(crate) fn has_integer_for_real(&self, id: NodeId) -> bool {
        let needs_real = self.real_positions(id);
        let mut children = self.children(id).iter().enumerate();
        children.any(|(position, &child)| self.sort(child) == Sort::INT && needs_real(position))
    }
}
