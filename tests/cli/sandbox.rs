//! A temporary folder to run the binary in. Its store and its `conf.yml` are in the default places.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub const BINARY: &str = env!("CARGO_BIN_EXE_smtquery");

/// A path in the checkout.
pub fn project(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// A path in the shared data, which only the ignored tests read.
pub fn shared(path: &str) -> String {
    project(&format!("../shared/{path}"))
}

/// A script that declares the strings `x` and `y` and asserts `term`.
pub fn script(term: &str) -> String {
    format!("(declare-const x String)\n(declare-const y String)\n(assert {term})\n(check-sat)\n")
}

pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn signal(child: &Child, signal: i32) {
    // SAFETY: the child has not been waited for, so the id is still its own.
    unsafe { libc::kill(child.id() as i32, signal) };
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}

#[derive(Debug)]
pub struct Ran {
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Ran {
        let output =
            command.output().unwrap_or_else(|cause| panic!("{command:?}: {cause}; `tests/run` installs it"));
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ran { status: output.status.code(), out, err }
    }

    /// Standard output, after success.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, Some(0), "{}{}", self.out, self.err);
        self.out
    }

    #[track_caller]
    pub fn fails(self, status: i32, cause: &str) {
        assert_eq!(self.status, Some(status), "{}{}", self.out, self.err);
        assert_has(&self.err, cause);
    }
}

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox(tempfile::tempdir().unwrap())
    }

    /// With the project's sample instances ingested.
    pub fn with_samples() -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.ok(&["ingest", &project("data")]);
        sandbox
    }

    /// With an instance `s:t:N.smt2` for each term, counted from 0.
    pub fn with_terms(terms: &[impl AsRef<str>]) -> Sandbox {
        Sandbox::with_scripts(&terms.iter().map(|term| script(term.as_ref())).collect::<Vec<_>>())
    }

    /// With so many such instances, each known to be sat and with its number as a string.
    pub fn with_sat_files(count: usize) -> Sandbox {
        let file = |number| format!("(set-info :status sat){}", script(&format!("(= x \"{number}\")")));
        Sandbox::with_scripts(&Vec::from_iter((0..count).map(file)))
    }

    /// With an instance `s:t:N.smt2` for each script, counted from 0.
    pub fn with_scripts(scripts: &[impl AsRef<str>]) -> Sandbox {
        let sandbox = Sandbox::new();
        for (number, script) in scripts.iter().enumerate() {
            sandbox.write(&format!("in/s/t/{number}.smt2"), script.as_ref());
        }
        sandbox.ok(&["ingest", "in"]);
        sandbox
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|cause| panic!("{path}: {cause}"))
    }

    /// A shell script in `bin`, which is on the PATH.
    pub fn program(&self, name: &str, body: &str) {
        self.write(&format!("bin/{name}"), format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path(format!("bin/{name}")), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Defines solvers that are shell scripts.
    pub fn fakes(&self, solvers: &[(&str, &str)]) {
        let mut configuration = String::from("solvers:\n");
        for (name, body) in solvers {
            self.program(name, &format!("[ \"$1\" = --version ] && echo '{name} 1.0' && exit\n{body}"));
            configuration += &format!("  {name}: {{binary: bin/{name}}}\n");
        }
        self.write("data/conf/conf.yml", configuration);
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let folder = Path::new(BINARY).parent().unwrap().display();
        let path = format!("{}:{folder}:{}", self.path("bin").display(), std::env::var("PATH").unwrap());
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.0.path()).env_remove("SMTQUERY_DB").env("PATH", path).stdin(Stdio::null());
        command.env("XDG_CACHE_HOME", self.path("cache"));
        command
    }

    /// Runs a line of bash, in which `smtquery` is the binary under test.
    pub fn shell(&self, line: &str) -> Ran {
        Ran::of(self.command("bash").args(["-euo", "pipefail", "-c", line]))
    }

    pub fn spawn(&self, arguments: &[&str]) -> Child {
        self.command(BINARY).args(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(self.command(BINARY).args(arguments))
    }

    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> String {
        self.run(arguments).ok()
    }

    #[track_caller]
    pub fn qlang(&self, query: &str) -> String {
        self.ok(&["qlang", query])
    }

    /// The rows as CSV, without the header and the last line end.
    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        self.ok(&["sql", "--format", "csv", sql]).lines().skip(1).collect::<Vec<_>>().join("\n")
    }

    /// The named columns of what a line of bash prints with `--format csv`, without the header.
    #[track_caller]
    pub fn columns(&self, line: &str, names: &[&str]) -> String {
        let text = self.shell(&format!("{line} --format csv")).ok();
        let mut reader = csv::Reader::from_reader(text.as_bytes());
        let header = reader.headers().unwrap().clone();
        let position = |name| {
            header.iter().position(|column| column == name).unwrap_or_else(|| panic!("no {name} in {text}"))
        };
        let row = |record: csv::StringRecord| {
            Vec::from_iter(names.iter().map(|&name| &record[position(name)])).join(",")
        };
        Vec::from_iter(reader.records().map(|record| row(record.unwrap()))).join("\n")
    }

    /// Runs a script of `tests/python`, and returns what it prints.
    #[track_caller]
    pub fn python(&self, script: &str, arguments: &[&str]) -> String {
        Ran::of(self.command("python3").arg(project(&format!("tests/python/{script}"))).args(arguments)).ok()
    }
}
