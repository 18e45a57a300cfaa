//! The table `instances`: `files` joined with `formulas` once, so that no query has to.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, BooleanArray, RecordBatch, StringViewArray, new_null_array};
use datafusion::arrow::compute::kernels::zip::zip;
use datafusion::arrow::compute::{interleave, is_null};
use foldhash::HashMap;
use progress::Progress;

use super::absent;
use super::file_table::{self, FileRow, Named, Sorted, family};
use crate::error::Result;
use crate::store::{Columns, FormulaId, FormulaSet, Part, Table, Transaction};

/// Replaces the instances of a scratch transaction by these, each with its set, track and file.
pub(crate) fn stand_in(scratch: &mut Transaction, instances: Vec<([String; 3], FormulaId)>) -> Result<()> {
    let row = |(place, formula): ([String; 3], _)| {
        let (name, row) = FileRow::named(place.each_ref().map(String::as_str));
        (name, FileRow { formula: Some(formula), ..row })
    };
    write_files(scratch, &Sorted::of(&instances.into_iter().map(row).collect()))
}

/// Writes a row for each of `files`, and one for each instance without content that none of them matches.
pub(super) fn write(transaction: &mut Transaction, files: &Sorted, progress: &Progress) -> Result<()> {
    write_files(transaction, files)?;
    absent::adopt(transaction, progress)?;
    let rest = transaction.snapshot.read(Table::Absent, &[])?;
    absent::append_instances(transaction, &rest)
}

/// Some columns of `formulas`, for some files.
struct Facts {
    batches: Vec<RecordBatch>,
    /// For each file, its batch and its row.
    positions: Vec<(usize, usize)>,
}

impl Facts {
    fn read(parts: &[Part], columns: &[&str], files: &[Named]) -> Result<Facts> {
        let wanted: FormulaSet = files.iter().filter_map(|(_, row)| row.formula).collect();
        let read = parts.iter().filter_map(|part| part.read_of(columns, &wanted).transpose());
        let mut batches = read.collect::<Result<Vec<_>>>()?;
        let mut positions = HashMap::default();
        for (index, batch) in batches.iter().enumerate() {
            let ids = batch.ints("formula");
            positions.extend((0..batch.num_rows()).filter_map(|row| Some((ids(row)?, (index, row)))));
        }
        // A file that could not be opened has no formula, and gets this row of NULLs.
        let schema = Table::Formulas.schema();
        let nowhere = (batches.len(), 0);
        let nulls = schema.fields().iter().map(|field| new_null_array(field.data_type(), 1)).collect();
        batches.push(RecordBatch::try_new(schema, nulls)?);
        let position =
            |(_, row): &Named| row.formula.and_then(|id| positions.get(&id.0).copied()).unwrap_or(nowhere);
        Ok(Facts { batches, positions: files.iter().map(position).collect() })
    }

    fn column(&self, name: &str) -> Result<ArrayRef> {
        let arrays: Vec<&dyn Array> = self.batches.iter().map(|batch| batch.array(name).as_ref()).collect();
        Ok(interleave(&arrays, &self.positions)?)
    }
}

pub(super) fn write_files(transaction: &mut Transaction, files: &Sorted) -> Result<()> {
    let parts = transaction.snapshot.parts(Table::Formulas)?;
    transaction.manifest().lacks_shapes = true;
    file_table::replace(transaction, Table::Instances, files, |writer, chunk| {
        let of_files = file_table::batch(chunk)?;
        let facts = Facts::read(&parts, &[], chunk)?;
        let fact = |name: &str| facts.column(name);
        let column = |name: &str| -> Result<ArrayRef> {
            Ok(match name {
                "name" | "benchmark" | "track" | "file" | "formula" => of_files.array(name).clone(),
                "error" => zip(&is_null(of_files.array(name))?, &fact(name)?, of_files.array(name))?,
                "is_duplicate" => Arc::new(BooleanArray::new_null(chunk.len())),
                "ambiguous" => {
                    let facts = RecordBatch::try_from_iter([
                        ("dialect", fact("dialect")?),
                        ("escapes", fact("has_ambiguous_escapes")?),
                    ])?;
                    let dialect = facts.texts("dialect");
                    let escapes = facts.bools("escapes");
                    let ambiguous = |row: usize| {
                        Some(escapes(row)? && chunk[row].1.asked.is_none() && dialect(row)? == "standard")
                    };
                    Arc::new((0..chunk.len()).map(ambiguous).collect::<BooleanArray>())
                }
                "has_content" => Arc::new(BooleanArray::from(vec![true; chunk.len()])),
                "family" => {
                    let logics = RecordBatch::try_from_iter([("logic", fact("logic")?)])?;
                    let logic = logics.texts("logic");
                    Arc::new(
                        (0..chunk.len())
                            .map(|row| family(chunk[row].1.place(chunk[row].0)[1], logic(row)))
                            .collect::<StringViewArray>(),
                    )
                }
                _ => fact(name)?,
            })
        };
        let columns =
            Table::Instances.columns().iter().map(|each| column(&each.name)).collect::<Result<_>>()?;
        writer.encode(&RecordBatch::try_new(Table::Instances.schema(), columns)?)
    })?;

    let sets = &mut transaction.manifest().sets;
    sets.clear();
    files.all().iter().for_each(|(name, row)| *sets.entry(row.place(name)[0].into()).or_default() += 1);
    Ok(())
}
