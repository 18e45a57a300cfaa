//! Counts the matches of many rules in one pass over a formula.

use smtlib::Op;

use crate::matcher::{Matcher, budget_for, with_stack};
use crate::operators::OperatorSet;
use crate::part::{Form, Part};
use crate::rule::Rule;
use crate::terms::{Term, Terms};

/// What one rule finds in one formula.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    /// The terms that its left side fits.
    pub fitting: usize,
    /// Those of them of which our evaluator finds its condition true.
    pub holding: usize,
    /// It has passed its budget, so both may be too low.
    pub is_undecided: bool,
}

/// A rule that may fit a term with some operator.
#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    /// Its position among the rules.
    pub(crate) rule: usize,
    /// The arguments of the term must have these.
    of_arguments: OperatorSet,
}

/// Some rules, arranged by the operators at their roots.
pub struct Census<'r> {
    pub(crate) rules: Vec<&'r Rule>,
    by_root: Vec<Vec<Candidate>>,
}

fn operators_of_arguments(part: &Part) -> OperatorSet {
    let parts = part.form.parts().into_iter();
    match part.form {
        Form::Apply(_) => OperatorSet::of(parts.filter_map(Part::operator)),
        Form::All(_) => parts.map(operators_of_arguments).fold(OperatorSet::default(), OperatorSet::union),
        _ => OperatorSet::default(),
    }
}

impl<'r> Census<'r> {
    pub fn of(rules: impl IntoIterator<Item = &'r Rule>) -> Self {
        let rules = Vec::from_iter(rules);
        let candidate = |(rule, one): (usize, &&Rule)| Candidate {
            rule,
            of_arguments: operators_of_arguments(&one.pattern.root),
        };
        let candidates = Vec::from_iter(rules.iter().enumerate().map(candidate));
        let with_root = |&op: &Op| {
            candidates.iter().copied().filter(|one| rules[one.rule].pattern.roots.has(op)).collect()
        };
        Census { by_root: Op::ALL.iter().map(with_root).collect(), rules }
    }

    /// The positions of the rules that may fit `term`, in ascending order.
    #[inline]
    pub(crate) fn candidates<T: Terms>(
        &self,
        terms: &T,
        term: Term,
    ) -> impl Iterator<Item = usize> + use<'_, T> {
        let candidates = &self.by_root[terms.op(term) as usize];
        let mut found = OperatorSet::default();
        if !candidates.is_empty() {
            terms.children(term).for_each(|child| found.insert(terms.op(child)));
        }
        candidates.iter().filter(move |one| found.has_all(one.of_arguments)).map(|one| one.rule)
    }

    /// For each rule what it finds `among` some of `terms`.
    pub fn tallies(&self, terms: &impl Terms, among: impl Iterator<Item = Term>) -> Vec<Tally> {
        let mut tallies = vec![Tally::default(); self.rules.len()];
        let mut budgets = vec![budget_for(terms); self.rules.len()];
        let mut matcher = Matcher::default();
        with_stack(|| {
            for term in among {
                for position in self.candidates(terms, term) {
                    let rule = self.rules[position];
                    let tally = &mut tallies[position];
                    matcher.steps_left = budgets[position];
                    let left = rule.left_side();
                    let fits = !tally.is_undecided
                        && matcher.fits(terms, &left.root, left.holes.len(), term) == Ok(true);
                    let has_no_condition = std::ptr::eq(left, &rule.pattern);
                    let holds = fits
                        && (has_no_condition
                            || matcher.fits(terms, &rule.pattern.root, left.holes.len(), term) == Ok(true));
                    tally.fitting += usize::from(fits);
                    tally.holding += usize::from(holds);
                    budgets[position] = matcher.steps_left;
                    if matcher.steps_left < 0 && !tally.is_undecided {
                        tally.is_undecided = true;
                        // What it has noted since the budget ended is not to be trusted.
                        matcher = Matcher::default();
                    }
                }
            }
        });
        tallies
    }
}
