//! The library's front door. For a query it resolves the names, has solvers run, executes the plan and
//! extracts. Imports everything but `cli`.

mod derive;
mod panel;
mod probe;
mod query;
mod selector;
mod session;
mod upkeep;

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::logical_expr::ScalarUDF;

pub(crate) use panel::SolverOptions;
pub(crate) use query::QueryOptions;
pub(crate) use selector::Subject;

use crate::analysis::{Analysis, Registered};
use crate::config::Config;
use crate::engine::{self, Engine, Extensions, Predicate, Predicates};
use crate::error::{Error, Result, folded};
use crate::extract::Output;
use crate::ingest::{self, IngestOptions, IngestSummary};
use crate::progress::Progress;
use crate::qlang;
use crate::store::{Snapshot, Table, Transaction};

/// A store, with the predicates, functions and analyses that queries on it may use.
///
/// Each call sees the store as it is then, and blocks until it is done; from async code, call it in
/// `spawn_blocking`.
#[derive(Clone, Default)]
pub struct Database {
    pub(crate) folder: PathBuf,
    pub(crate) config: Config,
    pub(crate) predicate_folders: Vec<PathBuf>,
    /// In MiB.
    pub(crate) memory_limit: Option<NonZeroUsize>,
    pub(crate) progress: Progress,
    functions: Vec<ScalarUDF>,
    analyses: Vec<Registered>,
}

/// Whether QLANG or SQL has a meaning for `name` that no predicate file gives it.
fn is_built_in(name: &str) -> bool {
    let is_column = Table::Instances.columns().iter().any(|column| folded(&column.name) == folded(name));
    is_column || qlang::is_reserved(name) || engine::is_function(&name.to_lowercase())
}

impl Database {
    /// Opens the store in `folder`. One that an older release made is brought up to date.
    pub fn open(folder: impl AsRef<Path>) -> Result<Database> {
        let database = Database::at(folder.as_ref());
        database.snapshot().map(|_| database)
    }

    /// Like [`open`](Self::open), but makes an empty store if there is none.
    pub fn create(folder: impl AsRef<Path>) -> Result<Database> {
        Transaction::create_store(folder.as_ref(), &Progress::default())?;
        Database::open(folder)
    }

    /// Does not look at `folder` yet.
    pub(crate) fn at(folder: &Path) -> Database {
        Database { folder: folder.into(), ..Database::default() }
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
        Transaction::create_store(&self.folder, &self.progress)?;
        self.snapshot()?;
        ingest::ingest(&self.folder, &roots, options, &self.progress)
    }

    /// All rows of the last statement of `sql`.
    pub fn sql(&self, sql: &str) -> Result<RecordBatch> {
        self.engine(sql)?.collect(sql)
    }

    /// Answers a QLANG query, and writes to `out` what the command `smtquery qlang` would print.
    /// Solvers run if the query needs them, and files go to the folder `output`.
    pub fn qlang(&self, query: &str, out: &mut dyn Write) -> Result<()> {
        self.query(query, &QueryOptions::default(), out).map(drop)
    }

    /// Makes each `.sql` file in `folder` a predicate.
    pub fn add_predicates(&mut self, folder: impl AsRef<Path>) {
        self.predicate_folders.push(folder.as_ref().into());
    }

    /// Makes `function` callable in SQL, and so in predicates.
    pub fn register_udf(&mut self, function: ScalarUDF) -> Result<()> {
        self.check_free(function.name())?;
        self.functions.push(function);
        Ok(())
    }

    /// Makes `analysis` a column of `instances`. It is computed when a query first names it, and then kept.
    pub fn register_analysis(&mut self, analysis: impl Analysis) -> Result<()> {
        let name = analysis.name();
        let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
        if !name.starts_with(|c: char| c.is_ascii_lowercase()) || !name.chars().all(plain) {
            return Err(Error::Usage(format!(
                "`{name}` cannot name a column: use lower-case letters, then also digits and underscores"
            )));
        }
        self.check_free(name)?;
        self.analyses.push(Registered::new(analysis));
        Ok(())
    }

    /// For single files wherever the user wants them. The store remembers which it wrote.
    pub(crate) fn output(&self, force: bool) -> Output {
        Output::new(".".as_ref(), force).with_ledger(self.folder.join("exported"))
    }

    fn is_registered(&self, name: &str) -> bool {
        let functions = self.functions.iter().map(ScalarUDF::name);
        functions
            .chain(self.analyses.iter().map(|analysis| analysis.name.as_str()))
            .any(|own| folded(own) == folded(name))
    }

    fn check_free(&self, name: &str) -> Result<()> {
        let is_table = Table::named(name).is_some();
        if is_table
            || is_built_in(name)
            || self.is_registered(name)
            || Predicate::embedded().any(|predicate| predicate.is_called(name))
        {
            return Err(Error::Usage(format!("the name `{name}` is taken")));
        }
        Ok(())
    }

    /// The built-in predicates, then those of the store and of the user's folders.
    pub(crate) fn predicates(&self) -> Result<Predicates> {
        let mut folders = self.predicate_folders.clone();
        let own = self.folder.join("udfs").canonicalize().ok();
        folders.extend(own.filter(|own| {
            !self
                .predicate_folders
                .iter()
                .any(|folder| folder.canonicalize().is_ok_and(|folder| folder == *own))
        }));
        let predicates = Predicates::load(&folders, &|name| is_built_in(name) || self.is_registered(name))?;
        predicates.faulty.iter().for_each(|(_, fault)| self.progress.warn(fault));
        Ok(predicates)
    }

    pub(crate) fn extensions(&self) -> Result<Extensions> {
        let (functions, progress) = (self.functions.clone(), self.progress.clone());
        Ok(Extensions {
            predicates: Arc::new(self.predicates()?),
            functions,
            memory_limit: self.memory_limit,
            progress,
            without_journals: false,
        })
    }

    /// An engine on the store as it is now, with the analyses that `query` names.
    pub(crate) fn engine(&self, query: &str) -> Result<Engine> {
        let extensions = self.extensions()?;
        Engine::new(self.analysed(query, &extensions.predicates)?, extensions)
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
        let mut transaction = Transaction::begin(&self.folder, &self.progress)?;
        self.compute_lacking(&mut transaction, query, predicates)?;
        transaction.commit()
    }
}
