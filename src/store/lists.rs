//! Reads a column of lists of integers without Arrow's reader, which spends most of its time on lists and items that
//! may be NULL. None of ours is.

use std::ops::Range;
use std::sync::Arc;

use datafusion::parquet::column::reader::ColumnReaderImpl;
use datafusion::parquet::data_type::Int64Type;
use datafusion::parquet::file::metadata::ColumnChunkMetaData;
use datafusion::parquet::file::serialized_reader::SerializedPageReader;

use super::Part;
use crate::error::{Error, Result};

/// The levels of so many rows stay in the processor's cache.
const ROWS_AT_ONCE: usize = 4096;

pub(super) struct Lists {
    /// Where the items of each row start, and then where the last ones end.
    pub(super) starts: Vec<u32>,
    pub(super) items: Vec<i64>,
}

/// `column` as it would be if its pages stood at the start of a file.
pub(super) fn from_start(column: &ColumnChunkMetaData) -> Result<ColumnChunkMetaData> {
    let start = column.byte_range().0 as i64;
    let moved =
        column.clone().into_builder().set_dictionary_page_offset(column.dictionary_page_offset().map(|_| 0));
    Ok(moved.set_data_page_offset(column.data_page_offset() - start).build()?)
}

impl Part {
    /// The rows in `ranges`, which are in ascending order, of the column `name`.
    pub(super) fn lists(&self, name: &str, ranges: impl Iterator<Item = Range<usize>>) -> Result<Lists> {
        let column = self.columns().iter().find(|column| column.column_path().parts()[0] == name);
        let column = column.ok_or_else(|| Error::Failed(format!("a segment has no column `{name}`")))?;
        let pages = SerializedPageReader::new(
            Arc::new(self.pages(column)?),
            &from_start(column)?,
            self.rows(),
            None,
        )?;
        let mut reader = ColumnReaderImpl::<Int64Type>::new(column.column_descr_ptr(), Box::new(pages));
        let of_item = column.column_descr().max_def_level();
        let mut starts = Vec::with_capacity(self.rows() + 1);
        let mut items = Vec::with_capacity(column.num_values() as usize);
        let mut definitions = Vec::new();
        let mut repetitions = Vec::new();
        let mut position = 0;
        for rows in ranges {
            reader.skip_records(rows.start - position)?;
            position = rows.start;
            while position < rows.end {
                definitions.clear();
                repetitions.clear();
                let mut item = items.len() as u32;
                let wanted = ROWS_AT_ONCE.min(rows.end - position);
                let (read, ..) = reader.read_records(
                    wanted,
                    Some(&mut definitions),
                    Some(&mut repetitions),
                    &mut items,
                )?;
                if read != wanted {
                    return Err(Error::Failed(format!("the column `{name}` of a segment ends early")));
                }
                // Each level writes to the place of the next row, and only the first of a row moves on from it.
                let mut row = starts.len();
                starts.resize(row + read + 1, 0);
                for (&definition, &repetition) in definitions.iter().zip(&repetitions) {
                    starts[row] = item;
                    row += usize::from(repetition == 0);
                    item += u32::from(definition == of_item);
                }
                starts.pop();
                position += read;
            }
        }
        starts.push(items.len() as u32);
        Ok(Lists { starts, items })
    }
}
