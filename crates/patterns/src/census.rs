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

/// Of a term with at most three arguments: its operator, theirs, and how many they are.
type Outline = ([Op; 4], usize);

fn outline_of(terms: &impl Terms, term: Term) -> Option<Outline> {
    let mut operators = [terms.op(term); 4];
    let of_arguments = operators[1..].get_mut(..terms.arity(term))?;
    of_arguments.iter_mut().zip(terms.children(term)).for_each(|(op, child)| *op = terms.op(child));
    Some((operators, terms.arity(term)))
}

/// Whether `part` may fit a term with this outline.
fn may_fit(part: &Part, outline @ (operators, arity): Outline) -> bool {
    match &part.form {
        Form::All(parts) => parts.iter().all(|part| may_fit(part, outline)),
        Form::Apply(application) if application.is_ordered && !application.has_list() => {
            let fits = |(part, &op): (&Part, &Op)| part.operator().is_none_or(|wanted| wanted == op);
            application.singles.len() == arity && part.form.parts().into_iter().zip(&operators[1..]).all(fits)
        }
        _ => true,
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
        let left_sides = Vec::from_iter(self.rules.iter().map(|rule| rule.left_side()));
        // Most terms look like an earlier one, and few of the rules with their root can fit them.
        let mut by_outline: foldhash::HashMap<Outline, Vec<usize>> = foldhash::HashMap::default();
        with_stack(|| {
            for term in among.filter(|&term| !self.by_root[terms.op(term) as usize].is_empty()) {
                let candidates = || self.candidates(terms, term);
                let positions: &Vec<usize> = match outline_of(terms, term) {
                    Some(outline) => by_outline.entry(outline).or_insert_with(|| {
                        candidates()
                            .filter(|&position| may_fit(&left_sides[position].root, outline))
                            .collect()
                    }),
                    None => &candidates().collect(),
                };
                for &position in positions {
                    let rule = self.rules[position];
                    let tally = &mut tallies[position];
                    matcher.steps_left = budgets[position];
                    let left = left_sides[position];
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
