//! Tells a file that has changed or moved from another file that would have the same name. The store may hold the
//! only copy of the first.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use wording::counted;

use super::compression::Compression;
use super::file_table::FileRow;
use crate::error::{Error, Result};

/// A file that has the name of a stored instance, and neither its place nor its content.
struct Namesake {
    name: String,
    shown: String,
    stored_path: String,
    shift: Shift,
}

/// Where two paths differ: each without the folders and the file name with which both end.
type Shift = (PathBuf, PathBuf);

#[derive(Default)]
pub(super) struct Namesakes {
    found: Vec<Namesake>,
    /// Those with which some file was found unchanged.
    shifts: HashSet<Shift>,
}

fn shift([from, to]: [PathBuf; 2]) -> Shift {
    let shared = from.iter().rev().zip(to.iter().rev()).take_while(|(a, b)| a == b).count();
    let start = |path: &Path| path.ancestors().nth(shared).unwrap_or(path).to_owned();
    (start(&from), start(&to))
}

impl Namesakes {
    /// Notes that the file `new`, which is `shown` in messages, has the name of the stored `old`.
    pub(super) fn note(&mut self, name: &str, old: &FileRow, new: &FileRow, shown: &str) {
        if old.path == new.path || old.formula.is_none() {
            return;
        }
        let paths = [old, new].map(|row| Compression::of(Path::new(&*row.path)).1);
        if old.formula == new.formula {
            self.shifts.insert(shift(paths));
        } else if paths[0] != paths[1] || Path::new(&*old.path).exists() {
            self.found.push(Namesake {
                name: name.into(),
                shown: shown.into(),
                stored_path: old.path.to_string(),
                shift: shift(paths),
            });
        }
    }

    /// A file has moved and changed if it is gone from its place, and another has moved with it unchanged.
    pub(super) fn check(&self) -> Result<()> {
        let has_moved = |one: &Namesake| {
            !one.stored_path.is_empty()
                && self.shifts.contains(&one.shift)
                && !Path::new(&one.stored_path).exists()
        };
        let others: Vec<&Namesake> = self.found.iter().filter(|one| !has_moved(one)).collect();
        let Some(Namesake { name, shown, stored_path, .. }) = others.first() else { return Ok(()) };
        let stored = if stored_path.is_empty() { "elsewhere" } else { stored_path };
        let more = match others.len() - 1 {
            0 => String::new(),
            count => format!(", and so for {}", counted(count, "more file")),
        };
        Err(Error::Usage(format!(
            "{shown} is another file than `{name}`, which came from {stored}{more}; nothing was stored; \
             keep both with another --set, or pass --replace"
        )))
    }
}
