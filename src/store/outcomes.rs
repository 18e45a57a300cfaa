//! The tables `outcomes` and `query_outcomes`: gathers what the judge needs to know of each formula, and stores what it says.

use datafusion::arrow::array::RecordBatch;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use results::{
    Answer, Basis, Input, Judged, Known, Mode, ModelValidity, Outcome, QueryOutcome, Run, judge_formula,
};

use super::{Columns, FormulaId, Rows, RunFields, Snapshot, Table, Transaction, from_records};
use crate::error::Result;

const GROUP_ROWS: usize = 1 << 16;

fn decided(status: Option<&str>) -> Option<Answer> {
    status.and_then(Answer::named).filter(|status| status.is_decided())
}

fn query_batches(judged: &[Judged]) -> Result<Vec<RecordBatch>> {
    let all = judged
        .iter()
        .flat_map(|judged| judged.queries.iter().map(|query| (query, &judged.outcomes[query.outcome])));
    let batch = |chunk: &[(&QueryOutcome, &Outcome)]| {
        let mut rows = Rows::new(Table::QueryOutcomes);
        for (query, whole) in chunk {
            rows.int("formula", whole.formula.0)
                .int("query", query.query)
                .text("solver", whole.solver)
                .text("mode", whole.mode.name());
            rows.text("result", query.result.name()).float("seconds", query.seconds);
            rows.bool("correct", query.correct).bool("wrong", query.wrong);
            rows.text("model_check", query.model_check.map(ModelValidity::name));
            rows.text("verdict", query.verdict.map(Answer::name)).text("basis", query.basis.map(Basis::name));
            rows.bool("is_repeated", query.is_repeated)
                .text("version", whole.version)
                .text("arguments", whole.arguments);
            rows.int("rlimit", whole.rlimit)
                .float("cpu_limit", whole.cpu_limit)
                .float("query_limit", whole.query_limit);
            rows.text("input", whole.input.map(Input::name))
                .bool("is_auto", whole.is_auto)
                .bool("is_current", whole.is_current);
        }
        rows.finish()
    };
    all.collect::<Vec<_>>().par_chunks(GROUP_ROWS).map(batch).collect()
}

impl Snapshot {
    /// Whether the stored outcomes take in all runs.
    pub(crate) fn is_judged(&self) -> Result<bool> {
        Ok(!self.manifest.segments(Table::Outcomes).is_empty() && self.journals()?.is_empty())
    }

    /// The rows of `outcomes` and of `query_outcomes` for `runs`, which are sorted by formula.
    pub(crate) fn judged(&self, mut runs: Vec<Run>) -> Result<[Vec<RecordBatch>; 2]> {
        if runs.is_empty() {
            return Ok(Default::default());
        }
        self.add_queries(&mut runs)?;
        let (mut known, nothing) = (self.known()?, Known::default());
        self.add_statuses(&runs, &mut known)?;
        let of_formulas = runs.par_chunk_by(|a, b| a.formula == b.formula);
        let judged: Vec<Judged> = of_formulas
            .map(|runs| judge_formula(runs, known.get(&runs[0].formula).unwrap_or(&nothing)))
            .collect();
        let queries = query_batches(&judged)?;
        // A query on one solver then skips the row groups of the others.
        let mut outcomes: Vec<Outcome> = judged.into_iter().flat_map(|judged| judged.outcomes).collect();
        outcomes.sort_by_cached_key(|outcome| outcome.solver);
        let outcomes =
            outcomes.par_chunks(GROUP_ROWS).map(|rows| from_records(Table::Outcomes.schema(), rows));
        Ok([outcomes.collect::<Result<_>>()?, queries])
    }

    /// Adds the status of each query of the formulas that have runs of all their queries.
    fn add_statuses(&self, runs: &[Run], known: &mut HashMap<FormulaId, Known>) -> Result<()> {
        let wanted: HashSet<FormulaId> =
            runs.iter().filter(|run| run.mode != Mode::Plain).map(|run| run.formula).collect();
        if wanted.is_empty() {
            return Ok(());
        }
        for part in self.parts(Table::Queries)? {
            let batch = part.read(&["formula", "status"])?;
            let (formula, status) = (batch.ints("formula"), batch.texts("status"));
            for row in 0..batch.num_rows() {
                if let Some(id) = formula(row).map(FormulaId).filter(|id| wanted.contains(id)) {
                    known.entry(id).or_default().query_statuses.push(decided(status(row)));
                }
            }
        }
        Ok(())
    }

    fn known(&self) -> Result<HashMap<FormulaId, Known>> {
        let mut known: HashMap<FormulaId, Known> = HashMap::default();
        for batch in self.read(Table::Formulas, &["formula", "status", "why_printed"])? {
            let (formula, status, why_printed) =
                (batch.ints("formula"), batch.texts("status"), batch.texts("why_printed"));
            known.extend((0..batch.num_rows()).filter_map(|row| {
                let status = decided(status(row));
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
            let [outcomes, query_outcomes] = self.snapshot.judged(runs)?;
            self.append(Table::Outcomes, &outcomes)?;
            self.clear(Table::QueryOutcomes);
            self.append(Table::QueryOutcomes, &query_outcomes)?;
        }
        self.commit()
    }
}
