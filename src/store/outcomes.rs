//! The tables `outcomes` and `query_outcomes`: gathers what the judge needs to know of each formula, and stores what
//! it says. Only the formulas with new runs or answers are judged, and their rows become a new layer.

use std::collections::BTreeMap;

use datafusion::arrow::array::RecordBatch;
use foldhash::HashMap;
use rayon::prelude::*;
use results::{
    Answer, Families, Judged, Known, Outcome, OutcomeRow, Purpose, QueryOutcomeRow, Run, judge_formula,
};

use super::runs::runs_in;
use super::{
    FormulaId, FormulaSet, KnownAnswer, Part, RunFields, Snapshot, StatedCounts, Table, Transaction,
    batch_of, rows_of,
};
use crate::error::Result;

/// About this many runs are judged at once on each thread, and make one row group.
const GROUP_ROWS: usize = 1 << 16;

rows::row! {
    /// Of `formulas` or `queries`.
    struct Status {
        formula: FormulaId,
        status: Option<Answer>,
        assertions: Option<i64>,
    }
}

fn query_batches(judged: &[Judged]) -> Result<Vec<RecordBatch>> {
    let rows: Vec<QueryOutcomeRow> = judged.iter().flat_map(Judged::query_rows).collect();
    rows.par_chunks(GROUP_ROWS).map(batch_of::<QueryOutcomeRow>).collect()
}

fn outcome_batch(judged: &[Judged]) -> Result<RecordBatch> {
    // Equal values then follow each other, which packs well.
    let mut by_solver: HashMap<&str, Vec<&Outcome>> = HashMap::default();
    for outcome in judged.iter().flat_map(|judged| &judged.outcomes) {
        by_solver.entry(&outcome.repetitions.median().solver).or_default().push(outcome);
    }
    let outcomes = Vec::from_iter(BTreeMap::from_iter(by_solver).into_values()).concat();
    batch_of::<OutcomeRow>(outcomes.into_iter().map(Outcome::row))
}

/// The rows of each of [`Table::LAYERED`].
type JudgedRows = [Vec<RecordBatch>; 2];

/// Cuts `formulas` into sets that each have about `GROUP_ROWS` runs in `parts`.
fn portions(formulas: &FormulaSet, parts: &[Part]) -> Vec<FormulaSet> {
    let ids: Vec<FormulaId> = formulas.iter().collect();
    // We do not know how many runs a formula has, and guess that those of a part are spread evenly over its range of
    // formulas. The guess rises where such a range starts and falls where it ends, and `changes` notes both.
    let mut changes = vec![0.0; ids.len() + 1];
    for part in parts {
        let (first, last) = part.formulas().into_inner();
        let share = part.rows() as f64 / ((last - first) as f64 + 1.0);
        changes[ids.partition_point(|id| id.0 < first)] += share;
        changes[ids.partition_point(|id| id.0 <= last)] -= share;
    }
    let mut portions = Vec::new();
    let mut start = 0;
    let mut runs_of_formula = 0.0;
    let mut runs_of_portion = 0.0;
    for (position, change) in changes[..ids.len()].iter().enumerate() {
        runs_of_formula += change;
        runs_of_portion += runs_of_formula;
        if runs_of_portion >= GROUP_ROWS as f64 || position + 1 == ids.len() {
            portions.push(ids[start..=position].iter().copied().collect());
            start = position + 1;
            runs_of_portion = 0.0;
        }
    }
    portions
}

impl Snapshot {
    /// The formulas that have runs in journals, and the rows that replace their stored ones.
    pub(crate) fn judged_journals(&self) -> Result<(FormulaSet, JudgedRows)> {
        let mut runs = self.journal_runs()?;
        let formulas: FormulaSet = runs.iter().map(|run| run.formula).collect();
        if formulas.is_empty() {
            return Ok(Default::default());
        }
        runs.extend(self.segment_runs(self.fields_to_judge(), &formulas, &|_| true)?);
        let families = self.manifest.families_of(&self.solvers()?);
        let rows = self.judged(runs, &self.known(&formulas)?, &families)?;
        Ok((formulas, rows))
    }

    /// Only the queries and the cores of a run are found by its id.
    fn fields_to_judge(&self) -> RunFields {
        if [Table::QueryRuns, Table::Cores].iter().all(|&table| self.manifest.segments(table).is_empty()) {
            RunFields::Anonymous
        } else {
            RunFields::WithoutTexts
        }
    }

