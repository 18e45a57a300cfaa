//! The matches of a pattern in one formula.

use patterns::{Binding, HoleKind, Pattern, UnknownNames};

use super::{Formula, Term, read, terms};
use crate::error::{Error, Result};

/// A term that a pattern matches.
#[derive(Clone)]
#[non_exhaustive]
pub struct Match {
    /// The whole of it.
    pub term: Term,
    /// How often it occurs in the expanded assertions.
    pub occurrences: i64,
    /// The name of each hole that it binds, without the `?`, and what stands there.
    pub holes: Vec<(String, Filling)>,
}

/// What stands in a hole.
#[derive(Clone)]
pub enum Filling {
    /// For `?x`.
    Term(Term),
    /// For `?rest...`.
    Terms(Vec<Term>),
    /// The decimal digits of an index, a width or the value of a bit-vector.
    Number(String),
    /// An operator, a function or a sort.
    Text(String),
}

impl Formula {
    /// The distinct terms of its assertions that `pattern` matches, children first. A name that is no operator, and
    /// that this formula does not declare, is an error.
    pub fn matches(&self, pattern: &str) -> Result<Vec<Match>> {
        let formula = read(&self.arena);
        let parsed = Pattern::parse(pattern).map_err(|fault| Error::in_pattern(pattern, fault))?;
        let unknown = UnknownNames::of(&parsed);
        unknown.see_formula(&formula);
        if let Some(fault) = unknown.fault() {
            return Err(Error::in_pattern(pattern, fault));
        }
        let term = |term: patterns::Term| Term { arena: self.arena.clone(), id: term.into() };
        let filling = |kind, binding: Binding| match (kind, &binding) {
            (_, &Binding::Term(bound)) => Filling::Term(term(bound)),
            (HoleKind::List, _) => {
                Filling::Terms(terms(&self.arena, binding.terms(&*formula).into_iter().map(Into::into)))
            }
            (HoleKind::Number, _) => Filling::Number(binding.text(&*formula, usize::MAX)),
            _ => Filling::Text(binding.text(&*formula, usize::MAX)),
        };
        let holes = parsed.holes();
        let shown = |(found, occurrences): (patterns::Match, i64)| {
            let bound = holes.iter().zip(found.bindings);
            let holes =
                bound.filter_map(|(hole, binding)| Some((hole.name.clone(), filling(hole.kind, binding?))));
            Match { term: term(found.term), occurrences, holes: holes.collect() }
        };
        let found = parsed.matches_in_assertions(&formula);
        let found = found.map_err(|cause| Error::Failed(format!("the formula is undecided: {cause}")))?;
        Ok(found.into_iter().map(shown).collect())
    }
}
