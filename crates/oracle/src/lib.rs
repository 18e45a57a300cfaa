//! Seeded random scripts for property tests, and the installed z3 and cvc5 as their oracles.
//!
//! This crate must never know of the code under test. It writes the signatures out again, and gives only text.

mod solvers;
mod strings;
mod theories;

pub use solvers::{answers_of_both, ground_oracles, oracles, refusal};
pub use strings::{Arbitrary, DECLARATIONS, script};
pub use theories::ground_terms;
