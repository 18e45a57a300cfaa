//! The calls of `smtquery::Database`. Each takes its keyword arguments as a dict.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict};
use smtquery::datafusion::common::{ParamValues, ScalarValue};
use smtquery::{
    CheckOptions, Database, EvidenceOptions, ExportOptions, ImportOptions, IngestOptions, Keep,
    PredictOptions, RepairOptions, Response, ShrinkOptions, TrainOptions, TuneOptions,
};

use crate::call::call;
use crate::errors::Failure;
use crate::formula::Formula;
use crate::options::{Keywords, choice};
use crate::plugins::{Definition, plugin};
use crate::rows::{Rows, Statement, batch_of};

/// The rows, the details, the files, and the result in words.
type Parts = (Option<Rows>, Option<Rows>, Vec<PathBuf>, Option<String>);

/// The counts of the summary, the unreadable files and the vanished instances.
type Ingested = ([usize; 5], Vec<String>, Vec<String>);

/// A file with the plan, the answer and the model.
type Predicted = (PathBuf, [Option<String>; 3]);

type Dict<'py> = Bound<'py, PyDict>;

#[pyclass(frozen, module = "smtquery._smtquery")]
pub(crate) struct Store(Mutex<Database>);

fn parts(response: Response) -> smtquery::Result<Parts> {
    let rows = response.rows.map(Rows::collected).transpose()?;
    Ok((rows, response.details.map(Rows::of_batch), response.files, response.summary.or(response.caption)))
}

fn scalar(value: &Bound<'_, PyAny>) -> PyResult<ScalarValue> {
    if value.is_none() {
        Ok(ScalarValue::Null)
    } else if value.is_instance_of::<PyBool>() {
        Ok(value.is_truthy()?.into())
    } else if let Ok(bytes) = value.cast::<PyBytes>() {
        Ok(ScalarValue::Binary(Some(bytes.as_bytes().into())))
    } else {
        let plain = value
            .extract::<i64>()
            .map(ScalarValue::from)
            .or_else(|_| value.extract::<f64>().map(ScalarValue::from));
        let plain = plain.or_else(|_| value.extract::<String>().map(ScalarValue::from));
        plain.map_err(|_| {
            PyTypeError::new_err(format!(
                "a parameter is None, a bool, a number, a str or bytes, not {}",
                value.get_type()
            ))
        })
    }
}

fn parameters(values: &Bound<'_, PyAny>) -> PyResult<ParamValues> {
    match values.cast::<PyDict>() {
        Ok(named) => {
            let entry = |(name, value): (Bound<PyAny>, Bound<PyAny>)| Ok((name.extract()?, scalar(&value)?));
            Ok(named.iter().map(entry).collect::<PyResult<HashMap<String, ScalarValue>>>()?.into())
        }
        Err(_) => Ok(values
            .extract::<Vec<Bound<PyAny>>>()?
            .iter()
            .map(scalar)
            .collect::<PyResult<Vec<_>>>()?
            .into()),
    }
}

impl Store {
    fn database(&self) -> MutexGuard<'_, Database> {
        self.0.lock()
    }

    fn call<T: Send>(
        &self,
        keywords: Keywords,
        work: impl FnOnce(Database) -> smtquery::Result<T> + Send,
    ) -> Result<T, Failure> {
        let py = keywords.0.py();
        let database = self.database().clone();
        keywords.finish()?;
        Ok(call(py, database, work)?)
    }

    fn respond(
        &self,
        keywords: Keywords,
        work: impl FnOnce(Database) -> smtquery::Result<Response> + Send,
    ) -> Result<Parts, Failure> {
        self.call(keywords, |database| parts(work(database)?))
    }

    /// Keeps what `change` does to the database.
    fn change(
        &self,
        py: Python<'_>,
        change: impl FnOnce(&mut Database) -> smtquery::Result<()> + Send,
    ) -> Result<(), Failure> {
        let changed =
            self.call(Keywords(PyDict::new(py)), |mut database| change(&mut database).map(|()| database))?;
        let earlier = std::mem::replace(&mut *self.database(), changed);
        // Freeing a plugin may run Python code, which must not find the lock held.
        drop(earlier);
        Ok(())
    }
}

fn training(keywords: &Keywords) -> PyResult<TrainOptions> {
    let mut options = TrainOptions::default();
    options.solvers = keywords.names("solvers")?;
    options.instances = keywords.instances()?;
    options.timeout = keywords.take("timeout")?;
    options.seed = keywords.take("seed")?.unwrap_or(0);
    options.features = keywords.take("features")?;
    options.with_built_in = keywords.flag("with_built_in")?;
    options.test = keywords.take("test")?;
    options.force = keywords.flag("force")?;
    Ok(options)
}

