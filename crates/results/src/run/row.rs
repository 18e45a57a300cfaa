//! A run as a row of the table `runs`, and back. No other code converts a run.

use rows::{CellError, Misfit};

use crate::{
    Answer, Answers, Evidence, FormulaId, Imported, Input, InputChoice, Local, ModelValidity, Models, Origin,
    Perturbation, Purpose, Run, ScoredCore, Setting, SettingColumns, State, Track,
};

/// The word in the column `mode` for a separate run that had not ended.
const CHECKPOINT: &str = "checkpoint";

rows::row! {
    /// One row for each run of a solver, started here or imported.
    pub struct RunRow<'a> {
        /// A unique id.
        pub run: &'a str,
        /// The formula.
        pub formula: FormulaId,
        /// The name, or `NAME@ORIGIN` for an imported run.
        pub solver: &'a str,
        pub setting: SettingColumns<'a>,
        /// `sat`, `unsat`, `unknown`, `timeout`, `memout` or `error`.
        pub result: Answer,
        /// Wall time.
        pub seconds: Option<f64>,
        /// The time limit in seconds.
        pub time_limit: Option<f64>,
        /// The memory limit in MiB.
        pub memory_limit: Option<i64>,
        /// `valid`, `invalid` or `undecided`; NULL without a model.
        pub model_check: Option<ModelValidity>,
        /// User and system time.
        pub cpu_seconds: Option<f64>,
        /// Largest resident size in bytes.
        pub peak_memory: Option<i64>,
        /// Counts the runs of this solver on this formula with these settings, from 1.
        pub repetition: usize,
        /// Seconds since 1970.
        pub started: f64,
        /// The machine.
        pub host: Option<&'a str>,
        /// The reply to `get-model`.
        pub model: Option<&'a str>,
        /// `evaluator`, or the second solver that checked the model.
        pub model_checker: Option<&'a str>,
        /// The last 4 KiB of standard output without the model, and of standard error.
        pub output: Option<&'a str>,
        /// SHA-256 of the text that the solver got.
        pub input_sha256: Option<&'a str>,
        /// The run no longer counts: the file now means something else, or a fault of an earlier release has touched it.
        pub outdated: bool,
        /// The text that the solver got: `original`, `adapted` or `printed`. NULL for an imported run.
        pub input: Option<Input>,
        /// It reached the wall limit with less than half of that in CPU time.
        pub starved: bool,
        /// The signal of which the solver died, even after it had answered.
        pub signal: Option<i64>,
        /// Why the model of a sat answer could not be checked.
        pub why_unchecked: Option<&'a str>,
        /// `plain` for the whole script at once; `incremental` or `separate` for one query after the other; `checkpoint`
        /// for answers of a separate run that had not ended.
        pub mode: &'a str,
        /// A model was asked for each sat answer.
        pub checks_models: bool,
        /// How many queries an imported incremental run answered rightly.
        pub correct_answers: Option<i64>,
        /// How many it answered wrongly, or 1 where the file only says that some were.
        pub wrong_answers: Option<i64>,
        /// `--input auto` takes this run.
        pub is_auto: bool,
        /// The forms that were rewritten for this solver, with `; ` between them.
        pub edits: Option<&'a str>,
        /// The options and other settings that the solver refused, one a line with its message.
        pub refusals: Option<&'a str>,
        /// How many queries the script has.
        pub query_count: Option<usize>,
        /// What the solver calls itself, such as `z3`.
        pub program: Option<&'a str>,
        /// `unsat core` or `model validation` for a run that is imported from such a track.
        pub competition_track: Option<Track>,
        /// How many assertions the core of an imported run has.
        pub core_size: Option<i64>,
        /// The competition has found that core satisfiable.
        pub has_refuted_core: bool,
        /// The file that an imported run came from.
        pub imported_from: Option<&'a str>,
        /// `shuffle`, `rename`, `reseed` or `none` for a trial. Its `repetition` is its number and its seed.
        pub perturbation: Option<Perturbation>,
        /// How many assertions the core of an imported run leaves out, if its file says so.
        pub reduction: Option<i64>,
        /// The program and its own arguments, as a shell takes them.
        pub command: Option<&'a str>,
        /// The solver got only the first query of its script. Such a run is no result for the script.
        pub is_partial: bool,
        /// Runs with the same number were done one right after the other, in random order.
        pub heat: Option<i64>,
        /// When `solve` last went back to its setting, after another had run. In seconds since 1970.
        pub taken_up: Option<f64>,
    }
}

