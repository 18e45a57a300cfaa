//! The formulas that an ingest has written so far. If it is killed, the next one goes on from them.
//!
//! No reader sees them, so a store is always as a whole ingest has left it. They serve until formulas are added otherwise.

use std::collections::BTreeMap;
use std::path::Path;

use files::{replace_file, sync};
use serde::{Deserialize, Serialize};

use super::manifest::{Manifest, Segment};
use super::transaction::SEGMENTS;
use super::{Table, Transaction};
use crate::error::{Error, Result};

const FILE: &str = "unfinished-ingest.json";

#[derive(Serialize, Deserialize)]
pub(super) struct Draft {
    versions: BTreeMap<String, u32>,
    formulas: std::ops::Range<i64>,
    tables: BTreeMap<Table, Vec<Segment>>,
}

impl Draft {
    /// That of the store in `folder`, if it still continues `manifest`. One that does not is deleted, so the caller
    /// must have the lock.
    pub(super) fn of(folder: &Path, manifest: &Manifest) -> Option<Draft> {
        let path = folder.join(FILE);
        let draft: Option<Draft> = serde_json::from_slice(&std::fs::read(&path).ok()?).ok();
        let continues = |draft: &Draft| {
            draft.versions == manifest.versions && draft.formulas.start == manifest.next_formula
        };
        draft.filter(continues).or_else(|| std::fs::remove_file(&path).ok().and(None))
    }

    pub(super) fn segments(&self) -> impl Iterator<Item = &Segment> {
        self.tables.values().flatten()
    }
}

impl Transaction {
    /// Notes the formulas that it has added, from the id `first` on, for [`resume_draft`](Self::resume_draft).
    pub(crate) fn keep_draft(&self, first: i64) -> Result<()> {
        let folder = &self.snapshot.folder;
        let manifest = &self.snapshot.manifest;
        let added = |segments: &[Segment]| {
            Vec::from_iter(segments.iter().filter(|segment| self.is_new(segment)).cloned())
        };
        let draft = Draft {
            versions: manifest.versions.clone(),
            formulas: first..manifest.next_formula,
            tables: manifest.tables.iter().map(|(&table, segments)| (table, added(segments))).collect(),
        };
        draft.segments().try_for_each(|segment| sync(&folder.join(&segment.file)))?;
        sync(&folder.join(SEGMENTS))?;
        Ok(replace_file(&folder.join(FILE), &serde_json::to_vec(&draft).map_err(Error::failed)?)?)
    }

    /// Adds the formulas that an earlier ingest has noted, unless they are damaged.
    pub(crate) fn resume_draft(&mut self) {
        let is_intact = |draft: &Draft| draft.segments().all(|segment| self.snapshot.verify(segment).is_ok());
        let Some(draft) = Draft::of(&self.snapshot.folder, &self.snapshot.manifest).filter(is_intact) else {
            return;
        };
        let manifest = self.manifest();
        manifest.next_formula = draft.formulas.end;
        manifest.lacks_shapes = true;
        for (table, segments) in draft.tables {
            manifest.tables.entry(table).or_default().extend(segments);
        }
    }
}
