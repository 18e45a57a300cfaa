//! The calls that ask the store something.

use std::io::Write;
use std::path::Path;

use datafusion::arrow::array::RecordBatch;
use datafusion::common::ParamValues;
use progress::Diagnostic;
use results::Purpose;

use super::Database;
use crate::engine::Batches;
use crate::error::Result;
use crate::formula::Formula;
use crate::query::ExportOptions;
use crate::response::{Format, Response};
use crate::workspace::{Instances, QueryOptions, SolverOptions};
use crate::{GrepOptions, Topic, query};

impl Database {
    /// The terms of `instances` that `pattern` matches. The columns are `name`, `line`, `column`, `term`, `occurrences`
    /// and one for each hole. No solver is started.
    pub fn grep(&self, pattern: &str, instances: &Instances, options: &GrepOptions) -> Result<Batches> {
        self.0.call(|workspace| crate::grep::in_store(workspace, pattern, instances, options))
    }

    /// The same for scripts, folders and archives, without a store. [`Batches::diagnostics`] names the files that could
    /// not be searched. A name that no file declares is an error after the last row.
    pub fn grep_files(
        &self,
        pattern: &str,
        paths: &[impl AsRef<Path>],
        options: &GrepOptions,
    ) -> Result<Batches> {
        let paths = paths.iter().map(|path| path.as_ref().into()).collect();
        self.0.call(|workspace| crate::grep::in_files(workspace, pattern, paths, options))
    }

    /// Answers a QLANG query. Solvers run if it needs them.
    pub fn query(&self, query: &str, options: &QueryOptions) -> Result<Response> {
        self.0.respond(|workspace| query::query(workspace, query, options))
    }

    /// Answers a QLANG query, and writes to `out` what the command `smtquery qlang` would print. Solvers run if the
    /// query needs them, and files go to the folder `output`. It returns what the command would say beside that, such
    /// as which results are missing.
    pub fn qlang(&self, query: &str, out: &mut dyn Write) -> Result<Vec<Diagnostic>> {
        let mut response = self.query(query, &QueryOptions::default())?;
        let diagnostics = std::mem::take(&mut response.diagnostics);
        response.write(Format::Table, out).map(|()| diagnostics)
    }

    /// All rows of the last statement of `sql`.
    pub fn sql(&self, sql: &str) -> Result<RecordBatch> {
        self.stream_sql(sql)?.into_batch()
    }

    /// The rows of the last statement of `sql`, as they are computed.
    pub fn stream_sql(&self, sql: &str) -> Result<Batches> {
        self.0.call(|workspace| query::last_statement(workspace, sql, None))
    }

    /// The same with values for the placeholders `?`, `$1` or `$name`. They need no quoting.
    pub fn stream_sql_with(&self, sql: &str, parameters: impl Into<ParamValues>) -> Result<Batches> {
        self.0.call(|workspace| query::last_statement(workspace, sql, Some(&parameters.into())))
    }

    pub(crate) fn statements(&self, sql: &str) -> Result<Vec<Batches>> {
        self.0.call(|workspace| query::all_statements(workspace, sql))
    }

    /// For statements that share their views, with the analyses and plugins that `sql` names.
    pub(crate) fn session(&self, sql: &str) -> Result<query::SqlSession> {
        self.0.call(|workspace| workspace.engine(sql).map(query::SqlSession))
    }

    /// Answers a query that the caller has put together.
    pub(crate) fn answer(&self, query: &crate::qlang::Query, options: &QueryOptions) -> Result<Response> {
        self.0.respond(|workspace| query::answer(workspace, query, options))
    }

    /// The names of the solvers that have runs for `purpose`, sorted.
    pub(crate) fn stored_solvers(&self, purpose: Purpose) -> Result<Vec<String>> {
        self.0.snapshot()?.solver_names(purpose)
    }

    pub(crate) fn builds(&self) -> Result<Vec<crate::store::BuildRow>> {
        self.0.snapshot()?.builds()
    }

