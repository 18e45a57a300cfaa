//! Drives the binary as a user would. `tests/run` installs the solvers and Python packages that this needs.

#![allow(
    clippy::disallowed_macros,
    clippy::disallowed_methods,
    reason = "tests start programs and report figures"
)]

mod sandbox;

mod architecture;
mod builds;
mod by_hand;
mod catalog;
mod comparing;
mod competition;
mod cores;
mod corpus;
mod counting;
mod crashes;
mod docs;
mod exporting;
mod extracting;
mod faults;
mod first_steps;
mod flakiness;
mod foreign_formats;
mod gating;
mod importing;
mod incremental;
mod ingesting;
mod inputs;
mod judged_alike;
mod judging;
mod laptop;
mod library;
mod limits;
mod mining;
mod misleading;
mod nightly;
mod noise;
mod options;
mod overwriting;
mod papers;
mod patterns;
mod plain_judge;
mod profiles;
mod proving;
mod publishing;
mod queries;
mod ranges;
mod reading;
mod recording;
mod repairing;
mod running;
mod same_solver;
mod selecting;
mod serving;
mod shrinking;
mod side_by_side;
mod slurm;
mod smt_lib;
mod solving;
mod standings;
mod store;
mod theories;
mod tools;
mod tuning;
