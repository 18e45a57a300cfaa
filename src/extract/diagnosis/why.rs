//! What sets the instances that got slower or were lost apart from the rest.

use std::collections::{BTreeMap, BTreeSet};

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::filter_record_batch;
use foldhash::HashMap;
use mining::{Cases, Column};
use results::{Answer, Change, FormulaId, Purpose, Run};
use wording::counted;

use super::inquiry::{Inquiry, Reason, Subject, supports};
use crate::error::Result;
use crate::extract::standings::changes::Changes;
use crate::extract::standings::comparison::rounded;
use crate::extract::{Extractor, Job, Need, Order, Parameter};
use crate::response::Response;
use crate::store::{Columns, RunFields, batch_of};

pub(super) const EXTRACTOR: Extractor = Extractor {
    parameters: &[Parameter::Solver; 2],
    needs: &[Need::Results],
    orders: Some(orders),
    ..Extractor::new(
        "Why",
        "The statistics, quantifiers, patterns and features that set apart the instances that are slower or lost with the second solver",
        run,
    )
};

const SHOWN: usize = 20;
const TOLD: usize = 3;
/// At least so many of the rest are profiled, and otherwise as many as got worse.
const PROFILED_OTHERS: usize = 30;
/// Quantifiers, statistics, patterns and features share the significance equally.
const SHARE_OF_KIND: f64 = 0.25;

/// Statistics with these words measure the effort as a whole, and would only say that slower runs are slower.
const WORDS_OF_EFFORT: [&str; 5] = ["time", "rlimit", "resource", "memory", "alloc"];
/// A count is said to have grown or shrunk from this factor on.
const LEAST_FACTOR: f64 = 1.25;

rows::words! {
    Suspect {
        Quantifier = "quantifier",
        Statistic = "statistic",
        Pattern = "pattern",
Feature = "feature",
    }
}

rows::row! {
    struct Line<'a> {
        kind: Suspect,
        name: &'a str,
        condition: String,
        separation: f64,
        worse_share: f64,
        rest_share: f64,
        worse_median: f64,
        rest_median: f64,
example: Option<&'a str>,
instance: Option<&'a str>,
}
}

/// For each formula that the old solver has solved some of, whether it got slower or was lost.
type Groups = BTreeMap<FormulaId, bool>;

/// For each quantifier and statistic, by which factor it has grown on each formula where that is known.
type Cells = BTreeMap<(Suspect, String), BTreeMap<FormulaId, f64>>;

struct Finding<'a> {
    line: Line<'a>,
    sentence: String,
}

fn groups(changes: &Changes) -> Groups {
    let solved = changes.rows.iter().filter(|row| row.outcomes[0].correct_queries > 0);
    let mut groups: Groups = solved.map(|row| (row.formula, false)).collect();
    for changed in
        changes.changed.iter().filter(|changed| matches!(changed.change, Change::Slower | Change::Lost))
    {
        groups.insert(changes.rows[changed.row].formula, true);
    }
    groups
}

/// A run for a profile also gives the statistics that a timeout has cut off.
fn orders(job: &Job) -> Result<Vec<Order>> {
    let mut orders = Changes::orders(job)?;
    let changes = Changes::read(job)?;
    let groups = groups(&changes);
    let of_group = |wanted: bool| {
        Vec::from_iter(
            groups.iter().filter(|&(_, &is_worse)| is_worse == wanted).map(|(&formula, _)| formula),
        )
    };
    let [worse, others] = [true, false].map(of_group);
    if !worse.is_empty() && job.purpose == Purpose::PLAIN {
        let spread = others.iter().step_by((others.len() / worse.len().max(PROFILED_OTHERS)).max(1));
        let formulas: BTreeSet<FormulaId> = worse.iter().chain(spread).copied().collect();
        orders.extend(
            [0, 1].map(|solver| Order::new(solver, Purpose::Profile, changes.limit, formulas.clone())),
        );
    }
    Ok(orders)
}

/// Adds by which factor each count has grown on each formula. `counts` has the old and the new ones of each.
fn add_growth(cells: &mut Cells, suspect: Suspect, counts: &[([HashMap<&str, f64>; 2], FormulaId)]) {
    let names: BTreeSet<&str> =
        counts.iter().flat_map(|(sides, _)| sides).flat_map(HashMap::keys).copied().collect();
    for name in names {
        // A statistic that one solver never gives has only another name there.
        let is_given = |side: usize| counts.iter().any(|(sides, _)| sides[side].contains_key(name));
        if suspect == Suspect::Quantifier || (is_given(0) && is_given(1)) {
            let growth = |(sides, formula): &([HashMap<&str, f64>; 2], FormulaId)| {
                let [old, new] =
                    sides.each_ref().map(|counts| counts.get(name).map_or(0.0, |count| count.abs()));
                (*formula, (new + 1.0) / (old + 1.0))
            };
            cells.insert((suspect, name.into()), counts.iter().map(growth).collect());
        }
    }
}

