//! Upper bounds on the lengths of string variables, by propagating intervals to a fixed point.
//!
//! Each node has an interval that holds in every model: for an integer its value, for a string its
//! length, and for a regex the lengths of its words.

use std::collections::VecDeque;

use smtlib::{COUNT_CAP, Formula, MAX_CHAR, NodeId, Op, Sort};

use crate::forced::Forced;
use crate::interval::Interval;
use crate::{Facts, NOT_KNOWN, Role, TermFacts, step_limit};

/// `x < y < x` would narrow forever, so a node is revisited only this often while its ends stay finite.
const MAX_NARROWINGS: u8 = 16;

pub(crate) fn add(terms: &TermFacts, forced: &Forced, facts: &mut Facts) {
    let mut is_bounded = Ok(());
    if terms.has_strings {
        let mut propagation = Propagation::new(terms, forced);
        let reason =
            if propagation.propagate() { "a string variable has no forced bound" } else { NOT_KNOWN };
        facts.length_bounds = vec![None; terms.formula.node_count()];
        for &id in terms.live.iter().filter(|&&id| terms.is_string_variable(id)) {
            let bound = propagation.of(id).high().filter(|&bound| bound <= COUNT_CAP);
            facts.length_bounds[id.index()] = bound;
            if bound.is_none() {
                is_bounded = Err(reason);
            }
        }
    }
    facts.fragment(["is_upper_bounded", "why_not_upper_bounded"], is_bounded);
}

/// What holds in every model of a formula.
pub struct Implied {
    /// Boolean operands that are true.
    pub truths: Vec<NodeId>,
    intervals: Vec<Interval>,
}

impl Implied {
    pub fn of(terms: &TermFacts) -> Implied {
        let forced = Forced::of(terms);
        let mut propagation = Propagation::new(terms, &forced);
        propagation.propagate();
        Implied {
            truths: terms.live.iter().copied().filter(|&id| forced.is(id, true)).collect(),
            intervals: propagation.intervals,
        }
    }

    /// Where the value of an integer term, or the length of a string, lies. An open end is that of `i64`.
    pub fn range(&self, id: NodeId) -> std::ops::RangeInclusive<i64> {
        let interval = self.intervals[id.index()];
        interval.low().unwrap_or(i64::MIN)..=interval.high().unwrap_or(i64::MAX)
    }
}

struct Propagation<'a> {
    terms: &'a TermFacts<'a>,
    formula: &'a Formula,
    forced: &'a Forced,
    intervals: Vec<Interval>,
    narrowings: Vec<u8>,
    /// For each node the head of its list in `edges`, which holds a parent and the next entry.
    parents: Vec<Option<u32>>,
    edges: Vec<(NodeId, Option<u32>)>,
    queue: VecDeque<NodeId>,
    queued: Vec<bool>,
    /// Scratch space for sums.
    suffixes: Vec<Interval>,
}

impl<'a> Propagation<'a> {
    fn new(terms: &'a TermFacts<'a>, forced: &'a Forced) -> Self {
        let formula = terms.formula;
        let size = terms.formula.node_count();
        let mut propagation = Propagation {
            terms,
            formula,
            forced,
            intervals: vec![Interval::ALL; size],
            narrowings: vec![0; size],
            parents: vec![None; size],
            edges: Vec::with_capacity(2 * size),
            queue: VecDeque::new(),
            queued: vec![false; size],
            suffixes: Vec::new(),
        };
        for &id in &terms.live {
            if formula.sort(id) != Sort::BOOL {
                propagation.intervals[id.index()] = propagation.implied_by_children(id);
            } else if terms.role(id).is_atom() && (forced.is(id, true) || forced.is(id, false)) {
                propagation.enqueue(id);
            } else {
                continue;
            }
            for child in formula.children(id) {
                let next = propagation.parents[child.index()].replace(propagation.edges.len() as u32);
                propagation.edges.push((id, next));
            }
        }
        propagation
    }

    fn of(&self, id: NodeId) -> Interval {
        self.intervals[id.index()]
    }

