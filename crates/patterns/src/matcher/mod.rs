//! Finds a way in which a pattern fits a term.
//!
//! It backtracks. Each step gets what is to be done `then`, and says whether all of it has succeeded. After a failure
//! the bindings are as they were. `:has`, `:not` and `:if` wait until the rest of the pattern has bound its holes.

mod arguments;
mod below;
mod index;
mod plain;

use foldhash::HashMap;
pub use plain::is_literal;

use crate::binding::Binding;
use crate::calculator::Calculator;
use crate::part::{Form, Part};
use crate::terms::{Term, Terms, Undecided};

/// A pattern may take so many steps on any formula, and so many more for each of its terms and arguments.
const STEPS_ON_ANY_FORMULA: i64 = 20_000_000;
const STEPS_FOR_EACH: i64 = 200;

/// Matching recurses once for each part of a pattern, and never on a term.
const STACK: usize = 8 << 20;

pub(crate) fn with_stack<R>(work: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(STACK / 8, STACK, work)
}

/// The steps that one pattern may take on `terms`.
pub(crate) fn budget_for(terms: &impl Terms) -> i64 {
    STEPS_ON_ANY_FORMULA + STEPS_FOR_EACH * (i64::from(terms.end()) + terms.edges() as i64)
}

type Then<'a, 'p> = &'a mut dyn FnMut(&mut Matcher<'p>) -> bool;

/// What is remembered of a part goes by its address.
fn address(part: &Part) -> usize {
    std::ptr::from_ref(part) as usize
}

/// It serves one formula, which may grow, and any number of patterns.
#[derive(Default)]
pub(crate) struct Matcher<'p> {
    /// By the number of the hole.
    pub(crate) bindings: Vec<Option<Binding>>,
    /// The holes that are bound, the latest last.
    trail: Vec<usize>,
    waiting: Vec<(&'p Part, Term)>,
    /// What depends on holes outside the part at hand is taken to hold.
    is_loose: bool,
    pub(crate) steps_left: i64,
    pub(crate) calculator: Calculator,
    /// For each term up to some number, the size of its tree.
    sizes: Vec<u32>,
    /// For each part of a `:has`, what is known of each term.
    witnesses: HashMap<usize, Vec<below::Witness>>,
    indexes: index::Indexes,
}

impl<'p> Matcher<'p> {
    /// Whether `root`, with so many `holes`, fits `term`. If so, [`bindings`](Self::bindings) has its first way.
    #[inline]
    pub(crate) fn fits(
        &mut self,
        terms: &impl Terms,
        root: &'p Part,
        holes: usize,
        term: Term,
    ) -> Result<bool, Undecided> {
        self.undo(0);
        if self.bindings.len() < holes {
            self.bindings.resize(holes, None);
        }
        let fits = if root.is_plain {
            self.fits_plainly(terms, root, term)
        } else {
            self.first_way(terms, root, term)
        };
        if self.steps_left < 0 { Err(Undecided) } else { Ok(fits) }
    }

    /// Says whether the budget allows so many further `steps`.
    #[inline]
    fn spend(&mut self, steps: usize) -> bool {
        self.steps_left = self.steps_left.saturating_sub_unsigned(steps as u64);
        self.steps_left >= 0
    }

    #[inline]
    fn bind(&mut self, terms: &impl Terms, hole: usize, binding: Binding) -> bool {
        if let Some(earlier) = &self.bindings[hole] {
            let length = earlier.length(terms).filter(|&length| Some(length) == binding.length(terms));
            return earlier.agrees_with(&binding, terms) & self.spend(length.unwrap_or(0));
        }
        self.bindings[hole] = Some(binding);
        self.trail.push(hole);
        true
    }

    /// Forgets all bindings but the first `kept`.
    #[inline]
    fn undo(&mut self, kept: usize) {
        while self.trail.len() > kept
            && let Some(hole) = self.trail.pop()
        {
            self.bindings[hole] = None;
        }
    }

