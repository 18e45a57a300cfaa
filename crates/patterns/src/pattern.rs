//! A whole pattern, and its matches in a formula.

use std::ops::Range;

use smtlib::Formula;

use crate::binding::Binding;
use crate::matcher::{Matcher, budget_for, with_stack};
use crate::operators::OperatorSet;
use crate::parse::{Parser, check_sorts};
use crate::part::{Argument, Form, Head, Hole, Part};
use crate::syntax::{Fault, Tree};
use crate::terms::{Term, Terms, Undecided};

/// The most words and lists in a pattern or a template.
pub(crate) const MAX_SIZE: usize = 2000;

#[derive(Debug, Clone)]
pub struct Pattern {
    pub(crate) root: Part,
    /// All named holes, also those that only stand under `:not`.
    pub(crate) holes: Vec<Hole>,
    names: Vec<(String, Range<usize>)>,
    pub(crate) roots: OperatorSet,
    needs: Vec<OperatorSet>,
}

/// A term that a pattern fits.
#[derive(Debug, Clone)]
pub struct Match {
    pub term: Term,
    /// For each of [`Pattern::holes`], from the first way in which it fits. One in another branch of `:or` has none.
    pub bindings: Vec<Option<Binding>>,
}

/// Several lists could share the arguments of a commutative operator in exponentially many ways.
fn check_lists(root: &Part) -> Result<(), Fault> {
    let mut span = 0..0;
    let is_ambiguous = |part: &Part| {
        span = part.span.clone();
        let Form::Apply(application) = &part.form else { return false };
        let is_tied = |argument: &Argument| matches!(argument, Argument::Many { is_free: false, .. });
        application.may_commute()
            && application.arguments.len() > application.singles.len() + 1
            && application.arguments.iter().any(is_tied)
    };
    if root.any(&mut { is_ambiguous }) {
        let message = "these arguments may come in any order, so a list that is used again must be their only one; or use :ordered";
        return Err(Fault { span, message: message.into() });
    }
    Ok(())
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Pattern, Fault> {
        Pattern::of_tree(&Tree::only_in(text, "pattern")?)
    }

    pub(crate) fn of_tree(tree: &Tree) -> Result<Pattern, Fault> {
        if tree.size() > MAX_SIZE {
            return Err(tree.fault(format!("past the limit of {MAX_SIZE} parts in a pattern")));
        }
        with_stack(|| {
            let mut parser = Parser::default();
            let mut root = parser.part(tree)?;
            root.settle(0);
            check_lists(&root)?;
            check_sorts(&root)?;
            Ok(Pattern {
                roots: root.roots(),
                needs: root.needs(),
                root,
                holes: parser.holes,
                names: parser.names,
            })
        })
    }

    fn shown_holes(&self) -> impl Iterator<Item = usize> + use<> {
        let bound = self.root.may_bind();
        (0..self.holes.len()).filter(move |hole| bound >> hole & 1 == 1)
    }

    /// The holes that a match may bind, in the order of the text.
    pub fn holes(&self) -> Vec<&Hole> {
        self.shown_holes().map(|hole| &self.holes[hole]).collect()
    }

    /// The functions, constants and sorts that it names and that no theory has, each with its bytes in the text.
    pub fn declared_names(&self) -> &[(String, Range<usize>)] {
        &self.names
    }

    /// Whether it may match in a formula that has just these `operators`.
    pub fn may_match(&self, operators: OperatorSet) -> bool {
        self.needs.iter().any(|&needed| operators.has_all(needed))
    }

    /// Whether it may fit a term with the operator `op`.
    pub fn may_start_with(&self, op: smtlib::Op) -> bool {
        self.roots.has(op)
    }

    /// Whether matching may call [`Terms::value`] or [`Terms::indices`].
    pub fn reads_values(&self) -> bool {
        self.root.any(&mut |part| match &part.form {
            Form::Value(..) | Form::Bits { .. } | Form::If(_) => true,
            Form::Apply(application) => match &application.head {
                Head::Operator { indices, .. } => !indices.is_empty(),
                Head::Any(hole) => hole.is_some(),
                Head::WithValue(..) | Head::Named { .. } => true,
            },
            _ => false,
        })
    }

    /// Whether it may call [`Terms::sort`].
    pub fn reads_sorts(&self) -> bool {
        self.root.any(&mut |part| {
            matches!(part.form, Form::Sort(_) | Form::Bits { .. } | Form::If(_) | Form::Literal)
        })
    }

    /// Calls `visit` on each of `among` that it fits, with the matcher that has the bindings, while that returns true.
    fn search<T: Terms>(
        &self,
        terms: &T,
        among: impl Iterator<Item = Term>,
        mut visit: impl FnMut(Term, &Matcher) -> bool,
    ) -> Result<(), Undecided> {
        let mut matcher = Matcher::default();
        matcher.steps_left = budget_for(terms);
        with_stack(|| {
            for term in among.filter(|&term| self.roots.has(terms.op(term))) {
                if matcher.fits(terms, &self.root, self.holes.len(), term)? && !visit(term, &matcher) {
                    break;
                }
            }
            Ok(())
        })
    }

    /// How many of `among` it fits. It stops at `most`.
    pub fn count(
        &self,
        terms: &impl Terms,
        among: impl Iterator<Item = Term>,
        most: usize,
    ) -> Result<usize, Undecided> {
        let mut count = 0;
        self.search(terms, among, |_, _| {
            count += 1;
            count < most
        })?;
        Ok(count)
    }

    pub fn matches(
        &self,
        terms: &impl Terms,
        among: impl Iterator<Item = Term>,
    ) -> Result<Vec<Match>, Undecided> {
        let shown = Vec::from_iter(self.shown_holes());
        let mut matches = Vec::new();
        self.search(terms, among, |term, matcher| {
            matches.push(Match {
                term,
                bindings: shown.iter().map(|&hole| matcher.bindings[hole].clone()).collect(),
            });
            true
        })?;
        Ok(matches)
    }

    /// How many of the terms that `nodes` has of `formula` it fits. It stops at `most`.
    pub fn count_in_assertions(&self, formula: &Formula, most: usize) -> Result<usize, Undecided> {
        self.count(
            formula,
            formula.reachable(formula.assertions()).into_iter().map(|node| node.index() as Term),
            most,
        )
    }

    /// Its matches among the terms that `nodes` has of `formula`, each with its number of occurrences.
    pub fn matches_in_assertions(&self, formula: &Formula) -> Result<Vec<(Match, i64)>, Undecided> {
        let occurrences = formula.occurrences(formula.assertions());
        let live = (0..formula.end()).filter(|&term| occurrences[term as usize] > 0);
        let with_count = |found: Match| {
            let count = occurrences[found.term as usize];
            (found, count)
        };
        Ok(self.matches(formula, live)?.into_iter().map(with_count).collect())
    }
}
