//! A pattern as a tree of parts, each with what the matcher needs to know of it beforehand.

use std::ops::Range;

use smtlib::Op;

use crate::binding::{Binding, HoleKind};
use crate::expression::Expression;
use crate::operators::OperatorSet;

/// A set of holes is one word, with a bit for each.
pub(crate) const MAX_HOLES: usize = u64::BITS as usize;

/// The operators that a pattern needs are worked out for at most so many of its alternatives.
const MOST_ALTERNATIVES: usize = 32;

/// A named hole.
#[derive(Debug, Clone)]
pub struct Hole {
    /// Without its `?`.
    pub name: String,
    pub kind: HoleKind,
}

/// What a pattern says of an index or a width.
#[derive(Debug, Clone)]
pub(crate) enum Number {
    Any,
    Hole(usize),
    Exactly(Binding),
}

#[derive(Debug, Clone)]
pub(crate) enum SortPattern {
    Any,
    Hole(usize),
    /// As the column `nodes.sort` has it.
    Exactly(String),
    Bits(Number),
    Index(Number),
    /// The words in its parentheses.
    List(Vec<SortPattern>),
}

#[derive(Debug, Clone)]
pub(crate) enum Head {
    /// Without `indices` it may have any.
    Operator {
        op: Op,
        indices: Vec<Number>,
    },
    /// The column `nodes.value` must have this, as for `(_ is nil)`.
    WithValue(Op, String),
    /// A declared function or constant, or a function that only some solver knows.
    Named {
        name: String,
        may_be_extension: bool,
    },
    Any(Option<usize>),
}

#[derive(Debug, Clone)]
pub(crate) enum Argument {
    One(Part),
    /// `is_free` unless something else in the pattern mentions its hole.
    Many {
        hole: Option<usize>,
        is_free: bool,
    },
}

#[derive(Debug, Clone)]
pub(crate) struct Application {
    pub(crate) head: Head,
    pub(crate) arguments: Vec<Argument>,
    pub(crate) is_ordered: bool,
    /// The positions of the single arguments, in the order in which they are tried where the order is free.
    pub(crate) singles: Vec<usize>,
}

#[derive(Debug, Clone)]
pub(crate) enum Form {
    Any,
    Hole(usize),
    Variable,
    Literal,
    Ground,
    /// With the columns `op` and `value` of `nodes`.
    Value(Op, String),
    Bits {
        value: Number,
        width: Number,
    },
    Sort(SortPattern),
    Apply(Application),
    All(Vec<Part>),
    Either(Vec<Part>),
    Has(Box<Part>),
    Not(Box<Part>),
    If(Expression),
}

#[derive(Debug, Clone)]
pub(crate) struct Part {
    pub(crate) form: Form,
    pub(crate) span: Range<usize>,
    /// The holes that it names anywhere.
    pub(crate) mentions: u64,
    /// Those that have a binding whenever it fits.
    pub(crate) binds: u64,
    /// Nothing outside mentions one of its holes, so its first way to fit is as good as any other.
    pub(crate) is_closed: bool,
    /// It fits a term in one way at most.
    pub(crate) is_plain: bool,
}

fn bit(hole: Option<usize>) -> u64 {
    hole.map_or(0, |hole| 1 << hole)
}

impl Number {
    fn holes(&self) -> u64 {
        if let Number::Hole(hole) = self { 1 << hole } else { 0 }
    }
}

impl SortPattern {
    fn holes(&self) -> u64 {
        match self {
            SortPattern::Any | SortPattern::Exactly(_) => 0,
            SortPattern::Hole(hole) => 1 << hole,
            SortPattern::Bits(number) | SortPattern::Index(number) => number.holes(),
            SortPattern::List(items) => items.iter().fold(0, |holes, item| holes | item.holes()),
        }
    }
}

impl Argument {
    fn mentions(&self) -> u64 {
        match self {
            Argument::One(part) => part.mentions,
            Argument::Many { hole, .. } => bit(*hole),
        }
    }
}

impl Application {
    pub(crate) fn new(head: Head, arguments: Vec<Argument>, is_ordered: bool) -> Application {
        // A bare hole fits anything, so it waits until the other parts have bound it.
        let rank = |position: usize| match &arguments[position] {
            Argument::One(part) => Some((matches!(part.form, Form::Any | Form::Hole(_)), position)),
            Argument::Many { .. } => None,
        };
        let mut ranks = Vec::from_iter((0..arguments.len()).filter_map(rank));
        ranks.sort_unstable();
        let singles = ranks.into_iter().map(|(_, position)| position).collect();
        Application { head, arguments, is_ordered, singles }
    }

    pub(crate) fn has_list(&self) -> bool {
        self.singles.len() < self.arguments.len()
    }

    pub(crate) fn may_commute(&self) -> bool {
        let is_commutative = match self.head {
            Head::Operator { op, .. } => op.is_commutative(),
            Head::Any(_) => true,
            Head::WithValue(..) | Head::Named { .. } => false,
        };
        let has_order = matches!(self.arguments[..], [_, _, ..] | [Argument::Many { is_free: false, .. }]);
        is_commutative && !self.is_ordered && has_order
    }

    fn holes_of_head(&self) -> u64 {
        match &self.head {
            Head::Operator { indices, .. } => indices.iter().fold(0, |holes, index| holes | index.holes()),
            Head::Any(hole) => bit(*hole),
            Head::WithValue(..) | Head::Named { .. } => 0,
        }
    }
}