    /// Does `work`, and takes back what it has bound if it fails.
    #[inline]
    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> bool) -> bool {
        let kept = self.trail.len();
        work(self) || {
            self.undo(kept);
            false
        }
    }

    /// Fits `part` with all that waits in it, and tries no other way afterwards.
    fn first_way(&mut self, terms: &impl Terms, part: &'p Part, term: Term) -> bool {
        let was_loose = std::mem::replace(&mut self.is_loose, false);
        let fits = self.each_way(terms, part, term, &mut |_| true);
        self.is_loose = was_loose;
        fits
    }

    /// Fits `part` with all that waits in it.
    fn each_way(&mut self, terms: &impl Terms, part: &'p Part, term: Term, then: Then<'_, 'p>) -> bool {
        let earlier = self.waiting.len();
        self.fit_form(terms, part, term, &mut |matcher| matcher.finish(terms, earlier, then))
    }

    /// Does `work` as if no hole were bound and nothing outside could object. What fails then fails in any case.
    fn loosely<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let unbound = vec![None; self.bindings.len()];
        let bindings = std::mem::replace(&mut self.bindings, unbound);
        let trail = std::mem::take(&mut self.trail);
        let was_loose = std::mem::replace(&mut self.is_loose, true);
        let result = work(self);
        self.bindings = bindings;
        self.trail = trail;
        self.is_loose = was_loose;
        result
    }

    #[inline]
    fn fit(&mut self, terms: &impl Terms, part: &'p Part, term: Term, then: Then<'_, 'p>) -> bool {
        if !self.spend(1) {
            false
        } else if part.is_plain {
            self.attempt(|matcher| matcher.fits_plainly(terms, part, term) && then(matcher))
        } else if part.is_closed {
            self.attempt(|matcher| matcher.first_way(terms, part, term) && then(matcher))
        } else {
            self.fit_form(terms, part, term, then)
        }
    }

    fn fit_form(&mut self, terms: &impl Terms, part: &'p Part, term: Term, then: Then<'_, 'p>) -> bool {
        match &part.form {
            Form::Apply(application) => self.attempt(|matcher| {
                matcher.fits_head(terms, application, term)
                    && matcher.fit_arguments(terms, application, term, then)
            }),
            Form::All(parts) => self.fit_all(terms, parts, term, then),
            Form::Either(parts) => parts.iter().any(|part| self.fit(terms, part, term, then)),
            Form::Not(_) | Form::If(_) if self.is_loose && !part.is_closed => then(self),
            Form::Has(_) | Form::Not(_) | Form::If(_) => {
                self.waiting.push((part, term));
                let fits = then(self);
                self.waiting.pop();
                fits
            }
            _ => self.attempt(|matcher| matcher.fits_plainly(terms, part, term) && then(matcher)),
        }
    }

    fn fit_all(&mut self, terms: &impl Terms, parts: &'p [Part], term: Term, then: Then<'_, 'p>) -> bool {
        match parts.split_first() {
            Some((first, rest)) => {
                self.fit(terms, first, term, &mut |matcher| matcher.fit_all(terms, rest, term, then))
            }
            None => then(self),
        }
    }

    /// Fits all that waits, but for the `earlier` ones. A `:has` may bind holes, so those come first, and of them the one
    /// with the least to look through.
    fn finish(&mut self, terms: &impl Terms, earlier: usize, then: Then<'_, 'p>) -> bool {
        let rank = |position: &usize| match self.waiting[*position] {
            (Part { form: Form::Has(_), .. }, term) => {
                u64::from(below::size_of(&mut self.sizes, terms, term))
            }
            _ => u64::MAX,
        };
        let Some(next) = (earlier..self.waiting.len()).min_by_key(rank) else { return then(self) };
        let (part, term) = self.waiting.remove(next);
        let mut rest = |matcher: &mut Self| matcher.finish(terms, earlier, then);
        let fits = match &part.form {
            Form::Has(inner) => self.fit_below(terms, inner, term, &mut rest),
            Form::Not(inner) => {
                let kept = self.trail.len();
                let inner_fits = self.first_way(terms, inner, term);
                self.undo(kept);
                !inner_fits && rest(self)
            }
            Form::If(condition) => {
                let holds = self.calculator.holds(terms, condition, part.mentions, &self.bindings);
                let spent = std::mem::take(&mut self.calculator.spent);
                self.spend(spent) && holds && rest(self)
            }
            _ => unreachable!("no other form waits"),
        };
        self.waiting.insert(next, (part, term));
        fits
    }
}
