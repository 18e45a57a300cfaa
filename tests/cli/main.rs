//! Drives the binary as a user would. `tests/run` installs the solvers and Python packages that this needs.

mod sandbox;

mod by_hand;
mod comparing;
mod competition;
mod corpus;
mod crashes;
mod docs;
mod extracting;
mod faults;
mod gating;
mod importing;
mod incremental;
mod ingesting;
mod inputs;
mod judging;
mod library;
mod limits;
mod papers;
mod proving;
mod publishing;
mod queries;
mod running;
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
