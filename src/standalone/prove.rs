//! Proves and runs string programs. It needs no store.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use supercompiler::{Budget, Ending, Program, Stop, Unrolling, Verdict, literal, read_literal};
use wording::counted;

use crate::error::{Error, Result};
use crate::extract::{Output, draw_configurations};
use crate::response::Response;
use crate::store::batch_of;
use crate::workspace::{Workspace, check_time_limit};

const SECONDS: f64 = 30.0;
const MEBIBYTES: usize = 1024;
const STEPS_OF_A_RUN: usize = 1_000_000;
const STEPS_OF_BENCHMARKS: usize = 10;
const MOST_STEPS_OF_BENCHMARKS: usize = 500;

/// How to prove or run a program. Start from `default()` and set the fields that you need.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ProveOptions {
    /// In seconds; 30 without it.
    pub timeout: Option<f64>,
    /// The file for the residual program.
    pub residual: Option<PathBuf>,
    /// The file for the graph of configurations: `.svg`, `.png`, `.pdf` or `.dot`.
    pub graph: Option<PathBuf>,
    /// The folder for one SMT-LIB instance for each number of steps.
    pub benchmarks: Option<PathBuf>,
    /// The most steps of the benchmarks (10 without it), or of a run (a million).
    pub steps: Option<usize>,
    /// Overwrites files that smtquery did not write.
    pub force: bool,
}

rows::row! {
    struct Proved<'a> {
        verdict: &'a str,
        counterexample: Option<&'a str>,
        steps: Option<usize>,
        reason: Option<&'a str>,
    }
}

rows::row! {
    struct Ran<'a> {
        result: &'a str,
        steps: usize,
    }
}

fn read_program(path: &Path) -> Result<Program> {
    Program::parse(&files::read_text(path)?)
        .map_err(|fault| Error::Failed(format!("{}:{fault}", path.display())))
}

fn stopped(what: &str, stop: Stop) -> Error {
    if stop == Stop::Interrupted { Error::Interrupted } else { Error::Failed(format!("{what}: {stop}")) }
}

fn budget(workspace: &Workspace, options: &ProveOptions) -> Result<Budget> {
    let seconds = check_time_limit(options.timeout.unwrap_or(SECONDS))?;
    let bytes = workspace.memory_limit.map_or(MEBIBYTES, usize::from).saturating_mul(1 << 20);
    Ok(Budget::new(Some(Instant::now() + Duration::from_secs_f64(seconds)), bytes, &workspace.progress))
}

pub(crate) fn prove(
    workspace: &Workspace,
    path: impl AsRef<Path>,
    options: &ProveOptions,
) -> Result<Response> {
    let path = path.as_ref();

    let steps = options.steps.unwrap_or(STEPS_OF_BENCHMARKS);
    if !(1..=MOST_STEPS_OF_BENCHMARKS).contains(&steps) {
        return Err(Error::Usage(format!("benchmarks can have 1 to {MOST_STEPS_OF_BENCHMARKS} steps")));
    }
    let program = read_program(path)?;
    let is_the_program = |output: &&PathBuf| {
        output.canonicalize().is_ok_and(|output| path.canonicalize().is_ok_and(|path| output == path))
    };
    if let Some(output) = options.residual.iter().chain(&options.graph).find(is_the_program) {
        return Err(Error::Usage(format!("{} is the program itself, and would be lost", output.display())));
    }
    let shows_graph = options.residual.is_some() || options.graph.is_some();
    let prove = if shows_graph { supercompiler::prove } else { supercompiler::prove_without_graph };
    let proof = prove(&program, &budget(workspace, options)?).map_err(|stop| stopped("no proof", stop))?;
    let (verdict, counterexample, needed, reason) = match &proof.verdict {
        Verdict::Safe => ("safe", None, None, None),
        Verdict::Unsafe { input, steps } => ("unsafe", Some(literal(input)), Some(*steps), None),
        Verdict::Unknown(reason) => ("unknown", None, None, Some(reason.clone())),
    };

    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut written = Vec::new();
    let mut write = |path: &Path, content: &[u8]| -> Result<()> {
        written.push(path.to_path_buf());
        if std::fs::read(path).is_ok_and(|old| old == content) {
            return Ok(());
        }
        workspace.output(options.force).replace(path, |file| Ok(file.write_all(content)?))
    };
    match &proof.graph {
        Some(graph) => {
            options.residual.iter().try_for_each(|file| write(file, graph.residual(&program).as_bytes()))?;
            let draw =
                |file| draw_configurations(&graph.shown(&program), file, &format!("{name}: {verdict}"));
            options.graph.iter().try_for_each(|file| write(file, &draw(file)?))?;
        }
        None if !shows_graph => {}
        None => workspace.progress.report(
            progress::DiagnosticKind::LeftOut,
            "no graph was finished within the limits, so there is no residual program and no drawing",
        ),
    }
    if let Some(folder) = &options.benchmarks {
        let unrolling = Unrolling::new(&program, steps, &budget(workspace, options)?)
            .map_err(|stop| stopped(&format!("cannot unroll {}", counted(steps, "step")), stop))?;
        let output = Output::new(folder, options.force);
        for steps in 1..=steps {
            workspace.progress.go_on()?;
            let instance = unrolling.instance(steps, &proof.verdict);
            written.push(output.write(&[&format!("{name}-{steps:03}.smt2")], instance.as_bytes())?);
        }
        workspace.progress.note(&format!("Wrote {} to {}.", counted(steps, "instance"), folder.display()));
    }

    let summary = [Some(verdict), counterexample.as_deref(), reason.as_deref()].into_iter().flatten();
    let row = Proved {
        verdict,
        counterexample: counterexample.as_deref(),
        steps: needed,
        reason: reason.as_deref(),
    };
    let row = batch_of::<Proved>([row])?;

    Ok(Response {
        files: written,
        ..Response::of_batch(row).with_summary(Vec::from_iter(summary).join("\n"))
    })
}

pub(crate) fn run_program(
    workspace: &Workspace,
    path: impl AsRef<Path>,
    input: &str,
    options: &ProveOptions,
) -> Result<Response> {
    let program = read_program(path.as_ref())?;
    let input = match read_literal(input) {
        Ok((text, "")) => text,
        _ => input.chars().map(u32::from).collect(),
    };
    if let Some(code) = input.iter().find(|&&code| code > smtlib::MAX_CHAR) {
        return Err(Error::Usage(format!("SMT-LIB has no character U+{code:X}")));
    }
    let run = program.run(&input, options.steps.unwrap_or(STEPS_OF_A_RUN), &budget(workspace, options)?);
    let run = run.map_err(|stop| stopped("the run was stopped", stop))?;
    let steps = counted(run.steps, "step");
    let (result, note) = match run.ending {
        Ending::Truth(truth) => (truth.to_string(), format!("It took {steps}.")),
        Ending::Text(text) => (literal(&text), format!("It took {steps}.")),
        Ending::Stuck(call) => {
            ("stuck".into(), format!("After {steps}, no rule matches {}.", plot::shortened(&call, 200)))
        }
        Ending::Unfinished => ("unfinished".into(), format!("It has not ended after {steps}.")),
    };
    workspace.progress.note(&note);
    let row = batch_of::<Ran>([Ran { result: &result, steps: run.steps }])?;
    Ok(Response::of_batch(row).with_summary(result))
}
