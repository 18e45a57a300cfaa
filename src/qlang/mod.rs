//! QLANG: parses a query, and turns its selection into a DataFusion plan and into the runs that it needs. It
//! evaluates nothing itself. It builds on `store` and `engine`.

mod condition;
mod diverse;
mod name_list;
mod parser;
mod patterns;
mod places;
mod plan;
mod selection;
mod solver_predicates;
mod syntax;
mod terms;
mod trials;
mod undecided;

pub(crate) use condition::predicate_holds;
pub(crate) use name_list::paths_in;
pub use parser::Instances;
pub(crate) use parser::{FURTHER_KEYWORDS, RESERVED_WORDS, Wanted, parse, quoted};
pub(crate) use patterns::TERM_PREDICATES;
pub(crate) use places::{compared, scope};
pub(crate) use plan::{NeededRuns, Plan, Planner};
pub(crate) use selection::{Joined, Selection, instance};
pub(crate) use solver_predicates::SOLVER_PREDICATES;
pub(crate) use syntax::{Action, Call, Query, Term, Word};
pub(crate) use terms::SOLVER_VALUES;
pub(crate) use trials::verdicts_on;
pub(crate) use trials::{TRIAL_PREDICATES, Trials};
pub(crate) use undecided::Undecided;
