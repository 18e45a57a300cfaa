use std::path::PathBuf;

use crate::database::Database;
use crate::error::{Error, Result, unknown};
use crate::extract::{Format, export};
use crate::progress::counted;
use crate::store::Table;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The name of a table, or an SQL query
    #[arg(value_name = "TABLE|QUERY")]
    source: String,
    /// Its extension chooses the format: .parquet, .csv, .jsonl, .json or .arrow
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Overwrite a file that smtquery did not write
    #[arg(long)]
    force: bool,
    /// In CSV, put a ' before any text that a spreadsheet would take for a formula
    #[arg(long)]
    spreadsheet: bool,
}

impl Arguments {
    pub(super) fn run(self, database: &Database) -> Result<String> {
        let (engine, source) = (database.engine("")?, self.source.trim());
        let is_name = source.chars().all(|c| c.is_alphanumeric() || c == '_');
        if is_name
            && Table::named(&source.to_lowercase()).is_none()
            && engine.predicates().find(source).is_none()
        {
            return Err(Error::Usage(unknown("table", source, Table::public().map(Table::name))));
        }
        let folder = self.out.parent().and_then(|folder| folder.canonicalize().ok());
        if folder.is_some_and(|folder| folder.starts_with(&engine.snapshot.folder)) {
            return Err(Error::Usage(format!(
                "{} lies in the store; export to another folder",
                self.out.display()
            )));
        }
        let sql = if is_name { format!("SELECT * FROM {source}") } else { source.into() };
        let words = sql.split(|c: char| !c.is_alphanumeric() && c != '_');
        let tables: Vec<Table> = words.filter_map(|word| Table::named(&word.to_lowercase())).collect();
        let output = database.output(self.force);
        let (csv, mut rows) = (if self.spreadsheet { Format::Spreadsheet } else { Format::Csv }, None);
        engine.script(&sql, |batches| match rows {
            _ if batches.schema().fields().is_empty() => Ok(()),
            None => export(batches, &tables, &self.out, csv, &output).map(|count| rows = Some(count)),
            Some(_) => {
                Err(Error::Usage("a file holds the rows of one query; only the first was written".into()))
            }
        })?;
        database.progress.note(&format!(
            "Wrote {}.",
            counted(rows.ok_or_else(|| Error::Usage("the statement gives no rows".into()))?, "row")
        ));
        Ok(self.out.display().to_string())
    }
}
