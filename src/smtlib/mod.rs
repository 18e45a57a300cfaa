//! SMT-LIB text to terms and back. Imports nothing else of this crate.

mod check;
mod dialect;
mod dictionary;
mod error;
mod formula;
mod lexer;
mod logic;
mod model;
mod operator;
mod printer;
mod reader;
mod sexpr;
mod sort;
mod theory;

#[cfg(test)]
pub(crate) mod arbitrary;
#[cfg(test)]
mod tests;

pub(crate) use check::check;
pub use dialect::Dialect;
pub(crate) use dialect::{MAX_CHAR, Word, escape};
pub(crate) use dictionary::Dictionary;
pub(crate) use error::Cause;
pub(crate) use formula::{COUNT_CAP, Command, Formula, NodeId, Status, SymbolId, SymbolKind, add_counts};
pub(crate) use model::Model;
pub(crate) use operator::{Family, Op};
pub(crate) use printer::{Printer, quoted};
pub(crate) use reader::{MAX_BYTES, read, read_term};
pub(crate) use sort::Sort;

/// Raise this when a change to the reader or the printer alters a formula or its printed text.
pub(crate) const VERSION: u32 = 1;

/// The standard name of the operator that is or was called `name`.
pub(crate) fn standard_name(name: &str) -> Option<&str> {
    match Op::named(name) {
        Some(op) => Some(op.name()),
        None => {
            (theory::lookup(name).is_some() || operator_names().any(|known| known == name)).then_some(name)
        }
    }
}

/// Every name that the column `nodes.op` is known to hold.
pub(crate) fn operator_names() -> impl Iterator<Item = &'static str> {
    Op::ALL.iter().map(|op| op.name()).chain(theory::names())
}
