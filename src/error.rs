//! The errors of the library. Imports nothing else of this crate.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use files::FileError;

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The call or the query is wrong.
    #[error("{0}")]
    Usage(String),
    /// A part of a query in QLANG or SQL is wrong. As text, it shows that part with carets below.
    #[error("{message}{}", pointing(query, span))]
    Query {
        /// What is wrong.
        message: String,
        /// The text of the query.
        query: String,
        /// The bytes of it that the message is about.
        span: Range<usize>,
    },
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
    #[error("there is no store in {}; {}", .0.display(), advice_on_missing_store(.0))]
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
    /// A plugin of the caller's failed.
    #[error("`{name}` failed{}: {source}", instance.as_ref().map(|name| format!(" on {name}")).unwrap_or_default())]
    Plugin {
        /// The name of the plugin.
        name: String,
        /// The instance that it had been given.
        instance: Option<String>,
        /// What it returned.
        source: Box<dyn std::error::Error + Send + Sync>,
    },
    /// Two solvers or builds cannot be compared.
    #[error("no selected instance has results of both {0} and {1}")]
    NoCommonInstance(String, String),
    /// The work failed while it ran.
    #[error("{0}")]
    Failed(String),
    /// The results could not be written.
    #[error("cannot write the results: {0}")]
    Output(#[from] io::Error),
    /// The caller stopped the work.
    #[error("interrupted")]
    Interrupted,
}

fn advice_on_missing_store(folder: &Path) -> &'static str {
    let first = folder.iter().next().unwrap_or_default();
    let may_be_host = first.to_string_lossy().trim_start_matches('.').contains(['.', ':']);
    if may_be_host && !Path::new(first).exists() && folder.iter().count() > 1 {
        "the URL of a published one starts with http:// or https://"
    } else {
        "make one with `smtquery ingest FOLDER`, or name another with --db"
    }
}

/// The line of `text` that holds `span`, with carets below, each after a line end.
fn pointing(text: &str, span: &Range<usize>) -> String {
    const CONTEXT: usize = 60;
    let line = |characters: &mut dyn Iterator<Item = char>| -> Vec<char> {
        characters
            .take_while(|&c| c != '\n')
            .map(|c| if c.is_control() { ' ' } else { c })
            .take(CONTEXT)
            .collect()
    };
    let before = String::from_iter(line(&mut text[..span.start].chars().rev()).into_iter().rev());
    let rest = String::from_iter(line(&mut text[span.start..].chars()));
    let carets = "^".repeat(line(&mut text[span.clone()].chars()).len().max(1));
    format!("\n  {before}{rest}\n  {}{carets}", " ".repeat(before.chars().count()))
}

impl Error {
    pub(crate) fn in_query(query: &str, span: Range<usize>, message: impl ToString) -> Error {
        Error::Query { message: message.to_string(), query: query.into(), span }
    }

    pub(crate) fn in_pattern(pattern: &str, fault: patterns::Fault) -> Error {
        Error::in_query(pattern, fault.span, fault.message)
    }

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
        Ok(files::AtPath::at(self, path)?)
    }
}

impl From<FileError> for Error {
    fn from(error: FileError) -> Error {
        match error {
            FileError::System { path, source } => Error::File { path, source },
            FileError::Content { path, cause } => Error::Input { path, cause },
        }
    }
}

impl From<progress::Interrupted> for Error {
    fn from(_: progress::Interrupted) -> Error {
        Error::Interrupted
    }
}

impl From<plot::DrawingFailed> for Error {
    fn from(error: plot::DrawingFailed) -> Error {
        Error::failed(error)
    }
}

impl From<runner::Error> for Error {
    fn from(error: runner::Error) -> Error {
        match error {
            runner::Error::Usage(message) => Error::Usage(message),
            runner::Error::Program(message) => Error::Program(message),
            runner::Error::File(error) => error.into(),
            runner::Error::Interrupted(_) => Error::Interrupted,
            runner::Error::Other(cause) => cause.downcast().map_or_else(Error::failed, |error| *error),
        }
    }
}

impl From<selector::Error> for Error {
    fn from(error: selector::Error) -> Error {
        match error {
            selector::Error::UnfitData(message) => Error::Usage(message),
            selector::Error::Description(cause) => Error::failed(cause),
            selector::Error::Interrupted(_) => Error::Interrupted,
        }
    }
}
