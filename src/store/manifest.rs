//! `manifest.json`: the one file that says what the store holds.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Kind, Label, Table};
use crate::error::{AtPath, Error, Result};
use crate::store::{Accepted, OlderBuild, StoredSolver};

pub(super) const FILE: &str = "manifest.json";

/// Raise this, with a migration, when an older release could no longer read or safely write the store.
pub(crate) const FORMAT: u32 = 5;

/// One Parquet file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Segment {
    /// Relative to the store.
    pub(crate) file: String,
    pub(crate) rows: u64,
    pub(crate) bytes: u64,
    /// For each 64 KiB of the file, the low 32 bits of their XXH3 in hexadecimal.
    pub(crate) checksums: String,
}

/// The values of an analysis that a caller of the library registered.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Computed {
    pub(crate) version: u32,
    pub(crate) kind: Kind,
    /// The formulas below this id have their value.
    pub(crate) covered: i64,
    pub(crate) segments: Vec<Segment>,
}

/// The values of a predicate or a feature that a caller of the library registered with a version.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Kept {
    pub(crate) version: String,
    pub(crate) segments: Vec<Segment>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub(crate) format: u32,
    /// Counts the commits.
    pub(crate) generation: u64,
    /// Of the reader and the analyses that made the facts.
    pub(crate) versions: BTreeMap<String, u32>,
    pub(crate) next_formula: i64,
    /// Some formulas have no `shape_hash` yet. Until they have, neither that column nor `is_duplicate` may be read.
    #[serde(default)]
    pub(crate) lacks_shapes: bool,
    /// The number of instances in each set.
    pub(crate) sets: BTreeMap<String, u64>,
    /// Those of the segments of `runs`, sorted, so that naming a solver reads no run.
    #[serde(default, rename = "settings")]
    pub(super) solvers: Vec<StoredSolver>,
    /// The `family` that `conf.yml` has stated for a solver, by its name in lower case.
    #[serde(default)]
    pub(crate) families: BTreeMap<String, String>,
    /// The latest comes last.
    #[serde(default)]
    pub(crate) labels: Vec<Label>,
    /// The latest comes last.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) accepted: Vec<Accepted>,
    /// The builds of which only the program is known. Each goes to the first installed build that fits.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) older_builds: Vec<OlderBuild>,
    /// The solvers that the publisher has run, if this store is a clone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) cloned_solvers: Vec<StoredSolver>,
    pub(crate) tables: BTreeMap<Table, Vec<Segment>>,
    pub(crate) analyses: BTreeMap<String, Computed>,
    #[serde(default)]
    pub(crate) kept: BTreeMap<String, Kept>,
    /// Only a published snapshot has this: the columns of each table that it has. Later releases read it as it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) published: Option<BTreeMap<Table, Vec<String>>>,
    /// A copy is being made here, or has failed. It has nothing yet, and must not pass for an empty store.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_unfinished: bool,
    /// Files that a slow reader may still need, with the second at which each was replaced.
    pub(super) retired: BTreeMap<String, u64>,
}

fn current_versions() -> BTreeMap<String, u32> {
    let others = [
        ("reader", smtlib::VERSION),
        ("evaluator", smtlib::eval::VERSION),
        ("verdicts", 5),
        (Table::Operators.name(), 1),
    ];
    analysis::VERSIONS.into_iter().chain(others).map(|(name, version)| (name.into(), version)).collect()
}

impl Manifest {
    pub(super) fn empty() -> Manifest {
        Manifest { format: FORMAT, versions: current_versions(), ..Manifest::default() }
    }

    pub(super) fn read(store: &Path) -> Result<Manifest> {
        let path = store.join(FILE);
        let text = match std::fs::read(&path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Err(Error::NoStore(store.into()));
            }
            other => other.at(&path)?,
        };
        Manifest::parse(&text, store)
    }

    pub(super) fn parse(text: &[u8], store: &Path) -> Result<Manifest> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let path = store.join(FILE);
        let unreadable =
            |cause| Error::input(&path, format!("the manifest of the store is damaged: {cause}"));
        if serde_json::from_slice::<Header>(text).map_err(unreadable)?.format > FORMAT {
            return Err(Error::NewerStore(store.into()));
        }
        let manifest: Manifest = serde_json::from_slice(text).map_err(unreadable)?;
        let ours = current_versions();
        if manifest.versions.iter().any(|(name, version)| ours.get(name).is_none_or(|ours| version > ours)) {
            return Err(Error::NewerStore(store.into()));
        }
        let is_plain = |name: &str| {
            name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) && name.ends_with(".parquet")
        };
        if let Some(stray) = manifest
            .all_segments()
            .find(|segment| !segment.file.strip_prefix("segments/").is_some_and(is_plain))
        {
            return Err(Error::input(
                &path,
                format!("the manifest names a file outside the store: {}", stray.file),
            ));
        }
        Ok(manifest)
    }

    /// Whether an older reader or analysis made the facts.
    pub(crate) fn is_stale(&self) -> bool {
        self.published.is_none() && (self.format < FORMAT || self.versions != current_versions())
    }

    /// An older snapshot has `operators` only as a view of `nodes`.
    pub(crate) fn stores_operators(&self) -> bool {
        self.versions.contains_key(Table::Operators.name())
    }

    /// Those of the solvers that have runs in segments.
    pub(super) fn current_families(&self) -> results::Families {
        self.families_of(&self.solvers)
    }

    /// Whether this release has another version of `part`, such as the reader, than the one that made the store.
    pub(crate) fn has_changed(&self, part: &str) -> bool {
        self.versions.get(part) != current_versions().get(part)
    }

    pub(super) fn families_of(&self, solvers: &[StoredSolver]) -> results::Families {
        results::Families::of(solvers.iter().map(StoredSolver::as_member), &self.families)
    }

    pub(crate) fn mark_current(&mut self) {
        self.format = FORMAT;
        self.versions = current_versions();
    }

    pub(crate) fn segments(&self, table: Table) -> &[Segment] {
        self.tables.get(&table).map_or(&[], Vec::as_slice)
    }

    pub(super) fn all_segments_mut(&mut self) -> impl Iterator<Item = &mut Segment> {
        let analysed = self.analyses.values_mut().flat_map(|computed| &mut computed.segments);
        let kept = self.kept.values_mut().flat_map(|kept| &mut kept.segments);
        self.tables.values_mut().flatten().chain(analysed).chain(kept)
    }

    pub(crate) fn all_segments(&self) -> impl Iterator<Item = &Segment> {
        let analysed = self.analyses.values().flat_map(|computed| &computed.segments);
        self.tables
            .values()
            .flatten()
            .chain(analysed)
            .chain(self.kept.values().flat_map(|kept| &kept.segments))
    }
}
