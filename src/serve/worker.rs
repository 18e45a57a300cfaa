//! The process that answers requests. Its standard input is a socket to the server.
//!
//! A request is a line of JSON. A reply is the lengths of its head and of its body, the head in JSON, and the body.

#![allow(clippy::disallowed_methods, reason = "a worker answers on its standard output")]

use std::io::{BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::mpsc;

use axum::http::StatusCode;

use super::message::{MAX_REPLY_MEBIBYTES, Refusal, Reply, Request};
use super::{api, pages};
use crate::database::Database;
use crate::error::{Error, Result};

fn answer(database: &Database, request: &Request) -> Result<Reply, Refusal> {
    let reply = match request.path.as_str() {
        "" => pages::overview(database, request),
        "instances" => pages::instances(database, request),
        "instance" => pages::instance(database, request),
        "solvers" | "compare" | "disputes" | "trend" => pages::solvers(database, request),
        "query" => pages::query(database, request),
        "download" => api::download(database, request),
        "source" => api::source(database, request),
        "api/sql" | "api/qlang" => api::query(database, request),
        "api/places" => api::places(database, request),
        "api/tracks" => api::tracks(database, request),
        "api/revision" => api::revision(database),
        _ => Err(Refusal(StatusCode::NOT_FOUND, "there is no such page".into())),
    }?;
    if reply.body.len() > MAX_REPLY_MEBIBYTES << 20 { Err(Refusal::too_large()) } else { Ok(reply) }
}

/// Answers requests until the server goes. The commands that pages show get `flags`.
pub(crate) fn work(mut database: Database, flags: &[(&'static str, PathBuf)]) -> Result<()> {
    database.restrict();
    let mut server = UnixStream::from(std::io::stdin().as_fd().try_clone_to_owned()?);
    let lines = BufReader::new(server.try_clone()?).lines();
    let (sender, requests) = mpsc::channel();
    std::thread::spawn(move || {
        _ = lines.map_while(Result::ok).try_for_each(|line| sender.send(line));
        // No query may outlive the server.
        std::process::exit(0)
    });
    for line in requests {
        let request = Request { flags: flags.into(), ..serde_json::from_str(&line).map_err(Error::failed)? };
        let reply = answer(&database, &request).unwrap_or_else(|refusal| pages::refusing(&request, refusal));
        let head = serde_json::to_vec(&reply).map_err(Error::failed)?;
        let lengths = [head.len(), reply.body.len()].map(|length| (length as u32).to_le_bytes());
        server.write_all(&[lengths.as_flattened(), &head].concat())?;
        server.write_all(&reply.body)?;
    }
    Ok(())
}
