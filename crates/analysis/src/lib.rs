//! Facts about a formula, one family a file: the predicates, the features, the fragments of word equations,
//! bounds on lengths, and the hash that finds duplicates.
//!
//! [`TermFacts`] makes two passes over the DAG, and every family builds on it. A predicate is sound: it is
//! true only where the property holds.
//!
//! This crate must never know of files, stores, solvers or Arrow. It takes a formula and gives named values.

mod bounds;
mod components;
mod custom;
mod definitions;
mod division;
mod equations;
mod features;
mod forced;
mod header;
mod interval;
mod linear;
mod role;
mod shape;
mod structure;
mod terms;
mod theories;

#[cfg(test)]
mod tests;

pub use bounds::Implied;
pub use components::{components, conjuncts};
pub use custom::{Analysis, Node, Registered, Value};
pub use definitions::Definitions;
pub use division::division;
pub use forced::encoded_condition;
pub use header::why_adapted;
pub use role::Role;
pub use shape::shape_hash;
use smtlib::Dialect;
pub use terms::{Polarity, TermFacts};

/// Raise a number when that family gives other values or columns. Stores then recompute their facts.
pub const VERSIONS: [(&str, u32); 5] =
    [("structure", 2), ("features", 2), ("fragments", 2), ("shape", 5), ("theories", 2)];

/// Whether a formula is in a fragment, or else the reason why it is not.
type InFragment = Result<(), &'static str>;

/// The reason that a fragment gives when deciding it would take more than linear time.
const NOT_KNOWN: &str = "not known: deciding it would take too long";

/// The facts of one formula.
pub struct Facts {
    /// The values, by the names of their columns.
    pub columns: Vec<(&'static str, Value)>,
    /// For each node of a string variable, the most characters that it can have. Empty without such variables.
    length_bounds: Vec<Option<i64>>,
}

impl Facts {
    /// The facts of the formula that was read in `dialect`.
    pub fn of(terms: &TermFacts, dialect: Dialect) -> Facts {
        let mut facts = Facts { columns: Vec::with_capacity(176), length_bounds: Vec::new() };
        let conjuncts = conjuncts(terms.formula);
        // Only the analyses of strings ask what is forced.
        let forced = if terms.has_strings { forced::Forced::of(terms) } else { forced::Forced::default() };
        header::add(terms.formula, dialect, &mut facts);
        structure::add(terms, &conjuncts, &mut facts);
        features::add(terms, &conjuncts, &mut facts);
        theories::add(terms, &mut facts);
        equations::add(terms, &forced, &mut facts);
        bounds::add(terms, &forced, &mut facts);

        facts
    }

    /// No model gives the string variable `id` more characters than this.
    pub fn length_bound(&self, id: smtlib::NodeId) -> Option<i64> {
        self.length_bounds.get(id.index()).copied().flatten()
    }

    fn set(&mut self, column: &'static str, value: impl Into<Value>) {
        self.columns.push((column, value.into()));
    }

    /// Records whether the formula is in a fragment, and if not, why.
    fn fragment(&mut self, [column, why_not]: [&'static str; 2], is_inside: InFragment) {
        self.set(column, is_inside.is_ok());
        self.set(why_not, is_inside.err());
    }
}

/// How many steps an analysis may take that is not linear in every case.
fn step_limit(terms: &TermFacts) -> usize {
    1_000_000 + 64 * (terms.live.len() + terms.edges)
}