    fn enqueue(&mut self, id: NodeId) {
        if !std::mem::replace(&mut self.queued[id.index()], true) {
            self.queue.push_back(id);
        }
    }

    /// Gives false if it stopped short of the fixed point. The intervals hold all the same.
    fn propagate(&mut self) -> bool {
        let mut steps_left = step_limit(self.terms);
        while let Some(id) = self.queue.pop_front() {
            let Some(left) = steps_left.checked_sub(1 + self.formula.children(id).len()) else {
                return false;
            };
            steps_left = left;
            self.queued[id.index()] = false;
            if self.formula.sort(id) == Sort::BOOL {
                for value in [true, false] {
                    if self.forced.is(id, value) {
                        self.assume(id, value);
                    }
                }
            } else {
                self.narrow(id, self.implied_by_children(id));
                self.narrow_children(id);
            }
        }
        true
    }

    fn narrow(&mut self, id: NodeId, to: Interval) {
        let old = self.of(id);
        let new = self.of(id).meet(to);
        let gains_an_end =
            (old.low().is_some(), old.high().is_some()) != (new.low().is_some(), new.high().is_some());
        if new == old || (self.narrowings[id.index()] >= MAX_NARROWINGS && !gains_an_end) {
            return;
        }
        self.intervals[id.index()] = new;
        self.narrowings[id.index()] += 1;
        self.enqueue(id);
        let mut edge = self.parents[id.index()];
        while let Some((parent, next)) = edge.map(|edge| self.edges[edge as usize]) {
            self.enqueue(parent);
            edge = next;
        }
    }

    fn implied_by_children(&self, id: NodeId) -> Interval {
        let formula = self.formula;
        let sort = formula.sort(id);
        let (op, children) = formula.term(id);
        let each = || children.iter().map(|&child| self.of(child));
        let sum = || each().fold(Interval::point(0), Interval::plus);
        let implied = match (op, children) {
            _ if !sort.is_of_string_logic() => Interval::ALL,
            (Op::Literal, _) => Interval::point(formula.word(id).len() as i64),
            (Op::Numeral, _) => Interval::point(formula.small_integer(id).unwrap_or(i64::MAX)),
            (Op::Len | Op::ToRe, &[word]) => self.of(word),
            (Op::Concat | Op::ReConcat | Op::Add, _) => sum(),
            (Op::Sub, &[only]) => self.of(only).negated(),
            (Op::Sub, &[first, ..]) => {
                each().skip(1).fold(self.of(first), |rest, next| rest.plus(next.negated()))
            }
            (Op::Mul, _) => {
                self.scaled(children).map_or(Interval::ALL, |(term, factor)| self.of(term).times(factor))
            }
            (Op::Ite, &[_, then, otherwise]) => self.of(then).hull(self.of(otherwise)),
            (Op::At | Op::FromCode | Op::ReRange | Op::ReAllChar, _) => Interval::new(0, 1),
            (Op::Substr, &[word, _, count]) => {
                self.of(word).or_less().meet(self.of(count).hull(Interval::point(0)).or_less())
            }
            (Op::Replace | Op::ReplaceRe, &[word, _, with]) => self.of(word).plus(self.of(with)).or_less(),
            (Op::IndexOf, &[word, ..]) => self.of(word).hull(Interval::point(-1)),
            (Op::ToInt, _) => Interval::point(-1).or_more(),
            (Op::ToCode, _) => Interval::new(-1, MAX_CHAR.into()),
            (Op::FromInt, &[number]) => self
                .of(number)
                .high()
                .map_or(Interval::ALL, |most| Interval::new(0, i64::from(most.max(1).ilog10()) + 1)),
            (Op::ReNone, _) => Interval::point(0),
            (Op::ReUnion, _) => each().reduce(Interval::hull).unwrap_or(Interval::ALL),
            (Op::ReInter, _) => each().map(Interval::or_less).fold(Interval::ALL, Interval::meet),
            (Op::ReDiff | Op::ReOpt, &[first, ..]) => self.of(first).or_less(),
            (Op::ReStar | Op::RePlus, &[inner]) if self.of(inner).high() == Some(0) => Interval::point(0),
            (Op::ReLoop | Op::RePower, &[inner]) => {
                self.of(inner).times(formula.repetitions(id).1.try_into().unwrap_or(i64::MAX)).or_less()
            }
            _ => Interval::ALL,
        };
        if matches!(sort, Sort::STRING | Sort::REGEX) { Interval::NATURAL.meet(implied) } else { implied }
    }

