//! Some rows of `instances`, as the parts of a plan. This is the one place where a selection becomes a plan.

use datafusion::functions::crypto::expr_fn::md5;
use datafusion::functions_aggregate::expr_fn::count;
use datafusion::functions_window::expr_fn::row_number;
use datafusion::logical_expr::{
    Expr, ExprFunctionExt, JoinType, LogicalPlan, LogicalPlanBuilder, Operator, SortExpr, binary_expr,
};
use datafusion::prelude::{ident, lit, when};
use indexmap::IndexSet;

use crate::engine::{Engine, NamedSolver, all, column};
use crate::error::Result;
use crate::store::{FormulaSet, Kind, column_names, rows_of};

/// The alias of `instances` in every plan.
const INSTANCES: &str = "i";

/// The column `name` of the selected instances.
pub(crate) fn instance(name: &str) -> Expr {
    column(INSTANCES, name)
}

/// The instances for which both the scope and the condition hold.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Selection {
    instances: LogicalPlan,
    /// Those of conditions have at most one row for each value of the column that they are joined on.
    joins: IndexSet<(LogicalPlan, &'static str)>,
    /// How many of the joins the scope needs.
    scope_joins: usize,
    /// What a count is out of.
    scope: Vec<Expr>,
    pub(super) condition: Vec<Expr>,
    /// The conditions of `Count`.
    pub(super) counted: Vec<Expr>,
    /// What `Order By` asks for. `Limit` and `Select` go by it.
    pub(super) order: Vec<SortExpr>,
    /// The condition asks about facts, which an unreadable file does not have.
    pub(super) needs_facts: bool,
    /// `None` if the store has no instance without content.
    has_content: Option<Expr>,
}

/// A plan that is joined to a selection. Its columns are NULL where it has no row for an instance.
pub(crate) struct Joined {
    alias: String,
    key: &'static str,
}

impl Joined {
    fn numbered(index: usize, key: &'static str) -> Joined {
        Joined { alias: format!("j{}", index + 1), key }
    }

    pub(crate) fn column(&self, name: &str) -> Expr {
        column(&self.alias, name)
    }

    pub(crate) fn has_row(&self) -> Expr {
        self.column(self.key).is_not_null()
    }
}

/// `rows` with a column that numbers them within each of `groups`, and that column.
fn numbered(
    rows: LogicalPlanBuilder,
    groups: impl IntoIterator<Item = Expr>,
    order: impl IntoIterator<Item = Expr>,
) -> Result<(LogicalPlanBuilder, Expr)> {
    let order = order.into_iter().map(|key| key.sort(true, false)).collect();
    let number = row_number().partition_by(groups.into_iter().collect()).order_by(order).build()?;
    let column = ident(number.schema_name().to_string());
    Ok((rows.window([number])?, column))
}

impl Selection {
    pub(crate) fn everything(engine: &Engine) -> Result<Selection> {
        let instances = engine.scan_instances()?.alias(INSTANCES)?.build()?;
        let scope = Vec::new();
        let condition = Vec::new();
        Ok(Selection {
            instances,
            joins: IndexSet::new(),
            scope_joins: 0,
            scope,
            condition,
            counted: Vec::new(),
            order: Vec::new(),
            needs_facts: false,
            has_content: engine
                .has_absent_instances()
                .then(|| instance(&engine.built_in_column("has_content"))),
        })
    }

    /// Makes `filter`, with the joins so far, the scope.
    pub(super) fn set_scope(&mut self, filter: Expr) {
        self.scope = vec![filter];
        self.scope_joins = self.joins.len();
    }

    pub(crate) fn join(&mut self, plan: LogicalPlanBuilder, key: &'static str) -> Result<Joined> {
        Ok(Joined::numbered(self.joins.insert_full((plan.build()?, key)).0, key))
    }

    /// Whether some of `rows` has the instance's formula. Of an instance without content that is not known.
    pub(super) fn among(&mut self, rows: LogicalPlanBuilder) -> Result<Expr> {
        let is_among = self.join(rows.project([ident("formula")])?.distinct()?, "formula")?.has_row();
        Ok(self
            .has_content
            .clone()
            .map_or(Ok(is_among.clone()), |is_known| when(is_known, is_among).end())?)
    }

    /// The same without the unreadable files and the instances without content.
    pub(crate) fn with_content(&self) -> Selection {
        self.readable().with_text()
    }

    /// The same without the instances whose bytes the store lacks.
    pub(crate) fn with_text(&self) -> Selection {
        self.and(all([instance("formula").is_not_null()].into_iter().chain(self.has_content.clone())))
    }

