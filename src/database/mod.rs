//! The library's one door. The command line calls it and can do nothing else.
//!
//! This file has [`Database`] and what it can be given. Each other file has one of its calls, or one part of
//! answering a query.

mod anonymous;
mod apply;
mod check;
mod condition;
mod execution;
mod export;
mod forget;
mod formulas;
mod import;
mod list;
mod names;
mod old_runs;
mod options;
mod own_columns;
mod plugins;
mod prove;
mod publish;
mod query;
mod record;
mod restrict;
mod selector;
mod shrink;
mod solve;
mod solvers;
mod sql;
mod upgrade;
mod upkeep;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use analysis::Registered;
use datafusion::arrow::array::RecordBatch;
use datafusion::logical_expr::ScalarUDF;
use progress::{Event, Progress, folded};
use runner::{Config, Definitions};

pub use check::CheckOptions;
pub use export::ExportOptions;
pub use import::ImportOptions;
pub use list::Topic;
pub use options::{Confirm, InputChoice, Instances, Page, Queries, QueryOptions, SolverOptions};
pub use plugins::{Callback, CallbackError, Plugin};
pub use prove::ProveOptions;
pub use publish::PublishOptions;
pub use record::Recording;
pub use selector::{PredictOptions, Prediction, TrainOptions};
pub use shrink::{Keep, ShrinkOptions};
pub use sql::SqlSession;

use crate::engine::{Engine, Extensions, Predicates, with_large_stack};
use crate::error::{Error, Result};
use crate::extract::Output;
use crate::ingest::{self, IngestOptions, IngestSummary};
use crate::qlang::Selection;
use crate::response::Response;
use crate::store::{Snapshot, Transaction, remote};

/// A store, with the predicates, functions and analyses that queries on it may use.
///
/// Each call sees the store as it is then, and blocks until it is done. It may be made on any thread.
#[derive(Clone, Default)]
pub struct Database {
    folder: PathBuf,
    config: Config,
    predicate_folders: Vec<PathBuf>,
    /// In MiB.
    memory_limit: Option<NonZeroUsize>,
    progress: Progress,
    functions: Vec<ScalarUDF>,
    analyses: Vec<Registered>,
    plugins: Vec<Plugin>,
    is_restricted: bool,
    /// Where facts about solver programs and exported files are kept: in the store, or in the cache of a remote one.
    notes_folder: PathBuf,
    tables: BTreeMap<String, RecordBatch>,
}

impl Database {
    /// Opens the store in `folder`, or the published snapshot at that URL. One that an older release made is
    /// brought up to date.
    pub fn open(folder: impl AsRef<Path>) -> Result<Database> {
        let database = Database::at(folder);
        database.snapshot().map(|_| database)
    }

    /// Like [`open`](Self::open), but makes an empty store if there is none.
    pub fn create(folder: impl AsRef<Path>) -> Result<Database> {
        let database = Database::at(folder);
        database.create_if_missing().map(|()| database)
    }

    /// Makes an empty store if there is none, and brings one of an older release up to date.
    pub fn create_if_missing(&self) -> Result<()> {
        if remote::url_of(&self.folder).is_none() {
            self.check_unrestricted("make a store")?;
            Transaction::create_store(&self.folder, &self.progress)?;
        }
        self.snapshot().map(drop)
    }

    /// Does not look at `folder` yet, so it also serves the calls that need no store, such as [`check`](Self::check).
    pub fn at(folder: impl AsRef<Path>) -> Database {
        let folder = PathBuf::from(folder.as_ref());
        let cache =
            remote::url_of(&folder).map(|url| remote::cache_of(url).unwrap_or_else(|| "/nonexistent".into()));
        Database { notes_folder: cache.unwrap_or_else(|| folder.clone()), folder, ..Database::default() }
    }

    /// Has `listener` told of the progress of each call, and of its diagnostics as they arise.
    pub fn on_progress(&mut self, listener: impl Fn(Event) + Send + Sync + 'static) {
        self.progress.listener = Some(Arc::new(listener));
    }

    /// While `flag` is true, calls end with [`Error::Interrupted`]. Runs that have ended stay stored.
    pub fn stop_on(&mut self, flag: Arc<AtomicBool>) {
        self.progress.stop = flag;
    }

    /// Reads the solvers and limits of `conf.yml` in `folder`, or in `data/conf` if that has one.
    pub fn read_configuration(&mut self, folder: Option<&Path>) -> Result<()> {
        self.config = Config::read(folder, &self.progress)?;
        Ok(())
    }

    /// The folder that `conf.yml` names as the one to ingest.
    pub fn configured_root(&self) -> Option<&Path> {
        self.config.smt_store.root.as_deref()
    }

