//! Regexes as interned terms, and their partial derivatives.
//!
//! Matching walks one derivative a character and builds no automaton, so complement, intersection and
//! large loop bounds cost no exponential blow-up. `None` always means that the budget is spent.

use std::rc::Rc;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::{Budget, Value};
use crate::{MAX_CHAR, Op, Word};

/// What one stored term or step costs in budget, so that the budget also bounds memory.
const STORED: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Regex(u32);

impl Regex {
    pub(super) const NONE: Regex = Regex(0);
    const EPSILON: Regex = Regex(1);
    pub(super) const ALL: Regex = Regex(2);
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Term {
    Epsilon,
    Range(u32, u32),
    Concat(Regex, Regex),
    Union(Rc<[Regex]>),
    Inter(Rc<[Regex]>),
    Complement(Regex),
    /// At least and at most this often.
    Loop(Regex, u64, Option<u64>),
}

/// On a character from `first` to `last`, go on with `next`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Step {
    pub(super) first: u32,
    pub(super) last: u32,
    pub(super) next: Regex,
}

pub(super) struct Regexes {
    /// Each term, and whether it matches the empty word.
    terms: IndexMap<Term, bool, RandomState>,
    steps: HashMap<Regex, Rc<[Step]>>,
    derivatives: HashMap<(Regex, u32), Regex>,
    successors: HashMap<Regex, Vec<Regex>>,
    pub(super) budget: Budget,
}

impl Regexes {
    pub(super) fn new(budget: u64) -> Regexes {
        let constants =
            [(Term::Union([].into()), false), (Term::Epsilon, true), (Term::Complement(Regex::NONE), true)];
        Regexes {
            terms: constants.into_iter().collect(),
            steps: HashMap::default(),
            derivatives: HashMap::default(),
            successors: HashMap::default(),
            budget: Budget(budget),
        }
    }

    fn term(&self, regex: Regex) -> Term {
        self.terms.get_index(regex.0 as usize).map_or(Term::Epsilon, |(term, _)| term.clone())
    }

    pub(super) fn nullable(&self, regex: Regex) -> bool {
        self.terms[regex.0 as usize]
    }

    fn intern(&mut self, term: Term, nullable: bool) -> Option<Regex> {
        let (index, old) = self.terms.insert_full(term, nullable);
        self.budget.spend(if old.is_none() { STORED } else { 1 })?;
        Some(Regex(index as u32))
    }

    fn concat(&mut self, a: Regex, b: Regex) -> Option<Regex> {
        match (a, b) {
            (Regex::NONE, _) | (_, Regex::NONE) => Some(Regex::NONE),
            (Regex::EPSILON, other) | (other, Regex::EPSILON) => Some(other),
            _ => self.intern(Term::Concat(a, b), self.nullable(a) && self.nullable(b)),
        }
    }

    /// The union of `parts`, or if not `union` their intersection.
    fn combine(&mut self, union: bool, mut parts: Vec<Regex>) -> Option<Regex> {
        let (neutral, absorbing) = if union { (Regex::NONE, Regex::ALL) } else { (Regex::ALL, Regex::NONE) };
        self.budget.spend(parts.len())?;
        parts.retain(|&part| part != neutral);
        parts.sort_unstable();
        parts.dedup();
        let nullable = parts.iter().filter(|&&part| self.nullable(part)).count();
        match parts[..] {
            [] => Some(neutral),
            [only] => Some(only),
            _ if parts.contains(&absorbing) => Some(absorbing),
            _ if union => self.intern(Term::Union(parts.into()), nullable > 0),
            _ => self.intern(Term::Inter(parts.as_slice().into()), nullable == parts.len()),
        }
    }

    fn complement(&mut self, regex: Regex) -> Option<Regex> {
        match self.term(regex) {
            Term::Complement(inner) => Some(inner),
            _ => self.intern(Term::Complement(regex), !self.nullable(regex)),
        }
    }

    fn difference(&mut self, regex: Regex, others: &[Regex]) -> Option<Regex> {
        let others = self.combine(true, others.into())?;
        let outside = self.complement(others)?;
        self.combine(false, vec![regex, outside])
    }

