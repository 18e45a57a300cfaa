//! The names that a script declares.

use super::Formula;
use crate::sort::{Sort, SymbolId};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SymbolKind {
    /// A declared constant.
    Variable,
    /// Bound by a quantifier or a definition.
    Bound,
    /// Declared with parameters.
    Function,
    /// Defined by recursion, in this one of [`Formula::recursive_groups`].
    Recursive {
        group: u32,
    },
    /// A `define-fun` with parameters, by its number. No command reaches a call of one, as all are expanded.
    Macro(u32),
    /// Its selectors are its members.
    Constructor,
    Selector {
        constructor: SymbolId,
    },
    Sort {
        arity: u32,
    },
    SortParameter,
    /// Its constructors are its members, and it was declared with the others of its group.
    Datatype {
        group: u32,
    },
    /// The name of a `:named` term.
    Label,
    /// A value of a declared sort, which only a model has.
    Element,
}

impl SymbolKind {
    /// Sorts and functions have separate names.
    pub fn is_sort(self) -> bool {
        matches!(self, SymbolKind::Sort { .. } | SymbolKind::SortParameter | SymbolKind::Datatype { .. })
    }
}

#[derive(Debug, Clone)]
pub struct Symbol {
    pub name: String,
    pub kind: SymbolKind,
    /// The sorts of the arguments, or the sort parameters of a datatype.
    pub parameters: Vec<Sort>,
    /// The sort of the result. It is unknown for a symbol that names a sort.
    pub sort: Sort,
    pub members: Vec<SymbolId>,
}

impl Formula {
    #[inline]
    pub fn symbol(&self, symbol: SymbolId) -> &Symbol {
        &self.symbols[symbol.index()]
    }

    pub fn symbol_ids(&self) -> impl DoubleEndedIterator<Item = SymbolId> + use<> {
        (0..self.symbols.len() as u32).map(SymbolId)
    }

    pub(crate) fn add_symbol(
        &mut self,
        name: &str,
        kind: SymbolKind,
        parameters: Vec<Sort>,
        sort: Sort,
    ) -> SymbolId {
        self.symbols.push(Symbol { name: name.into(), kind, parameters, sort, members: Vec::new() });
        SymbolId(self.symbols.len() as u32 - 1)
    }

    /// The symbol of `sort`, if that is a datatype.
    pub fn datatype(&self, sort: Sort) -> Option<&Symbol> {
        let symbol = self.symbol(self.sorts.symbol(sort)?);
        matches!(symbol.kind, SymbolKind::Datatype { .. }).then_some(symbol)
    }

    /// Whether `sort` comes from `declare-sort`.
    pub fn is_uninterpreted(&self, sort: Sort) -> bool {
        self.sorts.symbol(sort).is_some() && self.datatype(sort).is_none()
    }

    /// The sorts of the fields of `constructor` where it makes a value of `sort`.
    pub fn field_sorts(&mut self, constructor: SymbolId, sort: Sort) -> Vec<Sort> {
        let symbol = self.symbol(constructor).clone();
        let mut values = Vec::new();
        self.sorts.unify(symbol.sort, sort, &mut values);
        let field = |&field: &Sort| self.sorts.substitute(field, &values).unwrap_or(Sort::UNKNOWN);
        symbol.parameters.iter().map(field).collect()
    }
}
