//! The sketches that the store keeps. A formula gets one when a query first compares it with others.

use datafusion::arrow::array::{AsArray, BinaryArray, Int64Array, RecordBatch};
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use foldhash::HashMap;
use mining::Sketch;
use rayon::prelude::*;

use super::manifest::{Kept, Segment};
use super::{Columns, FormulaId, FormulaSet, Kind, Snapshot, Transaction, field};
use crate::error::Result;

/// No predicate or feature of a user's can have this name.
const NAME: &str = "sketches of terms";

const GROUP_ROWS: usize = 4096;

/// With this many segments, they become one.
const MOST_SEGMENTS: usize = 8;

pub(crate) type Sketches = HashMap<FormulaId, Sketch>;

fn schema() -> SchemaRef {
    Schema::new(vec![field(Kind::Int, "formula"), field(Kind::Bytes, "raw")]).into()
}

impl Snapshot {
    /// Another reader may give a formula other terms.
    fn version_of_sketches(&self) -> String {
        format!("{} on terms {}", Sketch::VERSION, self.manifest.versions.get("reader").unwrap_or(&0))
    }

    fn segments_of_sketches(&self) -> &[Segment] {
        let kept = self.manifest.kept.get(NAME).filter(|kept| kept.version == self.version_of_sketches());
        kept.map_or(&[], |kept| &kept.segments)
    }

    /// Those of the `wanted` formulas that it has.
    pub(crate) fn kept_sketches(&self, wanted: &FormulaSet) -> Result<Sketches> {
        let parts = self.parts_of(self.segments_of_sketches(), &schema())?;
        let batches = parts.par_iter().filter_map(|part| part.read_of(&[], wanted).transpose());
        let mut sketches = Sketches::default();
        for batch in batches.collect::<Result<Vec<_>>>()? {
            let formulas = (0..batch.num_rows()).map(batch.ints("formula"));
            let rows = formulas.zip(batch.array("raw").as_binary::<i32>());
            sketches.extend(
                rows.filter_map(|(formula, bytes)| Some((FormulaId(formula?), Sketch::from_bytes(bytes?)?))),
            );
        }
        Ok(sketches)
    }
}

impl Transaction {
    pub(crate) fn keep_sketches(&mut self, mut sketches: Sketches) -> Result<()> {
        let mut segments = self.snapshot.segments_of_sketches().to_vec();
        if segments.len() >= MOST_SEGMENTS {
            sketches.extend(self.snapshot.kept_sketches(&self.snapshot.all_formulas())?);
            segments.clear();
        }
        let mut sketches = Vec::from_iter(&sketches);
        sketches.sort_unstable_by_key(|(formula, _)| **formula);
        let mut writer = self.writer("sketches", schema())?;
        for group in sketches.chunks(GROUP_ROWS) {
            let formulas = Int64Array::from_iter_values(group.iter().map(|(formula, _)| formula.0));
            let bytes = BinaryArray::from_iter_values(group.iter().map(|(_, sketch)| sketch.to_bytes()));
            writer.write(&RecordBatch::try_new(
                schema(),
                vec![std::sync::Arc::new(formulas), std::sync::Arc::new(bytes)],
            )?)?;
        }
        segments.extend(writer.finish()?);
        let version = self.snapshot.version_of_sketches();
        self.manifest().kept.insert(NAME.into(), Kept { version, segments });
        Ok(())
    }
}
