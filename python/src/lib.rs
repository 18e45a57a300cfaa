//! The native part of the Python package: a thin layer over `smtquery::Database`. The files in `smtquery/` beside it
//! give it keyword arguments, docstrings and the ways to other libraries.
//!
//! This crate must never do what a Rust program could not do through that door.

mod call;
mod errors;
mod formula;
mod options;
mod plugins;
mod rows;
mod store;

use std::ffi::OsString;
use std::path::Path;

use pyo3::prelude::*;
use smtquery::{Database, Error};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the command line. `load` gives the plugins of a file.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>, load: Py<PyAny>) -> u8 {
    let load_plugins = |file: &Path, database: &mut Database| {
        let loaded = Python::attach(|py| {
            let plugins = load
                .bind(py)
                .call1((file,))
                .and_then(|plugins| plugins.extract::<Vec<plugins::Definition>>());
            plugins.map_err(|error| {
                Error::Failed(format!("{}: {}", file.display(), errors::Raised::new(py, error)))
            })
        });
        loaded?.into_iter().try_for_each(|plugin| database.register(plugins::plugin(plugin)))
    };
    py.detach(|| smtquery::cli::main_with(arguments, &load_plugins))
}

#[pymodule]
fn _smtquery(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let python: Option<OsString> = module.py().import("sys")?.getattr("executable")?.extract()?;
    python
        .into_iter()
        .for_each(|python| smtquery::cli::set_own_command(vec![python, "-m".into(), "smtquery".into()]));
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(main, module)?)?;
    module.add_function(wrap_pyfunction!(formula::parse, module)?)?;
    module.add_function(wrap_pyfunction!(formula::literal, module)?)?;
    module.add_class::<formula::Formula>()?;
    module.add_class::<formula::Formulas>()?;
    module.add_class::<formula::Query>()?;
    module.add_class::<formula::Term>()?;
    module.add_class::<formula::Match>()?;
    module.add_class::<rows::Rows>()?;
    module.add_class::<store::Store>()
}
