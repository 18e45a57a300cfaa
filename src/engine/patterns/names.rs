//! Looks for the names of a pattern among those that the formulas of a store declare.

use datafusion::arrow::array::{Array, AsArray};
use datafusion::arrow::datatypes::Int32Type;
use patterns::{Fault, Pattern, UnknownNames};
use rayon::prelude::*;
use smtlib::Op;

use super::Searches;
use crate::error::{Error, Result};
use crate::store::{Columns, FormulaSet, Part, Table};

/// The names of the functions and variables that occur in the `wanted` formulas of a part of `nodes`.
fn see_nodes(part: &Part, wanted: &FormulaSet, unknown: &UnknownNames) -> Result<()> {
    let formulas = part.formula_rows()?.into_iter().filter(|(formula, _)| wanted.contains(*formula));
    let batch = part
        .with_dictionaries(&["op", "value"])?
        .read_rows(&["op", "value"], formulas.map(|(_, rows)| rows))?;
    let [ops, values] = ["op", "value"].map(|name| batch.array(name).as_dictionary::<Int32Type>());
    let [op_names, texts] = [ops, values].map(|column| column.values().as_string::<i32>());
    let has_name =
        |op: Option<&str>| [Op::Variable, Op::Bound, Op::Apply].iter().any(|named| Some(named.name()) == op);
    let has_name = Vec::from_iter(op_names.iter().map(has_name));
    let mut is_name = vec![false; texts.len()];
    for (&op, &value) in ops.keys().values().iter().zip(values.keys().values()) {
        if has_name[op as usize] {
            is_name[value as usize] = true;
        }
    }
    unknown.see(|| texts.iter().zip(is_name).filter_map(|(text, is_name)| text.filter(|_| is_name)));
    Ok(())
}

/// The names that the `wanted` formulas of a part of `sources` declare, if their text has an unknown one.
fn see_sources(part: &Part, wanted: &FormulaSet, unknown: &UnknownNames) -> Result<()> {
    for source in part.sources(|&formula| wanted.contains(formula))? {
        let is_written = |name: &String| memchr::memmem::find(&source.content, name.as_bytes()).is_some();
        if unknown.names().iter().any(is_written)
            && let Ok(formula) = smtlib::read(&source.content, source.dialect)
        {
            unknown.see_formula(&formula);
        }
    }
    Ok(())
}

impl Searches {
    /// The first name of `pattern` that none of the `wanted` formulas declares.
    pub(crate) fn unknown_name(&self, pattern: &Pattern, wanted: &FormulaSet) -> Result<Option<Fault>> {
        let unknown = UnknownNames::of(pattern);
        let search = |parts: &[Part], see: fn(&Part, &FormulaSet, &UnknownNames) -> Result<()>| {
            let is_needed = |part: &&Part| part.may_have(wanted) && !unknown.names().is_empty();
            parts.par_iter().filter(is_needed).try_for_each(|part| {
                self.progress.go_on()?;
                see(part, wanted, &unknown)
            })
        };
        search(self.parts()?, see_nodes)?;
        // A function that is never applied, and a sort, are only in the text.
        if !unknown.names().is_empty() && self.snapshot.check_published(Table::Sources, []).is_ok() {
            search(&self.snapshot.parts(Table::Sources)?, see_sources)?;
        }
        let fault = unknown.fault();
        self.declared.lock().extend(
            pattern.declared_names().iter().filter(|_| fault.is_none()).map(|(name, _)| name.clone()),
        );
        Ok(fault)
    }

    /// The pattern `text`, each of whose names some formula of the store declares.
    pub(super) fn checked_pattern(&self, text: &str) -> Result<Pattern> {
        let pattern = Pattern::parse(text).map_err(|fault| Error::in_pattern(text, fault))?;
        if pattern.declared_names().iter().all(|(name, _)| self.declared.lock().contains(name)) {
            return Ok(pattern);
        }
        self.unknown_name(&pattern, &self.snapshot.all_formulas())?
            .map_or(Ok(pattern), |fault| Err(Error::in_pattern(text, fault)))
    }
}
