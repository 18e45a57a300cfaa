//! The three kinds of feature, and their names in a model.

use std::path::Path;

use patterns::Pattern;
use progress::Progress;
use results::import::FeatureTable;
use wording::counted;

use crate::error::{Error, Result};
use crate::extract::feature_names;

/// An older release refuses a model with such a name, where it would take `bytes` for its own feature.
pub(super) const OF_TABLE: &str = "table:";
pub(super) const OF_PATTERN: &str = "pattern:";

pub(super) enum Feature<'a> {
    /// A column of the table `features`.
    BuiltIn(&'a str),
    /// How many terms it matches.
    Pattern(Box<Pattern>),
    /// A column of the user's table.
    Given(&'a str),
}

impl Feature<'_> {
    pub(super) fn named(name: &str) -> Option<Feature<'_>> {
        match (name.strip_prefix(OF_TABLE), name.strip_prefix(OF_PATTERN)) {
            (Some(column), _) => Some(Feature::Given(column)),
            (_, Some(text)) => Some(Feature::Pattern(Pattern::parse(text).ok()?.into())),
            _ => feature_names().iter().any(|known| known == name).then_some(Feature::BuiltIn(name)),
        }
    }
}

pub(super) fn read_table(path: &Path, progress: &Progress) -> Result<FeatureTable> {
    let table = FeatureTable::read(&files::read_text(path)?).map_err(|cause| Error::input(path, cause))?;
    if !table.columns_of_text.is_empty() {
        let columns = table.columns_of_text.join(", ");
        progress.note(&format!(
            "{}: these columns have no numbers, and are no features: {columns}",
            path.display()
        ));
    }
    if table.missing_values > 0 {
        progress.note(&format!(
            "{}: 0 stands for {}",
            path.display(),
            counted(table.missing_values, "missing value")
        ));
    }
    Ok(table)
}
