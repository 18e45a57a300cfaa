//! One screen on some files, or on the store.

use std::path::Path;

use plot::{printable, shortened};
use results::Purpose;
use wording::{counted, size_in_words};

use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::ingest::{IngestOptions, holds_scripts};
use crate::response::Response;
use crate::store::{batch_of, rows_of};
use crate::workspace::{QueryOptions, Workspace};
use crate::{query, upkeep};

/// Beyond so many instances or bytes, mining and comparing all of them would take more than a few seconds.
const MOST_INSTANCES: i64 = 5000;
const MOST_BYTES: i64 = 100 << 20;
const SAMPLE: &str = "From * Where bytes < 1000000 Sample 500";

/// A line names so many values, and a list so many patterns or unreadable files.
const IN_A_LINE: usize = 8;
const IN_A_LIST: usize = 4;

const TOTALS: &str = "SELECT count(*) AS instances, count(*) FILTER (WHERE NOT has_content) AS absent, \
    count(sha256) - count(DISTINCT sha256) AS copies, sum(own) AS bytes, min(own) AS least, \
    CAST(median(own) AS BIGINT) AS median, max(own) AS most \
    FROM (SELECT has_content, sha256, CASE WHEN has_content THEN bytes END AS own FROM instances)";

rows::row! {
    struct Totals {
        instances: i64,
        absent: i64,
        copies: i64,
        bytes: Option<i64>,
        least: Option<i64>,
        median: Option<i64>,
        most: Option<i64>,
    }
}

rows::row! {
    #[derive(Clone)]
    struct Count {
        name: String,
        count: i64,
    }
}

rows::row! {
    struct Mined {
        pattern: String,
        instances: i64,
    }
}

rows::row! {
    struct Matching {
        matching: i64,
    }
}

rows::row! {
    struct Topic<'a> {
        topic: &'a str,
    }
}

/// The same figures as lines for a person and as rows.
#[derive(Default)]
struct Summary {
    lines: Vec<String>,
    rows: Vec<(Topic<'static>, Count)>,
}

fn rows<R: for<'a> rows::Row<'a>>(engine: &Engine, sql: &str) -> Result<Vec<R>> {
    let mut all = Vec::new();
    engine.script(sql, None, |batches| {
        all = rows_of(&batches.into_batch()?)?;
        Ok(())
    })?;
    Ok(all)
}

fn by_count(engine: &Engine, name: &str, source: &str) -> Result<Vec<Count>> {
    rows(
        engine,
        &format!("SELECT {name} AS name, count(*) AS count FROM {source} GROUP BY 1 ORDER BY 2 DESC, 1"),
    )
}

/// The first of `items` with commas between them, and how many others there are.
fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    let further = items.len().saturating_sub(IN_A_LINE);
    let rest = (further > 0).then(|| format!("and {further} more"));
    let text = Vec::from_iter(items.take(IN_A_LINE).chain(rest)).join(", ");
    if text.is_empty() { "none".into() } else { text }
}

impl Summary {
    fn line(&mut self, label: &str, text: &str) {
        self.lines.push(format!("{label:12}{}", printable(text)));
    }

    fn figure(&mut self, topic: &'static str, name: &str, count: i64) {
        self.rows.push((Topic { topic }, Count { name: name.into(), count }));
    }

    fn tally(&mut self, label: &str, topic: &'static str, counts: Vec<Count>) {
        self.line(label, &listed(counts.iter().map(|each| format!("{} ({})", each.name, each.count))));
        self.rows.extend(counts.into_iter().map(|count| (Topic { topic }, count)));
    }

    fn add_files(&mut self, totals: &Totals) {
        let files = totals.instances - totals.absent;
        let bytes = totals.bytes.unwrap_or(0);
        let mut text = format!("{files} in {}", size_in_words(bytes));
        if totals.absent > 0 {
            text += &format!(", and {} known only from imported results", counted(totals.absent, "instance"));
        }
        self.line("files", &text);
        self.figure("files", "with content", files);
        self.figure("files", "without content", totals.absent);
        self.figure("bytes", "total", bytes);
        if let (Some(least), Some(median), Some(most)) = (totals.least, totals.median, totals.most) {
            [("least", least), ("median", median), ("most", most)]
                .into_iter()
                .for_each(|(name, bytes)| self.figure("bytes", name, bytes));
            let [least, median, most] = [least, median, most].map(size_in_words);
            self.line("sizes", &format!("{least} to {most}, with a median of {median}"));
        }
    }

    fn add_patterns(&mut self, workspace: &Workspace, is_large: bool) -> Result<()> {
        let quiet = Workspace { progress: workspace.progress.muted(), ..workspace.clone() };
        let ask = |text: String| query::query(&quiet, &text, &QueryOptions::default())?.into_batch();
        let source = if is_large { SAMPLE } else { "From *" };
        let mined: Vec<Mined> = rows_of(&ask(format!("Extract Patterns {source}"))?)?;
        let mut among = String::new();
        if is_large {
            let sets: Vec<Matching> = rows_of(&ask(format!("Extract Count {source}"))?)?;
            let sampled = sets.iter().map(|set| set.matching).sum();
            self.figure("files", "sampled for patterns", sampled);
            among = format!(" of {sampled} sampled");
        }
        for (position, Mined { pattern, instances }) in mined.iter().take(IN_A_LIST).enumerate() {
            let label = if position == 0 { "patterns" } else { "" };
            self.line(label, &format!("{}  ({instances}{among})", shortened(pattern, 200)));
        }
        mined.iter().for_each(|row| self.figure("pattern", &row.pattern, row.instances));
        Ok(())
    }

