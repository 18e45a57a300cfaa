//! What sets some instances apart from the others of their families: the conditions that are tried, and those that hold.

use std::collections::BTreeSet;

use datafusion::arrow::array::RecordBatch;
use datafusion::logical_expr::Expr;
use foldhash::HashMap;
use indexmap::IndexSet;
use mining::{Case, Cases, Column, Finding};
use patterns::Pattern;
use rayon::prelude::*;

use crate::engine::Engine;
use crate::engine::patterns::sample_of;
use crate::error::Result;
use crate::extract::standings::scenario::{feature_columns, feature_names};
use crate::qlang::{instance, quoted};
use crate::store::{Columns, FormulaId, FormulaSet, NewTable};

const MOST_ROWS: usize = 8;
const MOST_FAMILIES: usize = 20;

/// What a column of values is about.
pub(super) enum Subject {
    Feature(String),
    Predicate(String),
    Pattern(String, Box<Pattern>),
}

pub(super) struct Tried {
    pub(super) subject: Subject,
    pub(super) column: Column,
}

/// One row of an explanation.
pub(super) struct Reason<'a> {
    pub(super) tried: &'a Tried,
    pub(super) finding: Finding,
    /// The smallest positive instance for which it holds, and for a pattern a match in it.
    pub(super) instance: &'a str,
    pub(super) example: Option<String>,
}

/// Some instances with an outcome. Each is known by its row in a batch with [`Inquiry::columns`].
pub(super) struct Inquiry<'a> {
    engine: &'a Engine,
    batch: &'a RecordBatch,
    formulas: Vec<FormulaId>,
    family_names: IndexSet<String>,
    families: Vec<usize>,
    pub(super) cases: Cases,
}

struct Family<'a> {
    family: &'a str,
    matching: usize,
    instances: usize,
    unexplained: usize,
}

impl Tried {
    /// As `Where` takes it.
    pub(super) fn condition(&self, is_above: bool, threshold: f64) -> String {
        let negation = if is_above { "" } else { "Not " };
        match &self.subject {
            Subject::Feature(name) => format!("{name} {} {threshold}", if is_above { ">" } else { "<=" }),
            Subject::Predicate(name) => format!("{negation}{name}"),
            Subject::Pattern(text, _) => format!("{negation}matches({})", quoted(text)),
        }
    }
}

/// How many of the positive cases, and of the rest, meet `finding`, and how many of each have a value.
pub(super) fn supports(groups: &[Vec<f64>; 2], finding: &Finding) -> ([usize; 2], [usize; 2]) {
    let meeting = |values: &Vec<f64>| {
        let at_most = values.partition_point(|&value| value <= finding.threshold);
        if finding.is_above { values.len() - at_most } else { at_most }
    };
    (groups.each_ref().map(meeting), groups.each_ref().map(Vec::len))
}

impl<'a> Inquiry<'a> {
    pub(super) fn columns(engine: &Engine) -> Vec<Expr> {
        let named = ["name", "formula", "benchmark", "family"]
            .map(|name| instance(&engine.built_in_column(name)).alias(name));
        named.into_iter().chain(feature_columns(engine)).collect()
    }

