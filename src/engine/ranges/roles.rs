//! What the columns of a plan say about the formula from which each row comes.

use datafusion::arrow::datatypes::DataType;
use datafusion::common::{DFSchema, JoinType};
use datafusion::logical_expr::Expr;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// Its value says in which range the row arises. So rows that agree in it, even on NULL, arise in one range.
    Formula,
    /// The same unless it is NULL, which an outer join may have made it in any range.
    FormulaOrNull,
    /// It holds NULL or the number of a term of that formula, which was read from a table.
    Term,
    Other,
}

impl Role {
    pub(super) fn is_formula(self) -> bool {
        matches!(self, Role::Formula | Role::FormulaOrNull)
    }

    /// That of a column which has values of both.
    pub(super) fn or(self, other: Role) -> Role {
        match (self, other) {
            _ if self == other => self,
            _ if self.is_formula() && other.is_formula() => Role::FormulaOrNull,
            _ => Role::Other,
        }
    }

    fn or_null(self) -> Role {
        if self == Role::Formula { Role::FormulaOrNull } else { self }
    }
}

/// One for each column of a plan.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Roles(pub(super) Vec<Role>);

impl Roles {
    /// Those of so many columns, of which only `formula` says anything.
    pub(super) fn with_formula(columns: usize, formula: Option<usize>) -> Roles {
        Roles((0..columns).map(|at| if Some(at) == formula { Role::Formula } else { Role::Other }).collect())
    }

    /// That of an expression on the columns of `schema`.
    pub(super) fn of(&self, expression: &Expr, schema: &DFSchema) -> Role {
        match expression {
            Expr::Column(column) => schema.maybe_index_of_column(column).map_or(Role::Other, |at| self.0[at]),
            Expr::Alias(alias) => self.of(&alias.expr, schema),
            Expr::Cast(cast) if *cast.field.data_type() == DataType::Int64 => self.of(&cast.expr, schema),
            // `FULL JOIN ... USING (formula)` gives such a column.
            Expr::Case(case) => {
                let values = case.when_then_expr.iter().map(|(_, value)| value).chain(&case.else_expr);
                values.map(|value| self.of(value, schema)).reduce(Role::or).map_or(Role::Other, Role::or_null)
            }
            _ => Role::Other,
        }
    }

    /// Those of a plan whose first columns are `expressions`, and which has so many `columns` in all.
    pub(super) fn of_all(&self, expressions: &[Expr], schema: &DFSchema, columns: usize) -> Roles {
        Roles(expressions.iter().map(|expression| self.of(expression, schema)).collect()).padded(columns)
    }

    pub(super) fn padded(mut self, columns: usize) -> Roles {
        self.0.resize(columns, Role::Other);
        self
    }

    pub(super) fn or(&self, others: &Roles) -> Roles {
        Roles(self.0.iter().zip(&others.0).map(|(one, other)| one.or(*other)).collect())
    }

    /// Those of a join, which has so many `columns`.
    pub(super) fn joined(left: &Roles, right: &Roles, kind: JoinType, columns: usize) -> Roles {
        let or_null = |side: &Roles| Vec::from_iter(side.0.iter().map(|role| role.or_null()));
        let roles = match kind {
            JoinType::Inner => [left.0.clone(), right.0.clone()].concat(),
            JoinType::Left => [left.0.clone(), or_null(right)].concat(),
            JoinType::Right => [or_null(left), right.0.clone()].concat(),
            JoinType::Full => [or_null(left), or_null(right)].concat(),
            JoinType::LeftSemi | JoinType::LeftAnti | JoinType::LeftMark => left.0.clone(),
            JoinType::RightSemi | JoinType::RightAnti | JoinType::RightMark => right.0.clone(),
        };
        Roles(roles).padded(columns)
    }
}