#[pymethods]
impl Store {
    #[new]
    fn new(
        py: Python<'_>,
        folder: PathBuf,
        create: bool,
        configuration: Option<PathBuf>,
        predicates: Vec<PathBuf>,
        memory_limit: Option<std::num::NonZeroUsize>,
    ) -> Result<Store, Failure> {
        let store = Store(Database::at(&folder).into());
        store.change(py, |database| {
            if create {
                database.create_if_missing()?;
            }
            predicates.iter().for_each(|folder| database.add_predicates(folder));
            database.limit_memory(memory_limit);
            database.read_configuration(configuration.as_deref())
        })?;
        Ok(store)
    }

    fn register(&self, py: Python<'_>, definition: Definition) -> Result<(), Failure> {
        self.change(py, |database| database.register(plugin(definition)))
    }

    fn register_table(&self, name: &str, table: &Bound<'_, PyAny>) -> Result<(), Failure> {
        let rows = batch_of(table)?;
        self.change(table.py(), |database| database.register_table(name, rows))
    }

    fn ingest(&self, roots: Vec<PathBuf>, keywords: Dict) -> Result<Ingested, Failure> {
        let keywords = Keywords(keywords);
        let mut options = IngestOptions::default();
        options.dialect =
            keywords.take::<String>("dialect")?.map(|word| choice("dialect", &word)).transpose()?;
        options.set = keywords.take("set")?;
        options.prune = keywords.flag("prune")?;
        options.replace = keywords.flag("replace")?;
        let summary = self.call(keywords, |database| database.ingest(&roots, &options))?;
        Ok((
            [summary.added, summary.unchanged, summary.changed, summary.duplicates, summary.ignored],
            summary.unreadable,
            summary.vanished,
        ))
    }

    fn sql(&self, query: String, values: &Bound<'_, PyAny>) -> Result<Rows, Failure> {
        let py = values.py();
        let values = parameters(values)?;
        let statement: Arc<Statement> =
            Arc::new(move |database| database.stream_sql_with(&query, values.clone()));
        let schema = self.call(Keywords(PyDict::new(py)), |database| Ok(statement(&database)?.schema()))?;
        Ok(Rows::of_statement(schema, self.database().clone(), statement))
    }

    fn qlang(&self, query: &str, keywords: Dict) -> Result<Parts, Failure> {
        let keywords = Keywords(keywords);
        let options = keywords.querying()?;
        self.respond(keywords, |database| database.query(query, &options))
    }

    fn diff(&self, old: &str, new: Option<&str>, keywords: Dict) -> Result<Parts, Failure> {
        let keywords = Keywords(keywords);
        let instances = keywords.instances()?;
        let by = keywords.names("by")?;
        let mut options = keywords.querying()?;
        options.fail_on = keywords.names("fail_on")?;
        options.accept = keywords.flag("accept")?;
        match (new, keywords.take::<String>("apply")?) {
            (Some(new), None) => {
                self.respond(keywords, |database| database.diff([old, new], &instances, &by, &options))
            }
            (None, Some(functions)) => self.respond(keywords, |database| {
                database.diff_of_transformation(old, &functions, &instances, &by, &options)
            }),
            _ => Err(PyTypeError::new_err("give either a second solver or `apply`").into()),
        }
    }

    fn bisect(&self, keywords: Dict) -> Result<Parts, Failure> {
        let keywords = Keywords(keywords);
        let instances = keywords.instances()?;
        let options = keywords.querying()?;
        self.respond(keywords, |database| database.bisect(&instances, &options))
    }

    /// `core` or `profile`.
    fn on_file(&self, action: &str, path: PathBuf, keywords: Dict) -> Result<Parts, Failure> {
        let keywords = Keywords(keywords);
        let mut options = EvidenceOptions::default();
        options.dialect = keywords.dialect()?;
        options.minimal = keywords.flag("minimal")?;
        options.trial = keywords.take("trial")?;
        options.solving = keywords.solving()?;
        self.respond(keywords, |database| match action {
            "core" => database.core(path, &options),
            _ => database.profile(path, &options),
        })
    }

    fn tune(&self, solver: &str, keywords: Dict) -> Result<Parts, Failure> {
        let keywords = Keywords(keywords);
        let instances = keywords.instances()?;
        let mut options = TuneOptions::default();
        options.measure = keywords.take("measure")?;
        options.seed = keywords.take("seed")?.unwrap_or(0);
        options.solving = keywords.solving()?;
        self.respond(keywords, |database| database.tune(solver, &instances, &options))
    }

    fn repair(&self, path: PathBuf, keywords: Dict) -> Result<Parts, Failure> {
        let keywords = Keywords(keywords);
        let mut options = RepairOptions::default();
        options.dialect = keywords.dialect()?;
        options.old = keywords.take("old")?;
        options.out = keywords.take("out")?;
        options.force = keywords.flag("force")?;
        options.solving = keywords.solving()?;
        self.respond(keywords, |database| database.repair(path, &options))
    }

