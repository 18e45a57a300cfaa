//! The ways in which a draft can grow by one step, each with the formulas of a sample in which it then fits.

use fixedbitset::FixedBitSet;
use foldhash::HashMap;

use crate::digest::{Digest, Head, MOST_ARGUMENTS, Node};
use crate::draft::{Draft, Place, Test};

/// A mined pattern has at most so many places.
const MOST_PLACES: usize = 12;

/// An operator that takes any number of arguments is also tried with just its own number, up to this one.
const MOST_COUNTED_ARGUMENTS: u32 = 4;

/// Repeated terms are looked for among at most so many arguments.
const MOST_REPEATABLE: usize = 16;

/// The digests of some formulas. Each is known by its position.
pub struct Sample {
    pub(crate) digests: Vec<Digest>,
    pub(crate) heads: Vec<Head>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Step {
    Add(Place),
    /// Two more places, which hold the same term.
    Repeat(Place, Place),
    /// The place at this position gets a stricter test: one value, or one number of arguments.
    Narrow(u8, Test),
}

impl Step {
    /// The test that it brings.
    pub(crate) fn test(self) -> Test {
        match self {
            Step::Add(place) | Step::Repeat(_, place) => place.test,
            Step::Narrow(_, test) => test,
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Support {
    pub(crate) formulas: FixedBitSet,
    /// The share of a formula's terms that it fits, summed over the formulas.
    pub(crate) terms: f32,
}

impl Draft {
    pub(crate) fn with(&self, step: Step) -> Draft {
        let mut places = self.0.clone();
        match step {
            Step::Add(place) => places.push(place),
            Step::Repeat(first, second) => places.extend([first, second]),
            Step::Narrow(place, test) => places[place as usize].test = test,
        }
        Draft(places)
    }
}

impl Sample {
    pub fn new(mut digests: Vec<Digest>) -> Sample {
        let mut heads = Vec::new();
        let mut positions: HashMap<Head, u32> = HashMap::default();
        for digest in &mut digests {
            let position = |head: Head| {
                *positions.entry(head).or_insert_with_key(|head| {
                    heads.push(head.clone());
                    heads.len() as u32 - 1
                })
            };
            let shared = Vec::from_iter(std::mem::take(&mut digest.heads).into_iter().map(position));
            let own = digest.nodes.iter_mut().flat_map(|node| node.heads.iter_mut().flatten());
            own.for_each(|head| *head = shared[*head as usize]);
        }
        Sample { digests, heads }
    }

    pub(crate) fn all(&self) -> FixedBitSet {
        (0..self.digests.len()).collect()
    }

    /// Calls `visit` on each test that holds for `node`.
    fn each_test(&self, node: &Node, mut visit: impl FnMut(Test)) {
        if node.is_variable {
            visit(Test::Variable);
        } else if node.is_literal {
            visit(Test::Literal);
        }
        for head in node.heads.into_iter().flatten() {
            let op = self.heads[head as usize].op;
            let is_declared = op.has_symbol() || op == smtlib::Op::Extension;
            let has_any_arity = !is_declared && op.arity().start() != op.arity().end();
            let most = if has_any_arity { MOST_COUNTED_ARGUMENTS } else { MOST_ARGUMENTS as u32 };
            if node.arity <= most && !op.is_binder() {
                visit(Test::Head { head, arity: Some(node.arity as u8) });
            }
            if node.arity > 0 && (has_any_arity || node.arity > most || op.is_binder()) {
                visit(Test::Head { head, arity: None });
            }
        }
    }

    /// Puts into `free` each argument that could become a place, where `draft` fits as `bound` says.
    fn free_arguments(&self, draft: &Draft, digest: &Digest, bound: &[u32], free: &mut Vec<(Place, u32)>) {
        free.clear();
        for (parent, place) in draft.0.iter().enumerate() {
            let Test::Head { head, arity } = place.test else { continue };
            let has_order = !self.heads[head as usize].op.is_commutative();
            // Two places among any number of arguments would have to say which comes first.
            if has_order && arity.is_none() && draft.below(parent).next().is_some() {
                continue;
            }
            for (position, &child) in digest.children(bound[parent]).iter().enumerate() {
                if draft.is_free(digest, bound, parent, position) {
                    let position = (has_order && arity.is_some()).then_some(position as u8);
                    free.push((Place { parent: parent as u8, position, test: Test::Hole }, child));
                }
            }
        }
    }

    /// Calls `visit` on each step that makes one of the `free` arguments repeat another, or an earlier place.
    fn each_repeat(
        &self,
        draft: &Draft,
        digest: &Digest,
        bound: &[u32],
        free: &[(Place, u32)],
        mut visit: impl FnMut(Step),
    ) {
        let may_have_two = |parent: u8| {
            matches!(draft.0[parent as usize].test, Test::Head { head, arity }
                if arity.is_some() || self.heads[head as usize].op.is_commutative())
        };
        let free = &free[..free.len().min(MOST_REPEATABLE)];
        for (at, &(place, node)) in free.iter().enumerate() {
            if digest.nodes[node as usize].is_literal {
                continue;
            }
            let is_hole = |earlier: &usize| matches!(draft.0[*earlier].test, Test::Hole | Test::Variable);
            for earlier in (0..bound.len()).filter(is_hole).filter(|&earlier| bound[earlier] == node) {
                visit(Step::Add(Place { test: Test::Same(earlier as u8), ..place }));
            }
            for &(other, _) in free[at + 1..].iter().filter(|&&(_, other)| other == node) {
                if other.parent != place.parent || may_have_two(place.parent) {
                    visit(Step::Repeat(place, Place { test: Test::Same(bound.len() as u8), ..other }));
                }
            }
        }
    }

    /// Calls `visit` on each step that makes the test of a place stricter.
    fn each_narrowing(&self, draft: &Draft, digest: &Digest, bound: &[u32], mut visit: impl FnMut(Step)) {
        for (at, place) in draft.0.iter().enumerate() {
            let is_stricter = |test: Test| match (place.test, test) {
                (Test::Literal, Test::Head { arity, .. }) => arity == Some(0),
                // A place among any number of arguments in order would have to say which it is.
                (Test::Head { head, arity: None }, Test::Head { head: same, arity: Some(_) }) => {
                    head == same
                        && (self.heads[head as usize].op.is_commutative() || draft.below(at).next().is_none())
                }
                _ => false,
            };
            if matches!(place.test, Test::Literal | Test::Head { arity: None, .. }) {
                self.each_test(&digest.nodes[bound[at] as usize], |test| {
                    if is_stricter(test) {
                        visit(Step::Narrow(at as u8, test));
                    }
                });
            }
        }
    }

    /// The steps of `draft`, which fits only in `formulas`, in a fixed order. Those of an empty draft are its roots.
    pub(crate) fn steps(&self, draft: &Draft, formulas: &FixedBitSet) -> Vec<(Step, Support)> {
        let mut found: HashMap<Step, (Support, usize)> = HashMap::default();
        let mut bound = Vec::new();
        let mut free = Vec::new();
        let mut roots_seen = 0;
        for formula in formulas.ones().filter(|_| draft.0.len() < MOST_PLACES) {
            let digest = &self.digests[formula];
            for &(root, share) in &digest.roots {
                roots_seen += 1;
                let mut note = |step: Step| {
                    let nothing =
                        || Support { formulas: FixedBitSet::with_capacity(self.digests.len()), terms: 0.0 };
                    let (support, last_root) = found.entry(step).or_insert_with(|| (nothing(), 0));
                    if std::mem::replace(last_root, roots_seen) != roots_seen {
                        support.formulas.insert(formula);
                        support.terms += share;
                    }
                };
                if draft.0.is_empty() {
                    let as_root = |test| Step::Add(Place { parent: 0, position: None, test });
                    self.each_test(&digest.nodes[root as usize], |test| note(as_root(test)));
                    continue;
                }
                draft.each_way(digest, root, &mut bound, &mut |bound| {
                    self.free_arguments(draft, digest, bound, &mut free);
                    for &(place, node) in &free {
                        self.each_test(&digest.nodes[node as usize], |test| {
                            note(Step::Add(Place { test, ..place }))
                        });
                    }
                    self.each_repeat(draft, digest, bound, &free, &mut note);
                    self.each_narrowing(draft, digest, bound, &mut note);
                });
            }
        }
        let mut steps = Vec::from_iter(found.into_iter().map(|(step, (support, _))| (step, support)));
        steps.sort_unstable_by_key(|(step, _)| *step);
        steps
    }
}
