//! Facts about a formula, one family a file. Imports `smtlib` only.

mod bounds;
mod components;
mod custom;
mod definitions;
mod equations;
mod features;
mod forced;
mod interval;
mod role;
mod shape;
mod structure;
mod survey;

#[cfg(test)]
mod tests;

pub(crate) use bounds::Implied;
pub(crate) use components::{components, conjuncts};
pub(crate) use custom::Registered;
pub use custom::{Analysis, Node, Value};
pub(crate) use definitions::Definitions;
pub(crate) use forced::encoded_condition;
pub(crate) use role::Role;
pub(crate) use survey::{Polarity, Survey};

/// Raise a number when that family gives other values or columns. Stores then recompute their facts.
pub(crate) const VERSIONS: [(&str, u32); 4] =
    [("structure", 1), ("features", 1), ("fragments", 1), ("shape", 1)];

/// The facts of one formula.
pub(crate) struct Facts {
    /// By the names of `schemas/`.
    pub(crate) columns: Vec<(&'static str, Value)>,
    /// For each node of a string variable, the most characters that it can have.
    pub(crate) length_bounds: Vec<Option<i64>>,
}

impl Facts {
    pub(crate) fn of(survey: &Survey) -> Facts {
        let mut facts = Facts { columns: Vec::with_capacity(128), length_bounds: Vec::new() };
        let (forced, conjuncts) = (forced::Forced::of(survey), conjuncts(survey.formula));
        structure::add(survey, &conjuncts, &mut facts);
        features::add(survey, &conjuncts, &mut facts);
        equations::add(survey, &forced, &mut facts);
        bounds::add(survey, &forced, &mut facts);
        facts.set("shape_hash", format!("{:016x}", shape::hash(survey)));
        facts
    }

    fn set(&mut self, column: &'static str, value: impl Into<Value>) {
        self.columns.push((column, value.into()));
    }

    /// Records whether the formula is in a fragment, and if not, why.
    fn fragment(&mut self, [column, why_not]: [&'static str; 2], verdict: Result<(), &'static str>) {
        self.set(column, verdict.is_ok());
        self.set(why_not, verdict.err());
    }
}
