//! What the judge has said, as the rows of `outcomes` and `query_outcomes`.

use crate::outcome::Outcome;
use crate::queries::Judged;
use crate::{Answer, Basis, FormulaId, Input, Mode, ModelValidity, Standing, Track};

rows::row! {
    /// One row for each formula and each version and setting of a solver that ran on it, judged against the verdict.
    pub struct OutcomeRow<'a> {
        /// The formula.
        pub formula: FormulaId,
        /// The name, or `NAME@ORIGIN` for an imported run.
        pub solver: &'a str,
        /// What the binary reports, then `+` and the start of its SHA-256. Empty for an imported run.
        pub version: &'a str,
        /// The arguments, as a JSON list. For an imported run its track and configuration, if the file had them.
        pub arguments: &'a str,
        /// The deterministic limit, if there was one.
        pub rlimit: Option<i64>,
        /// This is the setting of the solver that ran last on the formula.
        pub is_current: bool,
        /// `sat`, `unsat`, `unknown`, `timeout`, `memout` or `error`.
        pub result: Answer,
        /// Wall time, or CPU time where an imported file has no other.
        pub seconds: Option<f64>,
        /// The time limit in seconds.
        pub time_limit: Option<f64>,
        /// The memory limit in MiB.
        pub memory_limit: Option<i64>,
        /// `valid`, `invalid` or `undecided`; NULL without a model.
        pub model_check: Option<ModelValidity>,
        /// How many runs this is the median of.
        pub repetitions: usize,
        /// It gave the verdict and no invalid model.
        pub correct: bool,
        /// It gave the opposite of the verdict, or an invalid model.
        pub wrong: bool,
        /// `seconds` if its standing is `correct`, else twice the time limit.
        pub par2: Option<f64>,
        /// `sat`, `unsat` or NULL.
        pub verdict: Option<Answer>,
        /// `model`, `reference`, `status`, `core`, `majority` or `single`.
        pub basis: Option<Basis>,
        /// One solver said sat and another unsat.
        pub disputed: bool,
        /// The text that the solver got: `original`, `adapted` or `printed`. NULL for an imported run.
        pub input: Option<Input>,
        /// The limit on CPU time in seconds, if there was one.
        pub cpu_limit: Option<f64>,
        /// Repeated runs said both sat and unsat, or one of them gave an invalid model.
        pub unstable: bool,
        /// It reached the wall limit with less than half of that in CPU time.
        pub starved: bool,
        /// An earlier release gave the solver a printing that had lost an option, a command or attributes, or gained a
        /// logic. It counts only under `--input printed`.
        pub needs_refresh: bool,
        /// `--input auto` takes these runs.
        pub is_auto: bool,
        /// The verdict as it would be if the file had no `:status`.
        pub verdict_without_status: Option<Answer>,
        /// Some `:status` is the opposite of what the verdict would be without it.
        pub contradicts_status: bool,
        /// `plain`, `first`, `incremental` or `separate`.
        pub mode: Mode,
        /// The limit in seconds on one query.
        pub query_limit: Option<f64>,
        /// How many queries are correct; NULL for a plain run of one query.
        pub correct_queries: Option<i64>,
        /// How many are wrong.
        pub wrong_queries: Option<i64>,
        /// User and system time.
        pub cpu_seconds: Option<f64>,
        /// The wall time of the quickest repetition.
        pub least_seconds: Option<f64>,
        /// That of the slowest.
        pub most_seconds: Option<f64>,
        /// This is the setting of the solver that ran last on the formula with this input.
        pub is_latest_of_input: bool,
        /// `correct`, `wrong`, `disputed` or `unsolved`. An answer after the time limit is `unsolved`.
        pub standing: Standing,
        /// How many queries the script has, unless `correct_queries` is NULL or that is not known.
        pub queries: Option<i64>,
        /// `unsat core` or `model validation` for a run that is imported from such a track.
        pub competition_track: Option<Track>,
        /// How many assertions its core has.
        pub core_size: Option<i64>,
        /// The assertions of the file less those of the core; NULL if either number is not known.
        pub reduction: Option<i64>,
        /// Its wall time is not known, and `seconds` is its CPU time.
        pub has_only_cpu_time: bool,
    }
}

