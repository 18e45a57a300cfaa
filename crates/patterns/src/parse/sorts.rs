//! Refuses a pattern that cannot be well sorted. It would match nothing, and a count of zero would look like a finding.

use foldhash::HashMap;
use smtlib::{Op, Place, SortKind};

use crate::binding::Binding;
use crate::expression::{Expression, Function};
use crate::part::{Application, Argument, Form, Head, Number, Part, SortPattern};
use crate::syntax::{Fault, Result};

/// What is known of the sort of some terms.
#[derive(Clone, Copy, Default)]
struct Known {
    kind: Option<SortKind>,
    width: Option<u64>,
}

impl Known {
    fn of(kind: SortKind) -> Known {
        Known { kind: Some(kind), width: None }
    }

    fn in_words(self) -> String {
        let width = self.width.map(|width| format!(" of the width {width}"));
        self.kind.map_or("any term", SortKind::in_words).to_owned() + &width.unwrap_or_default()
    }
}

/// Sets of terms that must have one sort. Each is known by its position.
#[derive(Clone, Default)]
struct Checker {
    /// For each set the one that it has been joined to, or else itself.
    parents: Vec<usize>,
    known: Vec<Known>,
    of_holes: HashMap<usize, usize>,
}

pub(crate) fn check_sorts(root: &Part) -> Result<()> {
    let mut checker = Checker::default();
    let any = checker.new_set(Known::default());
    checker.check(root, any)
}

fn of_sort(sort: &SortPattern) -> Known {
    match sort {
        SortPattern::Bits(width) => of_bits(width),
        SortPattern::Exactly(text) => Known { kind: SortKind::of_sort(text), width: None },
        SortPattern::List(items) if matches!(&items[0], SortPattern::Exactly(name) if name == "Array") => {
            Known::of(SortKind::Array)
        }
        _ => Known::default(),
    }
}

fn of_bits(width: &Number) -> Known {
    let width = if let Number::Exactly(Binding::Number(width)) = width { Some(*width) } else { None };
    Known { width, ..Known::of(SortKind::Bits) }
}

fn of_value(op: Op, value: &str) -> Known {
    match smtlib::digits_of_bits(value) {
        _ if op == Op::Literal => Known::of(SortKind::String),
        None => Known::of(SortKind::Number),
        Some((digits, radix)) => {
            let width = (radix != 10).then(|| digits.len() as u64 * u64::from(radix.ilog2()));
            Known { width, ..Known::of(SortKind::Bits) }
        }
    }
}

impl Checker {
    fn new_set(&mut self, known: Known) -> usize {
        self.parents.push(self.parents.len());
        self.known.push(known);
        self.parents.len() - 1
    }

    fn root(&self, mut set: usize) -> usize {
        while self.parents[set] != set {
            set = self.parents[set];
        }
        set
    }

    /// `part` is in the set `found`, and stands where the set `wanted` does.
    fn join(&mut self, part: &Part, wanted: usize, found: usize) -> Result<()> {
        let [wanted, found] = [wanted, found].map(|set| self.root(set));
        let [one, other] = [self.known[wanted], self.known[found]];
        let differ_in_kind = one.kind.zip(other.kind).is_some_and(|(one, other)| one != other);
        if differ_in_kind || one.width.zip(other.width).is_some_and(|(one, other)| one != other) {
            let message = format!("this is {}, and {} is needed here", other.in_words(), one.in_words());
            return Err(Fault { span: part.span.clone(), message });
        }
        self.parents[found] = wanted;
        self.known[wanted] = Known { kind: one.kind.or(other.kind), width: one.width.or(other.width) };
        Ok(())
    }

    fn check(&mut self, part: &Part, wanted: usize) -> Result<()> {
        let known = match &part.form {
            Form::Hole(hole) => {
                let set = *self.of_holes.entry(*hole).or_insert(wanted);
                return self.join(part, wanted, set);
            }
            Form::Value(op, value) => of_value(*op, value),
            Form::Bits { width, .. } => of_bits(width),
            Form::Sort(sort) => of_sort(sort),
            Form::Apply(application) => return self.check_application(part, application, wanted),
            Form::All(parts) => return parts.iter().try_for_each(|part| self.check(part, wanted)),
            // What one alternative needs says nothing of the others.
            Form::Either(parts) => return parts.iter().try_for_each(|part| self.clone().check(part, wanted)),
            Form::Not(inner) => return check_sorts(inner),
            Form::Has(inner) => {
                let any = self.new_set(Known::default());
                return self.check(inner, any);
            }
            Form::If(condition) => {
                let truth = self.new_set(Known { kind: Op::Not.result_place().kind, width: None });
                return self.check_condition(part, condition, truth);
            }
            Form::Any | Form::Variable | Form::Literal | Form::Ground => Known::default(),
        };
        let found = self.new_set(known);
        self.join(part, wanted, found)
    }

    /// The set for `place` in an application whose arguments of one sort are in `shared`.
    fn set_of(&mut self, part: &Part, place: Place, shared: usize) -> Result<usize> {
        let set = self.new_set(Known { kind: place.kind, width: None });
        if place.is_shared { self.join(part, shared, set).map(|()| shared) } else { Ok(set) }
    }

    /// `expression` is in the condition `part`.
    fn check_condition(&mut self, part: &Part, expression: &Expression, wanted: usize) -> Result<()> {
        let found = match expression {
            Expression::Hole(hole) if let Some(&set) = self.of_holes.get(hole) => set,
            Expression::Numeral(_) => self.new_set(Known::of(SortKind::Number)),
            Expression::Apply(Function::Operator { op, .. }, arguments) => {
                let shared = self.new_set(Known::default());
                for (position, argument) in arguments.iter().enumerate() {
                    // It may be a list, after which no position is known.
                    if matches!(argument, Expression::Hole(hole) if !self.of_holes.contains_key(hole)) {
                        break;
                    }
                    let set = self.set_of(part, op.place(position), shared)?;
                    self.check_condition(part, argument, set)?;
                }
                self.set_of(part, op.result_place(), shared)?
            }
            _ => return Ok(()),
        };
        let [needed, present] = [wanted, found].map(|set| self.known[self.root(set)].in_words());
        let message = format!("this condition has {present} where {needed} is needed");
        self.join(part, wanted, found).map_err(|fault| Fault { message, ..fault })
    }

    fn check_application(&mut self, part: &Part, application: &Application, wanted: usize) -> Result<()> {
        let op = match application.head {
            Head::Operator { op, .. } | Head::WithValue(op, _) => op,
            Head::Named { .. } | Head::Any(_) => Op::Apply,
        };
        let shared = self.new_set(Known::default());
        let set_of = |checker: &mut Checker, place: Place| checker.set_of(part, place, shared);
        let result = set_of(self, op.result_place())?;
        self.join(part, wanted, result)?;
        let mut has_passed_list = false;
        for (position, argument) in application.arguments.iter().enumerate() {
            let Argument::One(inner) = argument else {
                has_passed_list = true;
                continue;
            };
            let is_known = !has_passed_list || (0..4).all(|position| op.place(position) == op.place(0));
            let set = set_of(self, if is_known { op.place(position) } else { Place::default() })?;
            self.check(inner, set)?;
        }
        Ok(())
    }
}
