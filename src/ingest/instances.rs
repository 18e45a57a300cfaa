//! The table `instances`: `files` joined with `formulas` once, so that no query has to.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, BooleanArray, RecordBatch, StringViewArray, new_null_array};
use datafusion::arrow::compute::kernels::zip::zip;
use datafusion::arrow::compute::{interleave, is_null};
use foldhash::{HashMap, HashSet};
use progress::Progress;
use rayon::prelude::*;

use super::absent;
use super::file_table::{self, FileRow, Sorted};
use crate::error::Result;
use crate::store::{Columns, FormulaId, Table, Transaction};

/// Replaces the instances of a scratch transaction by these, each with its set, track and file.
pub(crate) fn stand_in(scratch: &mut Transaction, instances: Vec<([String; 3], FormulaId)>) -> Result<()> {
    let row = |(place, formula): ([String; 3], _)| {
        (place.join(":"), FileRow { place, formula: Some(formula), ..FileRow::default() })
    };
    write_files(scratch, &Sorted::of(&instances.into_iter().map(row).collect()))
}

/// The folder of `track` below the one that is named as the logic, or else the first.
pub(super) fn family<'a>(track: &'a str, logic: Option<&str>) -> Option<&'a str> {
    let mut folders = track.split('/').filter(|folder| !folder.is_empty());
    let first = folders.clone().next();
    if folders.any(|folder| Some(folder) == logic) { folders.next() } else { first }
}

/// Writes a row for each of `files`, and one for each instance without content that none of them matches.
pub(super) fn write(transaction: &mut Transaction, files: &Sorted, progress: &Progress) -> Result<()> {
    write_files(transaction, files)?;
    absent::adopt(transaction, progress)?;
    let rest = transaction.snapshot.read(Table::Absent, &[])?;
    absent::append_instances(transaction, &rest)
}

fn write_files(transaction: &mut Transaction, files: &Sorted) -> Result<()> {
    let parts = transaction.snapshot.parts(Table::Formulas)?;
    let mut formulas = parts.par_iter().map(|part| part.read(&[])).collect::<Result<Vec<_>>>()?;
    let mut positions = HashMap::default();
    for (part, batch) in formulas.iter().enumerate() {
        let ids = batch.ints("formula");
        positions.extend((0..batch.num_rows()).filter_map(|row| Some((ids(row)?, (part, row)))));
    }
    // A file that could not be opened has no formula, and gets this row of NULLs.
    let schema = Table::Formulas.schema();
    let nowhere = (formulas.len(), 0);
    formulas.push(RecordBatch::try_new(
        schema.clone(),
        schema.fields().iter().map(|field| new_null_array(field.data_type(), 1)).collect(),
    )?);
    let positions: Vec<_> = files
        .rows()
        .map(|row| row.formula.and_then(|id| positions.get(&id.0).copied()).unwrap_or(nowhere))
        .collect();

    let shapes: Vec<_> = formulas.iter().map(|batch| batch.texts("shape_hash")).collect();
    let mut seen = HashSet::default();
    let duplicates: BooleanArray =
        positions.iter().map(|&(part, row)| shapes[part](row).map(|shape| !seen.insert(shape))).collect();

    file_table::replace(transaction, Table::Instances, files, |writer, first, chunk| {
        let own = file_table::batch(chunk)?;
        let fact = |name: &str| {
            let arrays: Vec<&dyn Array> = formulas.iter().map(|batch| batch.array(name).as_ref()).collect();
            interleave(&arrays, &positions[first..][..chunk.len()])
        };
        let column = |name: &str| -> Result<ArrayRef> {
            Ok(match name {
                "name" | "benchmark" | "track" | "file" | "formula" => own.array(name).clone(),
                "error" => zip(&is_null(own.array(name))?, &fact(name)?, own.array(name))?,
                "is_duplicate" => Arc::new(duplicates.slice(first, chunk.len())),
                "ambiguous" => {
                    let facts = RecordBatch::try_from_iter([
                        ("dialect", fact("dialect")?),
                        ("escapes", fact("has_ambiguous_escapes")?),
                    ])?;
                    let (dialect, escapes) = (facts.texts("dialect"), facts.bools("escapes"));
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
                            .map(|row| family(&chunk[row].1.place[1], logic(row)))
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
    files.rows().for_each(|row| *sets.entry(row.place[0].clone()).or_default() += 1);
    Ok(())
}
