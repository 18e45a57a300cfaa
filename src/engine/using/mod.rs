//! Rewrites each `JOIN ... USING` and `NATURAL JOIN` as a join `ON` equal columns, before DataFusion sees it.
//!
//! In SQL such a join has one merged column for each key: that of the left side, of the right side in a `RIGHT JOIN`,
//! and whichever is not NULL in a `FULL JOIN`. DataFusion takes the side whose name sorts first, and in `WHERE` calls
//! the name ambiguous. So we put the right expression wherever a statement names a key alone, or selects `*`.

mod relations;
mod stars;

use std::ops::ControlFlow;

use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::{
    Expr, Ident, OrderByKind, Query, Select, SelectItem, SetExpr, TableFactor, VisitMut, VisitorMut,
};
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::parser::{Parser, ParserError};

use self::relations::{Column, Relation};
use super::tokens;
use crate::error::{Error, Result};

/// The names of the columns of a query, as far as they are known.
type Names = Vec<String>;

/// Gives the columns of a table, a view or a table function. It gives none if there is no such thing.
type Catalog<'a> = &'a dyn Fn(&TableFactor) -> Names;

struct Rewriter<'a> {
    catalog: Catalog<'a>,
    /// The tables of `WITH` that are in force, the innermost last.
    common_tables: Vec<(String, Names)>,
    /// The columns of `FROM` in each query around the present one, the innermost last.
    scopes: Vec<Vec<Column>>,
    /// How many subqueries of `FROM` we have had to name.
    named_subqueries: usize,
}

/// As DataFusion has it: in lower case, unless it stands in quotes.
fn name_of(identifier: &Ident) -> String {
    if identifier.quote_style.is_some() {
        identifier.value.clone()
    } else {
        identifier.value.to_ascii_lowercase()
    }
}

fn quoted(name: &str) -> Ident {
    Ident::with_quote('"', name)
}

fn parsed<T>(text: &str, parse: impl FnOnce(&mut Parser) -> Result<T, ParserError>) -> Result<T> {
    parse(&mut Parser::new(&GenericDialect).with_tokens_with_locations(tokens::of(text)?))
        .map_err(Error::failed)
}

/// The name of the column that `expression` is, if it is one.
fn column_name(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Identifier(name) => Some(name_of(name)),
        Expr::CompoundIdentifier(parts) => parts.last().map(name_of),
        Expr::Nested(inner) => column_name(inner),
        _ => None,
    }
}

/// `k` and `a.k` may have become one expression, and DataFusion refuses two results of one name. Of such `items`, those
/// that we have not rewritten are called as they were `written`, with `:1` after that.
fn tell_apart(items: &mut [SelectItem], written: &[SelectItem]) {
    let text = |item: &SelectItem| item.to_string().replace('"', "").to_lowercase();
    let rewritten = items.iter().zip(written).filter(|(item, written)| item != written);
    let rewritten: Vec<String> = rewritten.map(|(item, _)| text(item)).collect();
    for (item, written) in items.iter_mut().zip(written) {
        if let SelectItem::UnnamedExpr(expr) = written
            && item == written
            && rewritten.contains(&text(item))
        {
            *item = SelectItem::ExprWithAlias { expr: expr.clone(), alias: quoted(&format!("{expr}:1")) };
        }
    }
}

pub(super) fn rewrite(statement: &mut Statement, catalog: Catalog) -> Result<()> {
    match statement {
        Statement::Statement(inner) => {
            Rewriter { catalog, common_tables: Vec::new(), scopes: Vec::new(), named_subqueries: 0 }
                .resolve(inner)
        }
        Statement::Explain(explained) => rewrite(&mut explained.statement, catalog),
        _ => Ok(()),
    }
}

/// Visits the names in some part of a query, and hands each subquery to the rewriter.
struct Resolver<'r, 'a> {
    rewriter: &'r mut Rewriter<'a>,
    /// Within how many subqueries it is. Those have been rewritten when it entered the outermost.
    depth: usize,
}

impl VisitorMut for Resolver<'_, '_> {
    type Break = Error;

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<Error> {
        self.depth += 1;
        match (self.depth == 1).then(|| self.rewriter.query(query)) {
            Some(Err(error)) => ControlFlow::Break(error),
            _ => ControlFlow::Continue(()),
        }
    }

    fn post_visit_query(&mut self, _: &mut Query) -> ControlFlow<Error> {
        self.depth -= 1;
        ControlFlow::Continue(())
    }

