//! What the judge has said, as the rows of `outcomes` and `query_outcomes`.

use std::collections::BTreeMap;

use crate::{
    Answer, Basis, Coverage, Cutoff, FormulaId, InTime, Input, Judged, Judgement, ModelValidity, Outcome,
    Purpose, Repetitions, Run, SettingColumns, Standing, Track, Unlimited,
};

rows::row! {
    /// A judgement as SQL asks for it.
    pub struct Worth<'a> {
        /// `correct`, `wrong`, `disputed` or `unsolved`. An answer after the time limit is `unsolved`.
        pub standing: Standing,
        /// Why the standing is not `correct`, such as `invalid model`, `timeout` or `late`.
        pub reason: Option<&'a str>,
        /// The standing is `correct`.
        pub correct: bool,
        /// The standing is `wrong`.
        pub wrong: bool,
    }
}

impl Judgement {
    #[inline]
    pub fn worth(self) -> Worth<'static> {
        let standing = self.standing();
        Worth {
            standing,
            reason: self.reason(),
            correct: standing == Standing::Correct,
            wrong: standing == Standing::Wrong,
        }
    }
}

rows::row! {
    /// The columns by which a query finds the rows of the solver that it names.
    pub struct Owner<'a> {
        /// The name, or `NAME@ORIGIN` for an imported run.
        pub solver: &'a str,
        pub setting: SettingColumns<'a>,
        /// `plain`, `incremental` or `separate`.
        pub mode: Purpose,
        /// The text that the solver got: `original`, `adapted` or `printed`. NULL for an imported run.
        pub input: Option<Input>,
        /// `--input auto` takes these runs.
        pub is_auto: bool,
        /// This is the setting of the solver that ran last on the formula, without `--input` and `--reuse` if there is
        /// such a one.
        pub is_current: bool,
        /// It ran last of those that `--input auto` takes and that have the same `reuse`.
        pub is_latest_auto: bool,
        /// It ran last of those with the same `input` and `reuse`.
        pub is_latest_of_input: bool,
    }
}

rows::row! {
    /// One row for each formula and each version and setting of a solver that ran on it, judged against the verdict.
    pub struct OutcomeRow<'a> {
        /// The formula.
        pub formula: FormulaId,
        pub owner: Owner<'a>,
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
        pub worth: Worth<'a>,
        /// `correct`, or else the `reason` as it would be without a time limit.
        pub judgement: Judgement,
        /// `seconds` if its standing is `correct`, else twice the time limit. Under `cpu_limit` both are of CPU time.
        pub par2: Option<f64>,
        /// `sat`, `unsat` or NULL.
        pub verdict: Option<Answer>,
        /// `model`, `reference`, `status`, `core`, `majority` or `single`.
        pub basis: Option<Basis>,
        /// One solver said sat and another unsat.
        pub disputed: bool,
        /// Repeated runs said both sat and unsat, or one of them gave an invalid model.
        pub unstable: bool,
        /// It reached the wall limit with less than half of that in CPU time.
        pub starved: bool,
        /// The verdict as it would be if the file had no `:status`.
        pub verdict_without_status: Option<Answer>,
        /// Some `:status` is the opposite of what the verdict would be without it.
        pub contradicts_status: bool,
        /// `one answer` for a plain run of one query, `by query` where each answer is in `query_outcomes`, and `counted`
        /// where a competition has kept only their number.
        pub coverage: Coverage,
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
        pub owner: Owner<'a>,
        /// `sat`, `unsat`, `unknown`, `timeout`, `memout` or `error`.
        pub result: Answer,
        /// Wall time.
        pub seconds: f64,
        pub worth: Worth<'a>,
        /// `valid`, `invalid` or `undecided`; NULL without a model.
        pub model_check: Option<ModelValidity>,
        /// `sat`, `unsat` or NULL.
        pub verdict: Option<Answer>,
        /// `model`, `reference`, `status`, `core`, `majority` or `single`.
        pub basis: Option<Basis>,
        /// A separate run has found an earlier query of the file to be the same problem.
        pub is_repeated: bool,
        /// The wall time of this query and of all before it.
        pub elapsed: f64,
    }
}

