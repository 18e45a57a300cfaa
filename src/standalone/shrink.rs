//! Makes one file small while it keeps showing something. It needs no store.

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use datafusion::arrow::array::BinaryArray;
use parking_lot::Mutex;
use progress::Progress;
use regex::bytes::Regex;
use results::{InputChoice, Purpose};
use runner::{External, Printout, Problem, Runner};
use smtlib::script::{self, CommandKind, Layout, Outline};
use smtlib::{Dialect, Printer};
use transform::shrink::{Budget, Candidates, Shrinker, Test};
use wording::counted;

use super::evidence::{Bench, position_of_query};
use crate::error::{AtPath, Error, Result};
use crate::ingest::read_script;
use crate::query::ConditionTest;
use crate::response::Response;
use crate::store::{Kind, NewTable, Snapshot, field};
use crate::workspace::{SolverOptions, Workspace, check_time_limit};

/// Without a time limit, the command may take this long on the whole file.
const FIRST_RUN_SECONDS: f64 = 600.0;

/// After so many seconds it says again how far it has come.
const SECONDS_BETWEEN_NOTES: f64 = 10.0;

/// If this passes the test, then being unsat is all that a script has to show.
const CONTRADICTION: &[u8] = b"(set-logic ALL)\n(assert false)\n(check-sat)\n";

/// What the small script must still show.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Keep {
    /// This QLANG condition holds.
    Condition(String),
    /// A command ends with the same exit status and prints the same.
    Behaviour {
        /// The program and its arguments, as a shell would split them. The path of the script is added at the end,
        /// or in place of `{file}`.
        command: String,
        /// The output need only match this regex, on standard output or standard error.
        pattern: Option<String>,
    },
}

/// How to shrink. Start from `default()` and set the fields that you need.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct ShrinkOptions {
    /// Without it, the file is read by the names that it uses.
    pub dialect: Option<Dialect>,
    /// Stops after this many seconds, with the smallest script so far.
    pub budget: Option<f64>,
    /// Leaves out only whole assertions and the declarations that nothing needs, and changes no term.
    pub assertions_only: bool,
    /// The limits of each run, and how many candidates are tried at once.
    pub solving: SolverOptions,
}

pub(crate) fn shrink(
    workspace: &Workspace,
    path: impl AsRef<Path>,
    keep: &Keep,
    options: &ShrinkOptions,
) -> Result<Response> {
    let path = path.as_ref();

    let mut script = read_script(path).at(path)?;
    if let Some(position) = position_of_query(path, &script, &options.solving)? {
        script.truncate(
            script.len() - smtlib::without_bom(&script).len() + Layout::of(&script).query_bytes(position).end,
        );
        script.push(b'\n');
    }
    let dialect = options.dialect.unwrap_or_else(|| Dialect::detect(&script));
    let (workspace, temporary) = &workspace.without_store()?;
    match keep {
        Keep::Condition(condition) => {
            shrink_while(workspace, temporary.path(), path, script, dialect, condition, options)
        }
        Keep::Behaviour { command, pattern } => {
            let behaviour = Behaviour::observe(workspace, &script, command, pattern.as_deref(), options)?;
            let test = |candidate: &[u8]| {
                Ok(behaviour.is_shown_by(&printout(&behaviour.program, candidate, workspace, options)?))
            };
            let says_unsat = behaviour
                .expected
                .stdout
                .split(|&byte| byte == b'\n')
                .any(|line| line.trim_ascii() == b"unsat");
            let hints = if says_unsat && !options.assertions_only && test(CONTRADICTION)? {
                workspace.progress.note(
                    "The command does the same on `(assert false)`, which shows nothing of this file. \
                     `--assertions-only` and `smtquery core` keep the assertions that make it unsat.",
                );
                vec![CONTRADICTION.to_vec()]
            } else if says_unsat {
                core_hints(workspace, &script, dialect, None, &options.solving)?
            } else {
                Vec::new()
            };
            shrink_script(
                workspace,
                Start { script: &script, dialect, hints },
                Candidates::Any,
                &test,
                options,
            )
        }
    }
}

struct Start<'a> {
    script: &'a [u8],
    dialect: Dialect,
    /// Smaller scripts that may pass the test.
    hints: Vec<Vec<u8>>,
}

