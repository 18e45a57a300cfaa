//! Executes queries: plans them, does the runs that they need, and hands the selection to what shows it. It builds on
//! `workspace`.

mod answer;
mod apply;
mod campaigns;
mod condition;
mod execution;
mod export;
mod extraction;
mod formulas;
mod gate;
mod pipeline;
mod solvers;
mod sql;

pub(crate) use answer::{answer, query};
pub(crate) use condition::ConditionTest;
pub(crate) use execution::Execution;
pub use export::ExportOptions;
pub(crate) use export::export;
pub(crate) use formulas::{archive, features, formula, runtimes, source};
pub(crate) use gate::{diff, diff_of_transformation};
pub(crate) use solvers::QuerySolvers;
pub(crate) use sql::{SqlSession, all_statements, last_statement};