    /// `runs` are all the runs of their formulas.
    fn judged(
        &self,
        mut runs: Vec<Run>,
        known: &HashMap<FormulaId, Known>,
        families: &Families,
    ) -> Result<JudgedRows> {
        if !runs.is_sorted_by_key(|run| run.formula) {
            runs.sort_by_cached_key(|run| run.formula);
        }
        runs.retain(|run| !run.purpose.is_aside() || run.purpose == Purpose::Core);
        self.add_queries(&mut runs)?;
        self.add_evidence(&mut runs)?;
        let nothing = Known::default();
        let of_formulas = runs.par_chunk_by(|a, b| a.formula == b.formula);
        let judged: Vec<Judged> = of_formulas
            .map(|runs| judge_formula(runs, known.get(&runs[0].formula).unwrap_or(&nothing), families))
            .collect();
        Ok([vec![outcome_batch(&judged)?], query_batches(&judged)?])
    }

    fn known(&self, formulas: &FormulaSet) -> Result<HashMap<FormulaId, Known>> {
        let mut known: HashMap<FormulaId, Known> = HashMap::default();
        for Status { formula, status, assertions } in self.rows_of(Table::Formulas, formulas)? {
            known.insert(
                formula,
                Known { status: status.and_then(Answer::decided), assertions, ..Known::default() },
            );
        }
        for table in [Table::Catalog, Table::StatedCounts] {
            if self.manifest.segments(table).is_empty() {
                continue;
            }
            for StatedCounts { formula, assertions, queries } in self.rows_of(table, formulas)? {
                let of_file = known.entry(formula).or_default();
                of_file.assertions = assertions.or(of_file.assertions);
                of_file.queries = queries.or(of_file.queries);
            }
        }
        for batch in self.read_of(Table::Answers, &[], formulas)? {
            for KnownAnswer { formula, answer, .. } in rows_of(&batch)? {
                known.entry(formula).or_default().references.push(answer);
            }
        }
        if self.solvers()?.iter().any(|solver| solver.has_scripts) {
            for Status { formula, status, .. } in self.rows_of(Table::Queries, formulas)? {
                known.entry(formula).or_default().query_statuses.push(status.and_then(Answer::decided));
            }
        }
        Ok(known)
    }
}

impl Transaction {
    /// Stores the outcomes of the formulas whose runs or answers have changed, so that no query has to judge them.
    pub(crate) fn judge(&mut self) -> Result<()> {
        let families = self.snapshot.manifest.current_families();
        // A new solver may show that two others are one program, and that changes their votes everywhere.
        if !families.agree_with(&std::mem::replace(&mut self.judged_families, families.clone())) {
            self.unjudged = self.snapshot.all_formulas();
        }
        let formulas = std::mem::take(&mut self.unjudged);
        if formulas.is_empty() {
            return Ok(());
        }
        let snapshot = &self.snapshot;
        let parts = self.snapshot.parts(Table::Runs)?;
        let known = snapshot.known(&formulas)?;
        let mut writers = [self.table_writer(Table::Outcomes)?, self.table_writer(Table::QueryOutcomes)?];
        for portions in portions(&formulas, &parts).chunks(rayon::current_num_threads()) {
            let encode = |portion: &FormulaSet| {
                let runs = runs_in(&parts, snapshot.fields_to_judge(), portion, &|_| true)?;
                let tables = snapshot.judged(runs, &known, &families)?.into_iter().enumerate();
                let batches =
                    tables.flat_map(|(table, batches)| batches.into_iter().map(move |batch| (table, batch)));
                batches.map(|(table, batch)| Ok((table, writers[table].encode(&batch)?))).collect()
            };
            let groups = portions.par_iter().map(encode).collect::<Result<Vec<Vec<_>>>>()?;
            groups.into_iter().flatten().try_for_each(|(table, group)| writers[table].append(group))?;
        }
        let is_replaced = |part: &Part| {
            let ids = part.formulas();
            formulas.count_in(&ids) as i64 > ids.end() - ids.start()
        };
        if parts.iter().all(is_replaced) {
            Table::LAYERED.into_iter().for_each(|table| _ = self.clear(table));
        }
        Table::LAYERED.into_iter().zip(writers).try_for_each(|(table, writer)| self.add(table, writer))
    }
}
