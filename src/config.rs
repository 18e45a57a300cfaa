//! `conf.yml`, the only configuration file. Imports `error` only.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{AtPath, Error, Result};

const DEFAULT_FOLDER: &str = "data/conf";

/// Keys that only the Python tool uses, such as its database's, are passed over.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Config {
    pub(crate) solvers: BTreeMap<String, Program>,
    /// The solvers that check a model when the evaluator cannot.
    pub(crate) verifiers: Vec<String>,
    pub(crate) run_parameters: RunParameters,
    #[serde(rename = "SMTStore")]
    pub(crate) smt_store: SmtStore,
    pub(crate) scheduler: Scheduler,
    /// For `Apply External(NAME)`.
    pub(crate) programs: BTreeMap<String, Program>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Program {
    pub(crate) binary: Option<PathBuf>,
    #[serde(alias = "args")]
    pub(crate) arguments: Option<Arguments>,
    /// The argument that sets a deterministic limit, with `{}` for the number.
    pub(crate) rlimit: Option<String>,
    /// It understands `(reset)` and `(echo)`, and answers before its input ends.
    pub(crate) reuse: Option<bool>,
    /// Patterns whose first group captures a number in the output.
    pub(crate) stats: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged, expecting = "a list of arguments, or one line of them")]
pub(crate) enum Arguments {
    Line(String),
    List(Vec<serde_json::Value>),
}

impl Arguments {
    pub(crate) fn words(&self) -> Vec<String> {
        match self {
            Arguments::Line(line) => line.split_whitespace().map(String::from).collect(),
            Arguments::List(list) => {
                list.iter().map(|word| word.as_str().map_or_else(|| word.to_string(), String::from)).collect()
            }
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RunParameters {
    /// In seconds.
    pub(crate) timeout: Option<f64>,
    /// In MiB.
    pub(crate) memory: Option<u32>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SmtStore {
    pub(crate) root: Option<PathBuf>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Scheduler {
    pub(crate) cores: Option<std::num::NonZeroUsize>,
}

/// Checks a time limit in seconds.
pub(crate) fn time_limit(seconds: f64) -> Result<f64, &'static str> {
    if seconds > 0.0 && seconds < 1e9 {
        Ok(seconds)
    } else {
        Err("a time limit is a positive number of seconds")
    }
}

impl Config {
    /// Reads `conf.yml` in `folder`. It may be missing only from the default folder.
    pub(crate) fn read(folder: Option<&Path>) -> Result<Config> {
        let path = folder.unwrap_or(DEFAULT_FOLDER.as_ref()).join("conf.yml");
        if folder.is_none() && !path.exists() {
            return Ok(Config::default());
        }
        let text = read_text(&path)?;
        let config: Option<Config> =
            serde_norway::from_str(&text).map_err(|cause| Error::input(&path, cause))?;
        let config = config.unwrap_or_default();
        let timeout = config.run_parameters.timeout.map(time_limit).transpose();
        timeout.map_err(|cause| Error::input(&path, format!("runParameters.timeout: {cause}")))?;
        Ok(config)
    }
}

/// A text file that a user saved, without its byte order mark.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    text_of(std::fs::File::open(path).at(path)?, path)
}

/// The same from any source. `path` names it in an error.
pub(crate) fn text_of(mut source: impl std::io::Read, path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    source.read_to_end(&mut bytes).at(path)?;
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text =
        text.ok_or_else(|| Error::input(path, "this is not UTF-8 text; save it with the encoding UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}
