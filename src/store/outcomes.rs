//! The tables `outcomes` and `query_outcomes`: gathers what the judge needs to know of each formula, and stores what
//! it says. Only the formulas with new runs or answers are judged, and their rows become a new layer.

use datafusion::arrow::array::RecordBatch;
use foldhash::HashMap;
use rayon::prelude::*;
use results::{
    Answer, Basis, Families, Input, Judged, Known, ModelValidity, Outcome, QueryOutcome, Run, Standing,
    Track, judge_formula,
};

use super::runs::runs_in;
use super::{Columns, FormulaId, FormulaSet, Part, Rows, RunFields, Snapshot, Table, Transaction};
use crate::error::Result;

/// About this many runs are judged at once on each thread, and make one row group.
const GROUP_ROWS: usize = 1 << 16;

fn decided(status: Option<&str>) -> Option<Answer> {
    status.and_then(Answer::named).and_then(Answer::decided)
}

fn query_batches(judged: &[Judged]) -> Result<Vec<RecordBatch>> {
    let all = judged
        .iter()
        .flat_map(|judged| judged.queries.iter().map(|query| (query, &judged.outcomes[query.outcome])));
    let batch = |chunk: &[(&QueryOutcome, &Outcome)]| {
        let mut rows = Rows::new(Table::QueryOutcomes);
        for &(query, whole) in chunk {
            let QueryOutcome { testimony, verdict, standing, .. } = query;
            let run = whole.median;
            rows.int("formula", run.formula.0).int("query", query.query).text("solver", &*run.solver);
            rows.text("mode", run.mode.name())
                .text("result", testimony.answer.name())
                .float("seconds", query.seconds);
            rows.bool("correct", *standing == Standing::Correct).bool("wrong", *standing == Standing::Wrong);
            rows.text("model_check", testimony.model_check.map(ModelValidity::name));
            rows.text("verdict", verdict.answer.map(Answer::name))
                .text("basis", verdict.basis.map(Basis::name));
            rows.bool("is_repeated", query.is_repeated)
                .text("version", &*run.version)
                .text("arguments", &*run.arguments);
            rows.int("rlimit", run.rlimit)
                .float("cpu_limit", run.cpu_limit)
                .float("query_limit", run.query_limit);
            rows.text("input", run.input.map(Input::name)).bool("is_auto", whole.is_auto);
            rows.bool("is_current", whole.is_current).bool("is_latest_of_input", whole.is_latest_of_input);
            rows.text("standing", standing.name()).float("elapsed", query.elapsed);
        }
        rows.finish()
    };
    all.collect::<Vec<_>>().par_chunks(GROUP_ROWS).map(batch).collect()
}

fn outcome_batch(judged: &[Judged]) -> Result<RecordBatch> {
    // Equal values then follow each other, which packs well.
    let mut outcomes: Vec<&Outcome> = judged.iter().flat_map(|judged| &judged.outcomes).collect();
    outcomes.sort_by_cached_key(|outcome| &outcome.median.solver);
    let mut rows = Rows::new(Table::Outcomes);
    for outcome @ Outcome { median: run, testimony, verdict, standing, .. } in outcomes {
        rows.int("formula", run.formula.0).text("solver", &*run.solver).text("version", &*run.version);
        rows.text("arguments", &*run.arguments)
            .int("rlimit", run.rlimit)
            .bool("is_current", outcome.is_current);
        rows.text("result", testimony.answer.name()).float("seconds", outcome.seconds);
        rows.float("time_limit", run.time_limit).int("memory_limit", run.memory_limit);
        rows.text("model_check", testimony.model_check.map(ModelValidity::name));
        rows.int("repetitions", outcome.runs.len() as i64);
        rows.bool("correct", *standing == Standing::Correct).bool("wrong", *standing == Standing::Wrong);
        rows.float("par2", outcome.par2()).text("verdict", verdict.answer.map(Answer::name));
        rows.text("basis", verdict.basis.map(Basis::name)).bool("disputed", verdict.is_disputed);
        rows.text("input", run.input.map(Input::name)).float("cpu_limit", run.cpu_limit);
        rows.bool("unstable", testimony.is_unstable).bool("starved", run.starved);
        rows.bool("needs_refresh", run.needs_refresh).bool("is_auto", outcome.is_auto);
        rows.text("verdict_without_status", verdict.without_status.map(Answer::name));
        rows.bool("contradicts_status", verdict.contradicts_status).text("mode", run.mode.name());
        rows.float("query_limit", run.query_limit).int("correct_queries", outcome.correct_queries);
        rows.int("wrong_queries", outcome.wrong_queries).float("cpu_seconds", outcome.cpu_seconds);
        rows.float("least_seconds", outcome.least_seconds).float("most_seconds", outcome.most_seconds);
        rows.bool("is_latest_of_input", outcome.is_latest_of_input);
        rows.text("standing", outcome.standing_in_time().name()).int("queries", outcome.queries);
        rows.text("competition_track", run.competition_track.map(Track::name));
        rows.int("core_size", run.core_size).int("reduction", outcome.reduction);
        rows.bool("has_only_cpu_time", run.seconds.is_none() && run.cpu_seconds.is_some());
    }
    rows.finish()
}

/// The rows of each of [`Table::LAYERED`].
type JudgedRows = [Vec<RecordBatch>; 2];

