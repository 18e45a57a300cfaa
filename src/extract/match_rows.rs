//! The rows of `grep` and of `Extract Matches`: each match with its place in the file and its text.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use patterns::{Pattern, Undecided, term_text};
use smtlib::{Formula, Places};

use crate::engine::patterns::column_of_hole;
use crate::error::Result;
use crate::store::{Kind, NewTable, field};

const COLUMNS: [(&str, Kind); 5] = [
    ("name", Kind::Text),
    ("line", Kind::Int),
    ("column", Kind::Int),
    ("term", Kind::Text),
    ("occurrences", Kind::Int),
];

/// What is shown of the matches of a pattern.
#[derive(Clone)]
pub(crate) struct Listing {
    pub(crate) pattern: Pattern,
    /// Of one file.
    pub(crate) most: usize,
    /// The most characters of a term.
    pub(crate) width: usize,
    pub(crate) has_holes: bool,
}

pub(crate) struct Listed {
    line: usize,
    column: usize,
    term: String,
    occurrences: i64,
    holes: Vec<Option<String>>,
}

impl Listing {
    fn hole_columns(&self) -> Vec<String> {
        let holes = self.pattern.holes().into_iter().filter(|_| self.has_holes);
        holes.map(|hole| column_of_hole(hole, &COLUMNS.map(|(name, _)| name))).collect()
    }

    pub(crate) fn schema(&self) -> SchemaRef {
        let of_holes = self.hole_columns().into_iter().map(|name| field(Kind::Text, &name));
        Arc::new(Schema::new(Vec::from_iter(
            COLUMNS.iter().map(|&(name, kind)| field(kind, name)).chain(of_holes),
        )))
    }

    /// In the order of the file.
    pub(crate) fn matches_in(&self, formula: &Formula, places: &Places) -> Result<Vec<Listed>, Undecided> {
        let mut matches = self.pattern.matches_in_assertions(formula)?;
        matches.sort_by_key(|(found, _)| places.offset(found.term.into()));
        matches.truncate(self.most);
        let lines_and_columns = places.lines_and_columns(matches.iter().map(|(found, _)| found.term.into()));
        let listed = lines_and_columns.zip(&matches).map(|([line, column], (found, occurrences))| {
            let bindings = found.bindings.iter().filter(|_| self.has_holes);
            let holes = bindings.map(|binding| Some(binding.as_ref()?.text(formula, self.width))).collect();
            Listed {
                line,
                column,
                term: term_text(formula, found.term, self.width),
                occurrences: *occurrences,
                holes,
            }
        });
        Ok(listed.collect())
    }

    /// The rows of some files, each of which comes with its name.
    pub(crate) fn batch(&self, files: &[(&str, &[Listed])]) -> Result<RecordBatch> {
        let rows = || files.iter().flat_map(|&(_, rows)| rows);
        let mut table = NewTable::default()
            .column("name", files.iter().flat_map(|&(name, rows)| std::iter::repeat_n(name, rows.len())))
            .column("line", rows().map(|row| row.line))
            .column("column", rows().map(|row| row.column))
            .column("term", rows().map(|row| row.term.as_str()))
            .column("occurrences", rows().map(|row| row.occurrences));
        for (position, name) in self.hole_columns().iter().enumerate() {
            table = table.column(name, rows().map(|row| row.holes[position].as_deref()));
        }
        table.finish()
    }
}
