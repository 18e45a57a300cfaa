//! Tells what an earlier import of the same files has stored. All of that is replaced.

use foldhash::HashSet;

use super::matched::Matched;
use crate::store::{FormulaId, FormulaSet};

/// The files that are being imported.
pub(super) struct Sources {
    /// Each origin in lower case, with a file that brings it.
    files: HashSet<(String, Option<String>)>,
    /// Only this part of the files is imported.
    pub(super) within: Option<FormulaSet>,
}

impl Sources {
    pub(super) fn of(files: &[Matched]) -> Sources {
        Sources::of_origins(files.iter().map(|file| (file.origin.as_str(), file)), None)
    }

    pub(super) fn of_origins<'a>(
        origins: impl Iterator<Item = (&'a str, &'a Matched<'a>)>,
        within: Option<FormulaSet>,
    ) -> Sources {
        Sources {
            files: origins.map(|(origin, file)| (origin.to_lowercase(), file.source.clone())).collect(),
            within,
        }
    }

    /// Their names, under whatever origin.
    pub(super) fn names(&self) -> HashSet<&str> {
        self.files.iter().filter_map(|(_, source)| source.as_deref()).collect()
    }

    /// In lower case, if `solver` has one of their origins.
    pub(super) fn origin_of(&self, solver: &str) -> Option<String> {
        let lower = solver.to_lowercase();
        let mut endings = lower.match_indices('@').map(|(at, _)| &lower[at + 1..]);
        endings.find(|ending| self.files.iter().any(|(origin, _)| origin == ending)).map(String::from)
    }

    pub(super) fn have(&self, origin: &str, source: Option<&str>, formula: FormulaId) -> bool {
        source.is_some()
            && self.within.as_ref().is_none_or(|within| within.contains(formula))
            && self.files.contains(&(origin.to_lowercase(), source.map(String::from)))
    }
}
