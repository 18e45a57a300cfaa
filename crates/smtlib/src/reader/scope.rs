//! What each name means at the current point of a script, and how to go back.

use foldhash::HashMap;

use super::name::ByName;
use crate::formula::{NodeId, SymbolId};
use crate::operator::Op;
use crate::sort::Sort;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    Free,
    /// A declared or defined constant, or a named term.
    Term(NodeId),
    /// A name of `let` or of a binder, with its position among the local bindings.
    Local(NodeId, u32),
    /// A number that was met before.
    Number(NodeId),
    /// An operator that was met before. A script may still declare the name.
    Operator(Op),
    /// A declared or defined function, a constructor or a selector.
    Function(SymbolId),
    /// A name with several ranks, by its position in [`Scopes::overloads`].
    Overloaded(u32),
}

impl Meaning {
    pub(super) fn is_declared(self) -> bool {
        matches!(self, Meaning::Term(_) | Meaning::Function(_) | Meaning::Overloaded(_))
    }
}

#[derive(Debug, Clone)]
pub(super) enum SortMeaning {
    Declared { symbol: SymbolId, arity: usize },
    Alias { parameters: Vec<Sort>, body: Sort },
    Parameter(Sort),
}

enum Undo<'a> {
    Name(&'a [u8], Meaning),
    Sort(&'a str),
}

#[derive(Default)]
pub(super) struct Scopes<'a> {
    names: ByName<'a, Meaning>,
    sorts: HashMap<&'a str, SortMeaning>,
    /// The sorts that have been read since a name of a sort last changed its meaning.
    pub(super) sorts_by_text: ByName<'a, Sort>,
    /// For each overloading declaration, its own meaning and what the name meant before.
    overloads: Vec<(Meaning, Meaning)>,
    /// What local binders hide.
    hidden: Vec<(&'a [u8], Meaning)>,
    /// What declarations hide, with the `push` level of each.
    declared: Vec<(u64, Undo<'a>)>,
    /// What `reset-assertions` has removed. z3 keeps those declarations, so files may still use them.
    pub(super) removed_names: HashMap<&'a [u8], Meaning>,
    pub(super) removed_sorts: HashMap<&'a str, SortMeaning>,
    level: u64,
    /// No name has got another meaning since `has_changed` was asked.
    is_unchanged: bool,
}

impl<'a> Scopes<'a> {
    pub(super) fn with_capacity(names: usize) -> Self {
        Scopes { names: ByName::with_capacity(names), ..Scopes::default() }
    }

    /// Whether any name may have got another meaning since the last call.
    pub(super) fn has_changed(&mut self) -> bool {
        !std::mem::replace(&mut self.is_unchanged, true)
    }

    /// Returns the old meaning.
    fn change(&mut self, name: &'a [u8], meaning: Meaning) -> Meaning {
        self.is_unchanged = false;
        self.names.insert(name, meaning).unwrap_or(Meaning::Free)
    }

    #[inline(always)]
    pub(super) fn meaning(&self, name: &[u8]) -> Meaning {
        self.names.get(name).unwrap_or(Meaning::Free)
    }

    /// Each rank of `meaning`, the latest first.
    pub(super) fn ranks(&self, meaning: Meaning) -> impl Iterator<Item = Meaning> {
        let mut rest = Some(meaning);
        std::iter::from_fn(move || match rest.take()? {
            Meaning::Overloaded(position) => {
                let (overload, earlier) = self.overloads[position as usize];
                rest = Some(earlier);
                Some(overload)
            }
            only => Some(only),
        })
    }

    /// Remembers the meaning of a built-in name or a number.
    pub(super) fn remember(&mut self, name: &'a [u8], meaning: Meaning) {
        self.names.insert(name, meaning);
    }

    /// Binds a local name. Returns false if it has been bound since `mark` already.
    pub(super) fn bind(&mut self, name: &'a [u8], term: NodeId, mark: usize) -> bool {
        let old = self.change(name, Meaning::Local(term, self.hidden.len() as u32));
        self.hidden.push((name, old));
        !matches!(old, Meaning::Local(_, position) if position as usize >= mark)
    }

    pub(super) fn mark(&self) -> usize {
        self.hidden.len()
    }

    /// Undoes the local bindings made since `mark`.
    pub(super) fn unbind(&mut self, mark: usize) {
        self.is_unchanged = false;
        for (name, old) in self.hidden.drain(mark..).rev() {
            self.names.insert(name, old);
        }
    }

    /// Gives `name` its meaning, or one more rank if it is declared already.
    pub(super) fn declare(&mut self, name: &'a [u8], meaning: Meaning) {
        let old = self.change(name, meaning);
        if old.is_declared() {
            self.names.insert(name, Meaning::Overloaded(self.overloads.len() as u32));
            self.overloads.push((meaning, old));
        }
        self.declared.push((self.level, Undo::Name(name, old)));
    }

    pub(super) fn sort(&self, name: &str) -> Option<&SortMeaning> {
        self.sorts.get(name)
    }

    pub(super) fn declare_sort(&mut self, name: &'a str, meaning: SortMeaning) {
        self.is_unchanged = false;
        self.sorts_by_text = ByName::default();
        self.sorts.insert(name, meaning);
        self.declared.push((self.level, Undo::Sort(name)));
    }

    pub(super) fn level(&self) -> u64 {
        self.level
    }

    /// Goes to a `push` level, forgetting deeper declarations unless they are `global`.
    pub(super) fn go_to(&mut self, level: u64, global: bool) {
        self.level = level;
        self.is_unchanged = false;
        while let Some((_, undo)) = self.declared.pop_if(|(declared_at, _)| !global && *declared_at > level) {
            match undo {
                Undo::Name(name, old) => _ = self.names.insert(name, old),
                Undo::Sort(name) => _ = self.remove_sort(name),
            }
        }
    }

    fn remove_sort(&mut self, name: &str) -> Option<(&'a str, SortMeaning)> {
        self.sorts_by_text = ByName::default();
        self.sorts.remove_entry(name)
    }

    /// Carries out `reset-assertions`.
    pub(super) fn reset_assertions(&mut self, global: bool) {
        self.go_to(0, global);
        let mut removed = Vec::new();
        while let Some((_, undo)) = self.declared.pop_if(|_| !global) {
            match undo {
                Undo::Name(name, old) => {
                    removed.extend(self.names.insert(name, old).map(|meaning| (name, meaning)))
                }
                Undo::Sort(name) => {
                    let sort = self.remove_sort(name);
                    self.removed_sorts.extend(sort);
                }
            }
        }
        // In the order of their declarations, so that an overloaded name ends up with all its ranks.
        self.removed_names.extend(removed.into_iter().rev());
    }
}