rows::row! {
    /// One row for each query that a row of `outcomes` reached, with the setting of that row.
    pub struct QueryOutcomeRow<'a> {
        /// The formula.
        pub formula: FormulaId,
        /// Which query, from 1.
        pub query: i64,
        /// The solver.
        pub solver: &'a str,
        /// `plain`, `incremental` or `separate`.
        pub mode: Mode,
        /// `sat`, `unsat`, `unknown`, `timeout`, `memout` or `error`.
        pub result: Answer,
        /// Wall time.
        pub seconds: f64,
        /// It gave the query's verdict and no invalid model.
        pub correct: bool,
        /// It gave the opposite of that verdict, or an invalid model.
        pub wrong: bool,
        /// `valid`, `invalid` or `undecided`; NULL without a model.
        pub model_check: Option<ModelValidity>,
        /// `sat`, `unsat` or NULL.
        pub verdict: Option<Answer>,
        /// `model`, `reference`, `status`, `core`, `majority` or `single`.
        pub basis: Option<Basis>,
        /// A separate run has found an earlier query of the file to be the same problem.
        pub is_repeated: bool,
        /// As in `outcomes`.
        pub version: &'a str,
        /// As in `outcomes`.
        pub arguments: &'a str,
        /// As in `outcomes`.
        pub rlimit: Option<i64>,
        /// As in `outcomes`.
        pub cpu_limit: Option<f64>,
        /// As in `outcomes`.
        pub query_limit: Option<f64>,
        /// As in `outcomes`.
        pub input: Option<Input>,
        /// As in `outcomes`.
        pub is_auto: bool,
        /// As in `outcomes`.
        pub is_current: bool,
        /// As in `outcomes`.
        pub is_latest_of_input: bool,
        /// `correct`, `wrong`, `disputed` or `unsolved`.
        pub standing: Standing,
        /// The wall time of this query and of all before it.
        pub elapsed: f64,
    }
}

impl<'a> Outcome<'a> {
    pub fn row(&self) -> OutcomeRow<'a> {
        let Outcome { median: run, testimony, verdict, standing, .. } = *self;
        OutcomeRow {
            formula: run.formula,
            solver: &run.solver,
            version: &run.version,
            arguments: &run.arguments,
            rlimit: run.rlimit,
            is_current: self.is_current,
            result: testimony.answer,
            seconds: self.seconds,
            time_limit: run.time_limit,
            memory_limit: run.memory_limit,
            model_check: testimony.model_check,
            repetitions: self.runs.len(),
            correct: standing == Standing::Correct,
            wrong: standing == Standing::Wrong,
            par2: self.par2(),
            verdict: verdict.answer,
            basis: verdict.basis,
            disputed: verdict.is_disputed,
            input: run.input,
            cpu_limit: run.cpu_limit,
            unstable: testimony.is_unstable,
            starved: run.starved,
            needs_refresh: run.needs_refresh,
            is_auto: self.is_auto,
            verdict_without_status: verdict.without_status,
            contradicts_status: verdict.contradicts_status,
            mode: run.mode,
            query_limit: run.query_limit,
            correct_queries: self.correct_queries,
            wrong_queries: self.wrong_queries,
            cpu_seconds: self.cpu_seconds,
            least_seconds: self.least_seconds,
            most_seconds: self.most_seconds,
            is_latest_of_input: self.is_latest_of_input,
            standing: self.standing_in_time(),
            queries: self.queries,
            competition_track: run.competition_track,
            core_size: run.core_size,
            reduction: self.reduction,
            has_only_cpu_time: run.seconds.is_none() && run.cpu_seconds.is_some(),
        }
    }
}

impl<'a> Judged<'a> {
    pub fn query_rows(&self) -> impl Iterator<Item = QueryOutcomeRow<'a>> {
        self.queries.iter().map(|query| {
            let whole = &self.outcomes[query.outcome];
            let run = whole.median;
            QueryOutcomeRow {
                formula: run.formula,
                query: query.query,
                solver: &run.solver,
                mode: run.mode,
                result: query.testimony.answer,
                seconds: query.seconds,
                correct: query.standing == Standing::Correct,
                wrong: query.standing == Standing::Wrong,
                model_check: query.testimony.model_check,
                verdict: query.verdict.answer,
                basis: query.verdict.basis,
                is_repeated: query.is_repeated,
                version: &run.version,
                arguments: &run.arguments,
                rlimit: run.rlimit,
                cpu_limit: run.cpu_limit,
                query_limit: run.query_limit,
                input: run.input,
                is_auto: whole.is_auto,
                is_current: whole.is_current,
                is_latest_of_input: whole.is_latest_of_input,
                standing: query.standing,
                elapsed: query.elapsed,
            }
        })
    }
}
