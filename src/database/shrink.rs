//! Makes one file small while it keeps showing something. It needs no store.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use datafusion::arrow::array::{ArrayRef, BinaryArray, RecordBatch};
use progress::counted;
use regex::bytes::Regex;
use runner::{External, Printout};
use serde_json::json;
use smtlib::{Dialect, Printer};
use transform::shrink::{Budget, Candidates, Shrinker, Test};

use super::condition::ConditionTest;
use super::options::check_time_limit;
use super::{Database, SolverOptions};
use crate::error::{AtPath, Error, Result};
use crate::ingest::read_script;
use crate::response::Response;
use crate::store::{Kind, Snapshot, table_of};

/// Without a time limit, the command may take this long on the whole file.
const FIRST_RUN_SECONDS: f64 = 600.0;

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
    /// The limits of each run, and how many candidates are tried at once.
    pub solving: SolverOptions,
}

impl Database {
    /// Shrinks the script in `path` until no step makes it smaller. The one row has the small `script`, its
    /// `bytes`, the number of `tests`, and as `raw` its exact text, which need not be UTF-8. If the call is stopped, it gives the smallest script so far.
    pub fn shrink(&self, path: impl AsRef<Path>, keep: &Keep, options: &ShrinkOptions) -> Result<Response> {
        let path = path.as_ref();
        self.respond(|database| {
            let script = read_script(path).at(path)?;
            let dialect = options.dialect.unwrap_or_else(|| Dialect::detect(&script));
            match keep {
                Keep::Condition(condition) => {
                    database.shrink_while(path, script, dialect, condition, options)
                }
                Keep::Behaviour { command, pattern } => {
                    let behaviour =
                        Behaviour::observe(database, &script, command, pattern.as_deref(), options)?;
                    let test = |candidate: &[u8]| {
                        Ok(behaviour.is_shown_by(&behaviour.program.run(candidate, &database.progress)?))
                    };
                    database.shrink_script(&script, dialect, Candidates::Any, &test, options)
                }
            }
        })
    }

    fn shrink_while(
        &self,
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
        // Without a store, a temporary folder remembers the versions of the solvers.
        let temporary = tempfile::tempdir().at(&std::env::temp_dir())?;
        let folder = if self.folder.is_dir() { &self.folder } else { temporary.path() };
        let database = Database { folder: folder.into(), notes_folder: folder.into(), ..self.clone() };
        let test =
            ConditionTest::new(&database, Snapshot::empty(temporary.path()), condition, &options.solving)?;
        if !test.holds(&script)? {
            return Err(Error::input(
                path,
                format!("`{condition}` does not hold for this file, so there is nothing to keep"),
            ));
        }
        let candidates = Candidates::Readable(Dialect::Standard);
        self.shrink_script(
            &script,
            Dialect::Standard,
            candidates,
            &|candidate| test.holds(candidate),
            options,
        )
    }

    fn shrink_script(
        &self,
        script: &[u8],
        dialect: Dialect,
        candidates: Candidates,
        test: &Test<Error>,
        options: &ShrinkOptions,
    ) -> Result<Response> {
        let seconds = options.budget.map(check_time_limit).transpose()?;
        let deadline = seconds.map(|seconds| Instant::now() + Duration::from_secs_f64(seconds));
        let jobs = options.solving.settings()?.jobs_or_all_cores();
        let task = self.progress.start("tests", None);
        let smallest = std::sync::Mutex::new(script.to_vec());
        let counted_test = |candidate: &[u8]| {
            task.advance(1)?;
            let passes = test(candidate)?;
            if let Some(mut best) = smallest.lock().ok().filter(|best| passes && candidate.len() < best.len())
            {
                *best = candidate.into();
            }
            Ok(passes)
        };
        let mut shrinker = Shrinker::new(&counted_test, Budget { tests: usize::MAX, deadline, jobs });
        let (small, is_cut_short) = match shrinker.script(script, dialect, candidates) {
            Err(Error::Interrupted) => (smallest.lock().map_err(Error::failed)?.clone(), true),
            small => (small?, shrinker.is_exhausted()),
        };

        let ending = if is_cut_short { "; it was stopped, and may shrink further" } else { "" };
        let tests = shrinker.tests();
        self.progress.note(&format!(
            "{} became {} in {}{ending}.",
            counted(script.len(), "byte"),
            small.len(),
            counted(tests, "test")
        ));
        let text = String::from_utf8_lossy(&small);
        let row = table_of(
            &[("script", Kind::Text), ("bytes", Kind::Int), ("tests", Kind::Int)],
            [json!([text, small.len(), tests])],
        )?;
        let raw: ArrayRef = Arc::new(BinaryArray::from_vec(vec![&small[..]]));
        let schema = row.schema();
        let columns =
            schema.fields().iter().map(|field| field.name().as_str()).zip(row.columns().iter().cloned());
        let row = RecordBatch::try_from_iter(columns.chain([("raw", raw)]))?;
        Ok(Response::of_batch(row).with_summary(text.trim_end().into()))
    }
}

/// What a command does on the whole file.
struct Behaviour {
    program: External,
    expected: Printout,
    pattern: Option<Regex>,
}

impl Behaviour {
    fn observe(
        database: &Database,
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
        let settings = options.solving.settings()?.or(&database.config);
        let mut program = External::new(&name, name.as_str().into(), std::mem::take(words), &settings)?;
        if settings.timeout.is_none() {
            program.set_timeout(FIRST_RUN_SECONDS);
        }
        let expected = program.run(script, &database.progress)?;
        match &expected.ending {
            // A candidate that takes much longer than the whole file is not worth waiting for.
            Ok(_) if settings.timeout.is_none() => program.set_timeout(2.0 * expected.seconds + 1.0),
            Ok(_) => {}
            Err(why) => database.progress.note(&format!("Keeping that {why}.")),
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
