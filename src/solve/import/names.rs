//! Matches other people's paths to instances by their longest common suffix, and never guesses.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::error::Result;
use crate::store::{Columns, FormulaId, Snapshot, Table};

const UNMATCHED: &str = "left out as unmatched";
const AMBIGUOUS: &str = "left out as ambiguous";

pub(super) type Match<'a> = Result<(&'a str, FormulaId), &'static str>;

pub(super) struct Names {
    formulas: BTreeMap<String, FormulaId>,
}

/// The parts of a path or name from the last to the first, without the extension.
fn parts(path: &str) -> Vec<&str> {
    let is_instance = |(_, extension): &(&str, &str)| extension.to_ascii_lowercase().starts_with("smt");
    let stem = path.rsplit_once('.').filter(is_instance).map_or(path, |(stem, _)| stem);
    stem.rsplit(['/', '\\', ':']).filter(|part| !part.is_empty()).collect()
}

impl Names {
    pub(super) fn read(snapshot: &Snapshot) -> Result<Names> {
        let mut formulas = BTreeMap::new();
        for batch in snapshot.read(Table::Instances, &["name", "formula"])? {
            let (name, formula) = (batch.texts("name"), batch.ints("formula"));
            formulas.extend(
                (0..batch.num_rows())
                    .filter_map(|row| Some((name(row)?.to_owned(), FormulaId(formula(row)?)))),
            );
        }
        Ok(Names { formulas })
    }

    pub(super) fn match_all<'a>(&self, paths: impl Iterator<Item = &'a str>) -> BTreeMap<String, Match<'_>> {
        // For each suffix, its instance, or `None` if several have it.
        let mut suffixes: HashMap<Vec<&str>, Option<&str>> = HashMap::default();
        for name in self.formulas.keys() {
            let parts = parts(name);
            for length in 1..=parts.len() {
                suffixes
                    .entry(parts[..length].to_vec())
                    .and_modify(|only| *only = None)
                    .or_insert(Some(name));
            }
        }
        let best = |path: &str| {
            if let Some((name, _)) = self.formulas.get_key_value(path) {
                return Ok((name.as_str(), usize::MAX));
            }
            let parts = parts(path);
            // A name in our own form says which track it means.
            let shortest = if path.matches(':').count() >= 2 { (parts.len() - 1).max(2) } else { 1 };
            let (only, length) = (shortest..=parts.len())
                .rev()
                .find_map(|length| Some((*suffixes.get(&parts[..length])?, length)))
                .ok_or(UNMATCHED)?;
            Ok((only.ok_or(AMBIGUOUS)?, length))
        };
        let paths: std::collections::BTreeSet<&str> = paths.filter(|path| !parts(path).is_empty()).collect();
        let candidates: Vec<(&str, Result<_, &'static str>)> =
            paths.into_iter().map(|path| (path, best(path))).collect();
        // Different paths are different files, so an instance goes to the one that shares most with it, or to none.
        let mut claims: HashMap<&str, Vec<usize>> = HashMap::default();
        candidates
            .iter()
            .flat_map(|(_, found)| found)
            .for_each(|&(name, length)| claims.entry(name).or_default().push(length));
        let settle = |(name, length)| match claims[name].iter().filter(|&&other| other >= length).count() {
            1 => self
                .formulas
                .get_key_value(name)
                .map(|(name, formula)| (name.as_str(), *formula))
                .ok_or(UNMATCHED),
            _ => Err(AMBIGUOUS),
        };
        candidates.into_iter().map(|(path, found)| (path.to_owned(), found.and_then(settle))).collect()
    }
}