fn add_evidence(cells: &mut Cells, job: &Job, groups: &Groups) -> Result<()> {
    let snapshot = &job.engine.snapshot;
    let is_shown = |name: &str| job.solvers.iter().any(|solver| solver.runs.solver == name);
    let mut runs = snapshot.runs(RunFields::WithoutTexts, &groups.keys().copied().collect(), is_shown)?;
    runs.retain(|run| [job.purpose, Purpose::Profile].contains(&run.purpose));
    snapshot.add_evidence(&mut runs)?;
    snapshot.add_statistics(&mut runs)?;
    let mut statistics = Vec::new();
    let mut quantifiers = Vec::new();
    for &formula in groups.keys() {
        let latest = |side: usize, purpose| job.solvers[side].latest(purpose, &runs, formula);
        let with_figures = |side| {
            [job.purpose, Purpose::Profile]
                .into_iter()
                .filter_map(|purpose| latest(side, purpose))
                .find(|run| !run.evidence.statistics.is_empty())
        };
        if let [Some(old), Some(new)] = [0, 1].map(with_figures) {
            statistics.push(([old, new].map(figures_of), formula));
        }
        if let [Some(old), Some(new)] =
            [0, 1].map(|side| latest(side, Purpose::Profile).filter(|run| run.result != Answer::Error))
        {
            quantifiers.push(([old, new].map(instantiations_of), formula));
        }
    }
    add_growth(cells, Suspect::Statistic, &statistics);
    add_growth(cells, Suspect::Quantifier, &quantifiers);
    Ok(())
}

fn figures_of(run: &Run) -> HashMap<&str, f64> {
    let is_telling = |name: &str| !WORDS_OF_EFFORT.iter().any(|word| name.to_lowercase().contains(word));
    run.evidence
        .statistics
        .iter()
        .filter(|(name, _)| is_telling(name))
        .filter_map(|(name, figures)| Some((name.as_str(), *figures.last()?)))
        .collect()
}

/// Only a `:qid` means the same in several files. The quantifiers that share one count together.
fn instantiations_of(run: &Run) -> HashMap<&str, f64> {
    let named =
        run.evidence.profile.iter().filter(|row| row.position.is_some() && !row.quantifier.starts_with('#'));
    let mut sums = HashMap::default();
    named.for_each(|row| *sums.entry(row.quantifier.as_str()).or_default() += row.instantiations as f64);
    sums
}

/// The first instance of each formula of `groups`, with the columns for an inquiry.
fn instances(job: &Job, groups: &Groups) -> Result<RecordBatch> {
    let batch = job.engine.collect(job.selection.with_content().in_order(Inquiry::columns(job.engine))?)?;
    let mut unseen: BTreeSet<FormulaId> = groups.keys().copied().collect();
    let is_first =
        (0..batch.num_rows()).map(batch.ints("formula")).map(|id| id.map(|id| unseen.remove(&FormulaId(id))));
    Ok(filter_record_batch(&batch, &is_first.collect())?)
}

/// The row of a finding on `column`, and how many of the worse and of the rest meet it, out of how many.
fn line<'a>(
    (kind, name, condition): (Suspect, &'a str, String),
    column: &Column,
    finding: &mining::Finding,
    cases: &Cases,
) -> (Line<'a>, [usize; 2], [usize; 2]) {
    let groups = column.groups(cases);
    let (support, sizes) = supports(&groups, finding);
    let shares = [0, 1].map(|group| support[group] as f64 / sizes[group] as f64);
    let medians = groups.map(|values| values[values.len() / 2]);
    let line = Line {
        kind,
        name,
        condition,
        separation: rounded(shares[0] - shares[1]),
        worse_share: rounded(shares[0]),
        rest_share: rounded(shares[1]),
        worse_median: rounded(medians[0]),
        rest_median: rounded(medians[1]),
        example: None,
        instance: None,
    };
    (line, support, sizes)
}

/// Several counts may grow for one cause, so each that has is listed. `formulas` are those of `cases`.
fn of_runs<'a>(cells: &'a Cells, formulas: &[FormulaId], cases: &Cases) -> Vec<Finding<'a>> {
    let quantifiers = cells.keys().filter(|(suspect, _)| *suspect == Suspect::Quantifier).count();
    let column = |((suspect, _), factors): (&(Suspect, String), &BTreeMap<FormulaId, f64>)| {
        let of_kind = if *suspect == Suspect::Quantifier { quantifiers } else { cells.len() - quantifiers };
        let values = formulas.iter().map(|formula| factors.get(formula).copied().unwrap_or(f64::NAN));
        Column::new(values.collect(), SHARE_OF_KIND / of_kind as f64, false)
    };
    let columns = Vec::from_iter(cells.iter().map(column));
    let names = Vec::from_iter(cells.keys());
    let described = |found: mining::Finding| {
        let (suspect, name) = names[found.column];
        let condition =
            format!("new / old {} {}", if found.is_above { ">" } else { "<=" }, rounded(found.threshold));
        let (line, ..) = line((*suspect, name, condition), &columns[found.column], &found, cases);
        let factors = format!(
            "by a median factor of {:.2} on them, and of {:.2} on the rest",
            line.worse_median, line.rest_median
        );
        let sentence = match suspect {
            Suspect::Quantifier => format!("The instantiations of the quantifier {name} change {factors}."),
            _ => format!("The statistic {name} changes {factors}."),
        };
        Finding { line, sentence }
    };
    let mut findings = Vec::from_iter(cases.findings(&Vec::from_iter(&columns)).into_iter().map(described));
    let effect = |found: &Finding| found.line.worse_median.ln().abs();
    findings.retain(|found| effect(found) >= LEAST_FACTOR.ln());
    findings.sort_by(|a, b| {
        b.line.separation.total_cmp(&a.line.separation).then(effect(b).total_cmp(&effect(a)))
    });
    findings
}

