//! Keyword arguments as the options of the library.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use clap::ValueEnum;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use smtquery::{Cluster, Dialect, Error, Instances, Queries, QueryOptions, SolverOptions};

use crate::errors::Failure;

/// The keyword arguments of one call. Each is taken out as it is read, so those that are left are unknown.
pub(crate) struct Keywords<'py>(pub(crate) Bound<'py, PyDict>);

pub(crate) fn choice<T: ValueEnum>(what: &str, word: &str) -> Result<T, Failure> {
    T::from_str(word, true).map_err(|_| {
        let known = T::value_variants()
            .iter()
            .filter_map(|variant| Some(variant.to_possible_value()?.get_name().to_owned()));
        Error::Usage(format!("the {what} is one of {}, not `{word}`", Vec::from_iter(known).join(", ")))
            .into()
    })
}

pub(crate) fn dialect(word: &str) -> Result<Option<Dialect>, Failure> {
    match Dialect::named(word) {
        None if word != "auto" => {
            Err(Error::Usage(format!("the dialect is one of auto, legacy, standard, not `{word}`")).into())
        }
        dialect => Ok(dialect),
    }
}

impl<'py> Keywords<'py> {
    /// An argument that is None counts as left out.
    pub(crate) fn take<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<Option<T>> {
        let Some(value) = self.0.get_item(name)? else { return Ok(None) };
        self.0.del_item(name)?;
        let wrong =
            |cause: PyErr| PyTypeError::new_err(format!("argument '{name}': {}", cause.value(self.0.py())));
        (!value.is_none()).then(|| value.extract::<T>().map_err(|cause| wrong(cause.into()))).transpose()
    }

    pub(crate) fn flag(&self, name: &str) -> PyResult<bool> {
        Ok(self.take(name)?.unwrap_or(false))
    }

    /// A list of names, or one name.
    pub(crate) fn names(&self, name: &str) -> PyResult<Vec<String>> {
        match self.0.get_item(name)?.is_some_and(|value| value.extract::<String>().is_ok()) {
            true => Ok(Vec::from_iter(self.take(name)?)),
            false => Ok(self.take(name)?.unwrap_or_default()),
        }
    }

    pub(crate) fn dialect(&self) -> Result<Option<Dialect>, Failure> {
        self.take::<String>("dialect")?.map_or(Ok(None), |word| dialect(&word))
    }

    pub(crate) fn instances(&self) -> PyResult<Instances> {
        let mut instances = Instances::default();
        instances.from = self.take("from_")?;
        instances.condition = self.take("where")?;
        Ok(instances)
    }

    pub(crate) fn solving(&self) -> Result<SolverOptions, Failure> {
        let mut options = SolverOptions::default();
        options.solvers = self.names("solvers")?;
        options.timeout = self.take("timeout")?;
        options.cpu_timeout = self.take("cpu_timeout")?;
        options.memory = self.take("memory")?;
        options.rlimit = self.take("rlimit")?;
        options.query_timeout = self.take("query_timeout")?;
        options.jobs = self.take::<NonZeroUsize>("jobs")?;
        options.cores = self.take("cores")?;
        options.repeat = self.take("repeat")?;
        let definitions = self.take::<Bound<PyDict>>("solver")?;
        for (name, command) in definitions.iter().flatten() {
            options.definitions.push(format!("{name}={command}"));
        }
        let settings = self.take::<Bound<PyDict>>("set")?;
        for (option, value) in settings.iter().flatten() {
            // Python spells its truth values with capitals, and no solver does.
            let value = value.extract::<bool>().map_or_else(|_| value.to_string(), |truth| truth.to_string());
            options.set.push(format!("{option}={value}"));
        }
        options.vary = self.names("vary")?;
        options.renames = self.take::<BTreeMap<String, String>>("rename")?.into_iter().flatten().collect();
        options.label = self.take("label")?;
        options.budget = self.take("budget")?;
        options.trials = self.take("trials")?;
        options.query = self.take("query_number")?;
        options.confirm_with = self.take("confirm")?;
        options.check_unsat = self.flag("check_unsat")?;
        options.reuse = self.flag("reuse")?;
        options.rerun = self.flag("rerun")?;
        options.no_solve = self.flag("no_solve")?;
        options.check_models = self.flag("check_models")?;
        options.no_models = self.flag("no_models")?;
        options.input =
            self.take::<String>("input")?.map_or(Ok(options.input), |word| choice("input", &word))?;
        options.queries = match (self.flag("incremental")?, self.flag("each_query")?) {
            (false, false) => Queries::All,
            (true, false) => Queries::Incremental,
            (false, true) => Queries::Separate,
            _ => {
                return Err(Error::Usage("choose only one of `incremental` and `each_query`".into()).into());
            }
        };
        if let Some(sbatch_options) = self.take("slurm")? {
            let mut cluster = Cluster::default();
            cluster.options = sbatch_options;
            cluster.at_once = options.jobs;
            options.cluster = Some(cluster);
        }
        Ok(options)
    }

    pub(crate) fn querying(&self) -> Result<QueryOptions, Failure> {
        let mut options = QueryOptions::default();
        options.solving = self.solving()?;
        options.out = self.take("out")?;
        options.force = self.flag("force")?;
        options.explain = self.flag("explain")?;
        options.title = self.take("title")?;
        options.size = self.take("size")?;
        options.factor = self.take("factor")?;
        options.margin = self.take("margin")?;
        options.measure = self.take("measure")?;
        options.precision = self.take("precision")?;
        options.image =
            self.take::<String>("image")?.map_or(Ok(options.image), |word| choice("image", &word))?;
        Ok(options)
    }

    pub(crate) fn finish(self) -> PyResult<()> {
        match self.0.keys().iter().next() {
            Some(name) => Err(PyTypeError::new_err(format!("unexpected keyword argument '{name}'"))),
            None => Ok(()),
        }
    }
}
