//! The passes over `nodes` that mining and comparing need.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::HashMap;
use mining::{Digest, Sample, Sketch};
use patterns::{Pattern, Term, term_text};

use super::Searches;
use crate::engine::batches::on_all_cores;
use crate::error::Result;
use crate::store::{FormulaId, FormulaSet, NodeColumns, Sketches, StoredTerms, Transaction};

/// The most characters of an example.
const EXAMPLE_WIDTH: usize = 100;

/// The shortest of so many matches is the example.
const TRIED_EXAMPLES: usize = 50;

/// What some patterns match in one formula.
pub(crate) struct Counted {
    /// How many terms the formula has.
    pub(crate) size: usize,
    /// The position of each pattern that matches, and how many terms it does.
    pub(crate) matches: Vec<(usize, usize)>,
}

impl Searches {
    /// Those of the `wanted` formulas, which are all readable. The store keeps any that have to be made.
    pub(crate) fn sketches(&self, wanted: &FormulaSet) -> Result<Sketches> {
        on_all_cores(|| {
            let mut sketches = self.snapshot.kept_sketches(wanted)?;
            let lacking: FormulaSet =
                wanted.iter().filter(|formula| !sketches.contains_key(formula)).collect();
            if !lacking.is_empty() {
                let details = foldhash::quality::FixedState::default().hash_one(&lacking).to_string();
                let add =
                    |transaction: &mut Transaction| transaction.keep_sketches(self.new_sketches(&lacking)?);
                let completed = self.snapshot.completed("sketches", &details, self.may_change, add)?;
                sketches.extend(completed.kept_sketches(&lacking)?);
            }
            Ok(sketches)
        })
    }

    /// Computes those of the `wanted` formulas.
    pub(crate) fn new_sketches(&self, wanted: &FormulaSet) -> Result<Sketches> {
        let task = self.progress.start("sketches of formulas, made once", Some(wanted.iter().count()));
        let sketch = |terms: &StoredTerms| {
            _ = task.advance(1);
            Sketch::of(terms, &Vec::from_iter(terms.all()))
        };
        let mut sketches = Sketches::from_iter(self.each_formula(wanted, NodeColumns::OF_TEXT, sketch)?);
        wanted.iter().for_each(|formula| _ = sketches.entry(formula).or_insert(Sketch::EMPTY));
        Ok(sketches)
    }

    /// Adds the digests that `digests` lacks of the `wanted` formulas. With `within`, only its matches are roots.
    pub(crate) fn add_digests(
        &self,
        digests: &mut HashMap<FormulaId, Digest>,
        wanted: impl Iterator<Item = FormulaId>,
        within: Option<&Pattern>,
    ) -> Result<()> {
        let digest = |terms: &StoredTerms| {
            let live = Vec::from_iter(terms.all());
            let matches = within.map(|pattern| pattern.matches(terms, terms.all()).unwrap_or_default());
            let roots = matches.map(|matches| Vec::from_iter(matches.iter().map(|found| found.term)));
            Digest::of(terms, &live, roots.as_ref().unwrap_or(&live))
        };
        let lacking = wanted.filter(|formula| !digests.contains_key(formula)).collect();
        digests.extend(self.each_formula(&lacking, NodeColumns::OF_TEXT, digest)?);
        Ok(())
    }

    /// Counts up to `most` matches in each of the `wanted` formulas. `tried` gives the positions of its patterns.
    pub(crate) fn count_each(
        &self,
        patterns: &[Pattern],
        wanted: &FormulaSet,
        tried: impl Fn(FormulaId) -> Vec<usize> + Sync,
        most: usize,
    ) -> Result<HashMap<FormulaId, Counted>> {
        if patterns.is_empty() {
            return Ok(HashMap::default());
        }
        let columns = NodeColumns {
            values: patterns.iter().any(Pattern::reads_values),
            sorts: patterns.iter().any(Pattern::reads_sorts),
            occurrences: false,
        };
        let task = self.progress.start("formulas", Some(wanted.iter().count()));
        let count = |terms: &StoredTerms| {
            _ = task.advance(1);
            let tried = tried(terms.formula);
            let counts = mining::count_each(terms, terms.all(), tried.iter().map(|&at| &patterns[at]), most);
            let matches = tried.into_iter().zip(counts).filter(|&(_, count)| count > 0);
            Counted { size: terms.all().len(), matches: matches.collect() }
        };
        Ok(self.each_formula(wanted, columns, count)?.into_iter().collect())
    }

    /// For each pattern a short match in the formula beside it, with its text.
    pub(crate) fn examples(&self, wanted: &[(&Pattern, FormulaId)]) -> Result<Vec<Option<(Term, String)>>> {
        let mut by_formula: BTreeMap<FormulaId, Vec<usize>> = BTreeMap::new();
        wanted
            .iter()
            .enumerate()
            .for_each(|(at, (_, formula))| by_formula.entry(*formula).or_default().push(at));
        let in_formula = |terms: &StoredTerms| {
            let example = |&at: &usize| {
                let matches = wanted[at].0.matches(terms, terms.all()).unwrap_or_default();
                let shown = matches
                    .iter()
                    .take(TRIED_EXAMPLES)
                    .map(|found| (found.term, term_text(terms, found.term, EXAMPLE_WIDTH)));
                (at, shown.min_by_key(|(_, text)| (text.contains('…'), text.len())))
            };
            Vec::from_iter(by_formula[&terms.formula].iter().map(example))
        };
        let mut examples = vec![None; wanted.len()];
        let found =
            self.each_formula(&by_formula.keys().copied().collect(), NodeColumns::OF_TEXT, in_formula)?;
        found.into_iter().flat_map(|(_, found)| found).for_each(|(at, example)| examples[at] = example);
        Ok(examples)
    }
}

/// The sample of `formulas`, in their order. One without terms has no digest.
pub(crate) fn sample_of(
    digests: &HashMap<FormulaId, Digest>,
    formulas: impl Iterator<Item = FormulaId>,
) -> Sample {
    Sample::new(formulas.map(|formula| digests.get(&formula).cloned().unwrap_or_default()).collect())
}