    pub(crate) fn has_side_runs(&self) -> Result<bool> {
        self.0.snapshot()?.has_side_runs()
    }

    /// A text that changes whenever a query could have another answer.
    pub fn revision(&self) -> Result<String> {
        self.0.snapshot()?.revision()
    }

    /// Compares the solver `new` with `old` on `instances`, as `Extract Diff` does, in the groups of the columns `by`.
    /// The rows count the changes, and the details list them. What [`QueryOptions::fail_on`] names is reported as a
    /// diagnostic of the kind `Regression`.
    pub fn diff(
        &self,
        solvers: [&str; 2],
        instances: &Instances,
        by: &[String],
        options: &QueryOptions,
    ) -> Result<Response> {
        self.0.respond(|workspace| query::diff(workspace, solvers, instances, by, options))
    }

    /// The same for one `solver` before and after `functions`, which are written as after `Apply`.
    pub fn diff_of_transformation(
        &self,
        solver: &str,
        functions: &str,
        instances: &Instances,
        by: &[String],
        options: &QueryOptions,
    ) -> Result<Response> {
        self.0.respond(|workspace| {
            query::diff_of_transformation(workspace, solver, functions, instances, by, options)
        })
    }

    /// Finds for each change from the first to the last of the chosen solvers the build with which it came, as
    /// `Extract Bisect` does. The details count the changes of each culprit.
    pub fn bisect(&self, instances: &Instances, options: &QueryOptions) -> Result<Response> {
        self.0.respond(|workspace| crate::bisect::bisect(workspace, instances, options))
    }

    /// Writes `source`, which is the name of a table or a query in SQL or QLANG, to `path`. The extension chooses
    /// the format: `.parquet`, `.csv`, `.jsonl`, `.json` or `.arrow`.
    pub fn export(&self, source: &str, path: impl AsRef<Path>, options: &ExportOptions) -> Result<Response> {
        self.0.respond(|workspace| query::export(workspace, source, path, options))
    }

    /// A row for each thing of `topic`, with its `name`. Only the sets need a store.
    pub fn list(&self, topic: Topic) -> Result<RecordBatch> {
        self.0.call(|workspace| crate::list::list(workspace, topic))
    }

    /// The formula of the instance `name`, which is `SET:TRACK:FILE`.
    pub fn formula(&self, name: &str) -> Result<Formula> {
        self.0.call(|workspace| query::formula(workspace, name))
    }

    /// The bytes of its file, even if they cannot be read as a script.
    pub fn source(&self, name: &str) -> Result<Vec<u8>> {
        self.0.call(|workspace| query::source(workspace, name))
    }

    /// Writes the files of `instances`, byte for byte, as a tar archive of `SET/TRACK/FILE` in gzip. Where the store lacks
    /// the bytes of some, the archive names those in `left-out.txt`.
    pub fn archive(&self, instances: &Instances, out: &mut dyn Write) -> Result<()> {
        self.archive_under(instances, &SolverOptions::default(), out)
    }

    /// The same for a condition on results.
    pub(crate) fn archive_under(
        &self,
        instances: &Instances,
        options: &SolverOptions,
        out: &mut dyn Write,
    ) -> Result<()> {
        self.0.call(|workspace| query::archive(workspace, instances, options, out))
    }

    /// A row for each readable one of `instances`, sorted by `name`, with the columns of the table `features` and
    /// the registered features.
    pub fn features(&self, instances: &Instances, options: &SolverOptions) -> Result<Response> {
        self.0.respond(|workspace| query::features(workspace, instances, options))
    }

    /// The same rows as [`features`](Self::features) gives, with the PAR-2 of each solver. Missing runs are done.
    pub fn runtimes(&self, instances: &Instances, options: &SolverOptions) -> Result<Response> {
        self.0.respond(|workspace| query::runtimes(workspace, instances, options))
    }
}
