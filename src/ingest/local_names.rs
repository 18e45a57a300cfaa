//! An instance without content is named by the path in a result file, which may start with somebody's own folders.

use datafusion::arrow::array::RecordBatch;
use indexmap::IndexSet;

use super::absent::is_logic;
use super::file_table::GROUP_ROWS;
use crate::error::Result;
use crate::store::{Columns, Rows, Snapshot, Table};

/// The name, the place, the formula and the logic.
type AbsentRow<'a> = (String, [String; 3], Option<i64>, Option<&'a str>);

/// Whether a folder is known to be the top of a collection, or one of its logics.
fn is_public(folder: &str) -> bool {
    is_logic(folder) || ["incremental", "non-incremental"].contains(&folder)
}

/// The rows of `absent`, where a set `local-N` stands for the folders above the first that is public. `None` if no name
/// has such folders.
pub(super) fn without_local_folders(snapshot: &Snapshot) -> Result<Option<Vec<RecordBatch>>> {
    let batches = snapshot.read(Table::Absent, &[])?;
    let is_free = |set: &String| !snapshot.manifest.sets.contains_key(set);
    let mut free_sets = (1..).map(|number| format!("local-{number}")).filter(is_free);
    let mut hidden: IndexSet<String> = IndexSet::new();
    let mut sets: Vec<String> = Vec::new();
    let mut renamed = Vec::new();
    for batch in &batches {
        let [set, track, file, logic] = ["benchmark", "track", "file", "logic"].map(|name| batch.texts(name));
        let has_local_path = batch.bools("has_local_path");
        let formula = batch.ints("formula");
        for row in 0..batch.num_rows() {
            let mut place = [set(row), track(row), file(row)].map(|part| part.unwrap_or_default().to_owned());
            if has_local_path(row) != Some(false) && !is_public(&place[0]) {
                let folders: Vec<&str> = [place[0].as_str()].into_iter().chain(place[1].split('/')).collect();
                let (above, below) = folders
                    .split_at(folders.iter().position(|folder| is_public(folder)).unwrap_or(folders.len()));
                let (position, is_new) = hidden.insert_full(above.join("/"));
                sets.extend(is_new.then(|| free_sets.next()).flatten());
                place = [sets[position].clone(), below.join("/"), place[2].clone()];
            }
            renamed.push((place.join(":"), place, formula(row), logic(row)));
        }
    }
    if hidden.is_empty() {
        return Ok(None);
    }
    renamed.sort_unstable();
    let batch = |some: &[AbsentRow]| {
        let mut rows = Rows::new(Table::Absent);
        for (name, [set, track, file], formula, logic) in some {
            rows.text("name", &**name)
                .text("benchmark", &**set)
                .text("track", &**track)
                .text("file", &**file);
            rows.int("formula", *formula).text("logic", *logic).bool("has_local_path", false);
        }
        rows.finish()
    };
    renamed.chunks(GROUP_ROWS).map(batch).collect::<Result<_>>().map(Some)
}
