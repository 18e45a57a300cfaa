//! What programs ask for, and what people download.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use axum::http::StatusCode;
use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::concat_batches;
use datafusion::arrow::datatypes::Schema;
use datafusion::common::ScalarValue;
use flate2::Compression;
use flate2::write::GzEncoder;
use progress::DiagnosticKind;

use super::message::{Body, Refusal, Reply, Request, TEXT, without_flags};
use super::{filter, links};
use crate::engine::Batches;
use crate::error::Error;
use crate::extract::write_rows;
use crate::qlang::Wanted;
use crate::response::html::with_commas;
use crate::store::{Columns, NewTable};
use crate::{Database, Format, Image, QueryOptions, Response};

/// Each format with its media type.
const FORMATS: [(&str, &str); 4] = [
    ("json", "application/json"),
    ("csv", "text/csv; charset=utf-8"),
    ("arrow", "application/vnd.apache.arrow.file"),
    ("parquet", "application/vnd.apache.parquet"),
];

const PICTURES: [(&str, &str, Image); 3] = [
    ("svg", "image/svg+xml", Image::Svg),
    ("png", "image/png", Image::Png),
    ("pdf", "application/pdf", Image::Pdf),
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
    match PICTURES.iter().find(|(extension, ..)| has_extension(path, extension)) {
        Some((_, content_type, _)) => Reply::new(content_type, content),
        None => Reply::new(TEXT, content).saved_as(&path.file_name().unwrap_or_default().to_string_lossy()),
    }
}

/// Of one picture and its numbers the one in `format`, or else the picture. Several others come as an archive.
fn files(files: &BTreeMap<PathBuf, Vec<u8>>, format: Option<&str>) -> Result<Reply, Refusal> {
    let stems: BTreeSet<PathBuf> = files.keys().map(|path| path.with_extension("")).collect();
    let fitting = |extension| files.iter().find(|(path, _)| has_extension(path, extension));
    let wanted = match format {
        Some(ARCHIVE) => None,
        Some(_) if stems.len() > 1 => None,
        Some(format) => {
            Some(fitting(format).ok_or_else(|| missing(&format!("file in the format `{format}`")))?)
        }
        None => fitting("svg").or(files.first_key_value().filter(|_| files.len() == 1)),
    };
    match wanted {
        Some((path, content)) if stems.len() == 1 => Ok(file(path, content)),
        _ => archive(files),
    }
}

fn missing(what: &str) -> Refusal {
    Refusal(StatusCode::BAD_REQUEST, format!("the query gives no {what}"))
}

fn table(batch: RecordBatch, format: &str) -> Result<Reply, Refusal> {
    let known = FORMATS.iter().find(|(name, _)| *name == format);
    let (_, content_type) = known
        .ok_or_else(|| Error::Usage("the format of a table is one of json, csv, arrow and parquet".into()))?;
    let mut body = Body::default();
    write_rows(Batches::of(batch), &[], format, Format::Csv, &mut body)?;
    Ok(Reply::new(content_type, body.0))
}

/// A response for each statement of SQL, or one for a query in QLANG.
pub(super) fn ask(
    database: &Database,
    is_sql: bool,
    query: &str,
    options: &QueryOptions,
) -> crate::Result<Vec<Response>> {
    let solving = &options.solving;
    if !is_sql {
        return Ok(vec![database.query(query, options)?]);
    } else if !solving.solvers.is_empty()
        || solving.timeout.is_some()
        || solving.queries != Default::default()
    {
        let why = "solvers, a time limit and a mode are for QLANG; in SQL write them into the query, as in standings('A,B', 10)";
        return Err(Error::Usage(why.into()));
    }
    Ok(database.statements(query)?.into_iter().map(Response::of_rows).collect())
}

/// The one that the parameter `statement` numbers. One of several must not pass for all.
fn chosen_statement(mut responses: Vec<Response>, request: &Request) -> Result<Response, Refusal> {
    let count = responses.len();
    let number = request.get("statement").map_or((count == 1).then_some(1), |number| number.parse().ok());
    let why = format!(
        "the query has {}, so `statement` must be a number from 1 to {count}",
        wording::counted(count, "statement")
    );
    let number = number.filter(|number| (1..=count).contains(number)).ok_or(Error::Usage(why))?;
    Ok(responses.swap_remove(number - 1))
}

/// `batch` as a file. A figure says little without its time limit, so the file's name has that, and so does a column.
fn table_under(limits: &[f64], batch: RecordBatch, stem: &str, format: &str) -> Result<Reply, Refusal> {
    let batch = match *limits {
        [limit] if batch.column_by_name("time_limit").is_none() => {
            let limits = NewTable::default().column("time_limit", vec![limit; batch.num_rows()]).finish()?;
            let fields = [&batch.schema().fields()[..], limits.schema().fields()].concat();
            RecordBatch::try_new(Schema::new(fields).into(), [batch.columns(), limits.columns()].concat())?
        }
        _ => batch,
    };
    Ok(table(batch, format)?.saved_as(&file_name(stem, limits, format)))
}

