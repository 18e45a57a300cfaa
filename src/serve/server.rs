//! HTTP: who may ask, how many at once, and the headers of each reply.

use std::net::{IpAddr, SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::extract::connect_info::Connected;
use axum::extract::{ConnectInfo, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::serve::IncomingStream;
use bytes::Bytes;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use super::message::{Refusal, Reply, Request, TEXT};
use super::workers::Workers;
use super::{Options, RequestLimits};
use crate::error::{Error, Result};
use crate::response::html::STYLE;

/// So many requests may wait for a worker, or for their visitor to fetch their reply.
const MOST_WAITING: usize = 64;

/// Nothing but our own style, script and pictures, so a text that escaped its quoting could still do nothing.
const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' data:; connect-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// A proxy on this machine passes on the requests of other hosts, and says so with one of these.
const PROXY_HEADERS: [&str; 4] = ["forwarded", "via", "x-forwarded-for", "x-real-ip"];

const SCRIPT: &str = "text/javascript; charset=utf-8";

struct Shared {
    hosts: Vec<String>,
    limits: RequestLimits,
    workers: Workers,
    places: Arc<Semaphore>,
    turns: Arc<Semaphore>,
}

#[derive(Clone)]
struct Connection {
    /// The address of ours that it came to.
    own_address: Option<IpAddr>,
    is_from_this_machine: bool,
}

impl Connected<IncomingStream<'_, tokio::net::TcpListener>> for Connection {
    fn connect_info(stream: IncomingStream<'_, tokio::net::TcpListener>) -> Self {
        _ = stream.io().set_nodelay(true);
        Connection {
            own_address: stream.io().local_addr().ok().map(|address| address.ip().to_canonical()),
            is_from_this_machine: stream.remote_addr().ip().to_canonical().is_loopback(),
        }
    }
}

/// A body that keeps its place until it has been sent.
struct Placed(
    Vec<u8>,
    #[expect(dead_code, reason = "dropping it frees the place")] Option<OwnedSemaphorePermit>,
);

impl AsRef<[u8]> for Placed {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

pub(crate) struct Server {
    listener: TcpListener,
    shared: Arc<Shared>,
}

impl Server {
    pub(crate) fn bind(Options { address, hosts, limits, worker }: Options) -> Result<Server> {
        let refused = |cause| {
            Error::Failed(format!("cannot listen on {address}: {cause}; --port chooses another port"))
        };
        let listener = TcpListener::bind(address)
            .and_then(|listener| listener.set_nonblocking(true).map(|()| listener))
            .map_err(refused)?;
        let workers = Workers::start(worker, limits)
            .map_err(|cause| Error::Failed(format!("cannot start a worker: {cause}")))?;
        let [places, turns] =
            [limits.jobs + MOST_WAITING, limits.jobs].map(|count| Arc::new(Semaphore::new(count)));
        Ok(Server { listener, shared: Shared { hosts, limits, workers, places, turns }.into() })
    }

    pub(crate) fn address(&self) -> Result<SocketAddr> {
        self.listener.local_addr().map_err(Error::failed)
    }

    /// Serves until it `should_stop`.
    pub(crate) fn run(self, should_stop: impl Fn() -> bool) -> Result<()> {
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::failed)?;
        let router =
            axum::Router::new().fallback(axum::routing::get(respond).post(respond)).with_state(self.shared);
        let served = runtime.block_on(async {
            let listener = tokio::net::TcpListener::from_std(self.listener)?;
            tokio::spawn(
                axum::serve(listener, router.into_make_service_with_connect_info::<Connection>())
                    .into_future(),
            );
            while !should_stop() {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
            Ok::<_, std::io::Error>(())
        });
        served.map_err(Error::failed)
    }
}

/// The header `Host` without its port, and the address that it is, if any.
fn host_in(header: &str) -> Option<(String, Option<IpAddr>)> {
    let name = header.parse::<Authority>().ok().filter(|_| !header.contains('@'))?.host().to_lowercase();
    let address = name.trim_matches(['[', ']']).parse().ok();
    Some((name, address))
}

fn names_loopback(header: &str) -> bool {
    host_in(header).is_some_and(|(name, address)| {
        name == "localhost" || address.is_some_and(|address| address.is_loopback())
    })
}

impl Shared {
    /// Another site could give its own name our address, and its scripts could then read the store.
    fn is_own_host(&self, header: &str, own_address: Option<IpAddr>) -> bool {
        let Some((name, address)) = host_in(header) else { return false };
        names_loopback(header)
            || (address.is_some() && address == own_address)
            || self.hosts.iter().filter_map(|allowed| host_in(allowed)).any(|(allowed, _)| allowed == name)
    }

    async fn answer(self: Arc<Self>, request: Request) -> Result<Reply, Refusal> {
        let turn = tokio::time::timeout(self.limits.time, self.turns.clone().acquire_owned()).await;
        let turn = turn.map_err(|_| self.busy())?;
        // A closed connection drops this future, and the receiver with it.
        let (sender, receiver) = oneshot::channel();
        tokio::task::spawn_blocking(move || {
            let reply = self.workers.answer(&request, || !sender.is_closed());
            drop(turn);
            _ = sender.send(reply);
        });
        receiver.await.map_err(Error::failed)?
    }

    fn busy(&self) -> Refusal {
        Refusal(
            StatusCode::SERVICE_UNAVAILABLE,
            format!(
                "the server is busy, as it answers {} at once; try again soon",
                wording::counted(self.limits.jobs, "request")
            ),
        )
    }
}

async fn respond(
    State(shared): State<Arc<Shared>>,
    ConnectInfo(connection): ConnectInfo<Connection>,
    uri: Uri,
    headers: HeaderMap,
    form: Bytes,
) -> Response {
    let text =
        |name| headers.get(name).and_then(|value: &HeaderValue| value.to_str().ok()).unwrap_or_default();
    if !shared.is_own_host(text(header::HOST), connection.own_address) {
        let why =
            "This server does not answer to that host name. `smtquery serve --allow-host NAME` lets it.\n";
        return with_headers(Reply { status: StatusCode::FORBIDDEN.as_u16(), ..Reply::new(TEXT, why) }, None);
    }
    // A query that is too long for an address comes as a form.
    let parameters = [uri.query().unwrap_or_default().as_bytes(), &form]
        .map(|text| serde_urlencoded::from_bytes::<Vec<_>>(text).unwrap_or_default());
    let is_forwarded = PROXY_HEADERS.iter().any(|&name| headers.contains_key(name));
    let request = Request {
        path: uri.path().trim_start_matches('/').into(),
        parameters: parameters.concat(),
        accept: text(header::ACCEPT).into(),
        most_rows: shared.limits.rows,
        is_local: connection.is_from_this_machine && names_loopback(text(header::HOST)) && !is_forwarded,
        flags: Vec::new(),
    };
    let place = shared.places.clone().try_acquire_owned().ok();
    let reply = match request.path.as_str() {
        "style.css" => Ok(Reply::new("text/css; charset=utf-8", STYLE)),
        "script.js" => Ok(Reply::new(SCRIPT, include_str!("../../templates/script.js"))),
        "completion.js" => Ok(Reply::new(SCRIPT, include_str!("../../templates/completion.js"))),
        _ if place.is_none() => Err(shared.busy()),
        _ => shared.answer(request.clone()).await,
    };
    with_headers(reply.unwrap_or_else(|refusal| super::pages::refusing(&request, refusal)), place)
}

fn with_headers(
    Reply { status, content_type, file, warnings, time_limits, body }: Reply,
    place: Option<OwnedSemaphorePermit>,
) -> Response {
    let plain = |c: char| if c.is_ascii_alphanumeric() || "-_.".contains(c) { c } else { '_' };
    let saved =
        file.map(|file| format!("attachment; filename=\"{}\"", file.chars().map(plain).collect::<String>()));
    let printable = |warning: &String| {
        warning.chars().take(500).map(|c| if c.is_ascii_graphic() { c } else { ' ' }).collect()
    };
    let fixed = [
        (header::CONTENT_TYPE, content_type),
        (header::CONTENT_SECURITY_POLICY, POLICY.into()),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff".into()),
        (header::REFERRER_POLICY, "no-referrer".into()),
        (header::CACHE_CONTROL, "no-cache".into()),
    ];
    let warnings = warnings
        .iter()
        .take(10)
        .map(|warning| (HeaderName::from_static("smtquery-warning"), printable(warning)));
    let limits = time_limits
        .iter()
        .map(|seconds| (HeaderName::from_static("smtquery-time-limit"), seconds.to_string()));
    let saved = saved.map(|value| (header::CONTENT_DISPOSITION, value));
    let all = fixed.into_iter().chain(saved).chain(warnings).chain(limits);
    let headers: HeaderMap =
        all.filter_map(|(name, value): (_, String)| Some((name, value.try_into().ok()?))).collect();
    let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    (status, headers, Bytes::from_owner(Placed(body, place))).into_response()
}