    /// Large sorts, joins and aggregations spill to disk beyond this many MiB.
    pub fn limit_memory(&mut self, mebibytes: Option<NonZeroUsize>) {
        self.memory_limit = mebibytes;
    }

    /// Reads what is new or changed in `roots`, which are folders, single files or tar archives.
    pub fn ingest(&self, roots: &[impl AsRef<Path>], options: &IngestOptions) -> Result<IngestSummary> {
        let roots: Vec<PathBuf> = roots.iter().map(|root| root.as_ref().into()).collect();
        if let Some(missing) = roots.iter().find(|root| !root.exists()) {
            return Err(Error::Usage(format!("{}: there is no such file or folder", missing.display())));
        }
        if options.set.as_ref().is_some_and(|set| set.is_empty() || set.contains(':')) {
            return Err(Error::Usage("the name of a set cannot be empty or hold a `:`".into()));
        }
        self.create_if_missing()?;
        self.call(|database| ingest::ingest(&database.folder, &roots, options, &database.progress))
    }

    /// Does one call: with diagnostics of its own, and with enough stack for any input.
    fn call<T>(&self, work: impl FnOnce(&Database) -> Result<T>) -> Result<T> {
        with_large_stack(|| work(&Database { progress: self.progress.fresh(), ..self.clone() }))
    }

    /// Does one call, and adds its diagnostics to its response.
    fn respond(&self, work: impl FnOnce(&Database) -> Result<Response>) -> Result<Response> {
        self.call(|database| {
            let response = work(database)?;
            Ok(Response { diagnostics: database.progress.diagnostics(), ..response })
        })
    }

    fn definitions(&self) -> Definitions<'_> {
        Definitions { config: &self.config, store: &self.notes_folder, progress: &self.progress }
    }

    /// For single files wherever the user wants them. The store remembers which it wrote.
    fn output(&self, force: bool) -> Output {
        Output::new(".".as_ref(), force).with_ledger(self.notes_folder.join("exported"))
    }

    fn extensions(&self) -> Result<Extensions> {
        let (functions, progress) = (self.functions.clone(), self.progress.clone());
        Ok(Extensions {
            predicates: Arc::new(self.predicates()?),
            functions,
            columns: BTreeMap::new(),
            tables: self.tables.clone(),
            memory_limit: self.memory_limit,
            is_restricted: self.is_restricted,
            progress,
        })
    }

    /// An engine on the store as it is now, with the analyses and plugins that `query` names.
    fn engine(&self, query: &str) -> Result<Engine> {
        let mut extensions = self.extensions()?;
        let snapshot = self.analysed(query, &extensions.predicates)?;
        let mut columns = self.own_columns(&snapshot, query, &extensions.predicates)?;
        if !columns.is_empty() {
            let engine = Engine::new(snapshot.clone(), extensions.clone())?;
            for (name, column) in &mut columns {
                self.compute_own_column(&engine, &Selection::everything(&engine)?, (name, column), true)?;
            }
        }
        extensions.columns = columns;
        Engine::new(snapshot, extensions)
    }

    /// The registered analyses that `query` may use, itself or through a predicate, and that `snapshot` lacks.
    fn lacking(&self, snapshot: &Snapshot, query: &str, predicates: &Predicates) -> Vec<&Registered> {
        let manifest = &snapshot.manifest;
        let lacks = |analysis: &&Registered| {
            let kept = manifest.analyses.get(&analysis.name).filter(|kept| kept.version == analysis.version);
            let named = folded(query).contains(&folded(&analysis.name)) || predicates.mention(&analysis.name);
            // Values of another version would show in `SELECT *`.
            kept.map_or(named || manifest.analyses.contains_key(&analysis.name), |kept| {
                named && kept.covered < manifest.next_formula
            })
        };
        self.analyses.iter().filter(lacks).collect()
    }

    fn compute_lacking(
        &self,
        transaction: &mut Transaction,
        query: &str,
        predicates: &Predicates,
    ) -> Result<()> {
        let lacking = self.lacking(&transaction.snapshot, query, predicates);
        lacking.into_iter().try_for_each(|analysis| ingest::compute(transaction, analysis, &self.progress))
    }

    fn analysed(&self, query: &str, predicates: &Predicates) -> Result<Snapshot> {
        let snapshot = self.snapshot()?;
        if self.lacking(&snapshot, query, predicates).is_empty() {
            return Ok(snapshot);
        }
        let mut transaction = self.begin()?;
        self.compute_lacking(&mut transaction, query, predicates)?;
        transaction.commit()
    }
}
