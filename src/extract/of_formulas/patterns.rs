//! The commonest patterns of a selection. A sample proposes them, and then all instances are counted.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use patterns::{Pattern, Term};
use rayon::prelude::*;

use crate::engine::patterns::{Counted, sample_of};
use crate::error::Result;
use crate::extract::groups::Key;
use crate::extract::{Extractor, Job, Parameter, SelectedFormulas};
use crate::qlang::instance;
use crate::response::Response;
use crate::store::{Columns, FormulaId, FormulaSet, Part, Table};

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "Patterns",
    "The commonest patterns, each with its instances, its terms and an example. A pattern may say where to look",
    run,
)
.taking(&[Parameter::Pattern])
.with_groups();

const SHOWN: usize = 20;

/// So many instances propose the patterns. Groups share them, but each gets at least the second number.
const SAMPLED: usize = 1200;
const LEAST_SAMPLED: usize = 150;

/// The samples of so many groups are in memory at once.
const GROUPS_AT_ONCE: usize = 64;

rows::row! {
    struct Line {
        pattern: String,
        instances: usize,
        terms: usize,
        example: Option<String>,
        name: String,
        line: Option<usize>,
        column: Option<usize>,
    }
}

/// The name and the formula of each instance of a group.
type Members = Vec<(String, FormulaId)>;

/// The pattern to which the query keeps, with its text.
type Within<'a> = Option<&'a (Pattern, &'a str)>;

/// One pattern in one group.
struct Row<'a> {
    key: &'a Key,
    pattern: Pattern,
    line: Line,
    /// The smallest that has a match.
    formula: FormulaId,
}

fn groups(job: &Job, within: Within) -> Result<BTreeMap<Key, Members>> {
    // This tells of the instances that are left out.
    SelectedFormulas::read(job.engine, job.selection, job.progress)?;
    let columns = ["name", "formula"].map(instance).into_iter().chain(job.grouping.columns());
    let batch = job.engine.collect(job.selection.with_content().in_order(columns)?)?;
    let formulas =
        Vec::from_iter((0..batch.num_rows()).map(batch.ints("formula")).map(|id| id.map(FormulaId)));
    let has_match = within.map(|(_, text)| job.engine.searches.counts(text, &formulas, 1)).transpose()?;
    let name = batch.texts("name");
    let mut groups: BTreeMap<Key, Members> = BTreeMap::new();
    for row in
        (0..batch.num_rows()).filter(|&row| has_match.as_ref().is_none_or(|counts| counts[row] == Some(1)))
    {
        groups
            .entry(job.grouping.key(&batch, row))
            .or_default()
            .extend(name(row).map(String::from).zip(formulas[row]));
    }
    Ok(groups)
}

/// For each group its patterns. With `within`, each is followed by itself narrowed to that.
fn proposed(
    job: &Job,
    groups: &[(&Key, &Members)],
    size: usize,
    within: Within,
) -> Result<Vec<Vec<(String, Pattern)>>> {
    let sampled = |members: &Members| {
        let mut positions = Vec::from_iter(0..members.len());
        positions.sort_by_cached_key(|&at| smtlib::mix(at as u64, 0));
        Vec::from_iter(positions.into_iter().take(size).map(|at| members[at].1))
    };
    let sampled = Vec::from_iter(groups.iter().map(|(_, members)| sampled(members)));
    let mut digests = HashMap::default();
    job.engine.searches.add_digests(
        &mut digests,
        sampled.iter().flatten().copied(),
        within.map(|(pattern, _)| pattern),
    )?;
    let is_free = |name: &&str| within.is_none_or(|(_, text)| !text.contains(&format!("?{name}")));
    let names = Vec::from_iter(["x", "y", "z", "u", "v", "w", "s", "t"].into_iter().filter(is_free));
    let progress = job.progress;
    let of_group = |formulas: &Vec<FormulaId>| {
        progress.go_on()?;
        let texts = mining::common_patterns(&sample_of(&digests, formulas.iter().copied()), SHOWN, &names);
        let parsed = |text: String| {
            let narrowed = within.map(|(_, outer)| format!("(:and {text} {outer})"));
            [text]
                .into_iter()
                .chain(narrowed)
                .map(|text| Some((text.clone(), Pattern::parse(&text).ok()?)))
                .collect::<Option<Vec<_>>>()
        };
        Ok(texts.into_iter().filter_map(parsed).flatten().collect())
    };
    sampled.par_iter().with_max_len(1).map(of_group).collect()
}