impl Form {
    /// The parts directly in it.
    pub(crate) fn parts(&self) -> Vec<&Part> {
        match self {
            Form::All(parts) | Form::Either(parts) => parts.iter().collect(),
            Form::Has(part) | Form::Not(part) => vec![part],
            Form::Apply(application) => {
                let singles = application.arguments.iter().filter_map(|argument| match argument {
                    Argument::One(part) => Some(part),
                    Argument::Many { .. } => None,
                });
                singles.collect()
            }
            _ => Vec::new(),
        }
    }

    /// The holes that it binds itself, and not through its parts.
    fn own_holes(&self) -> u64 {
        match self {
            Form::Hole(hole) => 1 << hole,
            Form::Bits { value, width } => value.holes() | width.holes(),
            Form::Sort(sort) => sort.holes(),
            Form::Apply(application) => {
                let lists =
                    application.arguments.iter().filter(|argument| matches!(argument, Argument::Many { .. }));
                lists.fold(application.holes_of_head(), |holes, list| holes | list.mentions())
            }
            _ => 0,
        }
    }
}

impl Part {
    /// Whether it is closed is known only once the whole pattern is [settled](Self::settle).
    pub(crate) fn new(form: Form, span: Range<usize>) -> Part {
        let parts = form.parts();
        let of_condition = if let Form::If(condition) = &form { condition.holes() } else { 0 };
        let mentions =
            parts.iter().fold(form.own_holes() | of_condition, |holes, part| holes | part.mentions);
        let binds = match form {
            Form::Not(_) => 0,
            Form::Either(_) => parts.iter().fold(mentions, |holes, part| holes & part.binds),
            _ => parts.iter().fold(form.own_holes(), |holes, part| holes | part.binds),
        };
        let is_plain = parts.iter().all(|part| part.is_plain)
            && match &form {
                Form::Apply(application) => !application.has_list() && !application.may_commute(),
                Form::Either(_) | Form::Has(_) | Form::Not(_) | Form::If(_) => false,
                _ => true,
            };
        Part { form, span, mentions, binds, is_closed: false, is_plain }
    }

    /// Notes in it and in all its parts which holes are mentioned `outside`.
    pub(crate) fn settle(&mut self, outside: u64) {
        self.is_closed = self.mentions & outside == 0;
        // The holes that two of `all` mention.
        let repeated = |all: &mut dyn Iterator<Item = u64>| {
            all.fold([0, 0], |[once, twice], holes| [once | holes, twice | once & holes])[1]
        };
        match &mut self.form {
            Form::All(parts) => {
                let outside = outside | repeated(&mut parts.iter().map(|part| part.mentions));
                parts.iter_mut().for_each(|part| part.settle(outside));
            }
            Form::Either(parts) => parts.iter_mut().for_each(|part| part.settle(outside)),
            Form::Has(part) | Form::Not(part) => part.settle(outside),
            Form::Apply(application) => {
                let of_arguments = application.arguments.iter().map(Argument::mentions);
                let outside = outside | repeated(&mut of_arguments.chain([application.holes_of_head()]));
                for argument in &mut application.arguments {
                    match argument {
                        Argument::One(part) => part.settle(outside),
                        Argument::Many { hole, is_free } => *is_free = bit(*hole) & outside == 0,
                    }
                }
            }
            _ => {}
        }
    }

    pub(crate) fn any<'p>(&'p self, holds: &mut impl FnMut(&'p Part) -> bool) -> bool {
        holds(self) || self.form.parts().into_iter().any(|part| part.any(holds))
    }

    /// The holes that have a binding in some way in which it fits.
    pub(crate) fn may_bind(&self) -> u64 {
        match &self.form {
            Form::Not(_) => 0,
            form => form.parts().iter().fold(form.own_holes(), |holes, part| holes | part.may_bind()),
        }
    }

    /// The operator that each term has which it fits, if there is only one.
    pub(crate) fn operator(&self) -> Option<Op> {
        match &self.form {
            Form::Value(op, _) => Some(*op),
            Form::Bits { .. } => Some(Op::Constant),
            Form::Apply(application) => match application.head {
                Head::Operator { op, .. } | Head::WithValue(op, _) => Some(op),
                Head::Named { may_be_extension: false, .. } if !application.singles.is_empty() => {
                    Some(Op::Apply)
                }
                Head::Named { .. } | Head::Any(_) => None,
            },
            Form::All(parts) => parts.iter().find_map(Part::operator),
            _ => None,
        }
    }

    /// The operators that a term may have which it fits.
    pub(crate) fn roots(&self) -> OperatorSet {
        match &self.form {
            Form::Either(parts) => {
                parts.iter().map(Part::roots).fold(OperatorSet::default(), OperatorSet::union)
            }
            Form::All(parts) => {
                parts.iter().map(Part::roots).fold(OperatorSet::ALL, OperatorSet::intersection)
            }
            _ => self.operator().map_or(OperatorSet::ALL, |op| OperatorSet::of([op])),
        }
    }

    /// A formula in which it fits has all operators of one of these sets.
    pub(crate) fn needs(&self) -> Vec<OperatorSet> {
        let parts = self.form.parts().into_iter();
        let both = |some: Vec<OperatorSet>, others: Vec<OperatorSet>| match some.len() * others.len() {
            ..=MOST_ALTERNATIVES => {
                some.iter().flat_map(|one| others.iter().map(|other| one.union(*other))).collect()
            }
            _ => some,
        };
        match self.form {
            Form::Not(_) => vec![OperatorSet::default()],
            Form::Either(_) => parts.flat_map(Part::needs).collect(),
            _ => parts.map(Part::needs).fold(vec![OperatorSet::of(self.operator())], both),
        }
    }
}
