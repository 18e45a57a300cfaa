//! What a hole stands for in one match.

use std::sync::Arc;

use num_bigint::BigUint;

use crate::terms::{Term, Terms};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HoleKind {
    Term,
    /// Any number of arguments.
    List,
    /// An index, a width, or the value of a bit-vector.
    Number,
    /// An operator or a declared function.
    Head,
    Sort,
}

impl HoleKind {
    pub(crate) fn in_words(self) -> &'static str {
        match self {
            HoleKind::Term => "a term",
            HoleKind::List => "a list of arguments",
            HoleKind::Number => "an index",
            HoleKind::Head => "a function",
            HoleKind::Sort => "a sort",
        }
    }
}

/// A list is known by its parent, so that binding it takes no time for each of its terms.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Binding {
    Term(Term),
    /// The arguments of `parent` from `start` up to `end`.
    Stretch {
        parent: Term,
        start: u32,
        end: u32,
    },
    /// The arguments of a commutative `parent`, but for those at some positions.
    Rest {
        parent: Term,
        taken: Arc<[u32]>,
    },
    Number(u64),
    /// One that does not fit the other.
    LargeNumber(Arc<BigUint>),
    /// That of this term.
    Head(Term),
    Sort(Arc<str>),
}

impl Binding {
    #[inline]
    pub(crate) fn number(digits: &str, radix: u32) -> Option<Binding> {
        let large = || Some(Binding::LargeNumber(BigUint::parse_bytes(digits.as_bytes(), radix)?.into()));
        u64::from_str_radix(digits, radix).ok().map(Binding::Number).or_else(large)
    }

    /// The term or the list that it is. Anything else has no terms.
    pub fn terms(&self, terms: &impl Terms) -> Vec<Term> {
        match self {
            Binding::Term(term) => vec![*term],
            Binding::Stretch { parent, start, end } => {
                (*start..*end).map(|position| terms.child(*parent, position as usize)).collect()
            }
            Binding::Rest { parent, taken } => {
                let left = terms.children(*parent).zip(0..).filter(|(_, position)| !taken.contains(position));
                left.map(|(child, _)| child).collect()
            }
            Binding::Number(_) | Binding::LargeNumber(_) | Binding::Head(_) | Binding::Sort(_) => Vec::new(),
        }
    }

    /// How many terms it has, if it is a list.
    #[inline]
    pub(crate) fn length(&self, terms: &impl Terms) -> Option<usize> {
        match self {
            Binding::Stretch { start, end, .. } => Some((end - start) as usize),
            Binding::Rest { parent, taken } => Some(terms.arity(*parent) - taken.len()),
            _ => None,
        }
    }

    /// Whether one hole may stand for both. The arguments of a commutative operator have no order.
    #[inline]
    pub(crate) fn agrees_with(&self, other: &Binding, terms: &impl Terms) -> bool {
        match (self, other) {
            (&Binding::Head(one), &Binding::Head(other)) => {
                let is_same_extension =
                    || terms.op(one) != smtlib::Op::Extension || terms.op_name(one) == terms.op_name(other);
                terms.op(one) == terms.op(other)
                    && is_same_extension()
                    && terms.value(one) == terms.value(other)
            }
            _ if self.length(terms).is_none() => self == other,
            _ if self.length(terms) != other.length(terms) => false,
            _ => {
                let mut lists = [self, other].map(|list| list.terms(terms));
                if [self, other].iter().any(|list| matches!(list, Binding::Rest { .. })) {
                    lists.iter_mut().for_each(|list| list.sort_unstable());
                }
                lists[0] == lists[1]
            }
        }
    }
}
