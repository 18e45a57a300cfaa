//! Makes new terms.

use indexmap::IndexSet;

use super::{Formula, Node, NodeId, SymbolId, SymbolKind, parse_indices};
use crate::operator::Op;
use crate::signature::Misfit;
use crate::sort::Sort;

impl Formula {
    pub(crate) fn intern_text(&mut self, text: &str) -> u32 {
        self.texts.position(text)
    }

    pub(crate) fn interned_text(&self, payload: u32) -> &str {
        self.texts.text(payload)
    }

    /// The sort of `op` on `arguments`. `payload` is the text of its indices, if it has any.
    #[inline]
    pub(crate) fn result_sort(&mut self, op: Op, payload: u32, arguments: &[NodeId]) -> Result<Sort, Misfit> {
        let indices = if op.is_indexed() { parse_indices(self.texts.text(payload)) } else { Vec::new() };
        let nodes = &self.nodes;
        op.result(&mut self.sorts, &indices, arguments.len(), |at| nodes[arguments[at].index()].sort)
    }

    /// Applies an operator without indices. The caller vouches for the sorts.
    pub fn apply(&mut self, op: Op, arguments: &[NodeId]) -> NodeId {
        let sort = self.result_sort(op, 0, arguments).unwrap_or(Sort::UNKNOWN);
        self.intern(op, sort, 0, arguments)
    }

    /// Applies an operator with its indices, if the standard allows it these arguments.
    pub fn try_apply(&mut self, op: Op, indices: &[u32], arguments: &[NodeId]) -> Option<NodeId> {
        let sorts: Vec<Sort> = arguments.iter().map(|&argument| self.sort(argument)).collect();
        let sort =
            op.takes(&mut self.sorts, indices, &sorts).filter(|_| indices.len() == op.index_count())?;
        let digits: Vec<String> = indices.iter().map(u32::to_string).collect();
        let payload = if op.is_indexed() { self.intern_text(&digits.join(" ")) } else { 0 };
        Some(self.intern(op, sort, payload, arguments))
    }

    /// Applies a function, a constructor or a selector, which gives `sort`. The caller vouches for the sorts.
    pub fn apply_symbol(&mut self, symbol: SymbolId, sort: Sort, arguments: &[NodeId]) -> NodeId {
        self.intern(Op::Apply, sort, symbol.0, arguments)
    }

    /// Says whether `constructor` made `argument`.
    pub fn tester(&mut self, constructor: SymbolId, argument: NodeId) -> NodeId {
        self.intern(Op::Is, Sort::BOOL, constructor.0, &[argument])
    }

    /// The `forall` or the `exists` over `children`, if those are bound variables and then a Boolean term.
    pub fn quantifier(&mut self, op: Op, children: &[NodeId]) -> Option<NodeId> {
        let (&body, variables) = children.split_last()?;
        let are_variables =
            !variables.is_empty() && variables.iter().all(|&variable| self.op(variable) == Op::Bound);
        let fits = matches!(op, Op::Forall | Op::Exists) && are_variables && self.sort(body) == Sort::BOOL;
        fits.then(|| self.intern(op, Sort::BOOL, 0, children))
    }

    /// The node `id` with other arguments of the same sorts.
    pub fn with_children(&mut self, id: NodeId, arguments: &[NodeId]) -> NodeId {
        let Node { op, sort, payload } = self.nodes[id.index()];
        self.intern(op, sort, payload, arguments)
    }

    pub fn boolean(&mut self, value: bool) -> NodeId {
        self.apply(if value { Op::True } else { Op::False }, &[])
    }

    pub fn literal(&mut self, word: Vec<u32>) -> NodeId {
        let payload = self.words.insert_full(word).0 as u32;
        self.intern(Op::Literal, Sort::STRING, payload, &[])
    }

    /// The term for an integer in decimal digits without leading zeros.
    pub fn integer(&mut self, digits: &str) -> NodeId {
        self.numeral(digits, Sort::INT)
    }

    /// The term of sort Int or Real for a whole number. A negative one is `-` applied to a numeral.
    pub fn numeral(&mut self, digits: &str, sort: Sort) -> NodeId {
        let payload = self.intern_text(digits.trim_start_matches('-'));
        let numeral = self.intern(Op::Numeral, sort, payload, &[]);
        if digits.starts_with('-') { self.apply(Op::Sub, &[numeral]) } else { numeral }
    }

    /// The array of `sort` that holds `element` everywhere.
    pub(crate) fn constant_array(&mut self, sort: Sort, element: NodeId) -> NodeId {
        self.intern(Op::ConstArray, sort, 0, &[element])
    }

    /// A new variable, which the caller has to declare.
    pub fn variable(&mut self, name: &str, sort: Sort) -> NodeId {
        self.leaf(name, SymbolKind::Variable, sort)
    }

    /// A new symbol without arguments, as a term.
    pub(crate) fn leaf(&mut self, name: &str, kind: SymbolKind, sort: Sort) -> NodeId {
        let symbol = self.add_symbol(name, kind, Vec::new(), sort);
        let op = if kind == SymbolKind::Bound { Op::Bound } else { Op::Variable };
        self.intern(op, sort, symbol.0, &[])
    }

    /// The negation of `id`, without a double `not` or a negated constant.
    pub fn negation(&mut self, id: NodeId) -> NodeId {
        match self.term(id) {
            (Op::Not, &[inner]) => inner,
            (op @ (Op::True | Op::False), _) => self.boolean(op == Op::False),
            _ => self.apply(Op::Not, &[id]),
        }
    }

    /// The `and` or the `or` of `operands`, without constants and repetitions.
    pub fn junction(&mut self, op: Op, operands: impl IntoIterator<Item = NodeId>) -> NodeId {
        let neutral = self.boolean(op == Op::And);
        let absorbing = self.boolean(op != Op::And);
        let operands: IndexSet<NodeId> = operands.into_iter().filter(|&id| id != neutral).collect();
        let negates_another = |id| matches!(self.term(id), (Op::Not, [inner]) if operands.contains(inner));
        if operands.iter().any(|&id| id == absorbing || negates_another(id)) {
            return absorbing;
        }
        match operands.len() {
            0 => neutral,
            1 => operands[0],
            _ => self.apply(op, &Vec::from_iter(operands)),
        }
    }
}
