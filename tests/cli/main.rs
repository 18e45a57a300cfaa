//! Drives the binary as a user would. `tests/run` installs the solvers and Python packages that this needs.

mod sandbox;

mod corpus;
mod crashes;
mod docs;
mod extracting;
mod faults;
mod importing;
mod ingesting;
mod library;
mod limits;
mod queries;
mod selecting;
mod slurm;
mod solving;
mod store;
