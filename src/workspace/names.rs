//! What users add to the language. A user's name hides any built-in of that name, with one warning, so that no new
//! built-in breaks what they have written.

use analysis::{Analysis, Registered};
use datafusion::logical_expr::ScalarUDF;
use wording::folded;

use super::Workspace;
use crate::engine::{self, Predicate, Predicates};
use crate::error::{Error, Result};
use crate::qlang::{RESERVED_WORDS, SOLVER_PREDICATES, TERM_PREDICATES, TRIAL_PREDICATES};
use crate::store::Table;

/// The columns that say which instance a row is. Every plan joins and filters by them.
const KEYS: [&str; 6] = ["name", "formula", "benchmark", "track", "file", "error"];

fn is_built_in(name: &str) -> bool {
    let tables = Table::public().map(Table::name);
    let columns = Table::Instances.columns().iter().map(|column| column.name.as_str());
    let of_solvers = SOLVER_PREDICATES
        .iter()
        .map(|predicate| predicate.name)
        .chain(TRIAL_PREDICATES.map(|predicate| predicate.name));
    tables
        .chain(columns)
        .chain(of_solvers)
        .chain(TERM_PREDICATES.map(|(name, ..)| name))
        .any(|known| folded(known) == folded(name))
        || Predicate::embedded().any(|predicate| predicate.is_called(name))
        || engine::is_function(&name.to_lowercase())
}

impl Workspace {
    pub(crate) fn register_udf(&mut self, function: ScalarUDF) -> Result<()> {
        self.check_free(function.name())?;
        self.functions.push(function);
        Ok(())
    }

    pub(crate) fn register_analysis(&mut self, analysis: impl Analysis) -> Result<()> {
        let name = analysis.name();
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
        if !name.starts_with(|c: char| c.is_ascii_lowercase()) || !name.chars().all(is_plain) {
            return Err(Error::Usage(format!(
                "`{name}` cannot name a column: use lower-case letters, then also digits and underscores"
            )));
        }
        self.check_free(name)?;
        self.analyses.push(Registered::new(analysis));
        Ok(())
    }

    fn registered_names(&self) -> impl Iterator<Item = &str> {
        let analyses = self.analyses.iter().map(|analysis| analysis.name.as_str());
        let columns =
            self.plugins.iter().filter(|plugin| plugin.is_column()).map(|plugin| plugin.name.as_str());
        self.functions.iter().map(ScalarUDF::name).chain(analyses).chain(columns)
    }

    /// Refuses a reserved word, a key, and what the caller has registered already.
    pub(crate) fn check_free(&self, name: &str) -> Result<()> {
        let mut taken = RESERVED_WORDS.into_iter().chain(KEYS).chain(self.registered_names());
        match taken.any(|other| folded(other) == folded(name)) {
            true => Err(Error::Usage(format!("the name `{name}` is taken"))),
            false => Ok(()),
        }
    }

    /// The built-in predicates, then those of the user's folders and of the store.
    pub(crate) fn predicates(&self) -> Result<Predicates> {
        let mut folders = self.predicate_folders.clone();
        if let Ok(of_store) = self.folder.join("udfs").canonicalize()
            && !folders.iter().any(|folder| folder.canonicalize().is_ok_and(|folder| folder == of_store))
        {
            folders.push(of_store);
        }
        let mut predicates = Predicates::load(&folders, self.is_restricted, &|name| self.check_free(name))?;
        predicates.faulty.iter().for_each(|(_, fault)| self.progress.warn(fault));
        self.registered_names().for_each(|name| predicates.hide_built_in(name));
        for name in predicates.user_names().chain(self.registered_names()).filter(|name| is_built_in(name)) {
            self.progress.warn(&engine::shadowing(name));
        }
        Ok(predicates)
    }
}
