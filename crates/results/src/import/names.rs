//! Matches other people's paths to instances by their longest common suffix, and never guesses.

use foldhash::{HashMap, HashSet};

use super::{ForeignFile, library_folder};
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
    /// False for one that only imported results name.
    pub has_content: bool,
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

type Match = Result<Candidate, Mismatch>;

const SEPARATORS: [char; 3] = ['/', '\\', ':'];

fn is_part(part: &&str) -> bool {
    !["", ".", ".."].contains(part)
}

fn without_extension(path: &str) -> &str {
    let is_instance = |&dot: &usize| {
        path.as_bytes().get(dot + 1..dot + 4).is_some_and(|start| start.eq_ignore_ascii_case(b"smt"))
    };
    path.bytes().rposition(|byte| byte == b'.').filter(is_instance).map_or(path, |dot| &path[..dot])
}

/// The parts of a path or name from the last to the first, without the extension.
fn parts(path: &str) -> impl Iterator<Item = &str> + Clone {
    without_extension(path).rsplit(SEPARATORS).filter(is_part)
}

/// What a path and a name must at least share to match.
pub fn file_stem(path: &str) -> &str {
    // An import asks this of the file of each instance in the store, which has no folder.
    let stem = without_extension(path);
    let is_one_part = stem.bytes().all(|byte| !SEPARATORS.contains(&byte.into())) && is_part(&stem);
    if is_one_part { stem } else { parts(path).next().unwrap_or_default() }
}

/// The set, the track and the file of an instance that only `path` names. Without a folder it is in `default_set`.
pub fn place_of(path: &str, default_set: &str) -> [String; 3] {
    let mut folders: Vec<&str> = path.split(SEPARATORS).filter(is_part).collect();
    let file = folders.pop().unwrap_or(path).into();
    match folders.split_first() {
        Some((&set, track)) => [set.into(), track.join("/"), file],
        None => [default_set.replace(':', "-"), String::new(), file],
    }
}

/// Whether `path` tells where on its machine a file lay: it starts at the root, at a home folder, at a drive, or above
/// the working folder.
pub fn is_local_path(path: &str) -> bool {
    let has_drive =
        matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic());
    has_drive || path.starts_with(['/', '\\', '~']) || path.starts_with("..") || path.starts_with("file:/")
}

/// For the files of each result file in `lists`, the position of the instance of each. `is_logic` says whether a folder
/// is named as a logic.
pub fn match_files(
    lists: &[Vec<&ForeignFile>],
    instances: &[Instance],
    is_logic: impl Fn(&str) -> bool,
    by_file_name: bool,
) -> Vec<Vec<Result<usize, Mismatch>>> {
    let index = Index::of(instances);
    let of_list = |files: &Vec<&ForeignFile>| {
        let mut known = HashMap::default();
        let mut matches: Vec<Match> =
            files.iter().map(|file| index.best(file, &is_logic, &mut known)).collect();
        if !by_file_name {
            drop_chance_matches(files, &mut matches, instances);
        }
        drop_rivals(files, &mut matches);
        matches.into_iter().map(|found| Ok(found?.instance)).collect()
    };
    lists.iter().map(of_list).collect()
}

struct Index<'a> {
    instances: &'a [Instance<'a>],
    by_name: HashMap<&'a str, usize>,
    /// The number of the suffix that a part makes before another suffix. The empty suffix is number 0.
    longer: HashMap<(usize, &'a str), usize>,
    /// The instances whose names end in each suffix.
    ending_in: Vec<Vec<usize>>,
    /// Each track with a logic that some of its files need in place of their own.
    corrected: HashSet<(&'a str, &'a str)>,
}

/// What a path asks of an instance whose name ends as it does.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Demands<'a> {
    /// Of an instance without content we know only the path, so that has to agree as far as it can.
    agrees_far: bool,
    /// Whether it is incremental.
    kind: Option<bool>,
    logic: Option<&'a str>,
    /// A folder that is named as a logic.
    folder: Option<&'a str>,
}

