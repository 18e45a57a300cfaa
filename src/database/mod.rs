//! The library's one door. Each call hands its arguments to the room that does the work, and nothing else is here.
//!
//! This file has [`Database`] and what it can be given. The other files have its calls.

mod files;
mod queries;
mod solvers;
mod upkeep;

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use analysis::Analysis;
use datafusion::arrow::array::RecordBatch;
use datafusion::logical_expr::ScalarUDF;
use progress::Event;
use runner::Config;

use crate::error::Result;
use crate::workspace::{Plugin, Workspace};

/// A store, with the predicates, functions and analyses that queries on it may use.
///
/// Each call sees the store as it is then, and blocks until it is done. It may be made on any thread.
#[derive(Clone, Default)]
pub struct Database(Workspace);

impl Database {
    /// Opens the store in `folder`, or the published snapshot at that URL. One that an older release made is
    /// brought up to date.
    pub fn open(folder: impl AsRef<Path>) -> Result<Database> {
        let database = Database::at(folder);
        database.0.snapshot().map(|_| database)
    }

    /// Like [`open`](Self::open), but makes an empty store if there is none.
    pub fn create(folder: impl AsRef<Path>) -> Result<Database> {
        let database = Database::at(folder);
        database.create_if_missing().map(|()| database)
    }

    /// Makes an empty store if there is none, and brings one of an older release up to date.
    pub fn create_if_missing(&self) -> Result<()> {
        self.0.create_if_missing()
    }

    /// Does not look at `folder` yet, so it also serves the calls that need no store, such as [`check`](Self::check).
    pub fn at(folder: impl AsRef<Path>) -> Database {
        Database(Workspace::at(folder.as_ref()))
    }

    /// Has `listener` told of the progress of each call, and of its diagnostics as they arise.
    pub fn on_progress(&mut self, listener: impl Fn(Event) + Send + Sync + 'static) {
        self.0.progress.listener = Some(Arc::new(listener));
    }

    /// While `flag` is true, calls end with [`Error::Interrupted`](crate::Error). Runs that have ended stay stored.
    pub fn stop_on(&mut self, flag: Arc<AtomicBool>) {
        self.0.progress.stop = flag;
    }

    /// Reads the solvers and limits of `conf.yml` in `folder`, or in `data/conf` if that has one.
    pub fn read_configuration(&mut self, folder: Option<&Path>) -> Result<()> {
        self.0.config = Config::read(folder, &self.0.progress)?;
        Ok(())
    }

    /// The folder or the URL, as it was given.
    pub(crate) fn location(&self) -> &Path {
        &self.0.folder
    }

    /// The folder that `conf.yml` names as the one to ingest.
    pub fn configured_root(&self) -> Option<&Path> {
        self.0.config.smt_store.root.as_deref()
    }

    /// Large sorts, joins and aggregations spill to disk beyond this many MiB, or else beyond half of the machine's memory.
    pub fn limit_memory(&mut self, mebibytes: Option<NonZeroUsize>) {
        self.0.memory_limit = mebibytes;
    }

    /// From now on no text of a query, in SQL or QLANG, can change the store, start a solver or a program, write a
    /// file, or read one outside the store. Extractors give their files in [`Response::contents`](crate::Response).
    ///
    /// It limits neither time nor memory, nor the calls to which you give a path yourself.
    pub fn restrict(&mut self) {
        self.0.is_restricted = true;
    }

    /// Makes each `.sql` file in `folder` a predicate.
    pub fn add_predicates(&mut self, folder: impl AsRef<Path>) {
        self.0.predicate_folders.push(folder.as_ref().into());
    }

    /// Makes `function` callable in SQL, and so in predicates.
    pub fn register_udf(&mut self, function: ScalarUDF) -> Result<()> {
        self.0.register_udf(function)
    }

    /// Makes `analysis` a column of `instances`. It is computed when a query first names it, and then kept.
    pub fn register_analysis(&mut self, analysis: impl Analysis) -> Result<()> {
        self.0.register_analysis(analysis)
    }

    /// Makes `plugin` a name in QLANG, in place of an earlier plugin of that name.
    pub fn register(&mut self, plugin: Plugin) -> Result<()> {
        self.0.register(plugin)
    }

    /// Makes `rows` a table of SQL, in place of an earlier one of that name. It lives in memory, not in the store.
    pub fn register_table(&mut self, name: &str, rows: RecordBatch) -> Result<()> {
        self.0.register_table(name, rows)
    }
}
