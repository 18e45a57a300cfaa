//! The calls on files outside the store.

use std::ffi::OsString;
use std::path::Path;

use datafusion::arrow::array::RecordBatch;

use super::Database;
use crate::error::Result;
use crate::response::Response;
use crate::similar::{self, SimilarOptions};
use crate::standalone::{
    self, CheckOptions, EvidenceOptions, Keep, ProveOptions, Recording, RepairOptions, ShrinkOptions,
};

impl Database {
    /// One screen on the scripts in `paths`, which need no store, or without any on the store. Each figure is also a
    /// row with its `topic`, `name` and `count`.
    pub fn summary(&self, paths: &[impl AsRef<Path>]) -> Result<Response> {
        self.0.respond(|workspace| crate::summary::summary(workspace, paths))
    }

    /// Checks the files `paths`, and the scripts in those that are folders or archives.
    ///
    /// There is a row for each finding, and one for each file without any. The columns are `file`, `status`
    /// (`ok`, `faulty` or `unreadable`), `line`, `column`, `cause` and `term`.
    pub fn check(&self, paths: &[impl AsRef<Path>], options: &CheckOptions) -> Result<Response> {
        self.0.respond(|workspace| standalone::check(workspace, paths, options))
    }

    /// Compares the scripts in `paths`, which are files, folders or archives, with the instances of the store. Each
    /// readable one has a row with its `name`, the `nearest` instance, and their `similarity` from 0 to 1.
    pub fn similar(&self, paths: &[impl AsRef<Path>], options: &SimilarOptions) -> Result<Response> {
        let paths = paths.iter().map(|path| path.as_ref().into()).collect();
        self.0.respond(|workspace| similar::similar(workspace, paths, options))
    }

    /// The `most` instances that are nearest to the one called `name`.
    pub(crate) fn neighbours(&self, name: &str, most: usize) -> Result<RecordBatch> {
        self.0.call(|workspace| similar::neighbours(workspace, name, most))
    }

    /// Cuts each query in `path` that the solver proves down to a core that proves alone. Each has a row with its
    /// `query`, how many `assertions` it had, how many are `kept` and were `added_back`, whether it `may_shrink`, its
    /// `core_check` and its `script`.
    pub fn core(&self, path: impl AsRef<Path>, options: &EvidenceOptions) -> Result<Response> {
        self.0.respond(|workspace| standalone::core(workspace, path.as_ref(), options))
    }

    /// The rows of `Extract Profile` for the script in `path`. Two solvers stand side by side.
    pub fn profile(&self, path: impl AsRef<Path>, options: &EvidenceOptions) -> Result<Response> {
        self.0.respond(|workspace| standalone::profile(workspace, path.as_ref(), options))
    }

    /// Looks for a sound change that makes the proof in `path` stable. Each row is a `repair`, the best first, with its
    /// `line` and `qid`, and the successes `before` and `after` it on `trials` that the search never saw. The details say
    /// what was tried. If the call is stopped, it gives what it has by then.
    pub fn repair(&self, path: impl AsRef<Path>, options: &RepairOptions) -> Result<Response> {
        self.0.respond(|workspace| standalone::repair(workspace, path.as_ref(), options))
    }

    /// Decides whether some input makes the program in `path` return `false`. The one row has the `verdict`, which
    /// is `safe`, `unsafe` or `unknown`, the `counterexample` as a literal with its `steps`, and the `reason`.
    pub fn prove(&self, path: impl AsRef<Path>, options: &ProveOptions) -> Result<Response> {
        self.0.respond(|workspace| standalone::prove(workspace, path, options))
    }

    /// Runs the program in `path` on `input`, which is one literal of SMT-LIB or else plain text. The one row has the
    /// `result` and the number of `steps`. The result is `true`, `false`, a literal, `stuck` or `unfinished`.
    pub fn run_program(
        &self,
        path: impl AsRef<Path>,
        input: &str,
        options: &ProveOptions,
    ) -> Result<Response> {
        self.0.respond(|workspace| standalone::run_program(workspace, path, input, options))
    }

    /// Runs `command`, a solver with its arguments, between the standard input and output of this process. Saves
    /// the conversation as a new benchmark in `folder`, with the answers as `:status`.
    pub fn record(&self, command: &[OsString], folder: impl AsRef<Path>) -> Result<Recording> {
        standalone::record(command, folder)
    }

    /// Shrinks the script in `path` until no step makes it smaller. The one row has the small `script`, its
    /// `bytes`, the number of `tests`, and as `raw` its exact text, which need not be UTF-8. If the call is stopped, it gives the smallest script so far.
    pub fn shrink(&self, path: impl AsRef<Path>, keep: &Keep, options: &ShrinkOptions) -> Result<Response> {
        self.0.respond(|workspace| standalone::shrink(workspace, path, keep, options))
    }
}
