//! QLANG: parses a query, and turns its selection into a DataFusion plan and into the runs that it needs. It
//! evaluates nothing itself. It builds on `store` and `engine`.

mod condition;
mod name_list;
mod named_solver;
mod parser;
mod places;
mod plan;
mod selection;
mod solver_predicates;
mod syntax;
mod terms;

pub(crate) use condition::predicate_holds;
pub(crate) use named_solver::{NamedSolver, Setting, serves};
pub(crate) use parser::{KEYWORDS, LATER_KEYWORDS, parse, quoted};
pub(crate) use places::scope;
pub(crate) use plan::{NeededRuns, Plan, Planner};
pub(crate) use selection::{Selection, instance};
pub(crate) use solver_predicates::SOLVER_PREDICATES;
pub(crate) use syntax::{Action, Call, Query, Term, Word, pointing};
pub(crate) use terms::SOLVER_VALUES;

use progress::folded;

/// The predicate that takes an operator, and what it says.
pub(crate) const USES: (&str, &str) = ("uses", "Has this operator, by its standard or its old name");

/// Whether QLANG itself gives `name` a meaning in a condition.
pub(crate) fn is_reserved(name: &str) -> bool {
    let predicates =
        SOLVER_PREDICATES.iter().filter(|predicate| !predicate.is_later).map(|predicate| predicate.name);
    KEYWORDS.into_iter().chain([USES.0]).chain(predicates).any(|known| folded(known) == folded(name))
}
