//! Publishing a store for any static web server, and making a store of a published one.

use std::path::Path;
use std::sync::LazyLock;

use progress::counted;
use regex::Regex;
use results::Run;

use super::Database;
use crate::error::{Error, Result};
use crate::ingest;
use crate::response::Response;
use crate::store::{Snapshot, Table, Transaction};

/// How to publish. Start from `default()` and set the fields that you need.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct PublishOptions {
    /// Leaves out the text of the files. Their terms and facts stay.
    pub no_sources: bool,
}

/// Takes the name of its machine out of `run`, and the folders out of each path in its texts.
fn make_anonymous(run: &mut Run) {
    static FOLDERS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(^|[\s"'`=:(\[,]|-[A-Za-z])(?:~|\.\.?)?(?:/[^\s/"']+)+/"#).expect("a valid pattern")
    });
    let host = run.host.take().filter(|host| !host.is_empty());
    let is_part_of_name = |c: char| c.is_alphanumeric() || c == '-';
    let texts =
        [run.output.as_mut(), run.why_unchecked.as_mut(), run.refusals.as_mut(), Some(&mut run.arguments)];
    for text in texts.into_iter().flatten() {
        *text = FOLDERS.replace_all(text, "${1}.../").into();
        if let Some(host) = host.as_deref().filter(|&host| text.contains(host)) {
            let words = text.split_inclusive(|c| !is_part_of_name(c) && !host.contains(c));
            let is_host =
                |word: &str| word.strip_prefix(host).is_some_and(|rest| !rest.starts_with(is_part_of_name));
            *text = words
                .map(|word| if is_host(word) { word.replacen(host, "HOST", 1) } else { word.into() })
                .collect();
        }
    }
}

/// Begins to write to `folder`, which must be empty or else hold a store that `may_replace` accepts.
fn begin_in(
    folder: &Path,
    database: &Database,
    may_replace: impl Fn(&Snapshot) -> bool,
) -> Result<Transaction> {
    // An attempt that failed has left a store to which nothing was ever committed.
    let is_free = |there: Snapshot| there.manifest.generation == 0 || may_replace(&there);
    if !files::entries(folder)?.is_empty() && !Snapshot::open(folder).is_ok_and(is_free) {
        return Err(Error::input(folder, "the folder is not empty; name a new one"));
    }
    Transaction::create_store(folder, &database.progress)?;
    Transaction::begin_even_if_published(folder, &database.progress)
}

fn size(snapshot: &Snapshot) -> String {
    let bytes: u64 = snapshot.manifest.all_segments().map(|segment| segment.bytes).sum();
    format!(
        "{} in {:.1} MiB",
        counted(snapshot.manifest.sets.values().sum::<u64>(), "instance"),
        bytes as f64 / f64::from(1 << 20)
    )
}

impl Database {
    /// Writes a compact snapshot to `folder`, in place of an earlier one there. Behind any static web server, its URL
    /// then opens as a store. It has no host names, no local paths, and no formulas that nothing uses.
    pub fn publish(&self, folder: impl AsRef<Path>, options: &PublishOptions) -> Result<Response> {
        self.respond(|database| {
            let (source, progress) = (database.snapshot()?, &database.progress);
            if source.is_published() {
                return Err(crate::store::only_for_reading(&database.folder));
            }
            let mut transaction = begin_in(folder.as_ref(), database, Snapshot::is_published)?;
            transaction.copy_from(&source, progress)?;
            let mut unsettled = source.journal_runs()?;
            unsettled.sort_by_cached_key(|run| run.formula);
            transaction.append_runs(&unsettled, Run::clone)?;
            transaction.change_runs(|runs| {
                runs.iter_mut().for_each(make_anonymous);
                Ok(progress.go_on()?)
            })?;
            ingest::forget_paths(&mut transaction)?;
            ingest::drop_unused(&mut transaction, progress)?;
            let published = transaction.publish(if options.no_sources { &[Table::Sources] } else { &[] })?;
            Ok(Response::default().with_summary(format!("Published {}.", size(&published))))
        })
    }

    /// Copies this published snapshot to the new `folder`, as a store of one's own.
    pub fn clone_to(&self, folder: impl AsRef<Path>) -> Result<Response> {
        self.respond(|database| {
            let source = database.snapshot()?;
            if !source.is_published() {
                return Err(Error::input(
                    &database.folder,
                    "this store was not written by `smtquery publish`",
                ));
            }
            let mut transaction = begin_in(folder.as_ref(), database, |_| false)?;
            transaction.copy_from(&source, &database.progress)?;
            match source.check_published(Table::Sources, []) {
                Ok(()) => transaction.manifest().published = None,
                Err(_) => database.progress.warn("the snapshot has no sources, so the copy can only be read"),
            }
            Ok(Response::default().with_summary(format!("Copied {}.", size(&transaction.commit()?))))
        })
    }
}
