//! The errors of the library as the exceptions of `smtquery.errors`, and the exceptions of plugins as errors.

use std::fmt;

use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use smtquery::Error;

/// What a plugin raised, with its traceback as text.
#[derive(Debug)]
pub(crate) struct Raised {
    exception: PyErr,
    traceback: String,
}

impl Raised {
    pub(crate) fn new(py: Python<'_>, exception: PyErr) -> Raised {
        let traceback =
            exception.traceback(py).and_then(|traceback| traceback.format().ok()).unwrap_or_default();
        Raised { traceback: format!("{exception}\n{traceback}").trim_end().into(), exception }
    }
}

impl fmt::Display for Raised {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.traceback)
    }
}

impl std::error::Error for Raised {}

/// An error of the library or of Python, so that `?` takes both.
pub(crate) struct Failure(PyErr);

impl From<PyErr> for Failure {
    fn from(exception: PyErr) -> Failure {
        Failure(exception)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> PyErr {
        failure.0
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure(Python::attach(|py| exception(py, &error).unwrap_or_else(|other| other)))
    }
}

fn exception(py: Python<'_>, error: &Error) -> PyResult<PyErr> {
    let class = match error {
        Error::Interrupted => return Ok(PyKeyboardInterrupt::new_err(())),
        Error::Usage(_) | Error::Query { .. } => "UsageError",
        Error::Input { .. } | Error::File { .. } | Error::Output(_) => "FileError",
        Error::NoStore(_) | Error::NewerStore(_) | Error::Damaged { .. } => "StoreError",
        Error::Program(_) => "SolverError",
        Error::Plugin { .. } => "PluginError",
        _ => "Error",
    };
    let value = py.import("smtquery.errors")?.getattr(class)?.call1((error.to_string(),))?;
    let exception = PyErr::from_value(value.clone());
    if let Error::Plugin { instance, source, .. } = error {
        value.setattr("instance", instance)?;
        exception.set_cause(py, source.downcast_ref::<Raised>().map(|raised| raised.exception.clone_ref(py)));
    }
    Ok(exception)
}
