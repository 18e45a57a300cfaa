//! SQL statements.

use datafusion::arrow::array::RecordBatch;
use datafusion::common::ParamValues;

use super::Database;
use crate::engine::{Batches, Engine, with_large_stack};
use crate::error::{Error, Result};
use crate::response::Response;

/// Runs statements on the store as it was when the session began. Views that they define last as long as it does.
pub struct SqlSession(Engine);

impl SqlSession {
    /// Runs the statements of `sql` in turn, and calls `each` on the response of each.
    pub fn run(&self, sql: &str, mut each: impl FnMut(Response) -> Result<()>) -> Result<()> {
        with_large_stack(|| {
            self.0.script(sql, None, |rows| each(Response { rows: Some(rows), ..Response::default() }))
        })
    }
}

impl Database {
    /// All rows of the last statement of `sql`.
    pub fn sql(&self, sql: &str) -> Result<RecordBatch> {
        self.stream_sql(sql)?.into_batch()
    }

    /// The rows of the last statement of `sql`, as they are computed.
    pub fn stream_sql(&self, sql: &str) -> Result<Batches> {
        self.last_statement(sql, None)
    }

    /// The same with values for the placeholders `?`, `$1` or `$name`. They need no quoting.
    pub fn stream_sql_with(&self, sql: &str, parameters: impl Into<ParamValues>) -> Result<Batches> {
        self.last_statement(sql, Some(&parameters.into()))
    }

    fn last_statement(&self, sql: &str, parameters: Option<&ParamValues>) -> Result<Batches> {
        self.call(|database| {
            let mut last: Option<Batches> = None;
            database.engine(sql)?.script(sql, parameters, |rows| {
                last.replace(rows).into_iter().flatten().try_for_each(|batch| batch.map(drop))
            })?;
            last.ok_or_else(|| Error::failed("no statement ran"))
        })
    }

    /// For several statements that share their views. They cannot use plugins.
    pub fn sql_session(&self) -> Result<SqlSession> {
        self.sql_session_for("")
    }

    /// The same with the analyses and plugins that `sql` names.
    pub(crate) fn sql_session_for(&self, sql: &str) -> Result<SqlSession> {
        self.call(|database| database.engine(sql).map(SqlSession))
    }
}
