//! What each name means at the current point of a script, and how to go back.

use foldhash::HashMap;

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
    names: HashMap<&'a [u8], Meaning>,
    sorts: HashMap<&'a str, SortMeaning>,
    /// What local binders hide.
    hidden: Vec<(&'a [u8], Meaning)>,
    /// What declarations hide, with the `push` depth of each.
    declared: Vec<(u64, Undo<'a>)>,
    depth: u64,
}

impl<'a> Scopes<'a> {
    #[inline]
    pub(super) fn meaning(&self, name: &[u8]) -> Meaning {
        self.names.get(name).copied().unwrap_or(Meaning::Free)
    }

    /// Remembers the meaning of a built-in name or a number.
    pub(super) fn remember(&mut self, name: &'a [u8], meaning: Meaning) {
        self.names.insert(name, meaning);
    }

    pub(super) fn bind(&mut self, name: &'a [u8], term: NodeId) {
        let old = self.names.insert(name, Meaning::Term(term));
        self.hidden.push((name, old.unwrap_or(Meaning::Free)));
    }

    pub(super) fn mark(&self) -> usize {
        self.hidden.len()
    }

    /// Undoes the local bindings made since `mark`.
    pub(super) fn unbind(&mut self, mark: usize) {
        self.names.extend(self.hidden.drain(mark..).rev());
    }

    pub(super) fn declare(&mut self, name: &'a [u8], meaning: Meaning) {
        let old = self.names.insert(name, meaning);
        self.declared.push((self.depth, Undo::Name(name, old.unwrap_or(Meaning::Free))));
    }

    pub(super) fn sort(&self, name: &str) -> Option<&SortMeaning> {
        self.sorts.get(name)
    }

    pub(super) fn declare_sort(&mut self, name: &'a str, meaning: SortMeaning) {
        self.sorts.insert(name, meaning);
        self.declared.push((self.depth, Undo::Sort(name)));
    }

    pub(super) fn depth(&self) -> u64 {
        self.depth
    }

    /// Goes to the `push` depth `depth`, forgetting deeper declarations unless they are `global`.
    pub(super) fn go_to(&mut self, depth: u64, global: bool) {
        self.depth = depth;
        while let Some((_, undo)) = self.declared.pop_if(|(level, _)| !global && *level > depth) {
            match undo {
                Undo::Name(name, old) => _ = self.names.insert(name, old),
                Undo::Sort(name) => _ = self.sorts.remove(name),
            }
        }
    }
}
