//! Runs as rows of their tables, and back.

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::kernels::cmp::eq;
use datafusion::arrow::compute::kernels::zip::zip;
use datafusion::arrow::compute::{is_null, nullif};
use datafusion::common::ScalarValue;
use results::{FormulaId, Run, Statistic};
use rows::Row;

use super::Table;
use super::codec::{Reader, batch_of};
use crate::error::Result;

/// The columns of `runs` that hold long texts. Judging and planning do without them.
const TEXTS: [&str; 8] =
    ["model", "model_checker", "output", "input_sha256", "host", "why_unchecked", "edits", "refusals"];

rows::row! {
    /// The first columns of each table that has several rows for a run.
    pub(super) struct OfRun<'a> {
        /// The run.
        pub(super) run: &'a str,
        /// The formula.
        pub(super) formula: FormulaId,
        /// The solver.
        pub(super) solver: &'a str,
    }
}

/// Which fields of a run are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum RunFields {
    All,
    WithoutTexts,
    /// Also without the id, which is half of what is left.
    Anonymous,
}

impl RunFields {
    fn left_out(self) -> Vec<&'static str> {
        match self {
            RunFields::All => Vec::new(),
            RunFields::WithoutTexts => TEXTS.into(),
            RunFields::Anonymous => [&TEXTS[..], &["run", "peak_memory", "imported_from"]].concat(),
        }
    }

    pub(super) fn columns(self) -> Vec<&'static str> {
        let left_out = self.left_out();
        let names = Table::Runs.columns().iter().map(|column| column.name.as_str());
        names.filter(|name| !left_out.contains(name)).collect()
    }

    /// The runs of a batch with those columns whose solver is `wanted`.
    pub(super) fn runs_of(self, batch: &RecordBatch, wanted: &dyn Fn(&str) -> bool) -> Result<Vec<Run>> {
        let batch = &with_defaults(batch)?;
        let keys = Reader::<OfRun>::of(batch)?;
        let left_out = Vec::from_iter(self.left_out().into_iter().filter(|&name| name != "run"));
        let reader = Reader::<Run>::without(batch, &left_out)?;
        let mut runs = Vec::with_capacity(batch.num_rows());
        for row in 0..batch.num_rows() {
            if wanted(keys.row(row)?.solver) {
                runs.push(reader.row(row)?);
            }
        }
        Ok(runs)
    }
}

fn batch_of_parts<'a, R: Row<'a>, I: IntoIterator<Item = R>>(
    runs: &'a [Run],
    parts: impl Fn(&'a Run) -> I,
) -> Result<RecordBatch> {
    let with_key = |run: &'a Run| {
        parts(run)
            .into_iter()
            .map(|part| (OfRun { run: &run.run, formula: run.formula, solver: &run.solver }, part))
    };
    batch_of::<(OfRun, R)>(runs.iter().flat_map(with_key))
}

fn statistics(run: &Run) -> impl Iterator<Item = Statistic> {
    run.stats.iter().flat_map(|(name, figures)| {
        (1..).zip(figures.values()).map(|(occurrence, &value)| Statistic {
            statistic: name.clone(),
            value,
            occurrence,
        })
    })
}

/// The rows that `runs` add to `table`, which is one of [`Table::OF_RUNS`].
pub(crate) fn run_batch(table: Table, runs: &[Run]) -> Result<RecordBatch> {
    match table {
        Table::QueryRuns => batch_of_parts(runs, |run| run.queries.iter().cloned()),
        Table::Stats => batch_of_parts(runs, statistics),
        Table::Cores => batch_of_parts(runs, |run| run.cores.iter().cloned()),
        Table::Profiles => batch_of_parts(runs, |run| run.profile.iter().cloned()),
        _ => batch_of::<Run>(runs),
    }
}

/// `batch` with the values of a new run in the columns that are not read, or that an older release did not have.
fn with_defaults(batch: &RecordBatch) -> Result<RecordBatch> {
    let defaults = batch_of::<Run>([Run::default()])?;
    let mut columns = Vec::new();
    for (field, default) in defaults.schema_ref().fields().iter().zip(defaults.columns()) {
        let default = ScalarValue::try_from_array(default, 0)?;
        columns.push(match batch.column_by_name(field.name()) {
            Some(stored) if field.name() == "input" => {
                nullif(stored, &eq(stored, &ScalarValue::new_utf8view("earlier").to_scalar()?)?)?
            }
            Some(stored) if stored.null_count() == 0 || default.is_null() => stored.clone(),
            Some(stored) => zip(&is_null(stored)?, &default.to_scalar()?, stored)?,
            None => default.to_array_of_size(batch.num_rows())?,
        });
    }
    Ok(RecordBatch::try_new(defaults.schema(), columns)?)
}