/// The core that `solver` gives, or else the default one, if `script` has one query and it proves that.
fn core_hints(
    workspace: &Workspace,
    script: &[u8],
    dialect: Dialect,
    solver: Option<&str>,
    options: &SolverOptions,
) -> Result<Vec<Vec<u8>>> {
    let options =
        SolverOptions { solvers: solver.into_iter().map(String::from).collect(), ..options.clone() };
    let quiet = Workspace { progress: workspace.progress.muted(), ..workspace.clone() };
    let Ok(bench) = Bench::new(&quiet, &options, Purpose::Core) else { return Ok(Vec::new()) };
    if Outline::of(script).queries > 1 {
        return Ok(Vec::new());
    }
    let problem = Problem::of(script, dialect, InputChoice::Auto).map_err(Error::Failed)?;
    let runs = Runner::new(Vec::new(), &quiet.progress)?;
    Ok(runs.bare_core(&bench.solvers[0], &problem, &bench.run_options)?.into_iter().collect())
}

fn shrink_while(
    workspace: &Workspace,
    temporary: &Path,
    path: &Path,
    mut script: Vec<u8>,
    dialect: Dialect,
    condition: &str,
    options: &ShrinkOptions,
) -> Result<Response> {
    let formula = smtlib::read(&script, dialect)
        .map_err(|cause| Error::Failed(format!("{}:{cause}", path.display())))?;
    if dialect == Dialect::Legacy {
        script = Printer::new(&formula).script().map_err(Error::failed)?.into();
    }
    let test = ConditionTest::new(workspace, Snapshot::empty(temporary), condition, &options.solving)?;
    if !test.holds(&script)? {
        return Err(Error::input(
            path,
            format!("`{condition}` does not hold for this file, so there is nothing to keep"),
        ));
    }
    let mut options = options.clone();
    let mut hints = Vec::new();
    if let Some(solver) = test.first_solver()
        && test.holds(CONTRADICTION)?
        && !test.holds(b"(set-logic ALL)(assert true)(check-sat)")?
    {
        workspace.progress.note(
"`(assert false)` meets this condition too and would show nothing, so only whole assertions are left out. \
`smtquery core` gives the assertions of an unsat file that matter, with their lines.",
);
        options.assertions_only = true;
        hints = core_hints(workspace, &script, Dialect::Standard, Some(solver), &options.solving)?;
    }
    let start = Start { script: &script, dialect: Dialect::Standard, hints };
    shrink_script(
        workspace,
        start,
        Candidates::Readable(Dialect::Standard),
        &|candidate| test.holds(candidate),
        &options,
    )
}

fn shrink_script(
    workspace: &Workspace,
    Start { script, dialect, hints }: Start,
    candidates: Candidates,
    test: &Test<Error>,
    options: &ShrinkOptions,
) -> Result<Response> {
    let seconds = options.budget.map(check_time_limit).transpose()?;
    let deadline = seconds.map(|seconds| Instant::now() + Duration::from_secs_f64(seconds));
    let jobs = options.solving.run_options()?.jobs_or_all_cores();
    let task = workspace.progress.start("tests", None);
    let so_far = Mutex::new(SoFar { smallest: script.to_vec(), tests: 0, told_at: Instant::now() });
    let is_of_last_query = options.solving.query.is_some();
    // Once it is set, no candidate may have another number of queries, so that the last one stays.
    let queries = OnceLock::new();
    let counted_test = |candidate: &[u8]| {
        task.advance(1)?;
        let passes = queries.get().is_none_or(|&queries| queries == Outline::of(candidate).queries)
            && test(candidate)?;
        so_far.lock().add(passes.then_some(candidate), &workspace.progress);
        Ok(passes)
    };
    let mut shrinker = Shrinker::new(&counted_test, Budget { tests: usize::MAX, deadline, jobs });
    let steps = || {
        let mut script = script.to_vec();
        if is_of_last_query {
            script = shrinker.earlier_queries(&script)?;
            queries.get_or_init(|| Outline::of(&script).queries);
        }
        let fewer = shrinker.assertions(&script, hints)?;
        if options.assertions_only { Ok(fewer) } else { shrinker.script(&fewer, dialect, candidates) }
    };
    let shrunk = { steps }();

    let (small, is_cut_short) = match shrunk {
        Err(Error::Interrupted) => (so_far.lock().smallest.clone(), true),
        small => (small?, shrinker.is_exhausted()),
    };
    let ending = if is_cut_short { "; it was stopped, and may shrink further" } else { "" };
    let tests = shrinker.tests();
    workspace.progress.note(&format!(
        "{} became {} in {}{ending}.",
        counted(script.len(), "byte"),
        small.len(),
        counted(tests, "test")
    ));
    let text = String::from_utf8_lossy(&small);
    let row = NewTable::default()
        .column("script", [&*text])
        .column("bytes", [small.len()])
        .column("tests", [tests])
        .with(field(Kind::Bytes, "raw"), Arc::new(BinaryArray::from_vec(vec![&small[..]])))
        .finish()?;

    Ok(Response::of_batch(row).with_summary(text.trim_end().into()))
}

