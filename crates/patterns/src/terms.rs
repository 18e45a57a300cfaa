//! The view of a formula that the matcher needs. Both the arena and the rows of `nodes` give it.

use std::borrow::Cow;

use smtlib::{Formula, Op};

use crate::operators::{canonical, operator_called};

/// The number of a term in its formula. Children have smaller numbers than their parents.
pub type Term = u32;

/// A search has passed its budget on a formula, which is then neither a yes nor a no.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the pattern takes too many steps on it")]
pub struct Undecided;

/// Each method gives what the column of `nodes` of that name has.
pub trait Terms {
    /// All numbers of terms are below this. One that is no term must pass for a leaf.
    fn end(&self) -> Term;

    /// How many arguments all terms have together.
    fn edges(&self) -> usize;

    /// As [`operator_called`] gives it.
    fn op(&self, term: Term) -> Op;

    fn op_name(&self, term: Term) -> &str;

    fn arity(&self, term: Term) -> usize;

    fn child(&self, term: Term, position: usize) -> Term;

    fn sort(&self, term: Term) -> &str;

    /// It is empty where the column is NULL.
    fn value(&self, term: Term) -> Cow<'_, str>;

    /// Those of an indexed operator, with spaces between them.
    fn indices(&self, term: Term) -> &str;

    #[inline]
    fn children(&self, term: Term) -> impl DoubleEndedIterator<Item = Term> + ExactSizeIterator {
        (0..self.arity(term)).map(move |position| self.child(term, position))
    }

    /// `None` unless it is a bit-vector.
    #[inline]
    fn width(&self, term: Term) -> Option<u64> {
        self.sort(term).strip_prefix("(_ BitVec ")?.strip_suffix(')')?.parse().ok()
    }
}

impl Terms for Formula {
    fn end(&self) -> Term {
        self.node_count() as Term
    }

    fn edges(&self) -> usize {
        self.edge_count()
    }

    #[inline]
    fn op(&self, term: Term) -> Op {
        match self.op(term.into()) {
            Op::Extension => operator_called(self.op_name(term.into())),
            op => canonical(op),
        }
    }

    fn op_name(&self, term: Term) -> &str {
        self.op_name(term.into())
    }

    #[inline]
    fn arity(&self, term: Term) -> usize {
        self.children(term.into()).len()
    }

    #[inline]
    fn child(&self, term: Term, position: usize) -> Term {
        self.children(term.into())[position].index() as Term
    }

    fn sort(&self, term: Term) -> &str {
        self.sorts.text(self.sort(term.into()))
    }

    fn value(&self, term: Term) -> Cow<'_, str> {
        match self.op(term.into()) {
            Op::Variable | Op::Bound | Op::Apply => self.name(term.into()).into(),
            Op::Numeral | Op::Constant => self.text(term.into()).into(),
            _ => self.value(term.into(), &mut String::new()).unwrap_or_default().to_owned().into(),
        }
    }

    fn indices(&self, term: Term) -> &str {
        if self.op(term.into()).has_text() { smtlib::indices_in(self.text(term.into())) } else { "" }
    }
}
