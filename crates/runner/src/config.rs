//! `conf.yml`, the only configuration file.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use files::{FileError, read_text};
use progress::Progress;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_ignored::Path as Key;
use wording::unknown;

use crate::Result;

/// The keys at the top of the file and in `runParameters`. Under the others the Python tool keeps settings of its own.
const TOP_KEYS: [&str; 6] = ["solvers", "verifiers", "runParameters", "SMTStore", "scheduler", "programs"];
const RUN_PARAMETERS: [&str; 2] = ["timeout", "memory"];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Config {
    pub solvers: BTreeMap<String, Program>,
    /// The solvers that check a model when the evaluator cannot.
    pub verifiers: Vec<String>,
    pub run_parameters: RunParameters,
    #[serde(rename = "SMTStore")]
    pub smt_store: SmtStore,
    pub scheduler: Scheduler,
    /// For `Apply External(NAME)`.
    pub programs: BTreeMap<String, Program>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Program {
    pub binary: Option<PathBuf>,
    #[serde(alias = "args")]
    pub arguments: Option<Arguments>,
    /// The argument that sets a deterministic limit, with `{}` for the number.
    pub rlimit: Option<String>,
    /// The arguments, or the command, that set its random seed, with `{}` for the number.
    pub seed: Option<String>,
    /// It understands `(reset)` and `(echo)`, and answers before its input ends.
    pub reuse: Option<bool>,
    /// Patterns whose first group captures a number in the output.
    pub stats: BTreeMap<String, String>,
    /// The solvers of one family have one vote between them.
    pub family: Option<String>,
    /// Further files and folders that belong to its build.
    pub depends_on: Vec<PathBuf>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged, expecting = "a list of arguments, or one line of them")]
pub enum Arguments {
    Line(String),
    List(Vec<serde_json::Value>),
}

impl Arguments {
    pub fn words(&self) -> Vec<String> {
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
pub struct RunParameters {
    /// In seconds.
    #[serde(deserialize_with = "time")]
    pub timeout: Option<f64>,
    /// In MiB.
    #[serde(deserialize_with = "size")]
    pub memory: Option<u32>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SmtStore {
    pub root: Option<PathBuf>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Scheduler {
    #[serde(deserialize_with = "count")]
    pub cores: Option<NonZeroUsize>,
}

/// Reads a time limit as users type it: `10`, `0.5` or `10s`.
pub fn seconds(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches('s').trim_end().parse::<f64>().ok();
    number
        .filter(|&seconds| seconds > 0.0 && seconds < 1e9)
        .ok_or("a time limit is a positive number of seconds")
}

/// Reads a span of time as users type it: `90`, `90s`, `10m` or `1.5h`.
pub fn duration(text: &str) -> Result<f64, &'static str> {
    let text = text.trim().to_ascii_lowercase();
    let units = [("min", 60.0), ("m", 60.0), ("h", 3600.0), ("", 1.0)];
    let (number, unit) =
        units.into_iter().find_map(|(name, unit)| Some((text.strip_suffix(name)?, unit))).unwrap_or_default();
    let span = seconds(number).ok().filter(|_| !text.ends_with("ms"));
    span.map(|number| number * unit).ok_or("write it in seconds, or as in 10m or 1.5h")
}

/// Reads a size as users type it: `512`, `512M` or `2GiB`.
pub fn mebibytes<T: TryFrom<usize>>(text: &str) -> Result<T, &'static str> {
    let text = text.trim().to_ascii_lowercase();
    let text = text.trim_end_matches(['i', 'b']);
    let (number, unit) =
        text.strip_suffix('g').map_or((text.trim_end_matches('m'), 1.0), |number| (number, 1024.0));
    let size = number.trim().parse::<f64>().ok().map(|number| number * unit);
    let size = size.filter(|size| (1.0..1e9).contains(size)).and_then(|size| (size as usize).try_into().ok());
    size.ok_or("a size is a positive number of MiB, or one such as 512M or 2G")
}

/// Reads a number with `parse`, whether or not it stands in quotes.
fn number<'de, D: Deserializer<'de>, T>(
    source: D,
    parse: fn(&str) -> Result<T, &'static str>,
) -> Result<Option<T>, D::Error> {
    let text = match serde_json::Value::deserialize(source)? {
        serde_json::Value::Null => return Ok(None),
        serde_json::Value::String(text) => text,
        other => other.to_string(),
    };
    parse(&text).map(Some).map_err(|cause| D::Error::custom(format!("`{text}`: {cause}")))
}

fn time<'de, D: Deserializer<'de>>(source: D) -> Result<Option<f64>, D::Error> {
    number(source, seconds)
}

fn size<'de, D: Deserializer<'de>>(source: D) -> Result<Option<u32>, D::Error> {
    number(source, mebibytes)
}

fn count<'de, D: Deserializer<'de>>(source: D) -> Result<Option<NonZeroUsize>, D::Error> {
    number(source, |text| text.trim().parse().or(Err("the cores are a positive whole number")))
}

impl Config {
    pub const DEFAULT_FOLDER: &str = "data/conf";

    /// Reads `conf.yml` in `folder`, and warns of mistyped keys. The file may be missing only from the default folder.
    pub fn read(folder: Option<&Path>, progress: &Progress) -> Result<Config> {
        let path = folder.unwrap_or(Config::DEFAULT_FOLDER.as_ref()).join("conf.yml");
        if folder.is_none() && !path.exists() {
            return Ok(Config::default());
        }
        let warn = |key: Key| {
            let Key::Map { parent, key } = key else { return };
            let complaint = match parent {
                Key::Root | Key::Some { parent: Key::Root } => {
                    unknown("key", &key, TOP_KEYS.iter().chain(&RUN_PARAMETERS))
                }
                Key::Map { key: section, .. } if section == "runParameters" => {
                    unknown("key of runParameters", &key, RUN_PARAMETERS)
                }
                _ => return,
            };
            let is_misplaced = RUN_PARAMETERS.contains(&key.as_str());
            let complaint =
                if is_misplaced { format!("`{key}` belongs under `runParameters`") } else { complaint };
            progress.warn(&format!("{}: {complaint}; it has no effect", path.display()));
        };
        let text = read_text(&path)?;
        let config: Result<Option<Config>, _> =
            serde_ignored::deserialize(serde_norway::Deserializer::from_str(&text), warn);
        Ok(config.map_err(|cause| FileError::content(&path, cause))?.unwrap_or_default())
    }
}
