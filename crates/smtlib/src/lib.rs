//! SMT-LIB text to terms and back: the table of theories, the reader, the printer, logics, `check` and the
//! evaluator.
//!
//! A script becomes a [`Formula`], a flat arena in which equal terms are one node and children come before
//! their parents. No function here recurses on the depth of a term, and none builds the expanded tree.
//!
//! This crate must never know of files, stores, solver processes or Arrow. It takes bytes and gives values.

// Each floor imports only from itself and from the floors above it. `tests/cli/architecture.rs` checks that, and that
// no two modules import each other.

// Text.
mod dialect;
mod error;
mod lexer;
pub mod script;
mod sexpr;
mod spelling;

// Sorts and theories.
mod built_in;
mod extension;
mod operator;
mod outline;
mod signature;
mod sort;

// Terms.
mod dictionary;
mod form;
mod formula;
mod hashing;
mod header;
mod interpretation;
mod logic;

// The reader.
mod reader;

// The printer.
mod printer;

// The evaluator.
pub mod eval;

// What is built on all of those.
pub mod adapt;
mod check;
pub mod first_release;
mod model;
pub mod perturb;

#[cfg(test)]
mod tests;

pub use built_in::is_built_in_sort;
pub use check::{Finding, Rules, check};
pub use dialect::{Dialect, MAX_CHAR, Word, escape};
pub use dictionary::Dictionary;
pub use error::{Cause, ReadError};
pub use formula::{
    Assertion, COUNT_CAP, Command, Definition, Formula, NodeId, Opaque, Query, Replacements, Status, Symbol,
    SymbolId, SymbolKind, Timeline, add_counts, digits_of_bits, indices_in,
};
pub use hashing::mix;
pub use header::Header;
pub use lexer::{MAX_BYTES, without_bom};
pub use logic::{Feature, Logic, Needs};
pub use model::{Model, ModelCheck};
pub use operator::{Family, Op, Theory};
pub use outline::{Place, SortKind};
pub use printer::Printer;
pub use reader::{Declarations, Places, read, read_term, read_with_places};
pub use sort::{FloatFormat, Shape, Sort, SortConstructor, Sorts};
pub use spelling::quoted;

/// Raise this when a change to the reader or the printer alters a formula or its printed text.
pub const VERSION: u32 = 5;

/// The standard name of the operator that is or was called `name`.
pub fn standard_name(name: &str) -> Option<&str> {
    match Op::named(name) {
        Some(op) => Some(op.name()),
        None if extension::lookup(name).is_some() => Some(name),
        None => operator_names().any(|known| known == name).then_some(name),
    }
}

/// Every name that the column `nodes.op` is known to hold.
pub fn operator_names() -> impl Iterator<Item = &'static str> {
    Op::ALL.iter().map(|op| op.name()).chain(extension::names())
}

/// Whether some solver has a function called `name` that the standard lacks.
pub fn is_extension(name: &str) -> bool {
    extension::lookup(name).is_some()
}