impl Run {
    #[inline]
    pub fn row(&self) -> RunRow<'_> {
        let local = self.local();
        let imported = self.imported();
        let Evidence { models, scored_core, statistics: _, cores: _, profile: _ } = &self.evidence;
        let counts = match self.answers {
            Answers::Counted { correct, wrong } => Some((correct, wrong)),
            Answers::One | Answers::ByQuery(_) => None,
        };
        RunRow {
            run: &self.id,
            formula: self.formula,
            solver: &self.solver,
            setting: self.origin.columns(),
            result: self.result,
            seconds: self.seconds,
            time_limit: self.time_limit,
            memory_limit: self.memory_limit,
            model_check: models.check,
            cpu_seconds: self.cpu_seconds,
            peak_memory: self.peak_memory,
            repetition: self.repetition,
            started: self.started,
            host: local.and_then(|local| local.host.as_deref()),
            model: models.text.as_deref(),
            model_checker: models.checker.as_deref(),
            output: self.output(),
            input_sha256: local.and_then(|local| local.input_sha256.as_deref()),
            outdated: self.state == State::Outdated,
            input: self.origin.input(),
            starved: self.has_starved(),
            signal: local.and_then(|local| local.signal),
            why_unchecked: models.why_unchecked.as_deref(),
            mode: if self.state == State::Checkpoint { CHECKPOINT } else { self.purpose.name() },
            checks_models: models.were_asked_for,
            correct_answers: counts.map(|(correct, _)| correct),
            wrong_answers: counts.map(|(_, wrong)| wrong),
            is_auto: self.origin.is_auto(),
            edits: local.and_then(|local| local.edits.as_deref()),
            refusals: local.and_then(|local| local.refusals.as_deref()),
            query_count: local.map(|local| local.query_count),
            program: local.and_then(|local| local.program.as_deref()),
            competition_track: imported.and_then(|imported| imported.track),
            core_size: scored_core.size,
            has_refuted_core: scored_core.is_refuted,
            imported_from: imported.and_then(|imported| imported.file.as_deref()),
            perturbation: local.and_then(|local| local.perturbation),
            reduction: scored_core.reduction,
            command: local.and_then(|local| local.command.as_deref()),
            is_partial: self.is_partial(),
            heat: local.and_then(|local| local.heat),
            taken_up: local.and_then(|local| local.taken_up),
        }
    }
}

impl RunRow<'_> {
    /// The run, without the queries and the evidence that stand in other tables.
    #[inline]
    pub fn run(&self) -> Result<Run, CellError> {
        let (purpose, state) = match Purpose::named(self.mode) {
            Some(purpose) => (purpose, State::Finished),
            None if self.mode == CHECKPOINT => (Purpose::SEPARATE, State::Checkpoint),
            None => return Err(CellError { column: "mode", misfit: Misfit::UnknownWord(self.mode.into()) }),
        };
        let origin = self.origin()?;
        let answers = match (&origin, self.correct_answers.zip(self.wrong_answers)) {
            (Origin::Local(local), _) if purpose.lists_queries(local.query_count) => {
                Answers::ByQuery(Vec::new())
            }
            (_, Some((correct, wrong))) => Answers::Counted { correct, wrong },
            (_, None) => Answers::One,
        };
        let models = Models {
            were_asked_for: self.checks_models,
            check: self.model_check,
            text: self.model.map(String::from),
            checker: self.model_checker.map(String::from),
            why_unchecked: self.why_unchecked.map(String::from),
        };
        let scored_core =
            ScoredCore { size: self.core_size, reduction: self.reduction, is_refuted: self.has_refuted_core };
        Ok(Run {
            id: self.run.into(),
            formula: self.formula,
            solver: self.solver.into(),
            origin,
            purpose,
            state: if self.outdated { State::Outdated } else { state },
            repetition: self.repetition,
            started: self.started,
            time_limit: self.time_limit,
            memory_limit: self.memory_limit,
            result: self.result,
            answers,
            seconds: self.seconds,
            cpu_seconds: self.cpu_seconds,
            peak_memory: self.peak_memory,
            evidence: Evidence { models, scored_core, ..Evidence::default() },
        })
    }

    #[inline]
    fn origin(&self) -> Result<Origin, CellError> {
        if self.setting.version.is_empty() {
            return Ok(Origin::Imported(Imported {
                variant: self.setting.arguments.into(),
                cpu_limit: self.setting.cpu_limit,
                track: self.competition_track,
                file: self.imported_from.map(String::from),
            }));
        }
        let null = |column| CellError { column, misfit: Misfit::Null };
        let input = self.input.ok_or(null("input"))?;
        let choice = if self.is_auto { InputChoice::Auto } else { InputChoice::Forced(input) };
        Ok(Origin::Local(Box::new(Local {
            setting: Setting::of_columns(self.setting, choice),
            program: self.program.map(String::from),
            command: self.command.map(String::from),
            host: self.host.map(String::from),
            input,
            input_sha256: self.input_sha256.map(String::from),
            edits: self.edits.map(String::from),
            perturbation: self.perturbation,
            query_count: self.query_count.ok_or(null("query_count"))?,
            is_partial: self.is_partial,
            refusals: self.refusals.map(String::from),
            output: self.output.map(String::from),
            signal: self.signal,
            has_starved: self.starved,
            heat: self.heat,
            taken_up: self.taken_up,
        })))
    }
}
