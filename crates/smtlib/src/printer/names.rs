//! Gives each symbol a name that no other has, and that no logic or common solver reserves.

use std::borrow::Cow;

use foldhash::{HashSet, HashSetExt};

use crate::built_in::{is_built_in_function, is_built_in_sort};
use crate::formula::{Formula, SymbolId, SymbolKind};
use crate::sort::{Shape, Sort};
use crate::spelling::{is_reserved_word, legal, quoted};

pub(super) struct Names {
    /// Without bars. Bound variables get theirs when they are printed.
    symbols: Vec<String>,
    /// The same as they are printed, for those that need bars.
    with_bars: foldhash::HashMap<SymbolId, String>,
    functions: HashSet<String>,
    sorts: Vec<String>,
    /// What the names of shared terms start with. No symbol does.
    pub(super) prefix: String,
}

impl Names {
    pub(super) fn of(formula: &Formula) -> Names {
        let question_marks = |name: &str| name.bytes().take_while(|&byte| byte == b'?').count();
        let most_marks = formula.symbols.iter().map(|symbol| question_marks(&symbol.name)).max();
        let mut names = Names {
            symbols: Vec::with_capacity(formula.symbols.len()),
            with_bars: Default::default(),
            functions: HashSet::with_capacity(formula.symbols.len()),
            sorts: Vec::new(),
            prefix: "?".repeat(most_marks.unwrap_or(0) + 1) + "t",
        };
        // z3 and cvc5 declare `is-C` for each constructor `C`.
        let constructors = formula.symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Constructor);
        names.functions.extend(constructors.map(|constructor| format!("is-{}", constructor.name)));
        let mut sort_names = HashSet::default();
        for id in formula.symbol_ids() {
            let symbol = formula.symbol(id);
            let name = match symbol.kind {
                SymbolKind::Bound | SymbolKind::Macro(_) => String::new(),
                kind if kind.is_sort() => take_name(&symbol.name, id, is_built_in_sort, &mut sort_names),
                _ => take_name(&symbol.name, id, is_built_in_function, &mut names.functions),
            };
            if let (Cow::Owned(with_bars), false) = (quoted(&name), name.is_empty()) {
                names.with_bars.insert(id, with_bars);
            }
            names.symbols.push(name);
        }
        for sort in formula.sorts.all() {
            let text = match formula.sorts.shape(sort) {
                shape @ Shape::Applied(..) => shape
                    .applied_text(|symbol, _| names.symbol(symbol).into(), |argument| names.sort(argument)),
                _ => formula.sorts.text(sort).into(),
            };
            names.sorts.push(text);
        }
        names
    }

    pub(super) fn symbol(&self, symbol: SymbolId) -> &str {
        &self.symbols[symbol.index()]
    }

    /// With its bars, if it needs them.
    pub(super) fn printed(&self, symbol: SymbolId) -> &str {
        self.with_bars.get(&symbol).unwrap_or(&self.symbols[symbol.index()])
    }

    pub(super) fn sort(&self, sort: Sort) -> &str {
        &self.sorts[sort.index()]
    }

    /// A name for a bound variable that hides nothing: no declared symbol, and none of those `in_scope`.
    pub(super) fn for_bound(&self, wanted: &str, in_scope: &HashSet<String>) -> String {
        let mut name = legal(wanted);
        while self.functions.contains(&name)
            || in_scope.contains(&name)
            || is_built_in_function(&name)
            || is_reserved_word(&name)
        {
            name = format!("{name}!{}", in_scope.len());
        }
        name
    }
}

fn take_name(
    wanted: &str,
    id: SymbolId,
    is_built_in: fn(&str) -> bool,
    taken: &mut HashSet<String>,
) -> String {
    let mut name = legal(wanted);
    if is_built_in(&name) || is_reserved_word(&name) || taken.contains(&name) {
        name = format!("{name}!{}", id.index());
    }
    while !taken.insert(name.clone()) {
        name.push('!');
    }
    name
}
