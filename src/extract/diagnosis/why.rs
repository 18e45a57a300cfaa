//! What sets the instances that got slower or were lost apart from the rest.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use results::{Answer, Change, FormulaId, Purpose, Run};
use wording::counted;

use super::split::{Split, split};
use crate::error::Result;
use crate::extract::standings::changes::Changes;
use crate::extract::standings::comparison::rounded;
use crate::extract::standings::scenario::{feature_columns, feature_names};
use crate::extract::{Extractor, Job, Need, Order, Parameter};
use crate::qlang::instance;
use crate::response::Response;
use crate::store::{Columns, RunFields, batch_of};

pub(super) const EXTRACTOR: Extractor = Extractor {
    parameters: &[Parameter::Solver; 2],
    needs: &[Need::Results],
    orders: Some(orders),
    ..Extractor::new(
        "Why",
        "The statistics, quantifiers and features that set apart the instances that are slower or lost with the second solver",
        run,
    )
};

const SHOWN: usize = 20;
const TOLD: usize = 3;
/// At least so many of the rest are profiled, and otherwise as many as got worse.
const PROFILED_OTHERS: usize = 30;
/// A finding is shown if one as good is less likely than this by chance, among all that were tried.
const SIGNIFICANCE: f64 = 0.05;
/// Statistics with these words measure the effort as a whole, and would only say that slower runs are slower.
const WORDS_OF_EFFORT: [&str; 5] = ["time", "rlimit", "resource", "memory", "alloc"];
/// A count is said to have grown or shrunk from this factor on.
const LEAST_FACTOR: f64 = 1.25;

rows::words! {
    Suspect {
        Quantifier = "quantifier",
        Statistic = "statistic",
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
    }
}

/// For each formula that the old solver has solved some of, whether it got slower or was lost.
type Groups = BTreeMap<FormulaId, bool>;

/// For each suspect its value on each formula where that is known, and whether that formula got worse.
type Cells = BTreeMap<(Suspect, String), Vec<(f64, bool)>>;

