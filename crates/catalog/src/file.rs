//! Opens a catalog without touching it, and goes through the rows of its tables.

use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use progress::Progress;
use results::Answer;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Row};

use crate::{Error, Result};

const MAGIC: &[u8; 16] = b"SQLite format 3\0";

const TABLES: [&str; 12] = [
    "Benchmarks",
    "Queries",
    "Families",
    "Licenses",
    "TargetSolvers",
    "Symbols",
    "SymbolCounts",
    "Solvers",
    "SolverVariants",
    "Evaluations",
    "Results",
    "Ratings",
];

/// The progress advances after so many rows.
const STEP: usize = 1 << 14;

pub struct Catalog {
    connection: Connection,
    progress: Progress,
}

/// A pipe is not looked into, since that would take its first bytes.
pub fn is_sqlite(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *MAGIC
}

/// SQLite reads the rest of a last page that is cut as zeros, and says nothing.
fn check_length(path: &Path) -> Result<()> {
    let mut header = Vec::new();
    File::open(path)?.take(32).read_to_end(&mut header)?;
    header.resize(32, 0xff);
    let page_size = match u16::from_be_bytes([header[16], header[17]]) {
        1 => 1 << 16,
        size => u64::from(size),
    };
    let needs = page_size * u64::from(u32::from_be_bytes([header[28], header[29], header[30], header[31]]));
    let has = path.metadata()?.len();
    if has < needs { Err(Error::CutShort { has, needs }) } else { Ok(()) }
}

impl Catalog {
    pub fn open(path: &Path, progress: &Progress) -> Result<Catalog> {
        let path = path.canonicalize()?;
        let mut log = path.clone().into_os_string();
        log.push("-wal");
        let has_log = Path::new(&log).metadata().is_ok_and(|log| log.len() > 0);
        if !has_log {
            check_length(&path)?;
        }
        // Even a reader makes files beside a database that keeps a log, unless it is told that nothing will change.
        let mode = if has_log { "mode=ro" } else { "immutable=1" };
        let escaped = String::from_iter(path.as_os_str().as_bytes().iter().map(|&byte| match byte {
            b'/' => "/".into(),
            _ => format!("%{byte:02x}"),
        }));
        let flags =
            OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(format!("file:{escaped}?{mode}"), flags)?;
        for table in TABLES {
            let sql = "SELECT count(*) FROM sqlite_schema WHERE type = 'table' AND name = ?1 COLLATE NOCASE";
            if connection.query_row(sql, [table], |row| row.get::<_, i64>(0))? == 0 {
                return Err(Error::NoCatalog(table));
            }
        }
        Ok(Catalog { connection, progress: progress.clone() })
    }

    pub(crate) fn count(&self, table: &str) -> Result<usize> {
        Ok(self
            .connection
            .query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get::<_, i64>(0))?
            as usize)
    }

    /// Calls `visit` on each row of `sql`. The progress calls those rows `what`.
    pub(crate) fn each<E: From<Error>>(
        &self,
        what: &str,
        sql: &str,
        mut visit: impl FnMut(Cells) -> Result<(), E>,
    ) -> Result<(), E> {
        let task = self.progress.start(what, None);
        let mut statement = self.connection.prepare(sql).map_err(Error::from)?;
        let mut rows = statement.raw_query();
        let mut count = 0;
        while let Some(row) = rows.next().map_err(Error::from)? {
            visit(Cells(row))?;
            count += 1;
            if count % STEP == 0 {
                task.advance(STEP).map_err(Error::from)?;
            }
        }
        Ok(())
    }
}

/// One row. A column of SQLite may hold a value of any kind, and one of another kind than we ask for reads as `None`.
pub(crate) struct Cells<'a>(&'a Row<'a>);

impl<'a> Cells<'a> {
    pub(crate) fn int(&self, column: usize) -> Option<i64> {
        self.0.get_ref(column).ok()?.as_i64().ok()
    }

    /// A time or a size, which is never below zero.
    pub(crate) fn amount(&self, column: usize) -> Option<f64> {
        let number = match self.0.get_ref(column).ok()? {
            ValueRef::Integer(number) => number as f64,
            ValueRef::Real(number) => number,
            _ => return None,
        };
        Some(number).filter(|number| number.is_finite() && *number >= 0.0)
    }

    pub(crate) fn text(&self, column: usize) -> Option<String> {
        let bytes = self.0.get_ref(column).ok()?.as_bytes().ok()?;
        Some(String::from_utf8_lossy(bytes).trim().to_owned()).filter(|text| !text.is_empty())
    }

    /// Only the early years have this word.
    pub(crate) fn says_timeout(&self, column: usize) -> bool {
        self.0.get_ref(column).is_ok_and(|value| value.as_bytes().is_ok_and(|word| word == b"timeout"))
    }

    /// `None` unless it is sat or unsat.
    pub(crate) fn answer(&self, column: usize) -> Option<Answer> {
        match self.0.get_ref(column).ok()?.as_bytes().ok()? {
            b"sat" => Some(Answer::Sat),
            b"unsat" => Some(Answer::Unsat),
            _ => None,
        }
    }
}
