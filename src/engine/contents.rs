//! Puts the text of each file into rows that have been sorted without it, so that no sort holds all texts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use datafusion::arrow::array::{AsArray, Int64Array, RecordBatch, UInt32Array};
use datafusion::arrow::compute::take;
use datafusion::arrow::datatypes::{Int64Type, Schema, SchemaRef};

use super::batches::on_all_cores;
use super::{Batches, Engine};
use crate::error::Result;
use crate::store::{FormulaId, FormulaSet, Kind, Snapshot, Table, content_column, field};

/// The name of the column.
pub(crate) const CONTENT: &str = "content";

/// So much text is read at a time. The more it is, the less often a row group is read for rows in another order.
const TEXT_AT_ONCE: i64 = 96 << 20;

rows::row! {
    struct Size {
        formula: FormulaId,
        bytes: i64,
    }
}

#[derive(Clone)]
struct Contents {
    snapshot: Arc<Snapshot>,
    position: usize,
    schema: SchemaRef,
}

impl Contents {
    fn formulas<'a>(&self, rows: &'a RecordBatch) -> &'a Int64Array {
        rows.column(self.position).as_primitive::<Int64Type>()
    }

    /// `rows` in pieces whose texts fit in memory.
    fn pieces(&self, rows: &RecordBatch) -> Result<Vec<RecordBatch>> {
        let wanted: FormulaSet = self.formulas(rows).iter().flatten().map(FormulaId).collect();
        let sizes: Vec<Size> = on_all_cores(|| self.snapshot.rows_of(Table::Formulas, &wanted))?;
        let sizes = BTreeMap::from_iter(sizes.into_iter().map(|size| (size.formula.0, size.bytes)));
        let mut starts = vec![0];
        let mut held = 0;
        for (row, formula) in self.formulas(rows).iter().enumerate() {
            let bytes = formula.and_then(|formula| sizes.get(&formula)).unwrap_or(&0);
            if held > 0 && held + bytes > TEXT_AT_ONCE {
                starts.push(row);
                held = 0;
            }
            held += bytes;
        }
        starts.push(rows.num_rows());
        Ok(starts.windows(2).map(|ends| rows.slice(ends[0], ends[1] - ends[0])).collect())
    }

    fn filled(&self, rows: &RecordBatch) -> Result<RecordBatch> {
        let wanted: BTreeSet<FormulaId> = self.formulas(rows).iter().flatten().map(FormulaId).collect();
        let sources = on_all_cores(|| self.snapshot.sources(&wanted))?;
        let places = BTreeMap::from_iter(sources.iter().map(|source| source.formula.0).zip(0..));
        let places: UInt32Array =
            self.formulas(rows).iter().map(|formula| places.get(&formula?).copied()).collect();
        let texts = content_column(sources.into_iter().map(|source| source.content))?;
        let mut columns = rows.columns().to_vec();
        columns[self.position] = take(&texts, &places, None)?;
        Ok(RecordBatch::try_new(self.schema.clone(), columns)?)
    }
}

impl Engine {
    /// `rows` with the text of each formula in place of its id, if they have the column [`CONTENT`].
    pub(crate) fn with_contents(&self, rows: Batches) -> Result<Batches> {
        let Ok(position) = rows.schema().index_of(CONTENT) else { return Ok(rows) };
        self.snapshot.check_published(Table::Sources, [])?;
        let mut fields = rows.schema().fields().to_vec();
        fields[position] = field(Kind::Text, CONTENT).into();
        let schema = Arc::new(Schema::new(fields));
        let contents = Contents { snapshot: self.snapshot.clone(), position, schema: schema.clone() };
        let filling = contents.clone();
        let pieces = rows.flat_map(move |batch| match batch.and_then(|batch| contents.pieces(&batch)) {
            Ok(pieces) => pieces.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        });
        Ok(Batches::of_iterator(
            schema,
            pieces.map(move |piece| filling.filled(&piece?)),
            self.progress().clone(),
        ))
    }
}
