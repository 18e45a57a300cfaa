//! Fits the arguments of an application: in the order written, or in any order where the operator is commutative.

use smtlib::Op;

use super::{Matcher, Then};
use crate::binding::Binding;
use crate::part::{Application, Argument};
use crate::terms::{Term, Terms};

/// The positions of the arguments that have found their part, as a list on the call stack.
struct Taken<'a> {
    position: usize,
    earlier: Option<&'a Taken<'a>>,
}

fn positions<'a>(taken: Option<&'a Taken<'a>>) -> impl Iterator<Item = usize> {
    std::iter::successors(taken, |taken| taken.earlier).map(|taken| taken.position)
}

impl<'p> Matcher<'p> {
    pub(super) fn fit_arguments(
        &mut self,
        terms: &impl Terms,
        application: &'p Application,
        parent: Term,
        then: Then<'_, 'p>,
    ) -> bool {
        match application.may_commute() && terms.op(parent).is_commutative() {
            true => self.fit_in_any_order(terms, application, parent, None, then),
            false => self.fit_in_order(terms, &application.arguments, parent, 0, then),
        }
    }

    fn fit_in_any_order(
        &mut self,
        terms: &impl Terms,
        application: &'p Application,
        parent: Term,
        taken: Option<&Taken>,
        then: Then<'_, 'p>,
    ) -> bool {
        let Some(&next) = application.singles.get(positions(taken).count()) else {
            return self
                .attempt(|matcher| matcher.bind_rest(terms, application, parent, taken) && then(matcher));
        };
        let Argument::One(part) = &application.arguments[next] else {
            unreachable!("it is among the singles")
        };
        // The first argument of an operation on floats is its rounding mode, which keeps its place.
        let has_mode = matches!(terms.op(parent), Op::FpAdd | Op::FpMul)
            && matches!(application.arguments[0], Argument::One(_));
        // A closed part can only be in the way of the others, and it cannot be in their way at more places than they are.
        let is_rest_free = application
            .arguments
            .iter()
            .all(|argument| !matches!(argument, Argument::Many { is_free: false, .. }));
        let mut tries_left =
            if part.is_closed && is_rest_free { application.singles.len() } else { usize::MAX };
        for position in self.places_among_arguments(terms, part, parent, 0) {
            if tries_left == 0 || !self.spend(1) {
                break;
            } else if positions(taken).any(|other| other == position)
                || (has_mode && (position == 0) != (next == 0))
            {
                continue;
            }
            let taken = Taken { position, earlier: taken };
            let mut rest = |matcher: &mut Self| {
                tries_left -= 1;
                matcher.fit_in_any_order(terms, application, parent, Some(&taken), then)
            };
            if self.fit(terms, part, terms.child(parent, position), &mut rest) {
                return true;
            }
        }
        false
    }

    /// The first list gets the arguments that are not `taken`, and any other list none.
    fn bind_rest(
        &mut self,
        terms: &impl Terms,
        application: &Application,
        parent: Term,
        taken: Option<&Taken>,
    ) -> bool {
        let list =
            |argument: &Argument| if let Argument::Many { hole, .. } = argument { Some(*hole) } else { None };
        application.arguments.iter().filter_map(list).enumerate().all(|(number, hole)| {
            let binding = || match number {
                0 => Binding::Rest {
                    parent,
                    taken: positions(taken).map(|position| position as u32).collect(),
                },
                _ => Binding::Stretch { parent, start: 0, end: 0 },
            };
            hole.is_none_or(|hole| self.bind(terms, hole, binding()))
        })
    }

    /// Fits `arguments` to those of `parent` from the position `start` on.
    fn fit_in_order(
        &mut self,
        terms: &impl Terms,
        arguments: &'p [Argument],
        parent: Term,
        start: usize,
        then: Then<'_, 'p>,
    ) -> bool {
        let arity = terms.arity(parent);
        let (hole, is_free, later) = match arguments {
            [] => return start == arity && then(self),
            [Argument::One(part), later @ ..] => {
                let mut rest =
                    |matcher: &mut Self| matcher.fit_in_order(terms, later, parent, start + 1, then);
                return start < arity && self.fit(terms, part, terms.child(parent, start), &mut rest);
            }
            [Argument::Many { hole, is_free }, later @ ..] => (*hole, *is_free, later),
        };
        let singles = later.iter().filter(|argument| matches!(argument, Argument::One(_))).count();
        let Some(last_end) = arity.checked_sub(singles).filter(|&end| end >= start) else { return false };
        let bind_up_to = |matcher: &mut Self, end: usize| {
            let binding = Binding::Stretch { parent, start: start as u32, end: end as u32 };
            matcher.spend(1) && end <= last_end && hole.is_none_or(|hole| matcher.bind(terms, hole, binding))
        };
        let mut fit_up_to = |matcher: &mut Self, end: usize| {
            matcher.attempt(|matcher| {
                bind_up_to(matcher, end) && matcher.fit_in_order(terms, later, parent, end, then)
            })
        };
        let known_length = hole.and_then(|hole| self.bindings[hole].as_ref()?.length(terms));
        match later {
            _ if let Some(length) = known_length => fit_up_to(self, start + length),
            _ if singles == later.len() => fit_up_to(self, last_end),
            // Between two free lists, the first place of a closed part leaves most room for the rest.
            [Argument::One(part), Argument::Many { is_free: true, .. }, ..] if is_free && part.is_closed => {
                let fits_there = |&position: &usize, matcher: &mut Self| {
                    let kept = matcher.trail.len();
                    let fits = matcher.fit(terms, part, terms.child(parent, position), &mut |_| true);
                    matcher.undo(kept);
                    fits
                };
                let first = self
                    .places_among_arguments(terms, part, parent, start)
                    .find(|position| fits_there(position, self));
                first.is_some_and(|end| fit_up_to(self, end))
            }
            [Argument::One(part), ..] => {
                let mut ends = self.places_among_arguments(terms, part, parent, start);
                ends.find_map(|end| {
                    if self.steps_left < 0 { Some(false) } else { fit_up_to(self, end).then_some(true) }
                }) == Some(true)
            }
            _ => (start..=last_end).any(|end| self.steps_left >= 0 && fit_up_to(self, end)),
        }
    }
}
