//! The runs on an instance, each with how it was judged and the command that repeats it.

use results::{Answer, Input, Judgement, OutcomeRow, Purpose, Run, Setting, Standing, State};

use crate::Database;
use crate::qlang::quoted;
use crate::response::html::{Block, Item, Section};
use crate::serve::filter::{self, MODES};
use crate::serve::message::Request;
use crate::serve::pages::duration;
use crate::store::BuildRow;
use wording::size_in_words;

/// Of a model or an output, at most this many characters are shown.
const LONGEST_TEXT: usize = 20_000;

/// Why `run` itself is wrong. Another run of its setting may be so while it is not.
fn fault(run: &Run, outcome: &OutcomeRow) -> Option<String> {
    let is_to_blame =
        run.has_invalid_model() || run.result.is_decided() && outcome.verdict != Some(run.result);
    match (outcome.worth.reason?, outcome.wrong_queries) {
        _ if !outcome.worth.wrong || !run.counts() => None,
        (reason, Some(count)) => Some(format!("{reason}, on {}", wording::counted(count, "query"))),
        (reason, None) => (outcome.repetitions == 1 || is_to_blame).then(|| reason.into()),
    }
}

fn forced_input(run: &Run) -> Option<Input> {
    run.origin.input().filter(|_| !run.origin.is_auto())
}

/// The flags that define the solver of `run` as it was then, whatever `conf.yml` says now.
fn definition(run: &Run) -> Option<Vec<String>> {
    let mut words = shlex::split(run.local()?.command.as_ref()?)?;
    let (base, options) = runner::options_in_name(&run.solver);
    words.truncate(words.len().checked_sub(options.len())?);
    let command = shlex::try_join(words.iter().map(String::as_str)).ok()?;
    let settings = options.iter().flat_map(|(option, value)| ["--set".into(), format!("{option}={value}")]);
    Some(["--solver".into(), format!("{base}={command}")].into_iter().chain(settings).collect())
}

/// It names the version, so that it fails once another is installed.
fn command_line(database: &Database, request: &Request, name: &str, run: &Run, setting: &Setting) -> String {
    let solver = format!("{}@{}", run.solver, setting.build.0);
    let place = quoted(name);
    let mut words: Vec<String> =
        match MODES.iter().find(|(mode, ..)| *mode == run.purpose.name()).and_then(|(.., flag)| *flag) {
            None if setting.query_limit.is_none() && !setting.feeding.reuses_process => {
                ["smtsolver", &solver, name].map(String::from).into()
            }
            flag => ["solve", "--rerun", "--solvers", &solver, "--from", &place]
                .into_iter()
                .chain(flag)
                .map(String::from)
                .collect(),
        };
    words.extend(definition(run).filter(|_| request.is_local).into_iter().flatten());
    let flags = [
        ("--timeout", run.time_limit.map(|seconds| seconds.to_string())),
        ("--cpu-timeout", setting.cpu_limit.map(|seconds| seconds.to_string())),
        ("--query-timeout", setting.query_limit.map(|seconds| seconds.to_string())),
        ("--memory", run.memory_limit.map(|mebibytes| mebibytes.to_string())),
        ("--rlimit", setting.rlimit.map(|limit| limit.to_string())),
        (
            "--input",
            forced_input(run).filter(|&input| input != Input::Adapted).map(|input| input.to_string()),
        ),
    ];
    words.extend(flags.into_iter().filter_map(|(flag, value)| Some([flag.into(), value?])).flatten());
    words.extend(setting.feeding.reuses_process.then(|| "--reuse".into()));
    filter::command(database, request, words.iter().map(String::as_str))
}

fn summary(solver: &str, run: &Run, outcome: Option<&OutcomeRow>) -> Vec<Item> {
    let fault = outcome.and_then(|outcome| fault(run, outcome));
    let is_disputed = outcome.is_some_and(|outcome| outcome.worth.standing == Standing::Disputed);
    let class = match run.result {
        _ if fault.is_some() => "bad",
        Answer::Sat | Answer::Unsat if !is_disputed => "good",
        _ => "faint",
    };
    let mut items = vec![Item::text(solver), Item::text(run.result.name()).of_class(class)];
    items.extend(run.time().map(|seconds| Item::text(duration(seconds))));
    items.extend(fault.map(|why| Item::text(format!("wrong: {why}")).of_class("chip bad")));
    let marks = [
        (run.purpose != Purpose::PLAIN).then(|| run.purpose.to_string()),
        forced_input(run).map(|input| format!("{input} input")),
        run.origin.columns().reuse.then(|| "reused process".into()),
        outcome.filter(|outcome| outcome.worth.reason == Judgement::Late.reason()).map(|_| "late".into()),
        run.is_partial().then(|| "first query only".into()),
        run.evidence.models.check.map(|check| format!("model {check}")),
        is_disputed.then(|| "disputed".into()),
        (run.state == State::Outdated).then(|| "outdated".into()),
        run.has_starved().then(|| "starved".into()),
    ];
    items.extend(marks.into_iter().flatten().map(|mark| Item::text(mark).of_class("chip")));
    items
}

/// The line that stands for `run`, and what opens below it.
pub(super) fn shown(
    database: &Database,
    request: &Request,
    name: &str,
    run: &Run,
    outcomes: &[OutcomeRow],
    builds: &[BuildRow],
) -> (Vec<Item>, Section) {
    let local = run.local();
    let models = &run.evidence.models;
    let version = run.origin.columns().version;
    let builds = Vec::from_iter(builds.iter().filter(|build| build.solver == run.solver));
    let is_latest_build = builds.last().is_none_or(|build| build.version == version);
    let solver = match builds.iter().find(|build| build.version == version) {
        Some(build) if builds.len() > 1 => &build.build,
        _ => &run.solver,
    };
    let settings = [
        ("version", Some(version.into())),
        ("arguments", Some(run.origin.columns().arguments.into())),
        ("command", local.and_then(|local| local.command.clone())),
        ("time limit", run.time_limit.map(duration)),
        ("CPU time", run.cpu_seconds.map(duration)),
        ("memory", run.peak_memory.map(size_in_words)),
        ("input", run.origin.input().map(|input| input.to_string())),
        ("edits", local.and_then(|local| local.edits.clone())),
        ("signal", local.and_then(|local| local.signal).map(|signal| signal.to_string())),
        ("model checked by", models.checker.clone()),
        ("model unchecked:", models.why_unchecked.clone()),
    ];
    let setting = |(label, value): (&str, Option<String>)| {
        Some(Item::text(format!("{label} {}", value.filter(|value| !value.is_empty())?)).of_class("chip"))
    };
    let mut blocks = vec![Block::Paragraph(settings.into_iter().filter_map(setting).collect())];
    let repeatable = run.setting().filter(|_| is_latest_build);
    blocks.extend(
        (local.is_some() && !is_latest_build)
            .then(|| Block::words("This run is of an earlier build, so no command repeats it.")),
    );
    let texts = [
        (
            "To repeat it, which adds a run to the store:",
            repeatable.map(|setting| command_line(database, request, name, run, setting)),
        ),
        ("Refused settings:", local.and_then(|local| local.refusals.clone())),
        ("Model:", models.text.clone()),
        ("Output:", run.output().map(String::from)),
    ];
    for (label, text) in texts {
        blocks.extend(
            text.iter()
                .filter(|text| !text.is_empty())
                .flat_map(|text| [Block::words(label), Block::Code(plot::shortened(text, LONGEST_TEXT))]),
        );
    }
    (summary(solver, run, outcomes.iter().find(|outcome| outcome.owner.has(run))), Section::new("", blocks))
}