fn file_name(stem: &str, time_limits: &[f64], extension: &str) -> String {
    format!(
        "{stem}{}.{extension}",
        String::from_iter(time_limits.iter().map(|seconds| format!("-{seconds}s")))
    )
}

pub(super) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found == extension)
}

/// `format`, or else the header `Accept`, chooses the form of the rows. `part=details` asks for the second table of an
/// extractor, and `file` for one of its files.
pub(super) fn query(database: &Database, request: &Request) -> Result<Reply, Refusal> {
    let query = request.get("q").ok_or_else(|| Error::Usage("give the query as the parameter `q`".into()))?;
    let asked = request.get("format");
    let path = request.get("file").map(Path::new);
    let picture =
        PICTURES.iter().find(|(name, ..)| path.map_or(asked == Some(name), |path| has_extension(path, name)));
    let image = picture.map(|&(.., image)| image).unwrap_or_default();
    let options = QueryOptions { link: None, image, ..filter::options(request)? };
    let mut response = chosen_statement(ask(database, request.path == "api/sql", query, &options)?, request)?;
    let accepted = FORMATS.iter().find(|(name, _)| request.accept.contains(name)).map(|(name, _)| *name);
    let format = asked.or(accepted).unwrap_or("json");
    let limits = &response.time_limits;
    let wants_files = response.rows.is_none() || picture.is_some() || format == ARCHIVE;
    let reply = match (path, request.get("part")) {
        (Some(path), _) => file(path, response.contents.get(path).ok_or_else(|| missing("such file"))?),
        (_, Some("details")) => {
            let details = response.details.take().ok_or_else(|| missing("second table"))?;
            table_under(limits, all_rows(Some(Batches::of(details)), request)?, "details", format)?
        }
        (_, Some(part)) => return Err(missing(&format!("part `{part}`; its second table is `details`"))),
        _ if wants_files && !response.contents.is_empty() => files(&response.contents, asked)?,
        _ if picture.is_some() || format == ARCHIVE => return Err(missing("picture and no other file")),
        _ => table_under(limits, all_rows(response.rows.take(), request)?, "rows", format)?,
    };
    Ok(with_remarks(reply, &response))
}

fn with_remarks(reply: Reply, response: &Response) -> Reply {
    let warnings = response.diagnostics.iter().filter(|diagnostic| diagnostic.kind != DiagnosticKind::Note);
    let warnings = warnings.map(|warning| without_flags(&warning.message)).collect();
    Reply { warnings, time_limits: response.time_limits.clone(), ..reply }
}

fn json(value: impl serde::Serialize) -> Result<Reply, Refusal> {
    Ok(Reply::new(FORMATS[0].1, serde_json::to_vec(&value).map_err(Error::failed)?))
}

/// The values that the fields for the set, the logic and the family offer.
pub(super) fn places(database: &Database, request: &Request) -> Result<Reply, Refusal> {
    json(BTreeMap::from_iter(filter::places(database, request)?))
}

/// Those of one set, as words of QLANG.
pub(super) fn tracks(database: &Database, request: &Request) -> Result<Reply, Refusal> {
    let sql = "SELECT DISTINCT track FROM instances WHERE benchmark = ? AND track <> '' ORDER BY track";
    let set = ScalarValue::from(request.get("set").unwrap_or_default());
    let tracks = database.stream_sql_with(sql, vec![set])?.into_batch()?;
    let word = |track: &str| match track.contains([' ', ',', '(', ')', ';', ':']) {
        true => links::word(track),
        false => track.into(),
    };
    json(Vec::from_iter((0..tracks.num_rows()).filter_map(tracks.texts("track")).map(word)))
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
    let instances = filter::instances(request)?;
    let options = filter::options(request)?;
    let kind = request.get("as").unwrap_or("names");
    let all = database.stream_sql("SELECT * FROM instances")?.schema();
    let columns = match kind {
        "names" | "files" => vec!["Name"],
        _ => {
            all.fields().iter().map(|field| field.name().as_str()).filter(|&name| name != "source").collect()
        }
    };
    let mut response = database.answer(&instances.query(Wanted::Columns(&columns))?, &options)?;
    let limits = &response.time_limits;
    let mut body = Body::default();
    let reply = match kind {
        "names" => {
            Format::lines([Ok(all_rows(response.rows.take(), request)?)].into_iter(), &mut body)?;
            Reply::new(TEXT, body.0).saved_as(&file_name("names", limits, "txt"))
        }
        "files" => {
            database.archive_under(&instances, &options.solving, &mut body)?;
            Reply::new("application/gzip", body.0).saved_as(&file_name("instances", limits, ARCHIVE))
        }
        format => table_under(limits, all_rows(response.rows.take(), request)?, "instances", format)?,
    };
    Ok(with_remarks(reply, &response))
}
