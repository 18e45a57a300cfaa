//! Saves a table, or the rows of a query, as one file.

use std::path::Path;

use wording::{counted, unknown};

use crate::engine::Batches;
use crate::error::{Error, Result};
use crate::extract;
use crate::response::{Format, Response};
use crate::store::Table;
use crate::workspace::{QueryOptions, SolverOptions, Workspace};

/// How to export. Start from `default()` and set the fields that you need.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ExportOptions {
    /// Overwrites a file that smtquery did not write.
    pub force: bool,
    /// In CSV, puts no `'` before text that a spreadsheet would take for a formula.
    pub exact: bool,
    /// For the runs that a QLANG query needs.
    pub solving: SolverOptions,
}

pub(crate) fn export(
    workspace: &Workspace,
    source: &str,
    path: impl AsRef<Path>,
    options: &ExportOptions,
) -> Result<Response> {
    let source = source.trim();
    let path = path.as_ref();

    // `Select name From instances` is both, and SQL goes first.
    let is_qlang = source.get(..8).is_some_and(|start| start.eq_ignore_ascii_case("Extract "))
        || (crate::qlang::parse(source).is_ok() && !workspace.engine("")?.names_only_tables(source));
    let engine = workspace.engine(if is_qlang { "" } else { source })?;
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    if folder.is_some_and(|folder| folder.starts_with(&engine.snapshot.folder)) {
        return Err(Error::Usage(format!("{} lies in the store; export to another folder", path.display())));
    }
    let is_name_part = |c: char| c.is_alphanumeric() || c == '_';
    let words = source.split(|c| !is_name_part(c));
    let tables: Vec<Table> = words.filter_map(|word| Table::named(&word.to_lowercase())).collect();
    let csv = if options.exact { Format::ExactCsv } else { Format::Csv };
    let mut written = None;
    let mut write = |rows: Batches| match written {
        _ if rows.schema().fields().is_empty() => Ok(()),
        None => extract::export(rows, &tables, path, csv, &workspace.output(options.force))
            .map(|count| written = Some(count)),
        Some(_) => Err(Error::Usage("a file holds the rows of one query; only the first was written".into())),
    };
    if is_qlang {
        let querying = QueryOptions { solving: options.solving.clone(), ..QueryOptions::default() };
        let response = super::query(workspace, source, &querying)?;
        response.rows.map(write).transpose()?;
    } else if !source.chars().all(is_name_part) {
        engine.script(source, None, write)?;
    } else if tables.is_empty() && engine.predicates().find(source).is_none() {
        return Err(Error::Usage(unknown("table", source, Table::public().map(Table::name))));
    } else {
        write(engine.whole_table(&source.to_lowercase())?)?;
    }
    let written = written.ok_or_else(|| Error::Usage("the statement gives no rows".into()))?;
    workspace.progress.note(&format!("Wrote {}.", counted(written, "row")));
    Ok(Response::of_files(vec![path.into()]))
}
