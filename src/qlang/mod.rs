//! QLANG: parses a query, and turns its selection into SQL and into the runs that it needs. It evaluates
//! nothing itself. Imports `smtlib`, `config`, `store` and `engine`.

mod condition;
mod parser;
mod places;
mod plan;
mod selection;
mod solver_predicates;
mod syntax;

pub(crate) use condition::predicate_sql;
pub(crate) use parser::{KEYWORDS, parse};
pub(crate) use plan::{Demand, Entrant, Plan, Planner};
pub(crate) use selection::Selection;
pub(crate) use solver_predicates::SOLVER_PREDICATES;
pub(crate) use syntax::{Action, Call, Query};

use crate::error::folded;

/// The predicate that takes an operator, and what it says.
pub(crate) const USES: (&str, &str) = ("uses", "Has this operator, by its standard or its old name");

/// Whether QLANG itself gives `name` a meaning in a condition.
pub(crate) fn is_reserved(name: &str) -> bool {
    let predicates = SOLVER_PREDICATES.iter().map(|predicate| predicate.name);
    KEYWORDS.into_iter().chain([USES.0]).chain(predicates).any(|known| folded(known) == folded(name))
}
