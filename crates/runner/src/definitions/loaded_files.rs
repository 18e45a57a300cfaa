//! Finds the files that a program loads: libraries, what a wrapper script starts, and what a Python script imports.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use files::AtPath;

use crate::Result;
use crate::process::locate;

/// Python that prints the file of a module, or the folder of its package, without running it.
pub(super) const FIND_MODULE: &str = "import sys, importlib.util
spec = importlib.util.find_spec(sys.argv[1].split('.')[0])
print(next(iter(spec.submodule_search_locations or [spec.origin])))";

/// The C and C++ runtimes belong to the machine, and an update of that must not void any run.
const RUNTIMES: [&str; 16] = [
    "ld",
    "ld-linux",
    "libatomic",
    "libc",
    "libc++",
    "libc++abi",
    "libdl",
    "libgcc_s",
    "libgomp",
    "libm",
    "libmvec",
    "libpthread",
    "libresolv",
    "librt",
    "libstdc++",
    "libutil",
];

/// A wrapper script may call these without a path. Other words in it may be the names of programs by chance.
const SOLVERS_ON_PATH: [&str; 8] =
    ["bitwuzla", "boolector", "cvc4", "cvc5", "mathsat", "stp", "yices-smt2", "z3"];

/// Beside programs, a script's build has the files of these kinds that it names. Any other may be its log.
const CODE_EXTENSIONS: [&str; 12] =
    ["bash", "cfg", "conf", "ini", "jar", "options", "py", "sh", "so", "toml", "yaml", "yml"];

/// A longer file is not searched for the names of others.
const LONGEST_SCRIPT: u64 = 1 << 20;

pub(super) fn is_runtime(library: &Path) -> bool {
    let name = library.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.split('.').next().unwrap_or_default();
    let is_of_runtime = |runtime: &&str| {
        stem.strip_prefix(runtime)
            .is_some_and(|rest| rest.is_empty() || (rest.starts_with('-') && rest.contains(char::is_numeric)))
    };
    RUNTIMES.iter().any(is_of_runtime)
        || stem.starts_with("libnss_")
        || library.iter().any(|part| part == "gconv")
}

fn starts_with(file: &Path, start: &[u8]) -> bool {
    let mut bytes = vec![0; start.len()];
    File::open(file).and_then(|mut file| file.read_exact(&mut bytes)).is_ok() && bytes == start
}

fn is_executable(file: &Path) -> bool {
    file.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

pub(super) fn is_compiled_program(file: &Path) -> bool {
    is_executable(file) && !file.to_string_lossy().contains(".so") && starts_with(file, b"\x7fELF")
}

/// The libraries in the traces that glibc's loader has written to `folder`, one for each process.
pub(super) fn traced_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut libraries = Vec::new();
    for trace in files::entries(folder)? {
        let text = std::fs::read(&trace).at(&trace)?;
        let text = String::from_utf8_lossy(&text);
        libraries.extend(
            text.lines().filter_map(|line| Some(PathBuf::from(line.split_once("calling init: ")?.1))),
        );
    }
    // A JVM unpacks libraries to temporary files, and removes those.
    libraries.retain(|library| library.is_file());
    Ok(libraries)
}

/// The lines of `listing` are like `libgmp.so.10 => /lib/libgmp.so.10 (0x7f...)`.
pub(super) fn listed_by_ldd(listing: &[u8]) -> Vec<PathBuf> {
    let path = |line: &str| Some(PathBuf::from(line.rsplit_once(" (0x")?.0.rsplit("=> ").next()?.trim()));
    String::from_utf8_lossy(listing).lines().filter_map(path).filter(|path| path.is_file()).collect()
}

/// The programs, jars and modules that the script `file` names. Nothing of it is run, so a path with a variable is
/// looked for beside the script.
fn named_by_script(file: &Path) -> Vec<PathBuf> {
    let is_python = file.extension().is_some_and(|extension| extension == "py");
    let is_shell = file.extension().is_some_and(|extension| extension == "sh");
    let is_short = file.metadata().is_ok_and(|file| file.len() <= LONGEST_SCRIPT);
    if !is_short || !(is_python || is_shell || starts_with(file, b"#!")) {
        return Vec::new();
    }
    let text = std::fs::read_to_string(file).unwrap_or_default();
    let folder = file.parent().unwrap_or(file);
    let mut module_folders = vec![folder.to_path_buf()];
    module_folders.extend(std::env::var_os("PYTHONPATH").iter().flat_map(std::env::split_paths));
    // Python may join a bare word to its folder, which a shell never does.
    let knows_its_folder = text.contains("__file__");
    let mut named = Vec::new();
    for line in text.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
        let is_import = line.starts_with("import ") || line.starts_with("from ");
        for word in line
            .split(|c: char| c.is_whitespace() || "\"'`=:;,(){}<>|&".contains(c))
            .filter(|word| !word.is_empty())
        {
            if is_import {
                let name = word.split('.').find(|part| !part.is_empty()).unwrap_or(word);
                for module in module_folders.iter().map(|folder| folder.join(name)) {
                    named.extend(Some(module.with_extension("py")).filter(|module| module.is_file()));
                    named.extend(module.join("__init__.py").is_file().then_some(module));
                }

                continue;
            }
            let after_variable =
                if word.starts_with('$') { word.split_once('/').map_or("", |(_, rest)| rest) } else { word };
            let is_code = |path: &PathBuf| {
                let has_extension =
                    |wanted: &&str| path.extension().is_some_and(|extension| extension == *wanted);
                is_executable(path) || (path.is_file() && CODE_EXTENSIONS.iter().any(has_extension))
            };
            if word.contains(['/', '.']) || knows_its_folder {
                let places = [PathBuf::from(word), folder.join(after_variable.trim_start_matches('/'))];
                named.extend(
                    places
                        .into_iter()
                        .filter(|path| word.contains('/') || path.starts_with(folder))
                        .find(is_code),
                );
            }
            named.extend(SOLVERS_ON_PATH.contains(&word).then(|| locate(word.as_ref())).flatten());
        }
    }
    named
}

/// What `java` may load from a folder of its class path. That is often the working folder, with much else in it.
pub(super) fn classes_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten().map(walkdir::DirEntry::into_path);
    files.filter(|file| file.extension().is_some_and(|extension| extension == "class" || extension == "jar"))
}

/// `roots`, all in those that are folders, and all that their scripts name. Each is there once, without links.
pub(super) fn reached_from<'a>(roots: impl Iterator<Item = &'a PathBuf>) -> Result<BTreeSet<PathBuf>> {
    let mut pending: Vec<PathBuf> = roots.cloned().collect();
    let mut seen = BTreeSet::new();
    while let Some(path) = pending.pop() {
        let path = path.canonicalize().at(&path)?;
        if !seen.insert(path.clone()) {
            continue;
        }
        if path.is_dir() {
            let is_part = |entry: &PathBuf| {
                let name = entry.file_name().unwrap_or_default().to_string_lossy();
                entry.exists() && !name.starts_with('.') && name != "__pycache__"
            };
            pending.extend(files::entries(&path)?.into_iter().filter(is_part));
        } else {
            pending.extend(named_by_script(&path));
        }
    }
    seen.retain(|path| path.is_file());
    Ok(seen)
}
