//! Fetches files and ranges of them, for a caller that is not async. object_store follows redirects, checks the range
//! of each reply, and tries again after a failure of the server or the connection.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Duration;

use axum::http::{HeaderMap, HeaderValue, header};
use futures::StreamExt;
use object_store::http::{HttpBuilder, HttpStore};
use object_store::{ClientOptions, GetOptions, ObjectStore, RetryConfig};
use tokio::runtime::{Builder, Runtime};

/// A server that sends nothing for this long has stalled.
const PATIENCE: Duration = Duration::from_secs(20);

/// How often a request is repeated after an error of the server.
const RETRIES: usize = 4;

/// object_store does not ask again after a reply that is shorter than it should be. We ask so often for the range, and
/// then so often for the whole file.
const ATTEMPTS: usize = 3;

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("404 Not Found")]
    NotFound,
    #[error("timeout: the server sent nothing for {} s", PATIENCE.as_secs())]
    Stalled,
    #[error("{0}")]
    Other(String),
}

impl From<object_store::Error> for Failure {
    fn from(error: object_store::Error) -> Self {
        match error {
            object_store::Error::NotFound { .. } => Failure::NotFound,
            other => Failure::Other(other.to_string().trim_start_matches("Generic HTTP error: ").into()),
        }
    }
}

/// Does `work` on a thread of its own, since the caller may be one of DataFusion's.
fn wait_for<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> Result<T, Failure> {
    static RUNTIME: LazyLock<std::io::Result<Runtime>> =
        LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build());
    let runtime = RUNTIME.as_ref().map_err(|cause| Failure::Other(cause.to_string()))?;
    let (sender, receiver) = std::sync::mpsc::channel();
    let task = runtime.spawn(async move { _ = sender.send(work.await) });
    receiver.recv_timeout(PATIENCE).map_err(|_| Failure::Stalled).inspect_err(|_| task.abort())
}

/// One client for each store, so that its connections stay open.
fn client(url: &str) -> Result<Arc<HttpStore>, Failure> {
    static CLIENTS: Mutex<BTreeMap<String, Arc<HttpStore>>> = Mutex::new(BTreeMap::new());
    let mut clients = CLIENTS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(client) = clients.get(url) {
        return Ok(client.clone());
    }
    let options = ClientOptions::new()
        .with_allow_http(true)
        .with_timeout_disabled()
        .with_connect_timeout(PATIENCE)
        .with_user_agent(HeaderValue::from_static(concat!("smtquery/", env!("CARGO_PKG_VERSION"))))
        .with_default_headers(HeaderMap::from_iter([(
            header::CACHE_CONTROL,
            HeaderValue::from_static("no-cache"),
        )]));
    let retry = RetryConfig { max_retries: RETRIES, retry_timeout: PATIENCE / 2, ..RetryConfig::default() };
    let client = HttpBuilder::new().with_url(url).with_client_options(options).with_retry(retry).build()?;
    Ok(clients.entry(url.into()).or_insert(client.into()).clone())
}

/// Gives the bytes of `file` below `url` to `take`, a piece at a time with its offset, for as long as that returns true.
/// They cover `range`, or else the whole file. After a failure, pieces may come again.
pub(super) fn fetch(
    url: &str,
    file: &str,
    mut range: Option<Range<u64>>,
    mut take: impl FnMut(u64, &[u8]) -> bool,
) -> Result<(), Failure> {
    let client = client(url)?;
    let mut failures = 0;
    loop {
        let options = GetOptions { range: range.clone().map(Into::into), ..GetOptions::default() };
        let request = (client.clone(), object_store::path::Path::from(file));
        let failure = match wait_for(async move { request.0.get_opts(&request.1, options).await })? {
            Err(object_store::Error::NotSupported { .. }) if range.take().is_some() => continue,
            Err(error) => error.into(),
            Ok(reply) => match pass_on(reply, &mut take) {
                Ok(()) => return Ok(()),
                Err(failure) => failure,
            },
        };
        failures += 1;
        if !matches!(failure, Failure::Other(_)) || (failures % ATTEMPTS == 0 && range.take().is_none()) {
            return Err(failure);
        }
    }
}

fn pass_on(reply: object_store::GetResult, take: &mut impl FnMut(u64, &[u8]) -> bool) -> Result<(), Failure> {
    let Range { start: mut at, end } = reply.range;
    let mut pieces = reply.into_stream();
    while let (Some(piece), rest) = wait_for(pieces.into_future())? {
        let piece = piece?;
        if !take(at, &piece) {
            return Ok(());
        }
        at += piece.len() as u64;
        pieces = rest;
    }
    if at < end { Err(Failure::Other("the reply ends too early".into())) } else { Ok(()) }
}
