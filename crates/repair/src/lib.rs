//! Looks for a change that makes a flaky or lost proof stable.
//!
//! Each change sets an option of the solver, leaves out assertions, or adds what follows from them. So a proof of the
//! changed script is a proof of the original.
//!
//! This crate must never know of stores or queries. It starts solvers through `runner`.

mod script;

mod trials;

mod candidates;

mod proof;

#[cfg(test)]
mod tests;

pub use proof::{Attempt, Diagnosis, Findings, Proof, Repair, SCORED_TRIALS};
pub use script::{Edit, Kind, Portable, Script};
pub use trials::Bench;