    fn repeat(&mut self, regex: Regex, least: u64, most: Option<u64>) -> Option<Regex> {
        match (regex, least, most) {
            (_, _, Some(most)) if most < least => Some(Regex::NONE),
            (_, _, Some(0)) | (Regex::EPSILON, ..) | (Regex::NONE, 0, _) => Some(Regex::EPSILON),
            (Regex::NONE | Regex::ALL, ..) | (_, 1, Some(1)) => Some(regex),
            _ if self.nullable(regex) => self.intern(Term::Loop(regex, 0, most), true),
            _ => self.intern(Term::Loop(regex, least, most), least == 0),
        }
    }

    pub(super) fn apply(
        &mut self,
        op: Op,
        arguments: &[&Value],
        bounds: impl Fn() -> (u64, u64),
    ) -> Option<Regex> {
        let parts: Vec<Regex> = arguments
            .iter()
            .filter_map(|value| if let Value::Regex(part) = value { Some(*part) } else { None })
            .collect();
        match (op, arguments) {
            (Op::ToRe, [Value::Word(word)]) => word.iter().rev().try_fold(Regex::EPSILON, |rest, &code| {
                let letter = self.intern(Term::Range(code, code), false)?;
                self.concat(letter, rest)
            }),
            (Op::ReRange, [Value::Word(first), Value::Word(last)]) => match (&**first, &**last) {
                (&[first], &[last]) if first <= last => self.intern(Term::Range(first, last), false),
                _ => Some(Regex::NONE),
            },
            (Op::ReNone, _) => Some(Regex::NONE),
            (Op::ReAll, _) => Some(Regex::ALL),
            (Op::ReAllChar, _) => self.intern(Term::Range(0, MAX_CHAR), false),
            (Op::ReConcat, _) => {
                parts.iter().rev().try_fold(Regex::EPSILON, |rest, &part| self.concat(part, rest))
            }
            (Op::ReUnion | Op::ReInter, _) => self.combine(op == Op::ReUnion, parts),
            (Op::ReDiff, _) => self.difference(parts[0], &parts[1..]),
            (Op::ReComp, _) => self.complement(parts[0]),
            (Op::ReStar, _) => self.repeat(parts[0], 0, None),
            (Op::RePlus, _) => self.repeat(parts[0], 1, None),
            (Op::ReOpt, _) => self.repeat(parts[0], 0, Some(1)),
            (Op::ReLoop | Op::RePower, _) => self.repeat(parts[0], bounds().0, Some(bounds().1)),
            _ => None,
        }
    }

    /// The transitions of `regex` as a state of the partial-derivative NFA. Their ranges may overlap.
    #[recursive::recursive]
    pub(super) fn steps(&mut self, regex: Regex) -> Option<Rc<[Step]>> {
        if let Some(known) = self.steps.get(&regex) {
            return Some(known.clone());
        }
        let mut steps = Vec::new();
        let mut seen = HashSet::default();
        // Each entry is a term that may take the first character, and what follows it.
        let mut pending = vec![(regex, Regex::EPSILON)];
        while let Some((head, tail)) = pending.pop() {
            self.budget.spend(2)?;
            if !seen.insert((head, tail)) {
                continue;
            }
            match self.term(head) {
                Term::Epsilon => {}
                Term::Range(first, last) => steps.push(Step { first, last, next: tail }),
                Term::Concat(a, b) => {
                    pending.push((a, self.concat(b, tail)?));
                    pending.extend(self.nullable(a).then_some((b, tail)));
                }
                Term::Union(parts) => pending.extend(parts.iter().map(|&part| (part, tail))),
                Term::Loop(inner, least, most) => {
                    let again = self.repeat(inner, least.saturating_sub(1), most.map(|most| most - 1))?;
                    pending.push((inner, self.concat(again, tail)?));
                }
                Term::Complement(inner) => {
                    self.joint_steps(&[inner], tail, &mut steps, |automaton, nexts| {
                        automaton.complement(nexts[0])
                    })?
                }
                Term::Inter(parts) => self.joint_steps(&parts, tail, &mut steps, |automaton, nexts| {
                    automaton.combine(false, nexts)
                })?,
            }
        }
        steps.retain(|step| step.next != Regex::NONE);
        steps.sort_unstable();
        steps.dedup();
        self.budget.spend(STORED + 2 * steps.len())?;
        Some(self.steps.entry(regex).or_insert(steps.into()).clone())
    }

