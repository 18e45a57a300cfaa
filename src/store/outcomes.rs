//! The table `outcomes`: gathers what the judge needs to know of each formula, and stores what it says.

use datafusion::arrow::array::RecordBatch;
use foldhash::HashMap;
use rayon::prelude::*;
use results::{Answer, Known, Outcome, Run, judge};

use super::{Columns, FormulaId, RunFields, Snapshot, Table, Transaction, from_records};
use crate::error::Result;

const GROUP_ROWS: usize = 1 << 16;

impl Snapshot {
    /// The rows of `outcomes` for `runs`, which are sorted by formula. The rows are sorted by solver and formula.
    pub(crate) fn judged(&self, runs: &[Run]) -> Result<Vec<RecordBatch>> {
        if runs.is_empty() {
            return Ok(Vec::new());
        }
        let (known, nothing) = (self.known()?, Known::default());
        let of_formulas = runs.par_chunk_by(|a, b| a.formula == b.formula);
        let mut outcomes: Vec<Outcome> = of_formulas
            .flat_map_iter(|runs| judge(runs, known.get(&runs[0].formula).unwrap_or(&nothing)))
            .collect();
        outcomes.sort_by_cached_key(|outcome| outcome.solver);
        outcomes.par_chunks(GROUP_ROWS).map(|rows| from_records(Table::Outcomes.schema(), rows)).collect()
    }

    fn known(&self) -> Result<HashMap<FormulaId, Known>> {
        let mut known: HashMap<FormulaId, Known> = HashMap::default();
        for batch in self.read(Table::Formulas, &["formula", "status", "why_printed"])? {
            let (formula, status, why_printed) =
                (batch.ints("formula"), batch.texts("status"), batch.texts("why_printed"));
            known.extend((0..batch.num_rows()).filter_map(|row| {
                let status = status(row).and_then(Answer::named).filter(|status| status.is_decided());
                Some((
                    FormulaId(formula(row)?),
                    Known { status, is_printed: why_printed(row).is_some(), ..Known::default() },
                ))
            }));
        }
        for batch in self.read(Table::Answers, &[])? {
            let (formula, answer) = (batch.ints("formula"), batch.texts("answer"));
            for (formula, answer) in (0..batch.num_rows()).filter_map(|row| formula(row).zip(answer(row))) {
                known.entry(FormulaId(formula)).or_default().references.extend(Answer::named(answer));
            }
        }
        Ok(known)
    }
}

impl Transaction {
    /// Commits with the rows of `outcomes` stored, so that no query has to judge the runs again. Readers pass over
    /// those rows while a journal has further runs.
    pub(crate) fn commit_judged(mut self) -> Result<Snapshot> {
        self.absorb_journals()?;
        if self.snapshot.manifest.segments(Table::Outcomes).is_empty() {
            let mut runs = self.snapshot.segment_runs(RunFields::WithoutTexts, |_, _| true)?;
            runs.sort_by_cached_key(|run| run.formula);
            self.append(Table::Outcomes, &self.snapshot.judged(&runs)?)?;
        }
        self.commit()
    }
}