/// The rows of the patterns at `positions` in one group.
fn rows_of_group<'a>(
    (key, members): (&'a Key, &Members),
    patterns: &[(String, Pattern)],
    first: usize,
    counted: &HashMap<FormulaId, Counted>,
) -> Vec<Option<Row<'a>>> {
    let mut rows = Vec::from_iter(patterns.iter().map(|_| None::<Row>));
    for (name, formula) in members {
        let Some(Counted { size, matches }) = counted.get(formula) else { continue };
        for (at, count) in matches.iter().filter_map(|&(at, count)| Some((at.checked_sub(first)?, count))) {
            let Some((text, pattern)) = patterns.get(at) else { continue };
            let row = rows[at].get_or_insert_with(|| {
                let name = name.clone();
                let line = Line {
                    pattern: text.clone(),
                    instances: 0,
                    terms: 0,
                    example: None,
                    name,
                    line: None,
                    column: None,
                };
                Row { key, pattern: pattern.clone(), line, formula: *formula }
            });
            row.line.instances += 1;
            row.line.terms += count;
            if *size < counted[&row.formula].size {
                row.formula = *formula;
                row.line.name.clone_from(name);
            }
        }
    }
    rows
}

fn rows_of_groups<'a>(
    job: &Job,
    groups: &[(&'a Key, &Members)],
    size: usize,
    within: Within,
) -> Result<Vec<Row<'a>>> {
    let proposed = proposed(job, groups, size, within)?;
    let mut patterns = Vec::new();
    let mut positions = Vec::new();
    let mut groups_of: HashMap<FormulaId, BTreeSet<usize>> = HashMap::default();
    for (group, ((_, members), own)) in groups.iter().zip(&proposed).enumerate() {
        positions.push(patterns.len()..patterns.len() + own.len());
        patterns.extend(own.iter().map(|(_, pattern)| pattern.clone()));
        members.iter().for_each(|(_, formula)| _ = groups_of.entry(*formula).or_default().insert(group));
    }
    let tried = |formula| groups_of[&formula].iter().flat_map(|&group| positions[group].clone()).collect();
    let wanted: FormulaSet = groups_of.keys().copied().collect();
    let counted = job.engine.searches.count_each(&patterns, &wanted, tried, usize::MAX)?;

    let mut all = Vec::new();
    for ((&group, own), positions) in groups.iter().zip(&proposed).zip(&positions) {
        let mut rows = rows_of_group(group, own, positions.start, &counted);
        // A pattern that matches only where the query looks needs no `:and`.
        let shortest = |forms: &mut [Option<Row<'a>>]| {
            let terms = forms.last()?.as_ref()?.line.terms;
            forms.iter_mut().find_map(|row| row.take_if(|row| row.line.terms == terms))
        };
        let mut rows =
            Vec::from_iter(rows.chunks_mut(1 + usize::from(within.is_some())).filter_map(shortest));
        rows.sort_by_key(|row| std::cmp::Reverse((row.line.instances, row.line.terms)));
        all.extend(rows);
    }
    Ok(all)
}

/// Gives each of `rows` its example, and its place if the store has the files.
fn add_examples(job: &Job, rows: &mut [Row]) -> Result<()> {
    let examples =
        job.engine.searches.examples(&Vec::from_iter(rows.iter().map(|row| (&row.pattern, row.formula))))?;
    let mut terms: BTreeMap<FormulaId, Vec<Term>> = BTreeMap::new();
    for (row, example) in rows.iter().zip(&examples) {
        terms.entry(row.formula).or_default().extend(example.as_ref().map(|(term, _)| *term));
    }
    let snapshot = &job.engine.snapshot;
    // A snapshot that an older release has published may number the terms in another way.
    let has_files =
        snapshot.check_published(Table::Sources, []).is_ok() && !snapshot.manifest.has_changed("reader");
    let parts = if has_files { snapshot.source_parts(&terms.keys().copied().collect())? } else { Vec::new() };
    let in_part = |part: &Part| {
        let mut found = Vec::new();
        for source in part.sources(|formula| terms.contains_key(formula))? {
            let Ok((_, places)) = smtlib::read_with_places(&source.content, source.dialect) else { continue };
            for &term in &terms[&source.formula] {
                found.extend(
                    places
                        .lines_and_columns([term.into()].into_iter())
                        .map(|place| ((source.formula, term), place)),
                );
            }
        }
        Ok(found)
    };
    let places = BTreeMap::from_iter(parts.par_iter().map(in_part).collect::<Result<Vec<_>>>()?.concat());
    for (row, example) in rows.iter_mut().zip(examples) {
        let place = example.as_ref().and_then(|(term, _)| places.get(&(row.formula, *term)));
        row.line.line = place.map(|[line, _]| *line);
        row.line.column = place.map(|[_, column]| *column);
        row.line.example = example.map(|(_, text)| text);
    }
    Ok(())
}

fn run(job: &Job) -> Result<Response> {
    let within = job.arguments.first().map(|word| {
        job.query.pattern_for(word, job.engine, job.selection).map(|pattern| (pattern, word.text.as_str()))
    });
    let within = within.transpose()?;
    let groups = groups(job, within.as_ref())?;
    let size = LEAST_SAMPLED.max(SAMPLED / groups.len().max(1));
    let mut rows = Vec::new();
    for some in Vec::from_iter(&groups).chunks(GROUPS_AT_ONCE) {
        rows.extend(rows_of_groups(job, some, size, within.as_ref())?);
    }
    add_examples(job, &mut rows)?;
    Ok(Response::of_batch(job.grouping.table(rows.into_iter().map(|row| (row.key, row.line)))?))
}
