//! Executes queries: plans them, does the runs that they need, and hands the selection to what shows it. It builds on
//! `workspace`.

mod answer;
mod apply;
mod bisect;
mod builds;
mod campaigns;
mod condition;
mod execution;
mod export;
mod extraction;
mod forget;
mod formulas;
mod list;
mod pipeline;
mod solve;
mod solvers;
mod sql;

pub(crate) use answer::{answer, diff, query};
pub(crate) use bisect::bisect;
pub(crate) use condition::ConditionTest;
pub(crate) use execution::Execution;
pub use export::ExportOptions;
pub(crate) use export::export;
pub(crate) use forget::forget;
pub(crate) use formulas::{archive, features, formula, runtimes, source};
pub use list::Topic;
pub(crate) use list::list;
pub(crate) use solve::{collect_runs, solve, solve_one, work_on_slurm_task};
pub(crate) use sql::{SqlSession, last_statement};
