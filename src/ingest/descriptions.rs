//! An instance without content has the header and the sizes that SMT-LIB's catalog gives for it.

use datafusion::arrow::array::{ArrayRef, AsArray, RecordBatch, UInt32Array};
use datafusion::arrow::compute::kernels::zip::zip;
use datafusion::arrow::compute::{concat_batches, filter_record_batch, not, take};
use datafusion::arrow::datatypes::FieldRef;
use foldhash::HashMap;

use crate::error::Result;
use crate::store::{Columns, FormulaSet, Snapshot, Table, Transaction};

/// These mean the same in `catalog` and in `instances`.
const COLUMNS: [&str; 12] = [
    "formula",
    "bytes",
    "queries",
    "assertions",
    "status",
    "category",
    "license",
    "generated_by",
    "generated_on",
    "generator",
    "application",
    "target_solver",
];

/// `instances` are rows of that table.
pub(super) fn described(snapshot: &Snapshot, instances: RecordBatch) -> Result<RecordBatch> {
    if snapshot.manifest.segments(Table::Catalog).is_empty() {
        return Ok(instances);
    }
    let has_content = instances.array("has_content").as_boolean();
    let mut absent = FormulaSet::default();
    absent.add_column(&filter_record_batch(&instances, &not(has_content)?)?);
    let batches = snapshot.read_of(Table::Catalog, &COLUMNS, &absent)?;
    let Some(first) = batches.first() else { return Ok(instances) };
    let catalog = concat_batches(first.schema_ref(), &batches)?;
    let rows: HashMap<Option<i64>, u32> =
        (0..catalog.num_rows()).map(catalog.ints("formula")).zip(0..).collect();
    let formulas = (0..instances.num_rows()).map(instances.ints("formula"));
    let positions: UInt32Array = formulas.map(|formula| rows.get(&formula).copied()).collect();
    let column = |(field, own): (&FieldRef, &ArrayRef)| match catalog.column_by_name(field.name()) {
        Some(stated) if field.name() != "formula" => zip(has_content, own, &take(stated, &positions, None)?),
        _ => Ok(own.clone()),
    };
    let columns = instances.schema_ref().fields().iter().zip(instances.columns()).map(column);
    Ok(RecordBatch::try_new(instances.schema(), columns.collect::<Result<_, _>>()?)?)
}

/// After the table `catalog` has changed.
pub(crate) fn describe_instances(transaction: &mut Transaction) -> Result<()> {
    let snapshot = transaction.snapshot.clone();
    transaction.change_each_part(Table::Instances, |instances| described(&snapshot, instances))
}
