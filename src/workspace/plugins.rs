//! Predicates, features, functions and extractors that a caller of the library writes, and their tables.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use wording::folded;

use super::Workspace;
use crate::error::{Error, Result};
use crate::extract::{Formulas, extractors};
use crate::formula::Formula;
use crate::store::Table;

/// Why a plugin failed. It comes back as the source of [`Error::Plugin`].
pub type CallbackError = Box<dyn std::error::Error + Send + Sync>;

type Shared<In, Out> = Arc<dyn Fn(In) -> Result<Out, CallbackError> + Send + Sync>;

/// What a plugin does. It is called on the thread that makes the query, for one formula at a time.
#[derive(Clone)]
#[non_exhaustive]
pub enum Callback {
    /// A predicate, and a column of `instances`. It gets each distinct formula once, and only those that the
    /// conditions beside it leave open.
    Predicate(Shared<Formula, bool>),
    /// A numeric column of `instances`, computed as a predicate is.
    Feature(Shared<Formula, Option<f64>>),
    /// A function of `Apply`. It may make any number of formulas of one.
    Function(Shared<Formula, Vec<Formula>>),
    /// An extractor. It gets the selected instances, and may give a table.
    Extractor(Shared<Formulas, Option<RecordBatch>>),
}

/// A name that a caller adds to QLANG.
#[derive(Clone)]
#[non_exhaustive]
pub struct Plugin {
    /// Letters, digits and underscores. Queries may write it in any case, and without the underscores.
    pub name: String,
    /// What `list` says of it.
    pub about: String,
    /// With a version, the values of a predicate or a feature are kept in the store until that changes.
    pub version: Option<String>,
    /// What it does.
    pub callback: Callback,
}

impl Plugin {
    /// A plugin without a description or a version.
    pub fn new(name: &str, callback: Callback) -> Plugin {
        Plugin { name: name.into(), about: String::new(), version: None, callback }
    }

    pub(crate) fn is_column(&self) -> bool {
        matches!(self.callback, Callback::Predicate(_) | Callback::Feature(_))
    }

    /// As SQL has it.
    pub(crate) fn column_name(&self) -> String {
        self.name.to_lowercase()
    }

    pub(crate) fn is_called(&self, word: &str) -> bool {
        folded(&self.name) == folded(word)
    }

    /// A plugin that gives up because the caller has asked to stop has not failed.
    pub(crate) fn failure(&self, instance: Option<&str>, source: CallbackError) -> Error {
        match source.downcast_ref() {
            Some(Error::Interrupted) => Error::Interrupted,
            _ => Error::Plugin { name: self.name.clone(), instance: instance.map(String::from), source },
        }
    }
}

fn check_spelling(name: &str) -> Result<()> {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_plain {
        Ok(())
    } else {
        Err(Error::Usage(format!(
            "`{name}` cannot be a name: start with a letter, then use letters, digits and underscores"
        )))
    }
}

impl Workspace {
    pub(crate) fn register(&mut self, plugin: Plugin) -> Result<()> {
        check_spelling(&plugin.name)?;
        self.plugins.retain(|earlier| !earlier.is_called(&plugin.name));
        let hides = match plugin.callback {
            Callback::Predicate(_) | Callback::Feature(_) => self.check_free(&plugin.name).map(|()| false)?,
            Callback::Function(_) => {
                transform::FUNCTIONS.iter().any(|built_in| plugin.is_called(built_in.name))
            }
            Callback::Extractor(_) => extractors().any(|built_in| plugin.is_called(built_in.name)),
        };
        if hides {
            self.progress.warn(&crate::engine::shadowing(&plugin.name));
        }
        self.plugins.push(plugin);
        Ok(())
    }

    pub(crate) fn register_table(&mut self, name: &str, rows: RecordBatch) -> Result<()> {
        check_spelling(name)?;
        let name = name.to_lowercase();
        if Table::named(&name).is_some() {
            self.progress.warn(&crate::engine::shadowing(&name));
        }
        self.tables.insert(name, rows);
        Ok(())
    }
}
