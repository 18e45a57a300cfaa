//! Fetches files and ranges of them. ureq follows redirects and reads chunked replies. This module checks the range of
//! each reply, and asks again after a failure of the server or the connection.

use std::io::{ErrorKind, Read};
use std::ops::Range;
use std::sync::LazyLock;
use std::time::Duration;

use ureq::Agent;
use ureq::http::{Response, StatusCode, header};
use ureq::tls::{RootCerts, TlsConfig};

/// A server that sends nothing for this long has stalled.
const PATIENCE: Duration = Duration::from_secs(20);

/// We ask this often for the range, and then this often for the whole file.
const ATTEMPTS: u32 = 4;

/// The pause after the first failure. It grows with each further one.
const PAUSE: Duration = Duration::from_millis(50);

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("404 Not Found")]
    NotFound,
    #[error("timeout: the server sent nothing for {} s", PATIENCE.as_secs())]
    Stalled,
    /// Asking again would not help.
    #[error("{0}")]
    Refused(StatusCode),
    #[error("{0}")]
    Passing(String),
}

impl From<ureq::Error> for Failure {
    fn from(error: ureq::Error) -> Self {
        match error {
            ureq::Error::Timeout(_) => Failure::Stalled,
            other => Failure::Passing(other.to_string()),
        }
    }
}

/// There is one for the process, so that its connections stay open.
static AGENT: LazyLock<Agent> = LazyLock::new(|| {
    #[expect(deprecated, reason = "ring is built anyway, and the other provider adds minutes to each build")]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider.into());
    Agent::config_builder()
        .tls_config(tls.build())
        .http_status_as_error(false)
        .timeout_connect(Some(PATIENCE))
        .timeout_per_read(Some(PATIENCE))
        .user_agent(concat!("smtquery/", env!("CARGO_PKG_VERSION")))
        .build()
        .into()
});

/// Gives the bytes of `file` below `url` to `take`, a piece at a time with its offset, for as long as that returns true.
/// They cover `range`, or else the whole file. After a failure, pieces may come again.
pub(super) fn fetch(
    url: &str,
    file: &str,
    range: Option<Range<u64>>,
    mut take: impl FnMut(u64, &[u8]) -> bool,
) -> Result<(), Failure> {
    let address = format!("{url}/{file}");
    let attempts = if range.is_some() { 2 * ATTEMPTS } else { ATTEMPTS };
    let mut failures = 0;
    loop {
        let asked = range.as_ref().filter(|_| failures < ATTEMPTS);
        let least_end = range.as_ref().map_or(0, |range| range.end);
        let outcome = request(&address, asked).and_then(|reply| pass_on(reply, asked, least_end, &mut take));
        failures += 1;
        match outcome {
            Err(Failure::Passing(_)) if failures < attempts => std::thread::sleep(PAUSE * failures),
            other => return other,
        }
    }
}

fn request(address: &str, range: Option<&Range<u64>>) -> Result<Response<ureq::Body>, Failure> {
    let mut request = AGENT.get(address).header(header::CACHE_CONTROL, "no-cache");
    if let Some(Range { start, end }) = range {
        request = request.header(header::RANGE, format!("bytes={start}-{}", end - 1));
    }
    let reply = request.call()?;
    match reply.status() {
        StatusCode::OK | StatusCode::PARTIAL_CONTENT => Ok(reply),
        StatusCode::NOT_FOUND => Err(Failure::NotFound),
        status if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS => {
            Err(Failure::Passing(status.to_string()))
        }
        status => Err(Failure::Refused(status)),
    }
}

/// Where in its file the body of `reply` starts. A server may ignore the range, and send the whole file.
fn start_of(reply: &Response<ureq::Body>) -> Option<u64> {
    if reply.status() == StatusCode::OK {
        return Some(0);
    }
    let range = reply.headers().get(header::CONTENT_RANGE)?.to_str().ok()?;
    range.strip_prefix("bytes ")?.split('-').next()?.parse().ok()
}

fn pass_on(
    reply: Response<ureq::Body>,
    asked: Option<&Range<u64>>,
    least_end: u64,
    take: &mut impl FnMut(u64, &[u8]) -> bool,
) -> Result<(), Failure> {
    let start = start_of(&reply).filter(|&start| start <= asked.map_or(0, |range| range.start));
    let mut offset = start.ok_or_else(|| Failure::Passing("the reply has another range".into()))?;
    let mut body = reply.into_body().into_reader();
    let mut piece = vec![0; 64 << 10];
    loop {
        match body.read(&mut piece) {
            Ok(0) if offset < least_end => return Err(Failure::Passing("the reply ends too early".into())),
            Ok(0) => return Ok(()),
            Ok(length) if take(offset, &piece[..length]) => offset += length as u64,
            Ok(_) => return Ok(()),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(ureq::Error::from(error).into()),
        }
    }
}