struct Finding {
    suspect: Suspect,
    name: String,
    split: Split,
    /// How many of those that got worse, and of the rest, have a value.
    sizes: [usize; 2],
    /// The median values of the two.
    medians: [f64; 2],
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
fn add_growth(cells: &mut Cells, suspect: Suspect, counts: &[([HashMap<&str, f64>; 2], bool)]) {
    let names: BTreeSet<&str> =
        counts.iter().flat_map(|(sides, _)| sides).flat_map(HashMap::keys).copied().collect();
    for name in names {
        // A statistic that one solver never gives has only another name there.
        let is_given = |side: usize| counts.iter().any(|(sides, _)| sides[side].contains_key(name));
        if suspect == Suspect::Quantifier || (is_given(0) && is_given(1)) {
            let growth = |(sides, is_worse): &([HashMap<&str, f64>; 2], bool)| {
                let [old, new] =
                    sides.each_ref().map(|counts| counts.get(name).map_or(0.0, |count| count.abs()));
                ((new + 1.0) / (old + 1.0), *is_worse)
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
    for (&formula, &is_worse) in groups {
        let latest = |side: usize, purpose| job.solvers[side].latest(purpose, &runs, formula);
        let with_figures = |side| {
            [job.purpose, Purpose::Profile]
                .into_iter()
                .filter_map(|purpose| latest(side, purpose))
                .find(|run| !run.evidence.statistics.is_empty())
        };
        if let [Some(old), Some(new)] = [0, 1].map(with_figures) {
            statistics.push(([old, new].map(figures_of), is_worse));
        }
        if let [Some(old), Some(new)] =
            [0, 1].map(|side| latest(side, Purpose::Profile).filter(|run| run.result != Answer::Error))
        {
            quantifiers.push(([old, new].map(instantiations_of), is_worse));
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

fn add_features(cells: &mut Cells, job: &Job, groups: &Groups) -> Result<()> {
    let columns = feature_columns(job.engine).into_iter().chain([instance("formula")]);
    let batch = job.engine.collect(job.selection.with_content().rows()?.project(columns)?)?;
    let formula = batch.ints("formula");
    let rows: BTreeMap<FormulaId, usize> =
        (0..batch.num_rows()).filter_map(|row| Some((FormulaId(formula(row)?), row))).collect();
    for name in feature_names() {
        let value = batch.floats(&name);
        let values = groups
            .iter()
            .filter_map(|(formula, &is_worse)| Some((value(*rows.get(formula)?)?, is_worse)))
            .collect();
        cells.insert((Suspect::Feature, name.clone()), values);
    }
    Ok(())
}

/// The most telling comes first.
fn findings(cells: Cells) -> Vec<Finding> {
    let finding = |((suspect, name), cells): ((Suspect, String), Vec<(f64, bool)>)| {
        let [worse, others] = [true, false].map(|wanted| {
            let mut values = Vec::from_iter(
                cells.iter().filter(|&&(_, is_worse)| is_worse == wanted).map(|&(value, _)| value),
            );
            values.sort_by(f64::total_cmp);
            values
        });
        let medians = [*worse.get(worse.len() / 2)?, *others.get(others.len() / 2)?];
        let sizes = [worse.len(), others.len()];
        Some(Finding { suspect, name, split: split(cells, sizes)?, sizes, medians })
    };
    let mut all: Vec<Finding> = cells.into_iter().filter_map(finding).collect();
    // Each has had its pick of a side and of a threshold.
    let picks = 2.0 * all.len() as f64;
    all.retain(|found| {
        found.split.chance(found.sizes) * picks * (found.split.thresholds as f64) < SIGNIFICANCE
    });

    all.retain(|found| found.suspect == Suspect::Feature || found.medians[0].ln().abs() >= LEAST_FACTOR.ln());
    let effect =
        |found: &Finding| if found.suspect == Suspect::Feature { 0.0 } else { found.medians[0].ln().abs() };
    all.sort_by(|a, b| {
        rounded(b.split.separation)
            .total_cmp(&rounded(a.split.separation))
            .then(effect(b).total_cmp(&effect(a)))
    });
    all
}

impl Finding {
    fn condition(&self) -> String {
        let sign = if self.split.above { ">" } else { "<=" };
        let value = if self.suspect == Suspect::Feature { &self.name } else { "new / old" };
        format!("{value} {sign} {}", rounded(self.split.at_most))
    }

    fn sentence(&self) -> String {
        let Finding { name, medians: [worse, others], sizes, split: Split { support, .. }, .. } = self;
        let factors = format!("by a median factor of {worse:.2} on them, and of {others:.2} on the rest");
        match self.suspect {
            Suspect::Quantifier => format!("The instantiations of the quantifier {name} change {factors}."),
            Suspect::Statistic => format!("The statistic {name} changes {factors}."),
            Suspect::Feature => format!(
                "{} of {} of them have {}, and {} of {} of the rest.",
                support[0],
                sizes[0],
                self.condition(),
                support[1],
                sizes[1]
            ),
        }
    }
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
    add_features(&mut cells, job, &groups)?;
    let findings = findings(cells);

    let mut caption = vec![headline(job, &changes, &groups)];

    caption.extend(findings.iter().take(TOLD).map(|found| plot::printable(&found.sentence()).into_owned()));
    if findings.is_empty() && groups.values().any(|&is_worse| is_worse) {
        caption.push("No statistic, quantifier or feature sets them apart more than chance would. `Profile` compares the solvers on each.".into());
    }
    let lines = findings.iter().take(SHOWN).map(|found| {
        let Finding { suspect, name, split, sizes, medians } = found;
        let share = |group: usize| rounded(split.support[group] as f64 / sizes[group] as f64);
        Line {
            kind: *suspect,
            name,
            condition: found.condition(),
            separation: rounded(split.separation),
            worse_share: share(0),
            rest_share: share(1),
            worse_median: rounded(medians[0]),
            rest_median: rounded(medians[1]),
        }
    });
    Ok(Response { caption: Some(caption.join("\n")), ..Response::of_batch(batch_of::<Line>(lines)?) })
}

#[test]
fn pure_noise_gives_a_finding_in_at_most_one_case_of_twenty() {
    use rand::{RngExt, SeedableRng};
    let mut random = rand::rngs::SmallRng::seed_from_u64(1);
    for (worse, all) in [(3, 100), (10, 200), (30, 60)] {
        let mut has_finding = || {
            let mut column = || Vec::from_iter((0..all).map(|place| (random.random(), place < worse)));
            !findings((0..10).map(|name| ((Suspect::Feature, name.to_string()), column())).collect())
                .is_empty()
        };
        let false_findings = (0..400).filter(|_| has_finding()).count();
        assert!(false_findings <= 20, "{false_findings} of 400 with {worse} of {all}");
    }
}