impl Owner<'_> {
    /// Whether `run` is one of the runs of its row.
    pub fn has(&self, run: &Run) -> bool {
        self.solver == run.solver
            && self.mode == run.purpose
            && self.setting == run.origin.columns()
            && self.input == run.origin.input()
    }
}

impl<'a> Repetitions<'a> {
    #[inline]
    fn owner(&self) -> Owner<'a> {
        let run = self.median();
        Owner {
            solver: &run.solver,
            setting: run.origin.columns(),
            mode: run.purpose,
            input: run.origin.input(),
            is_auto: self.is_auto,
            is_current: self.is_current,
            is_latest_auto: self.is_latest_auto,
            is_latest_of_input: self.is_latest_of_input,
        }
    }
}

impl<'a> Outcome<'a> {
    #[inline]
    pub fn unlimited(&self) -> Unlimited {
        let run = self.repetitions.median();
        let is_of_script = run.coverage().is_of_script();
        Unlimited {
            result: self.result,
            judgement: self.judgement,
            coverage: run.coverage(),
            seconds: self.repetitions.seconds(),
            cpu_seconds: self.repetitions.middle(|run| run.cpu_seconds),
            time_limit: run.time_limit,
            cpu_limit: run.origin.columns().cpu_limit,
            correct_queries: is_of_script.then_some(self.correct_queries),
            wrong_queries: is_of_script.then_some(self.wrong_queries),
        }
    }

    /// Its standing and its PAR-2 are those under the limit of its own runs. An imported answer may have come later.
    pub fn row(&self) -> OutcomeRow<'a> {
        let Outcome { repetitions, verdict, .. } = self;
        let run = repetitions.median();
        let unlimited = self.unlimited();
        let limited = unlimited.under(Cutoff::default(), InTime::default());
        OutcomeRow {
            formula: run.formula,
            owner: repetitions.owner(),
            result: self.result,
            seconds: unlimited.seconds,
            time_limit: run.time_limit,
            memory_limit: run.memory_limit,
            model_check: repetitions.model_check,
            repetitions: repetitions.runs.len(),
            worth: limited.map_or(self.judgement, |limited| limited.judgement).worth(),
            judgement: self.judgement,
            par2: limited.and_then(|limited| limited.par2()),
            verdict: verdict.answer,
            basis: verdict.basis,
            disputed: verdict.is_disputed,
            unstable: self.is_unstable,
            starved: run.has_starved(),
            verdict_without_status: verdict.without_status,
            contradicts_status: verdict.contradicts_status,
            coverage: unlimited.coverage,
            correct_queries: unlimited.correct_queries,
            wrong_queries: unlimited.wrong_queries,
            cpu_seconds: unlimited.cpu_seconds,
            least_seconds: repetitions.runs[0].time(),
            most_seconds: repetitions.runs.iter().filter_map(|run| run.time()).reduce(f64::max),
            queries: self.queries.filter(|_| unlimited.coverage.is_of_script()),
            competition_track: run.imported().and_then(|imported| imported.track),
            core_size: run.evidence.scored_core.size,
            reduction: self.reduction,
            has_only_cpu_time: run.seconds.is_none() && run.cpu_seconds.is_some(),
        }
    }
}

impl<'a> Judged<'a> {
    /// The row of a plain run of one query would only repeat its row of `outcomes`, and is left out.
    pub fn query_rows(&self) -> impl Iterator<Item = QueryOutcomeRow<'a>> {
        let mut elapsed: BTreeMap<usize, f64> = BTreeMap::new();
        let of_scripts = self.queries.iter().filter(|answer| self.outcomes[answer.outcome].is_of_script());
        of_scripts.map(move |answer| {
            let repetitions = &self.outcomes[answer.outcome].repetitions;
            let verdict = self.verdicts[answer.position];
            let elapsed = elapsed.entry(answer.outcome).or_default();
            *elapsed += answer.seconds;
            QueryOutcomeRow {
                formula: repetitions.median().formula,
                query: answer.position as i64 + 1,
                owner: repetitions.owner(),
                result: answer.testimony.answer,
                seconds: answer.seconds,
                worth: answer.judgement.worth(),
                model_check: answer.testimony.model_check,
                verdict: verdict.answer,
                basis: verdict.basis,
                is_repeated: answer.is_repeated,
                elapsed: *elapsed,
            }
        })
    }
}
