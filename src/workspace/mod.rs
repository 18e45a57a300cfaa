//! What every call works in: a store, the configuration, the caller's own names, and the options of calls.

mod names;
mod options;
mod plugin_columns;
mod plugins;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use analysis::Registered;
use datafusion::arrow::array::RecordBatch;
use datafusion::logical_expr::ScalarUDF;
pub(crate) use options::check_time_limit;
pub use options::{Confirm, InputChoice, Page, Queries, QueryOptions, SolverOptions};
pub use plugins::{Callback, CallbackError, Plugin};
use progress::Progress;
use runner::{Config, Definitions, ExaminedCommands};
use tempfile::TempDir;
use wording::folded;

use crate::engine::{Engine, Extensions, Predicates, with_large_stack};
use crate::error::{AtPath, Error, Result};
use crate::extract::Output;
pub use crate::qlang::Instances;
use crate::qlang::Selection;
use crate::response::Response;
use crate::store::{Snapshot, Transaction, may_write, remote};
use crate::{ingest, migration};

#[derive(Clone, Default)]
pub(crate) struct Workspace {
    pub(crate) folder: PathBuf,
    pub(crate) config: Config,
    pub(crate) predicate_folders: Vec<PathBuf>,
    /// In MiB.
    pub(crate) memory_limit: Option<NonZeroUsize>,
    pub(crate) progress: Progress,
    pub(crate) functions: Vec<ScalarUDF>,
    pub(crate) analyses: Vec<Registered>,
    pub(crate) plugins: Vec<Plugin>,
    /// Its queries come from strangers.
    pub(crate) is_restricted: bool,
    /// Where facts about solver programs and exported files are kept: in the store, or in the cache of a remote one.
    pub(crate) notes_folder: PathBuf,
    /// The commands of solvers that this call has looked at.
    pub(crate) examined: Arc<ExaminedCommands>,
    pub(crate) tables: BTreeMap<String, RecordBatch>,
}

impl Workspace {
    pub(crate) fn at(folder: &Path) -> Workspace {
        let cache =
            remote::url_of(folder).map(|url| remote::cache_of(url).unwrap_or_else(|| "/nonexistent".into()));
        Workspace {
            notes_folder: cache.unwrap_or_else(|| folder.into()),
            folder: folder.into(),
            ..Workspace::default()
        }
    }

    pub(crate) fn create_if_missing(&self) -> Result<()> {
        if remote::url_of(&self.folder).is_none() {
            self.check_unrestricted("make a store")?;
            Transaction::create_store(&self.folder, &self.progress)?;
        }
        self.snapshot().map(drop)
    }

    pub(crate) fn check_unrestricted(&self, deed: &str) -> Result<()> {
        if self.is_restricted { Err(Error::Usage(format!("nothing may {deed} here"))) } else { Ok(()) }
    }

    /// The store as it is now, brought up to date if an older release made it.
    pub(crate) fn snapshot(&self) -> Result<Snapshot> {
        self.with_stated_families(migration::up_to_date(
            Snapshot::open(&self.folder)?,
            !self.is_restricted,
            &self.progress,
        )?)
    }

    /// The families of `snapshot` as `conf.yml` changes them.
    fn stated_families(&self, snapshot: &Snapshot) -> BTreeMap<String, String> {
        let mut families = snapshot.manifest.families.clone();
        for (name, program) in &self.config.solvers {
            match &program.family {
                Some(family) => families.insert(name.to_lowercase(), family.clone()),
                None => families.remove(&name.to_lowercase()),
            };
        }
        families
    }

    /// `snapshot` as this user sees it. A published one keeps the families of its publisher.
    fn with_stated_families(&self, snapshot: Snapshot) -> Result<Snapshot> {
        let families = self.stated_families(&snapshot);
        if families == snapshot.manifest.families || snapshot.is_published() {
            return Ok(snapshot);
        }
        snapshot.with_families(families)
    }

    pub(crate) fn begin(&self) -> Result<Transaction> {
        self.check_unrestricted("change the store")?;
        if may_write(&self.folder) {
            migration::up_to_date(Snapshot::open(&self.folder)?, true, &self.progress)?;
        }
        Transaction::begin(&self.folder, &self.progress)
    }

    /// Whoever adds runs also says for all users to which families their solvers belong.
    pub(crate) fn begin_with_runs(&self) -> Result<Transaction> {
        let mut transaction = self.begin()?;
        transaction.manifest().families = self.stated_families(&transaction.snapshot);
        Ok(transaction)
    }

    /// Moves the runs of campaigns that have ended into segments. Until then readers include the journals.
    pub(crate) fn settle(&self) -> Result<Snapshot> {
        self.begin_with_runs()?.commit()
    }

