//! Which build a command starts: its program, what that says of itself, and the files that it loads.
//!
//! Only the contents of files count, so a build may be moved. When in doubt a file counts: that may cost runs, and
//! the other mistake would pass a broken build.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::UNIX_EPOCH;

use files::AtPath;
use parking_lot::Mutex;
use progress::Progress;
use results::Build;

use super::digests::Digests;
use super::loaded_files;
use crate::options::ProcessLimits;
use crate::process::{End, Launcher, Process, Reply, UntilExit, locate};
use crate::{Banner, Definitions, Result, digest_of};

const LIMITS: ProcessLimits = ProcessLimits { seconds: 10.0, cpu_seconds: None, memory_mib: 4096 };

/// Programs that only start another, which is the solver. A number may follow the name, as in `python3.12`.
const STARTERS: [&str; 16] = [
    "bash", "dash", "env", "java", "nice", "node", "perl", "pypy", "python", "ruby", "scala", "sh", "stdbuf",
    "taskset", "timeout", "zsh",
];

/// After these, `java` takes a list of jars and folders with `:` between them.
const CLASS_PATH_FLAGS: [&str; 3] = ["-cp", "-classpath", "--class-path"];

#[derive(Clone)]
pub(super) struct Examined {
    pub(super) banner: Banner,
    pub(super) build: Build,
    /// Those that the arguments name, each as it is written there.
    pub(super) files: Vec<String>,
    pub(super) last_changed: f64,
}

/// Whether `program` only starts another, as `python3` does.
pub fn is_starter(program: &Path) -> bool {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    STARTERS.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}

/// The files that `arguments` name, alone or after a `=`, and the folders of a class path.
fn files_in(arguments: &[String]) -> Vec<String> {
    let mut files = Vec::new();
    for (position, argument) in arguments.iter().enumerate() {
        if position > 0 && CLASS_PATH_FLAGS.contains(&arguments[position - 1].as_str()) {
            let entries = argument.split(':').map(|entry| entry.trim_end_matches('*'));
            files.extend(entries.filter(|entry| Path::new(entry).exists()));
        } else {
            let value = argument.split_once('=').map(|(_, value)| value);
            let mut paths =
                [Some(argument.as_str()), value, argument.strip_prefix('@')].into_iter().flatten();
            files.extend(paths.find(|path| Path::new(path).is_file()));
        }
    }
    files.into_iter().map(String::from).collect()
}

/// As the column `runs.arguments` has them. `files` are those that they name.
pub(super) fn stored_arguments(arguments: &[String], files: &[String]) -> String {
    let stored = |argument: &String| {
        let parts = argument.split_inclusive(['=', ':', '@']).map(|part| {
            let path = part.trim_end_matches(['=', ':', '@', '*']);
            if files.iter().any(|file| file == path) { part.replacen(path, "<file>", 1) } else { part.into() }
        });
        if files.contains(argument) { "<file>".into() } else { parts.collect::<String>() }
    };
    serde_json::Value::from_iter(arguments.iter().map(stored)).to_string()
}

/// Asks the programs that a command starts about themselves.
struct Asker<'a> {
    launcher: Launcher,
    progress: &'a Progress,
}

impl Asker<'_> {
    fn ask(&self, command: &mut Command) -> Result<Reply> {
        let program = PathBuf::from(command.get_program());
        Process::start(command).at(&program)?.exchange(b"", &mut UntilExit, LIMITS, self.progress)
    }

    /// The script, jar, module or program that `starter` is to start, if we can tell.
    fn started_by(&self, starter: &Path, arguments: &[String], files: &[String]) -> Result<Option<PathBuf>> {
        for (position, argument) in arguments.iter().enumerate() {
            if let ("-m", Some(module)) = (argument.as_str(), arguments.get(position + 1)) {
                let reply =
                    self.ask(self.launcher.command(starter).args(["-c", loaded_files::FIND_MODULE, module]))?;
                return Ok(Some(String::from_utf8_lossy(&reply.stdout).trim().into())
                    .filter(|path: &PathBuf| path.exists()));
            }
            let program = locate(argument.as_ref());
            if let Some(starter) = program.as_ref().filter(|program| is_starter(program)) {
                return self.started_by(starter, &arguments[position + 1..], files);
            } else if let Some(file) = files.iter().find(|file| argument.starts_with(*file)) {
                return Ok(Some(file.into()));
            } else if program.is_some() {
                return Ok(program);
            }
        }
        Ok(None)
    }

    /// The first line that the command prints for `--version`, and the libraries that it has loaded for that.
    fn version(&self, binary: &Path, arguments: &[&String]) -> Result<(String, Vec<PathBuf>)> {
        let traces = tempfile::tempdir().at(&std::env::temp_dir())?;
        let mut command = self.launcher.command(binary);
        command.args(arguments).arg("--version");
        command.env("LD_DEBUG", "libs").env("LD_DEBUG_OUTPUT", traces.path().join("trace"));
        let reply = self.ask(&mut command)?;
        let start = String::from_utf8_lossy(&reply.stdout[..reply.stdout.len().min(200)]);
        let line = start.lines().next().unwrap_or_default();
        // Some solvers report their version and then fail for want of a file.
        let has_number = Banner::of(line, binary).number().is_some();
        let has_succeeded = matches!(reply.end, End::Exited(status) if status.success() || has_number);
        let is_version = has_succeeded && line.contains(|c: char| c.is_ascii_digit());
        Ok((if is_version { line.into() } else { String::new() }, loaded_files::traced_in(traces.path())?))
    }

    /// The libraries that the compiled `program` is linked with.
    fn libraries(&self, program: &Path) -> Result<Vec<PathBuf>> {
        let Some(ldd) = locate("ldd".as_ref()).or_else(|| locate("/usr/bin/ldd".as_ref())) else {
            return Ok(Vec::new());
        };
        Ok(loaded_files::listed_by_ldd(&self.ask(self.launcher.command(&ldd).arg(program))?.stdout))
    }
}

