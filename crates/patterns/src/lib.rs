//! Patterns: SMT-LIB terms with holes. One matcher serves searching, rewriting and the census of rules.
//!
//! ```
//! use smtquery_patterns::{Pattern, Terms, term_text};
//!
//! let script = b"(declare-const a (_ BitVec 8))(assert (= a (bvadd (bvneg a) a)))";
//! let formula = smtlib::read(script, smtlib::Dialect::Standard)?;
//! let found = Pattern::parse("(bvadd ?x (bvneg ?x))")?.matches_in_assertions(&formula)?;
//! assert_eq!(term_text(&formula, found[0].0.term, 80), "(bvadd (bvneg a) a)");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! This crate must never know of files, stores or Arrow. It sees a formula through [`Terms`].

// Each module imports only modules above it.
mod operators;
mod syntax;
mod terms;

mod binding;
mod text;

mod expression;
mod part;

mod build;
mod calculator;

mod matcher;
mod parse;

mod pattern;

mod names;
mod rule;

mod census;
mod rare;
mod rewrite;

#[cfg(test)]
mod tests;

pub use binding::{Binding, HoleKind};
pub use census::{Census, Tally};
pub use matcher::is_literal;
pub use names::UnknownNames;
pub use operators::{OperatorSet, operator_called};
pub use part::Hole;
pub use pattern::{Match, Pattern};
pub use rare::{Refusal, RuleFile};
pub use rewrite::rewritten;
pub use rule::Rule;
pub use syntax::Fault;
pub use terms::{Term, Terms, Undecided};
pub use text::{head_text, term_text};
