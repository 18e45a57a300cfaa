//! Matches other people's paths to instances by their longest common suffix, and never guesses.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::Row;
use crate::FormulaId;

/// One of our instances.
pub struct Instance<'a> {
    /// `SET:TRACK:FILE`.
    pub name: &'a str,
    /// The logic that the file states.
    pub logic: Option<&'a str>,
    /// The logic that it needs, if the stated one is too narrow. SMT-LIB keeps a corrected copy of its whole
    /// track in the folder of that logic.
    pub corrected_logic: Option<&'a str>,
    pub formula: FormulaId,
}

/// Why a row belongs to no instance.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mismatch {
    Unmatched,
    Ambiguous,
    OtherLogic,
    OnlyFileName,
}

impl std::fmt::Display for Mismatch {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(match self {
            Mismatch::Unmatched => "unmatched",
            Mismatch::Ambiguous => "ambiguous",
            Mismatch::OtherLogic => "unmatched, since our file of that name states another logic",
            Mismatch::OnlyFileName => "unmatched, since only the file name fits (--by-file-name takes that)",
        })
    }
}

/// An instance by its position, and how many parts of its name a path shares.
#[derive(Clone, Copy)]
struct Candidate {
    instance: usize,
    shared: usize,
}

/// A path, and the logic that its row states in a column.
type Foreign<'a> = (&'a str, Option<&'a str>);

type Matches<'a> = BTreeMap<Foreign<'a>, Result<Candidate, Mismatch>>;

/// The parts of a path or name from the last to the first, without the extension.
fn parts(path: &str) -> Vec<&str> {
    let is_instance = |(_, extension): &(&str, &str)| extension.to_ascii_lowercase().starts_with("smt");
    let stem = path.rsplit_once('.').filter(is_instance).map_or(path, |(stem, _)| stem);
    stem.rsplit(['/', '\\', ':']).filter(|part| !["", ".", ".."].contains(part)).collect()
}

/// For each row the position of its instance. `is_logic` says whether a folder is named as a logic.
pub fn match_rows(
    rows: &[Row],
    instances: &[Instance],
    is_logic: impl Fn(&str) -> bool,
    by_file_name: bool,
) -> Vec<Result<usize, Mismatch>> {
    let index = Index::of(instances);
    let mut matches = Matches::new();
    for row in rows {
        let (path, logic) = (row.instance.as_str(), row.logic.as_deref());
        matches.entry((path, logic)).or_insert_with(|| index.best(path, logic, &is_logic));
    }
    if !by_file_name {
        drop_chance_matches(&mut matches, instances);
    }
    drop_rivals(&mut matches);
    rows.iter().map(|row| Ok(matches[&(row.instance.as_str(), row.logic.as_deref())]?.instance)).collect()
}

struct Index<'a> {
    instances: &'a [Instance<'a>],
    by_name: HashMap<&'a str, usize>,
    by_suffix: HashMap<Vec<&'a str>, Vec<usize>>,
    /// Each track with a logic that some of its files need in place of their own.
    corrected: HashSet<(&'a str, &'a str)>,
}

/// The set and the track in the name of an instance.
fn track_of(name: &str) -> &str {
    name.rsplit_once(':').map_or(name, |(track, _)| track)
}

impl<'a> Index<'a> {
    fn of(instances: &'a [Instance<'a>]) -> Self {
        let mut index = Index {
            instances,
            by_name: HashMap::default(),
            by_suffix: HashMap::default(),
            corrected: HashSet::default(),
        };
        for (position, instance) in instances.iter().enumerate() {
            index.by_name.insert(instance.name, position);
            index.corrected.extend(instance.corrected_logic.map(|logic| (track_of(instance.name), logic)));
            let parts = parts(instance.name);
            for length in 1..=parts.len() {
                index.by_suffix.entry(parts[..length].to_vec()).or_default().push(position);
            }
        }
        index
    }

    fn best(
        &self,
        path: &str,
        logic: Option<&str>,
        is_logic: impl Fn(&str) -> bool,
    ) -> Result<Candidate, Mismatch> {
        let parts = parts(path);
        let exact = self.by_name.get(path).map(|instance| (std::slice::from_ref(instance), usize::MAX));
        // A name in our own form says which track it means.
        let shortest = if path.matches(':').count() >= 2 { parts.len().saturating_sub(1).max(2) } else { 1 };
        let mut lengths = (shortest..=parts.len()).rev();
        let longest =
            || lengths.find_map(|length| Some((&self.by_suffix.get(&parts[..length])?[..], length)));
        let (found, shared) = exact.or_else(longest).ok_or(Mismatch::Unmatched)?;

        // A folder that our own path has too states nothing against our file.
        let folder = parts.iter().skip(shared).copied().find(|folder| is_logic(folder));
        let has_logic = |instance: &&usize| {
            let Instance { name, logic: stated, .. } = self.instances[**instance];
            match (logic, folder) {
                _ if stated.is_none() => true,
                (Some(_), _) => logic == stated,
                (None, Some(folder)) => {
                    Some(folder) == stated || self.corrected.contains(&(track_of(name), folder))
                }
                (None, None) => true,
            }
        };
        let mut fitting = found.iter().filter(has_logic);
        match (fitting.next(), fitting.next()) {
            (Some(&instance), None) => Ok(Candidate { instance, shared }),
            (None, _) => Err(Mismatch::OtherLogic),
            _ => Err(Mismatch::Ambiguous),
        }
    }
}