    pub(super) fn new(engine: &'a Engine, batch: &'a RecordBatch, outcomes: &[bool]) -> Result<Inquiry<'a>> {
        let formulas = Vec::from_iter((0..batch.num_rows()).filter_map(batch.ints("formula")).map(FormulaId));
        let [set, family] = ["benchmark", "family"].map(|name| batch.texts(name));
        let mut family_names = IndexSet::new();
        let name_of = |row| Vec::from_iter(set(row).into_iter().chain(family(row))).join(":");
        let families =
            Vec::from_iter((0..batch.num_rows()).map(|row| family_names.insert_full(name_of(row)).0));
        let sketches = engine.searches.sketches(&formulas.iter().copied().collect())?;
        let mut seen = foldhash::HashSet::default();
        let case = |row: usize| Case {
            is_copy: !seen.insert(formulas[row]),
            family: families[row],
            sketch: &sketches[&formulas[row]],
            is_positive: outcomes[row],
        };
        let cases = Cases::new(&Vec::from_iter((0..formulas.len()).map(case)));
        Ok(Inquiry { engine, batch, formulas, family_names, families, cases })
    }

    /// The features, and the `predicates`, each with its column in the batch. They get this `share` of the significance.
    pub(super) fn facts(&self, predicates: Vec<(String, Subject)>, share: f64) -> Vec<Tried> {
        let features = feature_names().into_iter().map(|name| (name.clone(), Subject::Feature(name)));
        let mut subjects = Vec::from_iter(predicates.into_iter().chain(features));
        // Of two that explain the same, the first is shown, and the size of a file says least.
        subjects.sort_by_key(|(name, _)| name == "bytes");
        let share = share / subjects.len() as f64;
        let batch = self.batch;
        let tried = |(name, subject): (String, Subject)| {
            let values =
                (0..batch.num_rows()).map(batch.floats(&name)).map(|value| value.unwrap_or(f64::NAN));
            Tried { subject, column: Column::new(values.collect(), share, false) }
        };
        subjects.into_par_iter().map(tried).collect()
    }

    /// The columns of the new ones of `suspects`.
    fn counted(&self, suspects: Vec<mining::Suspect>, known: &[Tried], share: f64) -> Result<Vec<Tried>> {
        let is_known = |text: &str| {
            known.iter().any(|tried| matches!(&tried.subject, Subject::Pattern(own, _) if own == text))
        };
        let new = suspects.into_iter().filter(|suspect| !is_known(&suspect.pattern));
        let (patterns, suspects): (Vec<_>, Vec<_>) =
            new.filter_map(|suspect| Some((Pattern::parse(&suspect.pattern).ok()?, suspect))).unzip();
        let wanted: FormulaSet = self.formulas.iter().copied().collect();
        let counted =
            self.engine.searches.count_each(&patterns, &wanted, |_| (0..patterns.len()).collect(), 1)?;
        let mut values = vec![vec![0.0; self.formulas.len()]; patterns.len()];
        for (row, formula) in self.formulas.iter().enumerate() {
            counted
                .get(formula)
                .iter()
                .flat_map(|found| &found.matches)
                .for_each(|&(at, _)| values[at][row] = 1.0);
        }
        let tried = |((pattern, suspect), values): ((Pattern, mining::Suspect), Vec<f64>)| Tried {
            column: Column::new(values, share * suspect.share, true),
            subject: Subject::Pattern(suspect.pattern, pattern.into()),
        };
        Ok(patterns.into_iter().zip(suspects).zip(values).map(tried).collect())
    }

    /// The patterns that a search proposes. They get this `share` of the significance.
    pub(super) fn patterns(&self, share: f64) -> Result<Vec<Tried>> {
        let mut digests = HashMap::default();
        let mut search = |sampled: &BTreeSet<usize>| -> Result<_> {
            let formulas = || sampled.iter().map(|&case| self.formulas[case]);
            self.engine.searches.add_digests(&mut digests, formulas(), None)?;
            Ok(mining::telling_patterns(&sample_of(&digests, formulas()), &self.cases, sampled))
        };
        let mut sampled = self.cases.worth_a_look();
        let mut tried = self.counted(search(&sampled)?, &[], share)?;

        // A pattern that is nearly right on the sample may be wrong elsewhere. A second search also sees those cases.
        let Some(best) =
            self.cases.explanation(&Vec::from_iter(tried.iter().map(|tried| &tried.column)), 1).pop()
        else {
            return Ok(tried);
        };
        let holds = |case: usize| tried[best.column].column.holds(&best, case);
        let outcomes = self.cases.outcomes();
        let right = sampled.iter().filter(|&&case| holds(case) && outcomes[case]).count();
        let wrong = sampled.iter().filter(|&&case| holds(case) != outcomes[case]).count();
        let before = sampled.len();
        sampled.extend(self.cases.mistakes(holds));
        if right >= 2 * wrong && sampled.len() > before + best.newly / 50 {
            let further = self.counted(search(&sampled)?, &tried, share)?;
            tried.extend(further);
        }
        Ok(tried)
    }

    /// Each reason explains what those before it have left.
    pub(super) fn explanation<'t>(&'t self, tried: &'t [Tried]) -> Result<Vec<Reason<'t>>> {
        let findings =
            self.cases.explanation(&Vec::from_iter(tried.iter().map(|tried| &tried.column)), MOST_ROWS);
        let bytes = self.batch.floats("bytes");
        let name = self.batch.texts("name");
        let mut is_open = self.cases.outcomes().to_vec();
        let mut reasons = Vec::new();
        for finding in findings {
            let tried = &tried[finding.column];
            let explained = Vec::from_iter(
                (0..is_open.len()).filter(|&case| is_open[case] && tried.column.holds(&finding, case)),
            );
            explained.iter().for_each(|&case| is_open[case] = false);
            let smallest = explained
                .into_iter()
                .min_by_key(|&case| bytes(case).unwrap_or_default() as u64)
                .unwrap_or_default();
            let example = match &tried.subject {
                Subject::Pattern(_, pattern) => {
                    self.engine.searches.examples(&[(pattern, self.formulas[smallest])])?.remove(0)
                }
                _ => None,
            };
            let instance = name(smallest).unwrap_or_default();
            reasons.push(Reason { tried, finding, instance, example: example.map(|(_, text)| text) });
        }
        Ok(reasons)
    }

    /// The families that have positive cases, those with most first.
    fn by_family(&self, reasons: &[Reason]) -> Vec<Family<'_>> {
        let empty = |family| Family { family, matching: 0, instances: 0, unexplained: 0 };
        let mut rows = Vec::from_iter(self.family_names.iter().map(String::as_str).map(empty));
        for (case, (&family, &is_positive)) in self.families.iter().zip(self.cases.outcomes()).enumerate() {
            let is_explained = reasons.iter().any(|reason| reason.tried.column.holds(&reason.finding, case));
            rows[family].instances += 1;
            rows[family].matching += usize::from(is_positive);
            rows[family].unexplained += usize::from(is_positive && !is_explained);
        }
        rows.retain(|row| row.matching > 0);
        rows.sort_by_key(|row| std::cmp::Reverse(row.matching));
        rows
    }

    /// Where the positive cases are, and which of them `reasons` leave. `titles` are those of the columns for the positive
    /// cases and for all. `None` if there is only one family.
    pub(super) fn families(&self, reasons: &[Reason], titles: [&str; 2]) -> Result<Option<RecordBatch>> {
        let mut rows = self.by_family(reasons);
        rows.truncate(MOST_FAMILIES);
        let table = NewTable::default()
            .column("family", rows.iter().map(|row| row.family))
            .column(titles[0], rows.iter().map(|row| row.matching))
            .column(titles[1], rows.iter().map(|row| row.instances))
            .column("unexplained", rows.iter().map(|row| row.unexplained));
        (self.family_names.len() > 1).then(|| table.finish()).transpose()
    }

    /// What it means that no condition holds, if the family explains the outcome.
    pub(super) fn sentence_on_family(&self) -> Option<String> {
        let rows = self.by_family(&[]);
        let first = rows.first().filter(|_| self.cases.differs_by_family())?;
        let all: usize = rows.iter().map(|row| row.matching).sum();
        Some(format!(
            "The family alone explains it: {} of the {all} are in {}, which has {} in all. Within families nothing sets them apart more than chance would.",
            first.matching,
            plot::printable(first.family),
            first.instances
        ))
    }
}