struct SoFar {
    smallest: Vec<u8>,
    tests: usize,
    told_at: Instant,
}

impl SoFar {
    /// Counts one test, with its candidate if that has passed.
    fn add(&mut self, passed: Option<&[u8]>, progress: &Progress) {
        self.tests += 1;
        if let Some(smaller) = passed.filter(|candidate| candidate.len() < self.smallest.len()) {
            self.smallest = smaller.into();
        }
        if self.told_at.elapsed().as_secs_f64() >= SECONDS_BETWEEN_NOTES {
            self.told_at = Instant::now();
            let assertions =
                script::commands(&self.smallest).filter(|(kind, _)| *kind == CommandKind::Assert).count();
            progress.note(&format!(
                "After {}: {} and {}.",
                counted(self.tests, "test"),
                counted(self.smallest.len(), "byte"),
                counted(assertions, "assertion")
            ));
        }
    }
}

/// What `program` does on `script`. If `options` name a query, only what it prints from the last query on counts.
fn printout(
    program: &External,
    script: &[u8],
    workspace: &Workspace,
    options: &ShrinkOptions,
) -> Result<Printout> {
    const MARK: &str = "smtquery-last-query";
    if options.solving.query.is_none() {
        return Ok(program.run(script, &workspace.progress)?);
    }
    let layout = Layout::of(script);
    let start = layout.query_bytes(layout.query_count() - 1).start;
    let marked = script::spliced(smtlib::without_bom(script), [(start..start, format!("(echo \"{MARK}\")"))]);
    let mut printout = program.run(&marked, &workspace.progress)?;
    if let Some(at) = memchr::memmem::rfind(&printout.stdout, MARK.as_bytes()) {
        printout.stdout.drain(..at);
    }
    Ok(printout)
}

/// What a command does on the whole file.
struct Behaviour {
    program: External,
    expected: Printout,
    pattern: Option<Regex>,
}

impl Behaviour {
    fn observe(
        workspace: &Workspace,
        script: &[u8],
        command: &str,
        pattern: Option<&str>,
        options: &ShrinkOptions,
    ) -> Result<Self> {
        let mut words = shlex::split(command).filter(|words| !words.is_empty());
        let words = words
            .as_mut()
            .ok_or_else(|| Error::Usage(format!("`{command}` is empty, or a quote is never closed")))?;
        let name = words.remove(0);
        if !words.iter().any(|word| word.contains("{file}")) {
            words.push("{file}".into());
        }
        let pattern =
            pattern.map(Regex::new).transpose().map_err(|cause| Error::Usage(format!("--match: {cause}")))?;
        let settings = options.solving.run_options()?.or(&workspace.config);
        let mut program = External::new(&name, name.as_str().into(), std::mem::take(words), &settings)?;
        if settings.timeout.is_none() {
            program.set_timeout(FIRST_RUN_SECONDS);
        }
        let expected = printout(&program, script, workspace, options)?;
        match &expected.ending {
            // A candidate that takes much longer than the whole file is not worth waiting for.
            Ok(_) if settings.timeout.is_none() => program.set_timeout(2.0 * expected.seconds + 1.0),
            Ok(_) => {}
            Err(why) => workspace.progress.note(&format!("Keeping that {why}.")),
        }
        let behaviour = Behaviour { program, expected, pattern };
        if !behaviour.is_shown_by(&behaviour.expected) {
            return Err(Error::Failed(
                "the output of the command on the whole file does not match --match".into(),
            ));
        }
        Ok(behaviour)
    }

    fn is_shown_by(&self, Printout { ending, stdout, stderr, .. }: &Printout) -> bool {
        *ending == self.expected.ending
            && match &self.pattern {
                Some(pattern) => pattern.is_match(stdout) || pattern.is_match(stderr),
                None => (stdout, stderr) == (&self.expected.stdout, &self.expected.stderr),
            }
    }
}