    fn add_duplicates(&mut self, engine: &Engine, copies: i64, is_large: bool) -> Result<()> {
        let mut text = format!("{copies} byte for byte");
        self.figure("duplicates", "byte for byte", copies);
        if !is_large || !engine.snapshot.manifest.lacks_shapes {
            let marked = by_count(engine, "'duplicates'", "instances WHERE is_duplicate")?;
            let count = marked.first().map_or(0, |marked| marked.count);
            text += &format!(", {count} up to names and order");
            self.figure("duplicates", "up to names and order", count);
        }
        self.line("duplicates", &text);
        Ok(())
    }

    fn add_unreadable(&mut self, causes: &[String]) {
        self.line("unreadable", &causes.len().to_string());
        causes.iter().take(IN_A_LIST).for_each(|cause| self.line("", &shortened(cause, 200)));
        self.figure("files", "unreadable", causes.len() as i64);
    }

    fn add_solvers(&mut self, workspace: &Workspace, engine: &Engine, has_strings: bool) -> Result<()> {
        let defaults = workspace.definitions().defaults(has_strings)?;
        self.line("solvers", &listed(defaults.into_iter().map(|solver| solver.name)));
        if !engine.snapshot.solver_names(Purpose::PLAIN)?.is_empty() {
            self.tally("results", "solver", by_count(engine, "solver", "standings")?);
        }
        Ok(())
    }
}

/// `unreadable` names the files by their paths, where those are not to be had from the store.
fn of_store(workspace: &Workspace, unreadable: Option<Vec<String>>) -> Result<Response> {
    let engine = &workspace.engine("")?;
    let totals: Totals = rows(engine, TOTALS)?.remove(0);
    let is_large = totals.instances - totals.absent > MOST_INSTANCES || totals.bytes > Some(MOST_BYTES);
    let readable = "instances WHERE error IS NULL";
    let mut summary = Summary::default();
    summary.add_files(&totals);
    if unreadable.is_none() {
        summary.tally("sets", "set", by_count(engine, "benchmark", "instances")?);
    }
    summary.tally("logics", "logic", by_count(engine, "coalesce(logic, 'not stated')", readable)?);
    summary.tally("statuses", "status", by_count(engine, "coalesce(status, 'not stated')", readable)?);
    let operators = "operators JOIN instances USING (formula) WHERE op NOT IN ('variable', 'bound', 'string', 'numeral', 'constant', 'apply', 'true', 'false')";
    summary.tally("operators", "operator", by_count(engine, "op", operators)?);
    summary.add_patterns(workspace, is_large)?;
    summary.add_duplicates(engine, totals.copies, is_large)?;
    let stored = by_count(engine, "name || ': ' || error", "instances WHERE error IS NOT NULL")?;
    summary.add_unreadable(&unreadable.unwrap_or_else(|| stored.into_iter().map(|row| row.name).collect()));
    let has_strings = !by_count(engine, "'strings'", "instances WHERE has_strings")?.is_empty();
    summary.add_solvers(workspace, engine, has_strings)?;
    Ok(Response::of_batch(batch_of::<(Topic, Count)>(summary.rows)?).with_summary(summary.lines.join("\n")))
}

pub(crate) fn summary(workspace: &Workspace, paths: &[impl AsRef<Path>]) -> Result<Response> {
    workspace.check_unrestricted("start a solver")?;
    if paths.is_empty() {
        return of_store(workspace, None);
    }
    let (scratch, _folder) = workspace.with_scratch_store()?;
    let absolute = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    let mut paths = Vec::from_iter(paths.iter().map(AsRef::as_ref));
    paths.sort_by_cached_key(|path| absolute(path));
    // A path within another would be counted twice.
    paths.dedup_by(|later, earlier| absolute(later).starts_with(absolute(earlier)));
    let are_neighbours =
        |a: &&Path, b: &&Path| a.parent() == b.parent() && !holds_scripts(a) && !holds_scripts(b);
    let mut unreadable = Vec::new();
    for (number, roots) in (1..).zip(paths.chunk_by(are_neighbours)) {
        // Two folders may have files of one name.
        let set = (paths.len() > 1).then(|| format!("path {number}"));
        let options = IngestOptions { set, ..IngestOptions::default() };
        unreadable.extend(upkeep::ingest(&scratch, roots, &options)?.unreadable);
    }
    if scratch.snapshot()?.manifest.sets.is_empty() {
        return Err(Error::Usage("there is no .smt, .smt2 or .smt25 file to look at".into()));
    }
    of_store(&scratch, Some(unreadable))
}
