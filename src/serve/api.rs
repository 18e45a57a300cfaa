//! What programs ask for, and what people download.

use std::path::Path;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::concat_batches;
use progress::DiagnosticKind;

use super::filter;
use super::message::{Body, Refusal, Reply, Request, TEXT};
use crate::engine::Batches;
use crate::error::Error;
use crate::extract::write_rows;
use crate::qlang::Wanted;
use crate::response::html::with_commas;
use crate::{Database, Format, QueryOptions, Response};

/// Each format with its media type.
const FORMATS: [(&str, &str); 4] = [
    ("json", "application/json"),
    ("csv", "text/csv; charset=utf-8"),
    ("arrow", "application/vnd.apache.arrow.file"),
    ("parquet", "application/vnd.apache.parquet"),
];

/// The first rows, and whether there are more.
pub(super) fn first_rows(rows: Batches, most: usize) -> crate::Result<(RecordBatch, bool)> {
    let (schema, mut batches, mut count) = (rows.schema(), Vec::new(), 0);
    for batch in rows {
        let batch = batch?;
        batches.push(batch.slice(0, batch.num_rows().min(most - count)));
        count += batch.num_rows();
        if count > most {
            break;
        }
    }
    Ok((concat_batches(&schema, &batches)?, count > most))
}

/// A table that is cut short could pass for the whole, so there is all of it or nothing.
fn all_rows(rows: Option<Batches>, request: &Request) -> Result<RecordBatch, Refusal> {
    match rows.map(|rows| first_rows(rows, request.most_rows)).transpose()? {
        Some((_, true)) => {
            Err(Refusal::past_limit(format!("{} rows", with_commas(request.most_rows as i64))))
        }
        Some((batch, false)) => Ok(batch),
        None => Ok(Response::default().into_batch()?),
    }
}

fn table(batch: RecordBatch, format: &str) -> Result<Reply, Refusal> {
    let known = FORMATS.iter().find(|(name, _)| *name == format);
    let (_, content_type) =
        known.ok_or_else(|| Error::Usage("the format is one of json, csv, arrow and parquet".into()))?;
    let mut body = Body::default();
    write_rows(Batches::of(batch), &[], format, Format::Csv, &mut body)?;
    Ok(Reply::new(content_type, body.0))
}

pub(super) fn ask(
    database: &Database,
    is_sql: bool,
    query: &str,
    options: &QueryOptions,
) -> crate::Result<Response> {
    match is_sql {
        true => Ok(Response { rows: Some(database.stream_sql(query)?), ..Response::default() }),
        false => database.query(query, options),
    }
}

pub(super) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own == extension)
}

/// `format`, or else the header `Accept`, chooses the form of the rows. Of an extractor's files, `file` chooses one,
/// and without it a picture goes first.
pub(super) fn query(database: &Database, request: &Request) -> Result<Reply, Refusal> {
    let query = request.get("q").ok_or_else(|| Error::Usage("give the query as the parameter `q`".into()))?;
    let mut response = ask(database, request.path == "api/sql", query, &QueryOptions::default())?;
    let accepted = FORMATS.iter().find(|(name, _)| request.accept.contains(name)).map(|(name, _)| *name);
    let format = request.get("format").or(accepted).unwrap_or("json");
    let mut paths: Vec<_> = response
        .contents
        .keys()
        .filter(|path| request.get("file").is_none_or(|own| **path == Path::new(own)))
        .collect();
    paths.sort_by_key(|path| (!has_extension(path, format), !has_extension(path, "svg")));
    let reply = match paths.first().filter(|_| response.rows.is_none() || request.get("file").is_some()) {
        Some(&path) if has_extension(path, "svg") => {
            Reply::new("image/svg+xml", response.contents[path].clone())
        }
        Some(&path) => Reply::new(TEXT, response.contents[path].clone())
            .saved_as(&path.file_name().unwrap_or_default().to_string_lossy()),
        None => table(all_rows(response.rows.take(), request)?, format)?,
    };
    let warnings = response.diagnostics.into_iter().filter(|own| own.kind != DiagnosticKind::Note);
    Ok(Reply { warnings: warnings.map(|own| own.message).collect(), ..reply })
}

pub(super) fn revision(database: &Database) -> Result<Reply, Refusal> {
    Ok(Reply::new(TEXT, database.revision()?))
}

/// The file of one instance.
pub(super) fn source(database: &Database, request: &Request) -> Result<Reply, Refusal> {
    let name = request.get("name").unwrap_or_default();
    Ok(Reply::new(TEXT, database.source(name)?).saved_as(name.rsplit(':').next().unwrap_or(name)))
}

/// The instances of a filter, as `names`, `csv`, `parquet` or `files`.
pub(super) fn download(database: &Database, request: &Request) -> Result<Reply, Refusal> {
    let (instances, mut body) = (filter::instances(request), Body::default());
    let select = |columns: &[&str]| {
        all_rows(
            database.answer(&instances.query(Wanted::Columns(columns))?, &QueryOptions::default())?.rows,
            request,
        )
    };
    match request.get("as").unwrap_or("names") {
        "names" => {
            Format::lines([Ok(select(&["Name"])?)].into_iter(), &mut body)?;
            Ok(Reply::new(TEXT, body.0).saved_as("names.txt"))
        }
        "files" => {
            database.archive(&instances, &mut body)?;
            Ok(Reply::new("application/gzip", body.0).saved_as("instances.tar.gz"))
        }
        format => {
            let columns = database.stream_sql("SELECT * FROM instances")?.schema();
            let columns = Vec::from_iter(
                columns.fields().iter().map(|field| field.name().as_str()).filter(|&name| name != "source"),
            );
            Ok(table(select(&columns)?, format)?.saved_as(&format!("instances.{format}")))
        }
    }
}
