//! Single formulas, and tables of numbers to learn from.

use super::execution::Execution;
use super::{Callback, Database, Instances, QueryOptions, SolverOptions};
use crate::error::{Error, Result};
use crate::extract::{SelectedFormulas, feature_names};
use crate::formula::Formula;
use crate::qlang::{self, instance};
use crate::response::Response;
use crate::store::Columns;

impl Database {
    /// The formula of the instance `name`, which is `SET:TRACK:FILE`.
    pub fn formula(&self, name: &str) -> Result<Formula> {
        self.call(|database| {
            let (query, options) = (
                qlang::parse(&format!("Select Name From {}", qlang::quoted(name)))?,
                SolverOptions::default(),
            );
            let mut execution = Execution::new(database, &query, &options)?;
            let (selection, engine) = (execution.selection()?, &execution.engine);
            let found = engine.collect(selection.rows()?.project(["name", "error"].map(instance))?)?;
            if found.num_rows() != 1 || found.texts("name")(0) != Some(name) {
                return Err(Error::Usage(format!(
                    "`{name}` is no single instance; name one as SET:TRACK:FILE"
                )));
            }
            if let Some(error) = found.texts("error")(0) {
                return Err(Error::Failed(format!("{name}:{error}")));
            }
            let mut formulas =
                SelectedFormulas::read(engine, &selection, &database.progress)?.into_formulas(engine)?;
            formulas.next().unwrap_or_else(|| {
                Err(Error::Failed(format!("the store has results of {name}, but not its file")))
            })
        })
    }

    /// A row for each readable one of `instances`, sorted by `name`, with the columns of the table `features` and
    /// the registered features.
    pub fn features(&self, instances: &Instances, options: &SolverOptions) -> Result<Response> {
        let own = self
            .plugins
            .iter()
            .filter(|own| matches!(own.callback, Callback::Feature(_)))
            .map(|own| own.column_name());
        let columns: Vec<String> = feature_names().into_iter().chain(own).collect();
        self.on_readable(&format!("Select Name, {}", columns.join(", ")), instances, options)
    }

    /// The same rows as [`features`](Self::features) gives, with the PAR-2 of each solver. Missing runs are done.
    pub fn runtimes(&self, instances: &Instances, options: &SolverOptions) -> Result<Response> {
        self.on_readable("Extract Runtimes", instances, options)
    }

    fn on_readable(&self, action: &str, instances: &Instances, options: &SolverOptions) -> Result<Response> {
        let options = QueryOptions { solving: options.clone(), ..QueryOptions::default() };
        self.query(&format!("{} Where has_content", instances.query(action)), &options)
    }
}