    fn shrink(&self, path: PathBuf, keywords: Dict) -> Result<Parts, Failure> {
        let keywords = Keywords(keywords);
        let keep = match (keywords.take("while_")?, keywords.take("command")?, keywords.take("match")?) {
            (Some(condition), None, None) => Keep::Condition(condition),
            (None, Some(command), pattern) => Keep::Behaviour { command, pattern },
            _ => {
                return Err(
                    PyTypeError::new_err("give either `while_`, or `command` and perhaps `match`").into()
                );
            }
        };
        let mut options = ShrinkOptions::default();
        options.dialect = keywords.dialect()?;
        options.budget = keywords.take("budget")?;
        options.assertions_only = keywords.flag("assertions_only")?;
        options.solving = keywords.solving()?;
        self.respond(keywords, |database| database.shrink(path, &keep, &options))
    }

    /// `solve`, `features` or `runtimes`.
    fn on_instances(&self, action: &str, keywords: Dict) -> Result<Parts, Failure> {
        let keywords = Keywords(keywords);
        let instances = keywords.instances()?;
        let options = keywords.solving()?;
        self.respond(keywords, |database| match action {
            "solve" => database.solve(&instances, &options),
            "features" => database.features(&instances, &options),
            _ => database.runtimes(&instances, &options),
        })
    }

    fn import_results(&self, paths: Vec<PathBuf>, keywords: Dict) -> Result<Parts, Failure> {
        let keywords = Keywords(keywords);
        let mut options = ImportOptions::default();
        options.origin = keywords.take("origin")?;
        options.timeout = keywords.take("timeout")?;
        options.answers = keywords.flag("answers")?;
        options.by_file_name = keywords.flag("by_file_name")?;
        options.keep_unmatched = keywords.flag("keep_unmatched")?;
        options.replace = keywords.flag("replace")?;
        options.evaluations = keywords.names("evaluations")?;
        options.logics = keywords.names("logics")?;
        self.respond(keywords, |database| database.import(&paths, &options))
    }

    fn export(&self, source: &str, path: PathBuf, keywords: Dict) -> Result<Parts, Failure> {
        let keywords = Keywords(keywords);
        let mut options = ExportOptions::default();
        options.force = keywords.flag("force")?;
        options.exact = !keywords.flag("spreadsheet")?;
        options.solving = keywords.solving()?;
        self.respond(keywords, |database| database.export(source, path, &options))
    }

    fn check(&self, paths: Vec<PathBuf>, keywords: Dict) -> Result<Parts, Failure> {
        let keywords = Keywords(keywords);
        let mut options = CheckOptions::default();
        options.dialect = keywords.dialect()?;
        options.submission = keywords.flag("submission")?;
        self.respond(keywords, |database| database.check(&paths, &options))
    }

    fn publish(&self, folder: PathBuf, sources: bool, keywords: Dict) -> Result<Parts, Failure> {
        let keywords = Keywords(keywords);
        let mut options = smtquery::PublishOptions::default();
        options.no_sources = !sources;
        options.instances = keywords.instances()?;
        self.respond(keywords, |database| database.publish(folder, &options))
    }

    fn summary(&self, py: Python<'_>, paths: Vec<PathBuf>) -> Result<Parts, Failure> {
        self.respond(Keywords(PyDict::new(py)), |database| database.summary(&paths))
    }

    fn list(&self, py: Python<'_>, topic: &str) -> Result<Rows, Failure> {
        let topic = choice("topic", topic)?;
        self.call(Keywords(PyDict::new(py)), |database| database.list(topic).map(Rows::of_batch))
    }

    fn formula(&self, py: Python<'_>, name: &str) -> Result<Formula, Failure> {
        self.call(Keywords(PyDict::new(py)), |database| database.formula(name).map(Formula))
    }

    /// The report, as JSON.
    fn train_selector(&self, model: PathBuf, keywords: Dict) -> Result<String, Failure> {
        let keywords = Keywords(keywords);
        let options = training(&keywords)?;
        self.call(keywords, |database| {
            Ok(serde_json::json!(database.train_selector(model, &options)?).to_string())
        })
    }

    fn predict(
        &self,
        model: PathBuf,
        files: Vec<PathBuf>,
        keywords: Dict,
    ) -> Result<Vec<Predicted>, Failure> {
        let keywords = Keywords(keywords);
        let mut options = PredictOptions::default();
        options.dialect = keywords.dialect()?;
        options.run = keywords.flag("run")?;
        options.features = keywords.take("features")?;
        options.timeout = keywords.take("timeout")?;
        options.uses = keywords.take::<HashMap<String, String>>("use")?.into_iter().flatten().collect();
        self.call(keywords, |database| {
            let mut predictions = Vec::new();
            database.predict(model, &files, &options, |each| {
                predictions.push((each.file, [each.plan, each.answer.map(String::from), each.model]));
                Ok(())
            })?;
            Ok(predictions)
        })
    }
}
