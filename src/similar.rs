//! Compares files that need not be ingested, or one instance, with the instances of the store.

use std::path::PathBuf;

use datafusion::arrow::array::RecordBatch;
use mining::Sketch;
use patterns::Term;
use progress::DiagnosticKind;
use rayon::prelude::*;
use smtlib::Dialect;

use crate::error::{Error, Result};
use crate::extract::similar::{self, Compared, Named};
use crate::ingest::{FoundScript, scripts_in};
use crate::qlang::{Selection, Wanted};
use crate::query::Execution;
use crate::response::Response;
use crate::workspace::{Instances, SolverOptions, Workspace};

/// How to compare files with the store. Start from `default()` and set the fields that you need.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct SimilarOptions {
    /// Those with which the files are compared.
    pub instances: Instances,
    /// Without it, each file is read by the names that it uses.
    pub dialect: Option<Dialect>,
}

/// Its path, and its sketch or why it has none.
fn sketched(script: FoundScript, dialect: Option<Dialect>) -> (String, Result<Sketch, String>) {
    let (path, bytes) = script.read();
    let sketch = |bytes: Vec<u8>| {
        let dialect = dialect.unwrap_or_else(|| Dialect::detect(&bytes));
        let formula = smtlib::read(&bytes, dialect).map_err(|error| format!("{path}:{error}"))?;
        let live = formula.reachable(formula.assertions()).into_iter().map(|term| term.index() as Term);
        Ok(Sketch::of(&formula, &Vec::from_iter(live)))
    };
    let sketch = bytes.map_err(|cause| format!("{path}: {cause}")).and_then(sketch);
    (path, sketch)
}

pub(crate) fn similar(
    workspace: &Workspace,
    paths: Vec<PathBuf>,
    options: &SimilarOptions,
) -> Result<Response> {
    workspace.check_unrestricted("read a file")?;
    let query = options.instances.query(Wanted::NAMES)?;
    let solving = SolverOptions { no_solve: true, ..SolverOptions::default() };
    let mut execution = Execution::new(workspace, &query, &solving)?;
    let known: Vec<Named> = execution.selection()?.with_content().read(&execution.engine)?;

    let mut files = Vec::new();
    let mut found = 0;
    let task = workspace.progress.start("files", None);
    for scripts in scripts_in(paths)? {
        let sketches: Vec<_> =
            scripts?.into_par_iter().map(|script| sketched(script, options.dialect)).collect();
        found += sketches.len();
        task.advance(sketches.len())?;
        for (path, sketch) in sketches {
            match sketch {
                Ok(sketch) => files.push((path, sketch)),
                Err(cause) => workspace.progress.report(DiagnosticKind::LeftOut, &cause),
            }
        }
    }
    drop(task);
    if found == 0 {
        return Err(Error::Usage("there is no .smt, .smt2 or .smt25 file to compare".into()));
    }
    let compared =
        Vec::from_iter(files.iter().map(|(name, sketch)| Compared { name, formula: None, sketch }));
    let sketches = similar::sketches_of(&execution.engine, &known)?;
    similar::nearest_rows(&compared, &known, &sketches).map(Response::of_batch)
}

/// The `most` instances that are nearest to the one called `name`, with the columns `name` and `similarity`.
pub(crate) fn neighbours(workspace: &Workspace, name: &str, most: usize) -> Result<RecordBatch> {
    let engine = workspace.engine("")?;
    let known: Vec<Named> = Selection::everything(&engine)?.with_content().read(&engine)?;
    similar::neighbours(name, &known, &similar::sketches_of(&engine, &known)?, most)
}