    /// The same without the unreadable files.
    pub(crate) fn readable(&self) -> Selection {
        Selection { needs_facts: true, ..self.clone() }
    }

    /// The same without its condition.
    pub(crate) fn whole_scope(&self) -> Selection {
        Selection { condition: Vec::new(), ..self.clone() }
    }

    /// Those for which `condition` holds too.
    pub(crate) fn and(&self, condition: Expr) -> Selection {
        let mut narrower = self.clone();
        narrower.condition.push(condition);
        narrower
    }

    /// All instances with the joins, narrowed to the scope and to `more`.
    fn in_scope(&self, more: impl IntoIterator<Item = Expr>) -> Result<LogicalPlanBuilder> {
        let mut rows = LogicalPlanBuilder::from(self.instances.clone());
        for (index, (plan, key)) in self.joins.iter().enumerate() {
            let joined = Joined::numbered(index, key);
            let plan = LogicalPlanBuilder::from(plan.clone()).alias(joined.alias.as_str())?.build()?;
            rows = rows.join_on(plan, JoinType::Left, [instance(key).eq(joined.column(key))])?;
        }
        let conjuncts: Vec<Expr> = self.scope.iter().cloned().chain(more).collect();
        Ok(if conjuncts.is_empty() { rows } else { rows.filter(all(conjuncts))? })
    }

    fn conjuncts(&self) -> impl Iterator<Item = Expr> {
        self.needs_facts
            .then(|| instance("error").is_null())
            .into_iter()
            .chain(self.condition.iter().cloned())
    }

    /// The selected rows, with the columns of `instances` and of the joins.
    pub(crate) fn rows(&self) -> Result<LogicalPlanBuilder> {
        self.in_scope(self.conjuncts())
    }

    /// `columns` of the selected rows, in the order of the instances' names.
    pub(crate) fn in_order(&self, columns: impl IntoIterator<Item = Expr>) -> Result<LogicalPlanBuilder> {
        Ok(self.rows()?.project(columns)?.sort_by([instance("name")])?)
    }

    /// The columns of `R` of the selected instances, in the order of their names.
    pub(crate) fn read<R: for<'a> rows::Row<'a>>(&self, engine: &Engine) -> Result<Vec<R>> {
        let column = |name: &String| instance(&engine.built_in_column(name)).alias(name);
        rows_of(&engine.collect(self.in_order(column_names::<R>().iter().map(column))?)?)
    }

    pub(crate) fn formulas(&self, engine: &Engine) -> Result<FormulaSet> {
        let mut formulas = FormulaSet::default();
        formulas.add_column(&engine.collect(self.rows()?.project([instance("formula")])?)?);
        Ok(formulas)
    }

    /// The columns of a count of the scope, for each group of values of `groups`.
    pub(crate) fn counts(&self, groups: &[(String, Kind)]) -> Result<LogicalPlanBuilder> {
        let is_unreadable = instance("error").is_not_null();
        let marks = [
            ("matching", all(self.conjuncts())),
            ("instances", if self.needs_facts { !is_unreadable.clone() } else { lit(true) }),
            ("unreadable", is_unreadable.clone()),
            (
                "without_content",
                self.has_content.clone().map_or(lit(false), |has| (!has).and(!is_unreadable)),
            ),
        ];
        let mut counts = Vec::new();
        for (name, holds) in &marks {
            counts.push(count(lit(1)).filter(holds.clone()).build()?.alias(*name));
        }
        let keys = || groups.iter().map(|(name, _)| name.as_str());
        let columns = keys().chain(marks.map(|(name, _)| name)).map(ident);
        Ok(self
            .in_scope([])?
            .aggregate(keys().map(instance), counts)?
            .project(columns)?
            .sort_by(keys().map(ident))?)
    }

    /// For each group of values of `groups` its selected `instances`, and for the condition number N of `Count` on how many
    /// of those it holds and on how many it is not known: `count_N` and `unknown_N`.
    pub(crate) fn counts_of_conditions(&self, groups: &[(String, Kind)]) -> Result<LogicalPlanBuilder> {
        let keys = || groups.iter().map(|(name, _)| name.as_str());
        // Each condition is a column first, so that it is computed once.
        let holds = |position: usize| format!("holds_{position}");
        let conditions = self
            .counted
            .iter()
            .enumerate()
            .map(|(position, condition)| condition.clone().alias(holds(position)));
        let rows = self.rows()?.project(keys().map(instance).chain(conditions))?;
        let mut counts = vec![count(lit(1)).alias("instances")];
        for position in 0..self.counted.len() {
            let is_true = ident(holds(position));
            counts.push(
                count(lit(1)).filter(is_true.clone().is_null()).build()?.alias(format!("unknown_{position}")),
            );
            counts.push(count(lit(1)).filter(is_true).build()?.alias(format!("count_{position}")));
        }
        Ok(rows.aggregate(keys().map(instance), counts)?.sort_by(keys().map(instance))?)
    }

