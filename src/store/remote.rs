//! A published store behind a URL. Ranges of its segments are fetched when they are read, and cached.

use std::fs::{self, File};
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use twox_hash::XxHash3_128;
use ureq::Agent;
use ureq::http::{Response, StatusCode};
use ureq::tls::{RootCerts, TlsConfig};

use super::manifest::{self, Manifest, Segment};
use crate::error::{Error, Result};

/// A server that sends nothing for this long has stalled.
const PATIENCE: Duration = Duration::from_secs(20);

/// That of a store of a terabyte is smaller.
const MAX_MANIFEST_BYTES: u64 = 256 << 20;

static AGENT: LazyLock<Agent> = LazyLock::new(|| {
    #[expect(deprecated, reason = "it has no post-quantum key exchange, but what we fetch is public")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider);
    let patient = Agent::config_builder()
        .timeout_resolve(Some(PATIENCE))
        .timeout_connect(Some(PATIENCE))
        .timeout_per_read(Some(PATIENCE));
    patient.tls_config(tls.build()).user_agent(concat!("smtquery/", env!("CARGO_PKG_VERSION"))).build().into()
});

/// The URL that `location` is, without a last slash, unless it is a folder.
pub(crate) fn url_of(location: &Path) -> Option<&str> {
    let url = location.to_str().filter(|text| text.starts_with("http://") || text.starts_with("https://"))?;
    Some(url.trim_end_matches(manifest::FILE).trim_end_matches('/'))
}

fn digest(text: &str) -> String {
    format!("{:032x}", XxHash3_128::oneshot(text.as_bytes()))
}

/// Where this machine keeps what it knows of the store at `url`. There is none for a user without a home.
pub(crate) fn cache_of(url: &str) -> Option<PathBuf> {
    let own = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    Some(own.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("smtquery").join(digest(url)))
}

fn failure(url: &str, cause: impl std::fmt::Display) -> Error {
    Error::input(url.as_ref(), format!("cannot fetch it: {cause}"))
}

/// The manifest at `url`. The cache loses the segments that it no longer lists.
pub(super) fn manifest(url: &str) -> Result<Manifest> {
    let address = format!("{url}/{}", manifest::FILE);
    let text = AGENT.get(&address).header("Cache-Control", "no-cache").call();
    let text =
        text.and_then(|mut reply| reply.body_mut().with_config().limit(MAX_MANIFEST_BYTES).read_to_vec());
    let manifest = Manifest::parse(&text.map_err(|cause| failure(&address, cause))?, url.as_ref())?;
    if manifest.published.is_none() {
        return Err(Error::input(url.as_ref(), "this store was not written by `smtquery publish`"));
    }
    let listed: Vec<String> = manifest.all_segments().map(cached_name).collect();
    for entry in cache_of(url).and_then(|cache| cache.read_dir().ok()).into_iter().flatten().flatten() {
        if entry
            .file_name()
            .to_str()
            .is_some_and(|name| name.ends_with(".blocks") && !listed.iter().any(|own| own == name))
        {
            _ = fs::remove_file(entry.path());
        }
    }
    Ok(manifest)
}

fn cached_name(segment: &Segment) -> String {
    format!("{}.blocks", digest(&format!("{} {}", segment.file, segment.checksums)))
}

/// One segment at its URL.
#[derive(Debug)]
pub(super) struct RemoteFile {
    url: String,
    /// A file with holes where nothing has been fetched. Checksums tell which of its blocks are there.
    cache: Option<File>,
}

impl RemoteFile {
    /// Without a cache that can be written, each read is fetched.
    pub(super) fn new(store: &str, segment: &Segment) -> RemoteFile {
        let open = |folder: PathBuf| {
            fs::create_dir_all(&folder).ok()?;
            File::options()
                .read(true)
                .write(true)
                .create(true)
                .truncate(false)
                .open(folder.join(cached_name(segment)))
                .ok()
        };
        RemoteFile { url: format!("{store}/{}", segment.file), cache: cache_of(store).and_then(open) }
    }

    /// Leaves `block` as it is if the cache does not reach that far.
    pub(super) fn read_cached(&self, block: &mut [u8], start: u64) {
        _ = self.cache.as_ref().map(|cache| cache.read_exact_at(block, start));
    }

    fn keep(&self, bytes: &[u8], start: u64) {
        _ = self.cache.as_ref().map(|cache| cache.write_all_at(bytes, start));
    }

    pub(super) fn fetch(&self, bytes: &mut [u8], start: u64, size: u64) -> Result<()> {
        let wanted = start..start + bytes.len() as u64;
        let reply = AGENT.get(&self.url).header("Range", format!("bytes={start}-{}", wanted.end - 1)).call();
        let reply = reply.map_err(|cause| failure(&self.url, cause))?;
        self.receive(reply, bytes, wanted, size).map_err(|cause| failure(&self.url, cause))
    }

    fn receive(
        &self,
        reply: Response<ureq::Body>,
        bytes: &mut [u8],
        wanted: Range<u64>,
        size: u64,
    ) -> io::Result<()> {
        // A server that ignores ranges sends the whole file, and all of that is worth keeping.
        let sent = if reply.status() == StatusCode::PARTIAL_CONTENT { wanted.clone() } else { 0..size };
        let mut body = reply.into_body().into_reader();
        self.pass_over(&mut body, sent.start..wanted.start)?;
        body.read_exact(bytes)?;
        self.keep(bytes, wanted.start);
        if self.cache.is_some() {
            self.pass_over(&mut body, wanted.end..sent.end)?;
        }
        // The connection serves the next request only once its end has been seen.
        _ = body.read(&mut [0]);
        Ok(())
    }

    fn pass_over(&self, body: &mut impl Read, range: Range<u64>) -> io::Result<()> {
        const PIECE: u64 = 1 << 20;
        range.clone().step_by(PIECE as usize).try_for_each(|start| {
            let mut piece = vec![0; PIECE.min(range.end - start) as usize];
            body.read_exact(&mut piece).map(|()| self.keep(&piece, start))
        })
    }
}
