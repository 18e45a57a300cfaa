//! The table `quantifiers`, as a view of the sources of readable files.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, ListArray, StructArray};
use datafusion::arrow::buffer::OffsetBuffer;
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::catalog::TableProvider;
use datafusion::error::DataFusionError;
use datafusion::functions::core::expr_fn::get_field;
use datafusion::logical_expr::{ColumnarValue, Volatility, create_udf};
use datafusion::prelude::{JoinType, ident};

use super::Engine;
use crate::error::Result;
use crate::store::{QuantifierRow, Table, batch_of};

/// The columns of the table but `formula`, as an element of a list.
fn element() -> FieldRef {
    Field::new_list_field(DataType::Struct(Table::Quantifiers.schema().fields()[1..].into()), true).into()
}

/// A list of rows for each of some texts.
fn lists_of(arguments: &[ColumnarValue]) -> Result<ColumnarValue, DataFusionError> {
    let texts = arguments[0].to_array(1)?;
    let of_text = |text: Option<&str>| QuantifierRow::all_of(text.unwrap_or_default().as_bytes());
    let lists: Vec<Vec<QuantifierRow>> = texts.as_string_view().iter().map(of_text).collect();
    let rows = batch_of::<QuantifierRow>(lists.iter().flatten())
        .map_err(|error| DataFusionError::External(error.into()))?;
    let offsets = OffsetBuffer::from_lengths(lists.iter().map(Vec::len));
    let lists: ArrayRef =
        Arc::new(ListArray::try_new(element(), offsets, Arc::new(StructArray::from(rows)), None)?);
    Ok(lists.into())
}

impl Engine {
    pub(super) fn quantifiers(&self) -> Result<Arc<dyn TableProvider>> {
        let rows_of =
            |table| self.context.read_table(self.stored(table, self.snapshot.manifest.segments(table)));
        let readable = rows_of(Table::Formulas)?
            .filter(ident("error").is_null())?
            .select([ident("formula").alias("readable")])?;
        let sources =
            rows_of(Table::Sources)?.join(readable, JoinType::LeftSemi, &["formula"], &["readable"], None)?;
        let read = create_udf(
            "quantifiers_of",
            vec![DataType::Utf8View],
            DataType::List(element()),
            Volatility::Immutable,
            Arc::new(lists_of),
        );
        let lists = sources.select([ident("formula"), read.call(vec![ident("content")]).alias("row")])?;
        let rows = lists.unnest_columns(&["row"])?.filter(ident("row").is_not_null())?;
        let cells = Table::Quantifiers.columns()[1..]
            .iter()
            .map(|column| get_field(ident("row"), column.name.as_str()).alias(&column.name));
        Ok(rows.select([ident("formula")].into_iter().chain(cells))?.into_view())
    }
}