fn is_whole_suffix(path: &str, shared: usize) -> bool {
    parts(path).nth(shared).is_none()
}

/// The set and the track in the name of an instance.
fn track_of(name: &str) -> &str {
    name.rsplit_once(':').map_or(name, |(track, _)| track)
}

/// Whether the folders of `path` say that it has several queries.
fn is_incremental(path: &str) -> Option<bool> {
    parts(path).find_map(|folder| [true, false].into_iter().find(|&kind| folder == library_folder(kind)))
}

impl<'a> Index<'a> {
    fn of(instances: &'a [Instance<'a>]) -> Self {
        let mut index = Index {
            instances,
            by_name: HashMap::default(),
            longer: HashMap::default(),
            ending_in: vec![Vec::new()],
            corrected: HashSet::default(),
        };
        for (position, instance) in instances.iter().enumerate() {
            index.by_name.insert(instance.name, position);
            index.corrected.extend(instance.corrected_logic.map(|logic| (track_of(instance.name), logic)));
            let mut suffix = 0;
            for part in parts(instance.name) {
                suffix = *index.longer.entry((suffix, part)).or_insert_with(|| {
                    index.ending_in.push(Vec::new());
                    index.ending_in.len() - 1
                });
                index.ending_in[suffix].push(position);
            }
        }
        index
    }

    /// The instances that share most with the end of `path`, and how many parts that is.
    fn nearest(&self, path: &str) -> Option<(&[usize], usize)> {
        if let Some(instance) = self.by_name.get(path) {
            return Some((std::slice::from_ref(instance), usize::MAX));
        }
        let mut suffix = 0;
        let mut shared = 0;
        for part in parts(path) {
            let Some(&longer) = self.longer.get(&(suffix, part)) else { break };
            suffix = longer;
            shared += 1;
        }
        // A name in our own form says which track it means.
        let is_own_form = shared > 0 && path.matches(':').count() >= 2;
        let least = if is_own_form { parts(path).count().saturating_sub(1).max(2) } else { 1 };
        (shared >= least).then(|| (&self.ending_in[suffix][..], shared))
    }

    /// Thousands of files may have one name, so the answer for each suffix and [`Demands`] is `known` after the first.
    fn best<'f>(
        &self,
        file: &'f ForeignFile,
        is_logic: impl Fn(&str) -> bool,
        known: &mut HashMap<(usize, usize, Demands<'f>), Match>,
    ) -> Match {
        let ForeignFile { path, logic } = file;
        let (found, shared) = self.nearest(path).ok_or(Mismatch::Unmatched)?;
        let demands = Demands {
            agrees_far: is_whole_suffix(path, shared) || parts(path).take(shared).any(&is_logic),
            kind: is_incremental(path),
            logic: logic.as_deref(),
            // A folder that our own path has too states nothing against our file.
            folder: parts(path).skip(shared).find(|folder| is_logic(folder)),
        };
        let choose = || self.only_fitting(found, shared, demands);
        if found.len() == 1 {
            choose()
        } else {
            *known.entry((found[0], shared, demands)).or_insert_with(choose)
        }
    }

    fn only_fitting(
        &self,
        found: &[usize],
        shared: usize,
        Demands { agrees_far, kind, logic, folder }: Demands,
    ) -> Match {
        let may_be = |&&instance: &&usize| {
            let Instance { name, has_content, .. } = self.instances[instance];
            (has_content || agrees_far || (shared > 1 && is_whole_suffix(name, shared)))
                && kind.is_none_or(|kind| is_incremental(name) != Some(!kind))
        };
        let mut possible = found.iter().filter(may_be).peekable();
        possible.peek().ok_or(Mismatch::Unmatched)?;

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
        let mut fitting = possible.filter(has_logic);
        match (fitting.next(), fitting.next()) {
            (Some(&instance), None) => Ok(Candidate { instance, shared }),
            (None, _) => Err(Mismatch::OtherLogic),
            _ => Err(Mismatch::Ambiguous),
        }
    }
}

