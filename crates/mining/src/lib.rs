//! Lets the product find the patterns: those that are common, those that set some formulas apart, and which formulas
//! are alike.
//!
//! A search works on a [`Sample`]: for each of some formulas a [`Digest`], which has one term for each kind of
//! neighbourhood in it. It grows patterns one part at a time, and only proposes them. All counts that a user sees then
//! come from the one matcher, on all formulas.
//!
//! This crate must never know of files, stores or Arrow. It sees a formula through [`patterns::Terms`].

// Each module imports only modules above it.
mod hashing;

mod digest;
mod sketch;

mod draft;
mod neighbours;

mod cases;
mod growth;

mod common;
mod counting;
mod explaining;
mod telling;

#[cfg(test)]
mod tests;

pub use cases::{Case, Cases};
pub use common::common_patterns;
pub use counting::count_each;
pub use digest::Digest;
pub use explaining::{Column, Finding};
pub use growth::Sample;
pub use neighbours::nearest;
pub use sketch::Sketch;
pub use telling::{Suspect, telling_patterns};
