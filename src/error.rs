//! The errors of the library. Imports nothing else of this crate.

use std::io;
use std::path::{Path, PathBuf};

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The call or the query is wrong.
    #[error("{0}")]
    Usage(String),
    /// A file that the user gave holds something wrong.
    #[error("{}: {cause}", path.display())]
    Input {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The system refused to read or write a file.
    #[error("{}: {source}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// The folder holds no store.
    #[error("there is no store in {0}; make one with `smtquery ingest FOLDER`, or name another with --db")]
    NoStore(PathBuf),
    /// A later release wrote the store.
    #[error("the store in {0} was written by a newer smtquery and is left untouched; upgrade to open it")]
    NewerStore(PathBuf),
    /// A file of the store is missing or damaged.
    #[error("{} is missing or damaged ({cause}); run `smtquery verify`", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// How it showed.
        cause: String,
    },
    /// A solver or another program cannot be used.
    #[error("{0}")]
    Program(String),
    /// The work failed while it ran.
    #[error("{0}")]
    Failed(String),
    /// The results could not be written.
    #[error("cannot write the results: {0}")]
    Output(#[from] io::Error),
    /// Ctrl-C ended the work.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub(crate) fn input(path: &Path, cause: impl ToString) -> Error {
        Error::Input { path: path.into(), cause: cause.to_string() }
    }

    pub(crate) fn damaged(path: &Path, cause: impl ToString) -> Error {
        Error::Damaged { path: path.into(), cause: cause.to_string() }
    }

    pub(crate) fn failed(cause: impl ToString) -> Error {
        Error::Failed(cause.to_string())
    }
}

/// Names the file in an I/O error.
pub(crate) trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> AtPath<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| Error::File { path: path.into(), source: source.into() })
    }
}

/// A name without its case and underscores: `hasWEQ` is `has_weq`.
pub(crate) fn folded(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

/// Says that `word` is no known `kind`, and which of the `known` is nearest.
pub(crate) fn unknown<S: AsRef<str>>(kind: &str, word: &str, known: impl IntoIterator<Item = S>) -> String {
    let wanted = folded(word);
    let likeness = |name: &S| {
        let name = folded(name.as_ref());
        strsim::normalized_damerau_levenshtein(&wanted, &name) + strsim::jaro_winkler(&wanted, &name)
    };
    match known.into_iter().map(|name| (likeness(&name), name)).max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((_, nearest)) => format!("unknown {kind} `{word}`; the nearest is `{}`", nearest.as_ref()),
        None => format!("unknown {kind} `{word}`; there is none"),
    }
}