fn of_input<'a>(reason: &'a Reason, cases: &Cases) -> Finding<'a> {
    let Reason { tried, finding, instance, example } = reason;
    let (kind, name) = match &tried.subject {
        Subject::Pattern(text, _) => (Suspect::Pattern, text),
        Subject::Feature(name) | Subject::Predicate(name) => (Suspect::Feature, name),
    };
    let condition = tried.condition(finding.is_above, finding.threshold);
    let (line, support, sizes) = line((kind, name, condition), &tried.column, finding, cases);
    let what = if kind == Suspect::Pattern { name } else { &line.condition };
    let sentence = format!(
        "{} of {} of them have {what}, and {} of {} of the rest.",
        support[0], sizes[0], support[1], sizes[1]
    );
    Finding { line: Line { example: example.as_deref(), instance: Some(instance), ..line }, sentence }
}

/// How many of `groups` got worse. A script counts as solved only if all its queries are.
fn headline(job: &Job, changes: &Changes, groups: &Groups) -> String {
    let [old, new] = [0, 1].map(|side| &job.solvers[side].name);
    let solved: BTreeSet<FormulaId> =
        changes.rows.iter().filter(|row| row.outcomes[0].is_solved()).map(|row| row.formula).collect();
    let (whole, in_part): (Vec<_>, Vec<_>) = groups.iter().partition(|(formula, _)| solved.contains(formula));
    let worse = |some: &[(&FormulaId, &bool)]| some.iter().filter(|&&(_, &is_worse)| is_worse).count();
    let formulas = counted(whole.len(), "formula");
    let mut headline =
        format!("Of {formulas} that {old} solves, {} are slower or lost with {new}.", worse(&whole));
    if !in_part.is_empty() {
        let scripts = counted(in_part.len(), "script");
        headline += &format!(" Of {scripts} where it solves only some queries, {} are.", worse(&in_part));
    }
    headline
}

fn run(job: &Job) -> Result<Response> {
    let changes = Changes::of(job)?;
    let groups = groups(&changes);
    let mut cells = Cells::new();
    add_evidence(&mut cells, job, &groups)?;
    let batch = instances(job, &groups)?;
    let formulas = Vec::from_iter((0..batch.num_rows()).filter_map(batch.ints("formula")).map(FormulaId));
    let inquiry =
        Inquiry::new(job.engine, &batch, &Vec::from_iter(formulas.iter().map(|formula| groups[formula])))?;
    let mut tried = inquiry.patterns(SHARE_OF_KIND)?;
    tried.extend(inquiry.facts(Vec::new(), SHARE_OF_KIND));
    let reasons = inquiry.explanation(&tried)?;

    // The two lists keep their orders, and the one that starts with the better separation comes first.
    let of_input = Vec::from_iter(reasons.iter().map(|reason| of_input(reason, &inquiry.cases)));
    let mut lists = [of_runs(&cells, &formulas, &inquiry.cases), of_input];
    lists[0].truncate(SHOWN - reasons.len());
    let best = |list: &Vec<Finding>| list.first().map_or(0.0, |found| found.line.separation);
    lists.sort_by(|one, other| best(other).total_cmp(&best(one)));
    let findings = Vec::from_iter(lists.into_iter().flatten());

    let mut caption = vec![headline(job, &changes, &groups)];
    caption.extend(findings.iter().take(TOLD).map(|found| plot::printable(&found.sentence).into_owned()));
    if findings.is_empty() && groups.values().any(|&is_worse| is_worse) {
        let nothing = "No statistic, quantifier or feature sets them apart more than chance would, nor does any pattern. \
            `Profile` compares the solvers on each.";
        caption.push(inquiry.sentence_on_family().unwrap_or(nothing.into()));
    }
    let lines = batch_of::<Line>(findings.into_iter().map(|found| found.line))?;
    Ok(Response {
        caption: Some(caption.join("\n")),
        details: inquiry.families(&reasons, ["worse", "formulas"])?,
        ..Response::of_batch(lines)
    })
}
