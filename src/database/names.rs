//! What users add to the language: predicates, functions and analyses, and which names are free for them.
//!
//! A name of the first release is taken. A user's definition hides a built-in that came later, so that no new
//! built-in breaks what users have written.

use std::path::Path;

use analysis::{Analysis, Registered};
use datafusion::logical_expr::ScalarUDF;
use progress::folded;

use super::Database;
use crate::engine::{self, Predicate, Predicates};
use crate::error::{Error, Result};
use crate::qlang;
use crate::store::Table;

/// Whether some built-in table, column or predicate has this name, and if so, whether it came after the first release.
fn built_in_is_later(name: &str) -> Option<bool> {
    let is_called = |own: &str| folded(own) == folded(name);
    let tables =
        Table::ALL.iter().filter(|table| is_called(table.name())).map(|table| table.definition().is_later);
    let columns = Table::Instances.columns().iter().filter(|column| is_called(&column.name));
    let predicates = Predicate::embedded().filter(|predicate| predicate.is_called(name));
    let of_solvers = qlang::SOLVER_PREDICATES.iter().filter(|predicate| is_called(predicate.name));
    tables
        .chain(of_solvers.map(|predicate| predicate.is_later))
        .chain(columns.map(|column| column.is_later))
        .chain(predicates.map(|predicate| predicate.is_later()))
        .min()
}

fn is_taken(name: &str) -> bool {
    built_in_is_later(name) == Some(false)
        || qlang::is_reserved(name)
        || engine::is_function(&name.to_lowercase())
}

impl Database {
    /// Makes each `.sql` file in `folder` a predicate.
    pub fn add_predicates(&mut self, folder: impl AsRef<Path>) {
        self.predicate_folders.push(folder.as_ref().into());
    }

    /// Makes `function` callable in SQL, and so in predicates.
    pub fn register_udf(&mut self, function: ScalarUDF) -> Result<()> {
        self.check_free(function.name())?;
        self.functions.push(function);
        Ok(())
    }

    /// Makes `analysis` a column of `instances`. It is computed when a query first names it, and then kept.
    pub fn register_analysis(&mut self, analysis: impl Analysis) -> Result<()> {
        let name = analysis.name();
        let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
        if !name.starts_with(|c: char| c.is_ascii_lowercase()) || !name.chars().all(plain) {
            return Err(Error::Usage(format!(
                "`{name}` cannot name a column: use lower-case letters, then also digits and underscores"
            )));
        }
        self.check_free(name)?;
        self.analyses.push(Registered::new(analysis));
        Ok(())
    }

    fn registered_names(&self) -> impl Iterator<Item = &str> {
        self.functions
            .iter()
            .map(ScalarUDF::name)
            .chain(self.analyses.iter().map(|analysis| analysis.name.as_str()))
            .chain(self.plugins.iter().filter(|own| own.is_column()).map(|own| own.name.as_str()))
    }

    fn is_registered(&self, name: &str) -> bool {
        self.registered_names().any(|own| folded(own) == folded(name))
    }

    pub(super) fn check_free(&self, name: &str) -> Result<()> {
        let is_internal = Table::ALL.iter().any(|table| table.definition().internal && table.name() == name);
        if (is_taken(name) && !is_internal) || self.is_registered(name) {
            return Err(Error::Usage(format!("the name `{name}` is taken")));
        }
        Ok(())
    }

    /// The built-in predicates, then those of the user's folders and of the store.
    pub(super) fn predicates(&self) -> Result<Predicates> {
        let mut folders = self.predicate_folders.clone();
        if let Ok(own) = self.folder.join("udfs").canonicalize()
            && !folders.iter().any(|folder| folder.canonicalize().is_ok_and(|folder| folder == own))
        {
            folders.push(own);
        }
        let mut predicates = Predicates::load(&folders, &|name| is_taken(name) || self.is_registered(name))?;
        predicates.faulty.iter().for_each(|(_, fault)| self.progress.warn(fault));
        self.registered_names().for_each(|name| predicates.hide_later(name));
        for name in predicates.own_names().chain(self.registered_names()) {
            if built_in_is_later(name) == Some(true) {
                self.progress.warn(&engine::shadowing(name));
            }
        }
        Ok(predicates)
    }
}
