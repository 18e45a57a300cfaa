//! SQL statements.

use datafusion::common::ParamValues;

use crate::engine::{Batches, Engine, with_large_stack};
use crate::error::{Error, Result};
use crate::response::Response;
use crate::workspace::Workspace;

/// Runs statements on the store as it was when the session began. Views that they define last as long as it does.
pub(crate) struct SqlSession(pub(crate) Engine);

impl SqlSession {
    /// Runs the statements of `sql` in turn, and calls `each` on the response of each.
    pub(crate) fn run(&self, sql: &str, mut each: impl FnMut(Response) -> Result<()>) -> Result<()> {
        with_large_stack(|| {
            self.0.script(sql, None, |rows| each(Response { rows: Some(rows), ..Response::default() }))
        })
    }
}

/// The rows of each statement of `sql`. None is computed yet, so a statement cannot use a table that another makes.
pub(crate) fn all_statements(workspace: &Workspace, sql: &str) -> Result<Vec<Batches>> {
    let mut all = Vec::new();
    workspace.engine(sql)?.script(sql, None, |rows| {
        all.push(rows);
        Ok(())
    })?;
    Ok(all)
}

pub(crate) fn last_statement(
    workspace: &Workspace,
    sql: &str,
    parameters: Option<&ParamValues>,
) -> Result<Batches> {
    let mut last: Option<Batches> = None;
    workspace.engine(sql)?.script(sql, parameters, |rows| {
        last.replace(rows).into_iter().flatten().try_for_each(|batch| batch.map(drop))
    })?;
    last.ok_or_else(|| Error::failed("no statement ran"))
}
