//! The parts that fit a term in one way at most. They need no backtracking, and whoever asks takes back their bindings.

use smtlib::{Family, Op, script};

use super::Matcher;
use crate::binding::Binding;
use crate::part::{Application, Argument, Form, Head, Number, Part, SortPattern};
use crate::terms::{Term, Terms};

/// Whether `term` is a value as a model writes it.
pub fn is_literal(terms: &impl Terms, term: Term) -> bool {
    let is_number = |term| {
        terms.op(term) == Op::Numeral || (terms.op(term) == Op::Constant && terms.sort(term) == "Real")
    };
    let without_sign =
        |term| if terms.op(term) == Op::Sub && terms.arity(term) == 1 { terms.child(term, 0) } else { term };
    let unsigned = without_sign(term);
    match terms.op(unsigned) {
        Op::RealDiv => {
            terms.arity(unsigned) == 2 && terms.children(unsigned).map(without_sign).all(is_number)
        }
        _ if unsigned != term => is_number(unsigned),
        Op::Numeral | Op::Constant | Op::Literal | Op::True | Op::False => true,
        op => {
            matches!(op.family(), Family::FloatValue | Family::RoundingMode)
                && terms.children(term).all(|field| terms.op(field) == Op::Constant)
        }
    }
}

impl Matcher<'_> {
    #[inline]
    pub(super) fn fits_plainly(&mut self, terms: &impl Terms, part: &Part, term: Term) -> bool {
        match part.form {
            Form::Any => true,
            Form::Hole(hole) => self.bind(terms, hole, Binding::Term(term)),
            _ => self.fits_plain_form(terms, &part.form, term),
        }
    }

    fn fits_plain_form(&mut self, terms: &impl Terms, form: &Form, term: Term) -> bool {
        match form {
            Form::Apply(application) => {
                let fits = |(argument, child): (&Argument, Term), matcher: &mut Self| matches!(argument, Argument::One(part) if matcher.fits_plainly(terms, part, child));
                self.fits_head(terms, application, term)
                    && application.arguments.iter().zip(terms.children(term)).all(|pair| fits(pair, self))
            }
            Form::All(parts) => parts.iter().all(|part| self.fits_plainly(terms, part, term)),
            Form::Variable => matches!(terms.op(term), Op::Variable | Op::Bound),
            Form::Literal => is_literal(terms, term),
            Form::Ground => self.calculator.is_ground(terms, term),
            Form::Value(op, value) => terms.op(term) == *op && terms.value(term) == *value,
            Form::Bits { value, width } => {
                let bits = || {
                    let text = terms.value(term);
                    smtlib::digits_of_bits(&text).and_then(|(digits, radix)| Binding::number(digits, radix))
                };
                terms.op(term) == Op::Constant
                    && self.fits_number(terms, width, terms.width(term).map(Binding::Number))
                    && self.fits_number(terms, value, bits())
            }
            Form::Sort(SortPattern::Bits(width)) => {
                self.fits_number(terms, width, terms.width(term).map(Binding::Number))
            }
            Form::Sort(sort) => self.fits_sort(terms, sort, terms.sort(term)),
            _ => unreachable!("no other form is plain"),
        }
    }

    #[inline]
    fn fits_number(&mut self, terms: &impl Terms, wanted: &Number, found: Option<Binding>) -> bool {
        found.is_some_and(|found| match wanted {
            Number::Any => true,
            Number::Hole(hole) => self.bind(terms, *hole, found),
            Number::Exactly(number) => *number == found,
        })
    }

    fn fits_sort(&mut self, terms: &impl Terms, wanted: &SortPattern, sort: &str) -> bool {
        match wanted {
            SortPattern::Any => true,
            SortPattern::Hole(hole) => self.bind(terms, *hole, Binding::Sort(sort.into())),
            SortPattern::Exactly(text) => text == sort,
            SortPattern::Index(number) => self.fits_number(terms, number, Binding::number(sort, 10)),
            SortPattern::Bits(width) => {
                let digits = sort.strip_prefix("(_ BitVec ").and_then(|rest| rest.strip_suffix(')'));
                self.fits_number(terms, width, digits.and_then(|digits| Binding::number(digits, 10)))
            }
            SortPattern::List(items) => {
                let found = script::elements(sort.as_bytes(), 0..sort.len());
                found.len() == items.len()
                    && items.iter().zip(found).all(|(item, bytes)| self.fits_sort(terms, item, &sort[bytes]))
            }
        }
    }

    /// Whether `term` has the head of `application`, and a number of arguments that may fit.
    #[inline]
    pub(super) fn fits_head(&mut self, terms: &impl Terms, application: &Application, term: Term) -> bool {
        let op = terms.op(term);
        let has_arity = || match application.has_list() {
            true => terms.arity(term) >= application.singles.len(),
            false => terms.arity(term) == application.singles.len(),
        };
        match &application.head {
            Head::Operator { op: wanted, indices } => {
                let mut fits_indices = || {
                    let mut found = terms.indices(term).split(' ').map(|digits| Binding::number(digits, 10));
                    indices.iter().all(|index| self.fits_number(terms, index, found.next().flatten()))
                };
                op == *wanted && has_arity() && (indices.is_empty() || fits_indices())
            }
            Head::WithValue(wanted, value) => op == *wanted && has_arity() && terms.value(term) == *value,
            Head::Named { name, may_be_extension } => match op {
                Op::Apply | Op::Variable => has_arity() && terms.value(term) == *name,
                Op::Extension => *may_be_extension && has_arity() && terms.op_name(term) == name,
                _ => false,
            },
            Head::Any(hole) => {
                let is_application = terms.arity(term) > 0 && !op.is_binder();
                is_application
                    && has_arity()
                    && hole.is_none_or(|hole| self.bind(terms, hole, Binding::Head(term)))
            }
        }
    }
}