    /// A product as one factor and the constant that the others make.
    fn scaled(&self, factors: &[NodeId]) -> Option<(NodeId, i64)> {
        let free = factors.iter().position(|&factor| self.of(factor).value().is_none()).unwrap_or(0);
        let mut others = factors.iter().enumerate().filter(|&(position, _)| position != free);
        let constant =
            others.try_fold(1_i64, |product, (_, &factor)| product.checked_mul(self.of(factor).value()?))?;
        (constant != i64::MIN).then_some((factors[free], constant))
    }

    fn narrow_children(&mut self, id: NodeId) {
        let of_node = self.of(id);
        let formula = self.formula;
        match formula.term(id) {
            _ if formula.sort(id) == Sort::REAL => {}
            (Op::Len, &[word]) => self.narrow(word, of_node),
            (Op::Sub, &[only]) => self.narrow(only, of_node.negated()),
            (op @ (Op::Concat | Op::Add | Op::Sub), operands) => {
                let signed = |position, interval: Interval| {
                    if op == Op::Sub && position > 0 { interval.negated() } else { interval }
                };
                let mut suffixes = std::mem::take(&mut self.suffixes);
                let mut sum = Interval::point(0);
                for (position, &term) in operands.iter().enumerate().rev() {
                    suffixes.push(sum);
                    sum = sum.plus(signed(position, self.of(term)));
                }
                let mut prefix = Interval::point(0);
                for ((position, &term), suffix) in operands.iter().enumerate().zip(suffixes.drain(..).rev()) {
                    self.narrow(term, signed(position, of_node.plus(prefix.plus(suffix).negated())));
                    prefix = prefix.plus(signed(position, self.of(term)));
                }
                self.suffixes = suffixes;
            }
            (Op::Mul, factors) => {
                if let Some((term, factor)) = self.scaled(factors).filter(|&(_, factor)| factor != 0) {
                    self.narrow(term, of_node.over(factor));
                }
            }
            _ => {}
        }
    }

    /// Narrows both nodes so that `small + gap <= large`.
    fn order(&mut self, small: NodeId, large: NodeId, gap: i64) {
        self.narrow(small, self.of(large).plus(Interval::point(-gap)).or_less());
        self.narrow(large, self.of(small).plus(Interval::point(gap)).or_more());
    }

    fn assume(&mut self, atom: NodeId, value: bool) {
        let formula = self.formula;
        let (op, sides) = formula.term(atom);
        match (op, sides, value) {
            (Op::InRe, &[word, regex], true) => self.narrow(word, self.of(regex)),
            (Op::PrefixOf | Op::SuffixOf, &[part, whole], true) | (Op::Contains, &[whole, part], true) => {
                self.order(part, whole, 0)
            }
            (Op::IsDigit, &[word], true) => self.narrow(word, Interval::point(1)),
            (_, [_, _, _, ..], false) => {}
            _ if matches!(self.terms.role(atom), Role::IntegerComparison | Role::WordEquation) => {
                for pair in sides.windows(2) {
                    let left = pair[0];
                    let right = pair[1];
                    match (op, value) {
                        (Op::Eq, true) | (Op::Distinct, false) => {
                            self.narrow(left, self.of(right));
                            self.narrow(right, self.of(left));
                        }
                        (Op::Le, true) | (Op::Gt, false) => self.order(left, right, 0),
                        (Op::Lt, true) | (Op::Ge, false) => self.order(left, right, 1),
                        (Op::Ge, true) | (Op::Lt, false) => self.order(right, left, 0),
                        (Op::Gt, true) | (Op::Le, false) => self.order(right, left, 1),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
}
