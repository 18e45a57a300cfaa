//! What an extractor declares of itself. Nothing else knows one by its name.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use datafusion::logical_expr::LogicalPlanBuilder;
use results::{FormulaId, Purpose};

use super::{Grouping, Job};
use crate::error::Result;
use crate::qlang::Selection;
use crate::response::Response;

/// What an argument of an extractor names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Parameter {
    Solver,
    /// A solver that stands for all its builds, from old to new.
    Builds,
    Column,
    Count,
    Scoring,
    Award,
    Pattern,
    RuleFile,
    /// Any number of conditions, or of places. The parser knows which extractors take these.
    Conditions,
    Places,
}

/// Whose results an extractor shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shows {
    /// Those of its arguments.
    Arguments,
    /// Those of its arguments, or else of the chosen solvers, or else of the default ones.
    Solvers,
    /// Those of its arguments, or else of the chosen solvers.
    Chosen,
    /// Those of the chosen solvers, or else of those with stored results.
    Stored,
}

/// What an extractor cannot do without, beside the store.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    /// The results of its solvers in the purpose of the query. Missing runs are done before it starts.
    Results,
    /// The same in this purpose, whatever that of the query. It gets its solvers once for each such need.
    ResultsIn(Purpose),
    /// It starts solvers itself, and gets a [`Lab`](super::Lab) for that.
    Solvers,
}

impl Need {
    /// Whether a server can meet it for a stranger. Missing results then stay missing.
    pub(crate) fn is_harmless(self) -> bool {
        matches!(self, Need::Results | Need::ResultsIn(_))
    }
}

/// Runs that an extractor wants done, once it has seen the results so far.
pub(crate) struct Order {
    /// A position in [`Job::solvers`].
    pub(crate) solver: usize,
    pub(crate) purpose: Purpose,
    /// In place of the one that the query asks for.
    pub(crate) time_limit: Option<f64>,
    pub(crate) formulas: BTreeSet<FormulaId>,
    /// Without this, only what is missing is run.
    pub(crate) again: Option<Again>,
}

/// Runs that are done whatever is stored, so that solvers are timed side by side.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Again {
    /// An order with the same round as an earlier one is not carried out.
    pub(crate) round: usize,
    pub(crate) runs: NonZeroUsize,
}

impl Order {
    pub(crate) fn new(
        solver: usize,
        purpose: Purpose,
        time_limit: Option<f64>,
        formulas: impl IntoIterator<Item = FormulaId>,
    ) -> Order {
        Order { solver, purpose, time_limit, formulas: formulas.into_iter().collect(), again: None }
    }
}

type Orders = fn(&Job) -> Result<Vec<Order>>;

pub(crate) struct Extractor {
    pub(crate) name: &'static str,
    pub(crate) about: &'static str,
    pub(crate) parameters: &'static [Parameter],
    /// Any number of its last arguments may be left out.
    pub(crate) has_optional_parameters: bool,
    pub(crate) shows: Shows,
    pub(crate) needs: &'static [Need],
    /// It takes `By`.
    pub(crate) has_groups: bool,
    /// It leaves out by itself the solvers without a result, which spares a pass over all outcomes to find those.
    pub(crate) skips_absent_solvers: bool,
    /// It shows only the instances on which all its solvers have a result. Unless they are chosen or grouped by `By`, it
    /// therefore gets the largest group that can be compared.
    pub(crate) needs_shared_instances: bool,
    /// Given one solver in place of two, it compares that before and after `Apply`.
    pub(crate) compares_transformation: bool,
    /// It is asked again and again before the extractor starts, until it orders nothing that it has not ordered before.
    pub(crate) orders: Option<Orders>,
    /// What `--explain` prints in place of the selection.
    pub(crate) plan: Option<fn(&Selection, &Grouping) -> Result<LogicalPlanBuilder>>,
    pub(crate) run: fn(&Job) -> Result<Response>,
}

impl Extractor {
    /// One that needs nothing but the store.
    pub(super) const fn new(
        name: &'static str,
        about: &'static str,
        run: fn(&Job) -> Result<Response>,
    ) -> Extractor {
        Extractor {
            name,
            about,
            parameters: &[],
            has_optional_parameters: false,
            shows: Shows::Arguments,
            needs: &[],
            has_groups: false,
            skips_absent_solvers: false,
            needs_shared_instances: false,
            compares_transformation: false,
            orders: None,
            plan: None,
            run,
        }
    }

    pub(super) const fn of_solvers(self) -> Extractor {
        Extractor { shows: Shows::Solvers, needs: &[Need::Results], ..self }
    }

    pub(super) const fn on_shared_instances(self) -> Extractor {
        Extractor { needs_shared_instances: true, ..self }
    }

    pub(super) const fn needing(self, needs: &'static [Need]) -> Extractor {
        Extractor { needs, ..self }
    }

    /// It may be given its solvers as arguments.
    pub(super) const fn taking(self, parameters: &'static [Parameter]) -> Extractor {
        Extractor { parameters, has_optional_parameters: true, ..self }
    }

    pub(super) const fn with_groups(self) -> Extractor {
        Extractor { has_groups: true, ..self }
    }

    pub(crate) fn parameter_names(&self) -> Vec<&'static str> {
        let name = |parameter: &Parameter| match parameter {
            Parameter::Solver | Parameter::Builds => "solver",
            Parameter::Column => "column",
            Parameter::Count => "n",
            Parameter::Scoring => "kind",
            Parameter::Award => "award",
            Parameter::Pattern => "pattern",
            Parameter::RuleFile => "@FILE",
            Parameter::Conditions => "conditions",
            Parameter::Places => "places",
        };
        self.parameters.iter().map(name).collect()
    }
}
