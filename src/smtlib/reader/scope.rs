//! What each name means at the current point of a script, and how to go back.

use foldhash::HashMap;

use super::name::ByName;
use crate::smtlib::formula::{NodeId, SymbolId};
use crate::smtlib::operator::Op;
use crate::smtlib::sort::Sort;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    Free,
    Term(NodeId),
    /// A number, or a constant such as `true`, that was met before. A script may still declare the name.
    Known(NodeId),
    Operator(Op),
    Function(SymbolId),
    Macro(u32),
}

#[derive(Debug, Clone)]
pub(super) enum SortMeaning {
    Declared { arity: usize },
    Alias { parameters: Vec<Sort>, body: Sort },
}

enum Undo<'a> {
    Name(&'a [u8], Meaning),
    Sort(&'a str),
}

#[derive(Default)]
pub(super) struct Scopes<'a> {
    names: ByName<'a, Meaning>,
    sorts: HashMap<&'a str, SortMeaning>,
    /// What local binders hide.
    hidden: Vec<(&'a [u8], Meaning)>,
    /// What declarations hide, with the `push` depth of each.
    declared: Vec<(u64, Undo<'a>)>,
    depth: u64,
    /// No name has got another meaning since `has_changed` was asked.
    is_settled: bool,
}

impl<'a> Scopes<'a> {
    pub(super) fn with_capacity(names: usize) -> Self {
        Scopes { names: ByName::with_capacity(names), ..Scopes::default() }
    }

    /// Whether any name may have got another meaning since the last call.
    pub(super) fn has_changed(&mut self) -> bool {
        !std::mem::replace(&mut self.is_settled, true)
    }

    /// Returns the old meaning.
    fn change(&mut self, name: &'a [u8], meaning: Meaning) -> Meaning {
        self.is_settled = false;
        self.names.insert(name, meaning).unwrap_or(Meaning::Free)
    }

    #[inline(always)]
    pub(super) fn meaning(&self, name: &[u8]) -> Meaning {
        self.names.get(name).unwrap_or(Meaning::Free)
    }

    /// Remembers the meaning of a built-in name or a number.
    pub(super) fn remember(&mut self, name: &'a [u8], meaning: Meaning) {
        self.names.insert(name, meaning);
    }

    pub(super) fn bind(&mut self, name: &'a [u8], term: NodeId) {
        let old = self.change(name, Meaning::Term(term));
        self.hidden.push((name, old));
    }

    pub(super) fn mark(&self) -> usize {
        self.hidden.len()
    }

    /// Undoes the local bindings made since `mark`.
    pub(super) fn unbind(&mut self, mark: usize) {
        self.is_settled = false;
        self.hidden.drain(mark..).rev().for_each(|(name, old)| _ = self.names.insert(name, old));
    }

    pub(super) fn declare(&mut self, name: &'a [u8], meaning: Meaning) {
        let old = self.change(name, meaning);
        self.declared.push((self.depth, Undo::Name(name, old)));
    }

    pub(super) fn sort(&self, name: &str) -> Option<&SortMeaning> {
        self.sorts.get(name)
    }

    pub(super) fn declare_sort(&mut self, name: &'a str, meaning: SortMeaning) {
        self.is_settled = false;
        self.sorts.insert(name, meaning);
        self.declared.push((self.depth, Undo::Sort(name)));
    }

    pub(super) fn depth(&self) -> u64 {
        self.depth
    }

    /// Goes to the `push` depth `depth`, forgetting deeper declarations unless they are `global`.
    pub(super) fn go_to(&mut self, depth: u64, global: bool) {
        (self.depth, self.is_settled) = (depth, false);
        while let Some((_, undo)) = self.declared.pop_if(|(level, _)| !global && *level > depth) {
            match undo {
                Undo::Name(name, old) => _ = self.names.insert(name, old),
                Undo::Sort(name) => _ = self.sorts.remove(name),
            }
        }
    }
}
