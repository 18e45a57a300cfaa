//! Fills in `shape_hash` and `is_duplicate`. An ingest leaves them NULL, since they are costly and few queries need them.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, BooleanArray, RecordBatch, StringViewArray};
use foldhash::{HashMap, HashSet};
use progress::Progress;
use rayon::prelude::*;

use super::batches;
use crate::error::Result;
use crate::store::{Columns, FormulaId, Part, Snapshot, Table, Transaction};

rows::row! {
    struct Known {
        formula: FormulaId,
        error: Option<String>,
        shape_hash: Option<String>,
    }
}

/// `snapshot` with all shapes. If the store `may_change` and no other writer is at work, it keeps them.
pub(crate) fn with_shapes(snapshot: &Snapshot, may_change: bool, progress: &Progress) -> Result<Snapshot> {
    if !snapshot.manifest.lacks_shapes {
        return Ok(snapshot.clone());
    }
    snapshot.completed("shapes", "", may_change, |transaction| add_shapes(transaction, progress))
}

/// That of each readable formula. Those that `snapshot` lacks are computed from the sources.
fn all_shapes(snapshot: &Snapshot, progress: &Progress) -> Result<HashMap<FormulaId, String>> {
    let known: Vec<Known> = snapshot.rows_of(Table::Formulas, &snapshot.all_formulas())?;
    let lacking = known.iter().filter(|row| row.error.is_none() && row.shape_hash.is_none());
    let lacking = lacking.map(|row| row.formula).collect();
    let mut shapes: HashMap<_, _> =
        known.into_iter().filter_map(|row| Some((row.formula, row.shape_hash?))).collect();
    let parts = snapshot.source_parts(&lacking)?;
    let task = progress.start("shapes of formulas, made once", Some(lacking.len()));
    let of_part = |part: &Part| {
        let sources = part.sources(|formula| lacking.contains(formula))?;
        let shape = |source: &runner::Source| {
            Some((source.formula, analysis::shape_hash(&source.read()?, &source.content)))
        };
        let shapes = Vec::from_iter(sources.iter().filter_map(shape));
        task.advance(sources.len())?;
        Ok(shapes)
    };
    for batch in batches::of_parts(&parts) {
        let found = batch.into_par_iter().with_max_len(1).map(of_part).collect::<Result<Vec<_>>>()?;
        shapes.extend(found.into_iter().flatten());
    }
    Ok(shapes)
}

pub(crate) fn add_shapes(transaction: &mut Transaction, progress: &Progress) -> Result<()> {
    if !transaction.snapshot.manifest.lacks_shapes {
        return Ok(());
    }
    let shapes = all_shapes(&transaction.snapshot, progress)?;
    for table in Table::WITH_SHAPES {
        // The instances with content stand in the order of their names.
        let mut seen = HashSet::default();
        transaction.change_each_part(table, |batch| {
            let of_rows = (0..batch.num_rows()).map(batch.ints("formula"));
            let of_rows = Vec::from_iter(of_rows.map(|formula| shapes.get(&FormulaId(formula?))));
            let mut column = |name: &str| -> ArrayRef {
                match name {
                    "shape_hash" => Arc::new(StringViewArray::from_iter(of_rows.iter().copied())),
                    "is_duplicate" => Arc::new(BooleanArray::from_iter(
                        of_rows.iter().map(|shape| Some(!seen.insert((*shape)?))),
                    )),
                    _ => batch.array(name).clone(),
                }
            };
            let columns = batch.schema_ref().fields().iter().map(|field| column(field.name())).collect();
            Ok(RecordBatch::try_new(batch.schema(), columns)?)
        })?;
    }
    transaction.manifest().lacks_shapes = false;
    Ok(())
}