/// A program, the arguments that matter for its build, and the files and folders of `depends_on`.
type CommandKey = (PathBuf, Vec<String>, Vec<PathBuf>);

/// The commands that one call has examined. Several solvers may have one program, and each may be named several times.
#[derive(Default)]
pub struct ExaminedCommands(Mutex<BTreeMap<CommandKey, Examined>>);

impl Definitions<'_> {
    pub(super) fn examine(
        &self,
        binary: &Path,
        arguments: &[String],
        further: &[PathBuf],
    ) -> Result<Examined> {
        let telling = if is_starter(binary) { arguments.into() } else { files_in(arguments) };
        let mut known = self.examined.0.lock();
        Ok(match known.entry((binary.into(), telling, further.into())) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => {
                entry.insert(examine(binary, arguments, further, self.store, self.progress)?).clone()
            }
        })
    }
}

fn examine(
    binary: &Path,
    arguments: &[String],
    further: &[PathBuf],
    store: &Path,
    progress: &Progress,
) -> Result<Examined> {
    let asker = Asker { launcher: Launcher::new()?, progress };
    let files = files_in(arguments);
    let (program, leading) = match is_starter(binary) {
        true => (
            asker.started_by(binary, arguments, &files)?,
            Vec::from_iter(arguments.iter().filter(|argument| !argument.contains("{file}"))),
        ),
        false => (Some(binary.into()), Vec::new()),
    };
    let (line, mut loaded) = asker.version(binary, &leading)?;

    let (class_folders, mut named): (Vec<PathBuf>, Vec<PathBuf>) =
        files.iter().map(PathBuf::from).partition(|path| path.is_dir());
    named.insert(0, binary.into());
    let classes = Vec::from_iter(class_folders.iter().flat_map(|folder| loaded_files::classes_in(folder)));
    let module = program.iter().filter(|program| !class_folders.contains(program));
    let reached = loaded_files::reached_from(named.iter().chain(module).chain(&classes).chain(further))?;
    // The loader of glibc has told us the libraries of `binary`, unless it is another loader or has failed.
    let is_traced =
        |file: &PathBuf| !loaded.is_empty() && binary.canonicalize().is_ok_and(|binary| binary == *file);
    for file in Vec::from_iter(
        reached.iter().filter(|file| !is_traced(file) && loaded_files::is_compiled_program(file)),
    ) {
        loaded.extend(asker.libraries(file)?);
    }

    let mut digests = Digests::of_store(store);
    // Which argument names which file matters. The order in which the others are found does not.
    let mut parts = named.iter().map(|file| digests.of(file)).collect::<Result<Vec<_>>>()?;
    let others = reached.iter().chain(loaded.iter().filter(|library| !loaded_files::is_runtime(library)));
    let changed = |file: &PathBuf| file.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok();
    let started = binary.canonicalize().ok();
    let last_changed =
        others.clone().filter(|&file| Some(file) != started.as_ref()).filter_map(changed).max();
    parts.extend(others.map(|file| digests.of(file)).collect::<Result<BTreeSet<_>>>()?);
    // Some programs start their banner with the path by which they were called.
    parts.extend(line.split_whitespace().map(|word| word.rsplit('/').next().unwrap_or(word).to_owned()));

    let of_program = match &program {
        Some(file) if file.is_file() => digests.of(file)?[..8].into(),
        _ => digest_of(stored_arguments(arguments, &files).as_bytes()),
    };
    let banner = Banner::of(&line, program.as_deref().unwrap_or(binary));
    let number = banner.number().map(|number| format!("{number}+")).unwrap_or_default();
    let build = Build(format!("{number}{of_program}-{}", digest_of(parts.join("\n").as_bytes())));
    Ok(Examined { banner, build, files, last_changed: last_changed.unwrap_or_default().as_secs_f64() })
}
