//! The columns that the tables of a `FROM` have together, and the conditions that take the place of `USING`.

use datafusion::sql::sqlparser::ast::{
    BinaryOperator, Expr, Ident, JoinConstraint, JoinOperator, ObjectName, TableAlias, TableFactor,
    TableWithJoins,
};
use datafusion::sql::sqlparser::parser::Parser;

use super::{Names, Rewriter, name_of, parsed, quoted};
use crate::error::{Error, Result};

/// A column that can be named without its table.
#[derive(Clone)]
pub(super) struct Column {
    pub(super) name: String,
    /// The table in whose place `*` shows it.
    pub(super) table: String,
    pub(super) value: Expr,
    /// It is the key of a join with `USING`.
    pub(super) is_merged: bool,
}

#[derive(Default)]
pub(super) struct Relation {
    pub(super) columns: Vec<Column>,
    /// Each table with all its columns, the keys included that have been merged with those of another.
    pub(super) tables: Vec<(String, Names)>,
}

/// Whose columns a join keeps, and whose keys.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Left,
    Right,
    Either,
    OnlyLeft,
    OnlyRight,
}

fn parts_of(join: &mut JoinOperator) -> Option<(Side, &mut JoinConstraint)> {
    use JoinOperator::*;
    // DataFusion knows these only with a side.
    match join {
        Semi(constraint) => *join = LeftSemi(constraint.clone()),
        Anti(constraint) => *join = LeftAnti(constraint.clone()),
        _ => {}
    }
    Some(match join {
        Join(constraint) | Inner(constraint) | StraightJoin(constraint) | CrossJoin(constraint) => {
            (Side::Left, constraint)
        }
        Left(constraint) | LeftOuter(constraint) | AsOf { constraint, .. } => (Side::Left, constraint),
        Right(constraint) | RightOuter(constraint) => (Side::Right, constraint),
        FullOuter(constraint) => (Side::Either, constraint),
        LeftSemi(constraint) | LeftAnti(constraint) => (Side::OnlyLeft, constraint),
        RightSemi(constraint) | RightAnti(constraint) => (Side::OnlyRight, constraint),
        _ => return None,
    })
}

/// `names` as the list of columns of `alias` renames them.
pub(super) fn renamed(mut names: Names, alias: Option<&TableAlias>) -> Names {
    let new =
        Vec::from_iter(alias.iter().flat_map(|alias| &alias.columns).map(|column| name_of(&column.name)));
    names.splice(..new.len().min(names.len()), new);
    names
}

pub(super) fn last_name(name: &ObjectName) -> String {
    name.0.last().and_then(|part| part.as_ident()).map(name_of).unwrap_or_default()
}

impl Relation {
    fn of_table(table: String, names: Names) -> Relation {
        let column = |name: &String| Column {
            name: name.clone(),
            table: table.clone(),
            value: Expr::CompoundIdentifier(vec![quoted(&table), quoted(name)]),
            is_merged: false,
        };
        Relation { columns: names.iter().map(column).collect(), tables: vec![(table, names)] }
    }

    pub(super) fn append(&mut self, mut other: Relation) {
        self.columns.append(&mut other.columns);
        self.tables.append(&mut other.tables);
    }

    /// The position of the one column `name` of this `side` of a join.
    fn key(&self, name: &str, side: &str) -> Result<usize> {
        let positions = (0..self.columns.len()).filter(|&position| self.columns[position].name == name);
        match Vec::from_iter(positions)[..] {
            [only] => Ok(only),
            [] => {
                let complaint =
                    wording::unknown("column", name, self.columns.iter().map(|column| &column.name));
                Err(Error::Usage(format!("{complaint} (on the {side} side of USING)")))
            }
            _ => Err(Error::Usage(format!(
                "the {side} side of USING has several columns `{name}`; join with ON"
            ))),
        }
    }

