use std::io::Write;
use std::net::ToSocketAddrs;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::options::seconds;
use super::{Done, terminal};
use crate::serve::{self, Options, RequestLimits, Server};
use crate::{Database, Error, Result};

const DEFAULT_MEBIBYTES: usize = 2048;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The port; 0 takes any that is free
    #[arg(long, value_name = "N", default_value = "8642")]
    port: u16,
    /// The address to listen on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    host: String,
    /// A further name under which the server may be reached, as behind a proxy
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    allow_host: Vec<String>,
    /// Open the first page in a browser
    #[arg(long)]
    open: bool,
    /// The time limit of a request. --memory-limit gives that of its memory, by default 2G
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "30")]
    timeout: f64,
    /// The most rows in a reply
    #[arg(long, value_name = "N", default_value = "1000000")]
    max_rows: NonZeroUsize,
    /// How many requests are answered at once
    #[arg(long, value_name = "N", default_value = "4")]
    jobs: NonZeroUsize,
    /// Answer the requests of a server
    #[arg(long, hide = true)]
    worker: bool,
}

impl Arguments {
    /// `typed` are the arguments of the command, with which each worker is started.
    pub(super) fn run(
        self,
        mut database: Database,
        mebibytes: Option<NonZeroUsize>,
        mut flags: Vec<(&'static str, PathBuf)>,
        typed: &[std::ffi::OsString],
        out: &mut dyn Write,
    ) -> Result<Done> {
        if self.worker {
            database.limit_memory(None);
            database.on_progress(|_| {});
            let usual_conf = PathBuf::from(runner::Config::DEFAULT_FOLDER);
            if usual_conf.join("conf.yml").exists() && flags.iter().all(|(flag, _)| *flag != "--confloc") {
                flags.push(("--confloc", usual_conf));
            }
            return serve::work(database, &flags).map(|()| Done::Fully);
        }
        // A store that is named and missing is most likely mistyped.
        if flags.iter().all(|(flag, _)| *flag != "--db") {
            database.create_if_missing()?;
        }
        // On a large store that takes longer than a request may.
        database.complete()?;
        let address = (self.host.as_str(), self.port).to_socket_addrs().ok().and_then(|mut all| all.next());
        let address = address
            .ok_or_else(|| Error::Usage(format!("--host: `{}` is no address of this machine", self.host)))?;
        let time = Duration::from_secs_f64(self.timeout);
        let mebibytes = mebibytes.map_or(DEFAULT_MEBIBYTES, usize::from);
        let limits = RequestLimits { time, mebibytes, rows: self.max_rows.get(), jobs: self.jobs.get() };
        let worker = [&runner::own_command()?, typed, &["--worker".into()]].concat();
        let mut hosts = [self.allow_host, vec![self.host]].concat();
        if !address.ip().is_loopback() {
            terminal::tell("warning: all who can reach this address can read the whole store");
            hosts.push(gethostname::gethostname().to_string_lossy().into());
        }
        let server = Server::bind(Options { address, hosts, limits, worker })?;
        let url = format!("http://{}/", server.address()?);
        writeln!(out, "{url}").and_then(|()| out.flush())?;
        if self.open
            && let Err(cause) =
                Command::new("xdg-open").arg(&url).stdin(Stdio::null()).stdout(Stdio::null()).spawn()
        {
            terminal::tell(&format!("warning: cannot open a browser with xdg-open: {cause}"));
        }
        server.run(|| terminal::STOP.load(Ordering::Relaxed)).map(|()| Done::Fully)
    }
}
