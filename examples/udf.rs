//! A Rust function for SQL, and a predicate file that uses it: instances with a literal of four letters or more.
//!
//! Run it in the checkout with `cargo run --example udf`.

#![allow(clippy::disallowed_macros, clippy::disallowed_methods, reason = "an example prints")]

use std::sync::Arc;

use smtquery::datafusion::arrow::array::{AsArray, Int64Array};
use smtquery::datafusion::arrow::datatypes::DataType;
use smtquery::datafusion::logical_expr::{ColumnarValue, Volatility, create_udf};
use smtquery::{Database, IngestOptions};

const PREDICATE: &str = "CREATE VIEW has_word AS SELECT formula FROM nodes WHERE op = 'string' AND lower_case_letters(value) >= 4";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let store = tempfile::tempdir()?;
    let predicates = tempfile::tempdir()?;
    let mut database = Database::create(store.path())?;
    database.ingest(&["data"], &IngestOptions::default())?;

    let letters = |arguments: &[ColumnarValue]| {
        let texts = &ColumnarValue::values_to_arrays(arguments)?[0];
        let count = |text: &str| text.chars().filter(char::is_ascii_lowercase).count() as i64;
        let counts: Int64Array = texts.as_string::<i32>().iter().map(|text| text.map(count)).collect();
        Ok(ColumnarValue::Array(Arc::new(counts)))
    };
    let takes = vec![DataType::Utf8];
    let gives = DataType::Int64;
    database.register_udf(create_udf(
        "lower_case_letters",
        takes,
        gives,
        Volatility::Immutable,
        Arc::new(letters),
    ))?;

    std::fs::write(predicates.path().join("has_word.sql"), PREDICATE)?;
    database.add_predicates(predicates.path());
    for diagnostic in
        database.qlang("Select Name From equations:patterns Where hasWord", &mut std::io::stdout())?
    {
        eprintln!("{diagnostic}");
    }
    Ok(())
}
