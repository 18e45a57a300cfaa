//! Runs as rows of their tables, and back.

use datafusion::arrow::array::RecordBatch;
use results::{FormulaId, Run, RunRow, Statistic};
use rows::Row;

use super::Table;
use super::codec::{Reader, batch_of};
use crate::error::{Error, Result};

/// The columns of `runs` that hold long texts. Judging and planning do without them.
const TEXTS: [&str; 9] = [
    "command",
    "model",
    "model_checker",
    "output",
    "input_sha256",
    "host",
    "why_unchecked",
    "edits",
    "refusals",
];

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

rows::row! {
    struct OfSolver<'a> {
        solver: &'a str,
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
        let solvers = Reader::<OfSolver>::of(batch)?;
        let reader = Reader::<RunRow>::without(batch, &self.left_out())?;

        let mut runs = Vec::with_capacity(batch.num_rows());
        for row in 0..batch.num_rows() {
            if wanted(solvers.row(row)?.solver) {
                runs.push(reader.row(row)?.run().map_err(Error::failed)?);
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
            .map(|part| (OfRun { run: &run.id, formula: run.formula, solver: &run.solver }, part))
    };
    batch_of::<(OfRun, R)>(runs.iter().flat_map(with_key))
}

fn statistics(run: &Run) -> impl Iterator<Item = Statistic> {
    run.evidence.statistics.iter().flat_map(|(name, figures)| {
        (1..).zip(figures).map(|(occurrence, &value)| Statistic {
            statistic: name.clone(),
            value,
            occurrence,
        })
    })
}

/// The rows that `runs` add to `table`, which is one of [`Table::OF_RUNS`].
pub(crate) fn run_batch(table: Table, runs: &[Run]) -> Result<RecordBatch> {
    // This stops compiling for a new kind of evidence. That needs an arm below, unless `RunRow` has its columns.
    let results::Evidence { models: _, scored_core: _, statistics: _, cores: _, profile: _ } =
        Default::default();
    match table {
        Table::QueryRuns => batch_of_parts(runs, |run| run.queries().iter().cloned()),
        Table::Stats => batch_of_parts(runs, statistics),
        Table::Cores => batch_of_parts(runs, |run| run.evidence.cores.iter().cloned()),
        Table::Profiles => batch_of_parts(runs, |run| run.evidence.profile.iter().cloned()),
        _ => batch_of::<RunRow>(runs.iter().map(Run::row)),
    }
}
