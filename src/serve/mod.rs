//! The web pages. They are a thin caller of a [restricted](crate::Database::restrict) database.
//!
//! The server only speaks HTTP. Each request is answered by one of a few worker processes, since only a process can be
//! held to a limit of time and memory whatever the query does.

mod api;
mod filter;
mod form;
mod highlight;
mod links;
mod message;
mod pages;
mod server;
mod worker;
mod workers;

use std::ffi::OsString;
use std::net::SocketAddr;
use std::time::Duration;

pub(crate) use server::Server;
pub(crate) use worker::work;

/// What one request may take.
#[derive(Debug, Clone, Copy)]
pub(crate) struct RequestLimits {
    pub(crate) time: Duration,
    pub(crate) mebibytes: usize,
    pub(crate) rows: usize,
    /// How many are answered at once.
    pub(crate) jobs: usize,
}

pub(crate) struct Options {
    pub(crate) address: SocketAddr,
    /// The names under which the server may be reached, beside its address.
    pub(crate) hosts: Vec<String>,
    pub(crate) limits: RequestLimits,
    /// The program and the arguments that start a worker.
    pub(crate) worker: Vec<OsString>,
}
