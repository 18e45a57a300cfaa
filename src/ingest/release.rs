//! SMT-LIB's release as it is downloaded: an archive `LOGIC.tar.zst` for each logic, and another of the same name for
//! its incremental files.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use smtlib::Logic;

const INCREMENTAL: &str = "incremental";
const PLAIN: &str = "non-incremental";

/// One archive of a release.
pub(super) struct Release<'a> {
    path: &'a Path,
    logic: &'a str,
}

impl<'a> Release<'a> {
    /// The name may have more than the logic, as when a browser saves a second one as `QF_LIA (1).tar.zst`.
    pub(super) fn at(path: &'a Path) -> Option<Release<'a>> {
        let stem = path.file_name()?.to_str()?.strip_suffix(".tar.zst")?;
        let mut words = stem.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let logic =
            words.find(|word| !word.is_empty() && (*word == "ALL" || Logic::follows_the_scheme(word)))?;
        Some(Release { path, logic })
    }

    /// Whether it has been unpacked where it lies. Its files are then found on their own.
    pub(super) fn is_unpacked(&self) -> bool {
        ["", PLAIN, INCREMENTAL].iter().any(|kind| self.path.with_file_name(kind).join(self.logic).is_dir())
    }

    /// The path of `member` as `SET/TRACK/FILE`. The set is the logic, after `incremental-` for such files.
    pub(super) fn place_of(&self, member: &Path) -> PathBuf {
        let mut parts = member
            .components()
            .filter(|part| *part != Component::CurDir)
            .map(Component::as_os_str)
            .peekable();
        let is_kind = |name: &&OsStr| *name == INCREMENTAL || *name == PLAIN;
        let kind = parts.next_if(is_kind).or_else(|| self.path.iter().rfind(is_kind));
        parts.next_if(|name| *name == self.logic);
        let prefix = if kind.is_some_and(|kind| kind == INCREMENTAL) { "incremental-" } else { "" };
        let mut place = PathBuf::from(format!("{prefix}{}", self.logic));
        place.extend(parts);
        place
    }
}
