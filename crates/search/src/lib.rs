//! Two small solvers for string constraints: [`bounded`], which tries all models within a growing scope, and
//! [`nielsen`], which unfolds word equations.
//!
//! Both run in the caller's process, so they keep their own limits through an [`Allowance`]. A model that
//! they give has been confirmed by the evaluator.
//!
//! This crate must never know of processes, runs or stores.

mod allowance;
pub mod bounded;
pub mod nielsen;

#[cfg(test)]
mod tests;

pub use allowance::{Allowance, Assignment, GaveUp};

/// The version of the built-in solvers. Raise it when they answer otherwise, so that their stored runs are done again.
pub const VERSION: &str = "0.1.0";
