//! Makes a script small while a test keeps holding.
//!
//! The steps of `assertions` come first, and leave out whole commands. Those of `terms` know sorts, so each of their candidates is a well-sorted
//! formula with one query. Those of `text` only know parentheses, so they also serve scripts with many queries,
//! faults that depend on how a term is written, and files that we cannot read.
//!
//! A candidate is taken only if its text is shorter, so shrinking ends. Candidates are tested several at a time
//! and the first that passes is taken, so the result does not depend on which test ends first.

mod assertions;
mod terms;
mod text;

use std::time::Instant;

use foldhash::HashSet;
use smtlib::{Dialect, Formula};
use twox_hash::XxHash3_128;

use crate::{Action, Function};

pub(crate) const FUNCTION: Function = Function {
    name: "Shrink",
    about: "Makes each instance as small as 1,000 tries can while a QLANG condition keeps holding. Skips those where it does not hold",
    action: Action::Shrink,
};

/// Says whether a script still shows what is looked for, or why that cannot be told.
pub type Test<'a, E> = dyn Fn(&[u8]) -> Result<bool, E> + Sync + 'a;

#[derive(Debug, Clone, Copy)]
pub struct Budget {
    pub tests: usize,
    pub deadline: Option<Instant>,
    /// How many tests may run at once.
    pub jobs: usize,
}

impl Budget {
    /// For work that shrinks many instances.
    pub fn of_apply() -> Budget {
        Budget { tests: 1000, deadline: None, jobs: 1 }
    }
}

/// Which scripts may be tested.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Candidates {
    /// Those that we can read in this dialect and that have a query.
    Readable(Dialect),
    /// Any text with balanced parentheses.
    Any,
}

pub struct Shrinker<'a, E> {
    test: &'a Test<'a, E>,
    budget: Budget,
    /// The hashes of the scripts that have been tested.
    tested: HashSet<u128>,
    /// How many candidates have been made, whether or not they were worth a test.
    made: usize,
    /// The length of the best script so far.
    shortest: usize,
}

impl<'a, E: Send> Shrinker<'a, E> {
    pub fn new(test: &'a Test<'a, E>, budget: Budget) -> Self {
        Shrinker { test, budget, tested: HashSet::default(), made: 0, shortest: usize::MAX }
    }

    pub fn tests(&self) -> usize {
        self.tested.len()
    }

    pub fn is_exhausted(&self) -> bool {
        self.tested.len() >= self.budget.tests
            || self.made >= self.budget.tests.saturating_mul(10)
            || self.budget.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// A small script on which the test holds, given that it holds on `script`.
    pub fn script(&mut self, script: &[u8], dialect: Dialect, candidates: Candidates) -> Result<Vec<u8>, E> {
        let mut best = script.to_vec();
        let mut dialect = dialect;
        loop {
            let before = best.len();
            if let Ok(mut formula) = smtlib::read(&best, dialect) {
                formula.header.credits.clear();
                formula.header.notes.clear();
                if let Some((_, printed)) =
                    self.formula_and_text(formula)?.filter(|(_, text)| text.len() < before)
                {
                    best = printed.into_bytes();
                    dialect = Dialect::Standard;
                }
            }
            let readable =
                if candidates == Candidates::Any { candidates } else { Candidates::Readable(dialect) };
            best = self.text(best, readable)?;
            if best.len() >= before || self.is_exhausted() {
                return Ok(best);
            }
        }
    }

    /// A small formula on which the test holds, or `None` if it does not hold on the first query of `formula`.
    pub fn formula(&mut self, formula: Formula) -> Result<Option<Formula>, E> {
        Ok(self.formula_and_text(formula)?.map(|(formula, _)| formula))
    }

    /// The first of `candidates` that is shorter than the best so far and passes the test. It becomes the best.
    fn first_passing<T, Text: AsRef<[u8]> + Sync>(
        &mut self,
        mut candidates: impl Iterator<Item = Option<(T, Text)>>,
    ) -> Result<Option<(T, Text)>, E> {
        loop {
            let mut batch = Vec::new();
            while batch.len() < self.budget.jobs
                && !self.is_exhausted()
                && let Some(candidate) = candidates.next()
            {
                self.made += 1;
                let is_shorter = |(_, text): &(T, Text)| text.as_ref().len() < self.shortest;
                let candidate = candidate.filter(is_shorter);
                batch.extend(
                    candidate.filter(|(_, text)| self.tested.insert(XxHash3_128::oneshot(text.as_ref()))),
                );
            }
            if batch.is_empty() {
                return Ok(None);
            }
            let texts: Vec<&[u8]> = batch.iter().map(|(_, text)| text.as_ref()).collect();
            if let Some(position) = self.test_together(&texts)?.into_iter().position(|passes| passes) {
                // The later ones of the batch were not weighed, so they may come up again.
                texts[position + 1..]
                    .iter()
                    .for_each(|text| _ = self.tested.remove(&XxHash3_128::oneshot(text)));
                self.shortest = texts[position].len();
                return Ok(Some(batch.swap_remove(position)));
            }
        }
    }

    fn test_together(&self, texts: &[&[u8]]) -> Result<Vec<bool>, E> {
        let test = self.test;
        std::thread::scope(|scope| {
            let others: Vec<_> = texts[1..].iter().map(|&text| scope.spawn(move || test(text))).collect();
            let first = test(texts[0]);
            let others = others
                .into_iter()
                .map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            [first].into_iter().chain(others).collect()
        })
    }
}

/// The ranges to leave out of `length` items, `size` at a time, from the end. Later items seldom matter to
/// earlier ones.
fn chunks(length: usize, size: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    (1..=length).rev().step_by(size).map(move |end| end.saturating_sub(size)..end)
}

/// The size of the next chunks, or 0 after single items. Rounding up comes by 2, which is an attribute with its value.
fn halved(size: usize) -> usize {
    if size == 1 { 0 } else { size.div_ceil(2) }
}

/// From a path that leads down from a term: the last one, then the one halfway, and so on up to the first.
fn deepest_first<T: Copy>(path: &[T]) -> impl Iterator<Item = T> {
    std::iter::successors(Some(path.len()), |length| Some(length / 2))
        .take_while(|&length| length > 0)
        .map(|length| path[length - 1])
}