    fn post_visit_expr(&mut self, expression: &mut Expr) -> ControlFlow<Error> {
        if let (0, Expr::Identifier(name)) = (self.depth, &*expression)
            && let Some(value) = self.rewriter.merged_column(&name_of(name))
        {
            *expression = value.clone();
        }
        ControlFlow::Continue(())
    }
}

impl Rewriter<'_> {
    /// Replaces each name of a merged column in `part`, and rewrites its subqueries.
    fn resolve(&mut self, part: &mut impl VisitMut) -> Result<()> {
        part.visit(&mut Resolver { rewriter: self, depth: 0 }).break_value().map_or(Ok(()), Err)
    }

    /// What `name` stands for, if it is a merged column. A name that is ambiguous stays, and DataFusion says so.
    fn merged_column(&self, name: &str) -> Option<&Expr> {
        let scope = self.scopes.iter().rfind(|scope| scope.iter().any(|column| column.name == name))?;
        match Vec::from_iter(scope.iter().filter(|column| column.name == name))[..] {
            [only] if only.is_merged => Some(&only.value),
            _ => None,
        }
    }

    #[recursive::recursive]
    fn query(&mut self, query: &mut Query) -> Result<Names> {
        let outer_tables = self.common_tables.len();
        let is_recursive = query.with.as_ref().is_some_and(|with| with.recursive);
        for table in query.with.iter_mut().flat_map(|with| &mut with.cte_tables) {
            let name = name_of(&table.alias.name);
            if let (true, SetExpr::SetOperation { left, .. }) = (is_recursive, &*table.query.body) {
                let (names, _) = self.body(&mut left.clone())?;
                self.common_tables.push((name.clone(), relations::renamed(names, Some(&table.alias))));
            }
            let names = self.query(&mut table.query)?;
            self.common_tables.push((name, relations::renamed(names, Some(&table.alias))));
        }
        let (names, columns) = self.body(&mut query.body)?;
        self.scopes.push(columns);
        if let Some(OrderByKind::Expressions(keys)) = query.order_by.as_mut().map(|order| &mut order.kind) {
            // A name alone is first of all that of a column of the result.
            let is_of_result =
                |key: &Expr| matches!(key, Expr::Identifier(name) if names.contains(&name_of(name)));
            keys.iter_mut().filter(|key| !is_of_result(&key.expr)).try_for_each(|key| self.resolve(key))?;
        }
        self.scopes.pop();
        self.common_tables.truncate(outer_tables);
        Ok(names)
    }

    /// Gives the names of its result, and the columns by which it may be sorted beside those.
    #[recursive::recursive]
    fn body(&mut self, body: &mut SetExpr) -> Result<(Names, Vec<Column>)> {
        let names = match body {
            SetExpr::Select(select) => return self.select(select),
            SetExpr::Query(query) => self.query(query)?,
            SetExpr::SetOperation { left, right, .. } => {
                self.body(right)?;
                self.body(left)?.0
            }
            SetExpr::Values(values) => {
                self.resolve(values)?;
                let width = values.rows.first().map_or(0, |row| row.len());
                (1..=width).map(|number| format!("column{number}")).collect()
            }
            other => self.resolve(other).map(|()| Names::new())?,
        };
        Ok((names, Vec::new()))
    }

    fn select(&mut self, select: &mut Select) -> Result<(Names, Vec<Column>)> {
        let mut from = std::mem::take(&mut select.from);
        let mut all = Relation::default();
        for tables in &mut from {
            let next = self.within(&all, |rewriter| rewriter.joined(tables))?;
            all.append(next);
        }
        let mut names = Names::new();
        for item in &mut select.projection {
            names.extend(all.names_of(item));
            // A name alone would give way to an expression, and the result would be called after that.
            if let SelectItem::UnnamedExpr(expr @ Expr::Identifier(_)) = item
                && let Some(name) = column_name(expr).filter(|name| all.has_computed_column(name))
            {
                *item = SelectItem::ExprWithAlias { expr: expr.clone(), alias: quoted(&name) };
            }
        }
        let written = select.projection.clone();
        self.within(&all, |rewriter| rewriter.resolve(select))?;
        tell_apart(&mut select.projection, &written);
        select.from = from;
        if all.columns.iter().any(|column| column.is_merged) {
            select.projection = all.with_stars_spelt_out(std::mem::take(&mut select.projection))?;
        }
        Ok((names, all.columns))
    }

    /// Does `work` with the columns of `relation` in scope.
    fn within<T>(&mut self, relation: &Relation, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.scopes.push(relation.columns.clone());
        let result = work(self);
        self.scopes.pop();
        result
    }
}