/// Cuts `formulas` into sets that each have about `GROUP_ROWS` runs in `parts`.
fn portions(formulas: &FormulaSet, parts: &[Part]) -> Vec<FormulaSet> {
    let ids: Vec<FormulaId> = formulas.iter().collect();
    // We take the runs of a part to be spread evenly over its range of formulas. `steps` says by how much the
    // number of runs for one formula rises or falls at each id.
    let mut steps = vec![0.0; ids.len() + 1];
    for part in parts {
        let (first, last) = part.formulas().into_inner();
        let share = part.rows() as f64 / ((last - first) as f64 + 1.0);
        steps[ids.partition_point(|id| id.0 < first)] += share;
        steps[ids.partition_point(|id| id.0 <= last)] -= share;
    }
    let (mut portions, mut start, mut for_one, mut filled) = (Vec::new(), 0, 0.0, 0.0);
    for (position, step) in steps[..ids.len()].iter().enumerate() {
        for_one += step;
        filled += for_one;
        if filled >= GROUP_ROWS as f64 || position + 1 == ids.len() {
            portions.push(ids[start..=position].iter().copied().collect());
            (start, filled) = (position + 1, 0.0);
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
        runs.extend(self.segment_runs(self.fields_to_judge(), &formulas, |_| true)?);
        let families = self.manifest.families_of(&self.solvers()?);
        let rows = self.judged(runs, &self.known(&formulas)?, &families)?;
        Ok((formulas, rows))
    }

    /// Only the queries of a run are found by its id.
    fn fields_to_judge(&self) -> RunFields {
        if self.manifest.segments(Table::QueryRuns).is_empty() {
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
        self.add_queries(&mut runs)?;
        let nothing = Known::default();
        let of_formulas = runs.par_chunk_by(|a, b| a.formula == b.formula);
        let judged: Vec<Judged> = of_formulas
            .map(|runs| judge_formula(runs, known.get(&runs[0].formula).unwrap_or(&nothing), families))
            .collect();
        Ok([vec![outcome_batch(&judged)?], query_batches(&judged)?])
    }

    fn known(&self, formulas: &FormulaSet) -> Result<HashMap<FormulaId, Known>> {
        let mut known: HashMap<FormulaId, Known> = HashMap::default();
        for batch in self.read_of(Table::Formulas, &["formula", "status", "assertions"], formulas)? {
            let [formula, assertions] = ["formula", "assertions"].map(|name| batch.ints(name));
            let status = batch.texts("status");
            known.extend((0..batch.num_rows()).filter_map(|row| {
                let of_file =
                    Known { status: decided(status(row)), assertions: assertions(row), ..Known::default() };
                Some((FormulaId(formula(row)?), of_file))
            }));
        }
        for batch in self.read_of(Table::StatedCounts, &[], formulas)? {
            let [formula, assertions, queries] =
                ["formula", "assertions", "queries"].map(|name| batch.ints(name));
            for (row, id) in (0..batch.num_rows()).filter_map(|row| Some((row, FormulaId(formula(row)?)))) {
                let of_file = known.entry(id).or_default();
                of_file.assertions = assertions(row).or(of_file.assertions);
                of_file.queries = queries(row);
            }
        }
        for batch in self.read_of(Table::Answers, &["formula", "answer"], formulas)? {
            let (formula, answer) = (batch.ints("formula"), batch.texts("answer"));
            for (formula, answer) in (0..batch.num_rows()).filter_map(|row| formula(row).zip(answer(row))) {
                known.entry(FormulaId(formula)).or_default().references.extend(Answer::named(answer));
            }
        }
        if self
            .solvers()?
            .iter()
            .any(|solver| solver.lists_queries || solver.mode == results::Mode::Incremental)
        {
            for batch in self.read_of(Table::Queries, &["formula", "status"], formulas)? {
                let (formula, status) = (batch.ints("formula"), batch.texts("status"));
                for (row, id) in (0..batch.num_rows()).filter_map(|row| Some((row, FormulaId(formula(row)?))))
                {
                    known.entry(id).or_default().query_statuses.push(decided(status(row)));
                }
            }
        }
        Ok(known)
    }
}

impl Transaction {
    /// Stores the outcomes of the formulas whose runs or answers have changed, so that no query has to judge them.
    pub(crate) fn judge(&mut self) -> Result<()> {
        let families = self.snapshot.manifest.families_of(&self.snapshot.manifest.solvers);
        // A new solver may show that two others are one program, and that changes their votes everywhere.
        if !families.agree_with(&std::mem::replace(&mut self.judged_families, families.clone())) {
            self.unjudged = self.snapshot.all_formulas();
        }
        let formulas = std::mem::take(&mut self.unjudged);
        if formulas.is_empty() {
            return Ok(());
        }
        let (snapshot, parts) = (&self.snapshot, self.snapshot.parts(Table::Runs)?);
        let known = snapshot.known(&formulas)?;
        let mut writers = [self.table_writer(Table::Outcomes)?, self.table_writer(Table::QueryOutcomes)?];
        for portions in portions(&formulas, &parts).chunks(rayon::current_num_threads()) {
            let encode = |portion: &FormulaSet| {
                let runs = runs_in(&parts, snapshot.fields_to_judge(), portion, |_| true)?;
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