    /// Whether `Count` has conditions of its own.
    pub(crate) fn has_counted(&self) -> bool {
        !self.counted.is_empty()
    }

    /// Whether its condition asks about facts. An unreadable file and an instance without content have none.
    pub(crate) fn needs_facts(&self) -> bool {
        self.needs_facts
    }

    /// From now on a count is out of the instances that the last `Sample` or `Limit` has kept.
    pub(super) fn restart_count(&mut self) {
        let kept = all(self.scope.drain(..).chain(self.condition.drain(..)));
        self.set_scope(kept);
    }

    /// `columns` of the readable rows in the scope, and whether each `matches`. That is NULL where a result is missing.
    pub(crate) fn labelled(&self, columns: Vec<Expr>) -> Result<LogicalPlanBuilder> {
        let matches = all(self.condition.clone()).alias("matches");
        Ok(self
            .in_scope([instance("error").is_null()].into_iter().chain(self.has_content.clone()))?
            .project([matches].into_iter().chain(columns))?)
    }

    /// Takes one instance from each track in turn, each track in an order that only the seed and the names decide.
    /// With columns in `per` it does so in each of their groups.
    pub(super) fn sample(&mut self, size: u64, seed: u64, per: &[(String, Kind)]) -> Result<()> {
        let lot = md5(binary_expr(lit(format!("{seed}:")), Operator::StringConcat, instance("name")));
        let groups = || per.iter().map(|(name, _)| instance(name));
        let tracks: IndexSet<Expr> = groups().chain(["benchmark", "track"].map(instance)).collect();
        let (rows, turn) = numbered(self.rows()?, tracks, [lot.clone()])?;
        let aliases = || (0..per.len()).map(|index| format!("group_{index}"));
        let columns = [instance("name"), lot.alias("lot"), turn.alias("turn")];
        let drawn = rows.project(
            columns.into_iter().chain(groups().zip(aliases()).map(|(group, alias)| group.alias(alias))),
        )?;
        let drawn = drawn.alias("drawn")?;
        let order = [ident("turn"), ident("lot")];
        if per.is_empty() {
            return self.keep(drawn.sort_by(order)?.limit(0, Some(size as usize))?).map(drop);
        }
        let (rows, place) = numbered(
            drawn,
            aliases().map(|alias| column("drawn", &alias)),
            ["turn", "lot"].map(|name| column("drawn", name)),
        )?;
        let placed = rows.project([ident("name"), place.alias("place")])?.alias("placed")?;
        self.keep(placed.filter(ident("place").lt_eq(lit(size)))?.project([ident("name")])?).map(drop)
    }

    /// Those of `Order By`, and then the name.
    pub(super) fn sort_keys(&self) -> impl Iterator<Item = SortExpr> {
        self.order.iter().cloned().chain([instance("name").sort(true, false)])
    }

    pub(super) fn limit(&mut self, size: u64) -> Result<()> {
        let order = self.order.clone();
        let alias = |index: usize| format!("key_{index}");
        let keys = order.iter().enumerate().map(|(index, key)| key.expr.clone().alias(alias(index)));
        let rows = self.rows()?.project([instance("name")].into_iter().chain(keys))?;
        let by_alias = order.iter().enumerate().map(|(index, key)| key.with_expr(ident(alias(index))));
        let sorted = rows.sort(by_alias.chain([instance("name").sort(true, false)]))?;
        let kept = self.keep(sorted.limit(0, Some(size as usize))?)?;
        self.order =
            order.iter().enumerate().map(|(index, key)| key.with_expr(kept.column(&alias(index)))).collect();
        Ok(())
    }

    /// Narrows to the rows of `names`, in no order. That plan has done the work of the joins so far, and keeping those
    /// would double the whole plan at each step.
    pub(super) fn keep(&mut self, names: LogicalPlanBuilder) -> Result<Joined> {
        self.order.clear();
        self.joins.truncate(self.scope_joins);
        let kept = self.join(names, "name")?;
        self.condition = vec![kept.has_row()];
        Ok(kept)
    }
}

impl Selection {
    /// Joins the standings of `solver` under `limit`, of which a formula has at most one.
    pub(crate) fn join_standings(
        &mut self,
        engine: &Engine,
        solver: &NamedSolver,
        limit: Option<f64>,
    ) -> Result<Joined> {
        self.join(engine.standings(solver.owns_row(), solver.runs.purpose, limit)?, "formula")
    }
}