    /// Merges each of `keys` of `right` into the column of this relation, and gives the condition of the join.
    fn merge(&mut self, right: &mut Relation, keys: &[String], side: Side) -> Result<Expr> {
        let mut equalities = Vec::new();
        for name in keys {
            let position = self.key(name, "left")?;
            let ours = &mut self.columns[position];
            let their_position = right.key(name, "right")?;
            let theirs = right.columns[their_position].value.clone();
            equalities.push(binary(ours.value.clone(), BinaryOperator::Eq, theirs.clone()));
            match side {
                Side::OnlyLeft | Side::OnlyRight => continue,
                Side::Left => {}
                Side::Right => ours.value = theirs,
                Side::Either => {
                    ours.value =
                        parsed(&format!("coalesce({}, {theirs})", ours.value), |parser| parser.parse_expr())?
                }
            }
            ours.is_merged = true;
            right.columns.remove(their_position);
        }
        let all = equalities.into_iter().reduce(|all, next| binary(all, BinaryOperator::And, next));
        all.map_or_else(|| parsed("true", |parser: &mut Parser| parser.parse_expr()), Ok)
    }
}

fn binary(left: Expr, op: BinaryOperator, right: Expr) -> Expr {
    Expr::BinaryOp { left: left.into(), op, right: right.into() }
}

impl Rewriter<'_> {
    pub(super) fn joined(&mut self, tables: &mut TableWithJoins) -> Result<Relation> {
        let mut left = self.table(&mut tables.relation)?;
        for join in &mut tables.joins {
            let mut right = self.within(&left, |rewriter| rewriter.table(&mut join.relation))?;
            let Some((side, constraint)) = parts_of(&mut join.join_operator) else {
                left.append(right);
                continue;
            };
            let is_shared = |column: &&Column| right.columns.iter().any(|other| other.name == column.name);
            let keys: Option<Names> = match constraint {
                JoinConstraint::Using(keys) => Some(keys.iter().map(last_name).collect()),
                JoinConstraint::Natural => {
                    Some(left.columns.iter().filter(is_shared).map(|column| column.name.clone()).collect())
                }
                JoinConstraint::On(_) | JoinConstraint::None => None,
            };
            // DataFusion says best what is wrong with a table that we do not know.
            match keys.filter(|_| !left.columns.is_empty() && !right.columns.is_empty()) {
                Some(keys) => *constraint = JoinConstraint::On(left.merge(&mut right, &keys, side)?),
                None => {
                    let both = Relation {
                        columns: [&left.columns[..], &right.columns].concat(),
                        tables: Vec::new(),
                    };
                    self.within(&both, |rewriter| rewriter.resolve(constraint))?;
                }
            }
            match side {
                Side::OnlyLeft => {}
                Side::OnlyRight => left = right,
                _ => left.append(right),
            }
        }
        Ok(left)
    }

    #[recursive::recursive]
    fn table(&mut self, table: &mut TableFactor) -> Result<Relation> {
        let (own_name, names, alias) = match table {
            TableFactor::NestedJoin { table_with_joins, alias: None } => {
                return self.joined(table_with_joins);
            }
            TableFactor::NestedJoin { table_with_joins, alias: Some(alias) } => {
                // Under one name, the join must have each key only once.
                let subquery = format!("(SELECT * FROM {table_with_joins}) {alias}");
                *table = parsed(&subquery, |parser| parser.parse_table_factor())?;
                return self.table(table);
            }
            TableFactor::Derived { subquery, alias, .. } => (None, self.query(subquery)?, alias),
            other => {
                self.resolve(other)?;
                let names = self.common_table(other).unwrap_or_else(|| (self.catalog)(other));
                match other {
                    TableFactor::Table { name, args: None, alias, .. } => {
                        (Some(last_name(name)), names, alias)
                    }
                    TableFactor::Table { alias, .. }
                    | TableFactor::Function { alias, .. }
                    | TableFactor::UNNEST { alias, .. } => (None, names, alias),
                    _ => return Ok(Relation::default()),
                }
            }
        };
        let names = renamed(names, alias.as_ref());
        let name = alias.as_ref().map(|alias| name_of(&alias.name)).or(own_name).unwrap_or_else(|| {
            self.named_subqueries += 1;
            let name: Ident = quoted(&format!("subquery {}", self.named_subqueries));
            name_of(&alias.insert(TableAlias { explicit: true, name, columns: Vec::new(), at: None }).name)
        });
        Ok(Relation::of_table(name, names))
    }

    fn common_table(&self, table: &TableFactor) -> Option<Names> {
        let TableFactor::Table { name, args: None, .. } = table else { return None };
        let found =
            self.common_tables.iter().rfind(|(known, _)| name.0.len() == 1 && *known == last_name(name));
        found.map(|(_, names)| names.clone())
    }
}