    /// Cuts the alphabet where the derivative of one of `parts` changes, and adds a step for each piece:
    /// to what `join` makes of the derivatives, followed by `tail`.
    fn joint_steps(
        &mut self,
        parts: &[Regex],
        tail: Regex,
        out: &mut Vec<Step>,
        join: fn(&mut Self, Vec<Regex>) -> Option<Regex>,
    ) -> Option<()> {
        let all: Vec<Rc<[Step]>> = parts.iter().map(|&part| self.steps(part)).collect::<Option<_>>()?;
        let mut cuts: Vec<u32> =
            all.iter().flat_map(|steps| steps.iter()).flat_map(|step| [step.first, step.last + 1]).collect();
        cuts.extend([0, MAX_CHAR + 1]);
        cuts.sort_unstable();
        cuts.dedup();
        for piece in cuts.windows(2) {
            let nexts = all.iter().map(|steps| self.after(steps, piece[0])).collect::<Option<_>>()?;
            let joined = join(self, nexts)?;
            out.push(Step { first: piece[0], last: piece[1] - 1, next: self.concat(joined, tail)? });
        }
        Some(())
    }

    /// The transitions of `regex` as a state of a DFA: in order, and covering the alphabet.
    pub(super) fn deterministic_steps(&mut self, regex: Regex) -> Option<Vec<Step>> {
        let mut steps = Vec::new();
        self.joint_steps(&[regex], Regex::EPSILON, &mut steps, |_, nexts| Some(nexts[0])).map(|()| steps)
    }

    fn after(&mut self, steps: &[Step], code: u32) -> Option<Regex> {
        self.budget.spend(steps.len() / 8)?;
        let mut parts = Vec::new();
        for step in steps.iter().filter(|step| (step.first..=step.last).contains(&code)) {
            // Flat unions are what keeps the number of derivatives finite.
            let mut pending = vec![step.next];
            while let Some(next) = pending.pop() {
                self.budget.spend(1)?;
                match self.term(next) {
                    Term::Union(inner) => pending.extend(inner.iter()),
                    _ => parts.push(next),
                }
            }
        }
        self.combine(true, parts)
    }

    /// The states of the DFA that some character leads to from `regex`.
    pub(super) fn successors(&mut self, regex: Regex) -> Option<&[Regex]> {
        if !self.successors.contains_key(&regex) {
            let next: std::collections::BTreeSet<Regex> =
                self.deterministic_steps(regex)?.iter().map(|step| step.next).collect();
            self.successors.insert(regex, next.into_iter().collect());
        }
        self.successors.get(&regex).map(Vec::as_slice)
    }

    pub(super) fn memory(&self) -> usize {
        256 * (self.terms.len() + self.steps.len() + self.successors.len()) + 32 * self.derivatives.len()
    }

    pub(super) fn derive(&mut self, regex: Regex, code: u32) -> Option<Regex> {
        self.budget.spend(1)?;
        if let Some(&known) = self.derivatives.get(&(regex, code)) {
            return Some(known);
        }
        let steps = self.steps(regex)?;
        let derivative = self.after(&steps, code)?;
        self.derivatives.insert((regex, code), derivative);
        Some(derivative)
    }

    pub(super) fn matches(&mut self, regex: Regex, word: &Word) -> Option<bool> {
        let rest = word.iter().try_fold(regex, |rest, &code| self.derive(rest, code))?;
        Some(self.nullable(rest))
    }

    /// The length of the shortest non-empty prefix of `word` that matches, if there is one.
    pub(super) fn shortest_prefix(&mut self, mut regex: Regex, word: &Word) -> Option<Option<usize>> {
        for (index, &code) in word.iter().enumerate() {
            regex = self.derive(regex, code)?;
            if self.nullable(regex) || regex == Regex::NONE {
                return Some(self.nullable(regex).then_some(index + 1));
            }
        }
        Some(None)
    }

    pub(super) fn is_empty(&mut self, regex: Regex) -> Option<bool> {
        let mut pending = vec![regex];
        let mut seen = HashSet::default();
        while let Some(state) = pending.pop() {
            if self.nullable(state) {
                return Some(false);
            }
            pending.extend(self.steps(state)?.iter().map(|step| step.next).filter(|&next| seen.insert(next)));
        }
        Some(true)
    }

    pub(super) fn equivalent(&mut self, a: Regex, b: Regex) -> Option<bool> {
        if a == b {
            return Some(true);
        }
        let only_one = vec![self.difference(a, &[b])?, self.difference(b, &[a])?];
        let only_one = self.combine(true, only_one)?;
        self.is_empty(only_one)
    }
}
