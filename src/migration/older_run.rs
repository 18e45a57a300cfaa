//! A run as the releases up to format 4 stored it, in a segment or a journal.

use std::collections::BTreeMap;

use results::{
    Answer, Answers, Build, CoreMember, Input, Instantiated, ModelValidity, Perturbation, QueryRun, Run,
    RunRow, SettingColumns, Track,
};
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::store::FormulaId;

rows::row! {
    /// What came after the first release is an `Option`.
    #[derive(Debug, Clone, Default, Deserialize)]
    #[serde(default)]
    pub(super) struct OlderRun {
        pub(super) run: String,
        pub(super) formula: FormulaId,
        pub(super) solver: String,
        pub(super) version: String,
        pub(super) arguments: String,
        pub(super) rlimit: Option<i64>,
        pub(super) result: Answer,
        pub(super) seconds: Option<f64>,
        pub(super) time_limit: Option<f64>,
        pub(super) memory_limit: Option<i64>,
        pub(super) model_check: Option<ModelValidity>,
        pub(super) cpu_seconds: Option<f64>,
        pub(super) peak_memory: Option<i64>,
        pub(super) repetition: usize,
        pub(super) started: Option<f64>,
        pub(super) host: Option<String>,
        pub(super) model: Option<String>,
        pub(super) model_checker: Option<String>,
        pub(super) output: Option<String>,
        pub(super) input_sha256: Option<String>,
        pub(super) outdated: Option<bool>,
        /// Format 2 has `earlier` for the printing of the first release.
        pub(super) input: Option<String>,
        /// The printing had lost an option, a command or attributes, or gained a logic.
        pub(super) needs_refresh: Option<bool>,
        pub(super) cpu_limit: Option<f64>,
        pub(super) starved: Option<bool>,
        pub(super) signal: Option<i64>,
        pub(super) why_unchecked: Option<String>,
        pub(super) mode: Option<String>,
        pub(super) query_limit: Option<f64>,
        pub(super) checks_models: Option<bool>,
        pub(super) correct_answers: Option<i64>,
        pub(super) wrong_answers: Option<i64>,
        pub(super) is_auto: Option<bool>,
        pub(super) edits: Option<String>,
        pub(super) refusals: Option<String>,
        pub(super) query_count: Option<usize>,
        pub(super) program: Option<String>,
        pub(super) competition_track: Option<Track>,
        pub(super) core_size: Option<i64>,
        pub(super) has_refuted_core: Option<bool>,
        pub(super) imported_from: Option<String>,
        pub(super) perturbation: Option<Perturbation>,
    }
}

/// The values of one statistic in a journal.
#[derive(Deserialize)]
#[serde(untagged)]
enum Figures {
    One(f64),
    Several(Vec<f64>),
}

/// A line of a journal. It also has what stands in tables of its own beside a segment.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Line {
    #[serde(flatten)]
    pub(super) run: OlderRun,
    pub(super) queries: Vec<QueryRun>,
    stats: BTreeMap<String, Figures>,
    cores: Vec<CoreMember>,
    profile: Vec<Instantiated>,
}

impl Line {
    pub(super) fn of(run: OlderRun) -> Line {
        Line { run, ..Line::default() }
    }

    /// Its script has so many `queries`. Before format 4, a plain run held only the first.
    pub(super) fn into_run(self, format: u32, queries: usize) -> Result<Run> {
        let old = &self.run;
        let is_local = !old.is_imported();
        let was_plain_in_older_format = is_local && format < 4 && old.mode() == "plain";
        let is_partial = old.mode() == "first" || (was_plain_in_older_format && queries > 1);
        let row = RunRow {
            run: &old.run,
            formula: old.formula,
            solver: &old.solver,
            setting: SettingColumns {
                version: &old.version,
                arguments: &old.arguments,
                rlimit: old.rlimit,
                cpu_limit: old.cpu_limit,
                query_limit: old.query_limit,
                // It was not recorded.
                reuse: false,
            },
            result: old.result,
            seconds: old.seconds,
            time_limit: old.time_limit,
            memory_limit: old.memory_limit,
            model_check: old.model_check,
            cpu_seconds: old.cpu_seconds,
            peak_memory: old.peak_memory,
            repetition: old.repetition,
            started: old.started.unwrap_or(0.0),
            host: old.host.as_deref(),
            model: old.model.as_deref(),
            model_checker: old.model_checker.as_deref(),
            output: old.output.as_deref(),
            input_sha256: old.input_sha256.as_deref(),
            outdated: old.outdated == Some(true),
            input: Some(old.input().unwrap_or(Input::Printed)),
            starved: old.starved == Some(true),
            signal: old.signal,
            why_unchecked: old.why_unchecked.as_deref(),
            mode: if is_partial { "plain" } else { old.mode() },
            checks_models: was_plain_in_older_format || old.checks_models == Some(true),
            correct_answers: old.correct_answers,
            wrong_answers: old.wrong_answers,
            is_auto: old.is_auto.unwrap_or(old.needs_refresh != Some(true)),
            edits: old.edits.as_deref(),
            refusals: old.refusals.as_deref(),
            query_count: Some(if is_partial { queries.max(2) } else { old.query_count.unwrap_or(queries) }),
            program: old.program.as_deref(),
            competition_track: old.track(),
            core_size: old.core_size,
            has_refuted_core: old.has_refuted_core == Some(true),
            imported_from: old.imported_from.as_deref(),
            perturbation: old.perturbation,
            reduction: None,
            command: None,
            is_partial,
            heat: None,
            taken_up: None,
        };
        let mut run = row.run().map_err(Error::failed)?;
        if is_partial {
            let seconds = run.seconds.unwrap_or(0.0);
            let first = QueryRun {
                query: 1,
                result: run.result,
                seconds,
                model_check: old.model_check,
                ..QueryRun::default()
            };
            run.answers = Answers::ByQuery(vec![first]);
        } else if !self.queries.is_empty() {
            run.answers = Answers::ByQuery(self.queries);
        }
        let values = |(name, figures)| match figures {
            Figures::One(value) => (name, vec![value]),
            Figures::Several(values) => (name, values),
        };
        run.evidence.statistics = self.stats.into_iter().map(values).collect();
        run.evidence.cores = self.cores;
        run.evidence.profile = self.profile;
        Ok(run)
    }
}

impl OlderRun {
    pub(super) fn is_imported(&self) -> bool {
        self.version.is_empty()
    }

    pub(super) fn mode(&self) -> &str {
        self.mode.as_deref().unwrap_or("plain")
    }

    /// `None` for a run of the first release, which always printed.
    pub(super) fn input(&self) -> Option<Input> {
        Input::named(self.input.as_deref()?)
    }

    pub(super) fn track(&self) -> Option<Track> {
        self.competition_track.or_else(|| Track::called(&self.arguments).filter(|_| self.is_imported()))
    }

    /// `None` for a built-in or an imported solver.
    pub(super) fn binary_digest(&self) -> Option<String> {
        Build(self.version.clone()).program_digest().map(String::from)
    }
}
