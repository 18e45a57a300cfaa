//! Runs as rows of their tables, and back.

use datafusion::arrow::array::{RecordBatch, new_null_array};
use results::{Answer, Input, Mode, ModelValidity, Run, Track};

use super::{Columns, FormulaId, Rows, Table};
use crate::error::{Error, Result};

/// The columns of `runs` that hold long texts. Judging and planning do without them.
const TEXTS: [&str; 8] =
    ["model", "model_checker", "output", "input_sha256", "host", "why_unchecked", "edits", "refusals"];

/// Which fields of a run are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum RunFields {
    All,
    WithoutTexts,
    /// Also without the id, which is half of what is left.
    Anonymous,
}

impl RunFields {
    pub(super) fn columns(self) -> Vec<&'static str> {
        let is_read = |name: &&str| match self {
            RunFields::All => true,
            RunFields::WithoutTexts => !TEXTS.contains(name),
            RunFields::Anonymous => {
                !TEXTS.contains(name) && !["run", "peak_memory", "imported_from"].contains(name)
            }
        };
        Table::Runs.columns().iter().map(|column| column.name.as_str()).filter(is_read).collect()
    }
}

/// The rows that `runs` add to `table`, which is one of [`Table::OF_RUNS`].
pub(crate) fn run_batch(table: Table, runs: &[Run]) -> Result<RecordBatch> {
    let mut rows = Rows::new(table);
    let add = match table {
        Table::Runs => add_run,
        Table::QueryRuns => add_queries,
        _ => add_stats,
    };
    runs.iter().for_each(|run| add(&mut rows, run));
    rows.finish()
}

fn add_run(rows: &mut Rows, run: &Run) {
    rows.text("run", &*run.run).int("formula", run.formula.0).text("solver", &*run.solver);
    rows.text("version", &*run.version).text("arguments", &*run.arguments).int("rlimit", run.rlimit);
    rows.text("result", run.result.name()).float("seconds", run.seconds).float("time_limit", run.time_limit);
    rows.int("memory_limit", run.memory_limit).text("model_check", run.model_check.map(ModelValidity::name));
    rows.float("cpu_seconds", run.cpu_seconds).int("peak_memory", run.peak_memory);
    rows.int("repetition", run.repetition).float("started", run.started).text("host", run.host.as_deref());
    rows.text("model", run.model.as_deref()).text("model_checker", run.model_checker.as_deref());
    rows.text("output", run.output.as_deref()).text("input_sha256", run.input_sha256.as_deref());
    rows.bool("outdated", run.outdated).text("input", run.input.map(Input::name));
    rows.bool("needs_refresh", run.needs_refresh)
        .float("cpu_limit", run.cpu_limit)
        .bool("starved", run.starved);
    rows.int("signal", run.signal).text("why_unchecked", run.why_unchecked.as_deref());
    rows.text("mode", run.mode.name()).float("query_limit", run.query_limit);
    rows.bool("checks_models", run.checks_models);
    rows.int("correct_answers", run.correct_answers).int("wrong_answers", run.wrong_answers);
    rows.bool("is_auto", run.is_auto)
        .text("edits", run.edits.as_deref())
        .text("refusals", run.refusals.as_deref());
    rows.int("query_count", run.query_count).text("program", run.program.as_deref());
    rows.text("competition_track", run.competition_track.map(Track::name)).int("core_size", run.core_size);
    rows.bool("has_refuted_core", run.has_refuted_core).text("imported_from", run.imported_from.as_deref());
}

fn add_stats(rows: &mut Rows, Run { run, formula, solver, stats, .. }: &Run) {
    for (statistic, &value) in stats {
        rows.text("run", run.as_str()).int("formula", formula.0).text("solver", solver.as_str());
        rows.text("statistic", statistic.as_str()).float("value", value);
    }
}

fn add_queries(rows: &mut Rows, Run { run, formula, solver, queries, .. }: &Run) {
    for query in queries {
        rows.text("run", run.as_str())
            .int("formula", formula.0)
            .text("solver", solver.as_str())
            .int("query", query.query);
        rows.text("result", query.result.name()).float("seconds", query.seconds);
        rows.text("model_check", query.model_check.map(ModelValidity::name));
        rows.text("problem", query.problem.as_deref()).bool("is_shared", query.is_shared);
    }
}

