//! `:has`, on a DAG whose terms may stand for huge trees. No search visits a term twice.

use foldhash::HashSet;

use super::index::{Among, FEW};
use super::{Matcher, Then, address};
use crate::part::Part;
use crate::terms::{Term, Terms};

/// The first term at or below some term that a part fits, whatever the holes outside it are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Witness {
    NotAsked,
    /// It is not the term itself.
    Below,
    None,
    Some(Term),
}

/// The size of the tree of `term`, as far as that fits. `sizes` has those up to some term.
pub(super) fn size_of(sizes: &mut Vec<u32>, terms: &impl Terms, term: Term) -> u32 {
    for next in sizes.len() as Term..=term {
        let size =
            terms.children(next).fold(1, |size: u32, child| size.saturating_add(sizes[child as usize]));
        sizes.push(size);
    }
    sizes[term as usize]
}

impl<'p> Matcher<'p> {
    /// Fits `part` to `top`, or to a term below it.
    pub(super) fn fit_below(
        &mut self,
        terms: &impl Terms,
        part: &'p Part,
        top: Term,
        then: Then<'_, 'p>,
    ) -> bool {
        let is_small = size_of(&mut self.sizes, terms, top) as usize <= FEW;
        if is_small && !part.is_closed {
            return self.fit_in_tree(terms, part, top, then);
        }
        let Some(witness) = self.witness(terms, part, top) else { return false };
        if part.is_closed {
            return self.fit(terms, part, witness, then);
        }
        let all = |matcher: &mut Self| {
            let mut all = Vec::new();
            matcher.visit_below(terms, part, top, |_, term| {
                all.push((term, term));
                false
            });
            all
        };
        match self.look_up(terms, part, Among::TermsBelow(top), 0, all) {
            Some(mut found) => found.any(|term| self.fit(terms, part, term as Term, then)),
            None => self.visit_below(terms, part, top, |matcher, term| matcher.fit(terms, part, term, then)),
        }
    }

    fn fit_in_tree(&mut self, terms: &impl Terms, part: &'p Part, top: Term, then: Then<'_, 'p>) -> bool {
        self.fit(terms, part, top, then)
            || terms.children(top).any(|child| self.fit_in_tree(terms, part, child, then))
    }

    /// Calls `visit` on `top` and the terms below it, in the order of their text and until it returns true. It passes
    /// over those in which `part` is known to fit nowhere.
    fn visit_below(
        &mut self,
        terms: &impl Terms,
        part: &Part,
        top: Term,
        mut visit: impl FnMut(&mut Self, Term) -> bool,
    ) -> bool {
        let mut seen = HashSet::default();
        let mut open = vec![(top, 0)];
        if visit(self, top) {
            return true;
        }
        while let Some((parent, position)) = open.pop().filter(|_| self.spend(2)) {
            if position == terms.arity(parent) {
                continue;
            }
            open.push((parent, position + 1));
            let child = terms.child(parent, position);
            let known =
                self.witnesses.get(&address(part)).and_then(|witnesses| witnesses.get(child as usize));
            if known != Some(&Witness::None) && seen.insert(child) {
                if visit(self, child) {
                    return true;
                }
                open.push((child, 0));
            }
        }
        false
    }

    /// What it finds out about each term is kept, so all calls together look at each term once.
    fn witness(&mut self, terms: &impl Terms, part: &'p Part, top: Term) -> Option<Term> {
        let known = self.witnesses.get(&address(part)).and_then(|witnesses| witnesses.get(top as usize));
        match known {
            Some(Witness::None) => return None,
            Some(&Witness::Some(witness)) => return Some(witness),
            _ => {}
        }
        let mut witnesses = self.witnesses.remove(&address(part)).unwrap_or_default();
        witnesses.resize(terms.end() as usize, Witness::NotAsked);
        self.loosely(|matcher| matcher.find_witness(terms, part, top, &mut witnesses));
        let found = witnesses[top as usize];
        self.witnesses.insert(address(part), witnesses);
        if let Witness::Some(witness) = found { Some(witness) } else { None }
    }

    fn find_witness(&mut self, terms: &impl Terms, part: &'p Part, top: Term, witnesses: &mut [Witness]) {
        let mut open = vec![(top, 0)];
        while let Some((term, position)) = open.pop().filter(|_| self.spend(1)) {
            if witnesses[term as usize] == Witness::NotAsked {
                let fits = self.each_way(terms, part, term, &mut |_| true);
                self.undo(0);
                witnesses[term as usize] = if fits { Witness::Some(term) } else { Witness::Below };
            }
            if witnesses[term as usize] != Witness::Below {
                continue;
            } else if position == terms.arity(term) {
                witnesses[term as usize] = Witness::None;
                continue;
            }
            let child = terms.child(term, position);
            match witnesses[child as usize] {
                Witness::NotAsked | Witness::Below => open.extend([(term, position), (child, 0)]),
                Witness::None => open.push((term, position + 1)),
                found => witnesses[term as usize] = found,
            }
        }
    }
}
