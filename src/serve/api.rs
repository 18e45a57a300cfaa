//! What programs ask for, and what people download.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use axum::http::StatusCode;
use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::concat_batches;
use flate2::Compression;
use flate2::write::GzEncoder;
use progress::DiagnosticKind;

use super::filter;
use super::message::{Body, Refusal, Reply, Request, TEXT, without_flags};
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

/// The format of all the files of an extractor.
pub(super) const ARCHIVE: &str = "tar.gz";

/// The first `shown` rows, and how many there are. Counting stops once it is past `most`.
pub(super) fn first_rows(rows: Batches, shown: usize, most: usize) -> crate::Result<(RecordBatch, usize)> {
    let schema = rows.schema();
    let mut batches = Vec::new();
    let mut count = 0;
    for batch in rows {
        let batch = batch?;
        batches.extend((count < shown).then(|| batch.slice(0, batch.num_rows().min(shown - count))));
        count += batch.num_rows();
        if count > most {
            break;
        }
    }
    Ok((concat_batches(&schema, &batches)?, count))
}

/// A table that is cut short could pass for the whole, so there is all of it or nothing.
fn all_rows(rows: Option<Batches>, request: &Request) -> Result<RecordBatch, Refusal> {
    match rows.map(|rows| first_rows(rows, request.most_rows, request.most_rows)).transpose()? {
        Some((_, count)) if count > request.most_rows => {
            Err(Refusal::past_limit(format!("{} rows", with_commas(request.most_rows as i64))))
        }
        Some((batch, _)) => Ok(batch),
        None => Ok(Response::default().into_batch()?),
    }
}

fn archive(files: &BTreeMap<PathBuf, Vec<u8>>) -> Result<Reply, Refusal> {
    let mut archive = tar::Builder::new(GzEncoder::new(Body::default(), Compression::fast()));
    for (path, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        archive.append_data(&mut header, path, &content[..])?;
    }
    Ok(Reply::new("application/gzip", archive.into_inner()?.finish()?.0).saved_as("files.tar.gz"))
}

fn file(path: &Path, content: &[u8]) -> Reply {
    match has_extension(path, "svg") {
        true => Reply::new("image/svg+xml", content),
        false => Reply::new(TEXT, content).saved_as(&path.file_name().unwrap_or_default().to_string_lossy()),
    }
}

/// The only one of `files`, or of one picture and its numbers the one in `format`, or else all as an archive.
fn files(files: &BTreeMap<PathBuf, Vec<u8>>, format: &str) -> Result<Reply, Refusal> {
    let stems: BTreeSet<PathBuf> = files.keys().map(|path| path.with_extension("")).collect();
    let fitting = |extension| files.iter().find(|(path, _)| has_extension(path, extension));
    let only = files.first_key_value().filter(|_| files.len() == 1);
    match fitting(format).or(fitting("svg")).or(only) {
        Some((path, content)) if stems.len() == 1 && format != ARCHIVE => Ok(file(path, content)),
        _ => archive(files),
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
    path.extension().is_some_and(|found| found == extension)
}

/// `format`, or else the header `Accept`, chooses the form of the rows. `part=details` asks for the second table of an
/// extractor, and `file` for one of its files.
pub(super) fn query(database: &Database, request: &Request) -> Result<Reply, Refusal> {
    let query = request.get("q").ok_or_else(|| Error::Usage("give the query as the parameter `q`".into()))?;
    let mut response = ask(
        database,
        request.path == "api/sql",
        query,
        &QueryOptions { link: None, ..filter::options(request)? },
    )?;
    let accepted = FORMATS.iter().find(|(name, _)| request.accept.contains(name)).map(|(name, _)| *name);
    let format = request.get("format").or(accepted).unwrap_or("json");
    let missing = |what: &str| Refusal(StatusCode::NOT_FOUND, format!("the query gives no {what}"));
    let reply = if let Some(path) = request.get("file").map(Path::new) {
        file(path, response.contents.get(path).ok_or_else(|| missing("such file"))?)
    } else if request.get("part") == Some("details") {
        let details = response.details.take().ok_or_else(|| missing("second table"))?;
        table(all_rows(Some(Batches::of(details)), request)?, format)?.saved_as(&format!("details.{format}"))
    } else if !response.contents.is_empty() && (response.rows.is_none() || format == ARCHIVE) {
        files(&response.contents, format)?
    } else if format == ARCHIVE {
        return Err(missing("files"));
    } else {
        table(all_rows(response.rows.take(), request)?, format)?.saved_as(&format!("rows.{format}"))
    };
    let warnings = response.diagnostics.iter().filter(|diagnostic| diagnostic.kind != DiagnosticKind::Note);
    Ok(Reply { warnings: warnings.map(|warning| without_flags(&warning.message)).collect(), ..reply })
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
    let instances = filter::instances(request);
    let options = filter::options(request)?;
    let select = |columns: &[&str]| {
        all_rows(database.answer(&instances.query(Wanted::Columns(columns))?, &options)?.rows, request)
    };
    let mut body = Body::default();
    match request.get("as").unwrap_or("names") {
        "names" => {
            Format::lines([Ok(select(&["Name"])?)].into_iter(), &mut body)?;
            Ok(Reply::new(TEXT, body.0).saved_as("names.txt"))
        }
        "files" => {
            database.archive_under(&instances, &options.solving, &mut body)?;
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
