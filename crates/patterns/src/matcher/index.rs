//! Where a part may fit among very many terms, by the values of its holes. This is a hash join: without it,
//! `(and ?x (not ?x) ...)` would try each pair of 100,000 arguments.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::{Matcher, address};
use crate::binding::Binding;
use crate::part::{Form, Part};
use crate::terms::{Term, Terms};

/// So few terms are tried one by one.
pub(super) const FEW: usize = 16;

/// Past so many entries in all, the indexes start afresh.
const MOST_ENTRIES: usize = 1 << 21;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Among {
    ArgumentsOf(Term),
    TermsBelow(Term),
}

/// A part by its address, where it is looked for, and which of its holes are bound.
type Question = (usize, Among, u64);

/// Pairs of a hash of the bound holes and a place, sorted.
type Index = Rc<[(u64, u32)]>;

#[derive(Default)]
pub(super) struct Indexes {
    /// `None` for a question that has been asked only once. Most are, and a search can then stop at its first find.
    all: HashMap<Question, Option<Index>>,
    entries: usize,
}

/// Positions of arguments, or numbers of terms.
pub(super) struct Places {
    index: Option<Index>,
    /// Within the index, or else the places themselves.
    range: Range<usize>,
}

impl Iterator for Places {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        let at = self.range.next()?;
        Some(self.index.as_ref().map_or(at, |index| index[at].1 as usize))
    }
}

impl<'p> Matcher<'p> {
    /// Those of the holes of `part` that are bound to one value.
    fn bound_holes(&self, part: &Part) -> u64 {
        let is_value =
            |&&hole: &&usize| matches!(self.bindings[hole], Some(Binding::Term(_) | Binding::Number(_)));
        self.trail.iter().filter(is_value).fold(0, |holes, hole| holes | 1 << hole) & part.binds
    }

    fn hash_of(&self, holes: u64) -> u64 {
        let mut hasher = FixedState::default().build_hasher();
        let bound = self.bindings.iter().enumerate().filter(|(hole, _)| holes >> hole & 1 == 1);
        bound.for_each(|(_, binding)| binding.hash(&mut hasher));
        hasher.finish()
    }

    /// The places from `start` on at which `part` may fit under the present bindings. `None` when it is asked for the
    /// first time. `all` gives each place with its term.
    pub(super) fn look_up(
        &mut self,
        terms: &impl Terms,
        part: &'p Part,
        among: Among,
        start: usize,
        all: impl FnOnce(&mut Self) -> Vec<(u32, Term)>,
    ) -> Option<Places> {
        let holes = self.bound_holes(part);
        let question = (address(part), among, holes);
        if self.indexes.entries > MOST_ENTRIES {
            self.indexes = Indexes::default();
        }
        let index = match self.indexes.all.get(&question) {
            Some(Some(index)) => index.clone(),
            None => {
                self.indexes.all.insert(question, None);
                self.indexes.entries += 1;
                return None;
            }
            Some(None) => {
                let all = all(self);
                let index = self.loosely(|matcher| matcher.index(terms, part, holes, all));
                self.indexes.entries += index.len().min(MOST_ENTRIES / 4);
                self.indexes.all.insert(question, Some(index.clone()));
                index
            }
        };
        let hash = self.hash_of(holes);
        let first = index.partition_point(|&entry| entry < (hash, start as u32));
        let end = index.partition_point(|&(other, _)| other <= hash);
        Some(Places { index: Some(index), range: first..end })
    }

    fn index(&mut self, terms: &impl Terms, part: &'p Part, holes: u64, all: Vec<(u32, Term)>) -> Index {
        let mut entries = Vec::new();
        for (place, term) in all {
            self.each_way(terms, part, term, &mut |matcher| {
                entries.push((matcher.hash_of(holes), place));
                holes == 0 || !matcher.spend(8)
            });
            self.undo(0);
        }
        entries.sort_unstable();
        entries.dedup();
        entries.into()
    }

    /// The positions from `start` on at which `part` may fit among the arguments of `parent`, in ascending order.
    #[inline]
    pub(super) fn places_among_arguments(
        &mut self,
        terms: &impl Terms,
        part: &'p Part,
        parent: Term,
        start: usize,
    ) -> Places {
        let arity = terms.arity(parent);
        let fits_anything = match part.form {
            Form::Any => true,
            Form::Hole(hole) => self.bindings[hole].is_none(),
            _ => false,
        };
        let all = |_: &mut Self| Vec::from_iter((0..).zip(terms.children(parent)));
        let indexed = (arity > FEW && !fits_anything)
            .then(|| self.look_up(terms, part, Among::ArgumentsOf(parent), start, all));
        indexed.flatten().unwrap_or(Places { index: None, range: start..arity })
    }
}
