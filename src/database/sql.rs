//! SQL statements.

use datafusion::arrow::array::RecordBatch;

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
            self.0.script(sql, |rows| each(Response { rows: Some(rows), ..Response::default() }))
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
        self.call(|database| {
            let mut last: Option<Batches> = None;
            database.engine(sql)?.script(sql, |rows| {
                last.replace(rows).into_iter().flatten().try_for_each(|batch| batch.map(drop))
            })?;
            last.ok_or_else(|| Error::failed("no statement ran"))
        })
    }

    /// For several statements that share their views.
    pub fn sql_session(&self) -> Result<SqlSession> {
        self.call(|database| database.engine("").map(SqlSession))
    }
}