/// Families often have files of the same name. So a path with folders that matches on its file name alone counts
/// only if most files of its folder, and at least two, match in the same set.
fn drop_chance_matches(files: &[&ForeignFile], matches: &mut [Match], instances: &[Instance]) {
    if !matches.iter().flatten().any(|candidate| candidate.shared == 1) {
        return;
    }
    let set_of = |candidate: &Candidate| instances[candidate.instance].name.split(':').next();
    let folders: Vec<Vec<&str>> = files.iter().map(|file| parts(&file.path).skip(1).collect()).collect();
    let mut in_folder = HashMap::<_, usize>::default();
    let mut in_set = HashMap::<_, usize>::default();
    for (folder, found) in folders.iter().zip(&*matches) {
        *in_folder.entry(folder).or_default() += 1;
        if let Ok(candidate) = found {
            *in_set.entry((folder, set_of(candidate))).or_default() += 1;
        }
    }
    for (folder, found) in folders.iter().zip(matches) {
        if let Ok(candidate @ Candidate { shared: 1, .. }) = found
            && !folder.is_empty()
        {
            let all = in_folder[folder];
            let together = in_set[&(folder, set_of(candidate))];
            if together < 2 || 2 * together <= all {
                *found = Err(Mismatch::OnlyFileName);
            }
        }
    }
}

/// Different paths are different files, so an instance goes to the one that shares most with it, or to none.
fn drop_rivals(files: &[&ForeignFile], matches: &mut [Match]) {
    // For each instance the most that a path shares with it, and that path unless there are several.
    let mut claims: HashMap<usize, (usize, Option<&str>)> = HashMap::default();
    for (file, found) in files.iter().zip(&*matches) {
        let Ok(Candidate { instance, shared }) = *found else { continue };
        let claim = claims.entry(instance).or_default();
        let path = Some(file.path.as_str());
        if shared > claim.0 {
            *claim = (shared, path);
        } else if shared == claim.0 && path != claim.1 {
            claim.1 = None;
        }
    }
    for (file, found) in files.iter().zip(matches) {
        if found.is_ok_and(|matched| claims[&matched.instance].1 != Some(&file.path)) {
            *found = Err(Mismatch::Ambiguous);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matched(paths: &[&str], by_file_name: bool) -> Vec<Result<usize, Mismatch>> {
        let ours = [
            ("s:t:a.smt2", "QF_S"),
            ("s:t:b.smt2", "QF_S"),
            ("u:v:c.smt2", "QF_BV"),
            ("u:w:c.smt2", "QF_S"),
            ("incremental:QF_S/absent:d.smt2", "QF_S"),
        ];
        let instances = ours.map(|(name, logic)| Instance {
            name,
            logic: Some(logic),
            corrected_logic: name.ends_with("b.smt2").then_some("QF_SLIA"),
            formula: FormulaId(0),
            has_content: !name.contains("absent"),
        });
        let files: Vec<_> =
            paths.iter().map(|&path| ForeignFile { path: path.into(), logic: None }).collect();
        match_files(&[Vec::from_iter(&files)], &instances, |folder| folder.starts_with("QF_"), by_file_name)
            .concat()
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
    fn an_instance_without_content_matches_only_its_own_family_and_kind() {
        for (path, expected) in [
            ("far/QF_S/absent/d.smt2", Ok(4)),
            ("absent/d.smt2", Ok(4)),
            ("QF_S/other/d.smt2", Err(Mismatch::Unmatched)),
            ("non-incremental/QF_S/absent/d.smt2", Err(Mismatch::Unmatched)),
        ] {
            assert_eq!(matched(&[path], true), [expected], "{path}");
        }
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
