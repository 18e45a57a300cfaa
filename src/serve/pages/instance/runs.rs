//! The runs on an instance, each with how it was judged and the command that repeats it.

use results::{Answer, Input, Mode, OutcomeRow, Run, Standing};

use crate::Database;
use crate::qlang::quoted;
use crate::response::html::{Block, Item, Section};
use crate::serve::filter::{self, MODES};
use crate::serve::message::Request;
use crate::serve::pages::{duration, size};
use crate::store::Build;

/// Of a model or an output, at most this many characters are shown.
const LONGEST_TEXT: usize = 20_000;

fn is_of(run: &Run, outcome: &OutcomeRow) -> bool {
    (outcome.solver, outcome.version, outcome.arguments) == (&run.solver, &run.version, &run.arguments)
        && (outcome.mode, outcome.input, outcome.rlimit) == (run.mode, run.input, run.rlimit)
        && (outcome.cpu_limit, outcome.query_limit) == (run.cpu_limit, run.query_limit)
}

/// Why `run` itself is wrong. Another run of its setting may be so while it is not.
fn fault(run: &Run, outcome: &OutcomeRow) -> Option<String> {
    match outcome.verdict {
        _ if !outcome.wrong || run.outdated => None,
        _ if run.has_invalid_model() => Some("its model is invalid".into()),
        _ if run.has_refuted_core => Some("its core is satisfiable".into()),
        _ if let Some(count) = outcome.wrong_queries => {
            Some(format!("on {}", wording::counted(count, "query")))
        }
        _ if !run.result.is_decided() => None,
        Some(verdict) => (verdict != run.result).then(|| format!("the verdict is {verdict}")),
        None if outcome.unstable => Some("another of its runs says the opposite".into()),
        None => Some("no file of its track has this answer".into()),
    }
}

/// It names the version, so that it fails once another is installed.
fn command_line(database: &Database, request: &Request, name: &str, run: &Run) -> String {
    let solver = format!("{}@{}", run.solver, run.version);
    let place = quoted(name);
    let mut words: Vec<String> =
        match MODES.iter().find(|(mode, ..)| *mode == run.mode.name()).and_then(|(.., flag)| *flag) {
            None if run.query_limit.is_none() => ["smtsolver", &solver, name].map(String::from).into(),
            flag => ["solve", "--rerun", "--solvers", &solver, "--from", &place]
                .into_iter()
                .chain(flag)
                .map(String::from)
                .collect(),
        };
    let flags = [
        ("--timeout", run.time_limit.map(|seconds| seconds.to_string())),
        ("--cpu-timeout", run.cpu_limit.map(|seconds| seconds.to_string())),
        ("--query-timeout", run.query_limit.map(|seconds| seconds.to_string())),
        ("--memory", run.memory_limit.map(|mebibytes| mebibytes.to_string())),
        ("--rlimit", run.rlimit.map(|limit| limit.to_string())),
        (
            "--input",
            run.input.filter(|&input| !run.is_auto && input != Input::Adapted).map(|input| input.to_string()),
        ),
    ];
    words.extend(flags.into_iter().filter_map(|(flag, value)| Some([flag.into(), value?])).flatten());
    filter::command(database, request, words.iter().map(String::as_str))
}

fn summary(solver: &str, run: &Run, outcome: Option<&OutcomeRow>) -> Vec<Item> {
    let fault = outcome.and_then(|outcome| fault(run, outcome));
    let is_disputed = outcome.is_some_and(|outcome| outcome.standing == Standing::Disputed);
    let class = match run.result {
        _ if fault.is_some() => "bad",
        Answer::Sat | Answer::Unsat if !is_disputed => "good",
        _ => "faint",
    };
    let mut items = vec![Item::text(solver), Item::text(run.result.name()).of_class(class)];
    items.extend(run.time().map(|seconds| Item::text(duration(seconds))));
    items.extend(fault.map(|why| Item::text(format!("wrong: {why}")).of_class("chip bad")));
    let marks = [
        (run.mode != Mode::Plain).then(|| run.mode.to_string()),
        run.input.filter(|_| !run.is_auto).map(|input| format!("{input} input")),
        run.model_check.map(|check| format!("model {check}")),
        is_disputed.then(|| "disputed".into()),
        run.outdated.then(|| "outdated".into()),
        run.starved.then(|| "starved".into()),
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
    builds: &[Build],
) -> (Vec<Item>, Section) {
    let builds = Vec::from_iter(builds.iter().filter(|build| build.solver == run.solver));
    let is_latest_build = builds.last().is_none_or(|build| build.version == run.version);
    let solver = match builds.iter().find(|build| build.version == run.version) {
        Some(build) if builds.len() > 1 => &build.build,
        _ => &run.solver,
    };
    let settings = [
        ("version", Some(run.version.clone())),
        ("arguments", Some(run.arguments.clone())),
        ("time limit", run.time_limit.map(duration)),
        ("CPU time", run.cpu_seconds.map(duration)),
        ("memory", run.peak_memory.map(size)),
        ("input", run.input.map(|input| input.to_string())),
        ("edits", run.edits.clone()),
        ("signal", run.signal.map(|signal| signal.to_string())),
        ("model checked by", run.model_checker.clone()),
        ("model unchecked:", run.why_unchecked.clone()),
    ];
    let setting = |(label, value): (&str, Option<String>)| {
        Some(Item::text(format!("{label} {}", value.filter(|value| !value.is_empty())?)).of_class("chip"))
    };
    let mut blocks = vec![Block::Paragraph(settings.into_iter().filter_map(setting).collect())];
    let can_repeat = !run.is_imported() && is_latest_build;
    blocks.extend(
        (!run.is_imported() && !can_repeat)
            .then(|| Block::words("This run is of an earlier build, so no command repeats it.")),
    );
    let texts = [
        ("To repeat it:", can_repeat.then(|| command_line(database, request, name, run))),
        ("Refused settings:", run.refusals.clone()),
        ("Model:", run.model.clone()),
        ("Output:", run.output.clone()),
    ];
    for (label, text) in texts {
        blocks.extend(
            text.iter()
                .filter(|text| !text.is_empty())
                .flat_map(|text| [Block::words(label), Block::Code(plot::shortened(text, LONGEST_TEXT))]),
        );
    }
    (summary(solver, run, outcomes.iter().find(|outcome| is_of(run, outcome))), Section::new("", blocks))
}
