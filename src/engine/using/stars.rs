//! `*` over joins with `USING`, which shows each merged column once.

use std::collections::BTreeSet;

use datafusion::sql::sqlparser::ast::{
    ExcludeSelectItem, Expr, SelectItem, SelectItemQualifiedWildcardKind, WildcardAdditionalOptions,
};

use super::relations::{Relation, last_name};
use super::{Names, column_name, name_of, parsed, quoted};
use crate::error::Result;

/// The columns that `EXCLUDE` or `EXCEPT` takes from a `*`.
fn left_out(options: &WildcardAdditionalOptions) -> Names {
    let excluded = match &options.opt_exclude {
        Some(ExcludeSelectItem::Single(name)) => std::slice::from_ref(name),
        Some(ExcludeSelectItem::Multiple(names)) => names,
        None => &[],
    };
    let excepted = options
        .opt_except
        .iter()
        .flat_map(|list| [&list.first_element].into_iter().chain(&list.additional_elements));
    excluded.iter().map(last_name).chain(excepted.map(name_of)).collect()
}

/// The name of the one column that `item` gives. One that is no column and has no alias goes by its text.
fn single_name(item: &SelectItem) -> Option<String> {
    match item {
        SelectItem::UnnamedExpr(value) => Some(column_name(value).unwrap_or_else(|| value.to_string())),
        SelectItem::ExprWithAlias { alias, .. } => Some(name_of(alias)),
        _ => None,
    }
}

impl Relation {
    /// Whether `name` is a merged column that no table has as it is.
    pub(super) fn has_computed_column(&self, name: &str) -> bool {
        self.columns.iter().any(|column| column.name == name && column_name(&column.value).is_none())
    }

    /// The names of the columns that `item` gives.
    pub(super) fn names_of(&self, item: &SelectItem) -> Names {
        let (mut names, options): (Names, _) = match item {
            SelectItem::Wildcard(options) => {
                (self.columns.iter().map(|column| column.name.clone()).collect(), options)
            }
            SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(table), options) => {
                let found = self.tables.iter().find(|(name, _)| *name == last_name(table));
                (found.map(|(_, names)| names.clone()).unwrap_or_default(), options)
            }
            other => return Vec::from_iter(single_name(other)),
        };
        let left_out = left_out(options);
        names.retain(|name| !left_out.contains(name));
        names
    }

    /// A `*` as one item for each column. The columns of a table that has some without a name stay behind a `*`.
    fn star(&self, options: &WildcardAdditionalOptions) -> Result<Vec<SelectItem>> {
        let left_out = left_out(options);
        let mut items = Vec::new();
        for (table, all) in &self.tables {
            let is_shown = |name: &String| {
                !left_out.contains(name)
                    && self.columns.iter().any(|column| column.table == *table && column.name == *name)
            };
            let mut unchanged = Vec::new();
            for column in
                self.columns.iter().filter(|column| column.table == *table && is_shown(&column.name))
            {
                let mut replacements = options.opt_replace.iter().flat_map(|list| &list.items);
                let replacement = replacements.find(|item| name_of(&item.column_name) == column.name);
                match replacement.map_or(&column.value, |item| &item.expr) {
                    _ if !column.is_merged && replacement.is_none() => unchanged.push(column),
                    value => {
                        items.extend(columns_of(table, all, unchanged.drain(..).map(|column| &column.name))?);
                        items.push(named(value.clone(), &column.name));
                    }
                }
            }
            items.extend(columns_of(table, all, unchanged.into_iter().map(|column| &column.name))?);
        }
        Ok(items)
    }

    /// `items` without a `*` over the join. DataFusion refuses a key beside the merged column of that name, so such a
    /// key is called after its table.
    pub(super) fn with_stars_spelt_out(&self, items: Vec<SelectItem>) -> Result<Vec<SelectItem>> {
        let mut spelt_out = Vec::new();
        for item in items {
            match item {
                SelectItem::Wildcard(options) => spelt_out.extend(self.star(&options)?),
                other => spelt_out.push(other),
            }
        }
        let alias = |item: &SelectItem| {
            single_name(item).filter(|_| matches!(item, SelectItem::ExprWithAlias { .. }))
        };
        let aliases: BTreeSet<String> = spelt_out.iter().filter_map(alias).collect();
        let mut seen = BTreeSet::new();
        for item in &mut spelt_out {
            if let SelectItem::UnnamedExpr(Expr::CompoundIdentifier(parts)) = item {
                let parts_as_names = Vec::from_iter(parts.iter().map(name_of));
                let full_name = parts_as_names.join(".");
                if !seen.insert(full_name.clone())
                    || parts_as_names.last().is_some_and(|name| aliases.contains(name))
                {
                    *item = SelectItem::ExprWithAlias {
                        expr: Expr::CompoundIdentifier(parts.clone()),
                        alias: quoted(&full_name),
                    };
                }
            }
        }
        Ok(spelt_out)
    }
}

fn named(value: Expr, name: &str) -> SelectItem {
    match column_name(&value) {
        Some(own_name) if own_name == name => SelectItem::UnnamedExpr(value),
        _ => SelectItem::ExprWithAlias { expr: value, alias: quoted(name) },
    }
}

/// Items for the `wanted` among `all` columns of `table`.
fn columns_of<'a>(
    table: &str,
    all: &[String],
    wanted: impl Iterator<Item = &'a String>,
) -> Result<Vec<SelectItem>> {
    let wanted = Vec::from_iter(wanted);
    let is_word = |name: &&String| {
        name.chars().all(|c| c.is_alphanumeric() || c == '_') && !name.starts_with(char::is_numeric)
    };
    if wanted.iter().all(is_word) {
        let item = |name: &String| {
            SelectItem::UnnamedExpr(Expr::CompoundIdentifier(vec![quoted(table), quoted(name)]))
        };
        return Ok(wanted.into_iter().map(item).collect());
    }
    // Only DataFusion knows what it calls a column such as `count(*)`.
    let others =
        Vec::from_iter(all.iter().filter(|name| !wanted.contains(name)).map(|name| quoted(name).to_string()));
    let exclusion =
        if others.is_empty() { String::new() } else { format!(" EXCLUDE ({})", others.join(", ")) };
    Ok(vec![parsed(&format!("{}.*{exclusion}", quoted(table)), |parser| parser.parse_select_item())?])
}