/// The answer in a cell of the column `result`. Taking a word that we do not know for an error would falsify counts.
pub(crate) fn known_answer(cell: Option<&str>) -> Result<Answer> {
    let word = cell.unwrap_or_default();
    Answer::named(word).ok_or_else(|| {
        Error::Failed(format!("the store has the result `{word}`, which this release does not know"))
    })
}

/// The runs of `batch` whose solver is `wanted`. A column that the batch lacks reads as NULL.
pub(super) fn runs_of(batch: &RecordBatch, wanted: impl Fn(&str) -> bool) -> Result<Vec<Run>> {
    let schema = Table::Runs.schema();
    let columns = schema.fields().iter().map(|field| match batch.column_by_name(field.name()) {
        Some(column) => column.clone(),
        None => new_null_array(field.data_type(), batch.num_rows()),
    });
    let batch = RecordBatch::try_new(schema.clone(), columns.collect())?;
    let [id, solver, version, arguments, result, model_check, input, mode, program] =
        ["run", "solver", "version", "arguments", "result", "model_check", "input", "mode", "program"]
            .map(|name| batch.texts(name));
    (0..batch.num_rows()).try_for_each(|row| known_answer(result(row)).map(drop))?;
    let [model, model_checker, output, input_sha256, host, why_unchecked, edits, refusals] =
        TEXTS.map(|name| batch.texts(name));
    let [formula, rlimit, memory_limit, peak_memory, repetition, signal] =
        ["formula", "rlimit", "memory_limit", "peak_memory", "repetition", "signal"]
            .map(|name| batch.ints(name));
    let [seconds, time_limit, cpu_seconds, cpu_limit, query_limit, started] =
        ["seconds", "time_limit", "cpu_seconds", "cpu_limit", "query_limit", "started"]
            .map(|name| batch.floats(name));
    let [outdated, needs_refresh, starved, checks_models, is_auto] =
        ["outdated", "needs_refresh", "starved", "checks_models", "is_auto"].map(|name| batch.bools(name));
    let [correct_answers, wrong_answers, query_count] =
        ["correct_answers", "wrong_answers", "query_count"].map(|name| batch.ints(name));
    let track = batch.texts("competition_track");
    let core_size = batch.ints("core_size");
    let has_refuted_core = batch.bools("has_refuted_core");
    let imported_from = batch.texts("imported_from");
    let run = |row| {
        let (formula, solver) = (FormulaId(formula(row)?), solver(row)?);
        wanted(solver).then(|| Run {
            run: id(row).unwrap_or_default().into(),
            formula,
            solver: solver.into(),
            version: version(row).unwrap_or_default().into(),
            arguments: arguments(row).unwrap_or_default().into(),
            rlimit: rlimit(row),
            result: result(row).and_then(Answer::named).unwrap_or_default(),
            seconds: seconds(row),
            time_limit: time_limit(row),
            memory_limit: memory_limit(row),
            model_check: model_check(row).and_then(ModelValidity::named),
            cpu_seconds: cpu_seconds(row),
            peak_memory: peak_memory(row),
            repetition: repetition(row).unwrap_or_default(),
            started: started(row).unwrap_or_default(),
            host: host(row).map(String::from),
            model: model(row).map(String::from),
            model_checker: model_checker(row).map(String::from),
            output: output(row).map(String::from),
            input_sha256: input_sha256(row).map(String::from),
            outdated: outdated(row) == Some(true),
            input: input(row).and_then(Input::named),
            needs_refresh: needs_refresh(row) == Some(true),
            cpu_limit: cpu_limit(row),
            starved: starved(row) == Some(true),
            signal: signal(row),
            mode: mode(row).and_then(Mode::named).unwrap_or_default(),
            query_limit: query_limit(row),
            checks_models: checks_models(row) == Some(true),
            why_unchecked: why_unchecked(row).map(String::from),
            correct_answers: correct_answers(row),
            wrong_answers: wrong_answers(row),
            is_auto: is_auto(row) == Some(true),
            edits: edits(row).map(String::from),
            refusals: refusals(row).map(String::from),
            query_count: query_count(row),
            program: program(row).map(String::from),
            competition_track: track(row).and_then(Track::named),
            core_size: core_size(row),
            imported_from: imported_from(row).map(String::from),
            has_refuted_core: has_refuted_core(row) == Some(true),
            ..Run::default()
        })
    };
    let mut runs = Vec::with_capacity(batch.num_rows());
    runs.extend((0..batch.num_rows()).filter_map(run));
    Ok(runs)
}
