use foldhash::HashMap;
use indexmap::IndexSet;
use smtlib::{Formula, Op, Sort, SymbolId, SymbolKind};

use crate::{Action, Function};

pub(crate) const FUNCTION: Function = Function {
    name: "RenameVariables",
    about: "Names the variables `str01`, `int01`, `bool01` and, for other sorts, `var01`, in order of first use. Keeps the answer",
    action: Action::Rewrite(rename),
};

fn rename(mut formula: Formula) -> Formula {
    let used =
        formula.in_reading_order(formula.roots()).into_iter().filter(|&id| formula.op(id) == Op::Variable);
    let order: IndexSet<SymbolId> =
        used.map(|id| formula.symbol_id(id)).chain(formula.symbol_ids()).collect();
    let mut counts: HashMap<&str, usize> = HashMap::default();
    for id in order {
        let symbol = &mut formula.symbols[id.index()];
        if symbol.kind == SymbolKind::Variable {
            let stem = match symbol.sort {
                Sort::STRING => "str",
                Sort::INT => "int",
                Sort::BOOL => "bool",
                _ => "var",
            };
            let count = counts.entry(stem).or_default();
            *count += 1;
            symbol.name = format!("{stem}{count:02}");
        }
    }
    formula
}
