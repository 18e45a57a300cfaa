//! A request and its reply, as they pass between the server and a worker.

use std::path::PathBuf;

use axum::http::StatusCode;
use serde::{Deserialize, Serialize};

use crate::error::Error;

/// The server holds a reply until its visitor has fetched it.
pub(super) const MAX_REPLY_MEBIBYTES: usize = 128;

pub(super) const HTML: &str = "text/html; charset=utf-8";
pub(super) const TEXT: &str = "text/plain; charset=utf-8";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Request {
    /// Without its first slash.
    pub(super) path: String,
    pub(super) parameters: Vec<(String, String)>,
    /// The header of that name.
    pub(super) accept: String,
    pub(super) most_rows: usize,
    /// It comes from this machine, and through no proxy.
    pub(super) is_local: bool,
    /// Those of the server that name files, such as `--udfs`. The worker fills them in.
    #[serde(skip)]
    pub(super) flags: Vec<(&'static str, PathBuf)>,
}

impl Request {
    /// The values of a parameter that are not blank.
    pub(super) fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.parameters
            .iter()
            .filter(move |(key, value)| key == name && !value.trim().is_empty())
            .map(|(_, value)| value.as_str())
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.all(name).last()
    }

    /// A number that counts from 1.
    pub(super) fn ordinal(&self, name: &str) -> usize {
        self.get(name).and_then(|text| text.parse::<u32>().ok()).unwrap_or(1).max(1) as usize
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Reply {
    pub(super) status: u16,
    pub(super) content_type: String,
    /// The name under which a browser should save it.
    pub(super) file: Option<String>,
    pub(super) warnings: Vec<String>,
    pub(super) time_limits: Vec<f64>,
    #[serde(skip)]
    pub(super) body: Vec<u8>,
}

/// Why a request gets no answer.
#[derive(Debug)]
pub(super) struct Refusal(pub(super) StatusCode, pub(super) String);

impl Refusal {
    pub(super) fn past_limit(limit: String) -> Refusal {
        Refusal(
            StatusCode::UNPROCESSABLE_ENTITY,
            format!("the request is past this server's limit of {limit}"),
        )
    }

    pub(super) fn too_large() -> Refusal {
        Refusal::past_limit(format!("{MAX_REPLY_MEBIBYTES} MiB in a reply"))
    }
}

/// `error` with the names of its files alone, since a visitor need not learn where the store lies.
fn without_folders(mut error: Error) -> Error {
    if let Error::Input { path, .. }
    | Error::File { path, .. }
    | Error::Damaged { path, .. }
    | Error::NoStore(path)
    | Error::NewerStore(path) = &mut error
    {
        *path = path.file_name().unwrap_or_default().into();
    }
    error
}

impl<E: Into<Error>> From<E> for Refusal {
    fn from(error: E) -> Refusal {
        match without_folders(error.into()) {
            Error::Output(cause) if cause.kind() == std::io::ErrorKind::FileTooLarge => Refusal::too_large(),
            error @ (Error::Usage(_)
            | Error::Query { .. }
            | Error::NoCommonInstance(..)
            | Error::Failed(_)) => Refusal(StatusCode::BAD_REQUEST, without_flags(&error.to_string())),
            error => Refusal(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()),
        }
    }
}

impl Reply {
    pub(super) fn new(content_type: &str, body: impl Into<Vec<u8>>) -> Reply {
        Reply {
            status: 200,
            content_type: content_type.into(),
            file: None,
            warnings: Vec::new(),
            time_limits: Vec::new(),
            body: body.into(),
        }
    }

    pub(super) fn saved_as(self, file: &str) -> Reply {
        Reply { file: Some(file.into()), ..self }
    }
}

/// The body of a reply. Writing fails once it is past the limit.
#[derive(Default)]
pub(super) struct Body(pub(super) Vec<u8>);

impl std::io::Write for Body {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_REPLY_MEBIBYTES << 20 {
            return Err(std::io::Error::new(std::io::ErrorKind::FileTooLarge, Refusal::too_large().1));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// `message` without its advice on flags, which a visitor cannot give.
pub(super) fn without_flags(message: &str) -> String {
    match message.split_once("; ") {
        Some((fact, advice))
            if advice.split(' ').any(|word| word.starts_with("--")) && !message.contains('\n') =>
        {
            fact.into()
        }
        _ => message.into(),
    }
}
