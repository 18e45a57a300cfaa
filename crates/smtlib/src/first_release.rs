//! How the first release read and printed a file, to tell which of the runs that it stored still stand.

use crate::dialect::{Dialect, c_escape};
use crate::formula::{Command, Formula, NodeId, SymbolKind};
use crate::lexer::without_bom;
use crate::operator::{Op, Theory};
use crate::printer::Printer;
use crate::reader::{Options, Reader};
use crate::sort::Sort;

/// It read `\e` as the character 27, and kept a backslash that starts no escape.
fn legacy_escape(text: &str) -> Option<(u32, usize)> {
    if text.starts_with("\\e") { Some((27, 2)) } else { c_escape(text.as_bytes()) }
}

/// Whether the first query of `text` was the same problem then as `first_query` is now.
pub fn read_the_same(text: &[u8], dialect: Dialect, first_query: &Formula) -> bool {
    let mut options = Options { stops_at_exit: false, ..Options::of(dialect) };
    if dialect == Dialect::Legacy {
        options.escapes = legacy_escape;
    }
    let Ok(reader) = Reader::script(without_bom(text), options) else { return true };
    // Both are printed alike, whatever follows their first query.
    let canonical = |formula: &Formula| {
        let mut own = formula.excerpt(&formula.assertions().collect::<Vec<_>>());
        own.source_bytes_per_node = 0;
        Printer::new(&own).problem_under("ALL")
    };
    canonical(&reader.formula.into_first_query()) == canonical(first_query)
}

/// The logic under which a solver got `first_query`, whatever the file stated.
pub fn logic(first_query: &Formula) -> &'static str {
    let formula = first_query;
    let mut sorts = Vec::new();
    for command in &formula.commands {
        match command {
            Command::Assert(_) => {}
            Command::Declare(id) if formula.symbol(*id).kind == SymbolKind::Variable => {
                sorts.push(formula.symbol(*id).sort)
            }
            _ => return "ALL",
        }
    }
    let nodes = formula.reachable(formula.roots());
    sorts.extend(nodes.iter().map(|&id| formula.sort(id)));
    let has_bits = sorts.iter().any(|&sort| formula.sorts.width(sort).is_some());
    let has_others =
        sorts.iter().any(|&sort| !sort.is_of_string_logic() && formula.sorts.width(sort).is_none());
    let has_strings = sorts.contains(&Sort::STRING) || sorts.contains(&Sort::REGEX);
    let has_node = |test: &dyn Fn(NodeId) -> bool| nodes.iter().any(|&id| test(id));
    let is_constant = |id| match formula.term(id) {
        (Op::Sub, &[negated]) => formula.op(negated) == Op::Numeral,
        (op, _) => op == Op::Numeral,
    };
    let is_nonlinear = has_node(&|id| {
        formula.is_nonlinear(id, is_constant)
            || matches!(formula.op(id), Op::Div | Op::Mod | Op::Abs | Op::Divisible)
    });
    match (has_strings, sorts.contains(&Sort::INT)) {
        _ if has_others || has_node(&|id| formula.op(id).theory() == Theory::Quantifiers) => "ALL",
        (false, false) if has_bits => "QF_BV",
        _ if has_bits || has_node(&|id| !formula.op(id).family().is_of_string_logic()) => "ALL",
        (false, false) => "QF_UF",
        (false, true) if is_nonlinear => "QF_NIA",
        (false, true) => "QF_LIA",
        (true, _) if is_nonlinear => "ALL",
        (true, false) => "QF_S",
        (true, true) => "QF_SLIA",
    }
}
