//! Rewrites the tables that follow from `sources`, keeping formula ids and runs.

use std::collections::BTreeSet;

use datafusion::arrow::compute::filter_record_batch;
use progress::Progress;
use rayon::prelude::*;
use smtlib::Dialect;

use super::file_table::{self, Sorted};
use super::formula_writer::FormulaWriter;
use super::tables::Content;
use super::{absent, batches, instances, local_names};
use crate::error::Result;
use crate::store::{Columns, FormulaId, FormulaSet, Table, Transaction};

/// Computes all facts again from the stored sources.
pub(crate) fn rebuild(transaction: &mut Transaction, progress: &Progress) -> Result<()> {
    let total = transaction
        .snapshot
        .manifest
        .segments(Table::Sources)
        .iter()
        .map(|segment| segment.rows as usize)
        .sum();
    let task = progress.start("formulas", Some(total));
    let mut formula_writer = FormulaWriter::for_stored_sources(transaction)?;
    for parts in batches::of_parts(&transaction.snapshot.parts(Table::Sources)?) {
        let sources = parts.par_iter().map(|part| part.sources(|_| true)).collect::<Result<Vec<_>>>()?;
        let contents: Vec<_> = sources
            .into_par_iter()
            .flatten()
            .map(|s| (s.formula, Content::new(s.content, Some(s.dialect))))
            .collect();
        let count = contents.len();
        contents.into_iter().for_each(|(id, content)| formula_writer.add_again(id, content));
        formula_writer.flush()?;
        task.advance(count)?;
    }
    Table::ANALYSED.into_iter().for_each(|table| _ = transaction.clear(table));
    formula_writer.finish(transaction)?;
    let rows = file_table::read(&transaction.snapshot)?;
    instances::write(transaction, &Sorted::of(&rows), progress)
}

/// Writes `files` again from `instances`. The next ingest learns the paths again.
pub(crate) fn recover_files(transaction: &mut Transaction) -> Result<()> {
    let mut rows = file_table::Files::default();
    for batch in transaction.snapshot.read(
        Table::Instances,
        &["benchmark", "track", "file", "formula", "dialect", "ambiguous", "error", "has_content"],
    )? {
        let [set, track, file, dialect, error] =
            ["benchmark", "track", "file", "dialect", "error"].map(|name| batch.texts(name));
        let formula = batch.ints("formula");
        let ambiguous = batch.bools("ambiguous");
        let has_content = batch.bools("has_content");
        let files = (0..batch.num_rows()).filter(|&at| has_content(at) != Some(false));
        rows.extend(files.map(|at| {
            let (name, row) =
                file_table::FileRow::named([set(at), track(at), file(at)].map(Option::unwrap_or_default));
            let row = file_table::FileRow {
                formula: formula(at).map(FormulaId),
                asked: dialect(at).and_then(Dialect::named).filter(|_| ambiguous(at) != Some(true)),
                error: error(at).filter(|_| formula(at).is_none()).map(Box::from),
                ..row
            };
            (name, row)
        }));
    }
    file_table::write(transaction, &Sorted::of(&rows))
}

/// Drops where each file came from, also from the names of instances without content. The next ingest learns the paths
/// of files again.
pub(crate) fn forget_paths(transaction: &mut Transaction) -> Result<()> {
    let mut rows = file_table::read(&transaction.snapshot)?;
    rows.values_mut().for_each(|row| (row.path, row.stamp) = (Box::default(), None));
    let files = Sorted::of(&rows);
    file_table::write(transaction, &files)?;
    if let Some(absent) = local_names::without_local_folders(&transaction.snapshot)? {
        transaction.clear(Table::Absent);
        transaction.append(Table::Absent, &absent)?;
        instances::write_files(transaction, &files)?;
        absent::append_instances(transaction, &absent)?;
    }
    Ok(())
}

/// Drops some of the formulas that `transaction` has added.
pub(super) fn drop_new_formulas(transaction: &mut Transaction, dropped: &FormulaSet) -> Result<()> {
    for table in Table::ANALYSED.into_iter().chain([Table::Sources]).filter(|_| !dropped.is_empty()) {
        let segments = transaction.snapshot.manifest.segments(table);
        let first = segments.iter().take_while(|segment| !transaction.is_new(segment)).count();
        transaction.merge(table, first, dropped, |rows| dropped.without_rows_in(&rows))?;
    }
    Ok(())
}

/// Leaves each table with one segment, and without the formulas that no instance, run or answer needs.
/// Returns how many those were.
pub(crate) fn drop_unused(transaction: &mut Transaction, progress: &Progress) -> Result<usize> {
    let ids = |table, column| -> Result<BTreeSet<i64>> {
        let batches = transaction.snapshot.read(table, &[column])?;
        Ok(batches.iter().flat_map(|batch| (0..batch.num_rows()).filter_map(batch.ints(column))).collect())
    };
    let mut unused = ids(Table::Sources, "formula")?;
    let uses = [Table::Files, Table::Runs, Table::Answers].map(|table| (table, "formula"));
    for (table, column) in uses.into_iter().chain([(Table::Derivations, "parent")]) {
        unused = &unused - &ids(table, column)?;
    }
    // A campaign that is under way may yet store runs of any formula.
    if transaction.snapshot.awaits_runs()? {
        unused.clear();
    }
    let dropped: FormulaSet = unused.iter().copied().map(FormulaId).collect();
    let task = progress.start("tables", Some(Table::ALL.len()));
    for &table in Table::ALL {
        let shrinks = !unused.is_empty()
            && (matches!(table, Table::Sources | Table::Derivations) || Table::ANALYSED.contains(&table));
        if shrinks || transaction.snapshot.manifest.segments(table).len() > 1 {
            transaction.merge(table, 0, &dropped, |rows| {
                if shrinks { dropped.without_rows_in(&rows) } else { Ok(rows) }
            })?;
        }
        task.advance(1)?;
    }
    Ok(unused.len())
}

/// Drops all instances but those with `names`, and each row of any table that is about none of them.
pub(crate) fn keep_only(transaction: &mut Transaction, names: &BTreeSet<String>) -> Result<()> {
    let mut files = file_table::read(&transaction.snapshot)?;
    files.retain(|name, _| names.contains(&**name));
    transaction.rewrite(Table::Absent, 0, |batch| {
        let is_kept = (0..batch.num_rows()).map(batch.texts("name")).map(|name| Some(names.contains(name?)));
        Ok(filter_record_batch(&batch, &is_kept.collect())?)
    })?;
    let absent = transaction.snapshot.read(Table::Absent, &[])?;
    let mut kept: FormulaSet = files.values().filter_map(|row| row.formula).collect();
    absent.iter().for_each(|batch| kept.add_column(batch));
    let mut dropped = transaction.snapshot.all_formulas();
    dropped.remove_all(&kept);

    for table in
        [&Table::ANALYSED[..], &Table::OF_RUNS, &Table::STATED, &[Table::Sources, Table::Answers]].concat()
    {
        transaction.merge(table, 0, &dropped, |rows| dropped.without_rows_in(&rows))?;
    }
    transaction.clear(Table::Derivations);
    transaction.manifest().analyses.clear();
    transaction.manifest().kept.clear();
    let files = Sorted::of(&files);
    file_table::write(transaction, &files)?;
    instances::write_files(transaction, &files)?;
    absent::append_instances(transaction, &absent)?;
    transaction.recount_runs()
}
