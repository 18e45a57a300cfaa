//! The tables whose rows each belong to one formula, and which can be read for a few formulas at a time.

use std::fmt::Debug;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::array::{ArrayRef, AsArray, Int64Array, UInt32Array};
use datafusion::arrow::compute::take;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::internal_err;
use datafusion::logical_expr::{Expr, TableType};
use datafusion::physical_plan::ExecutionPlan;

use crate::error::Result;
use crate::store::{Columns, Excerpt, FormulaSet, OfFormula, QuantifierRow, Snapshot, Table, batch_of};

pub(super) trait FormulaTable: Debug + Send + Sync {
    /// The table from whose row groups its rows come.
    fn stored(&self) -> Table;

    /// The named columns, of which there is at least one, for the formulas of `rows`.
    fn read(&self, rows: &mut Excerpt, columns: &[&str]) -> Result<Vec<ArrayRef>>;

    /// If it is known, the only formulas that have rows. It is never asked for those of any other.
    fn formulas(&self) -> Option<&FormulaSet> {
        None
    }

    /// The columns that hold terms of the row's formula, as far as it has them.
    fn term_columns(&self) -> &'static [&'static str] {
        &["node"]
    }

    /// The column that holds the operator of a term, if it has one.
    fn operator_column(&self) -> Option<&'static str> {
        None
    }
}

/// A table that is read as it is stored.
#[derive(Debug)]
pub(super) struct Stored(pub(super) Table);

impl FormulaTable for Stored {
    fn stored(&self) -> Table {
        self.0
    }

    fn read(&self, rows: &mut Excerpt, columns: &[&str]) -> Result<Vec<ArrayRef>> {
        let read = if self.0 == Table::Sources { Excerpt::source_column } else { Excerpt::column };
        columns.iter().map(|name| read(rows, name)).collect()
    }

    fn operator_column(&self) -> Option<&'static str> {
        (self.0 == Table::Nodes).then_some("op")
    }
}

#[derive(Debug)]
pub(super) struct Edges;

impl FormulaTable for Edges {
    fn stored(&self) -> Table {
        Table::Nodes
    }

    fn read(&self, nodes: &mut Excerpt, columns: &[&str]) -> Result<Vec<ArrayRef>> {
        let children = nodes.column("children")?;
        let children = children.as_list::<i32>();
        let arities = || children.offsets().lengths();
        // Each node marks the place of its first edge. A later one overwrites the mark of a leaf.
        let mut parents = vec![0; children.values().len() + 1];
        for (row, &start) in (0..).zip(&children.offsets()[..children.offsets().len() - 1]) {
            parents[start as usize] = row;
        }
        parents.pop();
        let mut latest = 0;
        for parent in &mut parents {
            latest = u32::max(latest, *parent);
            *parent = latest;
        }
        let parents = UInt32Array::from(parents);
        let mut of_parents = |name| Ok(take(&nodes.column(name)?, &parents, None)?);
        let column = |&name: &&str| -> Result<ArrayRef> {
            match name {
                "formula" => of_parents("formula"),
                "parent" => of_parents("node"),
                "parent_op" => of_parents("op"),
                "position" => Ok(Arc::new(Int64Array::from(Vec::from_iter(
                    arities().flat_map(|arity| 1..arity as i64 + 1),
                )))),
                _ => Ok(children.values().clone()),
            }
        };
        columns.iter().map(column).collect()
    }

    fn term_columns(&self) -> &'static [&'static str] {
        &["parent", "child"]
    }

    fn operator_column(&self) -> Option<&'static str> {
        Some("parent_op")
    }
}

/// It holds the readable formulas.
#[derive(Debug)]
pub(super) struct Quantifiers(FormulaSet);

impl Quantifiers {
    pub(super) fn of(snapshot: &Snapshot) -> Result<Quantifiers> {
        snapshot.readable_formulas().map(Quantifiers)
    }
}

impl FormulaTable for Quantifiers {
    fn stored(&self) -> Table {
        Table::Sources
    }

    fn read(&self, sources: &mut Excerpt, columns: &[&str]) -> Result<Vec<ArrayRef>> {
        let wanted = FormulaSet::from_iter(sources.formulas().iter().map(|(formula, _)| *formula));
        let mut rows = Vec::new();
        for source in sources.part.sources(|&formula| wanted.contains(formula))? {
            let with_formula = |row| (OfFormula { formula: source.formula }, row);
            rows.extend(QuantifierRow::all_of(&source.content).into_iter().map(with_formula));
        }
        let rows = batch_of::<(OfFormula, QuantifierRow)>(&rows)?;
        Ok(columns.iter().map(|name| rows.array(name).clone()).collect())
    }

    fn formulas(&self) -> Option<&FormulaSet> {
        Some(&self.0)
    }
}

/// Gives SQL a table that no scan of Parquet can give. Every plan reads it [range by range](super::ranges).
#[derive(Debug)]
pub(super) struct OnlyInRanges {
    pub(super) table: Arc<dyn FormulaTable>,
    pub(super) snapshot: Arc<Snapshot>,
    pub(super) schema: SchemaRef,
}

#[async_trait]
impl TableProvider for OnlyInRanges {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        if self.table.stored().schema() == self.schema { TableType::Base } else { TableType::View }
    }

    async fn scan(
        &self,
        _: &dyn Session,
        _: Option<&[usize]>,
        _: &[Expr],
        _: Option<usize>,
    ) -> datafusion::error::Result<Arc<dyn ExecutionPlan>> {
        internal_err!("{:?} is read only range by range", self.table)
    }
}