    /// Does one call: with diagnostics of its own, and with enough stack for any input.
    pub(crate) fn call<T>(&self, work: impl FnOnce(&Workspace) -> Result<T>) -> Result<T> {
        with_large_stack(|| {
            work(&Workspace { progress: self.progress.fresh(), examined: Arc::default(), ..self.clone() })
        })
    }

    /// Does one call, and adds its diagnostics to its response.
    pub(crate) fn respond(&self, work: impl FnOnce(&Workspace) -> Result<Response>) -> Result<Response> {
        self.call(|workspace| {
            let response = work(workspace)?;
            let progress = &workspace.progress;
            Ok(Response {
                diagnostics: progress.diagnostics(),
                time_limits: progress.time_limits(),
                ..response
            })
        })
    }

    pub(crate) fn definitions(&self) -> Definitions<'_> {
        Definitions {
            config: Cow::Borrowed(&self.config),
            store: &self.notes_folder,
            progress: &self.progress,
            examined: self.examined.clone(),
        }
    }

    /// The same for a command that needs no store. Without one, the temporary folder remembers what solvers say of
    /// themselves.
    pub(crate) fn without_store(&self) -> Result<(Workspace, TempDir)> {
        let temporary = tempfile::tempdir().at(&std::env::temp_dir())?;
        let folder = if self.folder.is_dir() { &self.folder } else { temporary.path() };
        Ok((Workspace { folder: folder.into(), notes_folder: folder.into(), ..self.clone() }, temporary))
    }

    /// The same on an empty store, which lives as long as the temporary folder.
    pub(crate) fn with_scratch_store(&self) -> Result<(Workspace, TempDir)> {
        let temporary = tempfile::tempdir().at(&std::env::temp_dir())?;
        let folder = temporary.path().join("store");
        let scratch = Workspace { notes_folder: folder.clone(), folder, ..self.clone() };
        scratch.create_if_missing().map(|()| (scratch, temporary))
    }

    /// For single files wherever the user wants them. The store remembers which it wrote.
    pub(crate) fn output(&self, force: bool) -> Output {
        Output::new(".".as_ref(), force).with_ledger(self.notes_folder.join("exported"))
    }

    pub(crate) fn extensions(&self) -> Result<Extensions> {
        let functions = self.functions.clone();
        let progress = self.progress.clone();
        let may_change = !self.is_restricted;
        Ok(Extensions {
            with_shapes: Some(Arc::new(move |snapshot| ingest::with_shapes(snapshot, may_change, &progress))),
            predicates: Arc::new(self.predicates()?),
            functions,
            columns: BTreeMap::new(),
            tables: self.tables.clone(),
            memory_limit: self.memory_limit,
            is_restricted: self.is_restricted,
            defined_solvers: self.definitions().names().into_iter().map(String::from).collect(),
            progress: self.progress.clone(),
        })
    }

    /// An engine on the store as it is now, with the analyses and plugins that `query` names.
    pub(crate) fn engine(&self, query: &str) -> Result<Engine> {
        let mut extensions = self.extensions()?;
        let snapshot = self.analysed(query, &extensions.predicates)?;
        let mut columns = self.plugin_columns(&snapshot, query, &extensions.predicates)?;
        if !columns.is_empty() {
            let engine = Engine::new(snapshot.clone(), extensions.clone())?;
            for (name, column) in &mut columns {
                self.compute_plugin_column(&engine, &Selection::everything(&engine)?, (name, column), true)?;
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

    pub(crate) fn compute_lacking(
        &self,
        transaction: &mut Transaction,
        query: &str,
        predicates: &Predicates,
    ) -> Result<()> {
        let lacking = self.lacking(&transaction.snapshot, query, predicates);
        lacking.into_iter().try_for_each(|analysis| ingest::compute(transaction, analysis, &self.progress))
    }

    pub(crate) fn analysed(&self, query: &str, predicates: &Predicates) -> Result<Snapshot> {
        let snapshot = self.snapshot()?;
        if self.lacking(&snapshot, query, predicates).is_empty() {
            return Ok(snapshot);
        }
        if self.is_restricted || snapshot.is_published() || !may_write(&self.folder) {
            let lacking = self.lacking(&snapshot, query, predicates);
            let details = format!(
                "{:?}",
                Vec::from_iter(lacking.iter().map(|analysis| (&analysis.name, analysis.version)))
            );
            return snapshot.changed_privately("analyses", &details, |transaction| {
                self.compute_lacking(transaction, query, predicates)
            });
        }
        let mut transaction = self.begin()?;
        self.compute_lacking(&mut transaction, query, predicates)?;
        self.with_stated_families(transaction.commit()?)
    }
}
