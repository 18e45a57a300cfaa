//! The values of a caller's predicates and features. They are computed only for the formulas that a query needs.

use std::collections::BTreeMap;

use foldhash::HashSet;
use wording::folded;

use super::{Callback, Plugin, Workspace};
use crate::engine::{Engine, PluginColumn, Predicates};
use crate::error::Result;
use crate::extract::SelectedFormulas;
use crate::formula::Formula;
use crate::qlang::Selection;
use crate::store::{Kind, Snapshot};

impl Workspace {
    /// A column for each predicate and feature that `query` may use, with the values that the store keeps.
    pub(crate) fn plugin_columns(
        &self,
        snapshot: &Snapshot,
        query: &str,
        predicates: &Predicates,
    ) -> Result<BTreeMap<String, PluginColumn>> {
        let text = folded(query);
        let words: HashSet<&str> = text.split(|c: char| !c.is_alphanumeric()).collect();
        let is_used = |plugin: &&Plugin| {
            plugin.is_column()
                && (words.contains(folded(&plugin.name).as_str())
                    || predicates.mention(&plugin.column_name()))
        };
        let column = |plugin: &Plugin| {
            let kind =
                if matches!(plugin.callback, Callback::Predicate(_)) { Kind::Bool } else { Kind::Float };
            let kept =
                plugin.version.as_ref().map(|version| snapshot.kept_values(&plugin.column_name(), version));
            Ok((
                plugin.column_name(),
                PluginColumn { kind, values: kept.transpose()?.unwrap_or_default().into() },
            ))
        };
        self.plugins.iter().filter(is_used).map(column).collect()
    }

    /// Gives `column` its value for each formula of `selection` that has none. With `may_keep` a plugin with a
    /// version leaves its values in the store, even those before a failure.
    pub(crate) fn compute_plugin_column(
        &self,
        engine: &Engine,
        selection: &Selection,
        (name, column): (&str, &mut PluginColumn),
        may_keep: bool,
    ) -> Result<()> {
        let Some(plugin) = self.plugins.iter().find(|plugin| plugin.column_name() == name) else {
            return Ok(());
        };
        let mut lacking = SelectedFormulas::read(engine, &selection.with_content(), &self.progress)?;
        lacking.0.retain(|formula, _| !column.values.contains_key(formula));
        let mut new = BTreeMap::new();
        let outcome = lacking.in_turn(engine, &self.progress, |id, formula: Formula| {
            let value = match &plugin.callback {
                Callback::Predicate(holds) => holds(formula.clone()).map(|holds| Some(f64::from(holds))),
                Callback::Feature(value) => value(formula.clone()),
                _ => Ok(None),
            };
            new.insert(id, value.map_err(|cause| plugin.failure(formula.name(), cause))?);
            Ok(())
        });
        if let Some(version) = plugin
            .version
            .as_ref()
            .filter(|_| may_keep && !new.is_empty() && !self.is_restricted && !engine.snapshot.is_published())
        {
            let kept = self.begin().and_then(|mut transaction| {
                transaction.keep_values(name, version, &new)?;
                transaction.commit()
            });
            if let Err(cause) = kept {
                self.progress.warn(&format!("the values of `{name}` could not be kept: {cause}"));
            }
        }
        std::sync::Arc::make_mut(&mut column.values).extend(new);
        outcome
    }
}