/// Families often have files of the same name. So a path with folders that matches on its file name alone counts
/// only if most files of its folder, and at least two, match in the same set.
fn drop_chance_matches(matches: &mut Matches, instances: &[Instance]) {
    let set_of = |candidate: &Candidate| instances[candidate.instance].name.split(':').next();
    let mut files: HashMap<Vec<&str>, usize> = HashMap::default();
    let mut files_in_set: HashMap<_, usize> = HashMap::default();
    let folder_of = |path| parts(path).into_iter().skip(1).collect::<Vec<_>>();
    for (&(path, _), found) in matches.iter() {
        *files.entry(folder_of(path)).or_default() += 1;
        if let Ok(candidate) = found {
            *files_in_set.entry((folder_of(path), set_of(candidate))).or_default() += 1;
        }
    }
    for (&(path, _), found) in matches.iter_mut() {
        let folder = folder_of(path);
        if let Ok(candidate @ Candidate { shared: 1, .. }) = found
            && !folder.is_empty()
        {
            let (all, together) = (files[&folder], files_in_set[&(folder, set_of(candidate))]);
            if together < 2 || 2 * together <= all {
                *found = Err(Mismatch::OnlyFileName);
            }
        }
    }
}

/// Different paths are different files, so an instance goes to the one that shares most with it, or to none.
fn drop_rivals(matches: &mut Matches) {
    let mut claims: HashMap<usize, Vec<(&str, usize)>> = HashMap::default();
    for (&(path, _), found) in matches.iter() {
        if let Ok(candidate) = found {
            claims.entry(candidate.instance).or_default().push((path, candidate.shared));
        }
    }
    for (&(path, _), found) in matches.iter_mut() {
        if let Ok(Candidate { instance, shared }) = *found
            && claims[&instance].iter().any(|&(rival, theirs)| rival != path && theirs >= shared)
        {
            *found = Err(Mismatch::Ambiguous);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Answer;

    fn matched(paths: &[&str], by_file_name: bool) -> Vec<Result<usize, Mismatch>> {
        let ours =
            [("s:t:a.smt2", "QF_S"), ("s:t:b.smt2", "QF_S"), ("u:v:c.smt2", "QF_BV"), ("u:w:c.smt2", "QF_S")];
        let instances = ours.map(|(name, logic)| Instance {
            name,
            logic: Some(logic),
            corrected_logic: name.ends_with("b.smt2").then_some("QF_SLIA"),
            formula: FormulaId(0),
        });
        let rows: Vec<Row> =
            paths.iter().map(|path| Row::new(path, "z3", Answer::Sat, "1", false).unwrap()).collect();
        match_rows(&rows, &instances, |folder| folder.starts_with("QF_"), by_file_name)
    }

    #[test]
    fn a_file_name_alone_matches_only_where_most_of_its_folder_does() {
        assert_eq!(matched(&["far/a.smt2", "b.smt2"], false), [Err(Mismatch::OnlyFileName), Ok(1)]);
        assert_eq!(matched(&["far/a.smt2"], true), [Ok(0)]);
        assert_eq!(matched(&["far/a.smt2", "far/b.smt2", "far/x.smt2"], false)[..2], [Ok(0), Ok(1)]);
        let half = matched(&["far/a.smt2", "far/b.smt2", "far/x.smt2", "far/y.smt2"], false);
        assert_eq!(half[0], Err(Mismatch::OnlyFileName));
    }

    #[test]
    fn a_path_never_matches_a_file_of_another_logic() {
        assert_eq!(matched(&["QF_BV/t/a.smt2", "QF_S/t/b.smt2"], true), [Err(Mismatch::OtherLogic), Ok(1)]);
        assert_eq!(
            matched(&["QF_SLIA/w/c.smt2", "QF_SLIA/t/a.smt2"], true),
            [Err(Mismatch::OtherLogic), Ok(0)]
        );
        assert_eq!(matched(&["QF_BV/c.smt2", "c.smt2"], true), [Ok(2), Err(Mismatch::Ambiguous)]);
    }
}
